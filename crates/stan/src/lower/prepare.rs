//! From a program and its data to a model, block by block.

use std::sync::Arc;

use drawmill_formats::{BoundData, Data};
use drawmill_model::{Derived, Generator, Model, Parameter, Parts};
use rand::SeedableRng;

use super::generate::Generated;
use super::item::Item;
use super::limits::allow_parameter;
use super::observe::Goal;
use super::replay::Replay;
use super::summaries::Summaries;
use super::{Evaluator, Settings, Unit, attempt};
use crate::check::tree::{Declaration, Statement, StatementKind};
use crate::error::{Error, ErrorKind, Result};
use crate::functions::Stream;
use crate::value::{Value, valid};

/// Keeps the random numbers of the transformed data apart from those of the chains, which have the same seed.
const DATA_STREAM: u64 = u64::from_be_bytes(*b"standata");

/// A model, with the data that it was made from.
pub struct Prepared {
    pub model: Model,
    pub data: BoundData,
    pub warnings: Vec<String>,
}

/// The declarations at the top of a block.
pub fn declarations(block: &[Statement]) -> impl Iterator<Item = &Declaration> {
    block.iter().filter_map(|statement| match &statement.kind {
        StatementKind::Declare(declaration) => Some(&**declaration),
        _ => None,
    })
}

pub fn prepare(
    unit: &Arc<Unit>,
    data: &Data,
    seed: u64,
    settings: Settings,
    summaries: Option<&Summaries>,
) -> Result<Prepared> {
    let mut evaluator = Evaluator::new(unit, settings);
    evaluator.summaries = summaries.cloned();
    let data = evaluator.read_data(data)?;
    evaluator.stream = Some(Stream::Live(Generator::seed_from_u64(seed ^ DATA_STREAM)));
    evaluator.transform_data(&unit.tree.transformed_data)?;
    evaluator.stream = None;
    let warnings = evaluator.warnings();
    evaluator.budget = Default::default();

    let mut parts = Parts::default();
    for declaration in declarations(&unit.tree.parameters) {
        let declared = evaluator.declare_parameter(declaration, &data, &mut parts.parameters);
        declared.map_err(|error| error.at(unit.tree.variables[declaration.slot].span))?;
    }
    evaluator.target.1 = parts
        .parameters
        .iter()
        .map(|parameter| parameter.log_jacobian.sum())
        .sum();
    let replay = Replay::new(unit, &evaluator, &parts.halt);
    parts.explain = Some(replay.clone().explainer());
    let [first, second] = [replay.clone(), replay.clone()];
    parts.pointwise = Some(Box::new(move || {
        first.observe(&Goal::Pointwise)?.finish_observing()
    }));
    parts.observations = Some(Box::new(move || second.observations()));
    parts.prior_densities = Some(replay.clone().prior_densities());

    let checks = std::mem::take(&mut evaluator.checks);
    let mut evaluator = attempt::lower(unit, &evaluator, &parts.halt, None)?;
    evaluator.checks.extend(checks);
    evaluator.settle_all_checks();
    if !evaluator.alarms.is_empty() {
        let alarms = std::mem::take(&mut evaluator.alarms);
        let watch = replay.watch(alarms, &parts.parameters);
        evaluator.terms.push(watch);
    }
    for declaration in declarations(&unit.tree.transformed_parameters) {
        let variable = evaluator.global(declaration.slot).clone();
        let layouts = evaluator.layouts(declaration, &variable, &data)?;
        let derived = layouts
            .into_iter()
            .zip(variable.leaves())
            .map(|(layout, value)| Derived {
                layout,
                value: value.column(),
            });
        parts.derived.extend(derived);
    }
    if !unit.tree.generated_quantities.is_empty() {
        parts.generated = Some(Box::new(Generated::new(
            unit,
            &mut evaluator,
            &data,
            &parts.halt,
        )?));
    }
    let caveats = unit.roles.caveats.iter();
    parts.caveats = (caveats.map(|&(caveat, span)| (caveat, evaluator.label(span)))).collect();
    parts.terms = std::mem::take(&mut evaluator.terms);
    drop(evaluator);
    let model =
        Model::new(parts).map_err(|error| Error::new(ErrorKind::Unsupported, error.to_string()))?;
    Ok(Prepared {
        model,
        data,
        warnings,
    })
}

impl<'p> Evaluator<'p> {
    /// Runs a block in which all is known, and checks its variables.
    pub(super) fn run_block(&mut self, block: &'p [Statement]) -> Result<()> {
        self.execute_all(block)?;
        declarations(block).try_for_each(|declaration| self.check_variable(declaration))
    }

    fn declare_parameter(
        &mut self,
        declaration: &'p Declaration,
        data: &BoundData,
        parameters: &mut Vec<Parameter>,
    ) -> Result<()> {
        let blank = self.unassigned(&declaration.ty, &[])?;
        let layouts = self.layouts(declaration, &blank, data)?;
        let mut fields = self.leaves(declaration).into_iter().zip(layouts);
        let value = blank.map_leaves(&mut |blank| {
            let (leaf, layout) = fields.next().expect("each field has a layout");
            allow_parameter(leaf.ty, blank.shape())?;
            let parameter = Parameter::new(layout, self.constraint(leaf.ty, blank.shape())?);
            valid(parameter.log_jacobian.clone())?;
            let value = Value::new(blank.shape().clone(), parameter.value.clone());
            parameters.push(parameter);
            value
        })?;
        self.define(declaration.slot, Item::Uniform(value));
        Ok(())
    }
}

//! From a program and its data to a model, block by block.

use std::sync::Arc;

use drawmill_formats::{BoundData, Data};
use drawmill_model::{Derived, Explain, Generator, Model, ModelError, Parameter, Parts};
use rand::SeedableRng;
use rustc_hash::FxHashSet;

use super::dynamic::StatementId;
use super::generate::Generated;
use super::item::Item;
use super::summaries::Summaries;
use super::{Evaluator, Settings, Unit, Variable, report};
use crate::check::tree::{Declaration, Statement, StatementKind};
use crate::error::{Error, ErrorKind, Result};

use crate::value::{Value, valid};

/// Keeps the random numbers of the transformed data apart from those of the chains, which have the same seed.
const DATA_STREAM: u64 = u64::from_be_bytes(*b"standata");

/// A model, with the data that it was made from.
pub struct Prepared {
    pub model: Model,
    pub data: BoundData,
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
    evaluator.generator = Some(Generator::seed_from_u64(seed ^ DATA_STREAM));
    evaluator.transform_data(&unit.tree.transformed_data)?;
    evaluator.generator = None;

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
    parts.explain = Some(explainer(unit, evaluator.variables.clone(), settings));

    parts.pointwise = Some(observer(unit, &evaluator, |it| it.finish_observing()));
    parts.observations = Some(observer(unit, &evaluator, |it| it.observations()));

    let mut evaluator = lower_model(unit, &evaluator, false)?;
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
        parts.generated = Some(Box::new(Generated::new(unit, &mut evaluator, &data)?));
    }
    parts.terms = std::mem::take(&mut evaluator.terms);
    drop(evaluator);
    let model =
        Model::new(parts).map_err(|error| Error::new(ErrorKind::Unsupported, error.to_string()))?;
    Ok(Prepared { model, data })
}

/// Runs the transformed parameters and the model. A statement that turns out to need the values of parameters is
/// set aside to run at each evaluation, and the work starts again.
fn lower_model<'p>(
    unit: &'p Arc<Unit>,
    start: &Evaluator<'p>,
    observes: bool,
) -> Result<Evaluator<'p>> {
    let mut dynamic = FxHashSet::default();
    loop {
        let mut evaluator = Evaluator::new(unit, start.settings);
        (evaluator.variables, evaluator.target) = (start.variables.clone(), start.target.clone());
        evaluator.summaries = start.summaries.clone();
        evaluator.printed = Some(String::new());
        if observes {
            evaluator.start_observing()?;
        }

        let mut path = Vec::new();
        let outcome = evaluator.lower_blocks(&mut Lowering {
            unit,
            dynamic: &dynamic,
            path: &mut path,
        });
        match outcome {
            Err(error) if error.is_not_known() => {
                match path.iter().rfind(|id| !dynamic.contains(*id)) {
                    Some(&id) => drop(dynamic.insert(id)),
                    // Outside every statement, only the bounds of transformed parameters are evaluated.
                    None => return Err(error.help("make this bound a variable of its own")),
                }
            }
            outcome => {
                let printed = evaluator.printed.take().filter(|_| !observes);
                report::send(&printed.unwrap_or_default());
                return outcome.map(|()| evaluator);
            }
        }
    }
}

/// One attempt at the transformed parameters and the model.
struct Lowering<'a> {
    unit: &'a Arc<Unit>,
    dynamic: &'a FxHashSet<StatementId>,
    /// The running statement, after the braces around it.
    path: &'a mut Vec<StatementId>,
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
            let parameter = Parameter::new(layout, self.constraint(leaf.ty, blank.shape())?);
            valid(parameter.log_jacobian.clone())?;
            let value = Value::new(blank.shape().clone(), parameter.value.clone());
            parameters.push(parameter);
            value
        })?;
        self.define(declaration.slot, Item::Uniform(value));
        Ok(())
    }

    fn lower_blocks(&mut self, lowering: &mut Lowering) -> Result<()> {
        let tree = &self.unit.tree;
        self.lower_all(&tree.transformed_parameters, lowering)?;
        declarations(&tree.transformed_parameters)
            .try_for_each(|declaration| self.check_variable(declaration))?;
        self.lower_all(&tree.model, lowering)
    }

    fn lower_all(&mut self, statements: &'p [Statement], lowering: &mut Lowering) -> Result<()> {
        for statement in statements {
            let id = StatementId::of(statement);
            lowering.path.push(id);
            match &statement.kind {
                _ if lowering.dynamic.contains(&id) => self.defer(lowering.unit, statement)?,
                StatementKind::Block(inner) => self.lower_all(inner, lowering)?,
                _ => drop(self.execute(statement)?),
            }

            lowering.path.pop();
        }
        Ok(())
    }
}

/// Notes what each density is of, by running the model again from where the parameters' block ended.
fn observer<T: 'static>(
    unit: &Arc<Unit>,
    evaluator: &Evaluator,
    finish: fn(&Evaluator) -> Result<T, ModelError>,
) -> Box<dyn Fn() -> Result<T, ModelError> + Send + Sync> {
    let (unit, settings, summaries) = (
        unit.clone(),
        evaluator.settings,
        evaluator.summaries.clone(),
    );
    let (frame, target) = (evaluator.variables.clone(), evaluator.target.clone());
    Box::new(move || {
        let mut start = Evaluator::new(&unit, settings);
        (start.variables, start.target) = (frame.clone(), target.clone());
        start.summaries = summaries.clone();
        let failure = |error: Error| ModelError::NotPointwise(error.in_one_line(&unit.source));
        finish(&lower_model(&unit, &start, true).map_err(failure)?)
    })
}

/// Finds why a point fails by running the program on its numbers, from the `frame` that the parameters' block left.
fn explainer(unit: &Arc<Unit>, frame: Vec<Variable>, settings: Settings) -> Explain {
    let unit = unit.clone();
    Box::new(move |parameters| {
        let mut evaluator = Evaluator::new(
            &unit,
            Settings {
                max_steps: super::dynamic::MAX_STEPS,
                ..settings
            },
        );
        (evaluator.variables, evaluator.printed) = (frame.clone(), Some(String::new()));
        let mut parameters = parameters.iter();
        for declaration in declarations(&unit.tree.parameters) {
            let mut known = |leaf: &Value| {
                Value::new(
                    leaf.shape().clone(),
                    parameters.next().map(Into::into).unwrap_or_default(),
                )
            };
            let value = evaluator
                .global(declaration.slot)
                .map_leaves(&mut known)
                .ok()?;
            evaluator.define(declaration.slot, Item::Uniform(value));
        }
        let outcome = evaluator
            .run_block(&unit.tree.transformed_parameters)
            .and_then(|()| evaluator.run_block(&unit.tree.model));
        Some(outcome.err()?.into_cause(&unit.source))
    })
}

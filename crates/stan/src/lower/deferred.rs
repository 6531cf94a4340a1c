//! The operation that runs one statement anew at each evaluation.
//!
//! For the derivative it runs the statement twice: on numbers, to learn which way each decision goes, and then on
//! unknowns along that one path.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use drawmill_model::{Expr, Halt, Operation, Scratch, evaluate, gradient};

use super::dynamic::{Decisions, StatementId};
use super::item::{Item, known};
use super::limits::MAX_STEPS_AT_A_POINT;
use super::walk::{Node, walk};
use super::{Evaluator, Settings, Unit};
use crate::check::tree::{Slot, Statement};
use crate::error::{Error, ErrorKind, Result};
use crate::functions::{Stream, generator_in, state_of};
use crate::value::{Element, Value};

/// A wild step of warm-up may find a point at which a loop does not end, and so many such points are only rejected.
const FORGIVEN_OVERRUNS: usize = 3;

const FAILURE: &str = "it rejects or fails";

/// A statement with all that it needs but the values that depend on parameters.
pub(super) struct Deferred {
    pub unit: Arc<Unit>,
    pub statement: StatementId,
    /// The variables that it uses. Each of their fields is an input, which is zero if the field is known. The last
    /// input is the log density before it, or in the generated quantities the generator's state.
    pub used: Vec<(Slot, Value)>,
    /// The variables whose entries are the output, before what it adds to the log density and any next state.
    pub written: Vec<Slot>,
    pub is_generated: bool,
    /// How often it has passed a limit.
    pub overruns: AtomicUsize,
    pub halt: Halt,
}

/// Runs the statement on numbers.
pub(super) struct Forward(pub Arc<Deferred>);

/// The gradient of a [`Forward`] in all its inputs, from those inputs, what it added to the log density, and the
/// adjoint.
struct Backward(Arc<Deferred>, Vec<bool>);

impl Deferred {
    fn statement(&self) -> &Statement {
        let mut found = None;
        for statement in self
            .unit
            .tree
            .transformed_parameters
            .iter()
            .chain(&self.unit.tree.model)
            .chain(&self.unit.tree.generated_quantities)
        {
            if statement
                .span
                .range()
                .contains(&self.statement.span.range().start)
            {
                walk(Node::Statement(statement), &mut |node| match node {
                    Node::Statement(inner) if StatementId::of(inner) == self.statement => {
                        found = found.or(Some(inner))
                    }
                    _ => {}
                });
            }
        }
        found.expect("the statement is one of this program")
    }

    /// The output, from one column for each input.
    fn run(&self, inputs: &[Expr], decisions: &mut Decisions) -> Result<Expr> {
        let mut evaluator = Evaluator::new(&self.unit, Settings::default());
        evaluator.settings.lanes = matches!(decisions, Decisions::Free);
        let mut inputs = inputs.iter().cloned();
        for (slot, value) in &self.used {
            let value = value.map_leaves(&mut |leaf| match inputs.next() {
                Some(input) if !leaf.is_known() => Value::new(leaf.shape().clone(), input),
                _ => Ok(leaf.clone()),
            })?;
            evaluator.define(*slot, Item::Uniform(value));
        }
        let last = inputs.next().unwrap_or_default();
        if self.is_generated {
            let generator = generator_in(known(&last)?).ok_or_else(Error::not_known)?;
            evaluator.stream = Some(Stream::Live(generator));
        } else {
            (evaluator.target.1, evaluator.settings.max_steps) = (last, MAX_STEPS_AT_A_POINT);
        }
        evaluator.printed = Some(String::new());
        std::mem::swap(&mut evaluator.decisions, decisions);
        evaluator.execute(self.statement())?;
        std::mem::swap(&mut evaluator.decisions, decisions);
        let added = evaluator
            .terms
            .iter()
            .map(|term| term.log_density.sum())
            .sum();
        let state = match &evaluator.stream {
            Some(Stream::Live(generator)) => state_of(generator).into(),
            _ => Expr::empty(),
        };
        Ok(Expr::concat(
            self.written
                .iter()
                .map(|&slot| evaluator.global(slot).column())
                .chain([added, state]),
        ))
    }

    /// Halts the model if the statement keeps passing a limit, since each such point takes long.
    fn note_failure(&self, error: Error) -> &'static str {
        if error.kind() == ErrorKind::Limit
            && (self.is_generated
                || self.overruns.fetch_add(1, Ordering::Relaxed) >= FORGIVEN_OVERRUNS)
        {
            self.halt.raise(error.into_cause(&self.unit.source));
        }
        FAILURE
    }
}

impl Operation for Forward {
    fn name(&self) -> &str {
        "the statement"
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        _: &mut Scratch,
    ) -> Result<(), &'static str> {
        if self.0.halt.cause().is_some() {
            return Err(FAILURE);
        }
        let inputs: Vec<Expr> = inputs.iter().map(|&input| input.into()).collect();
        let result = self.0.run(&inputs, &mut Decisions::Free);
        let result = result.map_err(|error| self.0.note_failure(error))?;
        output.copy_from_slice(known(&result).map_err(|_| FAILURE)?);
        Ok(())
    }

    fn pull_back(&self, inputs: &[Expr], output: &Expr, adjoint: &Expr) -> Vec<Expr> {
        let leaves = self.0.used.iter().flat_map(|(slot, value)| {
            let is_int = self.0.unit.tree.variables[*slot].ty == crate::check::tree::Type::INT;
            value
                .leaves()
                .into_iter()
                .map(move |leaf| is_int || leaf.shape().element == Element::Int)
        });
        let is_int = leaves.chain([false]);
        let wanted: Vec<bool> = inputs
            .iter()
            .zip(is_int)
            .map(|(input, is_int)| !is_int && !input.is_constant())
            .collect();
        let len = inputs
            .iter()
            .zip(&wanted)
            .filter(|(_, wanted)| **wanted)
            .map(|(input, _)| input.len())
            .sum();
        let arguments = [inputs, &[output.at(output.len() - 1), adjoint.clone()]].concat();
        let slopes = Expr::apply(Backward(self.0.clone(), wanted.clone()), &arguments, len);
        let mut end = 0;
        let share = |(input, wanted): (&Expr, bool)| {
            if !wanted {
                return Expr::default();
            }
            end += input.len();
            slopes.slice(end - input.len()..end)
        };
        inputs.iter().zip(wanted).map(share).collect()
    }
}

impl Operation for Backward {
    fn name(&self) -> &str {
        "the derivative of the statement"
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        _: &mut Scratch,
    ) -> Result<(), &'static str> {
        let Self(deferred, wanted) = self;
        let (inputs, &[added, adjoint]) = inputs.split_last_chunk().ok_or(FAILURE)?;
        if added[0].is_nan() {
            return Err(FAILURE);
        }
        let mut columns: Vec<Expr> = inputs.iter().map(|&input| input.into()).collect();
        let mut decisions = Decisions::Recorded(Vec::new());
        deferred
            .run(&columns, &mut decisions)
            .map_err(|_| FAILURE)?;
        let Decisions::Recorded(decisions) = decisions else {
            return Err(FAILURE);
        };

        let wanted = || (0..inputs.len()).filter(|&input| wanted[input]);
        wanted().for_each(|input| columns[input] = Expr::variable(inputs[input].len()));
        let result = deferred
            .run(&columns, &mut Decisions::Replayed(decisions.into_iter()))
            .map_err(|_| FAILURE)?;
        let unknowns: Vec<Expr> = wanted().map(|input| columns[input].clone()).collect();
        let slopes = gradient(&Expr::from(adjoint).weight(result), &unknowns);
        let bindings: Vec<(&Expr, &[f64])> = unknowns
            .iter()
            .zip(wanted().map(|input| inputs[input]))
            .collect();
        output.copy_from_slice(&evaluate(&slopes, &bindings).map_err(|_| FAILURE)?.concat());
        Ok(())
    }

    fn pull_back(&self, inputs: &[Expr], _: &Expr, _: &Expr) -> Vec<Expr> {
        let cause = "a statement whose course depends on parameters has no second derivative";
        vec![Expr::invalid(drawmill_model::ExprError::Other(cause.into())); inputs.len()]
    }
}

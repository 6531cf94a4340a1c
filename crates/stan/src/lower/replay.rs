//! Running the model again: on the numbers of one point to learn how it fails there, or to find its observations.

use std::sync::Arc;

use drawmill_model::{
    Explain, Expr, ExprError, FindDensities, Halt, ModelError, Operation, Parameter, Role, Scratch,
    Term, TermKind,
};

use super::item::Item;
use super::observe::Goal;
use super::prepare::declarations;
use super::summaries::Summaries;
use super::{Evaluator, Settings, Unit, Variable, attempt};
use crate::error::{Error, ErrorKind};
use crate::value::Value;

/// A program, as the parameters' block left it.
pub(super) struct Replay {
    unit: Arc<Unit>,
    frame: Vec<Variable>,
    target: (usize, Expr),
    summaries: Option<Summaries>,
    settings: Settings,
    halt: Halt,
}

impl Replay {
    pub fn new(unit: &Arc<Unit>, evaluator: &Evaluator, halt: &Halt) -> Arc<Self> {
        Arc::new(Self {
            unit: unit.clone(),
            frame: evaluator.variables.clone(),
            target: evaluator.target.clone(),
            summaries: evaluator.summaries.clone(),
            settings: evaluator.settings,
            halt: halt.clone(),
        })
    }

    fn evaluator(&self) -> Evaluator<'_> {
        Evaluator {
            variables: self.frame.clone(),
            printed: Some(String::new()),
            ..Evaluator::new(&self.unit, self.settings)
        }
    }

    /// An evaluator that is ready to record the model again.
    fn start(&self) -> Evaluator<'_> {
        Evaluator {
            target: self.target.clone(),
            summaries: self.summaries.clone(),
            ..self.evaluator()
        }
    }

    /// Takes the prior's sums apart, when asked.
    pub fn prior_densities(self: Arc<Self>) -> FindDensities {
        Box::new(move || {
            let mut start = self.start();
            start.prior_marks = Some(Box::default());
            match attempt::lower(&self.unit, &start, &self.halt, None) {
                Ok(mut end) => Ok(end.prior_densities()),
                Err(error) => Err(ModelError::Statement {
                    place: "the prior".into(),
                    cause: ExprError::Other(error.in_one_line(&self.unit.source)),
                }),
            }
        })
    }

    /// A finished run that has noted what each density is of.
    pub fn observe(&self, goal: &Goal) -> Result<Evaluator<'_>, ModelError> {
        attempt::lower(&self.unit, &self.start(), &self.halt, Some(goal))
            .map_err(|error| ModelError::NotPointwise(error.in_one_line(&self.unit.source)))
    }

    /// The first failure where the parameters have these values.
    fn failure(&self, parameters: &[impl AsRef<[f64]>]) -> Option<Error> {
        let tree = &self.unit.tree;
        let mut evaluator = self.evaluator();
        let mut parameters = parameters.iter().map(|values| values.as_ref().into());
        for declaration in declarations(&tree.parameters) {
            let mut known = |leaf: &Value| {
                Value::new(leaf.shape().clone(), parameters.next().unwrap_or_default())
            };
            let value = evaluator.global(declaration.slot).map_leaves(&mut known);
            evaluator.define(declaration.slot, Item::Uniform(value.ok()?));
        }
        evaluator
            .run_block(&tree.transformed_parameters)
            .and_then(|()| evaluator.run_block(&tree.model))
            .err()
    }

    pub fn explainer(self: Arc<Self>) -> Explain {
        Box::new(move |parameters| match self.halt.cause() {
            Some(cause) => Some(cause.into()),
            None => Some(self.failure(parameters)?.into_cause(&self.unit.source)),
        })
    }

    /// A term that halts the model at a `fatal_error`. One of `alarms` is not zero wherever that may be reached.
    pub fn watch(self: Arc<Self>, alarms: Vec<Expr>, parameters: &[Parameter]) -> Term {
        let values = parameters.iter().map(|parameter| parameter.value.clone());
        let inputs: Vec<Expr> = [Expr::concat(alarms)].into_iter().chain(values).collect();
        Term {
            label: "`fatal_error`".into(),
            log_density: Expr::apply(Watch(self), &inputs, 1),
            statement: None,
            role: Role::Prior,
            kind: TermKind::Guard,
        }
    }
}

/// Zero, from the alarms and the parameters. Only a replay can tell whether a rejection comes first.
struct Watch(Arc<Replay>);

impl Operation for Watch {
    fn name(&self) -> &str {
        "the program"
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        _: &mut Scratch,
    ) -> Result<(), &'static str> {
        let Self(replay) = self;
        if replay.halt.cause().is_none()
            && inputs[0].iter().any(|&alarm| alarm != 0.0)
            && let Some(error) = replay.failure(&inputs[1..])
            && error.kind() == ErrorKind::Fatal
        {
            replay.halt.raise(error.into_cause(&replay.unit.source));
        }
        output[0] = 0.0;
        Ok(())
    }

    fn pull_back(&self, inputs: &[Expr], _: &Expr, _: &Expr) -> Vec<Expr> {
        vec![Expr::default(); inputs.len()]
    }
}

//! What each density of data states, noted in the run that observes so that it can be drawn from.

use std::sync::Arc;

use drawmill_model::distributions::Categorical;
use drawmill_model::{Expr, Matrix, Outcome, Reading, Statement};

use super::Evaluator;
use super::builtin::is_rearrangement;
use super::distribution::stacked;
use super::item::Item;
use super::observe::Goal;
use crate::check::tree::{Call, Callee, Expression, ExpressionKind, UnaryOperator};
use crate::error::Result;
use crate::functions::{Distribution, Form};

/// A variable whose entries have tags.
pub struct Tagged {
    pub name: String,
    pub shape: Vec<usize>,
    /// The tag of its first entry.
    pub first: usize,
    /// With the last index fastest.
    pub values: Expr,
}

impl Evaluator<'_> {
    /// The statement that a call makes, if it is of a built-in density or of its tail.
    pub(super) fn statement_of(
        &mut self,
        callee: Callee,
        arguments: &[Item],
    ) -> Result<Option<(Statement, Reading)>> {
        let (distribution, reading) = match callee {
            Callee::Distribution(it, Form::LogDensity) => (it, Reading::Stated),
            Callee::Distribution(it, Form::LogCdf | Form::LogCcdf) if self.seeks_statements() => {
                (it, Reading::Censored)
            }
            _ => return Ok(None),
        };
        let statement = match self.density(distribution, arguments) {
            // A bound may lie where the density is not defined.
            Err(_) if reading == Reading::Censored => None,
            density => match density?.statement {
                None => self.categorical_in_lanes(distribution, arguments)?,
                statement => statement,
            },
        };
        Ok(statement.map(|it| (it, reading)))
    }

    #[inline]
    pub(super) fn seeks_statements(&self) -> bool {
        (self.observer.as_ref()).is_some_and(|it| matches!(it.goal, Goal::Statements))
    }

    /// One statement for all lanes, where each has probabilities of its own.
    fn categorical_in_lanes(
        &self,
        distribution: Distribution,
        arguments: &[Item],
    ) -> Result<Option<Statement>> {
        let new = match distribution.name() {
            _ if !arguments[0].shape().is_scalar() => return Ok(None),
            "categorical" => Categorical::new,
            "categorical_logit" => Categorical::logit,
            _ => return Ok(None),
        };
        let (chances, count) = (&arguments[1], self.scope().count);
        let chances = Matrix::new(chances.len(), count, stacked(chances, count)?.column());
        Ok(Some(Statement {
            variate: arguments[0].entry(0).broadcast(count),
            distribution: Arc::new(new(chances)),
        }))
    }
}

/// The entries of one of the `variables` that a statement made by `call` is about. The variate has
/// these `tags` and `values`, which may be one for all.
pub fn outcome(
    variables: &[Tagged],
    call: &Call,
    statement: &Statement,
    [tags, values]: [&Expr; 2],
) -> Option<Outcome> {
    let [tags, values] = [tags, values].map(|it| it.broadcast(statement.variate.len()));
    let (tags, values) = (tags.values()?, values.values()?);
    let first = *tags.first()? as usize;
    let variable = variables.iter().rfind(|it| it.first <= first)?;
    let original = variable.values.values()?;
    let place = |&tag: &f64| {
        (tag as usize)
            .checked_sub(variable.first)
            .filter(|&it| it < original.len())
    };
    let places: Vec<usize> = tags.iter().map(place).collect::<Option<_>>()?;
    let is_equal = places.iter().map(|&place| &original[place]).eq(values);
    let function = function_of(&call.arguments[0]).or((!is_equal).then_some("transformed"));
    // A distribution of matrices may lay its variate out in another order.
    (statement.variate.values() == Some(values)).then(|| Outcome {
        name: function.map_or(variable.name.clone(), |it| {
            format!("{it}_{}", variable.name)
        }),
        is_computed: function.is_some(),
        shape: Some(variable.shape.clone()),
        places,
    })
}

/// A word for what the text does to its data, unless it only picks entries.
fn function_of(variate: &Expression) -> Option<&'static str> {
    match &variate.kind {
        ExpressionKind::Variable(_) => None,
        ExpressionKind::Promote(inner)
        | ExpressionKind::Index(inner, _)
        | ExpressionKind::Unary(UnaryOperator::Transpose, inner) => function_of(inner),
        ExpressionKind::Call(Call {
            callee: Callee::Builtin(builtin),
            arguments,
        }) => match &arguments[..] {
            [first, ..] if is_rearrangement(builtin.name) => function_of(first),
            [only] if function_of(only).is_none() => Some(builtin.name),
            _ => Some("transformed"),
        },
        _ => Some("transformed"),
    }
}

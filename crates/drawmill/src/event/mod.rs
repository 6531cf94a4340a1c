//! Events written as text, such as `beta[1] > 0.5 and sigma < 2`.

mod exact;
mod functions;
mod names;
mod parser;
mod scanner;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use drawmill_diagnostics::Estimate;
use drawmill_formats::{Chain, DrawTable};
use drawmill_model::Model;

use crate::sampling::empty_posterior;

/// A condition on a model's variables, ready to be tested on each draw.
///
/// It has comparisons (also chained, as in `0 < x < 1`), `and`, `or`, `not`, arithmetic with `^`,
/// common functions, and entries by index or label, as in `m[2,1]` and `effect[Oslo]`.
#[derive(Clone, Debug)]
pub struct Event {
    text: String,
    steps: Vec<Step>,
}

/// One step of a stack machine whose values are whole columns of draws. A condition is 1 or 0, or
/// NaN where a number in it is undefined.
#[derive(Clone, Copy, Debug)]
enum Step {
    Constant(f64),
    Column(usize),
    Unary(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
}

/// An event that cannot be understood, or that has no probability.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EventError {
    /// The event as it was written.
    pub event: String,
    /// The bytes of it that are at fault.
    pub span: Range<usize>,
    /// What is wrong, and the way out.
    pub cause: String,
}

impl fmt::Display for EventError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |range| {
            self.event
                .get(range)
                .map_or(0, |part: &str| part.chars().count())
        };
        let indent = " ".repeat(width(0..self.span.start));
        let carets = "^".repeat(width(self.span.clone()).max(1));
        let event = self.event.replace(char::is_control, " ");
        write!(formatter, "{}\n  {event}\n  {indent}{carets}", self.cause)
    }
}

impl std::error::Error for EventError {}

impl Event {
    /// Reads `text`, looking its names up in `table`, which needs no draws yet.
    pub fn parse(text: &str, table: &DrawTable) -> Result<Self, EventError> {
        let steps = parser::parse(text, table)?;
        let text = text.to_owned();
        Ok(Self { text, steps })
    }

    /// Reads `text` for the variables of `model`, so that a slip costs no sampling.
    pub fn for_model(text: &str, model: &Model) -> Result<Self, EventError> {
        Self::parse(text, empty_posterior(model).table())
    }

    /// The event as it was written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The columns that it reads.
    pub(crate) fn columns(&self) -> impl Iterator<Item = usize> {
        self.steps.iter().filter_map(|step| match step {
            Step::Column(column) => Some(*column),
            _ => None,
        })
    }

    /// The share of draws in which the event holds, with its Monte Carlo error. `table` must have
    /// the variables that the event was parsed with.
    pub fn probability(&self, table: &DrawTable) -> Result<Estimate, EventError> {
        drawmill_diagnostics::probability(&self.holds(table)?)
            .map_err(|reason| self.error(format!("the event has no probability: {reason}")))
    }

    /// Whether the event holds in each draw of each chain.
    pub(crate) fn holds(&self, table: &DrawTable) -> Result<Vec<Vec<bool>>, EventError> {
        let outcomes: Vec<_> = (table.chains.iter().map(|chain| self.outcomes(chain))).collect();
        let all = || outcomes.iter().flat_map(|chain| chain.iter());
        let undefined = all().filter(|outcome| outcome.is_nan()).count();
        if undefined > 0 {
            return Err(self.error(format!(
                "the event is undefined in {undefined} of {} draws, where a number in it is NaN",
                all().count()
            )));
        }
        let holds = |chain: &Cow<[f64]>| chain.iter().map(|&outcome| outcome == 1.0).collect();
        Ok(outcomes.iter().map(holds).collect())
    }

    fn outcomes<'a>(&self, chain: &'a Chain) -> Cow<'a, [f64]> {
        const BALANCED: &str = "the parser puts operands before their operator";
        let mut stack: Vec<Cow<[f64]>> = Vec::new();
        for step in &self.steps {
            match *step {
                Step::Constant(value) => stack.push(vec![value; chain.draws()].into()),
                Step::Column(column) => stack.push(Cow::Borrowed(&chain.columns[column])),
                Step::Unary(function) => {
                    let values = stack.last_mut().expect(BALANCED).to_mut();
                    (values.iter_mut()).for_each(|value| *value = function(*value));
                }
                Step::Binary(function) => {
                    let right = stack.pop().expect(BALANCED);
                    let left = stack.last_mut().expect(BALANCED).to_mut();
                    for (left, &right) in left.iter_mut().zip(right.iter()) {
                        *left = function(*left, right);
                    }
                }
            }
        }
        stack.pop().expect(BALANCED)
    }

    fn error(&self, cause: String) -> EventError {
        EventError {
            event: self.text.clone(),
            span: 0..self.text.len(),
            cause,
        }
    }
}

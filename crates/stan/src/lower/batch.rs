//! A scalar density that a recurrence adds again and again becomes one term on columns.

use drawmill_model::distributions::Family;
use drawmill_model::{Expr, Term};
use rustc_hash::FxHashMap;

use super::Evaluator;
use super::item::Item;
use super::loops::MIN_LANES;
use crate::error::Result;
use crate::functions::Distribution;
use crate::source::Span;
use crate::value::{Value, valid};

/// The densities that wait to be added, in the order of their statements' first runs.
#[derive(Default)]
pub struct Batches {
    list: Vec<Batch>,
    by_statement: FxHashMap<Span, usize>,
}

struct Batch {
    span: Span,
    family: &'static Family,
    /// For the outcome and each parameter, its value in each run.
    arguments: Vec<Vec<Expr>>,
}

impl Evaluator<'_> {
    /// Keeps a density for later, and says whether it did.
    pub(super) fn postpone(
        &mut self,
        span: Span,
        family: &'static Family,
        arguments: &[Item],
    ) -> bool {
        let is_plain = self.depth() == 0 && arguments.iter().all(|item| item.shape().is_scalar());
        let Some(Batches { list, by_statement }) = self.batches.as_mut().filter(|_| is_plain)
        else {
            return false;
        };
        let index = *by_statement.entry(span).or_insert_with(|| {
            list.push(Batch {
                span,
                family,
                arguments: vec![Vec::new(); arguments.len()],
            });
            list.len() - 1
        });
        list[index]
            .arguments
            .iter_mut()
            .zip(arguments)
            .for_each(|(runs, item)| runs.push(item.entry(0)));
        true
    }

    /// Adds the densities that were kept. After a failure none is kept again.
    pub(super) fn add_postponed(&mut self) -> Result<()> {
        let Some(batches) = self.batches.take() else {
            return Ok(());
        };
        for Batch {
            span,
            family,
            arguments,
        } in batches.list
        {
            let runs = arguments[0].len();
            let size = if runs < MIN_LANES { 1 } else { runs };
            for start in (0..runs).step_by(size) {
                let column = |runs: &Vec<Expr>| match &runs[start..start + size] {
                    [first, rest @ ..] if rest.iter().all(|other| other.is_same(first)) => {
                        Value::real(first)
                    }
                    runs => Value::real_array(Expr::concat(runs.iter().cloned())),
                };
                let mut values = arguments.iter().map(column).collect::<Result<Vec<_>>>()?;
                values[0] = Value::real_array(values[0].column().broadcast(size))?;
                let statement = Distribution::Univariate(family).statement(&values)?;
                let log_density = valid(statement.distribution.log_density(&statement.variate))?;
                let label = self.label(span);
                self.terms.push(Term {
                    label,
                    log_density,
                    statement: Some(statement),
                });
            }
        }
        self.batches = Some(Batches::default());
        Ok(())
    }
}

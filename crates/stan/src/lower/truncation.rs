//! `T[lower, upper]`.

use std::sync::Arc;

use drawmill_model::distributions::Family;
use drawmill_model::{Distribution as _, Expr, Statement};

use super::Evaluator;
use super::builtin::all_uniform;
use super::distribution::Columns;
use super::expression::Items;
use super::item::{Item, no_lane_form};
use super::term::{Density, stated};
use crate::check::tree::Truncation;
use crate::error::{Error, ErrorKind, Result};
use crate::functions::univariate;
use crate::source::Span;
use crate::value::{Element, Value};

impl Evaluator<'_> {
    pub(super) fn truncated_density(
        &self,
        family: &'static Family,
        arguments: &[Item],
        [lower, upper]: [Expr; 2],
    ) -> Result<Density> {
        let claim = |variate: Expr, parameters: &[Expr]| Statement {
            variate,
            distribution: Arc::new(family.with(parameters).truncate(&lower, &upper)),
        };
        match all_uniform(arguments) {
            Some(values) if !self.in_lanes() => {
                let rows = univariate::row_count(&values)?.unwrap_or(1);
                let parameters: Columns = values[1..].iter().map(Value::column).collect();
                Ok(stated(claim(
                    values[0].column().broadcast(rows),
                    &parameters,
                )))
            }
            _ if arguments.iter().all(|item| item.shape().is_scalar()) => {
                let columns: Columns = arguments.iter().map(|item| item.entry(0)).collect();
                let variate = columns[0].broadcast(self.scope().count);
                Ok(stated(claim(variate, &columns[1..])))
            }
            _ => {
                let row = |columns: &[Expr]| {
                    family
                        .with(&columns[1..])
                        .truncate(&lower, &upper)
                        .log_density(&columns[0])
                };
                Ok(Density {
                    rows: self.per_observation(arguments, row)?.into_iter().sum(),
                    statement: None,
                })
            }
        }
    }

    /// The `log_density` of a user's distribution, truncated with its `_lcdf` or `_lccdf`.
    pub(super) fn truncate(
        &mut self,
        span: Span,
        log_density: Expr,
        arguments: Items,
        truncation: &Truncation,
        [lower, upper]: [Option<Expr>; 2],
    ) -> Result<Expr> {
        let outcome = &arguments[0];
        if !outcome.shape().is_scalar()
            && arguments[1..].iter().any(|item| !item.shape().is_scalar())
        {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "a user's distribution cannot be truncated for many parameters at once",
            )
            .help("write a loop with one statement for each outcome"));
        }
        let log_mass = self.log_mass(span, &arguments, truncation, [&lower, &upper])?;
        let outside = |entry: Expr| {
            lower
                .iter()
                .map(|lower| entry.lt(lower))
                .chain(upper.iter().map(|upper| entry.gt(upper)))
                .sum::<Expr>()
        };
        let outside = match outcome {
            Item::Uniform(value) if !self.in_lanes() => outside(value.column()).sum(),
            _ => outcome.entries().map(outside).sum(),
        };
        Ok(outside.select(
            f64::NEG_INFINITY,
            log_density - Expr::from(outcome.len()).weight(log_mass),
        ))
    }

    /// The log probability that a user's distribution gives to the values between the bounds.
    fn log_mass(
        &mut self,
        span: Span,
        arguments: &Items,
        truncation: &Truncation,
        [lower, upper]: [&Option<Expr>; 2],
    ) -> Result<Expr> {
        let is_discrete = truncation
            .lower
            .iter()
            .chain(&truncation.upper)
            .any(|bound| bound.ty.holds_ints());
        let mut tail = |bound: Expr| {
            let mut arguments = arguments.clone();
            arguments[0] = Item::scalar(
                if is_discrete {
                    Element::Int
                } else {
                    Element::Real
                },
                bound,
            )?;
            let callee = truncation
                .lcdf
                .or(truncation.lccdf)
                .ok_or_else(no_lane_form)?;
            Result::<Expr>::Ok(self.apply(span, callee, arguments)?.entry(0))
        };
        // The lower bound itself is included.
        let below = lower
            .as_ref()
            .map(|lower| tail(lower - is_discrete))
            .transpose()?;
        Ok(match (below, upper.clone().map(&mut tail).transpose()?) {
            (Some(below), Some(up_to)) => up_to.ln_sub_exp(below),
            (below, up_to) => below.or(up_to).unwrap_or_default(),
        })
    }
}

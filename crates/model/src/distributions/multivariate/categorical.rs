//! The categorical distribution.

use super::{SHORT, categories, check_columns, common_count, known, like, numbers_shape, valid};
use crate::column::running_sums;
use crate::distributions::{PlainUse, random};
use crate::{Constraint, Distribution, Domain, Expr, ExprError, Generator, Matrix};

/// The chances of some categories, with a column for all observations or one for each.
#[derive(Clone, Debug)]
pub(super) struct Chances {
    pub values: Matrix,
    /// Whether the values are logarithms of the chances, up to a constant in each column.
    pub logit: bool,
}

impl Chances {
    pub fn with_values(&self, values: &[f64]) -> Self {
        Self {
            values: like(&self.values, values),
            logit: self.logit,
        }
    }

    /// A term that rejects the point where the values are not valid.
    pub fn verdict(&self, name: &str) -> Result<Expr, ExprError> {
        if !self.logit {
            return valid(check_columns(
                Constraint::Simplex,
                &self.values,
                &format!("the probabilities of {name}"),
            ));
        }
        if self.values.rows() == 0 {
            return Err(ExprError::Other(format!(
                "{name} needs at least one category"
            )));
        }
        // A logit that depends on parameters needs no check: NaN spreads, and -∞ is a chance of zero.
        valid(
            self.values
                .entries()
                .require(Domain::FINITE, format!("a logit of {name}")),
        )?;
        Ok(0.0.into())
    }

    pub fn logarithms(&self) -> Matrix {
        if self.logit {
            self.values.column_log_softmax()
        } else {
            self.values.map(Expr::ln)
        }
    }

    pub fn probabilities(&self) -> Matrix {
        if self.logit {
            self.logarithms().map(Expr::exp)
        } else {
            self.values.clone()
        }
    }
}

/// The categorical distribution on the outcomes 1 to K.
///
/// Its argument is one vector of K entries, or a column for each observation. So the logits of a
/// regression on the rows of `x` are `(&x * &coefficients).transpose()`.
#[derive(Clone, Debug)]
pub struct Categorical(Chances);

impl Categorical {
    /// With probabilities that sum to one.
    pub fn new(probabilities: impl Into<Matrix>) -> Self {
        Self(Chances {
            values: probabilities.into(),
            logit: false,
        })
    }

    /// With probabilities that are the softmax of `logits`.
    pub fn logit(logits: impl Into<Matrix>) -> Self {
        Self(Chances {
            values: logits.into(),
            logit: true,
        })
    }

    fn terms(&self, variate: &Expr) -> Result<Expr, ExprError> {
        let (values, verdict) = (&self.0.values, self.0.verdict(self.name())?);
        let count = common_count(&[variate.len(), values.columns()])?;
        let chosen = categories(&variate.broadcast(count), values.rows(), self.name())?;
        if values.columns() == 1 {
            return Ok(self.0.logarithms().entries().gather(&chosen) + verdict);
        }
        let own = match values.rows() {
            // These fuse with the operations that make the rows, where indexing would not.
            size @ ..=SHORT if self.0.logit => {
                let is = |category| {
                    chosen
                        .iter()
                        .map(|&choice| choice == category)
                        .collect::<Expr>()
                };
                (0..size)
                    .map(|category| is(category).weight(values.row(category)))
                    .sum()
            }
            size => values.entries().gather_all(
                chosen
                    .iter()
                    .enumerate()
                    .map(|(at, choice)| at * size + choice),
            ),
        };
        Ok(if self.0.logit {
            own - values.column_log_sum_exp()
        } else {
            own.ln() + verdict
        })
    }
}

impl Distribution for Categorical {
    fn name(&self) -> &str {
        if self.0.logit {
            "categorical_logit"
        } else {
            "categorical"
        }
    }

    fn arguments(&self) -> Vec<Expr> {
        vec![self.0.values.entries().clone()]
    }

    fn shape(&self) -> Vec<usize> {
        numbers_shape(self.0.values.columns())
    }

    fn support(&self) -> Option<Constraint> {
        None
    }

    fn log_density(&self, variate: &Expr) -> Expr {
        self.terms(variate).unwrap_or_else(Expr::invalid)
    }

    fn plain_uses(&self) -> &'static [PlainUse] {
        if self.0.logit {
            &[PlainUse::Outcome]
        } else {
            &[]
        }
    }

    fn draw(
        &self,
        arguments: &[&[f64]],
        generator: &mut Generator,
        variate: &mut [f64],
    ) -> Result<(), ExprError> {
        let chances = self.0.with_values(arguments[0]);
        chances.verdict(self.name())?;
        common_count(&[variate.len(), chances.values.columns()])?;
        let size = chances.values.rows();
        let cumulative = running_sums(chances.probabilities().entries(), &[size], false);
        for (outcome, totals) in variate
            .iter_mut()
            .zip(known(&cumulative)?.chunks(size.max(1)).cycle())
        {
            // The level is above zero and at most the total, so a category with no chance is never drawn.
            let level = (random::uniform(generator) * totals[size - 1]).max(f64::MIN_POSITIVE);
            *outcome = (1 + totals.partition_point(|&total| total < level)) as f64;
        }
        Ok(())
    }
}

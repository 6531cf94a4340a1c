//! Distributions of vectors of counts.

use super::categorical::Chances;
use super::dirichlet::{checked_concentrations, draw_shares};
use super::{count_in, fill, known, like, observations, sum_of_terms, valid, vectors_shape, widen};
use crate::column::running_sums;
use crate::distributions::random;
use crate::expr::{in_row, number};
use crate::{Constraint, Distribution, Domain, Expr, ExprError, Generator, Matrix};

/// Observed counts, with a column for each observation.
struct Counts {
    counts: Matrix,
    totals: Expr,
    /// The logarithm of the number of orders that each observation could have come in.
    log_orders: Expr,
}

impl Counts {
    fn new(variate: &Expr, size: usize, trials: &Expr, name: &str) -> Result<Self, ExprError> {
        let counts = observations(
            &variate.require(Domain::COUNT, format!("a count of {name}")),
            size,
            name,
        );
        let (totals, trials) = (counts.column_sums(), checked_trials(trials, name));
        let matches = totals.eq(&trials);
        if let Some(row) = known(&matches)?.iter().position(|&equal| equal == 0.0) {
            let at = |column: &Expr| known(column).map(|values| number(values[row % values.len()]));
            let (total, trials, place) = (
                at(&totals)?,
                at(&trials)?,
                in_row((matches.len() > 1).then_some(row)),
            );
            return Err(ExprError::Other(format!(
                "the counts of {name} sum to {total}{place}, but there are {trials} trials"
            )));
        }
        let so_far = running_sums(counts.entries(), &[size], false);
        let log_orders = counts.map(|counts| so_far.ln_choose(counts)).column_sums();
        Ok(Self {
            counts,
            totals,
            log_orders,
        })
    }
}

fn checked_trials(trials: &Expr, name: &str) -> Expr {
    trials.require(Domain::COUNT, format!("the number of trials of {name}"))
}

/// Shares out each column's trials: a category takes a binomial part of those that are left.
fn draw_counts(
    probabilities: &Matrix,
    trials: &Expr,
    generator: &mut Generator,
) -> Result<Expr, ExprError> {
    let (size, chances) = (probabilities.rows(), probabilities.entries());
    let remaining = running_sums(chances, &[size], true);
    let conditional = chances.select(chances / remaining, 0.0);
    let trials = trials.broadcast(probabilities.columns());
    let mut counts = Vec::with_capacity(chances.len());
    for (column, &trials) in known(&conditional)?
        .chunks(size.max(1))
        .zip(known(&trials)?)
    {
        let mut left = trials;
        for &chance in column {
            let count = random::binomial(left, chance, generator);
            counts.push(count);
            left -= count;
        }
    }
    Ok(counts.into())
}

/// How many observations a vector argument and the trials are for.
fn implied_count(vectors: &Matrix, trials: &Expr) -> usize {
    if vectors.columns() == 1 {
        trials.len()
    } else {
        vectors.columns()
    }
}

/// The multinomial distribution.
///
/// It takes one vector, or a column for each observation, and one number of trials, or one for each.
/// An observation's counts must sum to its trials.
#[derive(Clone, Debug)]
pub struct Multinomial {
    chances: Chances,
    trials: Expr,
}

impl Multinomial {
    /// With probabilities that sum to one.
    pub fn new(probabilities: impl Into<Matrix>, trials: impl Into<Expr>) -> Self {
        Self {
            chances: Chances {
                values: probabilities.into(),
                logit: false,
            },
            trials: trials.into(),
        }
    }

    /// With probabilities that are the softmax of `logits`.
    pub fn logit(logits: impl Into<Matrix>, trials: impl Into<Expr>) -> Self {
        Self {
            chances: Chances {
                values: logits.into(),
                logit: true,
            },
            trials: trials.into(),
        }
    }

    fn terms(&self, variate: &Expr) -> Result<Expr, ExprError> {
        let verdict = self.chances.verdict(self.name())?;
        let seen = Counts::new(
            variate,
            self.chances.values.rows(),
            &self.trials,
            self.name(),
        )?;
        let powers = sum_of_terms(&seen.counts, &self.chances.logarithms(), |count, ln| {
            count.weight(ln)
        })?;
        Ok(powers + seen.log_orders + verdict)
    }
}

impl Distribution for Multinomial {
    fn name(&self) -> &str {
        if self.chances.logit {
            "multinomial_logit"
        } else {
            "multinomial"
        }
    }

    fn arguments(&self) -> Vec<Expr> {
        vec![self.chances.values.entries().clone(), self.trials.clone()]
    }

    fn shape(&self) -> Vec<usize> {
        vectors_shape(
            self.chances.values.rows(),
            implied_count(&self.chances.values, &self.trials),
        )
    }

    fn support(&self) -> Option<Constraint> {
        None
    }

    fn log_density(&self, variate: &Expr) -> Expr {
        self.terms(variate).unwrap_or_else(Expr::invalid)
    }

    fn draw(
        &self,
        arguments: &[&[f64]],
        generator: &mut Generator,
        variate: &mut [f64],
    ) -> Result<(), ExprError> {
        let chances = self.chances.with_values(arguments[0]);
        chances.verdict(self.name())?;
        let probabilities = widen(
            &chances.probabilities(),
            count_in(variate, chances.values.rows()),
        )?;
        fill(
            variate,
            &draw_counts(
                &probabilities,
                &checked_trials(&arguments[1].into(), self.name()),
                generator,
            )?,
        )
    }
}

/// A [`Multinomial`] whose probabilities are drawn anew for each observation from a Dirichlet
/// distribution.
#[derive(Clone, Debug)]
pub struct DirichletMultinomial {
    concentrations: Matrix,
    trials: Expr,
}

impl DirichletMultinomial {
    /// With one vector of concentrations, or a column of them for each observation.
    pub fn new(concentrations: impl Into<Matrix>, trials: impl Into<Expr>) -> Self {
        Self {
            concentrations: concentrations.into(),
            trials: trials.into(),
        }
    }

    fn terms(&self, variate: &Expr) -> Result<Expr, ExprError> {
        let alpha = checked_concentrations(&self.concentrations, self.name())?;
        let seen = Counts::new(variate, alpha.rows(), &self.trials, self.name())?;
        let ways = sum_of_terms(&alpha, &seen.counts, |alpha, count| alpha.ln_rising(count))?;
        valid(ways - alpha.column_sums().ln_rising(seen.totals) + seen.log_orders)
    }
}

impl Distribution for DirichletMultinomial {
    fn name(&self) -> &str {
        "dirichlet_multinomial"
    }

    fn arguments(&self) -> Vec<Expr> {
        vec![self.concentrations.entries().clone(), self.trials.clone()]
    }

    fn shape(&self) -> Vec<usize> {
        vectors_shape(
            self.concentrations.rows(),
            implied_count(&self.concentrations, &self.trials),
        )
    }

    fn support(&self) -> Option<Constraint> {
        None
    }

    fn log_density(&self, variate: &Expr) -> Expr {
        self.terms(variate).unwrap_or_else(Expr::invalid)
    }

    fn draw(
        &self,
        arguments: &[&[f64]],
        generator: &mut Generator,
        variate: &mut [f64],
    ) -> Result<(), ExprError> {
        let alpha = checked_concentrations(&like(&self.concentrations, arguments[0]), self.name())?;
        let shares = draw_shares(&alpha, count_in(variate, alpha.rows()), generator)?;
        fill(
            variate,
            &draw_counts(
                &shares,
                &checked_trials(&arguments[1].into(), self.name()),
                generator,
            )?,
        )
    }
}

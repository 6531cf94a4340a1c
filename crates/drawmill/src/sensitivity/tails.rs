//! How far out in its own prior a parameter's posterior lies.

use std::collections::HashMap;

use drawmill_math::special::{ln_add_exp, normal_quantile};
use drawmill_model::distributions::{Family, Univariate};
use drawmill_model::{Distribution, Expr, Model, Parameter, Statement};

use super::response::average;
use crate::Error;
use crate::prior::masses::bounds;
use crate::prior::plan::locate_terms;
use crate::restriction::rows_of;

/// The data are taken to explain at least this share of the prior's variance, since less is lost in noise.
const LEAST_SHARE: f64 = 0.1;
/// A tail that is too small for the cdf counts as this, which is 8 standard deviations out.
const LEAST_TAIL: f64 = 1e-15;

/// A built-in prior of one entry with constant arguments, and the range that it is cut to.
pub(super) struct FixedPrior {
    distribution: Univariate,
    range: [f64; 2],
}

/// The priors of that kind, by the names of their entries.
pub(super) fn fixed_priors(model: &Model) -> Result<HashMap<String, FixedPrior>, Error> {
    let (parameters, terms) = (&model.parts().parameters, model.prior_terms()?);
    let blank = |parameter: &Parameter| (0..parameter.layout.len()).map(|_| None).collect();
    let mut priors: Vec<Vec<Option<FixedPrior>>> = parameters.iter().map(blank).collect();
    for (term, located) in terms.iter().zip(locate_terms(parameters, &terms)) {
        if let Some((statement, (index, places))) = term.statement.as_ref().zip(located) {
            for (row, place) in places.into_iter().enumerate() {
                priors[index][place] = FixedPrior::new(statement, row, &parameters[index], place);
            }
        }
    }
    let mut named = HashMap::new();
    for (Parameter { layout, .. }, mut priors) in parameters.iter().zip(priors) {
        for (entry, place) in layout.storage_order().into_iter().enumerate() {
            named.extend(
                priors[place]
                    .take()
                    .map(|it| (layout.entry_name(entry), it)),
            );
        }
    }
    Ok(named)
}

impl FixedPrior {
    /// That which a `row` of the statement gives to the entry at `place`.
    fn new(statement: &Statement, row: usize, parameter: &Parameter, place: usize) -> Option<Self> {
        let family = Family::named(statement.distribution.name())?;
        let number = |column: &Expr, at| {
            column
                .is_constant()
                .then(|| rows_of(column, &[at]).value())?
        };
        let arguments = statement.distribution.arguments();
        let arguments: Vec<f64> = arguments
            .iter()
            .map(|it| number(it, row))
            .collect::<Option<_>>()?;
        let (own, truncation) = arguments.split_at_checked(family.parameters().len())?;
        let [lower, upper] = bounds(parameter).map(|bound| number(&bound, place));
        let range = match *truncation {
            _ if parameter.constraint.rank() > 0 => return None,
            [least, greatest] => [lower?.max(least), upper?.min(greatest)],
            _ => [lower?, upper?],
        };
        let distribution = family.with(&own.iter().map(|&it| it.into()).collect::<Vec<Expr>>());
        Some(Self {
            distribution,
            range,
        })
    }

    /// How far the data lie from what the prior predicts, in standard deviations, given the posterior's `draws`.
    ///
    /// The entry's normal score under its prior has variance 1. So over data that come from that prior, the
    /// score's posterior mean has the variance that its posterior lacks.
    pub fn disagreement(&self, draws: &[f64]) -> Option<f64> {
        let ([lower, upper], draws) = (self.range.map(Expr::from), Expr::from(draws));
        let below = self.distribution.log_mass_between(&lower, &draws)?;
        let above = self.distribution.log_mass_between(&draws, &upper)?;
        let score = |(&below, &above): (&f64, &f64)| {
            let tail = libm::exp(below.min(above) - ln_add_exp(below, above));
            normal_quantile(tail.max(LEAST_TAIL)).copysign(below - above)
        };
        let [below, above] = [below, above].map(|it| it.broadcast(draws.len()));
        let scores: Vec<f64> = below
            .values()?
            .iter()
            .zip(above.values()?)
            .map(score)
            .collect();
        let mean = average(scores.iter().copied());
        let variance = average(scores.iter().map(|it| (it - mean) * (it - mean)));
        Some(mean.abs() / (1.0 - variance).max(LEAST_SHARE).sqrt())
    }
}

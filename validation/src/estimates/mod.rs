//! Layer 2 for anything that comes with a Monte Carlo error, such as a probability or an evidence.
//!
//! Over many independent default fits, the estimate must average to its closed form, and its stated
//! error must cover the truth as often as it claims. An analysis joins with a file of [`Case`]s and
//! a line in [`ANALYSES`].

mod evidence;
mod loo;
mod mode;
mod power_scaling;
mod prediction;
mod summaries;
#[cfg(test)]
mod tests;

use drawmill::Estimate;

use crate::coverage::{coverage, detectable_factor};
use crate::level::Level;
use crate::moments::variance;
use crate::power::detectable;
use crate::replicate::replicate;
use crate::report::Findings;
use crate::wording::two_digits;
use crate::{Comparison, Failure};

/// Every analysis, with its cases.
#[rustfmt::skip]
pub(crate) const ANALYSES: &[(&str, &[Case])] = &[
    ("summaries", summaries::CASES),
    ("prediction", prediction::CASES),
    ("loo", loo::CASES),
    ("evidence", evidence::CASES),
    ("mode", mode::CASES),
    ("power-scaling", power_scaling::CASES),
];

/// The name of a target, and a function that builds it and ends in [`Study::compare`].
pub(crate) type Case = (&'static str, fn(&Study) -> Result<Findings, Failure>);

/// The closed form of one estimate. It takes two comparisons of the budget.
#[derive(Clone, Copy)]
pub(crate) struct Truth {
    pub name: &'static str,
    pub exact: f64,
    pub bias: Bias,
}

/// How far the expectation of one fit's estimate may rightly lie from the truth.
#[derive(Clone, Copy)]
pub(crate) enum Bias {
    /// An average over draws has none.
    None,
    /// For the logarithm of an average, or of a ratio of averages. With relative errors of variance
    /// v and w, independent or correlated, that is off by (w - v) / 2 to first order. The whole
    /// variance of the estimates is allowed, which is v + w if the two are independent.
    Logarithm,
    /// A bound in the estimate's own units, which the case derives.
    AtMost(f64),
}

impl Truth {
    pub fn new(name: &'static str, exact: f64, bias: Bias) -> Self {
        Self { name, exact, bias }
    }
}

/// How the estimates of one case are put to the test.
pub(crate) struct Study {
    pub fits: usize,
    pub level: Level,
    pub seed: u64,
}

impl Study {
    /// Calls `fit` with a new seed each time, for one estimate of each of `truths`.
    pub fn compare<const N: usize>(
        &self,
        truths: [Truth; N],
        fit: impl Fn(u64) -> Result<[Estimate; N], Failure> + Sync,
    ) -> Result<Findings, Failure> {
        let fits = replicate(self.fits, self.seed, fit)?;
        let (mut comparisons, mut bias, mut factor) = (Vec::new(), 0f64, 0f64);
        for (index, truth) in truths.iter().enumerate() {
            let estimates: Vec<Estimate> = fits.iter().map(|fit| fit[index]).collect();
            let values: Vec<f64> = estimates.iter().map(|found| found.estimate).collect();
            let allowance = match truth.bias {
                Bias::None => 0.0,
                Bias::Logarithm => variance(&values),
                Bias::AtMost(bound) => bound,
            };
            let (name, exact) = (truth.name, truth.exact);
            let average = self.level.average(name, exact, &values, [allowance; 2])?;
            let coverage = coverage(name, exact, &estimates, self.level)?;
            bias = bias.max(detectable(&average) / variance(&values).sqrt());
            factor = factor.max(detectable_factor(&coverage, self.fits));
            comparisons.extend([
                Comparison::new(Some(name), "average", vec![average]),
                Comparison::new(Some(name), "coverage", coverage.into()),
            ]);
        }
        let [bias, factor] = [bias, factor].map(two_digits);
        Ok(Findings {
            comparisons,
            detects: Some(format!(
                "a bias of {bias} MCSE, or an MCSE {factor} times off"
            )),
            ..Findings::default()
        })
    }
}

//! The large-sample limit: as data grow, the posterior nears the normal at the maximum likelihood
//! estimate, unless the likelihood leaves the parameter unidentified.

use drawmill::Sampler;
use drawmill::exact::{Law, Normal};
use drawmill::samplers::ChainRng;
use rand::{RngExt, SeedableRng};

use crate::fits::Fitted;
use crate::level::{Level, UNBIASED};
use crate::replicate::replicate;
use crate::report::Findings;
use crate::targets::Target;
use crate::targets::conjugate::{beta_binomial, unidentified_sum};
use crate::{Comparison, Failure, Power, Reading};

/// The fits at each size, which give a share of draws to about 0.002.
pub(crate) const FITS: usize = 30;
/// The numbers of observations, far enough apart that Monte Carlo error cannot reorder distances.
const SIZES: [u32; 3] = [20, 200, 200_000];
/// Cdfs are compared this many standard errors from the estimate.
const SCORES: [f64; 3] = [-1.0, 0.0, 1.0];
/// And at these exact quantiles, which show the spread wherever the estimate lies.
const TAILS: [f64; 2] = [0.1, 0.9];
/// The identified posterior must end this near to the normal. Its exact distances are about 0.3,
/// 0.12 and 0.004.
const NEAR: f64 = 0.03;
/// The unidentified one must stay this far. Its exact distances are above 0.2, and grow.
const FAR: f64 = 0.15;

/// One model with ever more data.
pub(crate) struct Series {
    pub name: &'static str,
    is_identified: bool,
    /// The target of a size, and the normal at its estimate with the likelihood's curvature there.
    build: fn(u32) -> Result<(Target, Normal), Failure>,
}

pub(crate) const SERIES: &[Series] = &[
    Series {
        name: "large samples, identified",
        is_identified: true,
        build: |size| {
            let limit = Normal::new(0.3, (0.3 * 0.7 / f64::from(size)).sqrt())?;
            Ok((beta_binomial([4.0, 2.0], size / 10 * 3, size)?, limit))
        },
    },
    Series {
        name: "large samples, unidentified",
        is_identified: false,
        // Any two terms that add to 1 maximise the likelihood. Equal ones suit the posterior best.
        build: |size| {
            let limit = Normal::new(0.5, f64::from(size).sqrt().recip())?;
            Ok((unidentified_sum(1.0, size)?, limit))
        },
    },
];

impl Series {
    /// Compares the draws with the exact posterior at each size, and then with the normal.
    pub fn run(&self, seed: u64) -> Result<Findings, Failure> {
        let mut seeds = ChainRng::seed_from_u64(seed);
        let (mut findings, mut distances) = (Findings::default(), Vec::new());
        let mut previous = 1.0;
        for size in SIZES {
            let (target, limit) = (self.build)(size)?;
            let cdf = cdf(&target, limit, size, seeds.random())?;
            findings.include(Power::of_cdf(&cdf));
            let gap = |(reading, score): (&Reading, f64)| {
                (reading.sampled - Normal::STANDARD.cdf(score)).abs()
            };
            let distance = cdf.iter().zip(SCORES).map(gap).fold(0.0, f64::max);
            let allowed = match self.is_identified {
                true if SIZES.last() == Some(&size) => [0.0, NEAR],
                true => [0.0, previous],
                false => [FAR, 1.0],
            };
            let label = format!("distance from the normal at n = {size}");
            distances.push(Reading::within(&label, distance, allowed));
            findings.comparisons.push(Comparison::new(None, "cdf", cdf));
            previous = distance;
        }
        findings
            .comparisons
            .push(Comparison::new(None, "limit", distances));
        Ok(findings)
    }
}

/// The share of draws below each of the scores and then the tails, averaged over default fits.
fn cdf(target: &Target, limit: Normal, size: u32, seed: u64) -> Result<Vec<Reading>, Failure> {
    let law = &target.quantities[0].law;
    let score = |score: f64| {
        (
            format!("MLE {score:+} se"),
            limit.mean() + score * limit.sd(),
        )
    };
    let tail = |share: f64| (format!("{share} quantile"), law.quantile(share));
    let points = [&SCORES.map(score)[..], &TAILS.map(tail)].concat();
    let fits = replicate(FITS, seed, |seed| {
        Ok(Fitted::new(&target.model, target, Sampler::Auto, seed)?.draws[0].concat())
    })?;
    let level = Level::STRICT.shared(points.len());
    let reading = |(name, point): &(String, f64)| {
        let share = |draws: &Vec<f64>| {
            draws.iter().filter(|&draw| draw < point).count() as f64 / draws.len() as f64
        };
        let shares: Vec<f64> = fits.iter().map(share).collect();
        let label = format!("share below the {name} at n = {size}");
        Ok(level.average(&label, law.cdf(*point), &shares, UNBIASED)?)
    };
    points.iter().map(reading).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_series_is_exact_and_fails_the_limit_of_the_other() {
        for series in SERIES {
            let mistaken = Series {
                is_identified: !series.is_identified,
                ..*series
            };
            let comparisons = mistaken.run(1).unwrap().comparisons;
            let passed: Vec<bool> = comparisons.iter().map(|found| found.passed).collect();
            assert_eq!(passed, [true, true, true, false], "{comparisons:?}");
        }
    }
}

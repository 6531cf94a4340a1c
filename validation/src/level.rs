//! The false-alarm budget, and the tolerances that follow from it.

use drawmill::exact::{Beta, Error, Gamma, Law, Normal, StudentT};

use crate::moments::{central_moment, mean, variance};
use crate::power::MISS_RATE;
use crate::{Power, Reading};

/// A correct engine fails a run with at most this probability.
pub(crate) const RUN_FALSE_ALARM_RATE: f64 = 1e-6;
/// Each comparison gets an equal share of that, and a run with more of them fails.
pub(crate) const MAX_COMPARISONS: usize = 1000;
/// A few hundred values can hide their skewness, so at least this much is allowed for.
const LEAST_SKEWNESS: f64 = 1.0;
/// No allowance for a bias on either side.
pub(crate) const UNBIASED: [f64; 2] = [0.0; 2];

/// The probability with which a reading may wrongly fail.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Level(pub f64);

impl Level {
    /// The level of one comparison: 1e-9, or 6.11 standard errors either way.
    pub const STRICT: Self = Self(RUN_FALSE_ALARM_RATE / MAX_COMPARISONS as f64);

    /// The level of each of `readings` that make up one comparison.
    pub fn shared(self, readings: usize) -> Self {
        Self(self.0 / readings as f64)
    }

    fn tails(self, law: &impl Law) -> [f64; 2] {
        [self.0 / 2.0, 1.0 - self.0 / 2.0].map(|probability| law.quantile(probability))
    }

    /// The mean of `count` independent standard normal scores.
    pub fn mean_score(self, sum: f64, count: usize) -> Reading {
        let standard_error = (count as f64).sqrt().recip();
        Reading {
            label: "mean of the normal scores".to_owned(),
            exact: 0.0,
            sampled: sum / count as f64,
            standard_error,
            allowed: self
                .tails(&Normal::STANDARD)
                .map(|score| score * standard_error),
        }
    }

    /// The mean square of `count` independent standard normal scores.
    pub fn mean_square(self, squares: f64, count: usize) -> Result<Reading, Error> {
        Ok(Reading {
            label: "variance of the normal scores".to_owned(),
            exact: 1.0,
            sampled: squares / count as f64,
            standard_error: (2.0 / count as f64).sqrt(),
            allowed: self.tails(&mean_square_law(count)?),
        })
    }

    /// What the two readings above detect. A variance that is too large is the harder to see.
    pub fn power_of_scores(self, count: usize) -> Result<Power, Error> {
        let law = mean_square_law(count)?;
        let shift = self.tails(&Normal::STANDARD)[1] - Normal::STANDARD.quantile(MISS_RATE);
        Ok(Power {
            mean: shift / (count as f64).sqrt(),
            variance: self.tails(&law)[1] / law.quantile(MISS_RATE) - 1.0,
        })
    }

    /// The greatest distance between the true cdf and that of `count` independent draws, by the
    /// inequality of Dvoretzky, Kiefer and Wolfowitz with Massart's constant.
    pub fn cdf_distance(self, distance: f64, count: usize) -> Reading {
        let limit = ((2.0 / self.0).ln() / (2.0 * count as f64)).sqrt();
        let reading = Reading::within("greatest error of the cdf", distance, [0.0, limit]);
        Reading {
            exact: 0.0,
            ..reading
        }
    }

    /// The share of `trials` that were `hits`, where each has a chance within `chances`.
    pub fn share(
        self,
        label: &str,
        [hits, trials]: [usize; 2],
        [least, greatest]: [f64; 2],
    ) -> Result<Reading, Error> {
        let fewest = fewest_hits(trials, least, self.0 / 2.0)?;
        let most = trials - fewest_hits(trials, 1.0 - greatest, self.0 / 2.0)?;
        let exact = least.midpoint(greatest);
        Ok(Reading {
            label: label.to_owned(),
            exact,
            sampled: hits as f64 / trials as f64,
            standard_error: (exact * (1.0 - exact) / trials as f64).sqrt(),
            allowed: [fewest, most].map(|count| count as f64 / trials as f64),
        })
    }

    /// The average of independent `values`, whose expectation may lie `below` or `above` `exact` by
    /// a known bias. The t interval is widened by the Cornish-Fisher term for skewness.
    pub fn average(
        self,
        label: &str,
        exact: f64,
        values: &[f64],
        [below, above]: [f64; 2],
    ) -> Result<Reading, Error> {
        let count = values.len() as f64;
        let errors: Vec<f64> = values.iter().map(|value| value - exact).collect();
        let sd = variance(&errors).sqrt();
        let skewness = (central_moment(&errors, 3) / sd.powi(3))
            .abs()
            .max(LEAST_SKEWNESS);
        let critical = self.tails(&StudentT::new(count - 1.0, 0.0, 1.0)?)[1];
        let widening = skewness * (2.0 * critical * critical + 1.0) / (6.0 * count.sqrt());
        let standard_error = sd / count.sqrt();
        let tolerance = (critical + widening) * standard_error;
        Ok(Reading {
            label: label.to_owned(),
            exact,
            sampled: exact + mean(&errors),
            standard_error,
            allowed: [exact - below - tolerance, exact + above + tolerance],
        })
    }
}

/// A chi-square variable over its degrees of freedom.
fn mean_square_law(count: usize) -> Result<Gamma, Error> {
    Gamma::new(count as f64 / 2.0, count as f64 / 2.0)
}

/// The greatest count that a binomial falls short of with at most the given probability.
fn fewest_hits(trials: usize, chance: f64, probability: f64) -> Result<usize, Error> {
    let (mut rare, mut common) = (0, trials + 1);
    while common - rare > 1 {
        let hits = rare.midpoint(common);
        let [_, short] = Beta::new(hits as f64, (trials - hits + 1) as f64)?.tails(chance);
        if short <= probability {
            rare = hits;
        } else {
            common = hits;
        }
    }
    Ok(rare)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Depth;

    #[test]
    fn the_depths_have_their_advertised_power() {
        for (depth, mean, variance) in [(Depth::Quick, 0.027, 0.04), (Depth::Full, 0.0027, 0.004)] {
            let power = Level::STRICT
                .power_of_scores(depth.headline_starts())
                .unwrap();
            assert!((0.98..1.0).contains(&(power.mean / mean)), "{power:?}");
            assert!(
                (0.93..1.0).contains(&(power.variance / variance)),
                "{power:?}"
            );
        }
    }

    #[test]
    fn binomial_limits_are_exact() {
        // Ten fair coins give at most one head with probability 11/1024, and none with 1/1024.
        let limits = |level| Level(level).share("", [5, 10], [0.5; 2]).unwrap().allowed;
        assert_eq!(limits(22.1 / 1024.0), [0.2, 0.8]);
        assert_eq!(limits(21.9 / 1024.0), [0.1, 0.9]);
        assert_eq!(limits(1.9 / 1024.0), [0.0, 1.0]);
    }

    #[test]
    fn nan_never_passes() {
        let reading = Level::STRICT.average("", 0.0, &[0.1, f64::NAN, -0.1], UNBIASED);
        assert!(!reading.unwrap().passed());
    }
}

//! The errors that a check would have caught.

use std::fmt;

use drawmill::exact::{Law, Normal};
use serde::Serialize;

use crate::Reading;
use crate::wording::two_digits;

/// Power is stated as the error that is missed this rarely.
pub(crate) const MISS_RATE: f64 = 0.01;

/// The errors that a check detects 99 times in 100, in each quantity whose draws it compares.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Power {
    /// A shift in the mean, in posterior standard deviations.
    pub mean: f64,
    /// An error in the variance, as a share of it.
    pub variance: f64,
}

impl Power {
    pub(crate) fn weaker(self, other: Self) -> Self {
        Self {
            mean: self.mean.max(other.mean),
            variance: self.variance.max(other.variance),
        }
    }

    /// For a check with no moments: the least shift of the draws' normal scores, in the harder
    /// direction, and the least stretch of them, that move a reading of their `cdf` far enough.
    pub(crate) fn of_cdf(cdf: &[Reading]) -> Self {
        let least = |error: &dyn Fn(f64, f64) -> f64| {
            let errors = cdf.iter().map(|at| error(at.exact, detectable(at)));
            // A change that would take a share out of its range gives NaN or a negative error.
            errors
                .filter(|&error| error > 0.0)
                .fold(f64::INFINITY, f64::min)
        };
        let score = |share: f64| Normal::STANDARD.quantile(share);
        let up = least(&|share, change| score(share) - score(share - change));
        let down = least(&|share, change| score(share + change) - score(share));
        let stretch = least(&|share, change| {
            score(share) / score(share + change.copysign(0.5 - share)) - 1.0
        });
        Self {
            mean: up.max(down),
            variance: (1.0 + stretch).powi(2) - 1.0,
        }
    }
}

impl fmt::Display for Power {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [mean, variance] = [self.mean, 100.0 * self.variance].map(two_digits);
        write!(f, "{mean} sd in a mean and {variance}% in a variance")
    }
}

/// The error, in the harder direction, that an average over fits detects.
pub(crate) fn detectable(reading: &Reading) -> f64 {
    let [least, greatest] = reading.allowed;
    let tolerance = (reading.exact - least).max(greatest - reading.exact);
    tolerance - Normal::STANDARD.quantile(MISS_RATE) * reading.standard_error
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cdf_detects_the_shift_and_the_stretch_that_move_it_by_its_tolerance() {
        let reading = |from: f64, to: f64| {
            let [exact, moved] = [from, to].map(|score| Normal::STANDARD.cdf(score));
            Reading {
                exact,
                standard_error: 0.0,
                ..Reading::within("", exact, [2.0 * exact - moved, moved])
            }
        };
        let power = Power::of_cdf(&[reading(-2.0, -1.6), reading(0.0, 0.02), reading(0.3, 1.0)]);
        assert!((power.mean - 0.02).abs() < 1e-9, "{power}");
        assert!((power.variance - 0.5625).abs() < 1e-9, "{power}");
    }
}

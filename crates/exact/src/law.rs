//! What can be asked of the exact distribution of one real quantity.

use rand::distr::Open01;
use rand::{Rng, RngExt};

use crate::special::bisect;
use crate::{Error, error};

/// A continuous distribution on an interval.
pub trait Law: Send + Sync {
    /// The least and the greatest possible value, either of which may be infinite.
    fn support(&self) -> [f64; 2];

    /// The mean, which is infinite or NaN if the tails are too heavy for one.
    fn mean(&self) -> f64;

    /// The variance, which is infinite if the tails are too heavy for one.
    fn variance(&self) -> f64;

    /// Where the density is highest, if that is a single point. It may be a bound, and the density
    /// there may be infinite.
    fn mode(&self) -> Option<f64>;

    /// The logarithm of the density.
    fn log_density(&self, x: f64) -> f64;

    /// The probabilities below and above `x`. The smaller is not found by subtraction, so it keeps
    /// its digits far into the tail.
    fn tails(&self, x: f64) -> [f64; 2];

    /// The standard deviation.
    fn sd(&self) -> f64 {
        self.variance().sqrt()
    }

    /// The density.
    fn density(&self, x: f64) -> f64 {
        self.log_density(x).exp()
    }

    /// The probability below `x`.
    fn cdf(&self, x: f64) -> f64 {
        self.tails(x)[0]
    }

    /// The probability between `lower` and `upper`.
    fn probability(&self, lower: f64, upper: f64) -> f64 {
        let (lower, upper) = (self.tails(lower), self.tails(upper));
        let between = if lower[0] < 0.5 {
            upper[0] - lower[0]
        } else {
            lower[1] - upper[1]
        };
        between.clamp(0.0, 1.0)
    }

    /// The value with `probability` below it, or NaN if that is not from 0 to 1.
    fn quantile(&self, probability: f64) -> f64 {
        let support = self.support();
        match probability {
            0.0 => support[0],
            1.0 => support[1],
            0.0..0.5 => bisect(support, |x| self.tails(x)[0] >= probability),
            0.5..1.0 => bisect(support, |x| self.tails(x)[1] <= 1.0 - probability),
            _ => f64::NAN,
        }
    }

    /// The median.
    fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    /// The equal-tailed interval that holds the share `level`, which must be between 0 and 1.
    fn interval(&self, level: f64) -> Result<[f64; 2], Error> {
        let tail = (1.0 - error::level(level)?) / 2.0;
        Ok([self.quantile(tail), self.quantile(1.0 - tail)])
    }

    /// The smallest set that holds the share `level`, as disjoint intervals in ascending order.
    ///
    /// The default is right for a density with one mode.
    fn hdi(&self, level: f64) -> Result<Vec<[f64; 2]>, Error> {
        Ok(vec![densest_interval(self, error::level(level)?)])
    }

    /// An exact independent draw.
    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        self.quantile(rng.sample(Open01))
    }
}

/// The shortest interval of the given mass under a density with one mode.
pub(crate) fn densest_interval(law: &(impl Law + ?Sized), mass: f64) -> [f64; 2] {
    slide(law, mass, |lower, upper| lower >= upper)
}

/// Slides an interval of the given mass upwards until `stops` holds for the log densities at its ends.
pub(crate) fn slide(
    law: &(impl Law + ?Sized),
    mass: f64,
    stops: impl Fn(f64, f64) -> bool,
) -> [f64; 2] {
    let ends = |below: f64| [law.quantile(below), law.quantile((below + mass).min(1.0))];
    let stops_at = |[lower, upper]: [f64; 2]| stops(law.log_density(lower), law.log_density(upper));
    let last = [law.quantile(1.0 - mass), law.support()[1]];
    if !stops_at(last) {
        return last;
    }
    ends(bisect([0.0, 1.0 - mass], |below| stops_at(ends(below))))
}

//! Posterior means, spreads, quantiles and probabilities, each with its Monte Carlo error.

use std::fmt;

use drawmill_math::special::inc_beta;
use drawmill_math::vector::dot;
use serde::Serialize;

use crate::digits::Precision;
use crate::ess::effective_size;
use crate::split::centre;
use crate::{Draws, Undefined};

/// The normal probabilities one standard deviation either side, rounded as R's posterior has them.
const ONE_SIGMA: [f64; 2] = [0.1586553, 0.8413447];

/// A posterior quantity estimated from draws.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    /// The estimate itself.
    pub estimate: f64,
    /// Its Monte Carlo standard error, or NaN if the draws are too few or do not vary.
    pub mcse: f64,
}

impl Estimate {
    /// What stands for a quantity that the draws do not define.
    pub const UNDEFINED: Self = Self {
        estimate: f64::NAN,
        mcse: f64::NAN,
    };

    /// A value that has no Monte Carlo error.
    pub fn exact(estimate: f64) -> Self {
        Self {
            estimate,
            mcse: 0.0,
        }
    }
}

/// Shows two digits of the error and the estimate to the same place, or both to a given precision.
impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let precision = match f.precision() {
            Some(decimals) => Precision::decimals(decimals),
            None => Precision::resolving(self.mcse, 2, self.estimate),
        };
        let estimate = precision.show(self.estimate);
        if self.mcse.is_nan() {
            return write!(f, "{estimate} (error unknown)");
        }
        write!(f, "{estimate} ± {}", precision.show(self.mcse))
    }
}

/// The posterior probability of an event, from whether it held at each draw of each chain.
///
/// An event that always or never held has no error estimate, since the draws cannot say how rare
/// the other outcome is.
pub fn probability(chains: &[impl AsRef<[bool]>]) -> Result<Estimate, Undefined> {
    let indicators = |chain: &[bool]| chain.iter().map(|&held| f64::from(held)).collect();
    let chains: Vec<Vec<f64>> = chains.iter().map(AsRef::as_ref).map(indicators).collect();
    let draws = Draws::new(&chains)?;
    let held: f64 = draws.values().iter().sum();
    Ok(Estimate {
        estimate: held / draws.values().len() as f64,
        ..draws.mean()
    })
}

impl Draws {
    /// The posterior mean.
    pub fn mean(&self) -> Estimate {
        let deviations = self.deviations();
        let ess = self.ess_mean().unwrap_or(f64::NAN);
        Estimate {
            estimate: deviations.mean,
            mcse: (self.variance_in_units() / ess).sqrt() * deviations.unit,
        }
    }

    /// The posterior variance, which is NaN for a single draw. Its error comes from the fourth moment,
    /// and so does not assume a normal posterior.
    pub fn variance(&self) -> Estimate {
        let unit = self.deviations().unit;
        Estimate {
            estimate: self.variance_in_units() * unit * unit,
            mcse: self.mean_square().mcse * unit * unit,
        }
    }

    /// The posterior standard deviation, with the error of the variance carried through the root.
    pub fn sd(&self) -> Estimate {
        let unit = self.deviations().unit;
        let square = self.mean_square();
        Estimate {
            estimate: self.variance_in_units().sqrt() * unit,
            mcse: square.mcse / (2.0 * square.estimate.sqrt()) * unit,
        }
    }

    /// The posterior median.
    pub fn median(&self) -> Estimate {
        self.quantile_at(0.5)
    }

    /// The posterior quantile at `probability`, interpolated between draws as in R and NumPy.
    pub fn quantile(&self, probability: f64) -> Result<Estimate, Undefined> {
        if !(0.0..=1.0).contains(&probability) {
            return Err(Undefined::NotAProbability);
        }
        Ok(self.quantile_at(probability))
    }

    /// The equal-tailed interval that holds the share `level` of the posterior.
    pub fn interval(&self, level: f64) -> Result<[f64; 2], Undefined> {
        check_level(level)?;
        let tail = (1.0 - level) / 2.0;
        Ok([tail, 1.0 - tail].map(|probability| self.order().quantile(probability)))
    }

    fn variance_in_units(&self) -> f64 {
        let deviations = &self.deviations().values;
        dot(deviations, deviations) / (deviations.len() - 1) as f64
    }

    /// The mean squared deviation, in the deviations' units.
    fn mean_square(&self) -> Estimate {
        let mut squares: Vec<f64> = self.deviations().values.iter().map(|x| x * x).collect();
        let estimate = centre(&mut squares);
        let variance = dot(&squares, &squares) / squares.len() as f64;
        let ess = self.halves(squares).and_then(|all| effective_size(&all));
        let mcse = (variance / ess.unwrap_or(f64::NAN)).sqrt();
        Estimate { estimate, mcse }
    }

    /// The share of the posterior below a sample quantile is Beta distributed. The error is half the
    /// distance between the draws at the one-sigma points of that Beta (Vehtari et al. 2021).
    fn quantile_at(&self, probability: f64) -> Estimate {
        let sorted = &self.order().values;
        let mcse = self.ess_quantile(probability).map_or(f64::NAN, |ess| {
            let shapes = (ess * probability + 1.0, ess * (1.0 - probability) + 1.0);
            let [low, high] = ONE_SIGMA.map(|share| beta_rank(shapes, share, sorted.len()));
            sorted[high] / 2.0 - sorted[low.max(1) - 1] / 2.0
        });
        let estimate = self.order().quantile(probability);
        Estimate { estimate, mcse }
    }
}

/// The whole part of `count` times a Beta's quantile at `share`, by bisection.
fn beta_rank((a, b): (f64, f64), share: f64, count: usize) -> usize {
    let (mut below, mut above) = (0, count);
    while above - below > 1 {
        let middle = below.midpoint(above);
        if inc_beta(a, b, middle as f64 / count as f64) <= share {
            below = middle;
        } else {
            above = middle;
        }
    }
    below
}

pub(crate) fn check_level(level: f64) -> Result<(), Undefined> {
    if level > 0.0 && level < 1.0 {
        Ok(())
    } else {
        Err(Undefined::NotAProbability)
    }
}

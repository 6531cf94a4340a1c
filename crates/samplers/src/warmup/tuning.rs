//! The frozen result of warm-up, and the choice of kernel.

use serde::{Deserialize, Serialize};

use super::history::Tally;
use crate::{Error, Hmc, Kernel, Metric, Mixture, Nuts, RandomWalk, SplitHmc};

/// The share of transitions that NUTS makes beside split HMC, to free it from a heavy tail.
const NUTS_SHARE: f64 = 0.1;

/// The steps of split HMC in its trial. The rejection rate at other counts is inferred from it.
pub(crate) const PILOT_STEPS: u32 = 2;

/// Fewer trials than this say too little about the rejection rate.
const MIN_PILOT_TRANSITIONS: usize = 16;

/// With more steps than this, split HMC has no advantage left over NUTS.
const MAX_SPLIT_STEPS: u32 = 5;

/// The highest rejection rate allowed to split HMC. Rejections gather in the tails, which then mix
/// far worse than the mean rate suggests.
const MAX_REJECTION: f64 = 0.08;

/// The kernel that makes a run's draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Method {
    /// [`RandomWalk`] Metropolis.
    Metropolis,
    /// [`Hmc`].
    Hmc {
        /// The mean number of steps.
        steps: u32,
    },
    /// [`Nuts`].
    Nuts,
    /// [`SplitHmc`] for nine transitions in ten, and [`Nuts`] for the rest.
    SplitHmc {
        /// The steps in a quarter turn.
        steps: u32,
    },
    /// The caller's own kernel.
    Custom,
}

/// What warm-up chose. All chains share it, and it never changes once a draw is kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    /// The kernel.
    pub method: Method,
    /// The step in whitened coordinates; beside split HMC, that of NUTS.
    pub step_size: f64,
    /// The map from whitened coordinates.
    pub metric: Metric,
    /// The iterations that each chain spent in warm-up.
    pub warmup_iterations: usize,
    /// Whether the chains agreed and the metric had stopped improving when warm-up ended.
    pub settled: bool,
    /// Evaluations that a transition is expected to take.
    pub expected_steps: f64,
}

impl Tuning {
    pub(crate) fn kernel(&self, max_depth: u32) -> Result<Box<dyn Kernel + Send>, Error> {
        let nuts = || Nuts::new(self.step_size)?.with_max_depth(max_depth);
        Ok(match self.method {
            Method::Metropolis => Box::new(RandomWalk::new(self.step_size)?),
            Method::Hmc { steps } => Box::new(Hmc::new(self.step_size, steps)?),
            Method::Nuts => Box::new(nuts()?),
            Method::SplitHmc { steps } => {
                Box::new(Mixture::new(SplitHmc::new(steps)?, nuts()?, NUTS_SHARE)?)
            }
            Method::Custom => return Err(Error::Mismatch("its kernel is missing".to_owned())),
        })
    }
}

impl Method {
    /// HMC that goes as far as NUTS does on average, half the length of its orbits. Without any to
    /// learn from, it takes a quarter of a standard normal's period.
    pub(super) fn hmc(nuts: &Tally, step_size: f64, max_depth: u32) -> Self {
        let quarter = std::f64::consts::FRAC_PI_2 / step_size;
        let learnt = 0.5 * (nuts.mean_orbit_steps() + 1.0);
        let steps = if nuts.transitions == 0 {
            quarter
        } else {
            learnt
        };
        Self::Hmc {
            steps: Hmc::steps_for(steps).min(1 << (max_depth - 1)),
        }
    }

    /// Split HMC with the fewest steps at which it would seldom reject, if that beats NUTS.
    pub(super) fn fastest(nuts: &Tally, pilot: &Tally) -> Self {
        if pilot.transitions < MIN_PILOT_TRANSITIONS || pilot.divergences + pilot.zero_densities > 0
        {
            return Self::Nuts;
        }
        // The energy error, and with it a low rejection rate, goes as the square of the step.
        let one_step = (1.0 - pilot.mean_acceptance()) * f64::from(PILOT_STEPS * PILOT_STEPS);
        (1..=MAX_SPLIT_STEPS)
            .find(|&steps| one_step <= MAX_REJECTION * f64::from(steps * steps))
            .filter(|&steps| f64::from(steps) <= nuts.mean_steps())
            .map_or(Self::Nuts, |steps| Self::SplitHmc { steps })
    }

    pub(super) fn expected_steps(self, warmup: &Tally) -> f64 {
        match self {
            Self::Hmc { steps } | Self::SplitHmc { steps } => f64::from(steps),
            Self::Metropolis | Self::Nuts | Self::Custom => warmup.mean_steps(),
        }
    }
}

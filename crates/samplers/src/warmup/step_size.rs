//! Tuning one chain's step size.

use drawmill_model::LogDensity;
use serde::{Deserialize, Serialize};

use crate::kernel::single_step_energy_error;
use crate::{ChainRng, Point};

/// Steps stay within `exp(-70)` and `exp(70)`, so that no search or adaptation is endless.
const LOG_STEP_LIMIT: f64 = 70.0;

/// The search ends where one step changes the energy by this much, an acceptance near 0.6.
const SEARCH_ENERGY_ERROR: f64 = 0.5;

/// The best gain is one over the slope of acceptance in the log step. That slope is about twice
/// the rejection rate, and never much above 0.4.
const LEAST_GAIN: f64 = 2.5;

/// Crossings that a step is credited with at first, which damps the first updates.
const FIRST_CROSSINGS: f64 = 2.0;

/// Crossings carried into a new stage at most, so that the step can follow a new metric.
const CARRIED_CROSSINGS: f64 = 6.0;

/// Stochastic approximation of the step that meets a target acceptance.
///
/// The gain falls only when acceptance crosses the target (Kesten 1958), so a step that is far off
/// moves at full speed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct StepSize {
    log_step: f64,
    crossings: f64,
    above: bool,
}

impl StepSize {
    pub fn new(step: f64) -> Self {
        Self {
            log_step: libm::log(step).clamp(-LOG_STEP_LIMIT, LOG_STEP_LIMIT),
            crossings: FIRST_CROSSINGS,
            above: false,
        }
    }

    pub fn value(&self) -> f64 {
        libm::exp(self.log_step)
    }

    /// The geometric mean of several chains' steps.
    pub fn pooled<'a>(steps: impl ExactSizeIterator<Item = &'a Self>) -> f64 {
        let count = steps.len() as f64;
        libm::exp(steps.map(|step| step.log_step).sum::<f64>() / count)
    }

    pub fn loosen(&mut self) {
        self.crossings = self.crossings.min(CARRIED_CROSSINGS);
    }

    pub fn update(&mut self, acceptance: f64, target: f64) {
        let above = acceptance > target;
        self.crossings += f64::from(above != self.above);
        self.above = above;
        let gain = (0.5 / (1.0 - target)).max(LEAST_GAIN) / self.crossings;
        let change = (gain * (acceptance - target)).clamp(-1.0, 1.0);
        self.log_step = (self.log_step + change).clamp(-LOG_STEP_LIMIT, LOG_STEP_LIMIT);
    }

    /// Doubles or halves a unit step until one leapfrog step from `point` is just tolerable.
    pub fn search(density: &mut dyn LogDensity, point: &Point, rng: &mut ChainRng) -> Self {
        let mut energy_error = single_step_energy_error(density, point, rng);
        let mut tolerable = |step: f64| energy_error(step).abs() < SEARCH_ENERGY_ERROR;
        let limit = libm::exp(LOG_STEP_LIMIT);
        let mut step = 1.0;
        if tolerable(step) {
            while step < limit && tolerable(2.0 * step) {
                step *= 2.0;
            }
        } else {
            step = 0.5;
            while step * limit > 1.0 && !tolerable(step) {
                step *= 0.5;
            }
        }
        Self::new(step)
    }
}

//! A record of the ascents that fit a hierarchy's map, which are most of that work.
//!
//! The fit is a function of their results. So a resumed run starts it again, takes those from the
//! record, and arrives where it was.

use drawmill_model::LogDensity;
use drawmill_samplers::ascend;
use serde::{Deserialize, Serialize};

/// The fit climbs the mean of the model's density at this many points.
const GRADIENTS_PER_EVALUATION: u64 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Ascent {
    position: Vec<f64>,
    scales: Vec<f64>,
    gain: f64,
    evaluations: u32,
}

impl Ascent {
    pub fn make(density: &mut dyn LogDensity, position: &mut [f64], scales: &mut [f64]) -> Self {
        let ascent = ascend(density, position, scales);
        Self {
            position: position.to_vec(),
            scales: scales.to_vec(),
            gain: ascent.gain,
            evaluations: ascent.evaluations,
        }
    }

    pub fn replay(&self, position: &mut [f64], scales: &mut [f64]) {
        position.copy_from_slice(&self.position);
        scales.copy_from_slice(&self.scales);
    }

    /// The rise in log density.
    pub fn gain(&self) -> f64 {
        self.gain
    }

    /// The model's gradients that it took.
    pub fn gradients(&self) -> u64 {
        u64::from(self.evaluations) * GRADIENTS_PER_EVALUATION
    }

    pub fn fits(&self, dimension: usize) -> bool {
        self.position.len() == dimension && self.scales.len() == dimension
    }
}

//! Rough costs in scalar operations, about four to the nanosecond.
//!
//! Choices rest on these counts and never on a clock, so that they repeat on any machine.

use crate::MetricKind;

/// A multiply-add inside a matrix kernel, which runs on vector instructions.
pub(crate) const MATRIX_ENTRY: f64 = 0.5;

/// The costs of stepping through one density.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Costs {
    dimension: f64,
    gradient: f64,
}

impl Costs {
    /// Without a stated cost, a gradient is taken to be a cheap one: a few functions a coordinate.
    pub fn new(dimension: usize, gradient: Option<f64>) -> Self {
        let dimension = dimension as f64;
        Self {
            dimension,
            gradient: gradient.unwrap_or(400.0 + 40.0 * dimension),
        }
    }

    /// One leapfrog step: the gradient, the kernel's own passes, and the metric there and back.
    pub fn step(self, kind: MetricKind) -> f64 {
        let entries = match kind {
            MetricKind::Diagonal => 0.0,
            MetricKind::LowRank(rank) => 4.0 * rank as f64 * (self.dimension + 8.0) + 100.0,
            MetricKind::Dense => 2.0 * self.dimension * self.dimension,
        };
        self.gradient + 200.0 + 10.0 * self.dimension + MATRIX_ENTRY * entries
    }
}

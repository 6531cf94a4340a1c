//! Where a hand-written density gave NaN. The kernels reject such a point, which is right at an edge
//! of the support but would hide a mistake.

use serde::{Deserialize, Serialize};

use super::Run;
use crate::error::describe;

/// The NaN that a density gave in a run, as its value or in its gradient.
#[derive(Clone, Debug, PartialEq)]
pub struct NanReport {
    /// The evaluations that gave one, in all chains and in warm-up too.
    pub count: u64,
    /// The chain that met the most, from 0.
    pub chain: usize,
    /// Where it met its last.
    pub position: Vec<f64>,
    /// The first few coordinates of that position, with their names.
    pub place: String,
}

/// Those of one chain.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Nans {
    count: u64,
    last: Vec<f64>,
}

impl Nans {
    #[inline]
    pub fn look_at(&mut self, position: &[f64], log_density: f64, gradient: &[f64]) {
        // A scan with no early exit runs on vector instructions.
        let has_no_slope = || (gradient.iter()).fold(false, |any, slope| any | slope.is_nan());
        let is_nan = log_density.is_nan() || log_density.is_finite() && has_no_slope();
        if is_nan && position.iter().all(|value| value.is_finite()) {
            self.count += 1;
            position.clone_into(&mut self.last);
        }
    }

    pub fn add(&mut self, later: Self) {
        if later.count > 0 {
            self.count = self.count.saturating_add(later.count);
            self.last = later.last;
        }
    }

    pub fn fits(&self, dimension: usize) -> bool {
        self.count == 0 || self.last.len() == dimension
    }
}

impl Run<'_> {
    /// Where the density has given NaN, if it has. This is looked for only if the settings give no
    /// [`gradient_cost`](crate::Settings::gradient_cost), as for a hand-written density.
    pub fn nans(&self) -> Option<NanReport> {
        let all = self.state.chains.iter().map(|chain| &chain.nans);
        let (chain, most) = (all.clone().enumerate().rev()).max_by_key(|(_, nans)| nans.count)?;
        (most.count > 0).then(|| NanReport {
            count: all.fold(0, |sum, nans| nans.count.saturating_add(sum)),
            chain,
            position: most.last.clone(),
            place: describe(&*self.workers[chain].probe.density, &most.last),
        })
    }
}

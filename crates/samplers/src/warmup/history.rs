//! What a chain notes down during warm-up.

use serde::{Deserialize, Serialize};

use super::step_size::StepSize;
use crate::{Metric, Point, RunState, Transition};

/// One chain's part of warm-up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Notes {
    pub(super) with_gradient: bool,
    /// The scales that the chain met on its way from its start.
    pub(super) scales: Vec<f64>,
    /// The log mass of the mode that it started in, if it looked for the best.
    pub(super) mass: Option<f64>,
    /// The climbs that it has made since then.
    pub(super) climbs: usize,
    pub(super) step: StepSize,
    /// Whether the chain has searched for a step in the present stage.
    pub(super) searched: bool,
    pub(super) history: History,
    /// The present stage's transitions, apart from trials of split HMC.
    pub(super) tally: Tally,
    /// The present stage's trials of split HMC.
    pub(super) pilot: Tally,
}

impl Notes {
    /// Whether the parts have the sizes that `dimension` implies, which saved ones may not.
    pub fn fits(&self, dimension: usize, started: bool) -> bool {
        let history = &self.history;
        self.scales.len() == if started { dimension } else { 0 }
            && history.positions.len() == history.len() * dimension
            && history.gradients.len() == history.positions.len()
            && self.tally.is_sound()
            && self.pilot.is_sound()
    }

    /// The iterations made in the present stage.
    pub(super) fn iterations(&self) -> usize {
        self.tally.transitions + self.pilot.transitions
    }
}

/// Recent points of a chain, oldest first, in the density's coordinates.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct History {
    pub positions: Vec<f64>,
    pub gradients: Vec<f64>,
    pub log_densities: Vec<f64>,
}

impl History {
    pub fn len(&self) -> usize {
        self.log_densities.len()
    }

    pub fn record(&mut self, metric: &Metric, point: &Point) {
        let filled = self.positions.len();
        self.positions.resize(filled + point.position.len(), 0.0);
        metric.restore(&point.position, &mut self.positions[filled..]);
        self.gradients.extend_from_slice(&point.gradient);
        metric.restore_gradient(&mut self.gradients[filled..]);
        self.log_densities.push(point.log_density);
    }

    pub fn keep_last(&mut self, count: usize, dimension: usize) {
        let dropped = self.len().saturating_sub(count);
        self.positions.drain(..dropped * dimension);
        self.gradients.drain(..dropped * dimension);
        self.log_densities.drain(..dropped);
    }
}

/// Sums over transitions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Tally {
    pub transitions: usize,
    pub divergences: usize,
    pub zero_densities: usize,
    acceptance: f64,
    steps: f64,
    orbit_steps: f64,
}

impl Tally {
    pub fn record(&mut self, transition: &Transition) {
        *self = self.plus(Self {
            transitions: 1,
            divergences: usize::from(transition.divergent),
            zero_densities: usize::from(transition.zero_density),
            // A caller's kernel may report NaN, which a saved state must not hold.
            acceptance: transition.accept_stat.max(0.0),
            steps: f64::from(transition.leapfrog_count.max(1)),
            orbit_steps: f64::from((1_u32 << transition.tree_depth.min(31)) - 1),
        });
    }

    fn is_sound(&self) -> bool {
        RunState::is_count(self.transitions)
            && self.divergences.max(self.zero_densities) <= self.transitions
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            transitions: self.transitions + other.transitions,
            divergences: self.divergences + other.divergences,
            zero_densities: self.zero_densities + other.zero_densities,
            acceptance: self.acceptance + other.acceptance,
            steps: self.steps + other.steps,
            orbit_steps: self.orbit_steps + other.orbit_steps,
        }
    }

    pub fn mean_acceptance(&self) -> f64 {
        self.acceptance / self.transitions.max(1) as f64
    }

    /// Evaluations a transition.
    pub fn mean_steps(&self) -> f64 {
        (self.steps / self.transitions.max(1) as f64).max(1.0)
    }

    /// Steps from end to end of the orbits that NUTS chose from.
    pub fn mean_orbit_steps(&self) -> f64 {
        self.orbit_steps / self.transitions.max(1) as f64
    }
}

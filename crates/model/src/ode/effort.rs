//! The limits on a solver's steps that hold whatever its caller allows.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::Ode;

/// A system that has failed for so many steps and has never been solved is most likely hopeless.
const PATIENCE: usize = 4 * Ode::MAX_TOTAL_STEPS;
/// It then gets so many at each further point, which lets the search for a start end in seconds.
const STEPS_IF_HOPELESS: usize = 10_000;

/// The steps taken on one system, by all threads, until it is first solved.
#[derive(Debug, Default)]
pub(super) struct Effort {
    steps: AtomicUsize,
    is_solved: AtomicBool,
}

impl Effort {
    pub fn steps(&self) -> usize {
        self.steps.load(Relaxed)
    }

    /// The most steps that the next solution may take.
    pub fn allowance(&self) -> usize {
        match self.is_solved.load(Relaxed) || self.steps() < PATIENCE {
            true => Ode::MAX_TOTAL_STEPS,
            false => STEPS_IF_HOPELESS,
        }
    }

    pub fn record(&self, steps: usize, is_solved: bool) {
        if !self.is_solved.load(Relaxed) {
            self.steps.fetch_add(steps, Relaxed);
            self.is_solved.fetch_or(is_solved, Relaxed);
        }
    }
}

//! The limits on a solver's steps that hold whatever its caller allows.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::Ode;
use crate::Halt;

/// A system that has failed for so many steps and has never been solved is most likely hopeless.
const PATIENCE: usize = 4 * Ode::MAX_TOTAL_STEPS;
/// It then gets so many at each further point, which lets the search for a start end in seconds.
const STEPS_IF_HOPELESS: usize = 10_000;
/// Wild steps of warm-up may reach the limit so many times, and once more for so many solutions.
const FORGIVEN_OVERRUNS: usize = 5;
const SOLUTIONS_PER_OVERRUN: usize = 1000;

/// The work on one system, by all threads.
#[derive(Debug, Default)]
pub(super) struct Effort {
    /// Up to the end of the first solution.
    steps: AtomicUsize,
    solutions: AtomicUsize,
    overruns: AtomicUsize,
    /// What to raise, and with what cause, if the limit is reached too often.
    pub halt: OnceLock<(Halt, String)>,
}

impl Effort {
    pub fn steps(&self) -> usize {
        self.steps.load(Relaxed)
    }

    /// The most steps that the next solution may take.
    pub fn allowance(&self) -> usize {
        if self
            .halt
            .get()
            .is_some_and(|(halt, _)| halt.cause().is_some())
        {
            0
        } else if self.steps() >= PATIENCE && self.solutions.load(Relaxed) == 0 {
            STEPS_IF_HOPELESS
        } else {
            Ode::MAX_TOTAL_STEPS
        }
    }

    pub fn record(&self, steps: usize, is_solved: bool) {
        let solutions = self.solutions.fetch_add(is_solved.into(), Relaxed);
        if solutions == 0 {
            self.steps.fetch_add(steps, Relaxed);
        }
        if steps == Ode::MAX_TOTAL_STEPS
            && self.overruns.fetch_add(1, Relaxed)
                >= FORGIVEN_OVERRUNS + solutions / SOLUTIONS_PER_OVERRUN
            && let Some((halt, cause)) = self.halt.get()
        {
            halt.raise(cause.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overruns_halt_a_model_only_if_they_are_common() {
        let (effort, halt) = (Effort::default(), Halt::default());
        effort.halt.set((halt.clone(), "too slow".into())).unwrap();
        (0..2000).for_each(|_| effort.record(50, true));
        (0..7).for_each(|_| effort.record(Ode::MAX_TOTAL_STEPS, false));
        assert_eq!(
            (halt.cause(), effort.allowance()),
            (None, Ode::MAX_TOTAL_STEPS)
        );
        effort.record(Ode::MAX_TOTAL_STEPS, false);
        assert_eq!((halt.cause(), effort.allowance()), (Some("too slow"), 0));
    }
}

//! Where a run's time goes.

use std::time::Instant;

use crate::Seconds;

/// Adds each stretch of time to one phase, so that the phases add up to the run.
pub(super) struct Clock {
    pub seconds: Seconds,
    last: Instant,
}

impl Clock {
    /// Goes on from `seconds`, which were spent before `began`.
    pub fn new(seconds: Seconds, began: Instant) -> Self {
        Self {
            seconds,
            last: began,
        }
    }

    /// Counts the time since the last call towards `phase`.
    pub fn charge(&mut self, phase: fn(&mut Seconds) -> &mut f64) {
        let now = Instant::now();
        *phase(&mut self.seconds) += (now - self.last).as_secs_f64();
        self.last = now;
    }
}

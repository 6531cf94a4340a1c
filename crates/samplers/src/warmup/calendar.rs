//! How long the stages of warm-up are.

use serde::{Deserialize, Serialize};

use super::Family;
use crate::RunState;

/// Iterations in each of the first two stages. The length doubles after every second stage.
const FIRST_LENGTH: usize = 10;

/// Fitting stages at least, on a plainly normal posterior and on any other: 40 and 100 iterations.
const MIN_STAGES: (usize, usize) = (3, 5);

/// Fitting stages at most, 1900 iterations. A posterior that has not settled by then is left to
/// the diagnostics.
const MAX_STAGES: usize = 13;

/// Iterations of the last stage, which tunes the step to the final metric.
const LAST_LENGTH: usize = 30;

/// A random walk's stages are at most this many times as long as those of NUTS.
const MAX_SLOWNESS: usize = 200;

/// Iterations discarded for the caller's own kernel, about which nothing is known.
const CUSTOM_LENGTH: usize = 1000;

/// The points that all chains together record in a stage, at least; a dense fit may need more.
const RECORDED_POINTS: usize = 512;

/// The numbers that all chains together record in a stage at most, 64 MB of positions.
const RECORDED_NUMBERS: usize = 1 << 23;

/// The points that one chain records in a stage whatever the limits above.
const MIN_RECORDED: usize = 16;

/// The present stage, and what came before it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Calendar {
    /// The stages that are over, and their iterations.
    pub index: usize,
    pub elapsed: usize,
    pub length: usize,
    /// Whether this stage ends in a fit of the metric. If not, the metric is final.
    pub fitting: bool,
    /// Iterations that are worth one of NUTS.
    slowness: usize,
    /// The total, if it is fixed.
    total: Option<usize>,
}

impl Calendar {
    pub fn new(family: Family, dimension: usize, total: Option<usize>) -> Self {
        // A random walk needs a few iterations a coordinate for one independent draw.
        let slowness = match family {
            Family::Walk => (3 * dimension + 5).min(MAX_SLOWNESS),
            Family::Gradient | Family::Custom => 1,
        };
        let mut calendar = Self {
            index: 0,
            elapsed: 0,
            length: 0,
            fitting: false,
            slowness: total.map_or(slowness, |total| (total / 200).clamp(1, slowness)),
            total,
        };
        if dimension == 0 {
            calendar.length = total.unwrap_or(0);
        } else if family == Family::Custom {
            calendar.length = total.unwrap_or(CUSTOM_LENGTH);
        } else {
            calendar.plan(true);
        }
        calendar
    }

    /// Whether enough fitting stages are over, counting the present one, to trust good evidence.
    pub fn is_ripe(&self, plainly_normal: bool) -> bool {
        self.index + 1
            >= if plainly_normal {
                MIN_STAGES.0
            } else {
                MIN_STAGES.1
            }
    }

    /// Whether a run could have come to this calendar, which a saved one may not have.
    pub fn is_sound(&self) -> bool {
        [self.elapsed, self.length]
            .into_iter()
            .all(RunState::is_count)
            && self.index < usize::BITS as usize
            && (1..=MAX_SLOWNESS).contains(&self.slowness)
            && (self.length > 0 || !self.fitting)
    }

    /// Whether stages may be added.
    pub fn is_open(&self) -> bool {
        self.total.is_none()
    }

    /// Moves to the next stage, which is a last one if the metric is `finished` or time is up.
    pub fn turn(&mut self, finished: bool) {
        self.elapsed += self.length;
        self.index += 1;
        self.plan(!self.is_open() || !finished && self.index < MAX_STAGES);
    }

    fn plan(&mut self, fit_again: bool) {
        let nominal = (FIRST_LENGTH * self.slowness) << (self.index / 2).min(40);
        let last = LAST_LENGTH * self.slowness;
        (self.fitting, self.length) = match self.total {
            None => (fit_again, if fit_again { nominal } else { last }),
            Some(total) => {
                let left = total.saturating_sub(self.elapsed);
                let reserved = last.min(total / 4).max(total / 10);
                match left.saturating_sub(reserved) {
                    free if free < FIRST_LENGTH => (false, left),
                    // A short remainder is joined to this stage.
                    free if free < 2 * nominal => (true, free),
                    _ => (true, nominal),
                }
            }
        };
    }

    /// One iteration in this many is recorded.
    pub fn stride(&self, dimension: usize, chains: usize) -> usize {
        let points = (RECORDED_POINTS.max(4 * dimension)).min(RECORDED_NUMBERS / dimension.max(1));
        let thinned = self.length.div_ceil((points / chains).max(MIN_RECORDED));
        thinned.max(self.slowness)
    }
}

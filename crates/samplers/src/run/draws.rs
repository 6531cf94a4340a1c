//! What a run hands out.

use serde::{Deserialize, Serialize};

use crate::{Error, Outcome, Transition};

/// The draws of one call, the same number for every chain.
#[derive(Clone, Debug, PartialEq)]
pub struct Draws {
    /// Whether all the draws that were asked for are here.
    pub outcome: Outcome,
    /// The draws of each chain.
    pub chains: Vec<ChainDraws>,
}

/// Consecutive draws of one chain.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ChainDraws {
    /// The positions in the density's coordinates, one draw after another.
    pub positions: Vec<f64>,
    /// The transition that led to each draw.
    pub transitions: Vec<Transition>,
}

impl ChainDraws {
    /// The number of draws.
    pub fn len(&self) -> usize {
        self.transitions.len()
    }

    /// Whether there are no draws.
    pub fn is_empty(&self) -> bool {
        self.transitions.is_empty()
    }

    /// Adds later draws of the same chain.
    pub fn append(&mut self, mut later: Self) {
        self.positions.append(&mut later.positions);
        self.transitions.append(&mut later.transitions);
    }

    /// Makes room to hold `count` draws in all.
    pub(crate) fn reserve(&mut self, count: usize, dimension: usize) -> Result<(), Error> {
        let more = count.saturating_sub(self.len());
        let fits = self.transitions.try_reserve_exact(more).is_ok()
            && (self
                .positions
                .try_reserve_exact(more.saturating_mul(dimension)))
            .is_ok();
        Error::require(fits, "the number of draws", count, "few enough for memory")
    }

    /// Removes and returns the first `count` draws.
    pub(crate) fn take_first(&mut self, count: usize, dimension: usize) -> Self {
        let rest = Self {
            positions: self.positions.split_off(count * dimension),
            transitions: self.transitions.split_off(count),
        };
        std::mem::replace(self, rest)
    }
}

//! A loop whose sizes differ between iterations runs once for each class of iterations that agree in them.

use std::sync::Arc;

use drawmill_model::Expr;
use rustc_hash::FxHashMap;

use super::Evaluator;
use super::item::{common, no_lane_form};
use crate::check::tree::Statement;
use crate::error::Result;

/// Each class costs about one column for each entry of its size. That must be this many times fewer than the
/// iterations, or else it is as cheap to unroll them.
const LEAST_SAVING: usize = 2;

/// The lanes of a loop, in classes that agree in all the sizes met so far.
#[derive(Default)]
pub struct Classes {
    /// For each lane, the number of its class. Empty while all are in one.
    numbers: Vec<usize>,
    /// For each class, the largest size in it.
    widths: Vec<usize>,
}

impl Classes {
    /// Splits the classes by the `sizes` that some of `count` lanes have, and says whether lanes still pay.
    pub fn refine(&mut self, sizes: &[(usize, usize)], count: usize) -> bool {
        self.numbers.resize(count, 0);
        let mut own = vec![None; count];
        sizes
            .iter()
            .for_each(|&(lane, size)| own[lane] = Some(size));
        let (old_widths, mut renamed) = (std::mem::take(&mut self.widths), FxHashMap::default());
        for (number, size) in self.numbers.iter_mut().zip(own) {
            let width = size
                .max(old_widths.get(*number).copied())
                .unwrap_or(0)
                .max(1);
            *number = *renamed.entry((*number, size)).or_insert_with(|| {
                self.widths.push(width);
                self.widths.len() - 1
            });
        }
        self.widths.len() > old_widths.len().max(1)
            && LEAST_SAVING * self.widths.iter().sum::<usize>() <= count
    }
}

impl Evaluator<'_> {
    /// Fails unless a size is the same in all lanes, and leaves word of the sizes for the innermost loop.
    pub(super) fn require_common(&mut self, size: &Expr) -> Result<()> {
        let Some(sizes) = size
            .values()
            .filter(|sizes| sizes.len() > 1 && common(sizes).is_none())
        else {
            return Ok(());
        };
        let lanes = self.lanes_in(self.scope().looped_at);
        let lane = |running: usize| lanes.as_ref().map_or(running, |lanes| lanes[running]);
        self.uneven_sizes = sizes
            .iter()
            .enumerate()
            .map(|(running, &size)| (lane(running), size as usize))
            .collect();
        Err(no_lane_form())
    }
}

impl<'p> Evaluator<'p> {
    /// Runs a loop's `body` in each class of its lanes.
    pub(super) fn execute_in_classes(
        &mut self,
        body: &'p Statement,
        classes: &Classes,
    ) -> Result<()> {
        if classes.numbers.is_empty() {
            return self.execute(body).map(drop);
        }
        let mut members = vec![Vec::new(); classes.widths.len()];
        classes
            .numbers
            .iter()
            .enumerate()
            .for_each(|(lane, &number)| members[number].push(lane));
        (members.into_iter()).try_for_each(|lanes| {
            self.within(self.subset(Arc::new(lanes)), |this| this.execute(body))
                .map(drop)
        })
    }
}

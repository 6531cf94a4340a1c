//! How a block's rows are cut into parts, each with sums of its own.
//!
//! The cuts depend on the program alone, and the parts' sums are added in order. So the result has
//! the same bits whoever computes which part.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::instruction::TILE;
use super::task::{Action, Task};

/// Operations in a part, about 20 µs: far more than it takes to claim one.
const PART_COST: usize = 1 << 18;

/// A block with the work of fewer parts is over before a sleeping thread has woken.
const MIN_PARTS: usize = 4;

/// Enough for hundreds of cores. One thread adds the sums of all.
const MAX_PARTS: usize = 1024;

/// Operations in the block for each further sum that dividing it may add. That keeps the loss on
/// one thread to a few per cent where every part has rows of every group.
const COST_PER_SUM: usize = 64;

/// Sums over all rows, of which each part makes its share.
pub(super) struct Sum<'a> {
    /// Where a part leaves them, in its thread's own memory.
    pub own: u32,
    /// Where the totals go, in the workspace.
    pub to: u32,
    pub len: usize,
    /// The sum that each row goes to, unless it goes to all.
    pub groups: Option<&'a [u32]>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Part {
    pub rows: Range<usize>,
    /// The sums that these rows add to.
    pub spans: Vec<Span>,
    /// Where they stand, end to end, in the table of all parts' sums.
    pub cells: Range<usize>,
}

/// Consecutive entries of a [`Sum`].
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Span {
    pub own: u32,
    pub to: u32,
    pub len: usize,
}

/// The rows of each part of a block of `tasks`, or no parts if it is to stay whole.
pub(super) fn bounds<'a>(
    tasks: impl Iterator<Item = &'a Task<'a>> + Clone,
    rows: usize,
) -> Vec<Range<usize>> {
    let (cost, tiles) = (
        tasks.clone().map(Task::cost).sum::<usize>(),
        rows.div_ceil(TILE),
    );
    let mut count = (cost / PART_COST).min(tiles).min(MAX_PARTS);
    if count < MIN_PARTS {
        return Vec::new();
    }
    let sums_over = |rows: &Range<usize>| {
        let sums = |task: &Task| match task.action {
            Action::Scatter(groups) => touched(&groups[rows.clone()]).len(),
            _ if task.yields_rows() => 0,
            _ => task.len,
        };
        tasks.clone().map(sums).sum::<usize>()
    };
    let allowed = sums_over(&(0..rows)) + cost / COST_PER_SUM;
    while count > 1 {
        let edge = |part: usize| rows.min(part * tiles / count * TILE);
        let bounds: Vec<_> = (0..count).map(|part| edge(part)..edge(part + 1)).collect();
        if bounds.iter().map(sums_over).sum::<usize>() <= allowed {
            return bounds;
        }
        count /= 2;
    }
    Vec::new()
}

pub(super) fn new(bounds: &[Range<usize>], sums: &[Sum]) -> Vec<Part> {
    let mut end = 0;
    let part = |rows: &Range<usize>| {
        let spans: Vec<Span> = sums.iter().map(|sum| sum.span(rows.clone())).collect();
        let start = end;
        end += spans.iter().map(|span| span.len).sum::<usize>();
        Part {
            rows: rows.clone(),
            spans,
            cells: start..end,
        }
    };
    bounds.iter().map(part).collect()
}

impl Sum<'_> {
    fn span(&self, rows: Range<usize>) -> Span {
        let entries = (self.groups).map_or(0..self.len as u32, |groups| touched(&groups[rows]));
        Span {
            own: self.own.wrapping_add(entries.start),
            to: self.to.wrapping_add(entries.start),
            len: entries.len(),
        }
    }
}

/// The narrowest range that holds all of `groups`. Sorted rows make it short.
pub(super) fn touched(groups: &[u32]) -> Range<u32> {
    let widen = |range: Range<u32>, &group: &u32| range.start.min(group)..range.end.max(group + 1);
    groups.iter().fold(
        Range {
            start: u32::MAX,
            end: 0,
        },
        widen,
    )
}

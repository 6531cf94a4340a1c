//! Highest-density sets: the least total length that holds a given share of the draws.

use std::ops::Range;

use crate::estimate::check_level;
use crate::{Bounds, Convergence, Draws, MIN_ESS, Undefined, valleys};

/// The draws left out are shared among the modes in this many lots, each finer than their noise.
const LOTS: usize = 64;
/// A gap is noise unless the length it saves would hold this many effective draws of the set.
const LEAST_SAVING: f64 = 30.0;
/// A set moves to a bound if that lengthens it by less than this many standard errors.
const BOUND_TOLERANCE: f64 = 2.0;
/// The spacing of draws at the end of a piece is averaged over this many of them.
const END_DRAWS: usize = 32;

impl Draws {
    /// The smallest set that holds the share `level` of the posterior, as disjoint closed intervals
    /// in ascending order.
    ///
    /// The set has several pieces only where the density has a significant valley. It ends exactly on
    /// one of `bounds` where the density is high up to that bound. For whole-numbered draws, each
    /// interval stands for the whole numbers in it.
    pub fn hdi(&self, level: f64, bounds: Bounds) -> Result<Vec<[f64; 2]>, Undefined> {
        check_level(level)?;
        Ok(self.hdi_given(level, bounds, &self.convergence()))
    }

    pub(crate) fn hdi_given(
        &self,
        level: f64,
        bounds: Bounds,
        convergence: &Convergence,
    ) -> Vec<[f64; 2]> {
        let sorted = &self.order().values;
        let count = sorted.len() as f64;
        // Chains that sit in separate modes have a tiny ESS, yet show the gap between them well.
        let effective = convergence.least_ess().max(MIN_ESS).min(count);
        let sample = Sample {
            sorted,
            is_integer: self.is_integer(),
            redundancy: count / effective,
        };
        // The nudge keeps 0.95 of 4000 draws from rounding up to 3801.
        let kept = (level * count * (1.0 - 4.0 * f64::EPSILON)).ceil() as usize;
        let mut pieces = sample.shortest_pieces(kept.clamp(1, sorted.len()));
        sample.close_chance_gaps(&mut pieces, effective);
        sample.intervals(&pieces, bounds)
    }
}

/// Sorted draws. A piece of a set is a range of their indices.
struct Sample<'a> {
    sorted: &'a [f64],
    is_integer: bool,
    /// The number of draws that are worth one independent draw.
    redundancy: f64,
}

impl Sample<'_> {
    fn length(&self, piece: &Range<usize>) -> f64 {
        if piece.is_empty() {
            return 0.0;
        }
        self.sorted[piece.end - 1] - self.sorted[piece.start] + f64::from(self.is_integer)
    }

    /// At most one piece for each mode, holding `kept` draws or more in the least total length.
    fn shortest_pieces(&self, kept: usize) -> Vec<Range<usize>> {
        let count = self.sorted.len();
        let mut edges = valleys::cuts(self.sorted, self.is_integer, self.redundancy);
        if edges.is_empty() {
            return vec![self.shortest_within(0..count, count - kept)];
        }
        edges.insert(0, 0);
        edges.push(count);
        let choices = |mode: &[usize]| {
            let left_out = (0..=LOTS).map(|lots| lots * (count - kept) / LOTS);
            let piece = |left_out| self.shortest_within(mode[0]..mode[1], left_out);
            left_out.map(piece).collect()
        };
        self.share_lots(&edges.windows(2).map(choices).collect::<Vec<Vec<_>>>())
    }

    /// Solves the knapsack problem in which `choices[mode][lots]` leaves out that many lots.
    fn share_lots(&self, choices: &[Vec<Range<usize>>]) -> Vec<Range<usize>> {
        // For the modes so far and each budget of lots: the least length, and the last mode's share.
        let mut best = vec![vec![(0.0, 0); LOTS + 1]];
        for (mode, pieces) in choices.iter().enumerate() {
            let spend = |budget: usize| {
                let total = |own: usize| best[mode][budget - own].0 + self.length(&pieces[own]);
                let lesser = |a: (f64, usize), b: (f64, usize)| if b.0 < a.0 { b } else { a };
                let options = (1..=budget).map(|own| (total(own), own));
                options.fold((total(0), 0), lesser)
            };
            best.push((0..=LOTS).map(spend).collect());
        }
        let (mut budget, mut chosen) = (LOTS, Vec::new());
        for (pieces, best) in choices.iter().zip(&best[1..]).rev() {
            let (_, own) = best[budget];
            chosen.push(pieces[own].clone());
            budget -= own;
        }
        chosen.retain(|piece| !piece.is_empty());
        chosen.reverse();
        chosen
    }

    /// The shortest piece of `mode` that leaves out at most `left_out` of its draws. Of equally
    /// short ones it is the one that holds the most.
    fn shortest_within(&self, mode: Range<usize>, left_out: usize) -> Range<usize> {
        let kept = mode.len().saturating_sub(left_out);
        if kept == 0 {
            return 0..0;
        }
        let with_ties = |start: usize| {
            let last = self.sorted[start + kept - 1];
            start..self.sorted.partition_point(|&value| value <= last)
        };
        let mut best = mode.start;
        let mut least = self.length(&(best..best + kept));
        for start in mode.start + 1..=mode.end - kept {
            let length = self.length(&(start..start + kept));
            let is_new_value = || self.sorted[start - 1] < self.sorted[start];
            let holds_more = || with_ties(start).len() > with_ties(best).len();
            if length <= least && is_new_value() && (length < least || holds_more()) {
                (best, least) = (start, length);
            }
        }
        with_ties(best)
    }

    /// Joins neighbours that are nearly as short in one piece, since even a valley that is denser
    /// than the set's ends loses a few draws by chance.
    fn close_chance_gaps(&self, pieces: &mut Vec<Range<usize>>, effective: f64) {
        let length: f64 = pieces.iter().map(|piece| self.length(piece)).sum();
        let least_saving = LEAST_SAVING * length / effective;
        pieces.dedup_by(|next, previous| {
            let joined = self.shortest_within(previous.start..next.end, next.start - previous.end);
            let saving = self.length(&joined) - self.length(previous) - self.length(next);
            if saving <= least_saving {
                *previous = joined;
            }
            saving <= least_saving
        });
    }

    fn intervals(&self, pieces: &[Range<usize>], bounds: Bounds) -> Vec<[f64; 2]> {
        let ends = |piece: &Range<usize>| [self.sorted[piece.start], self.sorted[piece.end - 1]];
        let mut intervals: Vec<[f64; 2]> = pieces.iter().map(ends).collect();
        if self.is_integer {
            return intervals;
        }
        let (count, last) = (self.sorted.len(), pieces.len() - 1);
        let upwards = |index: usize| self.sorted[index];
        let downwards = |index: usize| -self.sorted[count - 1 - index];
        let mirrored = count - pieces[last].end..count - pieces[last].start;
        let from_lower = self.reach_from(bounds.lower, &pieces[0], upwards);
        let from_upper = self.reach_from(-bounds.upper, &mirrored, downwards);
        // A single piece under a flat density could move either way: take the nearer bound.
        let prefers_upper = last == 0 && from_upper.is_some() && mirrored.start < pieces[0].start;
        let takes_lower = from_lower.filter(|_| !prefers_upper);
        if let Some(end) = takes_lower {
            intervals[0] = [bounds.lower, end];
        }
        if let Some(end) = from_upper.filter(|_| last > 0 || takes_lower.is_none()) {
            intervals[last] = [-end, bounds.upper];
        }
        intervals
    }

    /// Where `piece` of the ascending `draw`s would end if it began on `bound` with as many draws,
    /// provided that it is then as short as before, within noise.
    fn reach_from(
        &self,
        bound: f64,
        piece: &Range<usize>,
        draw: impl Fn(usize) -> f64,
    ) -> Option<f64> {
        let last = piece.end - 1;
        let steps = END_DRAWS.min(piece.len() / 2);
        let spacing = (draw(last) - draw(last - steps)) / steps as f64;
        let noise = spacing * (self.redundancy * (piece.start + 1) as f64).sqrt();
        let end = draw(piece.len() - 1);
        let growth = (end - bound) - (draw(last) - draw(piece.start));
        (bound <= draw(0) && growth <= BOUND_TOLERANCE * noise).then_some(end)
    }
}

//! Unrolled loops as columns again, so that only the true chain of a recurrence stays scalar.
//!
//! Alike operations that do not depend on one another become one operation on columns, and a long
//! chain of additions becomes a sum over them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::loops::{Loops, Summands, has_scalar_operations};
use crate::expr::{Expr, Kind};
use crate::graph::{Line, Listing};

/// Fewer scalar operations than this in all are not worth the search.
const MIN_OPERATIONS: usize = 100;
/// Fewer alike operations than this run no faster as a column.
const MIN_BATCH: usize = 12;
/// A column that changes its source more often than this is put together entry by entry.
const MAX_RUNS: usize = 12;

/// `outputs` with their scalar operations batched, or `None` if they have too few.
pub(super) fn batch(listing: &Listing<'_>, outputs: &[usize]) -> Option<Vec<Expr>> {
    batch_loops(
        listing,
        outputs,
        Loops::of(listing, outputs, MIN_OPERATIONS)?,
    )
}

/// The same, where the `loops` have been found already.
pub(super) fn batch_loops(
    listing: &Listing<'_>,
    outputs: &[usize],
    loops: Loops,
) -> Option<Vec<Expr>> {
    let lines = &listing.lines[..];
    if !has_scalar_operations(lines, MIN_OPERATIONS) {
        return None;
    }
    let mut batcher = Batcher {
        lines,
        sums: &loops.sums,
        in_sum: &loops.in_sum,
        new: lines
            .iter()
            .map(|line| line.expr.is_constant().then(|| line.expr.clone()))
            .collect(),
        places: vec![None; lines.len()],
        columns: Vec::new(),
        depths: vec![0; lines.len()],
    };
    for component in loops.components {
        match component.cyclic {
            true => batcher.cycle(component.lines, &loops.class),
            false => batcher.group(&component.lines),
        }
    }
    Some(outputs.iter().map(|&output| batcher.get(output)).collect())
}

/// A number among the batcher's columns, and a row in that column.
type Place = (usize, usize);

struct Batcher<'a> {
    lines: &'a [Line<'a>],
    sums: &'a FxHashMap<usize, Summands>,
    in_sum: &'a [bool],
    /// The new form of each line that is not batched.
    new: Vec<Option<Expr>>,
    /// Where each line stands in a column, if it does.
    places: Vec<Option<Place>>,
    columns: Vec<Expr>,
    /// The longest path to each line within its cycle.
    depths: Vec<u32>,
}

impl Batcher<'_> {
    fn get(&self, line: usize) -> Expr {
        match (&self.new[line], self.places[line]) {
            (Some(new), _) => new.clone(),
            (None, Some((column, row))) => self.columns[column].at(row),
            (None, None) => unreachable!("a line is rebuilt before its uses"),
        }
    }

    fn add_column(&mut self, lines: &[usize], column: Expr) {
        for (row, &line) in lines.iter().enumerate() {
            self.places[line] = Some((self.columns.len(), row));
        }
        self.columns.push(column);
    }

    /// The values of `lines` in pieces, one for each run that stands in a single column.
    fn pieces(&self, lines: &[usize]) -> Vec<Expr> {
        let column = |line: usize| self.places[line].map(|(column, _)| column);
        let runs = || lines.chunk_by(|&left, &right| column(left) == column(right));
        let few = runs().count() <= MAX_RUNS;
        let piece = |run: &[usize]| match column(run[0]).filter(|_| few) {
            Some(column) => {
                let rows: Vec<usize> = run
                    .iter()
                    .filter_map(|&line| Some(self.places[line]?.1))
                    .collect();
                self.columns[column].gather(&rows)
            }
            None => Expr::concat(run.iter().map(|&line| self.get(line))),
        };
        runs().map(piece).collect()
    }

    /// Rebuilds lines of one class that do not depend on one another.
    fn group(&mut self, lines: &[usize]) {
        if self.in_sum[lines[0]] {
            return self.sum(lines[0]);
        }
        if lines.len() < MIN_BATCH {
            return lines.iter().for_each(|&line| self.single(line));
        }
        let first = &self.lines[lines[0]];
        let argument = |index: usize| {
            let sources: Vec<usize> = lines
                .iter()
                .map(|&line| self.lines[line].argument(index))
                .collect();
            if sources.iter().all(|&source| source == sources[0]) {
                self.get(sources[0])
            } else {
                Expr::concat(self.pieces(&sources))
            }
        };
        let arguments: SmallVec<Expr, 3> = (0..first.arguments.len()).map(argument).collect();
        self.add_column(
            lines,
            first.expr.with_arguments(&arguments).broadcast(lines.len()),
        );
    }

    fn single(&mut self, index: usize) {
        let line = &self.lines[index];
        self.new[index] = Some(if matches!(line.expr.kind(), Some(Kind::Concat)) {
            Expr::concat(self.pieces(&line.argument_lines().collect::<Vec<_>>()))
        } else {
            let arguments: SmallVec<Expr, 3> = line
                .argument_lines()
                .map(|argument| self.get(argument))
                .collect();
            let same = arguments
                .iter()
                .zip(line.expr.arguments())
                .all(|(new, old)| new.is_same(old));
            if same {
                line.expr.clone()
            } else {
                line.expr.with_arguments(&arguments)
            }
        });
    }

    /// Rebuilds a chain of additions at its last line.
    fn sum(&mut self, line: usize) {
        let Some(summands) = self.sums.get(&line) else {
            return;
        };
        let [added, subtracted] = summands.clone().map(|mut summands| {
            summands.sort_by_key(|&summand| (self.places[summand], summand));
            self.pieces(&summands).iter().map(Expr::sum).sum::<Expr>()
        });
        self.new[line] = Some(added - subtracted);
    }

    /// Alike lines at one depth are independent, as in many short recurrences side by side. The rest
    /// stay scalar, and each class of them is lined up in one column for later batches to read.
    fn cycle(&mut self, mut lines: Vec<usize>, class: &[u32]) {
        for &line in &lines {
            self.depths[line] = 1 + self.lines[line]
                .argument_lines()
                .map(|argument| self.depths[argument])
                .max()
                .unwrap_or(0);
        }
        let mut keyed: Vec<_> = lines
            .iter()
            .map(|&line| ((self.depths[line], class[line]), line))
            .collect();
        keyed.sort_unstable();
        for group in keyed.chunk_by(|left, right| left.0 == right.0) {
            self.group(
                &group
                    .iter()
                    .map(|&(_, line)| line)
                    .collect::<SmallVec<usize, 4>>(),
            );
        }
        lines.iter().for_each(|&line| self.depths[line] = 0);
        lines.retain(|&line| self.new[line].is_some());
        lines.sort_by_key(|&line| class[line]);
        for members in lines
            .chunk_by(|&left, &right| class[left] == class[right])
            .filter(|members| members.len() >= MIN_BATCH)
        {
            self.add_column(
                members,
                Expr::concat(members.iter().map(|&line| self.get(line))),
            );
        }
    }
}

//! Taking a log likelihood's sums apart, until each summand is of one observation.
//!
//! A pass from the leaves finds the data that each row of each value is a density of. A pass from the terms then
//! descends through sums, indexing and weights wherever a row is of more than one entry.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::ledger::{Mark, Stretch};
use super::rows::{shares, summands};
use crate::expr::{Expr, Kind, Op};
use crate::graph::{Listing, Rewrite};
use crate::model::{ModelError, Term};

/// A summand that cannot be, or need not be, taken further apart.
pub(super) struct Piece {
    pub stretch: Stretch,
    /// The first term of the statement that it comes from.
    pub statement: usize,
    /// Whether it is just what was marked, as a multivariate density is.
    pub is_stated: bool,
    /// Its place among the values of all pieces.
    pub row: usize,
}

/// Some rows of a line, which count with a weight each or with one for all.
struct Portion {
    line: usize,
    rows: Vec<usize>,
    weight: Expr,
}

struct Graph<'a> {
    listing: &'a Listing<'a>,
    marks: FxHashMap<usize, &'a Mark>,
    /// For each line, the stretch of each row. Empty for a line that holds no mark.
    stretches: Vec<Vec<Stretch>>,
    unmarked: Rewrite<'a>,
}

/// The pieces of `terms`, and their values without the marks.
pub(super) fn apportion(terms: &[&Term], marks: &[Mark]) -> Result<(Vec<Piece>, Expr), ModelError> {
    let mut listing = Listing::default();
    let roots: Vec<usize> = (terms.iter().map(|term| listing.add(&term.log_density))).collect();
    let marks = marks.iter().map(|mark| (listing.add(&mark.marked), mark));
    let marks: FxHashMap<usize, &Mark> = marks.collect();
    let marked_rows: usize = marks.values().map(|mark| mark.stretches.len()).sum();
    let graph = Graph::new(&listing, marks);

    let (mut pieces, mut values, mut statements) = (Vec::new(), Vec::new(), FxHashMap::default());
    for (index, (term, line)) in terms.iter().zip(roots).enumerate() {
        let refusal = |fault| ModelError::NotPointwise(format!("{} {fault}", term.label));
        let statement = *statements.entry(Arc::as_ptr(&term.label)).or_insert(index);
        let mut waiting = vec![Portion {
            line,
            rows: (0..term.log_density.len()).collect(),
            weight: 1.0.into(),
        }];
        while let Some(portion) = waiting.pop() {
            let Some([whole, compound]) = graph.sort(&portion) else {
                return Err(refusal(
                    "holds a part that is of no single entry of the data",
                ));
            };
            let first = pieces.len();
            pieces.extend(whole.rows.iter().zip(first..).map(|(&at, row)| Piece {
                stretch: graph.stretch(whole.line, at),
                statement,
                is_stated: graph.is_stated(whole.line, at),
                row,
            }));
            values.push(&whole.weight * graph.values(whole.line, &whole.rows));
            if pieces.len() > marked_rows {
                return Err(refusal("counts observations more than once"));
            }
            if !compound.rows.is_empty() {
                waiting.extend(graph.open(&compound));
            }
        }
    }
    Ok((pieces, Expr::concat(values)))
}

impl Portion {
    /// The portion of `line` whose `rows` have the weights at `places` here.
    fn moved(&self, line: usize, rows: Vec<usize>, places: &[usize]) -> Self {
        let weight = match self.weight.len() {
            1 => self.weight.clone(),
            _ => self.weight.gather(places),
        };
        Self { line, rows, weight }
    }
}

impl<'a> Graph<'a> {
    fn new(listing: &'a Listing<'a>, marks: FxHashMap<usize, &'a Mark>) -> Self {
        let mut graph = Self {
            listing,
            marks,
            stretches: Vec::with_capacity(listing.lines.len()),
            unmarked: Rewrite::new(listing),
        };
        for (index, line) in listing.lines.iter().enumerate() {
            let is_mark = graph.marks.contains_key(&index);
            let is_marked = is_mark || line.argument_lines().any(|it| graph.is_marked(it));
            let stretches = is_marked.then(|| graph.spread(index));
            graph.stretches.push(stretches.unwrap_or_default());
            let inner = is_mark.then(|| graph.unmarked.get(line.argument(0)).clone());
            graph.unmarked.push(inner);
        }
        graph
    }

    fn is_marked(&self, line: usize) -> bool {
        !self.stretches[line].is_empty()
    }

    /// A line with one row gives it for all.
    fn stretch(&self, line: usize, row: usize) -> Stretch {
        match &self.stretches[line][..] {
            [] => Stretch::NONE,
            [only] => *only,
            stretches => stretches[row],
        }
    }

    fn is_stated(&self, line: usize, row: usize) -> bool {
        let mark = self.marks.get(&line);
        mark.is_some_and(|mark| mark.stretches[row] == self.stretch(line, row))
    }

    fn values(&self, line: usize, rows: &[usize]) -> Expr {
        match self.unmarked.get(line) {
            value if value.len() == 1 => value.broadcast(rows.len()),
            value => value.gather(rows),
        }
    }

    /// The stretches of a line's rows, from those of its arguments.
    fn spread(&self, index: usize) -> Vec<Stretch> {
        let line = &self.listing.lines[index];
        let (rows, inner) = (0..line.expr.len(), |row| {
            self.stretch(line.argument(0), row)
        });
        let all = |line: usize| {
            (0..self.listing.lines[line].expr.len()).map(move |row| self.stretch(line, row))
        };
        if let Some(mark) = self.marks.get(&index) {
            let marked = |row| match inner(row) {
                own if mark.is_fallback && own != Stretch::NONE => own,
                own => own.join(mark.stretches[row]),
            };
            return rows.map(marked).collect();
        }
        match line.expr.kind() {
            Some(Kind::Map(_) | Kind::Require(_) | Kind::Broadcast) => {
                let across = |row| line.argument_lines().map(move |it| self.stretch(it, row));
                let joined = |row| across(row).fold(Stretch::NONE, Stretch::join);
                rows.map(joined).collect()
            }
            Some(Kind::Slice(start)) => rows.map(|row| inner(start + row)).collect(),
            Some(Kind::Gather(indices)) => rows.map(|row| inner(indices[row] as usize)).collect(),
            Some(Kind::Concat) => line.argument_lines().flat_map(all).collect(),
            Some(Kind::Scatter(indices)) => {
                let mut stretches = vec![Stretch::NONE; rows.len()];
                for (source, &row) in indices.iter().enumerate() {
                    stretches[row as usize] = stretches[row as usize].join(inner(source));
                }
                stretches
            }
            _ => {
                let inputs = line.argument_lines().flat_map(all);
                vec![inputs.fold(Stretch::NONE, Stretch::join); rows.len()]
            }
        }
    }

    /// The rows that are pieces, and those to be opened. `None` if a row is of no data, and is not zero.
    fn sort(&self, portion: &Portion) -> Option<[Portion; 2]> {
        let (line, mut places) = (portion.line, [Vec::new(), Vec::new()]);
        for (place, &row) in portion.rows.iter().enumerate() {
            match self.stretch(line, row) {
                Stretch::NONE if self.values(line, &[row]).value() == Some(0.0) => {}
                Stretch::NONE => return None,
                Stretch { first, last } => {
                    places[usize::from(first != last && self.is_linear(line, row))].push(place);
                }
            }
        }
        Some(places.map(|places| {
            let rows = places.iter().map(|&place| portion.rows[place]);
            portion.moved(line, rows.collect(), &places)
        }))
    }

    /// Whether a row is a weighted sum of rows that are of less, or of as much.
    fn is_linear(&self, index: usize, row: usize) -> bool {
        let line = &self.listing.lines[index];
        let stretch = |argument| self.stretch(line.argument(argument), row);
        match line.expr.kind() {
            Some(Kind::Map(Op::Add | Op::Sub)) => {
                let (left, right) = (stretch(0), stretch(1));
                // What only the first summand has beside its density is where the whole sum started from.
                let has_start = left.first == left.last
                    && self.is_padded(line.argument(0))
                    && !self.is_padded(line.argument(1));
                left != Stretch::NONE && right != Stretch::NONE && left != right && !has_start
            }
            Some(Kind::Map(Op::Mul | Op::Weight)) => {
                !line.argument_lines().all(|it| self.is_marked(it))
            }
            Some(Kind::Map(Op::Div)) => !self.is_marked(line.argument(1)),
            Some(Kind::Map(Op::Neg) | Kind::Broadcast | Kind::Slice(_) | Kind::Gather(_)) => true,
            Some(Kind::Concat | Kind::Scatter(_) | Kind::Sum) => true,
            _ => self.marks.get(&index).is_some_and(|mark| mark.is_fallback),
        }
    }

    /// Whether a line adds something that holds no mark.
    fn is_padded(&self, index: usize) -> bool {
        let line = &self.listing.lines[index];
        matches!(line.expr.kind(), Some(Kind::Map(Op::Add | Op::Sub)))
            && !line.argument_lines().all(|it| self.is_marked(it))
    }

    /// The summands of rows that are linear.
    fn open(&self, portion: &Portion) -> Vec<Portion> {
        let (line, rows) = (&self.listing.lines[portion.line], &portion.rows);
        let mapped = |argument: usize, map: &dyn Fn(usize) -> usize, weight: Expr| {
            let (line, len) = (
                line.argument(argument),
                line.expr.arguments()[argument].len(),
            );
            let rows = rows.iter().map(|&row| map(row).min(len - 1)).collect();
            Portion { line, rows, weight }
        };
        let same = |argument, weight| mapped(argument, &|row| row, weight);
        let (weight, values) = (portion.weight.clone(), |argument| {
            self.values(line.argument(argument), rows)
        });
        match line.expr.kind() {
            Some(Kind::Map(Op::Add)) => vec![same(1, weight.clone()), same(0, weight)],
            Some(Kind::Map(Op::Sub)) => vec![same(1, -&weight), same(0, weight)],
            Some(Kind::Map(Op::Neg)) => vec![same(0, -weight)],
            Some(Kind::Map(Op::Div)) => vec![same(0, weight / values(1))],
            Some(Kind::Map(_)) => {
                let marked = usize::from(self.is_marked(line.argument(1)));
                vec![same(marked, weight * values(1 - marked))]
            }
            Some(Kind::Slice(start)) => vec![mapped(0, &|row| start + row, weight)],
            Some(Kind::Gather(indices)) => vec![mapped(0, &|row| indices[row] as usize, weight)],
            Some(Kind::Concat) => (shares(line.expr.arguments(), rows).into_iter())
                .map(|share| portion.moved(line.argument(share.part), share.rows, &share.places))
                .collect(),
            Some(Kind::Sum | Kind::Scatter(_)) => vec![self.summands(portion)],
            _ => vec![same(0, weight)],
        }
    }

    /// The rows that a sum or a scatter adds up. A row that counts several times has its weights added.
    fn summands(&self, portion: &Portion) -> Portion {
        let line = &self.listing.lines[portion.line];
        let mut distinct = portion.rows.clone();
        distinct.sort_unstable();
        distinct.dedup();
        let (rows, places) = match line.expr.kind() {
            Some(Kind::Scatter(indices)) => summands(indices, &distinct),
            _ => (0..line.expr.arguments()[0].len())
                .map(|row| (row, 0))
                .unzip(),
        };
        let groups = (portion.rows.iter()).map(|row| distinct.partition_point(|it| it < row));
        let weights = (portion.weight).sum_by(&groups.collect::<Vec<_>>(), distinct.len());
        Portion {
            line: line.argument(0),
            rows,
            weight: weights.gather(&places),
        }
    }
}

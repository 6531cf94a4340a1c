//! Replacing nodes, and rebuilding what depends on them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Listing;
use crate::expr::{Expr, Kind};

/// `outputs` with each first expression of `replacements` replaced by the second, of the same length.
pub fn substitute(outputs: &[Expr], replacements: &[(Expr, Expr)]) -> Vec<Expr> {
    let mut listing = Listing::default();
    let replaced: FxHashMap<usize, &Expr> = replacements
        .iter()
        .map(|(old, new)| (listing.add(old), new))
        .collect();
    let roots: Vec<usize> = outputs.iter().map(|output| listing.add(output)).collect();
    let mut rewrite = Rewrite::new(&listing);
    for line in 0..listing.lines.len() {
        rewrite.push(replaced.get(&line).map(|&new| new.clone()));
    }
    rewrite.finish(&roots).unwrap_or_else(|| outputs.to_vec())
}

/// The new form of each line of a listing, decided in order.
pub(crate) struct Rewrite<'a> {
    listing: &'a Listing<'a>,
    /// `None` where a line is as it was.
    changed: Vec<Option<Expr>>,
    pushed: usize,
}

impl<'a> Rewrite<'a> {
    pub fn new(listing: &'a Listing<'a>) -> Self {
        Self {
            listing,
            changed: vec![None; listing.lines.len()],
            pushed: 0,
        }
    }

    /// A line that has been decided.
    pub fn get(&self, line: usize) -> &Expr {
        self.changed[line]
            .as_ref()
            .unwrap_or(self.listing.lines[line].expr)
    }

    /// The new forms of `outputs`, unless they are all as they were.
    pub fn finish(&self, outputs: &[usize]) -> Option<Vec<Expr>> {
        let changed = outputs.iter().any(|&line| self.changed[line].is_some());
        changed.then(|| outputs.iter().map(|&line| self.get(line).clone()).collect())
    }

    /// Decides the next line.
    pub fn push(&mut self, replacement: Option<Expr>) {
        self.decide(self.pushed, replacement);
        self.pushed += 1;
    }

    /// Makes a line `replacement`, or else its old operation on its new arguments.
    pub fn decide(&mut self, index: usize, replacement: Option<Expr>) {
        let line = &self.listing.lines[index];
        self.changed[index] = replacement.or_else(|| {
            line.argument_lines()
                .any(|argument| self.changed[argument].is_some())
                .then(|| {
                    let arguments: SmallVec<Expr, 3> = line
                        .argument_lines()
                        .map(|argument| self.get(argument).clone())
                        .collect();
                    line.expr.with_arguments(&arguments)
                })
        });
    }
}

impl Expr {
    /// This node's operation on other arguments, folded and simplified afresh. An elementwise
    /// operation takes its length from them, and any other needs the lengths that it had.
    pub(crate) fn with_arguments(&self, arguments: &[Self]) -> Self {
        let len = self.len();
        match (self.kind(), arguments) {
            (Some(Kind::Map(op)), [a]) => Self::map(*op, [a.clone()]),
            (Some(Kind::Map(op)), [a, b]) => Self::map(*op, [a.clone(), b.clone()]),
            (Some(Kind::Map(op)), [a, b, c]) => Self::map(*op, [a.clone(), b.clone(), c.clone()]),
            (Some(Kind::Require(requirement)), [value, ..]) => requirement.apply(value),
            (Some(Kind::Broadcast), [value]) => value.broadcast(len),
            (Some(Kind::Slice(start)), [source]) => source.slice(*start..start + len),
            (Some(Kind::Concat), parts) => Self::concat(parts.iter().cloned()),
            (Some(Kind::Gather(indices)), [source]) => source.gather_checked(indices.clone()),
            (Some(Kind::Scatter(indices)), [rows]) => rows.scatter_checked(indices.clone(), len),
            (Some(Kind::Sum), [rows]) => rows.sum(),
            (Some(Kind::Product), [matrix, vector]) => vector.premultiply(matrix, len),
            (Some(Kind::TransposedProduct), [matrix, rows]) => {
                rows.premultiply_transposed(matrix, len)
            }
            (Some(Kind::Operation(operation)), inputs) => {
                Self::folded(Kind::Operation(operation.clone()), inputs, len)
            }
            _ => self.clone(),
        }
    }
}

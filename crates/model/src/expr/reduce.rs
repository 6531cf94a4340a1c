//! Sums over rows, and products with a data matrix.

use super::fold::first_invalid;
use super::{Expr, ExprError, Indices, Kind, Op};

/// How many operations a sum moves through. It bounds the recursion on a long chain.
const SUM_DEPTH: usize = 8;
/// How far a sum looks ahead to see whether splitting it in two would pay.
const SUM_LOOKAHEAD: usize = 3;
/// A concatenation of more parts than this is summed as the one column that it is.
const MAX_PARTS: usize = 8;

impl Expr {
    /// The sum of the entries.
    pub fn sum(&self) -> Self {
        self.sum_within(SUM_DEPTH)
    }

    /// Moves out of the sum whatever need not be computed for each row.
    fn sum_within(&self, depth: usize) -> Self {
        let len = self.len();
        if len == 1 {
            return self.clone();
        }
        let total = |term: &Self| match term.len() {
            1 => term * len,
            _ => term.sum_within(depth - 1),
        };
        let fixed = |term: &Self| term.sums_without_rows(SUM_LOOKAHEAD);
        match (self.kind().filter(|_| depth > 0), self.arguments()) {
            (Some(Kind::Broadcast), [value]) => total(value),
            (Some(Kind::Map(Op::Neg)), [a]) => -total(a),
            (Some(Kind::Map(Op::Add)), [a, b]) if fixed(a) || fixed(b) => total(a) + total(b),
            (Some(Kind::Map(Op::Sub)), [a, b]) if fixed(a) || fixed(b) => total(a) - total(b),
            (Some(Kind::Map(Op::Mul)), [a, b] | [b, a]) if a.len() == 1 => a * total(b),
            (Some(Kind::Map(Op::Weight)), [a, b]) if a.len() == 1 => a.weight(total(b)),
            (Some(Kind::Map(Op::Weight)), [a, b]) if b.len() == 1 => total(a).weight(b),
            (Some(Kind::Map(Op::Div)), [a, b]) if b.len() == 1 => total(a) / b,
            (Some(Kind::Gather(indices)), [source]) if source.len() <= len => Self::from(1.0)
                .scatter_checked(indices.clone(), source.len())
                .weight(source)
                .sum_within(depth - 1),
            (Some(Kind::Concat), parts) if parts.len() <= MAX_PARTS => {
                parts.iter().map(|part| part.sum_within(depth - 1)).sum()
            }
            _ => Self::folded(Kind::Sum, std::slice::from_ref(self), 1),
        }
    }

    /// Whether the sum needs no work for each row, once it has moved inwards.
    fn sums_without_rows(&self, depth: usize) -> bool {
        let inner = |term: &Self| term.sums_without_rows(depth - 1);
        match (self.kind(), self.arguments()) {
            _ if self.len() == 1 || self.is_constant() => true,
            _ if depth == 0 => false,
            (Some(Kind::Gather(_)), [source]) => source.len() <= self.len() / 2,
            (Some(Kind::Map(Op::Add | Op::Sub | Op::Neg)), terms) => terms.iter().all(inner),
            (Some(Kind::Map(Op::Mul | Op::Weight)), [a, b] | [b, a]) if a.len() == 1 => inner(b),
            _ => false,
        }
    }

    /// The mean of the entries.
    pub fn mean(&self) -> Self {
        self.sum() / self.len()
    }

    /// The sum of the products of the entries.
    pub fn dot(&self, other: impl Into<Self>) -> Self {
        (self * other).sum()
    }

    /// For each of `groups` groups, the sum of the entries whose index in `group` is that group's,
    /// counted from zero.
    pub fn sum_by(&self, group: &[usize], groups: usize) -> Self {
        match group.iter().find(|&&index| index >= groups) {
            Some(&index) => Self::invalid(ExprError::Index { index, len: groups }),
            None => self.scatter_checked(group.iter().map(|&index| index as u32).collect(), groups),
        }
    }

    pub(crate) fn scatter_checked(&self, indices: Indices, len: usize) -> Self {
        let rows = self.broadcast(indices.len());
        let zeros = |len: usize| Self::from(0.0).broadcast(len);
        let first = indices.first().map_or(0, |&first| first as usize);
        if len == 1 || rows.error().is_some() {
            rows.sum()
        } else if indices.windows(2).all(|pair| pair[1] == pair[0] + 1) {
            Self::concat([zeros(first), rows, zeros(len - first - indices.len())])
        } else if let (Some(Kind::Broadcast), [value]) = (rows.kind(), rows.arguments()) {
            Self::from(1.0).scatter_checked(indices, len).weight(value)
        } else {
            Self::folded(Kind::Scatter(indices), &[rows], len)
        }
    }

    /// The product of `matrix` and this vector. The matrix is constant and column-major, with `rows`
    /// rows.
    pub(crate) fn premultiply(&self, matrix: &Self, rows: usize) -> Self {
        self.product(Kind::Product, matrix, rows)
    }

    /// The product of the transpose of `matrix` and this vector. The matrix is constant and
    /// column-major, with `columns` columns.
    pub(crate) fn premultiply_transposed(&self, matrix: &Self, columns: usize) -> Self {
        self.product(Kind::TransposedProduct, matrix, columns)
    }

    fn product(&self, kind: Kind, matrix: &Self, len: usize) -> Self {
        let arguments = [matrix.clone(), self.clone()];
        if let Some(invalid) = first_invalid(&arguments) {
            return invalid;
        }
        // The executor's reads rest on this.
        assert!(matrix.is_constant() && matrix.len() == len * self.len());
        match (len, self.len()) {
            (0, _) | (_, 0) => Self::from(0.0).broadcast(len),
            (1, _) => matrix.dot(self),
            (_, 1) => matrix * self,
            _ => Self::folded(kind, &arguments, len),
        }
    }
}

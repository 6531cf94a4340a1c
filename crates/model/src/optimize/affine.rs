//! A column as a sum of data columns, each times an unknown.

use crate::expr::{Expr, Kind, Op};

/// Gives up on a wider sum, whose triangular factor would take too long to find.
const MAX_TERMS: usize = 500;
/// Gives up on a graph that shares so much that walking it as a tree would explode.
const MAX_VISITS: usize = 4 * MAX_TERMS;

/// `data * unknown`, row by row.
#[derive(Clone)]
pub(super) struct Term {
    /// Constant, of one entry or one for each row.
    pub data: Expr,
    /// A scalar, or a gather of one unknown for each group.
    pub unknown: Expr,
}

/// The terms that add up to `column`, if it has that form.
pub(super) fn terms(column: &Expr) -> Option<Vec<Term>> {
    let one = Term {
        data: 1.0.into(),
        unknown: 1.0.into(),
    };
    let (mut pending, mut terms) = (vec![(column, one)], Vec::new());
    for _ in 0..MAX_VISITS {
        let Some((expr, factor)) = pending.pop() else {
            return (terms.len() <= MAX_TERMS).then_some(terms);
        };
        match (expr.kind(), expr.arguments()) {
            _ if is_factor(expr) => terms.push(factor.times(expr)?),
            (Some(Kind::Broadcast), [a]) => pending.push((a, factor)),
            (Some(Kind::Map(Op::Add)), [a, b]) => {
                pending.extend([(b, factor.clone()), (a, factor)])
            }
            (Some(Kind::Map(Op::Sub)), [a, b]) => {
                pending.extend([(b, factor.negated()), (a, factor)])
            }
            (Some(Kind::Map(Op::Neg)), [a]) => pending.push((a, factor.negated())),
            (Some(Kind::Map(Op::Mul)), [a, b] | [b, a]) if is_factor(a) => {
                pending.push((b, factor.times(a)?))
            }
            (Some(Kind::Map(Op::Div)), [a, b]) if is_factor(b) => {
                pending.push((a, factor.times(&(1.0 / b))?))
            }
            (Some(Kind::Product), [matrix, vector]) if terms.len() + vector.len() <= MAX_TERMS => {
                for index in 0..vector.len() {
                    let data = matrix.slice(index * expr.len()..(index + 1) * expr.len());
                    terms.push(factor.times(&data)?.times(&vector.at(index))?);
                }
            }
            _ => return None,
        }
    }
    None
}

fn is_factor(expr: &Expr) -> bool {
    expr.len() == 1 || matches!(expr.kind(), Some(Kind::Constant(_) | Kind::Gather(_)))
}

impl Term {
    fn negated(&self) -> Self {
        Self {
            data: -&self.data,
            unknown: self.unknown.clone(),
        }
    }

    fn times(&self, factor: &Expr) -> Option<Self> {
        let Self {
            mut data,
            mut unknown,
        } = self.clone();
        match (factor.is_constant(), data.value()) {
            (true, Some(1.0)) => data = factor.clone(),
            (true, _) => data *= factor,
            (false, _) => unknown *= factor,
        }
        is_factor(&unknown).then_some(Self { data, unknown })
    }
}

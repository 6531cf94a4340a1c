//! Sums of squares as sufficient statistics.
//!
//! The squared length of `X u` is that of `R u`, where `R` is the triangular factor of the data `X`.
//! Modified Gram-Schmidt finds `R` from the columns themselves, so no digits are lost as they would
//! be in `X'X`. Columns that multiply group effects are taken out first, group by group.

use drawmill_math::vector::{axpy, dot};

use super::MIN_ROWS;
use super::affine::{self, Term};
use super::partition::Partition;
use crate::expr::{Expr, Kind, Op};
use crate::graph::{Listing, Rewrite};

/// Squares of data beyond this, or below its inverse, could leave the range of an `f64`.
const MAX_MAGNITUDE: f64 = 1e100;

pub(super) fn fold(listing: &Listing<'_>, outputs: &[usize]) -> Option<Vec<Expr>> {
    let mut rewrite = Rewrite::new(listing);
    for line in &listing.lines {
        let summand =
            matches!(line.expr.kind(), Some(Kind::Sum)).then(|| &listing.lines[line.argument(0)]);
        let squares = summand.filter(|summand| {
            matches!(summand.expr.kind(), Some(Kind::Map(Op::Mul)))
                && summand.arguments[0] == summand.arguments[1]
        });
        let folded = squares.and_then(|squares| sum_of_squares(rewrite.get(squares.argument(0))));
        rewrite.push(folded);
    }
    rewrite.finish(outputs)
}

fn sum_of_squares(column: &Expr) -> Option<Expr> {
    if column.len() < MIN_ROWS {
        return None;
    }
    match (column.kind()?, column.arguments()) {
        (Kind::Map(Op::Mul), [rest, scale] | [scale, rest]) if scale.len() == 1 => {
            Some(factored(rest)? * scale.square())
        }
        (Kind::Map(Op::Div), [rest, scale]) if scale.len() == 1 => {
            Some(factored(rest)? / scale.square())
        }
        _ => factored(column),
    }
}

/// A column of data, and the unknown that it multiplies: a scalar, or one for each group.
struct Column {
    data: Vec<f64>,
    unknown: Expr,
}

fn factored(column: &Expr) -> Option<Expr> {
    let rows = column.len();
    let (grouped, scalar): (Vec<Term>, Vec<Term>) = affine::terms(column)?
        .into_iter()
        .partition(|term| term.unknown.len() > 1);
    let (known, scalar): (Vec<Term>, Vec<Term>) = scalar
        .into_iter()
        .partition(|term| term.unknown.is_constant());
    let known = Term {
        data: known.into_iter().map(|term| term.data * term.unknown).sum(),
        unknown: 1.0.into(),
    };

    // Folding must at least halve the rows.
    let spare = (rows / 2).checked_sub(scalar.len())?;
    let mut groups = Partition::new(rows, spare / grouped.len().max(1));
    for term in &grouped {
        if let Some(Kind::Gather(indices)) = term.unknown.kind() {
            groups.split_by_index(indices)?;
        }
    }
    let column = |term: Term| {
        let unknown = if term.unknown.len() > 1 {
            term.unknown.gather(&groups.first)
        } else {
            term.unknown
        };
        let data = term.data.broadcast(rows).values()?.to_vec();
        let moderate = |value: &f64| {
            *value == 0.0 || (1.0 / MAX_MAGNITUDE..MAX_MAGNITUDE).contains(&value.abs())
        };
        data.iter()
            .all(moderate)
            .then_some(Column { data, unknown })
    };
    let count = grouped.len();
    let mut columns: Vec<Column> = grouped
        .into_iter()
        .chain(scalar)
        .chain([known])
        .map(column)
        .collect::<Option<_>>()?;

    let within =
        (0..count).map(|pivot| eliminate_by_group(&mut columns[pivot..], count - pivot, &groups));
    let within: Expr = within.flatten().map(|rows| rows.square().sum()).sum();
    Some(within + triangular(&mut columns[count..]))
}

/// Makes the later columns orthogonal to the first within each group, and returns each group's row
/// of the factor times the unknowns. The first `grouped` columns have an unknown for each group.
fn eliminate_by_group(columns: &mut [Column], grouped: usize, groups: &Partition) -> Option<Expr> {
    let (pivot, later) = columns.split_first_mut()?;
    let products = |column: &[f64]| {
        let mut totals = vec![0.0; groups.first.len()];
        for ((&group, left), right) in groups.class.iter().zip(&pivot.data).zip(column) {
            totals[group as usize] += left * right;
        }
        totals
    };
    let squares = products(&pivot.data);
    if squares.iter().all(|&square| square == 0.0) {
        return None;
    }
    let norms: Vec<f64> = squares.iter().map(|square| square.sqrt()).collect();
    let mut entries: Vec<Vec<f64>> = Vec::new();
    for column in later.iter_mut() {
        let slope =
            |(product, &square): (f64, &f64)| if square > 0.0 { product / square } else { 0.0 };
        let slopes: Vec<f64> = products(&column.data)
            .into_iter()
            .zip(&squares)
            .map(slope)
            .collect();
        for ((value, &group), along) in column.data.iter_mut().zip(&groups.class).zip(&pivot.data) {
            *value -= slopes[group as usize] * along;
        }
        entries.push(
            slopes
                .iter()
                .zip(&norms)
                .map(|(slope, norm)| slope * norm)
                .collect(),
        );
    }
    let (own, shared) = entries.split_at(grouped - 1);
    let own = own
        .iter()
        .zip(&*later)
        .map(|(entries, column)| &column.unknown * entries);
    Some(combination(shared, &later[grouped - 1..]) + own.sum::<Expr>() + &pivot.unknown * norms)
}

/// The sum of squares of the columns times their scalar unknowns.
fn triangular(columns: &mut [Column]) -> Expr {
    let mut factor: Vec<Vec<f64>> = vec![Vec::new(); columns.len()];
    for index in 0..columns.len() - 1 {
        let (done, later) = columns.split_at_mut(index + 1);
        let pivot = &done[index].data;
        let square = dot(pivot, pivot);
        if square == 0.0 {
            continue;
        }
        factor
            .iter_mut()
            .take(index)
            .for_each(|entries| entries.push(0.0));
        factor[index].push(square.sqrt());
        for (column, entries) in later.iter_mut().zip(&mut factor[index + 1..]) {
            let slope = dot(pivot, &column.data) / square;
            axpy(-slope, pivot, &mut column.data);
            entries.push(slope * square.sqrt());
        }
    }
    let residual = &columns[columns.len() - 1].data;
    combination(&factor, columns).square().sum() + dot(residual, residual)
}

/// The sum of `entries` times the scalar unknowns of `columns`, the last of which is 1.
fn combination(entries: &[Vec<f64>], columns: &[Column]) -> Expr {
    let (matrix, known) = entries.split_at(entries.len() - 1);
    let unknowns = Expr::concat(
        columns[..matrix.len()]
            .iter()
            .map(|column| column.unknown.clone()),
    );
    unknowns.premultiply(&matrix.concat().into(), known[0].len()) + &known[0]
}

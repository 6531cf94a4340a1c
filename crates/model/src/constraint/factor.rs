//! Correlation and covariance matrices, and their Cholesky factors.
//!
//! Each factor's diagonal is taken from an `exp`, so that its logarithm is exact.

use std::f64::consts::LN_2;

use super::Batch;
use crate::column::running_sums;
use crate::{Expr, Matrix};

/// The number of entries below the diagonal in the first `rows` rows of a square matrix.
fn below(rows: usize) -> usize {
    rows * rows.saturating_sub(1) / 2
}

impl Batch {
    /// The element, row and column of each entry below the diagonal, row by row.
    fn below_by_rows(self) -> impl Iterator<Item = (usize, usize, usize)> {
        self.transposed()
            .places()
            .filter(|(_, column, row)| column < row)
            .map(|(at, column, row)| (at, row, column))
    }

    /// The same, column by column.
    fn below_by_columns(self) -> impl Iterator<Item = (usize, usize, usize)> {
        self.places().filter(|(_, row, column)| column < row)
    }

    /// An entry's place in `below_by_rows`.
    fn index_below(self, (element, row, column): (usize, usize, usize)) -> usize {
        element * below(self.rows) + below(row) + column
    }

    /// An entry's place in `below_by_columns`.
    fn index_below_by_columns(self, (element, row, column): (usize, usize, usize)) -> usize {
        (element + 1) * below(self.rows) - below(self.rows - column) + row - column - 1
    }

    /// The place of an entry on or below the diagonal among those, row by row.
    fn index_in_triangle(self, (element, row, column): (usize, usize, usize)) -> usize {
        let before = |row: usize| {
            below(row.min(self.columns) + 1) + row.saturating_sub(self.columns) * self.columns
        };
        element * before(self.rows) + before(row) + column
    }
}

/// Each row breaks a stick of length one: an entry takes the share z = tanh(y) of the length that is
/// left, which leaves the share sech(y). Returns the factors and each ln sech(y).
fn break_sticks(free: &Expr, batch: Batch) -> (Expr, Expr) {
    let doubled = 2.0 * free;
    let shares = 2.0 * doubled.inv_logit() - 1.0;
    let log_kept = LN_2 + free - doubled.ln_1p_exp();
    let rows: Vec<usize> = (1..batch.rows).collect();
    let left = running_sums(&log_kept, &rows, false).exp();

    // The length left before an entry is that left after the one before it, or else one.
    let before = |(element, row, column)| match column {
        0 => 0,
        _ => 1 + batch.index_below((element, row, column - 1)),
    };
    let lengths =
        Expr::concat([1.0.into(), left.clone()]).gather_all(batch.below_by_rows().map(before));
    let source = Expr::concat([0.0.into(), 1.0.into(), left, shares * lengths]);
    let entries = batch
        .places()
        .map(|place @ (_, row, column)| match row.cmp(&column) {
            std::cmp::Ordering::Less => 0,
            std::cmp::Ordering::Equal => 1 + before(place),
            std::cmp::Ordering::Greater => 2 + free.len() + batch.index_below(place),
        });
    (source.gather_all(entries), log_kept)
}

pub(super) fn correlation_factor(free: &Expr, batch: Batch) -> (Expr, Expr) {
    let (factors, log_kept) = break_sticks(free, batch);
    // The slope of tanh is sech², and sech also scales each later entry before the diagonal.
    let powers: Expr = batch
        .below_by_rows()
        .map(|(_, row, column)| 1 + row - column)
        .collect();
    (factors, log_kept.dot(powers))
}

/// The Jacobian is equation 11 of Lewandowski, Kurowicka and Joe (2009), times the slopes of tanh.
pub(super) fn correlation(free: &Expr, batch: Batch) -> (Expr, Expr) {
    let by_rows = free.gather_all(
        batch
            .below_by_rows()
            .map(|place| batch.index_below_by_columns(place)),
    );
    let (factors, log_kept) = break_sticks(&by_rows, batch);
    let source = Expr::concat([1.0.into(), Matrix::tcrossprod_each(&factors, batch.rows)]);
    let entries = batch.places().map(|place @ (_, row, column)| {
        if row == column {
            0
        } else {
            1 + batch.index(place)
        }
    });
    let powers: Expr = batch
        .below_by_rows()
        .map(|(_, _, column)| batch.rows - column)
        .collect();
    (source.gather_all(entries), log_kept.dot(powers))
}

/// The logarithms of the diagonals of the factors, one after another.
fn log_diagonals(free: &Expr, batch: Batch) -> Expr {
    let diagonals = batch.places().filter(|(_, row, column)| row == column);
    free.gather_all(diagonals.map(|place| batch.index_in_triangle(place)))
}

pub(super) fn covariance_factor(free: &Expr, batch: Batch) -> (Expr, Expr) {
    let logarithms = log_diagonals(free, batch);
    let source = Expr::concat([0.0.into(), logarithms.exp(), free.clone()]);
    let entries = batch
        .places()
        .map(|place @ (element, row, column)| match row.cmp(&column) {
            std::cmp::Ordering::Less => 0,
            std::cmp::Ordering::Equal => 1 + element * batch.columns + column,
            std::cmp::Ordering::Greater => 1 + logarithms.len() + batch.index_in_triangle(place),
        });
    (source.gather_all(entries), logarithms.sum())
}

pub(super) fn covariance(free: &Expr, batch: Batch) -> (Expr, Expr) {
    let (size, diagonal_len) = (batch.rows, batch.count * batch.rows);
    let powers: Expr = (0..diagonal_len)
        .map(|index| size + 1 - index % size)
        .collect();
    let value = Matrix::tcrossprod_each(&covariance_factor(free, batch).0, size);
    (
        value,
        log_diagonals(free, batch).dot(powers) + diagonal_len as f64 * LN_2,
    )
}

/// The Cholesky factor of each matrix.
pub(super) fn factors(value: &Expr, batch: Batch) -> Expr {
    let all = Matrix::new(batch.element_len(), batch.count, value);
    let factor = |element| {
        Matrix::new(batch.rows, batch.rows, all.column(element))
            .cholesky()
            .into_entries()
    };
    Expr::concat((0..batch.count).map(factor))
}

/// sinh(y) is an entry over the length of the rest of its row, which loses no digits near ±1.
pub(super) fn free_of_correlation_factor(value: &Expr, batch: Batch) -> Expr {
    let at = |offset: usize| {
        value.gather_all(
            batch
                .below_by_rows()
                .map(|(element, row, column)| batch.index((element, row, column + offset))),
        )
    };
    let rows: Vec<usize> = (1..batch.rows).collect();
    (at(0) / running_sums(&at(1).square(), &rows, true).sqrt()).asinh()
}

pub(super) fn free_of_correlation(value: &Expr, batch: Batch) -> Expr {
    let by_rows = free_of_correlation_factor(&factors(value, batch), batch);
    by_rows.gather_all(
        batch
            .below_by_columns()
            .map(|place| batch.index_below(place)),
    )
}

pub(super) fn free_of_covariance_factor(value: &Expr, batch: Batch) -> Expr {
    let triangle = || {
        batch
            .transposed()
            .places()
            .filter(|(_, column, row)| column <= row)
    };
    let entries = value
        .gather_all(triangle().map(|(element, column, row)| batch.index((element, row, column))));
    let diagonal: Expr = triangle().map(|(_, column, row)| column == row).collect();
    diagonal.select(entries.ln(), entries)
}

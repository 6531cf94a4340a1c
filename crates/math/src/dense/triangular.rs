//! The Cholesky factor, and division by a lower triangular matrix.

use super::product::{Sizes, Update, View, pieces};
use crate::vector::{add_rows, axpy, dot};

/// The columns that are finished one by one. Between such panels the work is a matrix product.
const PANEL: usize = 16;

/// Overwrites `matrix` with the lower triangular L for which it is L Lᵀ, reading only its lower
/// triangle. Returns whether it was finite and positive definite.
#[must_use]
pub fn cholesky(matrix: &mut [f64], size: usize) -> bool {
    for panel in pieces(0..size, PANEL) {
        let (done, rest) = matrix.split_at_mut(panel.start * size);
        if panel.start > 0 {
            let left = View::new(&done[panel.start..], size);
            let sizes = Sizes {
                rows: size - panel.start,
                depth: panel.start,
                columns: panel.len(),
            };
            let target = &mut rest[panel.start..];
            Update {
                sizes,
                sign: -1.0,
                left,
                right: left.transposed(),
                target,
                stride: size,
            }
            .apply();
        }
        for index in panel.clone() {
            let (earlier, later) = rest.split_at_mut((index - panel.start) * size);
            let (above, column) = later[..size].split_at_mut(index);
            for source in earlier.chunks_exact(size) {
                axpy(-source[index], &source[index..], column);
            }
            if !(column[0] > 0.0 && column[0].is_finite()) {
                return false;
            }
            above.fill(0.0);
            column[0] = column[0].sqrt();
            let pivot = column[0];
            divide(&mut column[1..], pivot);
        }
    }
    true
}

/// Overwrites `matrix` with L⁻ᵀ, where L is its [`cholesky`] factor, reading only its lower triangle.
/// `work` has room for one column. Returns whether it was finite and positive definite.
///
/// A finished column holds L⁻ᵀ down to the diagonal and L below it, so one pass over the earlier
/// columns gives both. A row of L is needed just once, and is then cleared.
#[must_use]
pub fn inverse_factor(matrix: &mut [f64], work: &mut [f64]) -> bool {
    let size = work.len();
    for index in 0..size {
        let (earlier, later) = matrix.split_at_mut(index * size);
        let (column, factors) = (&mut later[..size], &mut work[..index]);
        for (factor, source) in factors.iter_mut().zip(earlier.chunks_exact(size)) {
            *factor = -source[index];
        }
        column[..index].fill(0.0);
        add_rows(earlier, factors, column);
        let square = std::mem::replace(&mut column[index], 1.0);
        if !(square > 0.0 && square.is_finite()) {
            return false;
        }
        let inverse = 1.0 / square.sqrt();
        column.iter_mut().for_each(|entry| *entry *= inverse);
        earlier
            .chunks_exact_mut(size)
            .for_each(|source| source[index] = 0.0);
    }
    true
}

/// Overwrites `matrix` B, of `size` columns, with B L⁻ᵀ. For a single row that solves L x = b. Only
/// the lower triangle of L is read.
pub fn divide_by_lower_transposed(matrix: &mut [f64], lower: &[f64], size: usize) {
    if matrix.len() <= size {
        for index in 0..matrix.len() {
            matrix[index] /= lower[index * (size + 1)];
            let below = &lower[index * size..][index + 1..size];
            axpy(-matrix[index], below, &mut matrix[index + 1..]);
        }
        return;
    }
    let rows = matrix.len() / size;
    for panel in pieces(0..size, PANEL) {
        let (done, target) = matrix.split_at_mut(panel.start * rows);
        if panel.start > 0 {
            let sizes = Sizes {
                rows,
                depth: panel.start,
                columns: panel.len(),
            };
            let (left, right) = (
                View::new(done, rows),
                View::new(&lower[panel.start..], size),
            );
            Update {
                sizes,
                sign: -1.0,
                left,
                right: right.transposed(),
                target,
                stride: rows,
            }
            .apply();
        }
        for index in panel.clone() {
            let (earlier, later) = target.split_at_mut((index - panel.start) * rows);
            let column = &mut later[..rows];
            for (source, inner) in earlier.chunks_exact(rows).zip(panel.start..) {
                axpy(-lower[index + inner * size], source, column);
            }
            divide(column, lower[index * (size + 1)]);
        }
    }
}

/// Overwrites `matrix` B, of `size` columns, with B L⁻¹. For a single row that solves Lᵀ x = b.
/// Only the lower triangle of L is read.
pub fn divide_by_lower(matrix: &mut [f64], lower: &[f64], size: usize) {
    if matrix.len() <= size {
        for index in (0..matrix.len()).rev() {
            let known = dot(
                &lower[index * size..][index + 1..size],
                &matrix[index + 1..],
            );
            matrix[index] = (matrix[index] - known) / lower[index * (size + 1)];
        }
        return;
    }
    let rows = matrix.len() / size;
    for panel in pieces(0..size, PANEL).rev() {
        let (target, done) = matrix[panel.start * rows..].split_at_mut(panel.len() * rows);
        if panel.end < size {
            let sizes = Sizes {
                rows,
                depth: size - panel.end,
                columns: panel.len(),
            };
            let right = View::new(&lower[panel.end + panel.start * size..], size);
            Update {
                sizes,
                sign: -1.0,
                left: View::new(done, rows),
                right,
                target,
                stride: rows,
            }
            .apply();
        }
        for index in panel.clone().rev() {
            let (column, later) = target[(index - panel.start) * rows..].split_at_mut(rows);
            for (source, inner) in later.chunks_exact(rows).zip(index + 1..) {
                axpy(-lower[inner + index * size], source, column);
            }
            divide(column, lower[index * (size + 1)]);
        }
    }
}

#[inline]
pub(super) fn divide(values: &mut [f64], divisor: f64) {
    for value in values {
        *value /= divisor;
    }
}

//! Householder reflections and the QR decomposition (Golub and Van Loan 2013, section 5.2).

use super::triangular::divide;
use super::{largest_magnitude, set_identity};
use crate::vector::{axpy, dot};

/// Finds the reflection I - τ v vᵀ that takes `column` to a multiple of the first axis, and returns
/// τ. That multiple overwrites the first entry, and v the others; its own first entry is one.
pub(super) fn make_reflection(column: &mut [f64]) -> f64 {
    if largest_magnitude(&column[1..]) == 0.0 {
        return 0.0;
    }
    // Scaled, the squares can neither overflow nor all underflow.
    let scale = largest_magnitude(column);
    divide(column, scale);
    let first = column[0];
    let image = -dot(column, column).sqrt().copysign(first + 0.0);
    divide(&mut column[1..], first - image);
    column[0] = image * scale;
    (image - first) / image
}

/// Applies to `target` the reflection that [`make_reflection`] left in `column`.
pub(super) fn reflect(column: &[f64], strength: f64, target: &mut [f64]) {
    let amount = strength * (target[0] + dot(&column[1..], &target[1..]));
    target[0] -= amount;
    axpy(-amount, &column[1..], &mut target[1..]);
}

/// Factors `matrix`, of `rows` rows, as Q R and overwrites it with R, whose diagonal is not
/// negative. `orthogonal` receives as many leading columns of Q as it holds, which must be at least
/// the lesser of the matrix's sizes. `work` has room for `rows` numbers.
pub fn qr(matrix: &mut [f64], rows: usize, orthogonal: &mut [f64], work: &mut [f64]) {
    let steps = rows.min(matrix.len() / rows);
    for index in 0..steps {
        let (column, later) = matrix[index * rows..].split_at_mut(rows);
        work[index] = make_reflection(&mut column[index..]);
        for target in later.chunks_exact_mut(rows) {
            reflect(&column[index..], work[index], &mut target[index..]);
        }
    }
    set_identity(orthogonal, rows);
    for index in (0..steps).rev() {
        let column = &mut matrix[index * rows..][index..rows];
        for target in orthogonal[index * rows..].chunks_exact_mut(rows) {
            reflect(column, work[index], &mut target[index..]);
        }
        column[1..].fill(0.0);
    }
    for index in 0..steps {
        if matrix[index * (rows + 1)] < 0.0 {
            let row = matrix[index * (rows + 1)..].iter_mut().step_by(rows);
            for entry in row.chain(&mut orthogonal[index * rows..][..rows]) {
                *entry = -*entry;
            }
        }
    }
}

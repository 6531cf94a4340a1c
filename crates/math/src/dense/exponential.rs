//! The matrix exponential, by a Padé approximant with scaling and squaring (Higham 2005).

use super::{Lu, Sizes, View, multiply, set_identity};
use crate::vector::axpy;

/// The degrees of approximant to choose from, each with the largest 1-norm at which it is right to
/// double precision.
const DEGREES: [(usize, f64); 5] = [
    (3, 1.495e-2),
    (5, 2.539e-1),
    (7, 9.504e-1),
    (9, 2.097),
    (13, 5.371),
];

/// Overwrites `result` with the exponential of `matrix`. `work` has room for five such matrices.
/// Returns false if the matrix is not finite.
#[must_use]
pub fn exponential(
    matrix: &[f64],
    size: usize,
    result: &mut [f64],
    work: &mut [f64],
    factors: &mut Lu,
) -> bool {
    let column_norm = |column: &[f64]| column.iter().map(|entry| entry.abs()).sum::<f64>();
    if !column_norm(matrix).is_finite() {
        return false;
    }
    let norm = matrix
        .chunks_exact(size)
        .map(column_norm)
        .fold(0.0, f64::max);
    let (degree, reach) = *DEGREES
        .iter()
        .find(|(_, reach)| norm <= *reach)
        .unwrap_or(&DEGREES[4]);
    let halvings = libm::frexp(norm / reach).1.max(0);

    let mut blocks = work.chunks_exact_mut(matrix.len());
    let [scaled, square, power, odd, spare] = [(); 5].map(|()| blocks.next().unwrap_or_default());
    let product = |left: &[f64], right: &[f64], result: &mut [f64]| {
        multiply(
            Sizes::square(size),
            View::new(left, size),
            View::new(right, size),
            result,
        );
    };
    for (scaled, &entry) in scaled.iter_mut().zip(matrix) {
        *scaled = libm::ldexp(entry, -halvings);
    }
    product(scaled, scaled, square);

    // The numerator is even + scaled * odd, and the denominator is the same with a minus.
    let even = &mut *result;
    even.fill(0.0);
    odd.fill(0.0);
    set_identity(power, size);
    let mut coefficient = 1.0;
    for order in 0..=degree {
        if order > 0 && order % 2 == 0 {
            product(power, square, spare);
            power.copy_from_slice(spare);
        }
        axpy(coefficient, power, if order % 2 == 0 { even } else { odd });
        coefficient *= (degree - order) as f64 / ((2 * degree - order) * (order + 1)) as f64;
    }
    product(scaled, odd, spare);
    let regular = factors.factor(|denominator| {
        denominator.copy_from_slice(even);
        axpy(-1.0, spare, denominator);
    });
    axpy(1.0, spare, result);
    factors.solve(result);

    for _ in 0..halvings {
        product(result, result, spare);
        result.copy_from_slice(spare);
    }
    regular
}

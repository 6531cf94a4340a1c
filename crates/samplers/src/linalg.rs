//! Products and factorisations of sets of vectors, which are stored one after another.

use drawmill_math::dense;
use drawmill_math::vector::{add_rows, dot, dot_rows};

/// A vector that keeps less than this share of its squared length lies in the span of the others.
const DEPENDENT_SHARE: f64 = 1e-20;

/// The sum of `weight * row * row'` over consecutive rows of length `size`.
pub(crate) fn outer_sum(size: usize, rows: &[f64], weight: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut sum = vec![0.0; size * size];
    let mut factors = vec![0.0; rows.len() / size];
    for (index, column) in sum.chunks_exact_mut(size).enumerate() {
        for (row, factor) in factors.iter_mut().enumerate() {
            *factor = weight(row) * rows[row * size + index];
        }
        add_rows(rows, &factors, column);
    }
    sum
}

/// The inner product of each of `rows` with each of `basis`, all of length `size`, row by row.
pub(crate) fn project(size: usize, rows: &[f64], basis: &[f64]) -> Vec<f64> {
    let rank = basis.len() / size;
    let mut products = vec![0.0; rows.len() / size * rank];
    for (row, out) in (rows.chunks_exact(size)).zip(products.chunks_exact_mut(rank.max(1))) {
        dot_rows(basis, row, out);
    }
    products
}

/// An orthonormal basis for the span of consecutive `vectors` of length `size`, by Gram-Schmidt.
pub(crate) fn orthonormalize(size: usize, mut vectors: Vec<f64>) -> Vec<f64> {
    let mut basis = Vec::with_capacity(vectors.len());
    let mut overlaps = Vec::new();
    for vector in vectors.chunks_exact_mut(size) {
        let before = dot(vector, vector);
        overlaps.resize(basis.len() / size, 0.0);
        // The second pass removes what rounding left of the first.
        for _ in 0..2 {
            dot_rows(&basis, vector, &mut overlaps);
            overlaps.iter_mut().for_each(|overlap| *overlap = -*overlap);
            add_rows(&basis, &overlaps, vector);
        }
        let after = dot(vector, vector);
        if after > DEPENDENT_SHARE * before {
            let length = after.sqrt();
            basis.extend(vector.iter().map(|entry| entry / length));
        }
    }
    basis
}

/// The eigenvalues of a symmetric matrix and its eigenvectors one after another, or `None` if it is
/// not finite.
pub(crate) fn symmetric_eigen(size: usize, mut matrix: Vec<f64>) -> Option<(Vec<f64>, Vec<f64>)> {
    let (mut values, mut vectors) = (vec![0.0; size], vec![0.0; size * size]);
    let work = &mut vec![0.0; 2 * size];
    dense::symmetric_eigen(&mut matrix, &mut values, &mut vectors, work)
        .then_some((values, vectors))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{standard_normal, streams};

    fn assert_close(actual: &[f64], expected: &[f64]) {
        assert_eq!(actual.len(), expected.len());
        for (actual, expected) in actual.iter().zip(expected) {
            assert!((actual - expected).abs() < 1e-11, "{actual} for {expected}");
        }
    }

    fn identity(size: usize) -> Vec<f64> {
        (0..size * size)
            .map(|entry| f64::from(entry % (size + 1) == 0))
            .collect()
    }

    #[test]
    fn eigenvectors_are_orthonormal_and_rebuild_the_matrix_at_any_rank() {
        for (mut rng, size) in streams(1).zip(1..=24) {
            for rank in [0, 1, size / 2, 2 * size] {
                let rows: Vec<f64> = (0..rank * size)
                    .map(|_| standard_normal(&mut rng))
                    .collect();
                let matrix = outer_sum(size, &rows, |row| if row % 3 == 2 { -1.0 } else { 1.0 });
                let (values, vectors) = symmetric_eigen(size, matrix.clone()).unwrap();
                assert_close(&outer_sum(size, &vectors, |row| values[row]), &matrix);
                assert_close(&project(size, &vectors, &vectors), &identity(size));
            }
        }
    }

    #[test]
    fn dependent_vectors_are_left_out_of_a_basis() {
        let basis = orthonormalize(2, vec![3.0, 4.0, 6.0, 8.0, 0.0, 0.0, 0.0, 1.0]);
        assert_close(&basis, &[0.6, 0.8, -0.8, 0.6]);
    }
}

//! Factorisations for fitting a metric.
//!
//! They use the four operations and square roots alone, in a fixed order, so their bits are the
//! same on every processor. Matrices are square and stored by columns.

use drawmill_math::vector::{add_rows, axpy, dot, dot_rows};

/// Shifted QL sweeps allowed for one eigenvalue; two or three are usual.
const MAX_SWEEPS: usize = 60;

/// A vector that keeps less than this share of its squared length lies in the span of the others.
const DEPENDENT_SHARE: f64 = 1e-20;

/// Replaces a symmetric matrix with its lower Cholesky factor. Returns false, leaving rubbish, if
/// it is not positive definite.
pub(crate) fn cholesky(size: usize, matrix: &mut [f64]) -> bool {
    for index in 0..size {
        let (done, rest) = matrix.split_at_mut(index * size);
        let (above, column) = rest[..size].split_at_mut(index);
        above.fill(0.0);
        for earlier in done.chunks_exact(size) {
            axpy(-earlier[index], &earlier[index..], column);
        }
        let pivot = column[0].sqrt();
        if !(pivot > 0.0 && pivot.is_finite()) {
            return false;
        }
        column.iter_mut().for_each(|entry| *entry /= pivot);
    }
    true
}

/// Solves `L x = vector` in place.
pub(crate) fn solve_lower(factor: &[f64], vector: &mut [f64]) {
    let size = vector.len();
    for index in 0..size {
        let column = &factor[index * size..][..size];
        vector[index] /= column[index];
        axpy(
            -vector[index],
            &column[index + 1..],
            &mut vector[index + 1..],
        );
    }
}

/// Solves `L' x = vector` in place.
pub(crate) fn solve_lower_transposed(factor: &[f64], vector: &mut [f64]) {
    let size = vector.len();
    for index in (0..size).rev() {
        let column = &factor[index * size..][..size];
        let known = dot(&column[index + 1..], &vector[index + 1..]);
        vector[index] = (vector[index] - known) / column[index];
    }
}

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

/// The eigenvalues of a symmetric matrix, and its eigenvectors one after another, or `None` if it
/// is not finite (Golub and Van Loan, *Matrix Computations*, section 8.3).
pub(crate) fn symmetric_eigen(size: usize, matrix: Vec<f64>) -> Option<(Vec<f64>, Vec<f64>)> {
    let mut form = Tridiagonal::reduce(size, matrix);
    for first in 0..size {
        let mut sweeps = 0..MAX_SWEEPS;
        while let Some(last) = form.block_end(first) {
            sweeps.next()?;
            form.sweep(first, last);
        }
    }
    let finite = form.diagonal.iter().all(|value| value.is_finite());
    finite.then_some((form.diagonal, form.basis))
}

/// A symmetric matrix in an orthonormal basis where it is tridiagonal.
struct Tridiagonal {
    diagonal: Vec<f64>,
    /// Entry `i` joins `i` and `i + 1`; the last is 0.
    beside: Vec<f64>,
    basis: Vec<f64>,
}

impl Tridiagonal {
    /// Clears one column at a time with a Householder reflection.
    fn reduce(size: usize, mut matrix: Vec<f64>) -> Self {
        let mut basis = vec![0.0; size * size];
        basis
            .iter_mut()
            .step_by(size + 1)
            .for_each(|one| *one = 1.0);
        let (mut diagonal, mut beside) = (vec![0.0; size], vec![0.0; size]);
        let mut image = vec![0.0; size];
        for index in 0..size {
            let next = index + 1;
            let (done, rest) = matrix.split_at_mut(next * size);
            diagonal[index] = done[index * size + index];
            let normal = &mut done[index * size + next..];
            let squares = dot(normal, normal);
            if squares == 0.0 {
                continue;
            }
            beside[index] = -squares.sqrt().copysign(normal[0]);
            // Scaled so that the reflection is `I - normal normal'`.
            let length = (squares - normal[0] * beside[index]).sqrt();
            normal[0] -= beside[index];
            normal.iter_mut().for_each(|entry| *entry /= length);
            reflect_block(size, rest, normal, &mut image[next..]);
            image.fill(0.0);
            add_rows(&basis[next * size..], normal, &mut image);
            for (vector, weight) in basis[next * size..].chunks_exact_mut(size).zip(&*normal) {
                axpy(-weight, &image, vector);
            }
        }
        Self {
            diagonal,
            beside,
            basis,
        }
    }

    /// The last index of the coupled block that begins at `first`, unless it stands alone.
    fn block_end(&self, first: usize) -> Option<usize> {
        let size = self.diagonal.len();
        let negligible = |index: &usize| {
            let neighbours = self.diagonal[*index].abs() + self.diagonal[index + 1].abs();
            self.beside[*index].abs() <= f64::EPSILON * neighbours
        };
        let last = (first..size - 1).find(negligible).unwrap_or(size - 1);
        (last > first).then_some(last)
    }

    /// One implicit QL step with Wilkinson's shift, which chases a bulge from `last` to `first`.
    fn sweep(&mut self, first: usize, last: usize) {
        let size = self.diagonal.len();
        let (diagonal, beside) = (&mut self.diagonal, &mut self.beside);
        let half_gap = 0.5 * (diagonal[first + 1] - diagonal[first]);
        let coupling = beside[first] * beside[first];
        let root = (half_gap * half_gap + coupling).sqrt().copysign(half_gap);
        let shift = diagonal[first] - coupling / (half_gap + root);
        let (mut kept, mut bulge) = (diagonal[last] - shift, beside[last - 1]);
        for index in (first..last).rev() {
            let length = (kept * kept + bulge * bulge).sqrt();
            if length == 0.0 {
                return;
            }
            let (cosine, sine) = (kept / length, bulge / length);
            if index + 1 < last {
                beside[index + 1] = length;
            }
            let gap = diagonal[index + 1] - diagonal[index];
            let lean = sine * gap - 2.0 * cosine * beside[index];
            diagonal[index] += sine * lean;
            diagonal[index + 1] -= sine * lean;
            beside[index] = -cosine * lean - beside[index];
            kept = beside[index];
            if index > first {
                bulge = sine * beside[index - 1];
                beside[index - 1] *= cosine;
            }
            let (upper, lower) = self.basis[index * size..][..2 * size].split_at_mut(size);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                (*upper, *lower) = (
                    cosine * *upper - sine * *lower,
                    sine * *upper + cosine * *lower,
                );
            }
        }
    }
}

/// Applies `I - normal normal'` to both sides of the square block at the foot of `columns`.
fn reflect_block(size: usize, columns: &mut [f64], normal: &[f64], image: &mut [f64]) {
    let skipped = size - normal.len();
    for (entry, column) in image.iter_mut().zip(columns.chunks_exact(size)) {
        *entry = dot(&column[skipped..], normal);
    }
    axpy(-0.5 * dot(image, normal), normal, image);
    for (index, column) in columns.chunks_exact_mut(size).enumerate() {
        axpy(-normal[index], image, &mut column[skipped..]);
        axpy(-image[index], normal, &mut column[skipped..]);
    }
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
    fn a_matrix_with_nan_has_no_eigenvalues() {
        assert!(symmetric_eigen(2, vec![1.0, f64::NAN, f64::NAN, 1.0]).is_none());
    }

    #[test]
    fn the_cholesky_factor_solves_both_ways() {
        let mut factor = [4.0, 2.0, 2.0, 10.0];
        assert!(cholesky(2, &mut factor));
        assert_eq!(factor, [2.0, 1.0, 0.0, 3.0]);
        let mut vector = [8.0, 22.0];
        solve_lower(&factor, &mut vector);
        solve_lower_transposed(&factor, &mut vector);
        assert_eq!(vector, [1.0, 2.0]);
        assert!(!cholesky(2, &mut [1.0, 2.0, 2.0, 1.0]));
    }

    #[test]
    fn dependent_vectors_are_left_out_of_a_basis() {
        let basis = orthonormalize(2, vec![3.0, 4.0, 6.0, 8.0, 0.0, 0.0, 0.0, 1.0]);
        assert_close(&basis, &[0.6, 0.8, -0.8, 0.6]);
    }
}

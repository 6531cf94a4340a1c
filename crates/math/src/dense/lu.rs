//! Gaussian elimination with partial pivoting.

use super::triangular::divide;
use crate::vector::axpy;

/// The factors P A = L U of a square matrix, in memory that can be used again.
#[derive(Clone, Debug)]
pub struct Lu {
    /// U, with L below its diagonal.
    factors: Vec<f64>,
    /// The row that each row was exchanged with, in turn.
    pivots: Vec<usize>,
}

impl Lu {
    /// Room for a matrix of `size` rows, which is at least one.
    pub fn new(size: usize) -> Self {
        Self {
            factors: vec![0.0; size * size],
            pivots: vec![0; size],
        }
    }

    /// Factors the matrix that `fill` writes. Returns whether no pivot is zero; if one is, the
    /// matrix is singular and the factors must not be used.
    #[must_use]
    pub fn factor(&mut self, fill: impl FnOnce(&mut [f64])) -> bool {
        fill(&mut self.factors);
        let size = self.pivots.len();
        for index in 0..size {
            let column = &self.factors[index * size..][..size];
            // Of equals, this takes the first. NaN counts as the largest, and so spreads.
            let pivot = (index..size)
                .rev()
                .max_by_key(|&row| column[row].abs().to_bits());
            let pivot = pivot.unwrap_or(index);
            let value = column[pivot];
            if value == 0.0 {
                return false;
            }
            self.pivots[index] = pivot;
            for column in self.factors.chunks_exact_mut(size) {
                column.swap(index, pivot);
            }
            let (column, later) = self.factors[index * size..].split_at_mut(size);
            divide(&mut column[index + 1..], value);
            for target in later.chunks_exact_mut(size) {
                axpy(
                    -target[index],
                    &column[index + 1..],
                    &mut target[index + 1..],
                );
            }
        }
        true
    }

    /// Overwrites each column b of `matrix` with the solution of A x = b.
    pub fn solve(&self, matrix: &mut [f64]) {
        let size = self.pivots.len();
        for values in matrix.chunks_exact_mut(size) {
            for (index, &pivot) in self.pivots.iter().enumerate() {
                values.swap(index, pivot);
            }
            for index in 0..size {
                let below = &self.factors[index * size..][index + 1..size];
                axpy(-values[index], below, &mut values[index + 1..]);
            }
            for index in (0..size).rev() {
                let column = &self.factors[index * size..][..=index];
                values[index] /= column[index];
                axpy(-values[index], &column[..index], &mut values[..index]);
            }
        }
    }

    /// Numbers whose product is the determinant.
    pub fn determinant_factors(&self) -> impl Iterator<Item = f64> {
        let diagonal = self.factors.iter().step_by(self.pivots.len() + 1);
        let signed = |((index, &pivot), &value): ((usize, &usize), &f64)| {
            if pivot == index { value } else { -value }
        };
        self.pivots.iter().enumerate().zip(diagonal).map(signed)
    }
}

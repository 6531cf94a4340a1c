//! Constraints on vectors, and on the rows or columns of matrices.

use std::f64::consts::LN_2;

use drawmill_math::special::ln_gamma;

use super::Batch;
use crate::column::running_sums;
use crate::{Expr, Matrix, Operation, Scratch};

/// Whether each entry comes after another in its vector.
fn later_entries(batch: Batch) -> Expr {
    batch.places().map(|(_, row, _)| row > 0).collect()
}

pub(super) fn ordered(free: &Expr, batch: Batch) -> (Expr, Expr) {
    let later = later_entries(batch);
    (
        running_sums(&later.select(free.exp(), free), &[batch.rows], false),
        later.dot(free),
    )
}

pub(super) fn positive_ordered(free: &Expr, batch: Batch) -> (Expr, Expr) {
    (running_sums(&free.exp(), &[batch.rows], false), free.sum())
}

/// Each entry less the one before it in its vector.
pub(super) fn steps(value: &Expr, batch: Batch) -> Expr {
    let before = value.gather_all((0..batch.len()).map(|place| place.saturating_sub(1)));
    value - later_entries(batch).weight(before)
}

pub(super) fn free_of_ordered(value: &Expr, batch: Batch) -> Expr {
    later_entries(batch).select(steps(value, batch).ln(), value)
}

/// The direction of a vector whose length is kept from wandering by a chi distribution.
pub(super) fn unit(free: &Expr, batch: Batch) -> (Expr, Expr) {
    let free = Matrix::new(batch.rows, batch.count, free);
    let squared_lengths = free.map(Expr::square).column_sums();
    let half = 0.5 * batch.rows as f64;
    let normalizer = (half - 1.0) * LN_2 + ln_gamma(half);
    let value = free.entries() / free.per_column(&squared_lengths.sqrt()).entries();
    (
        value,
        -0.5 * squared_lengths.sum() - batch.count as f64 * normalizer,
    )
}

/// Each column is the softmax of one that sums to zero. It is an `exp`, so its logarithm is exact.
pub(super) fn simplex(free: &Expr, batch: Batch) -> (Expr, Expr) {
    let count = batch.count * batch.columns;
    if batch.rows == 1 {
        return (1.0.into(), 0.0.into());
    }
    let logarithms = Matrix::new(batch.rows, count, zero_sum(free, batch))
        .column_log_softmax()
        .into_entries();
    (
        logarithms.exp(),
        logarithms.sum() + 0.5 * count as f64 * libm::log(batch.rows as f64),
    )
}

pub(super) fn simplex_rows(free: &Expr, batch: Batch) -> (Expr, Expr) {
    let free = Batch {
        columns: batch.columns - 1,
        ..batch
    }
    .transpose(free);
    let (value, log_jacobian) = simplex(&free, batch.transposed());
    (
        batch.transposed().transpose(&value.broadcast(batch.len())),
        log_jacobian,
    )
}

/// Columns that sum to zero, from columns with one entry fewer.
pub(super) fn zero_sum(free: &Expr, batch: Batch) -> Expr {
    Helmert::new(batch.rows, false).of(free, batch.count * batch.columns)
}

pub(super) fn free_of_zero_sum(value: &Expr, batch: Batch) -> Expr {
    Helmert::new(batch.rows, true).of(value, batch.count * batch.columns)
}

/// The vector's transform along both axes. Stan's coordinates then move the first row and the first
/// column to the end.
pub(super) fn zero_sum_matrix(free: &Expr, batch: Batch) -> Expr {
    let narrow = Batch {
        columns: batch.columns - 1,
        ..batch
    };
    let flipped = narrow.transpose(&zero_sum(free, narrow));
    let balanced = batch
        .transposed()
        .transpose(&zero_sum(&flipped, batch.transposed()));
    rotate(&balanced, batch, [1, 1])
}

pub(super) fn free_of_zero_sum_matrix(value: &Expr, batch: Batch) -> Expr {
    let balanced = rotate(value, batch, [batch.rows - 1, batch.columns - 1]);
    let short = Batch {
        rows: batch.rows - 1,
        ..batch
    };
    free_of_zero_sum_rows(&free_of_zero_sum(&balanced, batch), short)
}

/// Moves as many leading rows and columns of each matrix to its end.
fn rotate(values: &Expr, batch: Batch, [rows, columns]: [usize; 2]) -> Expr {
    let source = |(element, row, column)| {
        batch.index((
            element,
            (row + rows) % batch.rows,
            (column + columns) % batch.columns,
        ))
    };
    values.gather_all(batch.places().map(source))
}

pub(super) fn free_of_zero_sum_rows(value: &Expr, batch: Batch) -> Expr {
    let flipped = free_of_zero_sum(&batch.transpose(value), batch.transposed());
    Batch {
        columns: batch.columns - 1,
        ..batch
    }
    .transposed()
    .transpose(&flipped)
}

/// Multiplies vectors by Helmert's orthonormal basis of those that sum to zero, or by its transpose.
/// Basis vector k is (1, ..., 1, -k, 0, ..., 0) / √(k (k + 1)), with k ones.
struct Helmert {
    /// 1 / √(k (k + 1)) for each k.
    weights: Vec<f64>,
    transposed: bool,
}

impl Helmert {
    fn new(size: usize, transposed: bool) -> Self {
        let weights = (1..size)
            .map(|k| 1.0 / (k as f64 * (k + 1) as f64).sqrt())
            .collect();
        Self {
            weights,
            transposed,
        }
    }

    fn of(self, vectors: &Expr, count: usize) -> Expr {
        let len = count * (self.weights.len() + usize::from(!self.transposed));
        Expr::apply(self, std::slice::from_ref(vectors), len)
    }

    fn expand(&self, coordinates: &[f64], vector: &mut [f64]) {
        let mut later = 0.0;
        for (index, (coordinate, weight)) in coordinates.iter().zip(&self.weights).enumerate().rev()
        {
            vector[index + 1] = later - (index + 1) as f64 * (coordinate * weight);
            later += coordinate * weight;
        }
        vector[0] = later;
    }

    fn project(&self, vector: &[f64], coordinates: &mut [f64]) {
        let mut earlier = 0.0;
        for (index, (coordinate, weight)) in coordinates.iter_mut().zip(&self.weights).enumerate() {
            earlier += vector[index];
            *coordinate = weight * (earlier - (index + 1) as f64 * vector[index + 1]);
        }
    }
}

impl Operation for Helmert {
    fn name(&self) -> &str {
        "sum-to-zero transform"
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        _: &mut Scratch,
    ) -> Result<(), &'static str> {
        let free = self.weights.len();
        if self.transposed {
            for (index, vector) in inputs[0].chunks_exact(free + 1).enumerate() {
                self.project(vector, &mut output[index * free..][..free]);
            }
        } else {
            for (index, vector) in output.chunks_exact_mut(free + 1).enumerate() {
                self.expand(&inputs[0][index * free..][..free], vector);
            }
        }
        Ok(())
    }

    fn pull_back(&self, inputs: &[Expr], _: &Expr, adjoint: &Expr) -> Vec<Expr> {
        let transpose = Self {
            weights: self.weights.clone(),
            transposed: !self.transposed,
        };
        vec![Expr::apply(
            transpose,
            std::slice::from_ref(adjoint),
            inputs[0].len(),
        )]
    }
}

//! The stretches that best whiten a set of positions and gradients.

use drawmill_math::dense::{cholesky, divide_by_lower};
use drawmill_math::vector::{add_rows, dot};

use crate::linalg::{outer_sum, project, symmetric_eigen};

/// Added to the diagonal of a covariance in proportion, just enough to outweigh rounding.
const RIDGE: f64 = 1e-12;

/// Orthonormal directions and the standard deviation along each, furthest from 1 first.
pub(super) struct Axes {
    pub directions: Vec<f64>,
    pub stretches: Vec<f64>,
}

impl Axes {
    /// The axes of the covariance `S` that solves `S Cov(g) S = Cov(x)`, given centred rows of
    /// length `size`. It has the least Fisher divergence, and for a normal posterior it is exact
    /// from any points that span the space (Seyboldt, Carlson and Carpenter 2026).
    pub fn fit(size: usize, positions: &[f64], gradients: &[f64]) -> Option<Self> {
        // With Cov(g) = R R' and R' Cov(x) R = V D V', it is R'^-1 V sqrt(D) V' R^-1.
        let mut factor = scatter(size, gradients);
        cholesky(&mut factor, size).then_some(())?;
        let half = project(size, &factor, &scatter(size, positions));
        let (values, mut vectors) = symmetric_eigen(size, project(size, &half, &factor))?;
        for vector in vectors.chunks_exact_mut(size) {
            divide_by_lower(vector, &factor, size);
        }
        let floor = f64::EPSILON * values.iter().copied().fold(0.0, f64::max);
        let covariance = outer_sum(size, &vectors, |row| values[row].max(floor).sqrt());
        let (variances, vectors) = symmetric_eigen(size, covariance)?;
        variances
            .iter()
            .all(|&variance| variance > 0.0)
            .then_some(())?;
        let mut order: Vec<usize> = (0..size).collect();
        let oddness = |index: usize| variances[index] + 1.0 / variances[index];
        order.sort_by(|&left, &right| oddness(right).total_cmp(&oddness(left)));
        let direction = |&index: &usize| &vectors[index * size..][..size];
        Some(Self {
            directions: order.iter().flat_map(direction).copied().collect(),
            stretches: order.iter().map(|&index| variances[index].sqrt()).collect(),
        })
    }

    /// How far each stretch lowers the Fisher divergence of these rows; it may be negative.
    pub fn gains(&self, positions: &[f64], gradients: &[f64]) -> Vec<f64> {
        let size = self.stretches.len();
        let weight = size as f64 / positions.len() as f64;
        let axes = self.directions.chunks_exact(size).zip(&self.stretches);
        axes.map(|(direction, stretch)| {
            let rows = (positions.chunks_exact(size)).zip(gradients.chunks_exact(size));
            let gains = rows.map(|(position, gradient)| {
                let (along, slope) = (dot(direction, position), dot(direction, gradient));
                let (before, after) = (along + slope, along / stretch + slope * stretch);
                before * before - after * after
            });
            weight * gains.sum::<f64>()
        })
        .collect()
    }

    /// The first `rank` directions as combinations of `basis`, whose vectors have length `length`.
    pub fn lift(&self, rank: usize, basis: &[f64], length: usize) -> Vec<f64> {
        let mut lifted = vec![0.0; rank * length];
        let directions = self.directions.chunks_exact(self.stretches.len());
        for (direction, out) in directions.zip(lifted.chunks_exact_mut(length)) {
            add_rows(basis, direction, out);
        }
        lifted
    }
}

fn scatter(size: usize, rows: &[f64]) -> Vec<f64> {
    let mut scatter = outer_sum(size, rows, |_| 1.0);
    for entry in scatter.iter_mut().step_by(size + 1) {
        *entry *= 1.0 + RIDGE;
    }
    scatter
}

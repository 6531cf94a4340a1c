//! Points in units of a diagonal metric, and the directions in which that metric fails.

use drawmill_math::vector::{add_rows, axpy, dot};

use super::window::{Window, mean_squares};
use crate::Metric;
use crate::linalg::{orthonormalize, project};

/// A gradient that varies by less than this share of its size is constant but for rounding.
const CONSTANT_GRADIENT: f64 = 1e-13;

/// The growth of a scale so small that steps along it were lost to rounding.
const UNMOVED_GROWTH: f64 = 1e4;

/// Centred positions divided by `scales`, and centred gradients multiplied by them.
#[derive(Clone)]
pub(super) struct Standardized {
    pub scales: Vec<f64>,
    pub positions: Vec<f64>,
    pub gradients: Vec<f64>,
    /// Where the rows begin that are kept for judging a fit: the last quarter, which of four
    /// chains is the last chain.
    pub held_out: usize,
}

impl Standardized {
    /// Uses the scales of least Fisher divergence, `sqrt(sd(x) / sd(g))`. Returns `None` if no
    /// chain moved.
    pub fn new(window: &Window, previous: &Metric) -> Option<Self> {
        let dimension = window.dimension;
        let (spreads, slopes) = (window.positions.variances(), window.gradients.variances());
        spreads.iter().any(|&spread| spread > 0.0).then_some(())?;
        let mut points = Self {
            scales: vec![1.0; dimension],
            positions: window.positions.rows.clone(),
            gradients: window.gradients.rows.clone(),
            held_out: window.len() * 3 / 4,
        };
        let (typical, mut scales) = (window.gradients.mean(), previous.variances());
        let mut uninformed = Vec::new();
        for (index, scale) in scales.iter_mut().enumerate() {
            let (spread, slope) = (spreads[index].sqrt(), slopes[index].sqrt());
            let informed = spread > 0.0 && slope > CONSTANT_GRADIENT * typical[index].abs();
            let fitted = if informed {
                (spread / slope).sqrt()
            } else {
                uninformed_scale(spread, typical[index], scale.sqrt())
            };
            *scale = if (fitted * fitted).is_normal() {
                fitted
            } else {
                scale.sqrt()
            };
            uninformed.extend((!informed).then_some(index));
        }
        points.rescale(&scales);
        // Where the gradient says nothing, it is replaced by that of a normal with the same spread.
        for row in (0..points.positions.len()).step_by(dimension) {
            for index in &uninformed {
                points.gradients[row + index] = -points.positions[row + index];
            }
        }
        Some(points)
    }

    /// The Fisher divergence of the held-out rows from the diagonal metric.
    pub fn divergence(&self) -> f64 {
        let residuals = self.residuals(self.held_out * self.scales.len()..self.positions.len());
        dot(&residuals, &residuals) / (residuals.len() / self.scales.len()) as f64
    }

    /// An orthonormal basis of at most `size` directions in which the training rows are furthest
    /// from standard normal. Also refits the scales to suit the rest of the space.
    ///
    /// These are the principal components of `x + g`. For a normal posterior, its variance along an
    /// axis of variance `v` is `v + 1/v - 2`, and it has none along axes that are right already.
    pub fn find_subspace(&mut self, size: usize) -> Vec<f64> {
        let dimension = self.scales.len();
        let residuals = self.residuals(0..self.held_out * dimension);
        let spaced = residuals
            .chunks_exact(dimension)
            .step_by(self.held_out / size);
        let basis = orthonormalize(dimension, spaced.take(size).flatten().copied().collect());
        let basis = sharpen(dimension, &residuals, &basis);
        self.refit_scales_outside(&basis);
        let residuals = self.residuals(0..self.held_out * dimension);
        sharpen(dimension, &residuals, &basis)
    }

    /// A few wide or narrow directions distort every coordinate's scale, which no low-rank
    /// correction could undo.
    fn refit_scales_outside(&mut self, basis: &[f64]) {
        let dimension = self.scales.len();
        let variances_outside = |rows: &[f64]| {
            let mut rows = rows.to_vec();
            let mut overlaps = project(dimension, &rows, basis);
            overlaps.iter_mut().for_each(|overlap| *overlap = -*overlap);
            let overlaps = overlaps.chunks_exact((basis.len() / dimension).max(1));
            for (row, overlaps) in rows.chunks_exact_mut(dimension).zip(overlaps) {
                add_rows(basis, overlaps, row);
            }
            mean_squares(dimension, &rows)
        };
        let spreads = variances_outside(&self.positions);
        let slopes = variances_outside(&self.gradients);
        let factors: Vec<f64> = (spreads.iter().zip(slopes))
            .map(|(spread, slope)| (spread / slope).sqrt().sqrt())
            .map(|factor| if factor.is_normal() { factor } else { 1.0 })
            .collect();
        self.rescale(&factors);
    }

    fn residuals(&self, entries: std::ops::Range<usize>) -> Vec<f64> {
        let mut residuals = self.positions[entries.clone()].to_vec();
        axpy(1.0, &self.gradients[entries], &mut residuals);
        residuals
    }

    fn rescale(&mut self, factors: &[f64]) {
        let positions = self.positions.chunks_exact_mut(factors.len());
        for (position, gradient) in positions.zip(self.gradients.chunks_exact_mut(factors.len())) {
            for ((x, slope), factor) in position.iter_mut().zip(gradient).zip(factors) {
                (*x, *slope) = (*x / factor, *slope * factor);
            }
        }
        for (scale, factor) in self.scales.iter_mut().zip(factors) {
            *scale *= factor;
        }
    }
}

/// The scale of a coordinate along which the slope was constant. The posterior then reaches at
/// least as far as the chains went, and as far as it takes the density to change by a factor e.
fn uninformed_scale(spread: f64, slope: f64, previous: f64) -> f64 {
    let seen = if spread > 0.0 {
        spread
    } else {
        UNMOVED_GROWTH * previous
    };
    if slope == 0.0 {
        seen
    } else {
        seen.max(1.0 / slope.abs())
    }
}

/// One step of subspace iteration towards the principal components of `rows`.
fn sharpen(dimension: usize, rows: &[f64], basis: &[f64]) -> Vec<f64> {
    let overlaps = project(dimension, basis, rows);
    let mut images = vec![0.0; basis.len()];
    let overlaps = overlaps.chunks_exact(rows.len() / dimension);
    for (image, overlaps) in images.chunks_exact_mut(dimension).zip(overlaps) {
        add_rows(rows, overlaps, image);
    }
    orthonormalize(dimension, images)
}

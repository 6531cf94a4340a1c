//! The affine map that whitens a posterior.

use drawmill_math::dense::{cholesky, divide_by_lower, divide_by_lower_transposed};
use drawmill_math::vector::{add_rows, axpy, dot, dot_rows};
use serde::{Deserialize, Serialize};

use crate::Error;

/// How far given directions may be from orthonormal, and a given covariance from symmetric.
const INPUT_TOLERANCE: f64 = 1e-9;

/// The map `x = center + L z` from whitened coordinates `z` to a density's own coordinates `x`.
///
/// Kernels take unit-mass steps in `z`, which is the same as stepping in `x` with the inverse
/// metric `L L'`. The nearer that is to the posterior's covariance, the longer the steps can be.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Metric {
    center: Vec<f64>,
    scales: Vec<f64>,
    mixing: Mixing,
}

/// The part `M` of `L = diag(scales) M` that mixes coordinates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Mixing {
    None,
    /// `M` stretches space along a few orthonormal directions, stored one after another.
    LowRank {
        directions: Vec<f64>,
        stretches: Vec<f64>,
    },
    /// `M` is lower triangular, stored by columns.
    Dense {
        factor: Vec<f64>,
    },
}

/// The structure of a [`Metric`], which sets its cost per step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetricKind {
    /// One scale per coordinate.
    Diagonal,
    /// Scales, and stretches along this many directions.
    LowRank(usize),
    /// A full covariance matrix.
    Dense,
}

impl Metric {
    /// The map that changes nothing.
    pub fn identity(dimension: usize) -> Self {
        Self::from_parts(vec![1.0; dimension], Mixing::None)
    }

    /// The metric of independent coordinates with the given standard deviations.
    pub fn diagonal(scales: &[f64]) -> Result<Self, Error> {
        for &scale in scales {
            Error::require_positive("a scale of the metric", scale)?;
        }
        Ok(Self::from_parts(scales.to_vec(), Mixing::None))
    }

    /// The metric whose inverse is the given symmetric, positive definite matrix.
    pub fn dense(dimension: usize, covariance: &[f64]) -> Result<Self, Error> {
        let entries = dimension.saturating_mul(dimension);
        Error::require_length("the covariance", covariance.len(), entries)?;
        let scales: Vec<f64> = (0..dimension)
            .map(|index| covariance[index * (dimension + 1)].sqrt())
            .collect();
        let correlation = |row: usize, column: usize| {
            covariance[row * dimension + column] / scales[row] / scales[column]
        };
        let pairs = || (0..entries).map(|entry| (entry / dimension, entry % dimension));
        let symmetric =
            pairs().all(|(i, j)| (correlation(i, j) - correlation(j, i)).abs() <= INPUT_TOLERANCE);
        let mut factor: Vec<f64> = pairs().map(|(i, j)| correlation(i, j)).collect();
        Error::require(
            symmetric && cholesky(&mut factor, dimension),
            "the covariance",
            "not usable",
            "finite, symmetric and positive definite",
        )?;
        Ok(Self::from_parts(scales, Mixing::Dense { factor }))
    }

    /// The metric that stretches space by `stretches` along the orthonormal `directions`, given
    /// one after another, and then multiplies each coordinate by its scale.
    pub fn low_rank(scales: &[f64], directions: &[f64], stretches: &[f64]) -> Result<Self, Error> {
        let mut metric = Self::diagonal(scales)?;
        let dimension = scales.len();
        let entries = dimension * stretches.len();
        Error::require_length("the directions", directions.len(), entries)?;
        let direction = |index: usize| &directions[index * dimension..][..dimension];
        for (index, &stretch) in stretches.iter().enumerate() {
            Error::require_positive("a stretch of the metric", stretch)?;
            for other in 0..=index {
                let product = dot(direction(index), direction(other));
                let expected = f64::from(index == other);
                let holds = (product - expected).abs() <= INPUT_TOLERANCE;
                Error::require(holds, "a product of two directions", product, expected)?;
            }
        }
        metric.mixing = Mixing::LowRank {
            directions: directions.to_vec(),
            stretches: stretches.to_vec(),
        };
        Ok(metric)
    }

    /// Moves the image of `z = 0`, about which [`SplitHmc`](crate::SplitHmc) rotates.
    pub fn centered_at(mut self, center: &[f64]) -> Result<Self, Error> {
        Error::require_length("the center", center.len(), self.dimension())?;
        for &value in center {
            Error::require(value.is_finite(), "an entry of the center", value, "finite")?;
        }
        self.center.copy_from_slice(center);
        Ok(self)
    }

    pub(crate) fn from_parts(scales: Vec<f64>, mixing: Mixing) -> Self {
        Self {
            center: vec![0.0; scales.len()],
            scales,
            mixing,
        }
    }

    /// The number of coordinates.
    pub fn dimension(&self) -> usize {
        self.scales.len()
    }

    /// The structure of this metric.
    pub fn kind(&self) -> MetricKind {
        match &self.mixing {
            Mixing::None => MetricKind::Diagonal,
            Mixing::LowRank { stretches, .. } => MetricKind::LowRank(stretches.len()),
            Mixing::Dense { .. } => MetricKind::Dense,
        }
    }

    /// The image of `z = 0`.
    pub fn center(&self) -> &[f64] {
        &self.center
    }

    /// The diagonal of the inverse metric.
    pub fn variances(&self) -> Vec<f64> {
        let dimension = self.dimension();
        let mut variances = vec![1.0; dimension];
        let mut add_squares = |weight: f64, column: &[f64]| {
            for (variance, entry) in variances.iter_mut().zip(column) {
                *variance += weight * entry * entry;
            }
        };
        let mut excess = 0.0;
        match &self.mixing {
            Mixing::None => {}
            Mixing::LowRank {
                directions,
                stretches,
            } => {
                for (direction, stretch) in directions.chunks(dimension.max(1)).zip(stretches) {
                    add_squares(stretch * stretch - 1.0, direction);
                }
            }
            Mixing::Dense { factor } => {
                excess = 1.0;
                for column in factor.chunks(dimension.max(1)) {
                    add_squares(1.0, column);
                }
            }
        }
        (variances.iter().zip(&self.scales))
            .map(|(variance, scale)| (variance - excess) * scale * scale)
            .collect()
    }

    /// The whole inverse metric `L L'`, which has `dimension^2` entries whatever the kind.
    pub fn covariance(&self) -> Vec<f64> {
        let dimension = self.dimension();
        let mut covariance = vec![0.0; dimension * dimension];
        let (mut unit, mut whitened) = (vec![0.0; dimension], vec![0.0; dimension]);
        for (index, row) in covariance.chunks_mut(dimension.max(1)).enumerate() {
            unit.fill(0.0);
            unit[index] = 1.0;
            self.whiten_gradient(&mut unit, &mut whitened);
            self.mix(&whitened, row);
            multiply(row, &self.scales);
        }
        covariance
    }

    /// Writes `x = center + L z`.
    #[inline]
    pub(crate) fn restore(&self, whitened: &[f64], position: &mut [f64]) {
        let affine = self.center.iter().zip(&self.scales);
        if let Mixing::None = self.mixing {
            for ((x, z), (center, scale)) in position.iter_mut().zip(whitened).zip(affine) {
                *x = center + scale * z;
            }
        } else {
            self.mix(whitened, position);
            for (x, (center, scale)) in position.iter_mut().zip(affine) {
                *x = center + scale * *x;
            }
        }
    }

    /// Turns `x` into `z` in place.
    pub(crate) fn whiten(&self, position: &mut [f64]) {
        axpy(-1.0, &self.center, position);
        self.whiten_offset(position);
    }

    /// Turns a difference in `x` into one in `z` in place.
    pub(crate) fn whiten_offset(&self, offset: &mut [f64]) {
        for (entry, scale) in offset.iter_mut().zip(&self.scales) {
            *entry /= scale;
        }
        match &self.mixing {
            Mixing::Dense { factor } => {
                divide_by_lower_transposed(offset, factor, self.dimension())
            }
            _ => self.unstretch(offset),
        }
    }

    /// Writes the gradient in `z`, given the one in `x`, which is used as scratch space.
    #[inline]
    pub(crate) fn whiten_gradient(&self, gradient: &mut [f64], whitened: &mut [f64]) {
        if let Mixing::None = self.mixing {
            for ((out, slope), scale) in whitened.iter_mut().zip(&*gradient).zip(&self.scales) {
                *out = slope * scale;
            }
            return;
        }
        multiply(gradient, &self.scales);
        match &self.mixing {
            Mixing::Dense { factor } => dot_rows(factor, gradient, whitened),
            _ => self.mix(gradient, whitened),
        }
    }

    /// Turns a gradient in `z` into one in `x` in place.
    pub(crate) fn restore_gradient(&self, gradient: &mut [f64]) {
        match &self.mixing {
            Mixing::Dense { factor } => divide_by_lower(gradient, factor, self.dimension()),
            _ => self.unstretch(gradient),
        }
        for (slope, scale) in gradient.iter_mut().zip(&self.scales) {
            *slope /= scale;
        }
    }

    /// Writes `M vector`.
    fn mix(&self, vector: &[f64], mixed: &mut [f64]) {
        /// Directions are taken this many at a time, so that their weights fit on the stack.
        const BATCH: usize = 16;
        match &self.mixing {
            Mixing::None => mixed.copy_from_slice(vector),
            Mixing::Dense { factor } => {
                mixed.fill(0.0);
                add_rows(factor, vector, mixed);
            }
            Mixing::LowRank {
                directions,
                stretches,
            } => {
                mixed.copy_from_slice(vector);
                let batches = directions.chunks(BATCH * vector.len().max(1));
                for (directions, stretches) in batches.zip(stretches.chunks(BATCH)) {
                    let weights = &mut [0.0; BATCH][..stretches.len()];
                    dot_rows(directions, vector, weights);
                    for (weight, stretch) in weights.iter_mut().zip(stretches) {
                        *weight *= stretch - 1.0;
                    }
                    add_rows(directions, weights, mixed);
                }
            }
        }
    }

    /// Undoes a low-rank mixing in place.
    fn unstretch(&self, vector: &mut [f64]) {
        if let Mixing::LowRank {
            directions,
            stretches,
        } = &self.mixing
        {
            for (direction, stretch) in directions.chunks(vector.len().max(1)).zip(stretches) {
                let weight = dot(direction, vector) * (1.0 / stretch - 1.0);
                axpy(weight, direction, vector);
            }
        }
    }

    /// Whether the parts have the sizes that `dimension` implies, which a saved one may not.
    pub(crate) fn fits(&self, dimension: usize) -> bool {
        let mixing_fits = match &self.mixing {
            Mixing::None => true,
            Mixing::LowRank {
                directions,
                stretches,
            } => directions.len() == dimension * stretches.len(),
            Mixing::Dense { factor } => factor.len() == dimension * dimension,
        };
        mixing_fits && self.center.len() == dimension && self.scales.len() == dimension
    }
}

#[inline]
fn multiply(vector: &mut [f64], factors: &[f64]) {
    for (entry, factor) in vector.iter_mut().zip(factors) {
        *entry *= factor;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64) {
        assert_eq!(actual.len(), expected.len());
        for (actual, expected) in actual.iter().zip(expected) {
            assert!(
                (actual - expected).abs() < tolerance,
                "{actual} for {expected}"
            );
        }
    }

    #[test]
    fn momentum_has_the_inverse_of_the_given_covariance() {
        let metric = Metric::dense(2, &[1.0, 0.9, 0.9, 1.0]).unwrap();
        // A momentum changes coordinates as a gradient does.
        let mut momenta = [1.0, 0.0, 0.0, 1.0];
        momenta
            .chunks_mut(2)
            .for_each(|row| metric.restore_gradient(row));
        let covariance = crate::linalg::outer_sum(2, &momenta, |_| 1.0);
        assert_close(
            &covariance,
            &[5.263158, -4.736842, -4.736842, 5.263158],
            1e-6,
        );
    }

    #[test]
    fn every_kind_has_its_covariance_and_maps_both_ways() {
        let dense = [4.0, -3.0, -3.0, 9.0];
        let low_rank = Metric::low_rank(&[1.0, 2.0], &[0.6, 0.8], &[3.0]);
        for (metric, covariance) in [
            (Metric::diagonal(&[2.0, 3.0]), [4.0, 0.0, 0.0, 9.0]),
            (Metric::dense(2, &dense), dense),
            (low_rank, [3.88, 7.68, 7.68, 24.48]),
        ] {
            let metric = metric.unwrap().centered_at(&[5.0, -7.0]).unwrap();
            assert_close(&metric.covariance(), &covariance, 1e-13);
            assert_close(&metric.variances(), &[covariance[0], covariance[3]], 1e-13);
            let mut mapped = [0.0; 2];
            metric.restore(&[0.3, -1.1], &mut mapped);
            metric.whiten(&mut mapped);
            assert_close(&mapped, &[0.3, -1.1], 1e-14);
            metric.whiten_gradient(&mut [0.3, -1.1], &mut mapped);
            metric.restore_gradient(&mut mapped);
            assert_close(&mapped, &[0.3, -1.1], 1e-14);
        }
    }

    #[test]
    fn unusable_metrics_are_refused() {
        for metric in [
            Metric::diagonal(&[1.0, 0.0]),
            Metric::diagonal(&[f64::NAN]),
            Metric::dense(2, &[1.0, 0.0, 0.0]),
            Metric::dense(2, &[1.0, 2.0, 2.0, 1.0]),
            Metric::dense(2, &[1.0, 0.5, 0.0, 1.0]),
            Metric::dense(1, &[-1.0]),
            Metric::low_rank(&[1.0, 1.0], &[1.0, 1.0], &[2.0]),
            Metric::low_rank(&[1.0, 1.0], &[1.0, 0.0], &[0.0]),
            Metric::identity(1).centered_at(&[f64::INFINITY]),
        ] {
            assert!(
                matches!(metric, Err(Error::InvalidSetting { .. })),
                "{metric:?}"
            );
        }
    }
}

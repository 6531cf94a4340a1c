//! The proposal of a bridge: a standard normal, skewed coordinate by coordinate and then mixed.
//!
//! Points and normal coordinates are stored one point after another.

use drawmill_math::dense::{Sizes, View, cholesky, divide_by_lower, multiply};
use drawmill_math::special::LN_SQRT_2PI;

/// The mean and the variance of √(4 + w²) for a standard normal w, and its covariance with w².
const BEND_MEAN: f64 = 2.2184;
const BEND_VARIANCE: f64 = 0.079;
const BEND_COVARIANCE: f64 = 0.395;

/// At this, one tail is nine times as long as the other.
const MAX_TILT: f64 = 0.8;

/// An affine map under which the draws are nearly uncorrelated.
#[derive(Clone)]
pub(super) struct Frame {
    pub centre: Vec<f64>,
    pub scales: Vec<f64>,
    pub mixing: Option<Mixing>,
}

/// A triangular matrix that gives uncorrelated coordinates their correlations, and its inverse.
#[derive(Clone)]
pub(super) struct Mixing {
    mix: Vec<f64>,
    unmix: Vec<f64>,
}

impl Mixing {
    /// `None` unless the matrix is positive definite.
    pub fn of_covariance(mut matrix: Vec<f64>, size: usize) -> Option<Self> {
        let mut unmix = vec![0.0; size * size];
        unmix
            .iter_mut()
            .step_by(size + 1)
            .for_each(|one| *one = 1.0);
        cholesky(&mut matrix, size).then_some(())?;
        divide_by_lower(&mut unmix, &matrix, size);
        Some(Self { mix: matrix, unmix })
    }

    /// The same from the inverse of the covariance.
    pub fn of_precision(matrix: Vec<f64>, size: usize) -> Option<Self> {
        let transposed = |matrix: Vec<f64>| -> Vec<f64> {
            (0..size * size)
                .map(|at| matrix[at % size * size + at / size])
                .collect()
        };
        let dual = Self::of_covariance(matrix, size)?;
        Some(Self {
            mix: transposed(dual.unmix),
            unmix: transposed(dual.mix),
        })
    }
}

impl Frame {
    pub fn dimension(&self) -> usize {
        self.centre.len()
    }

    /// `points` in the frame's own coordinates.
    pub fn enter(&self, points: &[f64]) -> Vec<f64> {
        let mut inner = points.to_vec();
        self.each(&mut inner, |value, centre, scale| (value - centre) / scale);
        self.product(inner, |mixing, size| View::new(&mixing.unmix, size))
    }

    /// `gradients` with respect to the frame's own coordinates.
    pub fn pull_back(&self, gradients: &[f64]) -> Vec<f64> {
        let mut inner = gradients.to_vec();
        self.each(&mut inner, |slope, _, scale| slope * scale);
        self.product(inner, |mixing, size| {
            View::new(&mixing.mix, size).transposed()
        })
    }

    fn leave(&self, inner: Vec<f64>) -> Vec<f64> {
        let mut points = self.product(inner, |mixing, size| View::new(&mixing.mix, size));
        self.each(&mut points, |value, centre, scale| centre + scale * value);
        points
    }

    fn each(&self, points: &mut [f64], map: impl Fn(f64, f64, f64) -> f64) {
        for point in points.chunks_exact_mut(self.dimension()) {
            for ((value, &centre), &scale) in point.iter_mut().zip(&self.centre).zip(&self.scales) {
                *value = map(*value, centre, scale);
            }
        }
    }

    fn product(&self, points: Vec<f64>, matrix: fn(&Mixing, usize) -> View<'_>) -> Vec<f64> {
        let (Some(mixing), size) = (&self.mixing, self.dimension()) else {
            return points;
        };
        let sizes = Sizes {
            columns: points.len() / size,
            ..Sizes::square(size)
        };
        let mut result = vec![0.0; points.len()];
        multiply(
            sizes,
            matrix(mixing, size),
            View::new(&points, size),
            &mut result,
        );
        result
    }

    fn log_volume(&self) -> f64 {
        let diagonal =
            (self.mixing.iter()).flat_map(|it| it.mix.iter().step_by(self.dimension() + 1));
        (self.scales.iter().chain(diagonal).map(|&it| libm::log(it))).sum()
    }
}

/// `offset + scale (w + tilt √(4 + w²))` for a standard normal w: two lines, smoothly joined.
#[derive(Clone, Copy)]
pub(super) struct Margin {
    offset: f64,
    scale: f64,
    tilt: f64,
}

impl Margin {
    /// The margin with this mean and standard deviation, and nearly this skewness.
    pub fn new(mean: f64, sd: f64, skewness: f64) -> Self {
        let tilt = (skewness / (3.0 * BEND_COVARIANCE)).clamp(-MAX_TILT, MAX_TILT);
        let scale = sd / (1.0 + tilt * tilt * BEND_VARIANCE).sqrt();
        Self {
            offset: mean - scale * tilt * BEND_MEAN,
            scale,
            tilt,
        }
    }

    fn value(&self, normal: f64) -> f64 {
        self.offset + self.scale * (normal + self.tilt * (4.0 + normal * normal).sqrt())
    }

    fn normal(&self, value: f64) -> f64 {
        let (bent, rest) = (
            (value - self.offset) / self.scale,
            1.0 - self.tilt * self.tilt,
        );
        (bent - self.tilt * (bent * bent + 4.0 * rest).sqrt()) / rest
    }

    /// The log density of the value at `normal`, but for a constant.
    fn log_density(&self, normal: f64) -> f64 {
        let kernel = -0.5 * normal * normal;
        match self.tilt {
            0.0 => kernel,
            tilt => kernel - libm::log1p(tilt * normal / (4.0 + normal * normal).sqrt()),
        }
    }
}

pub(super) struct Proposal {
    frame: Frame,
    margins: Vec<Margin>,
    log_normalizer: f64,
}

impl Proposal {
    pub fn new(frame: Frame, margins: Vec<Margin>) -> Self {
        let constant = |margin: &Margin| libm::log(margin.scale) + LN_SQRT_2PI;
        Self {
            log_normalizer: frame.log_volume() + margins.iter().map(constant).sum::<f64>(),
            frame,
            margins,
        }
    }

    pub fn dimension(&self) -> usize {
        self.margins.len()
    }

    /// The points whose normal coordinates are `normals`.
    pub fn points(&self, normals: &[f64]) -> Vec<f64> {
        self.frame.leave(self.each(normals.to_vec(), Margin::value))
    }

    /// The normal coordinates of `points`.
    pub fn normals(&self, points: &[f64]) -> Vec<f64> {
        self.each(self.frame.enter(points), Margin::normal)
    }

    /// The log density of the point with these normal coordinates.
    pub fn log_density(&self, normal: &[f64]) -> f64 {
        let terms = self.margins.iter().zip(normal);
        terms
            .map(|(margin, &normal)| margin.log_density(normal))
            .sum::<f64>()
            - self.log_normalizer
    }

    fn each(&self, mut points: Vec<f64>, map: impl Fn(&Margin, f64) -> f64) -> Vec<f64> {
        for point in points.chunks_exact_mut(self.dimension()) {
            (point.iter_mut().zip(&self.margins)).for_each(|(it, margin)| *it = map(margin, *it));
        }
        points
    }
}

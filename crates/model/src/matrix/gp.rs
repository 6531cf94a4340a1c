//! Covariance functions of Gaussian processes (Rasmussen and Williams 2006, chapter 4).

use std::f64::consts::PI;

use super::{Matrix, invalid, places};
use crate::{Domain, Expr, MAX_LEN};

/// The covariance of a Gaussian process as a function of two points.
///
/// Below, σ is the magnitude and r is the distance between the points in length scales. There is
/// one length scale, or one for each coordinate. Points are the rows of a matrix, so a plain column
/// holds points on a line.
///
/// ```
/// use drawmill_model::GpKernel;
///
/// let covariance = GpKernel::exponential(2.0, 3.0).covariance([1.0, 4.0]);
/// assert_eq!(covariance.at(0, 0).value(), Some(4.0));
/// assert!((covariance.at(0, 1).value().unwrap() - 4.0 / 1f64.exp()).abs() < 1e-15);
/// ```
#[derive(Clone, Debug)]
pub struct GpKernel {
    form: Form,
    variance: Expr,
    length_scale: Expr,
}

#[derive(Clone, Debug)]
enum Form {
    ExpQuad,
    Exponential,
    Matern32,
    Matern52,
    Periodic { period: Expr },
}

impl GpKernel {
    /// σ² exp(-r² / 2).
    pub fn exp_quad(magnitude: impl Into<Expr>, length_scale: impl Into<Expr>) -> Self {
        Self::new(Form::ExpQuad, magnitude.into(), length_scale.into())
    }

    /// σ² exp(-r).
    pub fn exponential(magnitude: impl Into<Expr>, length_scale: impl Into<Expr>) -> Self {
        Self::new(Form::Exponential, magnitude.into(), length_scale.into())
    }

    /// σ² (1 + s) exp(-s), where s = √3 r.
    pub fn matern32(magnitude: impl Into<Expr>, length_scale: impl Into<Expr>) -> Self {
        Self::new(Form::Matern32, magnitude.into(), length_scale.into())
    }

    /// σ² (1 + s + s² / 3) exp(-s), where s = √5 r.
    pub fn matern52(magnitude: impl Into<Expr>, length_scale: impl Into<Expr>) -> Self {
        Self::new(Form::Matern52, magnitude.into(), length_scale.into())
    }

    /// σ² exp(-2 sin²(π d / period) / l²), for the plain distance d and a single length scale l.
    pub fn periodic(
        magnitude: impl Into<Expr>,
        length_scale: impl Into<Expr>,
        period: impl Into<Expr>,
    ) -> Self {
        let period = period
            .into()
            .broadcast(1)
            .require(Domain::POSITIVE, "the period of a covariance");
        Self::new(
            Form::Periodic { period },
            magnitude.into(),
            length_scale.into().broadcast(1),
        )
    }

    fn new(form: Form, magnitude: Expr, length_scale: Expr) -> Self {
        Self {
            form,
            variance: magnitude
                .broadcast(1)
                .require(Domain::POSITIVE, "the magnitude of a covariance")
                .square(),
            length_scale: length_scale
                .require(Domain::POSITIVE, "the length scale of a covariance"),
        }
    }

    /// The covariance of each of `points` with each other.
    pub fn covariance(&self, points: impl Into<Matrix>) -> Matrix {
        let points = points.into();
        let size = points.rows;
        if size.saturating_mul(size) > MAX_LEN {
            return Matrix::new(size, size, 0.0);
        }
        // One triangle is computed, and the first pair stands for the whole diagonal.
        let distinct = places(size, size).filter(|(row, column)| row < column);
        let pairs = std::iter::once((0, 0)).take(size).chain(distinct);
        Matrix::gathered(
            &self.of_pairs(&points, &points, pairs),
            size,
            size,
            |row, column| {
                let (first, last) = (row.min(column), row.max(column));
                if first == last {
                    0
                } else {
                    1 + first + last * (last - 1) / 2
                }
            },
        )
    }

    /// The covariance of each of the `first` points, by row, with each of the `second`.
    pub fn cross_covariance(&self, first: impl Into<Matrix>, second: impl Into<Matrix>) -> Matrix {
        let (first, second) = (first.into(), second.into());
        if first.columns != second.columns {
            return first.mismatch("hold points of the same dimension as", &second);
        }
        Matrix::build(first.rows, second.rows, || {
            self.of_pairs(&first, &second, places(first.rows, second.rows))
        })
    }

    fn of_pairs(
        &self,
        first: &Matrix,
        second: &Matrix,
        pairs: impl Iterator<Item = (usize, usize)>,
    ) -> Expr {
        let (scales, dimensions) = (self.length_scale.len(), first.columns);
        if scales != 1 && scales != dimensions && first.error().is_none() {
            return invalid(format!(
                "a covariance has {scales} length scales for points with {dimensions} coordinates"
            ));
        }
        let (left, right): (Vec<usize>, Vec<usize>) = pairs.unzip();
        let square =
            |axis| (first.column(axis).gather(&left) - second.column(axis).gather(&right)).square();
        // A shared length scale is applied last, so that distances between data are constants.
        let rates = 1.0 / &self.length_scale;
        let (squares, rate): (Expr, Expr) = match scales {
            1 => ((0..dimensions).map(square).sum(), rates),
            _ => (
                (0..dimensions)
                    .map(|axis| square(axis) * rates.at(axis).square())
                    .sum(),
                1.0.into(),
            ),
        };
        (&self.variance * self.correlation(&squares, &rate)).broadcast(left.len())
    }

    fn correlation(&self, squares: &Expr, rate: &Expr) -> Expr {
        // Where points coincide the square root has no slope, but the covariance has slope zero.
        let distance = |factor: Expr| squares.select(squares.sqrt(), 0.0) * factor;
        match &self.form {
            Form::ExpQuad => (squares * (-0.5 * rate.square())).exp(),
            Form::Exponential => distance(-rate).exp(),
            Form::Matern32 => {
                let scaled = distance(3f64.sqrt() * rate);
                (1.0 + &scaled) * (-scaled).exp()
            }
            Form::Matern52 => {
                let scaled = distance(5f64.sqrt() * rate);
                (1.0 + &scaled + scaled.square() * (1.0 / 3.0)) * (-scaled).exp()
            }
            Form::Periodic { period } => {
                (distance(PI / period).sin().square() * (-2.0 * rate.square())).exp()
            }
        }
    }
}

//! The multivariate normal and Student t distributions.

use std::f64::consts::PI;

use drawmill_math::special::LN_SQRT_2PI;

use super::{
    SHORT, common_count, count_in, factor_of, fill, known, like, observations, valid,
    vectors_shape, widen,
};
use crate::distributions::{PlainUse, random};
use crate::{Constraint, Distribution, Domain, Expr, ExprError, Generator, Matrix};

/// How a matrix gives the scale matrix Σ.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Plain,
    Factor,
    Inverse,
}

/// A location and a scale matrix.
#[derive(Clone, Debug)]
struct Ellipsoid {
    name: &'static str,
    location: Matrix,
    matrix: Matrix,
    form: Form,
}

/// What a density needs of its observations.
struct Distances {
    /// (y - μ)ᵀ Σ⁻¹ (y - μ) for each.
    squares: Expr,
    /// ½ ln det Σ, or NaN where the matrix is not valid.
    log_volume: Expr,
}

impl Ellipsoid {
    fn size(&self) -> usize {
        self.matrix.rows()
    }

    /// A single number is the location of every entry.
    fn checked_location(&self) -> Result<Matrix, ExprError> {
        let entries = valid(
            self.location
                .entries()
                .require(Domain::FINITE, format!("the location of {}", self.name)),
        )?;
        if entries.len() != 1 && self.location.rows() != self.size() {
            let (name, found, size) = (self.name, self.location.rows(), self.size());
            return Err(ExprError::Other(format!(
                "the location of {name} has {found} entries, but its matrix has {size} rows"
            )));
        }
        Ok(Matrix::new(self.size(), self.location.columns(), entries))
    }

    fn factor(&self) -> Result<(Matrix, Expr), ExprError> {
        factor_of(
            &self.matrix,
            self.form == Form::Factor,
            &format!("the matrix of {}", self.name),
        )
    }

    /// y - μ, with a row for each observation.
    fn residuals(&self, variate: &Expr) -> Result<Matrix, ExprError> {
        let location = self.checked_location()?;
        let variate = variate.require(Domain::NUMBER, format!("the value of {}", self.name));
        let variate = observations(&variate, self.size(), self.name);
        let count = common_count(&[variate.columns(), location.columns()])?;
        if (1..=SHORT).contains(&self.size()) && count > 1 {
            return Ok(Matrix::from_columns(
                (0..self.size()).map(|entry| variate.row(entry) - location.row(entry)),
            ));
        }
        Ok((widen(&variate, count)? - widen(&location, count)?).transpose())
    }

    fn distances(&self, variate: &Expr) -> Result<Distances, ExprError> {
        if let (Form::Factor, Some(matrix)) = (self.form, self.matrix.unfactored()) {
            let plain = Self {
                matrix,
                form: Form::Plain,
                ..self.clone()
            };
            return plain.distances(variate);
        }
        let (factor, verdict) = self.factor()?;
        let residuals = self.residuals(variate)?;
        // For a large matrix, a gradient that bypasses the factor costs half as much.
        let bypass = self.size() > SHORT
            && !self.matrix.entries().is_constant()
            && self.form != Form::Factor;
        let log_root = match bypass {
            true => 0.5 * self.matrix.log_determinant_from(&factor),
            false => factor.diagonal().ln().sum() + verdict,
        };
        let squared_norms = |rows: Matrix| row_dots(&rows, &rows);
        let squares = match (self.form, bypass) {
            (Form::Inverse, true) => row_dots(&residuals, &(&residuals * &self.matrix)),
            (Form::Inverse, false) => squared_norms(residuals * factor),
            (_, true) => row_dots(&residuals, &residuals.divide_spd(&self.matrix, &factor)),
            (_, false) => squared_norms(residuals.divide_by_lower_transposed(&factor)),
        };
        Ok(Distances {
            squares,
            log_volume: if self.form == Form::Inverse {
                -log_root
            } else {
                log_root
            },
        })
    }

    /// Draws normal vectors, each stretched by a factor that `stretch` draws.
    fn draw(
        &self,
        arguments: &[&[f64]],
        generator: &mut Generator,
        variate: &mut [f64],
        stretch: impl Fn(&mut Generator) -> f64,
    ) -> Result<(), ExprError> {
        let (location, matrix) = (
            like(&self.location, arguments[0]),
            like(&self.matrix, arguments[1]),
        );
        let given = Self {
            location,
            matrix,
            ..*self
        };
        let (factor, count) = (given.factor()?.0, count_in(variate, self.size()));
        let mut noise = Vec::with_capacity(variate.len());
        for _ in 0..count {
            let stretch = stretch(generator);
            noise.extend((0..self.size()).map(|_| stretch * random::normal(generator)));
        }
        let noise = Matrix::new(self.size(), count, noise);
        let offsets = match self.form {
            Form::Inverse => noise.transpose().divide_by_lower(&factor).transpose(),
            _ => factor * noise,
        };
        fill(
            variate,
            (offsets + widen(&given.checked_location()?, count)?).entries(),
        )
    }
}

/// The inner product of each row of `left` with that of `right`.
fn row_dots(left: &Matrix, right: &Matrix) -> Expr {
    match left.columns() {
        1..=SHORT if left.rows() > 1 => (0..left.columns())
            .map(|column| left.column(column) * right.column(column))
            .sum(),
        _ => left.zip_with(right, |left, right| left * right).row_sums(),
    }
}

/// The multivariate normal distribution.
///
/// ```
/// use drawmill_model::distributions::MultiNormal;
/// use drawmill_model::{Distribution, Matrix};
///
/// let normal = MultiNormal::new([0, 0], Matrix::from_rows([[4, 1], [1, 1]]));
/// let two_observations = [0.0, 0.0, 2.0, 1.0].into();
/// let terms = normal.log_density(&two_observations);
/// assert!(((terms.at(0) - terms.at(1)).value().unwrap() - 2.0 / 3.0).abs() < 1e-14);
/// ```
#[derive(Clone, Debug)]
pub struct MultiNormal(Ellipsoid);

impl MultiNormal {
    /// With a covariance matrix. The location is one vector, or a column for each observation.
    pub fn new(location: impl Into<Matrix>, covariance: impl Into<Matrix>) -> Self {
        Self(Ellipsoid {
            name: "multi_normal",
            location: location.into(),
            matrix: covariance.into(),
            form: Form::Plain,
        })
    }

    /// With the lower Cholesky factor of the covariance matrix.
    pub fn cholesky(location: impl Into<Matrix>, factor: impl Into<Matrix>) -> Self {
        Self(Ellipsoid {
            name: "multi_normal_cholesky",
            form: Form::Factor,
            ..Self::new(location, factor).0
        })
    }

    /// With the inverse of the covariance matrix.
    pub fn precision(location: impl Into<Matrix>, precision: impl Into<Matrix>) -> Self {
        Self(Ellipsoid {
            name: "multi_normal_prec",
            form: Form::Inverse,
            ..Self::new(location, precision).0
        })
    }
}

impl Distribution for MultiNormal {
    fn name(&self) -> &str {
        self.0.name
    }

    fn arguments(&self) -> Vec<Expr> {
        vec![
            self.0.location.entries().clone(),
            self.0.matrix.entries().clone(),
        ]
    }

    fn shape(&self) -> Vec<usize> {
        vectors_shape(self.0.size(), self.0.location.columns())
    }

    fn support(&self) -> Option<Constraint> {
        Some(Constraint::Real)
    }

    fn log_density(&self, variate: &Expr) -> Expr {
        self.0.distances(variate).map_or_else(
            Expr::invalid,
            |Distances {
                 squares,
                 log_volume,
             }| { -0.5 * squares - (log_volume + self.0.size() as f64 * LN_SQRT_2PI) },
        )
    }

    fn plain_uses(&self) -> &'static [PlainUse] {
        match self.0.form {
            Form::Plain | Form::Factor => &[PlainUse::Coefficient],
            Form::Inverse => &[],
        }
    }

    fn draw(
        &self,
        arguments: &[&[f64]],
        generator: &mut Generator,
        variate: &mut [f64],
    ) -> Result<(), ExprError> {
        self.0.draw(arguments, generator, variate, |_| 1.0)
    }
}

/// The multivariate Student t distribution.
#[derive(Clone, Debug)]
pub struct MultiStudentT {
    degrees: Expr,
    ellipsoid: Ellipsoid,
}

impl MultiStudentT {
    /// With one number of degrees of freedom and a scale matrix. The location is one vector, or a
    /// column for each observation.
    pub fn new(
        degrees: impl Into<Expr>,
        location: impl Into<Matrix>,
        scale: impl Into<Matrix>,
    ) -> Self {
        let ellipsoid = Ellipsoid {
            name: "multi_student_t",
            ..MultiNormal::new(location, scale).0
        };
        Self {
            degrees: degrees.into(),
            ellipsoid,
        }
    }

    /// With the lower Cholesky factor of the scale matrix.
    pub fn cholesky(
        degrees: impl Into<Expr>,
        location: impl Into<Matrix>,
        factor: impl Into<Matrix>,
    ) -> Self {
        let ellipsoid = Ellipsoid {
            name: "multi_student_t_cholesky",
            ..MultiNormal::cholesky(location, factor).0
        };
        Self {
            degrees: degrees.into(),
            ellipsoid,
        }
    }

    fn checked(&self, degrees: &Expr) -> Expr {
        degrees.broadcast(1).require(
            Domain::POSITIVE,
            format!("the degrees of freedom of {}", self.name()),
        )
    }
}

impl Distribution for MultiStudentT {
    fn name(&self) -> &str {
        self.ellipsoid.name
    }

    fn arguments(&self) -> Vec<Expr> {
        let Ellipsoid {
            location, matrix, ..
        } = &self.ellipsoid;
        vec![
            self.degrees.clone(),
            location.entries().clone(),
            matrix.entries().clone(),
        ]
    }

    fn shape(&self) -> Vec<usize> {
        vectors_shape(self.ellipsoid.size(), self.ellipsoid.location.columns())
    }

    fn support(&self) -> Option<Constraint> {
        Some(Constraint::Real)
    }

    fn log_density(&self, variate: &Expr) -> Expr {
        let (degrees, half_size) = (
            self.checked(&self.degrees),
            0.5 * self.ellipsoid.size() as f64,
        );
        let constant = (0.5 * &degrees).ln_rising(half_size) - half_size * (PI * &degrees).ln();
        self.ellipsoid.distances(variate).map_or_else(
            Expr::invalid,
            |Distances {
                 squares,
                 log_volume,
             }| {
                (constant - log_volume)
                    - (0.5 * &degrees + half_size) * (squares * (1.0 / &degrees)).ln_1p()
            },
        )
    }

    fn draw(
        &self,
        arguments: &[&[f64]],
        generator: &mut Generator,
        variate: &mut [f64],
    ) -> Result<(), ExprError> {
        let shape = 0.5 * known(&self.checked(&arguments[0].into()))?[0];
        let stretch = |generator: &mut Generator| {
            shape.sqrt() * libm::exp(-0.5 * random::ln_gamma(shape, generator))
        };
        self.ellipsoid
            .draw(&arguments[1..], generator, variate, stretch)
    }
}

//! The sets that parameters live in, and the maps to them from free coordinates.
//!
//! The coordinates and their order are those of Stan 2.39 (Reference Manual, "Constraint
//! Transforms"). An array of vectors or matrices is transformed as one column.

mod check;
mod factor;
mod interval;
mod rules;
mod vector;

use crate::matrix::invalid;
use crate::{Expr, ExprError, MAX_LEN};

/// The set that a parameter's values lie in.
///
/// A value's shape lists the sizes of an array and then those of its elements, so a constraint on
/// vectors applies along the last size and one on matrices along the last two. Values are in storage
/// order: element after element, and each matrix column by column.
#[derive(Clone, Debug)]
pub enum Constraint {
    /// Each entry is any real number.
    Real,
    /// Each entry lies between bounds, which may be infinite and may depend on other parameters.
    Bounded {
        /// The lower bound, for all entries or for each.
        lower: Expr,
        /// The upper bound, for all entries or for each.
        upper: Expr,
    },
    /// Each entry is any real number, sampled as `(value - offset) / multiplier`.
    Affine {
        /// The value at the free coordinate zero, for all entries or for each.
        offset: Expr,
        /// The positive change in value per unit of the coordinate, for all entries or for each.
        multiplier: Expr,
    },
    /// A vector whose entries increase.
    Ordered,
    /// A vector whose entries are positive and increase.
    PositiveOrdered,
    /// A vector whose entries are positive and sum to one.
    Simplex,
    /// A vector of Euclidean length one.
    UnitVector,
    /// A vector whose entries sum to zero.
    SumToZeroVector,
    /// A matrix whose rows and columns each sum to zero.
    SumToZeroMatrix,
    /// A matrix whose rows are simplexes.
    RowStochastic,
    /// A matrix whose columns are simplexes.
    ColumnStochastic,
    /// The Cholesky factor of a correlation matrix.
    CholeskyCorrelation,
    /// A lower triangular matrix with a positive diagonal, and no fewer rows than columns.
    CholeskyCovariance,
    /// A symmetric positive definite matrix with ones on its diagonal.
    Correlation,
    /// A symmetric positive definite matrix.
    Covariance,
}

/// An array of matrices. A vector is one column, and a scalar one entry.
#[derive(Clone, Copy, Debug)]
struct Batch {
    count: usize,
    rows: usize,
    columns: usize,
}

impl Batch {
    fn element_len(self) -> usize {
        self.rows.saturating_mul(self.columns)
    }

    fn len(self) -> usize {
        self.count.saturating_mul(self.element_len())
    }

    fn transposed(self) -> Self {
        Self {
            rows: self.columns,
            columns: self.rows,
            ..self
        }
    }

    /// Each entry's element, row and column, in storage order.
    fn places(self) -> impl Iterator<Item = (usize, usize, usize)> {
        let in_element = move |element| {
            (0..self.columns)
                .flat_map(move |column| (0..self.rows).map(move |row| (element, row, column)))
        };
        (0..self.count).flat_map(in_element)
    }

    /// An entry's place in storage.
    fn index(self, (element, row, column): (usize, usize, usize)) -> usize {
        element * self.element_len() + row + column * self.rows
    }

    /// The transpose of each matrix in `values`.
    fn transpose(self, values: &Expr) -> Expr {
        let source = |(element, column, row)| self.index((element, row, column));
        values.gather_all(self.transposed().places().map(source))
    }
}

impl Constraint {
    /// Each entry is at least `lower`.
    pub fn at_least(lower: impl Into<Expr>) -> Self {
        Self::between(lower, f64::INFINITY)
    }

    /// Each entry is at most `upper`.
    pub fn at_most(upper: impl Into<Expr>) -> Self {
        Self::between(f64::NEG_INFINITY, upper)
    }

    /// Each entry is from `lower` to `upper`.
    pub fn between(lower: impl Into<Expr>, upper: impl Into<Expr>) -> Self {
        Self::Bounded {
            lower: lower.into(),
            upper: upper.into(),
        }
    }

    /// How many of a shape's last sizes it binds together: none for bounds, one for a constraint on
    /// vectors and two for one on matrices.
    pub fn rank(&self) -> usize {
        match self {
            Self::Real | Self::Bounded { .. } | Self::Affine { .. } => 0,
            Self::Ordered
            | Self::PositiveOrdered
            | Self::Simplex
            | Self::UnitVector
            | Self::SumToZeroVector => 1,
            _ => 2,
        }
    }

    /// The number of free coordinates in a value of `shape`, or zero if there can be no such value.
    pub fn free_len(&self, shape: &[usize]) -> usize {
        let Ok(Batch {
            count,
            rows,
            columns,
        }) = self.batch(shape)
        else {
            return 0;
        };
        let fewer = |size: usize| size.saturating_sub(1);
        let triangle = columns * fewer(columns) / 2;
        count
            * match self {
                Self::Simplex | Self::SumToZeroVector | Self::ColumnStochastic => {
                    fewer(rows) * columns
                }
                Self::RowStochastic => rows * fewer(columns),
                Self::SumToZeroMatrix => fewer(rows) * fewer(columns),
                Self::CholeskyCorrelation | Self::Correlation => triangle,
                Self::CholeskyCovariance | Self::Covariance => rows * columns - triangle,
                _ => rows * columns,
            }
    }

    /// The value of `shape` at the `free` coordinates, and the log Jacobian. Any error is in the
    /// value.
    ///
    /// A density on simplexes is over all entries but the last, one on symmetric or triangular
    /// matrices is over the free entries of a triangle, and one on unit vectors or zero sums is over
    /// the surface that they form.
    pub fn constrain(&self, free: &Expr, shape: &[usize]) -> (Expr, Expr) {
        let free = free.broadcast(self.free_len(shape));
        let batch = match self.batch(shape) {
            Ok(batch) if batch.len() > 0 && free.error().is_none() => batch,
            Ok(_) => return (free, 0.0.into()),
            Err(error) => return (error, 0.0.into()),
        };
        let (value, log_jacobian) = match self {
            Self::Real => (free, 0.0.into()),
            Self::Bounded { lower, upper } => interval::bounded(&free, lower, upper),
            Self::Affine { offset, multiplier } => interval::affine(&free, offset, multiplier),
            Self::Ordered => vector::ordered(&free, batch),
            Self::PositiveOrdered => vector::positive_ordered(&free, batch),
            Self::Simplex | Self::ColumnStochastic => vector::simplex(&free, batch),
            Self::UnitVector => vector::unit(&free, batch),
            Self::SumToZeroVector => (vector::zero_sum(&free, batch), 0.0.into()),
            Self::SumToZeroMatrix => (vector::zero_sum_matrix(&free, batch), 0.0.into()),
            Self::RowStochastic => vector::simplex_rows(&free, batch),
            Self::CholeskyCorrelation => factor::correlation_factor(&free, batch),
            Self::CholeskyCovariance => factor::covariance_factor(&free, batch),
            Self::Correlation => factor::correlation(&free, batch),
            Self::Covariance => factor::covariance(&free, batch),
        };
        (value.broadcast(batch.len()), log_jacobian)
    }

    /// The free coordinates of a constant `value` of `shape`. One that breaks the constraint gives an
    /// error, or coordinates that are not finite.
    pub fn unconstrain(&self, value: &Expr, shape: &[usize]) -> Expr {
        let verdict = self.check(value, shape, "it");
        let batch = match self.batch(shape) {
            Ok(batch) if verdict.error().is_none() => batch,
            _ => return verdict,
        };
        match self {
            _ if self.free_len(shape) == 0 => Expr::empty(),
            Self::Real | Self::UnitVector => value.clone(),
            Self::Bounded { lower, upper } => interval::free_of_bounded(value, lower, upper),
            Self::Affine { offset, multiplier } => (value - offset) / multiplier,
            Self::Ordered => vector::free_of_ordered(value, batch),
            Self::PositiveOrdered => vector::steps(value, batch).ln(),
            Self::Simplex | Self::ColumnStochastic => vector::free_of_zero_sum(&value.ln(), batch),
            Self::SumToZeroVector => vector::free_of_zero_sum(value, batch),
            Self::SumToZeroMatrix => vector::free_of_zero_sum_matrix(value, batch),
            Self::RowStochastic => vector::free_of_zero_sum_rows(&value.ln(), batch),
            Self::CholeskyCorrelation => factor::free_of_correlation_factor(value, batch),
            Self::CholeskyCovariance => factor::free_of_covariance_factor(value, batch),
            Self::Correlation => factor::free_of_correlation(value, batch),
            Self::Covariance => {
                factor::free_of_covariance_factor(&factor::factors(value, batch), batch)
            }
        }
    }

    /// The places in storage of the entries that are the same in every value of `shape`.
    pub fn fixed_entries(&self, shape: &[usize]) -> Vec<usize> {
        let Ok(batch) = self.batch(shape) else {
            return Vec::new();
        };
        let fixed = |&(_, (_, row, column)): &(usize, (usize, usize, usize))| match self {
            Self::Simplex | Self::SumToZeroVector | Self::ColumnStochastic => batch.rows == 1,
            Self::RowStochastic => batch.columns == 1,
            Self::SumToZeroMatrix => batch.rows == 1 || batch.columns == 1,
            Self::CholeskyCorrelation => row < column || row == 0,
            Self::CholeskyCovariance => row < column,
            Self::Correlation => row == column,
            _ => false,
        };
        batch
            .places()
            .enumerate()
            .filter(fixed)
            .map(|(place, _)| place)
            .collect()
    }

    /// Constants that no entry can pass, which may be infinite.
    pub fn limits(&self) -> (f64, f64) {
        let (least, greatest) = (f64::NEG_INFINITY, f64::INFINITY);
        match self {
            Self::Bounded { lower, upper } => (
                lower.minimum().value().unwrap_or(least),
                upper.maximum().value().unwrap_or(greatest),
            ),
            Self::PositiveOrdered => (0.0, greatest),
            Self::Simplex | Self::RowStochastic | Self::ColumnStochastic => (0.0, 1.0),
            Self::UnitVector | Self::CholeskyCorrelation | Self::Correlation => (-1.0, 1.0),
            _ => (least, greatest),
        }
    }

    /// What a value is called, with its article.
    fn noun(&self) -> &'static str {
        match self {
            Self::Real | Self::Affine { .. } => "a real number",
            Self::Bounded { .. } => "within its bounds",
            Self::Ordered => "an ordered vector",
            Self::PositiveOrdered => "a positive ordered vector",
            Self::Simplex => "a simplex",
            Self::UnitVector => "a unit vector",
            Self::SumToZeroVector => "a sum-to-zero vector",
            Self::SumToZeroMatrix => "a sum-to-zero matrix",
            Self::RowStochastic => "a row stochastic matrix",
            Self::ColumnStochastic => "a column stochastic matrix",
            Self::CholeskyCorrelation => "the Cholesky factor of a correlation matrix",
            Self::CholeskyCovariance => "a Cholesky factor",
            Self::Correlation => "a correlation matrix",
            Self::Covariance => "a covariance matrix",
        }
    }

    /// `shape` as a batch, or an expression that says why no value has that shape.
    fn batch(&self, shape: &[usize]) -> Result<Batch, Expr> {
        let (array, element) = shape.split_at(shape.len().saturating_sub(self.rank()));
        let count = array
            .iter()
            .fold(1, |count: usize, &size| count.saturating_mul(size));
        let [rows, columns] = [0, 1].map(|axis| element.get(axis).copied().unwrap_or(1));
        let batch = Batch {
            count,
            rows,
            columns,
        };
        let len = batch.len().max(batch.element_len()).max(rows).max(columns);
        let needs = match self {
            _ if len > MAX_LEN => return Err(Expr::invalid(ExprError::TooLong { len })),
            _ if element.len() < self.rank() => {
                ["a length", "a number of rows and of columns"][self.rank() - 1]
            }
            Self::Simplex | Self::UnitVector if rows == 0 && count > 0 => "at least one entry",
            Self::ColumnStochastic if rows == 0 && columns > 0 => "at least one row",
            Self::RowStochastic if columns == 0 && rows > 0 => "at least one column",
            Self::CholeskyCovariance if rows < columns => "no fewer rows than columns",
            Self::CholeskyCorrelation | Self::Correlation | Self::Covariance if rows != columns => {
                "as many rows as columns"
            }
            _ => return Ok(batch),
        };
        Err(invalid(format!(
            "{} needs {needs}, but its sizes are {shape:?}",
            self.noun()
        )))
    }
}

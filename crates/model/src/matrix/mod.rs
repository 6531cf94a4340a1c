//! Matrices of expressions, and linear algebra on them.

mod cholesky;
mod decompose;
mod gp;
mod parts;
mod product;
mod solve;
mod totals;
mod triangular;

use std::ops::{Add, Neg, Sub};

pub use decompose::{Eigen, Qr};
pub use gp::GpKernel;

pub(crate) use cholesky::is_symmetric;
pub(crate) use product::{product_sizes, unrolled_product};

use crate::{Expr, ExprError, MAX_LEN};

/// A matrix whose entries may depend on parameters.
///
/// It is an [`Expr`] read column by column, and behaves as one does: constants are computed at once,
/// a clone is cheap, and a mistake gives a matrix that holds an [`error`](Self::error). Anything
/// that converts to an expression converts to a matrix of one column.
///
/// ```
/// use drawmill_model::{Expr, Matrix};
///
/// let x = Matrix::from_rows([[1.0, 2.0], [1.0, 3.0], [1.0, 5.0]]);
/// let beta = Expr::from([10.0, 2.0]);
/// assert_eq!((&x * &beta).values(), Some(&[14.0, 16.0, 20.0][..]));
/// assert_eq!(x.crossprod().at(1, 1).value(), Some(38.0));
/// assert!((&x * &x).error().is_some());
/// ```
#[derive(Clone, Debug)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    /// As many as `rows * columns`, which is at most `MAX_LEN`, unless they hold an error.
    entries: Expr,
}

impl Matrix {
    /// The matrix with `entries` column by column, or with a single entry repeated.
    pub fn new(rows: usize, columns: usize, entries: impl Into<Expr>) -> Self {
        let (entries, len) = (entries.into(), rows.saturating_mul(columns));
        if len > MAX_LEN {
            return Expr::invalid(ExprError::TooLong { len }).into();
        }
        Self {
            rows,
            columns,
            entries: entries.broadcast(len),
        }
    }

    /// The matrix with these columns. A single number among them is repeated down its column.
    pub fn from_columns(columns: impl IntoIterator<Item: Into<Expr>>) -> Self {
        let columns: Vec<Expr> = columns.into_iter().map(Into::into).collect();
        match Expr::common_len(&columns) {
            Ok(_) if columns.is_empty() => Self::new(0, 0, 0.0),
            Ok(rows) => {
                let entries = Expr::concat(columns.iter().map(|column| column.broadcast(rows)));
                Self::new(rows, columns.len(), entries)
            }
            Err(error) => Expr::invalid(error).into(),
        }
    }

    /// The matrix with these rows, which all have one length.
    pub fn from_rows(rows: impl IntoIterator<Item: Into<Expr>>) -> Self {
        let rows: Vec<Expr> = rows.into_iter().map(Into::into).collect();
        let (count, len) = (rows.len(), rows.first().map_or(0, Expr::len));
        match rows.iter().position(|row| row.len() != len) {
            Some(odd) if rows.iter().all(|row| row.error().is_none()) => {
                let found = rows[odd].len();
                invalid(format!(
                    "row {} of a matrix has {found} entries, but the first has {len}",
                    odd + 1
                ))
                .into()
            }
            _ => Self::new(len, count, Expr::concat(rows)).transpose(),
        }
    }

    /// The matrix with `entry(row, column)` in each place, counted from zero.
    pub fn from_fn<T: Into<Expr>>(
        rows: usize,
        columns: usize,
        mut entry: impl FnMut(usize, usize) -> T,
    ) -> Self {
        Self::build(rows, columns, || {
            Expr::concat(places(rows, columns).map(|(row, column)| entry(row, column).into()))
        })
    }

    /// The square matrix with this diagonal, and zeros elsewhere.
    pub fn from_diagonal(diagonal: impl Into<Expr>) -> Self {
        let diagonal = diagonal.into();
        let size = diagonal.len();
        let source = Expr::concat([diagonal, 0.0.into()]);
        Self::gathered(
            &source,
            size,
            size,
            |row, column| if row == column { row } else { size },
        )
    }

    /// The identity matrix.
    pub fn identity(size: usize) -> Self {
        Self::numbers(size, size, |row, column| f64::from(row == column))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The entries, column by column.
    pub fn entries(&self) -> &Expr {
        &self.entries
    }

    /// The entries, column by column.
    pub fn into_entries(self) -> Expr {
        self.entries
    }

    /// The first mistake made on the way to this matrix.
    pub fn error(&self) -> Option<&ExprError> {
        self.entries.error()
    }

    /// The matrix of this shape whose entries are `function` of these.
    pub fn map(&self, function: impl FnOnce(&Expr) -> Expr) -> Self {
        Self::new(self.rows, self.columns, function(&self.entries))
    }

    /// The matrix whose entries are `function` of those of two matrices of one shape.
    pub fn zip_with(&self, other: &Self, function: impl FnOnce(&Expr, &Expr) -> Expr) -> Self {
        if (self.rows, self.columns) != (other.rows, other.columns) {
            return self.mismatch("be combined entry by entry with", other);
        }
        self.map(|entries| function(entries, &other.entries))
    }

    /// Asks for the entries only if they are within the limit of length.
    fn build(rows: usize, columns: usize, entries: impl FnOnce() -> Expr) -> Self {
        let fits = rows.saturating_mul(columns) <= MAX_LEN;
        Self::new(rows, columns, if fits { entries() } else { Expr::empty() })
    }

    /// The matrix of as many rows as `entries` fill.
    fn of_width(columns: usize, entries: &Expr) -> Self {
        Self::new(entries.len() / columns, columns, entries)
    }

    /// A constant matrix.
    pub(crate) fn numbers(
        rows: usize,
        columns: usize,
        entry: impl Fn(usize, usize) -> f64,
    ) -> Self {
        Self::build(rows, columns, || {
            places(rows, columns)
                .map(|(row, column)| entry(row, column))
                .collect()
        })
    }

    /// The matrix with the entry of `source` at `index(row, column)` in each place.
    pub(crate) fn gathered(
        source: &Expr,
        rows: usize,
        columns: usize,
        index: impl Fn(usize, usize) -> usize,
    ) -> Self {
        Self::build(rows, columns, || match source.error() {
            Some(_) => source.clone(),
            None => {
                source.gather_all(places(rows, columns).map(|(row, column)| index(row, column)))
            }
        })
    }

    /// The error that either matrix holds, or else that this one cannot `verb` the other.
    fn mismatch(&self, verb: &str, other: &Self) -> Self {
        let held = [self, other]
            .into_iter()
            .find(|matrix| matrix.error().is_some());
        held.cloned().unwrap_or_else(|| {
            let (left, right) = (self.describe(), other.describe());
            invalid(format!("a {left} matrix cannot {verb} a {right} one")).into()
        })
    }

    /// `result`, unless this matrix holds an error or is not square, as `what` needs it to be.
    pub(crate) fn if_square<T: From<Expr>>(
        &self,
        what: &str,
        result: impl FnOnce(usize) -> T,
    ) -> T {
        match self.error() {
            Some(_) => self.entries.clone().into(),
            None if self.rows == self.columns => result(self.rows),
            None => invalid(format!(
                "{what} needs a square matrix, not a {} one",
                self.describe()
            ))
            .into(),
        }
    }

    fn describe(&self) -> String {
        format!("{} x {}", self.rows, self.columns)
    }
}

/// An expression that holds an error in words.
pub(crate) fn invalid(message: String) -> Expr {
    Expr::invalid(ExprError::Other(message))
}

/// Each row and column, in storage order.
fn places(rows: usize, columns: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..columns).flat_map(move |column| (0..rows).map(move |row| (row, column)))
}

/// The gradient for one input of an operation, which is worth building only if that can vary.
fn unless_constant(input: &Expr, gradient: impl FnOnce() -> Matrix) -> Expr {
    if input.is_constant() {
        0.0.into()
    } else {
        gradient().entries
    }
}

impl<T: Into<Expr>> From<T> for Matrix {
    fn from(column: T) -> Self {
        let entries = column.into();
        Self {
            rows: entries.len(),
            columns: 1,
            entries,
        }
    }
}

impl From<&Matrix> for Matrix {
    fn from(matrix: &Matrix) -> Self {
        matrix.clone()
    }
}

macro_rules! entrywise {
    ($name:ident, $method:ident, $($left:ty),*) => {$(
        impl<T: std::borrow::Borrow<Matrix>> $name<T> for $left {
            type Output = Matrix;

            fn $method(self, other: T) -> Matrix {
                self.zip_with(other.borrow(), |left, right| left.$method(right))
            }
        }
    )*};
}

entrywise!(Add, add, Matrix, &Matrix);
entrywise!(Sub, sub, Matrix, &Matrix);

impl Neg for &Matrix {
    type Output = Matrix;

    fn neg(self) -> Matrix {
        self.map(|entries| -entries)
    }
}

impl Neg for Matrix {
    type Output = Matrix;

    fn neg(self) -> Matrix {
        -&self
    }
}

//! Distributions of vectors and matrices, and of outcomes that a vector describes.
//!
//! A vector argument is a [`Matrix`] with one column for all observations or one for each, so a plain
//! expression is shared by all. A variate holds its observations one after another, and whatever
//! they share is computed once.

mod categorical;
mod dirichlet;
mod elliptical;
mod lkj;
mod multinomial;
mod ordinal;
mod wishart;

pub use categorical::Categorical;
pub use dirichlet::Dirichlet;
pub use elliptical::{MultiNormal, MultiStudentT};
pub use lkj::Lkj;
pub use multinomial::{DirichletMultinomial, Multinomial};
pub use ordinal::Ordinal;
pub use wishart::Wishart;

use crate::matrix::invalid;
use crate::{Constraint, Domain, Expr, ExprError, Matrix};

/// Vectors of up to this many entries are worked on an entry at a time, across all observations.
const SHORT: usize = 8;

/// The observations in `variate`, each of `size` entries, as columns.
fn observations(variate: &Expr, size: usize, name: &str) -> Matrix {
    match variate.len() {
        0 if size == 0 => Matrix::new(0, 1, variate),
        len if variate.error().is_some() || len.is_multiple_of(size) => {
            Matrix::new(size, len / size.max(1), variate)
        }
        len => invalid(format!(
            "each observation of {name} has {size} entries, but there are {len} in all"
        ))
        .into(),
    }
}

/// The number of observations, given counts that must each be that or one.
fn common_count(counts: &[usize]) -> Result<usize, ExprError> {
    counts.iter().try_fold(1, |left, &right| match right {
        1 => Ok(left),
        _ if left == 1 || left == right => Ok(right),
        _ => Err(ExprError::Other(format!(
            "{left} observations cannot be combined with arguments for {right}"
        ))),
    })
}

/// `matrix` with `count` columns, if it has that many or only one.
fn widen(matrix: &Matrix, count: usize) -> Result<Matrix, ExprError> {
    match matrix.columns() {
        _ if let Some(error) = matrix.error() => Err(error.clone()),
        1 => Ok(Matrix::gathered(
            matrix.entries(),
            matrix.rows(),
            count,
            |row, _| row,
        )),
        columns if columns == count => Ok(matrix.clone()),
        columns => Err(ExprError::Other(format!(
            "{count} observations cannot be combined with arguments for {columns}"
        ))),
    }
}

/// For each observation, the sum of `term` over the entries of two vectors.
fn sum_of_terms(
    left: &Matrix,
    right: &Matrix,
    term: impl Fn(&Expr, &Expr) -> Expr,
) -> Result<Expr, ExprError> {
    let count = common_count(&[left.columns(), right.columns()])?;
    Ok(widen(left, count)?
        .zip_with(&widen(right, count)?, term)
        .column_sums())
}

/// The shape of a value with a vector of `size` entries for each of `count` observations.
fn vectors_shape(size: usize, count: usize) -> Vec<usize> {
    if count == 1 {
        vec![size]
    } else {
        vec![size, count]
    }
}

/// The shape of a value with a number for each of `count` observations.
fn numbers_shape(count: usize) -> Vec<usize> {
    if count == 1 { Vec::new() } else { vec![count] }
}

/// The zero-based category of each outcome, which is data and is counted from one.
fn categories(variate: &Expr, count: usize, name: &str) -> Result<Vec<usize>, ExprError> {
    let domain = Domain::between(1.0, count as f64).whole_numbers();
    let outcomes = variate.require(domain, format!("the outcome of {name}"));
    Ok(known(&outcomes)?
        .iter()
        .map(|&outcome| outcome as usize - 1)
        .collect())
}

/// The term that holds each column of `matrix` to a constraint on vectors.
fn check_columns(constraint: Constraint, matrix: &Matrix, what: &str) -> Expr {
    let shape = [matrix.columns(), matrix.rows()];
    constraint.check(matrix.entries(), &shape[usize::from(shape[0] == 1)..], what)
}

/// The term that holds each column of `matrices`, read as a square matrix, to a constraint.
fn check_squares(constraint: Constraint, matrices: &Matrix, size: usize, what: &str) -> Expr {
    let shape = [matrices.columns(), size, size];
    constraint.check(
        matrices.entries(),
        &shape[usize::from(shape[0] == 1)..],
        what,
    )
}

/// The Cholesky factor of a matrix that `what` names, or the matrix itself if it `is_factor`, and a
/// term that rejects the point where it is no such thing.
fn factor_of(matrix: &Matrix, is_factor: bool, what: &str) -> Result<(Matrix, Expr), ExprError> {
    let shape = [matrix.rows(), matrix.columns()];
    let entries = valid(matrix.if_square(what, |_| matrix.entries().clone()))?;
    if is_factor {
        return Ok((
            matrix.clone(),
            valid(Constraint::CholeskyCovariance.check(&entries, &shape, what))?,
        ));
    }
    let factor = matrix.cholesky();
    if factor.error().is_some() {
        valid(Constraint::Covariance.check(&entries, &shape, what))?;
    }
    Ok((factor, 0.0.into()))
}

/// `expr`, or the error that it holds.
fn valid(expr: Expr) -> Result<Expr, ExprError> {
    expr.error().cloned().map_or(Ok(expr), Err)
}

/// The entries of a constant.
fn known(expr: &Expr) -> Result<&[f64], ExprError> {
    match (expr.values(), expr.error()) {
        (Some(values), _) => Ok(values),
        (_, Some(error)) => Err(error.clone()),
        _ => Err(ExprError::Other(
            "a discrete outcome cannot depend on parameters".into(),
        )),
    }
}

/// A constant matrix with the shape of `model`.
fn like(model: &Matrix, values: &[f64]) -> Matrix {
    model.map(|_| values.into())
}

/// How many observations of `size` entries fill `variate`.
fn count_in(variate: &[f64], size: usize) -> usize {
    variate.len().checked_div(size).unwrap_or(1)
}

/// Copies a constant into `variate`.
fn fill(variate: &mut [f64], values: &Expr) -> Result<(), ExprError> {
    let values = known(values)?;
    if values.len() != variate.len() {
        return Err(ExprError::Lengths {
            left: values.len(),
            right: variate.len(),
        });
    }
    variate.copy_from_slice(values);
    Ok(())
}

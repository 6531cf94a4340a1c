//! Matrices, constraints, multivariate distributions and ODEs.

mod column;
mod constraint;
mod gp;
mod matrix;
mod multivariate;
mod ode;

use drawmill_model::{Expr, Matrix};

use crate::{assert_close, check, compiled, spread};

/// Numbers between -1 and 1 with no pattern that would make a matrix singular.
fn ragged(len: usize) -> Vec<f64> {
    (1..=len)
        .map(|index| libm::sin((index * index) as f64))
        .collect()
}

/// A sum that changes if any entries move.
fn fingerprint(column: &Expr) -> Expr {
    column.dot(
        (1..=column.len())
            .map(|index| (index as f64).sqrt())
            .collect::<Expr>(),
    )
}

/// A positive definite matrix from the first entries of `source`.
fn covariance(source: &Expr, size: usize) -> Matrix {
    Matrix::new(size, size, source.slice(0..size * size))
        .tcrossprod()
        .add_diagonal(0.5)
}

#[track_caller]
fn numbers(column: &Expr) -> Vec<f64> {
    assert_eq!(column.error(), None);
    column.values().unwrap().to_vec()
}

#[track_caller]
fn message(column: &Expr) -> String {
    column.error().unwrap().to_string()
}

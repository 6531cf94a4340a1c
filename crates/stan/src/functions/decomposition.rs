//! Solving, inverting and factoring matrices.

use drawmill_model::{Eigen, Matrix, Qr};

use super::arguments::{check_room, like, matrix, matrix_value, size, square};
use super::operators::{divide_left, divide_right, multiply, solve_left, solve_right};
use super::{Builtin, general};
use crate::error::Result;
use crate::value::Value;

const MATRIX: &[&str] = &["(matrix) -> matrix"];
const TO_REAL: &[&str] = &["(matrix) -> real"];
const LEFT: &[&str] = &["(matrix, vector) -> vector", "(matrix, matrix) -> matrix"];
const RIGHT: &[&str] = &[
    "(row_vector, matrix) -> row_vector",
    "(matrix, matrix) -> matrix",
];
const FACTORS: &[&str] = &["(matrix) -> tuple(matrix, matrix)"];

#[rustfmt::skip]
pub const FUNCTIONS: &[Builtin] = &[
    general("mdivide_left", LEFT, |x| divide_left(&x[0], &x[1])),
    general("mdivide_left_tri_low", LEFT, |x| solve_left(&x[0], &x[1], |a, b| a.solve_lower(b))),
    general("mdivide_left_spd", LEFT, |x| solve_left(&x[0], &x[1], |a, b| a.solve_spd(b))).checked(),
    general("mdivide_right", RIGHT, |x| divide_right(&x[0], &x[1])),
    general("mdivide_right_tri_low", RIGHT, |x| solve_right(&x[0], &x[1], |b, a| b.divide_by_lower(&a))),
    general("mdivide_right_spd", RIGHT, |x| solve_right(&x[0], &x[1], |b, a| a.solve_spd(b.transpose()).transpose())).checked(),

    general("inverse", MATRIX, |x| matrix_value(square(&x[0])?.inverse())),
    general("inverse_spd", MATRIX, |x| matrix_value(square(&x[0])?.inverse_spd())).checked(),
    general("chol2inv", MATRIX, |x| inverse_from_factor(square(&x[0])?)),
    general("determinant", TO_REAL, |x| Value::real(square(&x[0])?.determinant())),
    general("log_determinant", TO_REAL, |x| Value::real(square(&x[0])?.log_determinant())),
    general("log_determinant_spd", TO_REAL, |x| Value::real(square(&x[0])?.log_determinant_spd())).checked(),

    general("cholesky_decompose", MATRIX, |x| matrix_value(square(&x[0])?.cholesky())).checked(),
    general("eigenvalues_sym", &["(matrix) -> vector"], |x| Value::vector(square(&x[0])?.symmetric_eigen().values)).checked(),
    general("eigenvectors_sym", MATRIX, |x| matrix_value(square(&x[0])?.symmetric_eigen().vectors)).checked(),
    general("eigendecompose_sym", &["(matrix) -> tuple(matrix, vector)"], |x| eigendecomposition(square(&x[0])?)).checked(),
    general("qr_thin_Q", MATRIX, |x| matrix_value(matrix(&x[0]).thin_qr().orthogonal)),
    general("qr_thin_R", MATRIX, |x| matrix_value(matrix(&x[0]).thin_qr().triangular)),
    general("qr_thin", FACTORS, |x| factors(matrix(&x[0]).thin_qr())),
    general("qr_Q", MATRIX, |x| matrix_value(full_qr(&x[0])?.orthogonal)),
    general("qr_R", MATRIX, |x| matrix_value(full_qr(&x[0])?.triangular)),
    general("qr", FACTORS, |x| factors(full_qr(&x[0])?)),

    general("matrix_power", &["(matrix, int) -> matrix"], |x| matrix_value(square(&x[0])?.power(size(&x[1])? as u32))),
    general("matrix_exp", MATRIX, |x| exponential(&x[0])),
    general("matrix_exp_multiply", &["(matrix, matrix) -> matrix"], |x| multiply(&exponential(&x[0])?, &x[1])),
    general("scale_matrix_exp_multiply", &["(real, matrix, matrix) -> matrix"],
        |x| multiply(&exponential(&like(&x[1], x[0].column() * x[1].column())?)?, &x[2])),
];

fn exponential(value: &Value) -> Result<Value> {
    matrix_value(square(value)?.exponential())
}

/// The inverse of `factor * factor'`.
fn inverse_from_factor(factor: Matrix) -> Result<Value> {
    matrix_value(
        factor
            .solve_lower(Matrix::identity(factor.rows()))
            .crossprod(),
    )
}

fn eigendecomposition(matrix: Matrix) -> Result<Value> {
    let Eigen { values, vectors } = matrix.symmetric_eigen();
    Ok(Value::Tuple(
        [matrix_value(vectors)?, Value::vector(values)?].into(),
    ))
}

fn factors(
    Qr {
        orthogonal,
        triangular,
    }: Qr,
) -> Result<Value> {
    Ok(Value::Tuple(
        [matrix_value(orthogonal)?, matrix_value(triangular)?].into(),
    ))
}

fn full_qr(value: &Value) -> Result<Qr> {
    let rows = value.shape().sizes[0];
    check_room(rows, rows).map(|()| matrix(value).qr())
}

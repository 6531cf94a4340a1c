//! Products of vectors and matrices, beyond the `*` operator.

use drawmill_model::{Domain, Matrix};

use super::arguments::{check_fit, check_room, common_shape, like, matrix, matrix_value, square};
use super::operators::{multiply, transpose};
use super::{Builtin, general};
use crate::error::Result;
use crate::value::{Element, Value};

/// How far Stan lets an entry of a symmetric matrix lie from its mirror image.
const SYMMETRY_TOLERANCE: f64 = 1e-8;

const MATRIX: &[&str] = &["(matrix) -> matrix"];
const QUAD_FORM: &[&str] = &["(matrix, matrix) -> matrix", "(matrix, vector) -> real"];
const BY_DIAGONAL: &[&str] = &["(matrix, vector|row_vector) -> matrix"];

#[rustfmt::skip]
pub const FUNCTIONS: &[Builtin] = &[
    general("columns_dot_product", &["(V, V) -> row_vector", "(matrix, matrix) -> row_vector"],
        |x| Value::row_vector(entry_products(&x[0], &x[1])?.column_sums())),
    general("rows_dot_product", &["(V, V) -> vector", "(matrix, matrix) -> vector"],
        |x| Value::vector(entry_products(&x[0], &x[1])?.row_sums())),
    general("columns_dot_self", &["(vector|row_vector|matrix) -> row_vector"],
        |x| Value::row_vector(entry_products(&x[0], &x[0])?.column_sums())),
    general("rows_dot_self", &["(vector|row_vector|matrix) -> vector"],
        |x| Value::vector(entry_products(&x[0], &x[0])?.row_sums())),

    general("crossprod", MATRIX, |x| matrix_value(with_room(&x[0], 1)?.crossprod())),
    general("tcrossprod", MATRIX, |x| matrix_value(with_room(&x[0], 0)?.tcrossprod())),
    general("multiply_lower_tri_self_transpose", MATRIX,
        |x| matrix_value(with_room(&x[0], 0)?.lower_triangle().tcrossprod())),

    general("diag_pre_multiply", &["(vector|row_vector, matrix) -> matrix"], |x| scale_rows(&x[1], &x[0])),
    general("diag_post_multiply", BY_DIAGONAL, |x| scale_columns(&x[0], &x[1])),
    general("quad_form_diag", BY_DIAGONAL, |x| scale_rows(&scale_columns(&x[0], &x[1])?, &x[1])),
    general("add_diag", &["(matrix, vector|row_vector|real) -> matrix"], |x| add_diagonal(&x[0], &x[1])),

    general("quad_form", QUAD_FORM, |x| quadratic_form(&x[0], &x[1])),
    general("quad_form_sym", QUAD_FORM, symmetric_quadratic_form).checked(),
    general("trace", &["(matrix) -> real"], |x| Value::real(matrix(&x[0]).diagonal().sum())),
    general("trace_dot", &["(matrix, matrix) -> real"], |x| trace_of_product(&x[0], &x[1])),
    general("trace_quad_form", &["(matrix, matrix|vector) -> real"],
        |x| trace_of_product(&transpose(&x[1])?, &multiply(&x[0], &x[1])?)),
    general("trace_gen_quad_form", &["(matrix, matrix, matrix) -> real"],
        |x| trace_of_product(&x[0], &quadratic_form(&x[1], &x[2])?)),
];

fn entry_products(left: &Value, right: &Value) -> Result<Matrix> {
    let shape = common_shape("this product", &[left.clone(), right.clone()])?;
    Ok(matrix(&Value::new(shape, left.column() * right.column())?))
}

/// A matrix, if a square with the size of its `dimension` is within the limit.
fn with_room(value: &Value, dimension: usize) -> Result<Matrix> {
    let size = value.shape().sizes[dimension];
    check_room(size, size).map(|()| matrix(value))
}

fn scale_rows(value: &Value, scales: &Value) -> Result<Value> {
    check_fit(
        value.shape().sizes[0] == scales.len(),
        scales,
        value,
        "the vector needs one entry for each row",
    )?;
    matrix_value(matrix(value).scale_rows(scales.column()))
}

fn scale_columns(value: &Value, scales: &Value) -> Result<Value> {
    check_fit(
        value.shape().sizes[1] == scales.len(),
        value,
        scales,
        "the vector needs one entry for each column",
    )?;
    matrix_value(matrix(value).scale_columns(scales.column()))
}

fn add_diagonal(value: &Value, diagonal: &Value) -> Result<Value> {
    let (rows, columns) = value.shape().rows_and_columns();
    let fits = diagonal.shape().is_scalar() || diagonal.len() == rows.min(columns);
    check_fit(
        fits,
        value,
        diagonal,
        "the vector must be as long as the diagonal",
    )?;
    matrix_value(matrix(value).add_diagonal(diagonal.column()))
}

/// `outer' * inner * outer`.
fn quadratic_form(inner: &Value, outer: &Value) -> Result<Value> {
    multiply(&transpose(outer)?, &multiply(inner, outer)?)
}

fn symmetric_quadratic_form(arguments: &[Value]) -> Result<Value> {
    let inner = square(&arguments[0])?;
    let allowed = Domain::between(-SYMMETRY_TOLERANCE, SYMMETRY_TOLERANCE);
    let asymmetry = (inner.entries() - inner.transpose().entries())
        .require(allowed, "the asymmetry of the matrix");
    let form = quadratic_form(
        &like(&arguments[0], inner.entries() - 0.5 * asymmetry)?,
        &arguments[1],
    )?;
    match form.shape().element {
        Element::Matrix => like(
            &form,
            0.5 * (form.column() + matrix(&form).transpose().entries()),
        ),
        _ => Ok(form),
    }
}

fn trace_of_product(left: &Value, right: &Value) -> Result<Value> {
    let (first, second) = (matrix(left).transpose(), matrix(right));
    let fits = (first.rows(), first.columns()) == (second.rows(), second.columns());
    check_fit(fits, left, right, "their product must exist and be square")?;
    Value::real(first.entries().dot(second.entries()))
}

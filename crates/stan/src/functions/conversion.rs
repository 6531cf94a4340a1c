//! Functions that put the same entries in another container.

use drawmill_model::Matrix;

use super::arguments::{matrix, matrix_value, size};
use super::{Builtin, general, operators};
use crate::error::{Error, ErrorKind, Result};
use crate::value::{Element, Shape, Value};

const RESHAPE: &[&str] = &[
    "(matrix|vector|row_vector|array[] real, int, int) -> matrix",
    "(matrix|vector|row_vector|array[] real, int, int, int) -> matrix",
];
const TRANSPOSE: &[&str] = &[
    "(matrix) -> matrix",
    "(vector) -> row_vector",
    "(row_vector) -> vector",
];

#[rustfmt::skip]
pub const FUNCTIONS: &[Builtin] = &[
    general("to_vector", &["(matrix|vector|row_vector|array[] real) -> vector"], |x| Value::vector(x[0].column())),
    general("to_row_vector", &["(matrix|vector|row_vector|array[] real) -> row_vector"],
        |x| Value::row_vector(x[0].column())),
    general("to_array_1d", &["(matrix|vector|row_vector) -> array[] real"], |x| Value::real_array(x[0].column())),
    general("to_array_1d", &["(array[...] S) -> array[] S"],
        |x| Value::new(Shape::new(x[0].shape().element, &[x[0].len()]), x[0].column())),
    general("to_array_2d", &["(matrix) -> array[,] real"],
        |x| Value::new(Shape::new(Element::Real, &x[0].shape().sizes), matrix(&x[0]).transpose().into_entries())),
    general("to_matrix", &["(matrix|vector|row_vector) -> matrix"], |x| matrix_value(matrix(&x[0]))),
    general("to_matrix", &["(array[,] real|array[] row_vector) -> matrix"],
        |x| by_rows(&x[0], x[0].shape().sizes[0], x[0].shape().sizes[1])),
    general("to_matrix", RESHAPE, reshape),
    general("transpose", TRANSPOSE, |x| operators::transpose(&x[0])),
];

/// The matrix that takes the entries of `source` row by row.
fn by_rows(source: &Value, rows: usize, columns: usize) -> Result<Value> {
    matrix_value(Matrix::new(columns, rows, source.column()).transpose())
}

fn reshape(arguments: &[Value]) -> Result<Value> {
    let (source, rows, columns) = (&arguments[0], size(&arguments[1])?, size(&arguments[2])?);
    if rows.checked_mul(columns) != Some(source.len()) {
        return Err(Error::new(
            ErrorKind::Size,
            format!(
                "`{}` cannot fill `matrix[{rows}, {columns}]`",
                source.shape()
            ),
        )
        .help("rows times columns must equal the number of entries"));
    }
    match arguments.get(3).map(Value::int).transpose()? {
        Some(0) => by_rows(source, rows, columns),
        _ => Value::matrix(rows, columns, source.column()),
    }
}

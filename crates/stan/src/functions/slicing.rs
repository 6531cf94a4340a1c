//! Functions that take containers apart and join them. Taking costs only as much as is taken.

use std::ops::Range;

use drawmill_model::Expr;

use super::arguments::{
    check_fit, fieldwise, from_matrix, like, matrix, matrix_value, places, size, square,
};
use super::{Builtin, general};
use crate::error::Result;
use crate::value::Element::{self, Matrix, RowVector, Vector};
use crate::value::{Shape, Value};

const END: &[&str] = &["(V, int) -> V", "(array[] T, int) -> array[] T"];
const APPEND_ROW: &[&str] = &[
    "(vector, vector|real) -> vector",
    "(real, vector) -> vector",
    "(matrix|row_vector, matrix|row_vector) -> matrix",
];
const APPEND_COL: &[&str] = &[
    "(row_vector, row_vector|real) -> row_vector",
    "(real, row_vector) -> row_vector",
    "(matrix|vector, matrix|vector) -> matrix",
];

#[rustfmt::skip]
pub const FUNCTIONS: &[Builtin] = &[
    general("head", END, |x| segment(&x[0], 1, size(&x[1])?)),
    general("tail", END, |x| segment(&x[0], x[0].shape().sizes[0] as i64 - i64::from(x[1].int()?) + 1, size(&x[1])?)),
    general("segment", &["(V, int, int) -> V", "(array[] T, int, int) -> array[] T"],
        |x| segment(&x[0], x[1].int()?.into(), size(&x[2])?)),
    general("reverse", &["(V) -> V", "(array[] T) -> array[] T"], |x| fieldwise(&x[0], &reverse)),

    general("col", &["(matrix, int) -> vector"],
        |x| block(Vector, &x[0], [1, x[1].int()?], [x[0].shape().sizes[0], 1])),
    general("row", &["(matrix, int) -> row_vector"],
        |x| block(RowVector, &x[0], [x[1].int()?, 1], [1, x[0].shape().sizes[1]])),
    general("sub_col", &["(matrix, int, int, int) -> vector"],
        |x| block(Vector, &x[0], [x[1].int()?, x[2].int()?], [size(&x[3])?, 1])),
    general("sub_row", &["(matrix, int, int, int) -> row_vector"],
        |x| block(RowVector, &x[0], [x[1].int()?, x[2].int()?], [1, size(&x[3])?])),
    general("block", &["(matrix, int, int, int, int) -> matrix"],
        |x| block(Matrix, &x[0], [x[1].int()?, x[2].int()?], [size(&x[3])?, size(&x[4])?])),
    general("diagonal", &["(matrix) -> vector"], |x| diagonal(&x[0])),
    general("symmetrize_from_lower_tri", &["(matrix) -> matrix"], |x| matrix_value(square(&x[0])?.symmetric_from_lower())),

    general("append_row", APPEND_ROW, |x| append_row(&x[0], &x[1])),
    general("append_col", APPEND_COL, |x| append_col(&x[0], &x[1])),
    general("append_array", &["(array[] T, array[] T) -> array[] T"], |x| append_array(&x[0], &x[1])),
];

/// The number of entries in each element of the first dimension.
fn stride(shape: &Shape) -> usize {
    shape.sizes[1..].iter().product()
}

fn with_first_size(shape: &Shape, size: usize) -> Shape {
    let mut shape = shape.clone();
    shape.sizes[0] = size;
    shape
}

fn segment(container: &Value, first: i64, count: usize) -> Result<Value> {
    let Range { start, end } = places(first, count, container.shape().sizes[0])?;
    fieldwise(container, &|field| {
        let stride = stride(field.shape());
        Value::new(
            with_first_size(field.shape(), count),
            field.slice(start * stride..end * stride),
        )
    })
}

fn reverse(container: &Value) -> Result<Value> {
    let (count, stride) = (container.shape().sizes[0], stride(container.shape()));
    let places: Vec<usize> = (0..count)
        .rev()
        .flat_map(|element| element * stride..(element + 1) * stride)
        .collect();
    like(container, container.pick(&places))
}

/// So many rows and columns of a matrix from a corner that counts from 1.
fn block(element: Element, source: &Value, corner: [i32; 2], counts: [usize; 2]) -> Result<Value> {
    let (height, width) = source.shape().rows_and_columns();
    let rows = places(corner[0].into(), counts[0], height)?;
    let columns = places(corner[1].into(), counts[1], width)?;
    let of_column = |column: usize| column * height + rows.start..column * height + rows.end;
    let entries = match columns.len() {
        1 => source.slice(of_column(columns.start)),
        _ => source.pick(&columns.flat_map(of_column).collect::<Vec<_>>()),
    };
    from_matrix(
        element,
        drawmill_model::Matrix::new(counts[0], counts[1], entries),
    )
}

fn diagonal(source: &Value) -> Result<Value> {
    let (rows, columns) = source.shape().rows_and_columns();
    Value::vector(
        source.pick(
            &(0..rows.min(columns))
                .map(|place| place * (rows + 1))
                .collect::<Vec<_>>(),
        ),
    )
}

fn append_row(top: &Value, bottom: &Value) -> Result<Value> {
    let (upper, lower) = (matrix(top), matrix(bottom));
    check_fit(
        upper.columns() == lower.columns(),
        top,
        bottom,
        "both need the same number of columns",
    )?;
    match top.shape().element {
        Matrix | RowVector => from_matrix(Matrix, upper.above(lower)),
        _ => Value::vector(Expr::concat([top.column(), bottom.column()])),
    }
}

fn append_col(left: &Value, right: &Value) -> Result<Value> {
    let (first, second) = (matrix(left), matrix(right));
    check_fit(
        first.rows() == second.rows(),
        left,
        right,
        "both need the same number of rows",
    )?;
    from_matrix(
        if matches!(left.shape().element, Matrix | Vector) {
            Matrix
        } else {
            RowVector
        },
        first.beside(second),
    )
}

fn append_array(first: &Value, second: &Value) -> Result<Value> {
    if let (Value::Tuple(first), Value::Tuple(second)) = (first, second) {
        let fields = first
            .iter()
            .zip(second.iter())
            .map(|(first, second)| append_array(first, second));
        return fields.collect::<Result<_>>().map(Value::Tuple);
    }
    let (left, right) = (first.shape(), second.shape());
    match (left.sizes[0], right.sizes[0]) {
        (_, 0) => Ok(first.clone()),
        (0, _) => Ok(second.clone()),
        (before, after) => {
            check_fit(
                left.sizes[1..] == right.sizes[1..],
                first,
                second,
                "the elements of both need the same sizes",
            )?;
            Value::new(
                with_first_size(left, before + after),
                Expr::concat([first.column(), second.column()]),
            )
        }
    }
}

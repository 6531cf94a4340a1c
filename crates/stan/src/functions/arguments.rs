//! Reading and checking arguments, and wrapping results.

use std::ops::Range;

use drawmill_model::{Domain, Expr, Matrix};

use crate::error::{Error, ErrorKind, Result};
use crate::value::{Element, Shape, Value, valid};

/// The values of an `int`.
pub const INT_RANGE: Domain = Domain::between(i32::MIN as f64, i32::MAX as f64);

/// The error for two values whose sizes do not fit, with the `rule` that they break.
pub fn mismatch(left: &Value, right: &Value, rule: &str) -> Error {
    Error::new(
        ErrorKind::Size,
        format!(
            "the sizes of `{}` and `{}` do not fit",
            left.shape(),
            right.shape()
        ),
    )
    .help(rule)
}

/// Fails with [`mismatch`] unless the sizes `fit`.
pub fn check_fit(fit: bool, left: &Value, right: &Value, rule: &str) -> Result<()> {
    if fit {
        Ok(())
    } else {
        Err(mismatch(left, right, rule))
    }
}

/// The shape of the result of the elementwise function `name`. Only a scalar stands for any size.
pub fn common_shape(name: &str, arguments: &[Value]) -> Result<Shape> {
    let mut containers = arguments
        .iter()
        .filter(|argument| !argument.shape().is_scalar());
    let Some(mut widest) = containers.next() else {
        return Ok(Shape::new(Element::Real, &[]));
    };
    for other in containers {
        if other.shape().sizes != widest.shape().sizes {
            return Err(mismatch(
                widest,
                other,
                &format!("`{name}` pairs entries, so the sizes must be equal"),
            ));
        }
        if other.shape().element.rank() > widest.shape().element.rank() {
            widest = other;
        }
    }
    Ok(widest.shape().promoted())
}

/// An `int` that is a size or a count.
pub fn size(value: &Value) -> Result<usize> {
    let number = value.int()?;
    usize::try_from(number).map_err(|_| {
        Error::new(ErrorKind::Size, format!("a size cannot be {number}"))
            .help("sizes and counts are 0 or more")
    })
}

/// `count` places from `first`, which counts from 1, as a range from 0 within `available`.
pub fn places(first: i64, count: usize, available: usize) -> Result<Range<usize>> {
    let last = first + count as i64 - 1;
    if first >= 1 && last <= available as i64 {
        return Ok(first as usize - 1..last as usize);
    }
    let asked = if count <= 1 {
        format!("index {first} is")
    } else {
        format!("indices {first} to {last} are")
    };
    Err(Error::new(
        ErrorKind::Size,
        format!("{asked} out of range for size {available}"),
    )
    .help(format!("indices run from 1 to {available}")))
}

/// The entries of a value that must have some.
pub fn non_empty(value: &Value) -> Result<Expr> {
    match value.len() {
        0 => Err(Error::new(
            ErrorKind::Size,
            format!("`{}` has no entries", value.shape()),
        )
        .help("this function needs at least one")),
        _ => Ok(value.column()),
    }
}

/// The numbers in a column, for a function that has no derivative.
pub fn known(column: Expr) -> Result<Vec<f64>> {
    valid(column)?
        .values()
        .map(<[f64]>::to_vec)
        .ok_or_else(Error::not_known)
}

/// A value of the same shape as `model`.
pub fn like(model: &Value, entries: Expr) -> Result<Value> {
    Value::new(model.shape().clone(), entries)
}

/// A scalar of the kind that `container` holds.
pub fn scalar_like(container: &Value, entry: Expr) -> Result<Value> {
    match container.shape().element {
        Element::Int => Value::new(
            Shape::new(Element::Int, &[]),
            entry.require(INT_RANGE, "this integer"),
        ),
        _ => Value::real(entry),
    }
}

/// A vector as one column, a row vector as one row, or a matrix.
pub fn matrix(value: &Value) -> Matrix {
    let (rows, columns) = value.shape().rows_and_columns();
    Matrix::new(rows, columns, value.column())
}

/// A matrix that must be square.
pub fn square(value: &Value) -> Result<Matrix> {
    let (rows, columns) = value.shape().rows_and_columns();
    if rows != columns {
        return Err(Error::new(
            ErrorKind::Size,
            format!("`{}` is not square", value.shape()),
        )
        .help("this function needs as many rows as columns"));
    }
    Ok(matrix(value))
}

/// A vector or row vector, or an array of them, with one column for each.
pub fn vectors(value: &Value) -> Matrix {
    let shape = value.shape();
    Matrix::new(
        shape.element_sizes()[0],
        shape.array_sizes().iter().product(),
        value.column(),
    )
}

/// A matrix as a value of the type `element`, which fits its sizes.
pub fn from_matrix(element: Element, matrix: Matrix) -> Result<Value> {
    let (rows, columns) = (matrix.rows(), matrix.columns());
    let shape = match element {
        Element::Matrix => Shape::new(element, &[rows, columns]),
        Element::Vector | Element::RowVector => Shape::new(element, &[rows * columns]),
        Element::Int | Element::Real => Shape::new(element, &[]),
    };
    Value::new(shape, matrix.into_entries())
}

/// A matrix as a `matrix`.
pub fn matrix_value(matrix: Matrix) -> Result<Value> {
    from_matrix(Element::Matrix, matrix)
}

/// Refuses a result of so many rows and columns before any work goes into it.
pub fn check_room(rows: usize, columns: usize) -> Result<()> {
    Shape::new(Element::Matrix, &[rows, columns])
        .checked_len()
        .map(drop)
}

/// Applies a function of arrays to each field of an array of tuples, which is held as a tuple of arrays.
pub fn fieldwise(value: &Value, apply: &impl Fn(&Value) -> Result<Value>) -> Result<Value> {
    match value {
        Value::Tuple(fields) => fields
            .iter()
            .map(|field| fieldwise(field, apply))
            .collect::<Result<_>>()
            .map(Value::Tuple),
        _ => apply(value),
    }
}

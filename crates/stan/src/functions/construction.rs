//! Functions that make containers from sizes and patterns.

use drawmill_model::{Domain, Expr};

use super::arguments::{check_room, fieldwise, matrix_value, places, size};
use super::{Builtin, general};
use crate::error::{Error, ErrorKind, Result};
use crate::value::Element::{self, Int, Matrix, Real, RowVector, Vector};
use crate::value::{Shape, Sizes, Value, valid};

const TO_INTS: &[&str] = &["(int) -> array[] int"];
const TO_REALS: &[&str] = &["(int) -> array[] real"];
const TO_VECTOR: &[&str] = &["(int) -> vector"];
const TO_ROW: &[&str] = &["(int) -> row_vector"];
const REP_ARRAY: &[&str] = &[
    "(T, int) -> array[] T",
    "(T, int, int) -> array[,] T",
    "(T, int, int, int) -> array[,,] T",
];

#[rustfmt::skip]
pub const FUNCTIONS: &[Builtin] = &[
    general("rep_vector", &["(real, int) -> vector"], |x| filled(Vector, &x[1..], x[0].column())),
    general("rep_row_vector", &["(real, int) -> row_vector"], |x| filled(RowVector, &x[1..], x[0].column())),
    general("rep_matrix", &["(real, int, int) -> matrix"], |x| filled(Matrix, &x[1..], x[0].column())),
    general("rep_matrix", &["(vector|row_vector, int) -> matrix"], |x| repeat_vector(&x[0], size(&x[1])?)),
    general("rep_array", REP_ARRAY, |x| fieldwise(&x[0], &|element| repeat_element(element, &x[1..]))),

    general("zeros_int_array", TO_INTS, |x| filled(Int, x, 0.0)),
    general("zeros_array", TO_REALS, |x| filled(Real, x, 0.0)),
    general("zeros_vector", TO_VECTOR, |x| filled(Vector, x, 0.0)),
    general("zeros_row_vector", TO_ROW, |x| filled(RowVector, x, 0.0)),
    general("ones_int_array", TO_INTS, |x| filled(Int, x, 1.0)),
    general("ones_array", TO_REALS, |x| filled(Real, x, 1.0)),
    general("ones_vector", TO_VECTOR, |x| filled(Vector, x, 1.0)),
    general("ones_row_vector", TO_ROW, |x| filled(RowVector, x, 1.0)),
    general("uniform_simplex", TO_VECTOR,
        |x| filled(Vector, x, 1.0 / x[0].column().require(Domain::POSITIVE, "the size of a simplex"))),

    general("one_hot_int_array", &["(int, int) -> array[] int"], |x| one_hot(Int, x)),
    general("one_hot_array", &["(int, int) -> array[] real"], |x| one_hot(Real, x)),
    general("one_hot_vector", &["(int, int) -> vector"], |x| one_hot(Vector, x)),
    general("one_hot_row_vector", &["(int, int) -> row_vector"], |x| one_hot(RowVector, x)),

    general("linspaced_int_array", &["(int, int, int) -> array[] int"], |x| linspaced(Int, x)),
    general("linspaced_array", &["(int, real, real) -> array[] real"], |x| linspaced(Real, x)),
    general("linspaced_vector", &["(int, real, real) -> vector"], |x| linspaced(Vector, x)),
    general("linspaced_row_vector", &["(int, real, real) -> row_vector"], |x| linspaced(RowVector, x)),

    general("identity_matrix", &["(int) -> matrix"], |x| diagonal_matrix(size(&x[0])?, 1.0.into())),
    general("diag_matrix", &["(vector) -> matrix"], |x| diagonal_matrix(x[0].len(), x[0].column())),
];

fn sizes(arguments: &[Value]) -> Result<Sizes> {
    arguments.iter().map(size).collect()
}

fn filled(element: Element, extents: &[Value], entry: impl Into<Expr>) -> Result<Value> {
    Value::new(Shape::new(element, &sizes(extents)?), entry.into())
}

/// The value of `shape` whose entry at each place in storage is the entry of `source` at `origin(place)`.
fn rearranged(shape: Shape, source: &Value, origin: impl Fn(usize) -> usize) -> Result<Value> {
    let len = shape.checked_len()?;
    match source.len() {
        1 => Value::new(shape, source.column()),
        _ => Value::new(
            shape,
            source.pick(&(0..len).map(origin).collect::<Vec<_>>()),
        ),
    }
}

fn repeat_vector(vector: &Value, copies: usize) -> Result<Value> {
    let len = vector.len();
    match vector.shape().element {
        Vector => rearranged(Shape::new(Matrix, &[len, copies]), vector, |place| {
            place % len
        }),
        _ => rearranged(Shape::new(Matrix, &[copies, len]), vector, |place| {
            place / copies
        }),
    }
}

fn repeat_element(element: &Value, extents: &[Value]) -> Result<Value> {
    let shape = sizes(extents)?
        .iter()
        .rev()
        .fold(element.shape().clone(), |shape, &size| shape.array(size));
    let len = element.len();
    rearranged(shape, element, |place| place % len)
}

fn one_hot(element: Element, arguments: &[Value]) -> Result<Value> {
    let len = size(&arguments[0])?;
    check_room(len, 1)?;
    let hot = places(arguments[1].int()?.into(), 1, len)?.start;
    Value::new(
        Shape::new(element, &[len]),
        (0..len).map(|place| place == hot).collect(),
    )
}

fn linspaced(element: Element, arguments: &[Value]) -> Result<Value> {
    let len = size(&arguments[0])?;
    check_room(len, 1)?;
    let end = |value: &Value| {
        valid(
            value
                .column()
                .require(Domain::FINITE, "an end of the range"),
        )?
        .value()
        .ok_or_else(Error::not_known)
    };
    let (lower, upper) = (end(&arguments[1])?, end(&arguments[2])?);
    if upper < lower {
        return Err(Error::new(
            ErrorKind::Domain,
            format!("the range from {lower} to {upper} runs backwards"),
        )
        .help("give the lower end first, and apply `reverse` to the result"));
    }
    let (width, count) = (upper - lower, len as f64);
    let entry = |place: f64| match element {
        _ if len == 1 => upper,
        // Integers advance in equal whole steps, or else each is repeated equally often.
        Int if width + 1.0 < count => {
            lower + (place / ((count + width) / (width + 1.0)).floor()).floor()
        }
        Int => lower + place * (width / (count - 1.0)).floor(),
        _ if place + 1.0 == count => upper,
        _ => lower + place * (width / (count - 1.0)),
    };
    Value::new(
        Shape::new(element, &[len]),
        (0..len).map(|place| entry(place as f64)).collect(),
    )
}

/// The square matrix that is zero but for its `diagonal`, which has `size` entries or one.
fn diagonal_matrix(size: usize, diagonal: Expr) -> Result<Value> {
    check_room(size, size)?;
    matrix_value(drawmill_model::Matrix::from_diagonal(
        diagonal.broadcast(size),
    ))
}

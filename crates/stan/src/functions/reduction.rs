//! Functions of all the entries of a container: sizes, sums, moments, distances and softmax.

use drawmill_model::{Domain, Expr};

use super::arguments::{INT_RANGE, check_fit, like, non_empty, scalar_like, vectors};
use super::{Builtin, general};
use crate::error::{Error, ErrorKind, Result};
use crate::value::{Element, Value};

const TO_SCALAR: &[&str] = &["(array[] S) -> S", "(vector|row_vector|matrix) -> real"];
const TO_REAL: &[&str] = &["(array[] real|vector|row_vector|matrix) -> real"];
const NORM: &[&str] = &["(array[] real|vector|row_vector) -> real"];
const PAIR: &[&str] = &[
    "(vector|row_vector, vector|row_vector) -> real",
    "(array[] real, array[] real) -> real",
];
const DISTANCE: &[&str] = &[
    "(vector|row_vector, vector|row_vector) -> real",
    "(real, real) -> real",
];
const EXTENT: &[&str] = &["(vector|row_vector|matrix) -> int"];
const EACH_VECTOR: &[&str] = &["(V) -> V", "(array[] V) -> array[] V"];

#[rustfmt::skip]
pub const FUNCTIONS: &[Builtin] = &[
    general("rows", EXTENT, |x| count(x[0].shape().rows_and_columns().0)),
    general("cols", EXTENT, |x| count(x[0].shape().rows_and_columns().1)),
    general("size", &["(array[] T) -> int"], |x| count(x[0].shape().sizes[0])),
    general("size", &["(int|real|vector|row_vector|matrix) -> int"], |x| count(x[0].len())),
    general("num_elements", &["(T) -> int"], |x| count(no_tuple(&x[0])?.len())),
    general("dims", &["(T) -> array[] int"], |x| Value::int_array(no_tuple(&x[0])?.shape().sizes[..].into())),

    general("sum", TO_SCALAR, |x| scalar_like(&x[0], x[0].column().sum())),
    general("prod", TO_SCALAR, |x| scalar_like(&x[0], x[0].column().prod())),
    general("min", TO_SCALAR, |x| extreme(&x[0], f64::INFINITY, Expr::minimum)),
    general("max", TO_SCALAR, |x| extreme(&x[0], f64::NEG_INFINITY, Expr::maximum)),
    general("log_sum_exp", TO_REAL, |x| extreme(&x[0], f64::NEG_INFINITY, Expr::log_sum_exp)),
    general("mean", TO_REAL, |x| Value::real(non_empty(&x[0])?.mean())),
    general("variance", TO_REAL, |x| spread(&x[0], Expr::variance)),
    general("sd", TO_REAL, |x| spread(&x[0], Expr::sd)),

    general("dot_product", PAIR, |x| Value::real(paired(x)?.dot(x[1].column()))),
    general("dot_self", NORM, |x| Value::real(x[0].column().square().sum())),
    general("norm1", NORM, |x| Value::real(x[0].column().abs().sum())),
    general("norm2", NORM, |x| Value::real(x[0].column().square().sum().sqrt())),
    general("squared_distance", DISTANCE, |x| Value::real(squared_distance(x)?)),
    general("distance", DISTANCE, |x| Value::real(squared_distance(x)?.sqrt())),

    general("cumulative_sum", &["(array[] S) -> array[] S", "(V) -> V"], |x| cumulative_sum(&x[0])),
    general("softmax", EACH_VECTOR, |x| each_vector(&x[0], Expr::softmax)),
    general("log_softmax", EACH_VECTOR, |x| each_vector(&x[0], Expr::log_softmax)),
    general("log_mix", &["(reals, reals|array[] vector|array[] row_vector) -> real"], log_mix).checked(),
];

fn count(count: usize) -> Result<Value> {
    Ok(Value::Int(count as i32))
}

fn no_tuple(value: &Value) -> Result<&Value> {
    match value {
        Value::Tuple(_) => Err(Error::new(
            ErrorKind::Unsupported,
            "counting the entries of a tuple is not supported",
        )
        .help("ask about one field, or use `size` for an array of tuples")),
        _ => Ok(value),
    }
}

/// A reduction whose value for no reals is infinite, and for no integers an error.
fn extreme(value: &Value, of_none: f64, reduce: fn(&Expr) -> Expr) -> Result<Value> {
    if value.len() == 0 && value.shape().element != Element::Int {
        return Value::real(of_none);
    }
    scalar_like(value, reduce(&non_empty(value)?))
}

/// Stan defines the spread of one value as 0.
fn spread(value: &Value, reduce: fn(&Expr) -> Expr) -> Result<Value> {
    let column = non_empty(value)?;
    Value::real(if column.len() == 1 {
        Expr::from(0.0)
    } else {
        reduce(&column)
    })
}

/// The first of two arguments that must be equally long.
fn paired(arguments: &[Value]) -> Result<Expr> {
    let (left, right) = (&arguments[0], &arguments[1]);
    check_fit(
        left.len() == right.len(),
        left,
        right,
        "both need the same number of entries",
    )?;
    Ok(left.column())
}

fn squared_distance(arguments: &[Value]) -> Result<Expr> {
    Ok((paired(arguments)? - arguments[1].column()).square().sum())
}

fn cumulative_sum(value: &Value) -> Result<Value> {
    let sums = value.column().cumulative_sum();
    like(
        value,
        if value.shape().element == Element::Int {
            sums.require(INT_RANGE, "this sum of integers")
        } else {
            sums
        },
    )
}

fn each_vector(value: &Value, apply: fn(&Expr) -> Expr) -> Result<Value> {
    if value.len() == 0 {
        return Ok(value.clone());
    }
    let vectors = vectors(value);
    like(
        value,
        Expr::concat((0..vectors.columns()).map(|column| apply(&vectors.column(column)))),
    )
}

/// The log density of a mixture, summed over the observations if there is an array of them.
fn log_mix(arguments: &[Value]) -> Result<Value> {
    let (weights, densities) = (&arguments[0], &arguments[1]);
    let components = densities.shape().sizes.last().copied().unwrap_or(1);
    check_fit(
        weights.len() == components,
        weights,
        densities,
        "each component needs one weight",
    )?;
    let log_weights = non_empty(weights)?
        .require(Domain::PROBABILITY, "a weight of log_mix")
        .ln();
    let weighted = |component: usize| {
        let places: Vec<usize> = (component..densities.len()).step_by(components).collect();
        log_weights.at(component) + densities.pick(&places)
    };
    Value::real(
        (1..components)
            .fold(weighted(0), |total, component| {
                total.ln_add_exp(weighted(component))
            })
            .sum(),
    )
}

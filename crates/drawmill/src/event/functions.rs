//! The operators and functions of events. NaN stands for "undefined" and spreads, except where
//! the other side of `and` or `or` settles the answer.

use std::cmp::Ordering;

use drawmill_math::special;

pub(super) type Unary = fn(f64) -> f64;
pub(super) type Binary = fn(f64, f64) -> f64;

#[derive(Clone, Copy)]
pub(super) enum Function {
    Unary(Unary),
    Binary(Binary),
    /// Combines any number of arguments, among which whole arrays may be.
    Fold(Binary),
    Mean,
}

pub(super) const FUNCTIONS: [(&str, Function); 22] = [
    ("abs", Function::Unary(f64::abs)),
    ("sqrt", Function::Unary(f64::sqrt)),
    ("square", Function::Unary(|x| x * x)),
    ("exp", Function::Unary(libm::exp)),
    ("expm1", Function::Unary(libm::expm1)),
    ("log", Function::Unary(libm::log)),
    ("log1p", Function::Unary(libm::log1p)),
    ("log2", Function::Unary(libm::log2)),
    ("log10", Function::Unary(libm::log10)),
    ("logit", Function::Unary(special::logit)),
    ("inv_logit", Function::Unary(special::inv_logit)),
    ("Phi", Function::Unary(special::normal_cdf)),
    ("sin", Function::Unary(libm::sin)),
    ("cos", Function::Unary(libm::cos)),
    ("floor", Function::Unary(f64::floor)),
    ("ceil", Function::Unary(f64::ceil)),
    ("round", Function::Unary(f64::round)),
    ("pow", Function::Binary(libm::pow)),
    (
        "min",
        Function::Fold(|a, b| if a < b || a.is_nan() { a } else { b }),
    ),
    (
        "max",
        Function::Fold(|a, b| if a > b || a.is_nan() { a } else { b }),
    ),
    ("sum", Function::Fold(add)),
    ("mean", Function::Mean),
];

/// Longer spellings come first, so that `<=` is not read as `<`.
pub(super) const COMPARISONS: [(&str, Binary); 9] = [
    ("<=", |a, b| compare(a, b, Ordering::is_le)),
    (">=", |a, b| compare(a, b, Ordering::is_ge)),
    ("==", |a, b| compare(a, b, Ordering::is_eq)),
    ("!=", |a, b| compare(a, b, Ordering::is_ne)),
    ("<", |a, b| compare(a, b, Ordering::is_lt)),
    (">", |a, b| compare(a, b, Ordering::is_gt)),
    ("=", |a, b| compare(a, b, Ordering::is_eq)),
    ("≤", |a, b| compare(a, b, Ordering::is_le)),
    ("≥", |a, b| compare(a, b, Ordering::is_ge)),
];
pub(super) const DISJUNCTIONS: [(&str, Binary); 3] = [("or", or), ("||", or), ("|", or)];
pub(super) const CONJUNCTIONS: [(&str, Binary); 3] = [("and", and), ("&&", and), ("&", and)];
pub(super) const SUMS: [(&str, Binary); 2] = [("+", add), ("-", |a, b| a - b)];
pub(super) const PRODUCTS: [(&str, Binary); 2] = [("*", |a, b| a * b), ("/", divide)];

fn compare(left: f64, right: f64, holds: fn(Ordering) -> bool) -> f64 {
    (left.partial_cmp(&right)).map_or(f64::NAN, |order| holds(order).into())
}

pub(super) fn add(left: f64, right: f64) -> f64 {
    left + right
}

pub(super) fn divide(left: f64, right: f64) -> f64 {
    left / right
}

pub(super) fn not(condition: f64) -> f64 {
    1.0 - condition
}

pub(super) fn and(left: f64, right: f64) -> f64 {
    if left == 0.0 || right == 0.0 {
        0.0
    } else {
        left * right
    }
}

fn or(left: f64, right: f64) -> f64 {
    not(and(not(left), not(right)))
}

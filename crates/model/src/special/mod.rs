//! Special and trigonometric functions of expressions, each with its derivative rule.

mod bessel;
mod elementary;
mod gamma;
mod incomplete;
mod normal;
#[cfg(test)]
mod tests;
mod trigonometric;

use crate::{Expr, ExprError};

/// The derivative rule of a function that is itself only ever a derivative.
fn no_second_derivative(_: &[Expr], _: &Expr, _: usize) -> Expr {
    Expr::invalid(ExprError::Other(
        "the second derivative of this special function is not available".into(),
    ))
}

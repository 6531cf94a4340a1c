//! Rewrites that do less work for the same value.

mod affine;
mod least_squares;
mod partition;
mod repeated_rows;

use crate::Expr;

/// Shorter columns cost too little to be worth folding.
const MIN_ROWS: usize = 16;

/// An expression equal to `expr` but for rounding, and cheaper to evaluate.
///
/// [`Model::new`](crate::Model::new) applies this to the log density before differentiating it.
pub fn optimize(expr: &Expr) -> Expr {
    repeated_rows::fold(&least_squares::fold(expr))
}

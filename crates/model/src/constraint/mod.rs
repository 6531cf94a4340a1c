//! The sets that parameters live in, and the maps to them from free coordinates.

use crate::Expr;

/// The set that a parameter's values lie in.
#[derive(Clone, Debug)]
pub enum Constraint {
    /// Each entry is any real number.
    Real,
    /// Each entry lies between bounds, which may be infinite and may depend on other parameters.
    Bounded {
        /// The lower bound, for all entries or for each.
        lower: Expr,
        /// The upper bound, for all entries or for each.
        upper: Expr,
    },
}

impl Constraint {
    /// The number of free coordinates in a value of `shape`.
    pub fn free_len(&self, shape: &[usize]) -> usize {
        shape.iter().product()
    }

    /// The value of `shape` at the `free` coordinates, column-major, and the log Jacobian.
    pub fn constrain(&self, free: &Expr, _shape: &[usize]) -> (Expr, Expr) {
        let Self::Bounded { lower, upper } = self else {
            return (free.clone(), 0.0.into());
        };
        match (lower.value(), upper.value()) {
            (Some(f64::NEG_INFINITY), Some(f64::INFINITY)) => (free.clone(), 0.0.into()),
            (_, Some(f64::INFINITY)) => (lower + free.exp(), free.sum()),
            (Some(f64::NEG_INFINITY), _) => (upper - free.exp(), free.sum()),
            _ => {
                let (width, share) = (upper - lower, free.inv_logit());
                (
                    lower + &width * &share,
                    (width.ln() + share.ln() + share.ln_1m()).sum(),
                )
            }
        }
    }

    /// The free coordinates of a constant `value` of `shape`.
    pub fn unconstrain(&self, value: &Expr, _shape: &[usize]) -> Expr {
        let Self::Bounded { lower, upper } = self else {
            return value.clone();
        };
        match (lower.value(), upper.value()) {
            (Some(f64::NEG_INFINITY), Some(f64::INFINITY)) => value.clone(),
            (_, Some(f64::INFINITY)) => (value - lower).ln(),
            (Some(f64::NEG_INFINITY), _) => (upper - value).ln(),
            _ => (value - lower).ln() - (upper - value).ln(),
        }
    }
}

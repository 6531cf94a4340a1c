//! Mistakes in an expression.

use super::{Domain, MAX_LEN};

/// Why an [`Expr`](super::Expr) has no value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ExprError {
    /// Two columns that must have one length do not.
    #[error("a column of {left} values cannot be combined with one of {right}")]
    Lengths {
        /// The length of one.
        left: usize,
        /// The length of the other.
        right: usize,
    },
    /// An index lies past the end.
    #[error("index {index} is out of range for {len} values, which are counted from 0")]
    Index {
        /// The index, counted from zero.
        index: usize,
        /// The length of the column.
        len: usize,
    },
    /// A value lies outside the set that its use allows.
    #[error("{what} is {}{}, but must be {domain}", number(*value), in_row(*row))]
    Domain {
        /// The value's part, such as "the scale of normal".
        what: String,
        /// The value at fault.
        value: f64,
        /// Its place, counted from zero, if it is one of several.
        row: Option<usize>,
        /// What is allowed.
        domain: Domain,
    },
    /// A column is longer than [`MAX_LEN`].
    #[error("a column of {len} values is past the limit of {MAX_LEN}")]
    TooLong {
        /// Its length.
        len: usize,
    },
    /// An expression depends on a variable that has no value.
    #[error("the expression depends on a parameter of another model")]
    Unbound,
    /// Anything else, in words.
    #[error("{0}")]
    Other(String),
}

/// A number in a message, with all its digits, and with an exponent if it is extreme.
pub fn number(value: f64) -> String {
    if value == 0.0 || (1e-5..1e16).contains(&value.abs()) {
        format!("{value}")
    } else {
        format!("{value:e}")
    }
}

pub(crate) fn in_row(row: Option<usize>) -> String {
    row.map(|row| format!(" in row {}", row + 1))
        .unwrap_or_default()
}

//! Scalar special functions.

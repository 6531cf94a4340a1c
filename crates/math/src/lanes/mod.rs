//! Arithmetic that is written once for a scalar and for a vector register.

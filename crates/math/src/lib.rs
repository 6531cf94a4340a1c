//! Vector dispatch, special functions and small dense kernels for drawmill.
//!
//! Every function gives the same bits on every processor.

pub mod dense;
pub mod lanes;
pub mod special;
pub mod vector;

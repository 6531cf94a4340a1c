//! The change of variables for hierarchies.

mod map;
pub mod models;
mod runs;

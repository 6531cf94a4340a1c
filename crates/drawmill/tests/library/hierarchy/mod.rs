//! The change of variables for hierarchies.

mod map;
mod models;
mod runs;

//! One module for each group of commands, and what they share.

mod questions;
mod saved;

pub use saved::{export, summary};

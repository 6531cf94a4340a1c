//! One module for each group of commands, and what they share.

mod questions;
mod saved;
mod stan;
mod validate;

pub use saved::{export, summary};
pub use stan::{calibrate, log_density, sample};
pub use validate::validate;

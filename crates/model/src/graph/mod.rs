//! Passes over a whole graph of expressions. None of them recurses.

mod gradient;
mod listing;
mod plain;

pub use gradient::gradient;
pub use plain::{evaluate, explain};

pub(crate) use listing::Listing;

//! Passes over a whole graph of expressions. None of them recurses.

mod gradient;
mod listing;
mod nan;
mod origins;
mod plain;
mod rewrite;

pub use gradient::gradient;
pub use nan::shows_in;
pub use origins::{Origin, origins};
pub use plain::{evaluate, explain};

pub use rewrite::substitute;

pub(crate) use listing::{Line, Listing};
pub(crate) use rewrite::Rewrite;

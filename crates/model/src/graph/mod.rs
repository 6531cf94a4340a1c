//! Passes over a whole graph of expressions. None of them recurses.

mod gradient;
mod listing;
mod nan;
mod origins;
mod plain;
mod rewrite;
mod summands;
mod wiring;

pub use gradient::gradient;
pub use nan::shows_in;
pub use origins::{Origin, origins};
pub use plain::{evaluate, explain};

pub use rewrite::substitute;
pub use summands::summands;
pub use wiring::{Wiring, reads};

pub(crate) use listing::{Line, Listing};
pub(crate) use rewrite::Rewrite;

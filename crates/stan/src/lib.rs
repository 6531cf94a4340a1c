//! Stan programs as drawmill models.

mod check;
mod error;
mod functions;
mod source;
mod syntax;
mod value;

pub use error::{Error, ErrorKind};
pub use source::Location;

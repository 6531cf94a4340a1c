//! Stan programs as drawmill models.
//!
//! A [`Program`] is parsed and checked once. With [`Data`] it makes a model, as often as needed, with no C++ compile.
//!
//! ```
//! use drawmill_model::LogDensity;
//! use drawmill_stan::{Data, Program};
//!
//! let program = Program::from_text(
//!     "mean.stan",
//!     "data { int N; vector[N] y; }
//!      parameters { real mu; }
//!      model { y ~ normal(mu, 1); }",
//! )?;
//! let model = program.model(Data::new().insert("N", 2.0).insert("y", vec![1.0, 4.0]))?;
//!
//! let mut gradient = [0.0];
//! model.density().log_density_and_gradient(&[2.0], &mut gradient);
//! assert_eq!(gradient, [1.0]);
//! # Ok::<(), drawmill_stan::Error>(())
//! ```

mod check;
mod error;
mod functions;
mod lower;
mod program;
mod source;
mod syntax;
mod value;

pub use drawmill_formats::Data;
pub use error::{Error, ErrorKind};
pub use lower::NewData;
pub use program::{Posterior, Program};
pub use source::Location;

/// A fuzzer gets limits on size and work that are this many times smaller, so that it can test what lies past them.
#[allow(unexpected_cfgs, reason = "cargo-fuzz sets it")]
const LIMIT_DIVISOR: usize = if cfg!(fuzzing) { 4096 } else { 1 };

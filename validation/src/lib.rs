//! Checks of drawmill's samplers against exact posteriors, with a stated false-alarm rate and
//! stated power.
//!
//! [`run`] makes every check and returns a [`Report`]. [`check_kernel`] puts a kernel of your own
//! through the exact-start checks. Both reach the engine through its public interfaces alone.
//!
//! ```no_run
//! use drawmill_validation::{Depth, run};
//!
//! let report = run(Depth::Quick, 1);
//! println!("{report}");
//! assert!(report.passed);
//! ```

mod alarms;
mod coverage;
mod depth;
mod estimates;
mod exact_starts;
mod fits;
mod kernels;
mod large_samples;
mod level;
mod marginal;
mod moments;
mod page;
#[cfg(test)]
mod planted_faults;
mod power;
mod replicate;
mod report;
mod suite;
mod targets;
mod text;
mod wording;

pub use depth::Depth;
pub use power::Power;
pub use report::{Check, Comparison, Layer, Reading, Report};
pub use suite::{check_kernel, run};
pub use targets::conjugate::WAGES;

/// Anything that stops a check from being made, which fails that check.
type Failure = Box<dyn std::error::Error + Send + Sync>;

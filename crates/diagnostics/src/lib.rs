//! R-hat, effective sample size, estimates and credible sets for MCMC draws.
//!
//! Nothing here knows where the draws came from: each chain is a slice of numbers. [`Draws`] answers
//! questions about one variable, and [`summarize`] describes many at once and gives a [`Verdict`].
//! The estimators are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), and every
//! result has the same bits on any processor and at any thread count.
//!
//! ```
//! use drawmill_diagnostics::{Draws, Variable, summarize};
//!
//! // Two chains that never met.
//! let low: Vec<f64> = (0..500).map(|i| f64::from(i * 37 % 101)).collect();
//! let high: Vec<f64> = low.iter().map(|x| x + 200.0).collect();
//!
//! let draws = Draws::new(&[&low, &high])?;
//! assert!(draws.rhat()? > 1.5);
//!
//! let summary = summarize(&[Variable::parameter("theta", [&low, &high])], &[], 0.95)?;
//! assert!(!summary.verdict.passed());
//! println!("{summary}");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod autocovariance;
mod convergence;
mod digits;
mod draws;
mod error;
mod ess;
mod estimate;
mod highest_density;
mod judge;
mod leave_out;
mod order;
mod pareto;
mod ranks;
mod split;
mod summarizer;
mod summary;
mod table;
pub mod text;
mod transitions;
mod valleys;
mod verdict;

pub use convergence::{Convergence, MAX_RHAT, MIN_ESS};
pub use draws::{Bounds, Draws};
pub use error::{Error, Undefined};
pub use estimate::{Estimate, probability};
pub use leave_out::{LeftOut, leave_out};
pub use pareto::{Smoothed, pareto_smooth, pareto_threshold, relative_efficiency};
pub use ranks::rank_normalised;
pub use summarizer::{Summarizer, summarize};
pub use summary::{Role, Summary, Variable, VariableSummary};
pub use table::Table;
pub use transitions::{MIN_EBFMI, Transitions, ebfmi};
pub use verdict::{Problem, ProblemKind, Verdict};

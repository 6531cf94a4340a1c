//! Metropolis, HMC and NUTS with pooled warm-up and parallel chains.
//!
//! A [`Run`] starts several chains, tunes them together, freezes the tuning and then hands out as
//! many draws as it is asked for. One seed gives the same bits at any thread count, however the
//! draws are divided among calls.
//!
//! ```
//! use drawmill_model::LogDensity;
//! use drawmill_samplers::{Run, Settings};
//!
//! /// The logarithm of a Gamma(3, 1) variable.
//! #[derive(Clone)]
//! struct LogGamma;
//!
//! impl LogDensity for LogGamma {
//!     fn dimension(&self) -> usize {
//!         1
//!     }
//!
//!     fn log_density(&mut self, x: &[f64]) -> f64 {
//!         3.0 * x[0] - x[0].exp()
//!     }
//!
//!     fn log_density_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> Option<f64> {
//!         gradient[0] = 3.0 - x[0].exp();
//!         Some(self.log_density(x))
//!     }
//! }
//!
//! let mut run = Run::new(&LogGamma, Settings::default())?;
//! let draws = run.draw(1000, &())?;
//! let values = draws.chains.iter().flat_map(|chain| &chain.positions);
//! let mean = values.map(|x| x.exp()).sum::<f64>() / 4000.0;
//! assert!((mean - 3.0).abs() < 0.3);
//! # Ok::<(), drawmill_samplers::Error>(())
//! ```
//!
//! The kernels are public too, behind the [`Kernel`] trait. [`FrozenChain`] steps one with a given
//! [`Metric`] from a given point.

mod cost;
mod error;
mod kernel;
mod linalg;
mod metric;
mod random;
mod run;
mod settings;
mod warmup;
mod whitened;

pub use error::Error;
pub use kernel::{
    FrozenChain, Hmc, Kernel, MetropolisHastings, Mixture, Nuts, Point, Proposal, RandomWalk,
    Refinement, SplitHmc, Stop, Transition, UTurn,
};
pub use metric::{Metric, MetricKind};
pub use random::{ChainRng, Choices, standard_normal, streams};
pub use run::{
    ChainDraws, Draws, NanReport, Observer, Outcome, Phase, Progress, Run, RunState, panic_message,
};
pub use settings::{Sampler, Settings};
pub use warmup::{Ascent, Method, Summit, Tuning, ascend, ascend_until_level};

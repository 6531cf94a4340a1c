//! Markov kernels. None of them adapts: warm-up wraps them.

#[cfg(test)]
mod exactness;
mod frozen;
mod hmc;
mod integrator;
mod metropolis;
mod mixture;
mod nuts;
mod span;

use drawmill_model::LogDensity;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::{ChainRng, Error};

pub use frozen::FrozenChain;
pub use hmc::{Hmc, SplitHmc};
pub use integrator::Refinement;
pub(crate) use integrator::single_step_energy_error;
pub use metropolis::{MetropolisHastings, Proposal, RandomWalk};
pub use mixture::Mixture;
pub use nuts::{Nuts, Stop};
pub use span::UTurn;

/// A rule for moving a point that leaves the density invariant.
///
/// The built-in kernels suit a density of about unit scale. [`FrozenChain`] and
/// [`Run`](crate::Run) hand them one by way of a [`Metric`](crate::Metric).
pub trait Kernel {
    /// Whether [`step`](Self::step) reads and maintains [`Point::gradient`].
    fn uses_gradient(&self) -> bool;

    /// Replaces `point` with the next state of the chain, which may be the same one.
    ///
    /// What happens must depend on the arguments and on fixed settings alone.
    fn step(
        &mut self,
        density: &mut dyn LogDensity,
        point: &mut Point,
        rng: &mut ChainRng,
    ) -> Transition;
}

impl<K: Kernel + ?Sized> Kernel for Box<K> {
    fn uses_gradient(&self) -> bool {
        (**self).uses_gradient()
    }

    fn step(
        &mut self,
        density: &mut dyn LogDensity,
        point: &mut Point,
        rng: &mut ChainRng,
    ) -> Transition {
        (**self).step(density, point, rng)
    }
}

/// A position with the density's value and slope there.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// The coordinates.
    pub position: Vec<f64>,
    /// The log density at the position.
    pub log_density: f64,
    /// Its gradient. Kernels that use none leave this as it is.
    pub gradient: Vec<f64>,
}

impl Point {
    /// Evaluates the density at `position`, and its gradient too if `with_gradient`.
    pub fn new(
        density: &mut dyn LogDensity,
        position: &[f64],
        with_gradient: bool,
    ) -> Result<Self, Error> {
        Error::require_length("the position", position.len(), density.dimension())?;
        let mut point = Self::zeros(position.len());
        point.position.copy_from_slice(position);
        point.evaluate(density, with_gradient)?;
        Ok(point)
    }

    /// The same with the gradient, if a chain can stand there.
    pub fn finite(density: &mut dyn LogDensity, position: &[f64]) -> Option<Self> {
        Self::new(density, position, true)
            .ok()
            .filter(Self::is_finite)
    }

    pub(crate) fn zeros(dimension: usize) -> Self {
        Self {
            position: vec![0.0; dimension],
            log_density: 0.0,
            gradient: vec![0.0; dimension],
        }
    }

    pub(crate) fn evaluate(
        &mut self,
        density: &mut dyn LogDensity,
        with_gradient: bool,
    ) -> Result<(), Error> {
        self.log_density = if with_gradient {
            density
                .log_density_and_gradient(&self.position, &mut self.gradient)
                .ok_or(Error::NoGradient)?
        } else {
            density.log_density(&self.position)
        };
        Ok(())
    }

    /// Whether a chain can stand here.
    pub fn is_finite(&self) -> bool {
        self.log_density.is_finite() && self.gradient.iter().all(|slope| slope.is_finite())
    }

    #[inline]
    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.position.copy_from_slice(&other.position);
        self.gradient.copy_from_slice(&other.gradient);
        self.log_density = other.log_density;
    }
}

/// What happened in one step of a chain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Transition {
    /// The log density at the new state.
    pub log_density: f64,
    /// The probability of accepting the proposal; for NUTS, its mean over the orbit.
    pub accept_stat: f64,
    /// The size of the step before jitter, or of the proposal, in whitened coordinates.
    pub step_size: f64,
    /// How many times NUTS doubled its orbit; 0 for other kernels.
    pub tree_depth: u32,
    /// The leapfrog steps taken, trial ones included; 0 for Metropolis.
    pub leapfrog_count: u32,
    /// Whether the integrator blew up, so that part of the posterior may be out of reach.
    pub divergent: bool,
    /// The Hamiltonian at the new state; minus the log density for Metropolis.
    pub energy: f64,
    /// Whether a step landed where the density is zero or NaN and was rejected.
    pub zero_density: bool,
}

/// `min(1, exp(log_ratio))`, and 0 for NaN. Every Metropolis correction goes through here.
#[inline]
fn acceptance(log_ratio: f64) -> f64 {
    if log_ratio >= 0.0 {
        1.0
    } else if log_ratio < 0.0 {
        libm::exp(log_ratio)
    } else {
        0.0
    }
}

/// A uniform draw within `share` of `size`.
#[inline]
fn jittered(size: f64, share: f64, rng: &mut ChainRng) -> f64 {
    size * (1.0 + share * (2.0 * rng.random::<f64>() - 1.0))
}

/// Whether a log density means that the density is zero: negative infinity or NaN.
#[inline]
fn is_zero_density(log_density: f64) -> bool {
    !(log_density > f64::NEG_INFINITY)
}

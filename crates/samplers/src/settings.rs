//! What a caller may ask of a run.

use drawmill_model::LogDensity;
use serde::{Deserialize, Serialize};

use crate::{Error, Nuts};

/// More chains than this is surely a mistake, and each one clones the density.
const MAX_CHAINS: usize = 10_000;

/// The family of kernels that a run uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sampler {
    /// Split HMC mixed with NUTS if the posterior is nearly normal, NUTS if it is not, and
    /// Metropolis if the density has no gradient.
    #[default]
    Auto,
    /// The no-U-turn sampler.
    Nuts,
    /// Hamiltonian Monte Carlo, with a length learnt from NUTS during warm-up.
    Hmc,
    /// Random-walk Metropolis, which never asks for a gradient.
    Metropolis,
}

/// The settings of a [`Run`](crate::Run). The defaults suit nearly every posterior.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The family of kernels.
    pub sampler: Sampler,
    /// The number of chains, from 1 to 10,000.
    pub chains: usize,
    /// The seed of every chain's stream.
    pub seed: u64,
    /// The exact number of warm-up iterations, or `None` to end when the tuning has settled.
    pub warmup: Option<usize>,
    /// Where chains start, in the density's coordinates: no entry, one for all chains, or one for
    /// each. A coordinate that is `None` is drawn at random.
    pub starts: Vec<Vec<Option<f64>>>,
    /// The first step size. Warm-up adapts it; without warm-up it is the step of every draw.
    pub step_size: Option<f64>,
    /// NUTS takes at most `2^max_depth - 1` steps a transition, and HMC about as many.
    pub max_depth: u32,
    /// The mean acceptance that the step is tuned to. By default this is 0.8 with gradients, raised
    /// if warm-up sees divergences, and from 0.44 down to 0.234 by dimension for Metropolis.
    pub target_acceptance: Option<f64>,
    /// Roughly how many scalar operations, at four to the nanosecond, one gradient takes. It is
    /// weighed against the cost of a richer metric and of waking other threads.
    pub gradient_cost: Option<f64>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            sampler: Sampler::Auto,
            chains: 4,
            seed: 0,
            warmup: None,
            starts: Vec::new(),
            step_size: None,
            max_depth: Nuts::DEFAULT_MAX_DEPTH,
            target_acceptance: None,
            gradient_cost: None,
        }
    }
}

impl Settings {
    pub(crate) fn validate(&self, density: &dyn LogDensity) -> Result<(), Error> {
        let holds = (1..=MAX_CHAINS).contains(&self.chains);
        let range = format_args!("from 1 to {MAX_CHAINS}");
        Error::require(holds, "the number of chains", self.chains, range)?;
        Nuts::new(self.step_size.unwrap_or(1.0))?.with_max_depth(self.max_depth)?;
        if let Some(target) = self.target_acceptance {
            let holds = target > 0.0 && target < 1.0;
            Error::require(holds, "the target acceptance", target, "between 0 and 1")?;
        }
        if let Some(cost) = self.gradient_cost {
            let holds = cost >= 0.0 && cost.is_finite();
            Error::require(holds, "the gradient's cost", cost, "finite and at least 0")?;
        }
        self.validate_starts(density)
    }

    fn validate_starts(&self, density: &dyn LogDensity) -> Result<(), Error> {
        let count = self.starts.len();
        let allowed = format_args!("0, 1 or the number of chains, {}", self.chains);
        let holds = count <= 1 || count == self.chains;
        Error::require(holds, "the number of starts", count, allowed)?;
        for (chain, start) in self.starts.iter().enumerate() {
            Error::require_length("a start", start.len(), density.dimension())?;
            for (index, value) in start.iter().enumerate() {
                if let Some(value) = value.filter(|value| !value.is_finite()) {
                    return Err(Error::BadStart {
                        chain,
                        coordinate: Some(index),
                        cause: format!("`{}` is {value}", density.coordinate_name(index)),
                    });
                }
            }
        }
        Ok(())
    }

    /// The given coordinates of a chain's start; empty if there are none.
    pub(crate) fn start(&self, chain: usize) -> &[Option<f64>] {
        let start = self.starts.get(chain).or(self.starts.first());
        start.map_or(&[], Vec::as_slice)
    }
}

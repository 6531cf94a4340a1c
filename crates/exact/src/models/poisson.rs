//! Counts of events at one rate.

use crate::special::ln_gamma_kernel;
use crate::{Error, Gamma, Law};

/// Poisson counts under a gamma prior on their rate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GammaPoisson {
    posterior: Gamma,
    log_evidence: f64,
}

impl GammaPoisson {
    /// The model after `counts`, of which there may be none.
    pub fn new(prior: Gamma, counts: &[u64]) -> Result<Self, Error> {
        let total: f64 = counts.iter().map(|&count| count as f64).sum();
        let posterior = Gamma::new(prior.shape + total, prior.rate + counts.len() as f64)?;
        let rate = posterior.mean();
        let log_poisson = |&count: &u64| ln_gamma_kernel(count as f64 + 1.0, rate) - rate.ln();
        let likelihood: f64 = counts.iter().map(log_poisson).sum();
        Ok(Self {
            posterior,
            log_evidence: likelihood + prior.log_density(rate) - posterior.log_density(rate),
        })
    }

    /// The posterior of the rate.
    pub fn posterior(&self) -> Gamma {
        self.posterior
    }

    /// The log of the marginal likelihood of the counts.
    pub fn log_evidence(&self) -> f64 {
        self.log_evidence
    }
}

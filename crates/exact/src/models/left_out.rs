//! The density of each observation given all the others.
//!
//! It is the evidence of that observation alone, under the posterior with its own share taken back out.

use crate::{Error, Gamma, GammaPoisson, Law, Normal, NormalNormal};

impl NormalNormal {
    /// For each observation of [`new`](Self::new), the log of its predictive density given the others.
    pub fn leave_one_out(
        prior: Normal,
        sigma: f64,
        observations: &[f64],
    ) -> Result<Vec<f64>, Error> {
        let mean = Self::new(prior, sigma, observations)?.posterior().mean();
        // What the prior and the others are worth, in observations.
        let weight = (sigma / prior.sd()).powi(2) + (observations.len() as f64 - 1.0);
        let density = |&observation: &f64| {
            let others = Normal::new(mean + (mean - observation) / weight, sigma / weight.sqrt())?;
            Ok(Self::new(others, sigma, &[observation])?.log_evidence())
        };
        observations.iter().map(density).collect()
    }
}

impl GammaPoisson {
    /// For each count of [`new`](Self::new), the log of its predictive probability given the others.
    pub fn leave_one_out(prior: Gamma, counts: &[u64]) -> Result<Vec<f64>, Error> {
        let total: f64 = counts.iter().map(|&count| count as f64).sum();
        let rate = prior.rate + (counts.len() as f64 - 1.0);
        let probability = |&count: &u64| {
            let others = Gamma::new(prior.shape + (total - count as f64), rate)?;
            Ok(Self::new(others, &[count])?.log_evidence())
        };
        counts.iter().map(probability).collect()
    }
}

//! Counts in two categories, and in several.

use crate::special::ln_beta_kernel;
use crate::{Beta, Error, error};

/// Successes in a number of trials, under a Beta prior on the chance of success.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BetaBinomial {
    prior: Beta,
    posterior: Beta,
    successes: u64,
    trials: u64,
}

impl BetaBinomial {
    /// The model after `successes` in `trials`, either of which may be 0.
    pub fn new(prior: Beta, successes: u64, trials: u64) -> Result<Self, Error> {
        let allowed = "at most the number of trials";
        error::require(
            successes <= trials,
            "the number of successes",
            successes as f64,
            allowed,
        )?;
        let failures = trials - successes;
        Ok(Self {
            prior,
            posterior: Beta::new(prior.a + successes as f64, prior.b + failures as f64)?,
            successes,
            trials,
        })
    }

    /// The posterior of the chance of success.
    pub fn posterior(&self) -> Beta {
        self.posterior
    }

    /// The log of the marginal likelihood of the count, binomial coefficient included.
    pub fn log_evidence(&self) -> f64 {
        log_probability(self.prior, self.successes, self.trials)
    }

    /// The posterior predictive probability of `successes` in `trials` new trials.
    pub fn predictive(&self, successes: u64, trials: u64) -> f64 {
        log_probability(self.posterior, successes, trials).exp()
    }
}

fn log_probability(Beta { a, b }: Beta, successes: u64, trials: u64) -> f64 {
    let Some(failures) = trials.checked_sub(successes) else {
        return f64::NEG_INFINITY;
    };
    if trials == 0 {
        return 0.0;
    }
    let (successes, failures, trials) = (successes as f64, failures as f64, trials as f64);
    let total = a + b + trials;
    let (x, y) = ((a + successes) / total, (b + failures) / total);
    let kernel = |a, b| ln_beta_kernel(a, b, x, y);
    let likelihood = kernel(successes + 1.0, failures + 1.0) - x.ln() - y.ln() - trials.ln_1p();
    likelihood + kernel(a, b) - kernel(a + successes, b + failures)
}

/// Counts in several categories, under a Dirichlet prior on their chances.
#[derive(Clone, Debug, PartialEq)]
pub struct DirichletMultinomial {
    concentrations: Vec<f64>,
    marginals: Vec<Beta>,
    log_evidence: f64,
}

impl DirichletMultinomial {
    /// The model with a prior concentration and a count for each of two or more categories.
    pub fn new(prior: &[f64], counts: &[u64]) -> Result<Self, Error> {
        let holds = counts.len() >= 2 && counts.len() == prior.len();
        let allowed = "at least 2, and one for each concentration";
        error::require(holds, "the number of counts", counts.len() as f64, allowed)?;
        let mut concentrations = Vec::new();
        for (&prior, &count) in prior.iter().zip(counts) {
            let prior = error::shape("a concentration", prior)?;
            concentrations.push(error::shape(
                "a concentration with its count",
                prior + count as f64,
            )?);
        }
        let total: f64 = concentrations.iter().sum();
        let marginals = concentrations
            .iter()
            .map(|&own| Beta::new(own, total - own));
        let marginals = marginals.collect::<Result<_, _>>()?;
        // Each category against those before it is a beta-binomial.
        let (mut weight, mut trials, mut log_evidence) = (prior[0], counts[0], 0.0);
        for (&prior, &count) in prior.iter().zip(counts).skip(1) {
            trials += count;
            log_evidence += log_probability(Beta::new(prior, weight)?, count, trials);
            weight += prior;
        }
        Ok(Self {
            concentrations,
            marginals,
            log_evidence,
        })
    }

    /// The concentrations of the posterior Dirichlet.
    pub fn concentrations(&self) -> &[f64] {
        &self.concentrations
    }

    /// The posterior of each category's chance.
    pub fn marginals(&self) -> &[Beta] {
        &self.marginals
    }

    /// The log of the marginal likelihood of the counts, multinomial coefficient included.
    pub fn log_evidence(&self) -> f64 {
        self.log_evidence
    }
}

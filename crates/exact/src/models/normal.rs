//! Normal observations, with a known variance and with an unknown one.

use std::f64::consts::TAU;

use crate::{Error, InverseGamma, Law, Normal, StudentT, error};

/// The sufficient statistics of normal observations.
struct Sample {
    count: f64,
    mean: f64,
    /// The sum of squared deviations from the mean.
    squares: f64,
}

impl Sample {
    fn new(observations: &[f64]) -> Result<Self, Error> {
        for &observation in observations {
            error::finite("an observation", observation)?;
        }
        let count = observations.len() as f64;
        let mean_from = |origin: f64| {
            origin + observations.iter().map(|x| x - origin).sum::<f64>() / count.max(1.0)
        };
        let mean = mean_from(mean_from(0.0));
        let squares = observations.iter().map(|x| (x - mean).powi(2)).sum();
        Ok(Self {
            count,
            mean,
            squares,
        })
    }

    /// The posterior mean under a prior worth `weight` observations at `centre`, and the sum of
    /// squares with the prior's disagreement added.
    fn pooled_with(&self, centre: f64, weight: f64) -> (f64, f64) {
        let prior_share = 1.0 / (1.0 + self.count / weight);
        let data_share = 1.0 / (1.0 + weight / self.count);
        let disagreement = self.count * prior_share * (self.mean - centre).powi(2);
        (
            prior_share * centre + data_share * self.mean,
            self.squares + disagreement,
        )
    }
}

/// Normal observations of known standard deviation, under a normal prior on their mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NormalNormal {
    posterior: Normal,
    predictive: Normal,
    log_evidence: f64,
}

impl NormalNormal {
    /// The model after `observations` with standard deviation `sigma`. There may be none.
    pub fn new(prior: Normal, sigma: f64, observations: &[f64]) -> Result<Self, Error> {
        let sigma = error::positive("the observations' standard deviation", sigma)?;
        let sample = Sample::new(observations)?;
        let weight = (sigma / prior.sd()).powi(2);
        let weight = error::positive("the squared ratio of the two standard deviations", weight)?;
        let (mean, squares) = sample.pooled_with(prior.mean(), weight);
        let gain = sample.count / weight;
        let sd = prior.sd() / (1.0 + gain).sqrt();
        let constant = sample.count * (TAU.ln() + 2.0 * sigma.ln());
        Ok(Self {
            posterior: Normal::new(mean, sd)?,
            predictive: Normal::new(mean, sd.hypot(sigma))?,
            log_evidence: -0.5 * (constant + gain.ln_1p() + squares / sigma / sigma),
        })
    }

    /// The posterior of the mean.
    pub fn posterior(&self) -> Normal {
        self.posterior
    }

    /// The posterior predictive distribution of one new observation.
    pub fn predictive(&self) -> Normal {
        self.predictive
    }

    /// The log of the marginal likelihood of the observations.
    pub fn log_evidence(&self) -> f64 {
        self.log_evidence
    }
}

/// Normal observations with unknown mean and variance, under the conjugate prior.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NormalInverseGamma {
    mean: StudentT,
    variance: InverseGamma,
    weight: f64,
    log_evidence: f64,
}

impl NormalInverseGamma {
    /// The model in which the variance has the prior `variance`, and the mean is normal about
    /// `centre` with that variance divided by `weight`.
    pub fn new(
        centre: f64,
        weight: f64,
        variance: InverseGamma,
        observations: &[f64],
    ) -> Result<Self, Error> {
        let centre = error::finite("the prior's centre", centre)?;
        let prior_weight = error::positive("the prior's weight", weight)?;
        let sample = Sample::new(observations)?;
        let (mean, squares) = sample.pooled_with(centre, prior_weight);
        let weight = prior_weight + sample.count;
        let (shape, scale) = (
            variance.shape + sample.count / 2.0,
            variance.scale + squares / 2.0,
        );
        let posterior = InverseGamma::new(shape, scale)?;
        let at = scale / shape;
        let shrinkage = (sample.count / prior_weight).ln_1p();
        let likelihood = -0.5 * (sample.count * (TAU * at).ln() + shrinkage + squares / at);
        Ok(Self {
            mean: StudentT::new(2.0 * shape, mean, (at / weight).sqrt())?,
            variance: posterior,
            weight,
            log_evidence: likelihood + variance.log_density(at) - posterior.log_density(at),
        })
    }

    /// The marginal posterior of the mean.
    pub fn mean(&self) -> StudentT {
        self.mean
    }

    /// The marginal posterior of the variance.
    pub fn variance(&self) -> InverseGamma {
        self.variance
    }

    /// Given the variance, the mean is normal with that variance divided by this.
    pub fn weight(&self) -> f64 {
        self.weight
    }

    /// The log of the marginal likelihood of the observations.
    pub fn log_evidence(&self) -> f64 {
        self.log_evidence
    }
}

//! The marginal likelihood by bridge sampling, and the comparisons that rest on it.

mod bridge;
mod comparison;
mod estimator;
mod null;
pub(crate) mod outcomes;
mod proposal;
mod regions;
mod text;
mod training;

use std::fmt;

use drawmill_diagnostics::{Estimate, Verdict};
use drawmill_model::{LogDensity, Model};
use serde::Serialize;

pub(crate) use bridge::{Integral, model_integral};
pub use comparison::{ComparedModel, Comparison};
pub use null::{evidence_of_null, null_model};
pub use regions::{Odds, RegionTest, Regions};

use crate::prior::{caveats, log_mass};
use crate::provenance::Purpose;
use crate::{Error, Posterior, sample};
use outcomes::Outcomes;
use text::{shown, write_doubts};

/// The error in a log evidence that is aimed at, so that a Bayes factor is good to about 1%.
pub(crate) const USUAL_ERROR: f64 = 0.005;

/// A model's marginal likelihood: the density of the data, averaged over the prior.
#[derive(Clone, Debug, Serialize)]
#[serde(into = "Figures")]
pub struct Evidence {
    /// Its logarithm, with an error of 0 if that is exact.
    pub log_evidence: Estimate,
    /// The log of the constant that the prior was divided by, to make it integrate to one.
    pub log_prior_mass: Estimate,
    /// The posterior draws that it rests on, with any that were made for it.
    pub draws: usize,
    /// Whether it can be trusted, and why not. It includes the verdict on the draws.
    pub verdict: Verdict,
    outcomes: Outcomes,
}

#[derive(Serialize)]
struct Figures {
    log_evidence: f64,
    mcse: f64,
    log_prior_mass: f64,
    draws: usize,
    #[serde(flatten)]
    verdict: Verdict,
}

impl From<Evidence> for Figures {
    fn from(evidence: Evidence) -> Self {
        Self {
            log_evidence: evidence.log_evidence.estimate,
            mcse: evidence.log_evidence.mcse,
            log_prior_mass: evidence.log_prior_mass.estimate,
            draws: evidence.draws,
            verdict: evidence.verdict,
        }
    }
}

/// Samples `model` with the default settings, and gives its [`Posterior::evidence`].
///
/// It refuses an improper prior before it samples, and is exact for a model with no parameters.
///
/// # Errors
///
/// As for [`Posterior::evidence`] and [`Sampling::run`](crate::Sampling::run).
pub fn evidence(model: &Model, seed: u64) -> Result<Evidence, Error> {
    Evidence::new(model, seed, || {
        let bare = match model.parts().generated {
            Some(_) => model.with_terms(model.parts().terms.clone())?,
            None => model.clone(),
        };
        let fit = sample(&bare).seed(seed).run()?;
        model_integral(&fit, USUAL_ERROR, &mut fit.generator(Purpose::Evidence))
    })
}

impl Posterior {
    /// The marginal likelihood of the model, with every constant of the likelihood kept and the prior
    /// normalised over the declared support.
    ///
    /// It makes further draws if those at hand leave an error above 0.005 in the logarithm.
    ///
    /// # Errors
    ///
    /// The draws have no [`model`](Self::model), or its prior is improper or cannot be told from its
    /// likelihood. An estimate that cannot be trusted is no error: see [`Evidence::verdict`].
    pub fn evidence(&self) -> Result<Evidence, Error> {
        self.evidence_within(USUAL_ERROR)
    }

    /// The same, aiming at another `error`. An infinite one keeps to the draws at hand.
    ///
    /// # Errors
    ///
    /// As for [`evidence`](Self::evidence), or `error` is not positive.
    pub fn evidence_within(&self, error: f64) -> Result<Evidence, Error> {
        if !(error > 0.0) {
            let cause = format!("the error to aim at is {error}, but must be positive");
            return Err(Error::Setting(cause));
        }
        Evidence::new(self.model()?, self.seed().unwrap_or(0), || {
            model_integral(self, error, &mut self.generator(Purpose::Evidence))
        })
    }

    /// The evidence of the [`null_model`] for `null`, such as `theta=0.485`. It repeats with the
    /// run's seed, and its error is independent of that of the model's own.
    ///
    /// # Errors
    ///
    /// As for [`null_model`] and [`evidence`].
    pub fn evidence_of_null(&self, null: &str) -> Result<Evidence, Error> {
        evidence_of_null(self.model()?, null, self.seed().unwrap_or(0))
    }

    /// The integral of a hand-written `density`, which these draws are of, in the place of an
    /// evidence. It is one if the density is a normalised prior times a normalised likelihood.
    ///
    /// # Errors
    ///
    /// The draws have another dimension, or are too few.
    pub fn integral(&self, density: &(impl LogDensity + Clone)) -> Result<Evidence, Error> {
        let mut generator = self.generator(Purpose::Evidence);
        let whole = bridge::density_integral(self, density, USUAL_ERROR, &mut generator)?;
        Ok(Evidence::of(
            whole,
            Estimate::exact(0.0).into(),
            Outcomes::default(),
        ))
    }
}

impl Evidence {
    fn new(
        model: &Model,
        seed: u64,
        integrate: impl FnOnce() -> Result<Integral, Error>,
    ) -> Result<Self, Error> {
        let likelihood = model.split()?.likelihood;
        caveats::check_prior(model)?;
        let prior = log_mass(model, seed)?;
        let Verdict {
            problems, notes, ..
        } = caveats::judge_constant(model, prior.log)?;
        let whole = match model.dimension() {
            // NaN rejects as negative infinity does.
            0 => Estimate::exact(model.density().log_density(&[]).max(f64::NEG_INFINITY)).into(),
            _ => integrate()?,
        };
        model.check_running()?;
        let mut evidence = Self::of(whole, prior, Outcomes::of(&likelihood));
        evidence.verdict.problems.extend(problems);
        (evidence.verdict.problems).extend(caveats::judge_domains(model, &likelihood, seed)?);
        evidence.verdict.notes.extend(notes);
        Ok(evidence)
    }

    fn of(whole: Integral, prior: Integral, outcomes: Outcomes) -> Self {
        Self {
            log_evidence: difference(whole.log, prior.log),
            log_prior_mass: prior.log,
            draws: whole.draws,
            verdict: Verdict {
                problems: [whole.verdict.problems, prior.verdict.problems].concat(),
                notes: [whole.verdict.notes, prior.verdict.notes].concat(),
                ..Verdict::default()
            },
            outcomes,
        }
    }

    /// Whether the draws passed their verdict, and the bridge its checks.
    pub fn is_trustworthy(&self) -> bool {
        self.verdict.passed()
    }

    /// The log of the Bayes factor for this model against the `other`.
    pub fn log_bayes_factor(&self, other: &Self) -> Estimate {
        difference(self.log_evidence, other.log_evidence)
    }

    /// How many times as probable the data are under this model as under the `other`.
    pub fn bayes_factor(&self, other: &Self) -> Estimate {
        exponential(self.log_bayes_factor(other))
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "log evidence = {}", shown(self.log_evidence))?;
        write_doubts(formatter, &self.verdict)
    }
}

/// The difference of two independent estimates.
fn difference(left: Estimate, right: Estimate) -> Estimate {
    Estimate {
        estimate: left.estimate - right.estimate,
        mcse: libm::hypot(left.mcse, right.mcse),
    }
}

fn exponential(log: Estimate) -> Estimate {
    let estimate = libm::exp(log.estimate);
    let mcse = estimate * log.mcse;
    Estimate { estimate, mcse }
}

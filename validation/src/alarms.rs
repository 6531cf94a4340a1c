//! Layer 4: posteriors that no fit may call trustworthy.

use drawmill::prelude::*;
use drawmill::{Error, Fit};

use crate::power::MISS_RATE;
use crate::replicate::replicate;
use crate::report::Findings;
use crate::{Comparison, Failure, Reading};

/// A missed alarm is a plain fault and not a small bias, so a few fits show it.
pub(crate) const FITS: usize = 4;

/// A posterior that sampling cannot describe.
pub(crate) struct Alarm {
    pub name: &'static str,
    build: fn() -> Result<Model, Failure>,
    fit: fn(&Model, u64) -> Result<Fit, Error>,
}

pub(crate) const ALARMS: &[Alarm] = &[
    Alarm {
        name: "chains in separate modes",
        build: two_modes,
        fit: |model, seed| {
            let sampling = drawmill::sample(model).seed(seed);
            sampling
                .start([-20.0])
                .start([-20.0])
                .start([-20.0])
                .start([20.0])
                .run()
        },
    },
    Alarm {
        name: "improper posterior",
        build: flat_logit,
        fit: |model, seed| drawmill::sample(model).seed(seed).run(),
    },
];

/// Unit normals at -20 and 20.
fn two_modes() -> Result<Model, Failure> {
    Ok(Model::build(|m| {
        let x = m.param("x", Constraint::Real);
        let mode = |centre: f64| -0.5 * (&x - centre).square();
        m.log_prior("modes", mode(-20.0).ln_add_exp(mode(20.0)));
    })?)
}

/// Three successes in three, under a flat prior on the log odds.
fn flat_logit() -> Result<Model, Failure> {
    Ok(Model::build(|m| {
        let log_odds = m.param("log_odds", Constraint::Real);
        m.observe("successes", Binomial::new(3, log_odds.inv_logit()), 3);
    })?)
}

impl Alarm {
    /// A sampler that gives up with an error has raised the alarm too.
    pub fn run(&self, seed: u64) -> Result<Findings, Failure> {
        let model = (self.build)()?;
        let passes = replicate(FITS, seed, |seed| match (self.fit)(&model, seed) {
            Ok(fit) => Ok(f64::from(fit.passed())),
            Err(Error::Sampler(_)) => Ok(0.0),
            Err(other) => Err(other.into()),
        })?;
        let passed = passes.iter().sum();
        let reading = Reading::within("number of verdicts that pass", passed, [0.0; 2]);
        let misses = (100.0 * (1.0 - MISS_RATE.powf(1.0 / FITS as f64))).ceil();
        Ok(Findings {
            comparisons: vec![Comparison::new(None, "verdict", vec![reading])],
            detects: Some(format!("a verdict that passes {misses}% of such fits")),
            ..Findings::default()
        })
    }
}

//! The log evidence, the Bayes factor of a point null, and the odds of regions.

use drawmill::Estimate;
use drawmill::exact::{self, Law};
use drawmill::prelude::*;

use super::{Bias, Case, Study, Truth};
use crate::Failure;
use crate::report::Findings;
use crate::targets::conjugate::{MEASUREMENTS, beta_binomial, normal_normal};
use crate::targets::nonconjugate::{centred_schools, triangular};

/// By quadrature in mpmath at 40 digits.
const TRIANGULAR: f64 = -5.62227794463;
const EIGHT_SCHOOLS: f64 = -31.3113473523;

pub(super) const CASES: &[Case] = &[
    ("beta-binomial, 437 of 980", placenta_previa),
    ("normal-normal, 5 values", |study| {
        let truth = exact::NormalNormal::new(exact::Normal::new(8.0, 3.0)?, 2.0, &MEASUREMENTS)?;
        log_evidence(
            study,
            &normal_normal(&MEASUREMENTS)?.model,
            truth.log_evidence(),
        )
    }),
    ("binomial, triangular prior", |study| {
        log_evidence(study, &triangular()?.model, TRIANGULAR)
    }),
    ("eight schools, mapped", |study| {
        log_evidence(study, &centred_schools()?.model, EIGHT_SCHOOLS)
    }),
    ("half-normal and ordered, no data", |study| {
        let model = Model::build(|m| {
            m.param("scale", (Normal::new(0, 1), Constraint::at_least(0)));
            m.vector("cuts", 2, (Normal::new(0, 1), Constraint::Ordered));
        })?;
        log_evidence(study, &model, 0.0)
    }),
];

fn log_evidence(study: &Study, model: &Model, exact: f64) -> Result<Findings, Failure> {
    study.compare(
        [Truth::new("log evidence", exact, Bias::Logarithm)],
        |seed| Ok([drawmill::evidence(model, seed)?.log_evidence]),
    )
}

fn placenta_previa(study: &Study) -> Result<Findings, Failure> {
    let (girls, births, usual) = (437, 980, 0.485);
    let model = beta_binomial([1.0, 1.0], girls, births)?.model;
    let truth = exact::BetaBinomial::new(exact::Beta::new(1.0, 1.0)?, girls.into(), births.into())?;
    let law = truth.posterior();
    let (low, high) = (law.quantile(0.2), law.quantile(0.4));
    let truths = [
        // By Savage and Dickey's ratio, under a prior whose density is one.
        Truth::new(
            "log Bayes factor of the null",
            law.log_density(usual),
            Bias::Logarithm,
        ),
        Truth::new("log odds of two regions", 3f64.ln(), Bias::Logarithm),
    ];
    study.compare(truths, |seed| {
        let fit = drawmill::sample(&model).seed(seed).run()?;
        let null = fit.evidence_of_null(&format!("theta={usual}"))?;
        let odds = fit.odds(|draw| draw["theta"] > high, |draw| draw["theta"] < low)?;
        let log_odds = Estimate {
            estimate: odds.estimate.ln(),
            mcse: odds.mcse / odds.estimate,
        };
        Ok([null.log_bayes_factor(&fit.evidence()?), log_odds])
    })
}

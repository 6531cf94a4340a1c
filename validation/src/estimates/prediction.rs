//! Prior and posterior prediction, against the beta-binomial and the normal predictive.

use drawmill::diagnostics::MIN_ESS;
use drawmill::exact::{self, Law};
use drawmill::prelude::*;
use drawmill::{Predicting, Prediction, predict, predict_prior, sample};

use super::{Bias, Case, Study, Truth};
use crate::Failure;
use crate::report::Findings;
use crate::targets::conjugate::MEASUREMENTS;

pub(super) const CASES: &[Case] = &[
    ("beta-binomial, prior", |study| proportion(study, None)),
    ("beta-binomial, posterior", |study| {
        proportion(study, Some((7, 10)))
    }),
    ("normal, prior", |study| mean(study, &[])),
    ("normal, posterior", |study| mean(study, &MEASUREMENTS)),
];

/// The prediction for `new`, from the posterior of `fitted` or else from the prior.
fn prediction(fitted: Option<&Model>, new: &Model, seed: u64) -> Result<Prediction, Failure> {
    let fit = fitted
        .map(|model| sample(model).seed(seed).run())
        .transpose()?;
    let predicting: Predicting = match &fit {
        Some(fit) => predict(fit).for_model(new),
        None => predict_prior(new).seed(seed),
    };
    Ok(predicting.run()?)
}

/// The successes in five more trials, under a Beta(2, 3) prior.
fn proportion(study: &Study, data: Option<(u32, u32)>) -> Result<Findings, Failure> {
    let build = |(successes, trials): (u32, u32)| {
        Model::build(|m| {
            let theta = m.param("theta", Beta::new(2, 3));
            m.observe("y", Binomial::new(trials, theta), successes);
        })
    };
    let (fitted, new) = (data.map(build).transpose()?, build((0, 5))?);
    let (successes, trials) = data.unwrap_or_default();
    let exact =
        exact::BetaBinomial::new(exact::Beta::new(2.0, 3.0)?, successes.into(), trials.into())?;
    let truths = [
        Truth::new("mean", 5.0 * exact.posterior().mean(), Bias::None),
        Truth::new("probability of 4", exact.predictive(4, 5), Bias::None),
    ];
    study.compare(truths, |seed| {
        let prediction = prediction(fitted.as_ref(), &new, seed)?;
        Ok([
            prediction.draws("y")?.mean(),
            prediction.probability_of("y == 4")?,
        ])
    })
}

/// One more value with sd 2, under a Normal(8, 3) prior on its mean.
fn mean(study: &Study, data: &[f64]) -> Result<Findings, Failure> {
    let build = |values: &[f64]| {
        Model::build(|m| {
            let mu = m.param("mu", Normal::new(8, 3));
            m.observe("y", Normal::new(mu, 2), values);
        })
    };
    let (fitted, new) = (
        (!data.is_empty()).then(|| build(data)).transpose()?,
        build(&[0.0])?,
    );
    let law = exact::NormalNormal::new(exact::Normal::new(8.0, 3.0)?, 2.0, data)?.predictive();
    let threshold = law.quantile(0.9);
    let truths = [
        // As for the sd of a parameter.
        Truth::new("sd", law.sd(), Bias::AtMost(law.sd() / MIN_ESS)),
        Truth::new("probability of the top tenth", 0.1, Bias::None),
    ];
    study.compare(truths, |seed| {
        let prediction = prediction(fitted.as_ref(), &new, seed)?;
        let above = prediction.probability(|draw| draw["y"] > threshold)?;
        Ok([prediction.draws("y")?.sd(), above])
    })
}

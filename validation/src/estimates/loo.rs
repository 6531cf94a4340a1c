//! Leave-one-out estimates of conjugate models, against the densities that refitting would give.

use drawmill::Model;
use drawmill::distributions as model;
use drawmill::exact::{Gamma, GammaPoisson, Law, Normal, NormalNormal};

use super::{Bias, Case, Study, Truth};
use crate::Failure;
use crate::report::Findings;

pub(super) const CASES: &[Case] = &[
    ("normal-normal, 20 values", normal),
    ("gamma-Poisson, 20 counts", poisson),
];

const VALUES: [f64; 20] = [
    9.2, 11.7, 10.4, 12.1, 8.9, 13.6, 7.4, 10.9, 9.8, 11.2, 6.8, 10.1, 12.8, 8.3, 10.6, 9.5, 14.0,
    11.5, 7.9, 10.2,
];
const COUNTS: [u64; 20] = [3, 1, 4, 2, 6, 3, 0, 2, 5, 3, 4, 1, 2, 7, 3, 2, 4, 3, 1, 5];

fn normal(study: &Study) -> Result<Findings, Failure> {
    let model = Model::build(|m| {
        let mean = m.param("mean", model::Normal::new(8, 3));
        m.observe("y", model::Normal::new(mean, 2), VALUES);
    })?;
    let prior = Normal::new(8.0, 3.0)?;
    let predictive = NormalNormal::new(prior, 2.0, &VALUES)?.predictive();
    let fitted = VALUES.iter().map(|&value| predictive.log_density(value));
    compare(
        study,
        &model,
        &NormalNormal::leave_one_out(prior, 2.0, &VALUES)?,
        fitted.sum(),
    )
}

fn poisson(study: &Study) -> Result<Findings, Failure> {
    let model = Model::build(|m| {
        let rate = m.param("rate", model::Gamma::new(2, 0.5));
        m.observe("y", model::Poisson::new(rate), COUNTS);
    })?;
    let prior = Gamma::new(2.0, 0.5)?;
    let posterior = GammaPoisson::new(prior, &COUNTS)?.posterior();
    let mut fitted = 0.0;
    for count in COUNTS {
        fitted += GammaPoisson::new(posterior, &[count])?.log_evidence();
    }
    compare(
        study,
        &model,
        &GammaPoisson::leave_one_out(prior, &COUNTS)?,
        fitted,
    )
}

/// `fitted` is the sum of the observations' log predictive densities given all of them.
fn compare(
    study: &Study,
    model: &Model,
    left_out: &[f64],
    fitted: f64,
) -> Result<Findings, Failure> {
    let elpd: f64 = left_out.iter().sum();
    // Each observation's estimate is the logarithm of an average, which is off by half its relative variance. That
    // is about its share of p_loo over the effective draws, of which a fit has at least `MIN_ESS`.
    let bias = (fitted - elpd) / drawmill::diagnostics::MIN_ESS;
    let truths = [
        Truth::new("elpd", elpd, Bias::AtMost(bias / 2.0)),
        Truth::new("p_loo", fitted - elpd, Bias::AtMost(bias)),
    ];
    study.compare(truths, |seed| {
        let loo = drawmill::sample(model).seed(seed).run()?.loo()?;
        Ok([loo.elpd, loo.p_loo])
    })
}

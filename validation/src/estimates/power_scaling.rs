//! Power-scaling a normal prior on a normal mean, which leaves the posterior normal.

use drawmill::diagnostics::MIN_ESS;
use drawmill::exact::{Law, Normal, NormalNormal};

use super::{Bias, Case, Study, Truth};
use crate::Failure;
use crate::report::Findings;
use crate::targets::conjugate::{MEASUREMENTS, normal_normal};

/// The mean and the standard deviation of the target's prior, and that of its observations.
const PRIOR: [f64; 2] = [8.0, 3.0];
const SIGMA: f64 = 2.0;

pub(super) const CASES: &[Case] = &[("normal-normal, 1 value", |study| {
    normal_mean(study, &MEASUREMENTS[1..2])
})];

fn normal_mean(study: &Study, observations: &[f64]) -> Result<Findings, Failure> {
    let model = normal_normal(observations)?.model;
    let scaled = |power: f64| {
        let prior = Normal::new(PRIOR[0], PRIOR[1] / power.sqrt())?;
        NormalNormal::new(prior, SIGMA, observations).map(|model| model.posterior())
    };
    let posterior = scaled(1.0)?;
    let prior_share = posterior.variance() / (PRIOR[1] * PRIOR[1]);
    let shift = prior_share * (PRIOR[0] - posterior.mean()) / posterior.sd();
    // Each is a smooth function of means of terms whose size is 1 or less, in posterior sds. Such a
    // function is off by about one over the effective draws, of which a fit has at least `MIN_ESS`.
    let bias = |unit: f64| Bias::AtMost(unit / MIN_ESS);
    let sensitivity = shift.hypot((1.0 - prior_share) / 2.0);
    let truths = [
        Truth::new("shift with the prior", shift, bias(1.0)),
        Truth::new("stretch with the prior", -prior_share / 2.0, bias(1.0)),
        Truth::new("sensitivity to the data", sensitivity, bias(1.0)),
        Truth::new(
            "mean with the prior doubled",
            scaled(2.0)?.mean(),
            bias(posterior.sd()),
        ),
    ];
    study.compare(truths, |seed| {
        let scaling = drawmill::sample(&model).seed(seed).run()?.power_scaling()?;
        let mu = &scaling.variables[0];
        let (prior, doubled) = (mu.prior, mu.scaled_means[1]);
        Ok([
            prior.shift,
            prior.stretch,
            mu.likelihood.sensitivity,
            doubled,
        ])
    })
}

//! The probability of an event, a standard deviation and a quantile, each with its own kind of error.

use drawmill::diagnostics::MIN_ESS;

use super::{Bias, Case, Study, Truth};
use crate::Failure;
use crate::report::Findings;
use crate::targets::Target;
use crate::targets::conjugate::{MEASUREMENTS, beta_binomial, normal_normal};

pub(super) const CASES: &[Case] = &[
    ("beta-binomial, 1 of 10", |study| {
        summaries(study, &beta_binomial([1.0, 1.0], 1, 10)?)
    }),
    ("normal-normal, 5 values", |study| {
        summaries(study, &normal_normal(&MEASUREMENTS)?)
    }),
];

fn summaries(study: &Study, target: &Target) -> Result<Findings, Failure> {
    let (name, law) = (target.quantities[0].name, &target.quantities[0].law);
    let (threshold, median) = (law.quantile(0.8), law.median());
    // A fit has at least `MIN_ESS` effective draws. Centring on their mean costs an sd a share of
    // 1 / (2 ESS), and the root (kurtosis - 1) / (8 ESS), which is no more up to a kurtosis of 5.
    let sd_bias = law.sd() / MIN_ESS;
    // As in `fits::bias`, where a share has the variance 1 / (4 ESS) at the median.
    let median_bias = 1.0 / (MIN_ESS * law.density(median));
    let truths = [
        Truth::new("probability of the top fifth", 0.2, Bias::None),
        Truth::new("sd", law.sd(), Bias::AtMost(sd_bias)),
        Truth::new("median", median, Bias::AtMost(median_bias)),
    ];
    study.compare(truths, |seed| {
        let fit = drawmill::sample(&target.model).seed(seed).run()?;
        let draws = fit.draws(name)?;
        let probability = fit.probability(|draw| draw[name] > threshold)?;
        Ok([probability, draws.sd(), draws.median()])
    })
}

//! The share of girls among births with placenta previa (Gelman et al., *Bayesian Data Analysis*).

use drawmill::exact::{self, Law};
use drawmill::prelude::*;
use drawmill::{BesideExact, Error, Fit};

use super::Section;
use super::histograms::histograms;

const GIRLS: u32 = 437;
const BIRTHS: u32 = 980;
/// The share of girls among all births.
const USUAL: f64 = 0.485;
/// The standard deviation of the log odds under the second prior.
const PRIOR_SD: f64 = 0.1;

pub fn uniform(seed: u64) -> Result<Section, Error> {
    let exact = exact::BetaBinomial::new(exact::Beta::new(1.0, 1.0)?, GIRLS.into(), BIRTHS.into())?;
    let introduction = "\
Are girls rarer among births with placenta previa?
Of 980 such births in Germany, 437 were girls; among all births the share is 0.485.
With a uniform prior on the share theta, the posterior is exactly Beta(438, 544).";
    section(
        "placenta_previa_uniform",
        introduction,
        fit(Beta::new(1, 1), seed)?,
        &exact.posterior(),
    )
}

pub fn logit_normal(seed: u64) -> Result<Section, Error> {
    let logit = |share: f64| (share / (1.0 - share)).ln();
    let exact = exact::Quadrature::new(&[0.0, 1.0], move |theta: f64| {
        let likelihood =
            f64::from(GIRLS) * theta.ln() + f64::from(BIRTHS - GIRLS) * (-theta).ln_1p();
        let distance = (logit(theta) - logit(USUAL)) / PRIOR_SD;
        likelihood - 0.5 * distance * distance - (theta * (1.0 - theta)).ln()
    })?;
    let introduction = "\
The same births, for a sceptic who expects the usual share
The prior logit(theta) ~ Normal(logit 0.485, 0.1) is not conjugate, so the posterior has no
closed form. The sampler does not care; the exact column comes from quadrature.";
    let fit = fit(LogitNormal::new(logit(USUAL), PRIOR_SD), seed)?;
    section("placenta_previa_logit_normal", introduction, fit, &exact)
}

fn fit(prior: impl Distribution + 'static, seed: u64) -> Result<Fit, Error> {
    let model = Model::build(|m| {
        let theta = m.param("theta", prior);
        m.observe("girls", Binomial::new(BIRTHS, theta), GIRLS);
    })?;
    drawmill::sample(&model).seed(seed).run()
}

fn section(
    name: &'static str,
    introduction: &str,
    fit: Fit,
    exact: &dyn Law,
) -> Result<Section, Error> {
    let theta = fit.draws("theta")?;
    let below = fit.probability(|draw| draw["theta"] < USUAL)?;
    let mut comparisons = BesideExact::summaries(exact, &theta, 0.95)?;
    comparisons.push(BesideExact::new(
        "P(theta < 0.485)",
        exact.cdf(USUAL),
        below,
    ));
    let text = format!(
        "{introduction}\n\n{}\n\n{}\n\nThe odds that girls are rarer here than usual are about {:.0} to 1 (exactly: {:.0} to 1).",
        histograms(exact, &fit.chains("theta")?, [0.39, 0.51]),
        BesideExact::table(&comparisons),
        below.estimate / (1.0 - below.estimate),
        exact.cdf(USUAL) / (1.0 - exact.cdf(USUAL)),
    );
    Ok(Section {
        name,
        text,
        fit,
        comparisons,
    })
}

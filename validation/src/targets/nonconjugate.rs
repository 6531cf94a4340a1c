//! Models whose posteriors come from quadrature.

use drawmill::exact::{self, Law, Quadrature};
use drawmill::prelude::*;

use super::{Target, logit};
use crate::Failure;

/// Girls among placenta previa births, and their share of all births (Gelman et al., Bayesian Data
/// Analysis).
const GIRLS: f64 = 437.0;
const BIRTHS: f64 = 980.0;
const USUAL_SHARE: f64 = 0.485;

/// The estimated effects of coaching in eight schools, with their standard errors (Rubin 1981).
const EFFECTS: [f64; 8] = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
const ERRORS: [f64; 8] = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];

fn log_likelihood(theta: f64) -> f64 {
    GIRLS * theta.ln() + (BIRTHS - GIRLS) * (-theta).ln_1p()
}

pub(super) fn logit_normal() -> Result<Target, Failure> {
    let model = Model::build(|m| {
        let theta = m.param("theta", LogitNormal::new(logit(USUAL_SHARE), 0.1));
        m.observe("girls", Binomial::new(BIRTHS, theta), GIRLS);
    })?;
    let prior = exact::Normal::new(logit(USUAL_SHARE), 0.1)?;
    // Less than 1e-100 of the posterior is outside these edges.
    let law = Quadrature::new(&[0.1, 0.9], move |theta| {
        prior.log_density(logit(theta)) - (theta * (1.0 - theta)).ln() + log_likelihood(theta)
    })?;
    Target::new(model).knowing("theta", law)
}

/// A flat prior with a triangle on top, whose kinks make the gradient jump.
pub(super) fn triangular() -> Result<Target, Failure> {
    let model = Model::build(|m| {
        let theta = m.param("theta", Constraint::between(0, 1));
        let triangle = (5.0 - 50.0 * (&theta - USUAL_SHARE).abs()).max(0);
        m.log_prior("peak", (triangle + 0.5).ln());
        m.observe("girls", Binomial::new(BIRTHS, theta), GIRLS);
    })?;
    let edges = [0.1, USUAL_SHARE - 0.1, USUAL_SHARE, USUAL_SHARE + 0.1, 0.9];
    let law = Quadrature::new(&edges, |theta| {
        let triangle = (5.0 - 50.0 * (theta - USUAL_SHARE).abs()).max(0.0);
        (triangle + 0.5).ln() + log_likelihood(theta)
    })?;
    Target::new(model).knowing("theta", law)
}

pub(super) fn eight_schools() -> Result<Target, Failure> {
    let model = Model::build(|m| {
        let mu = m.param("mu", Normal::new(0, 5));
        let tau = m.param("tau", (Cauchy::new(0, 5), Constraint::at_least(0)));
        let offsets = m.vector("offsets", EFFECTS.len(), Normal::new(0, 1));
        m.observe("y", Normal::new(mu + tau * offsets, ERRORS), EFFECTS);
    })?;
    // The density falls as tau to the power -10, so nothing that counts is past the last edge.
    let law = Quadrature::new(&[0.0, 50.0, 2000.0], log_density_of_tau)?;
    Target::new(model).knowing_heavy_tailed("tau", law)
}

/// The schools' effects and their mean are normal given tau, and so integrate out.
fn log_density_of_tau(tau: f64) -> f64 {
    let (mut precision, mut pull, mut deviance) = (1.0 / 25.0, 0.0, 0.0);
    for (effect, error) in EFFECTS.into_iter().zip(ERRORS) {
        let variance = error * error + tau * tau;
        precision += 1.0 / variance;
        pull += effect / variance;
        deviance += variance.ln() + effect * effect / variance;
    }
    -0.5 * (deviance + precision.ln() - pull * pull / precision) - (tau * tau / 25.0).ln_1p()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quadrature_gives_what_mpmath_does() {
        for (target, mean, point, below) in [
            (logit_normal(), 0.457284346067, USUAL_SHARE, 0.980523241832),
            (triangular(), 0.449519487232, USUAL_SHARE, 0.989406884339),
            (eight_schools(), 3.5977054841, 0.5, 0.101153985733),
        ] {
            let law = &target.unwrap().quantities[0].law;
            assert!(
                (law.mean() - mean).abs() < 1e-10,
                "{} for {mean}",
                law.mean()
            );
            assert!(
                (law.cdf(point) - below).abs() < 1e-11,
                "{} for {below}",
                law.cdf(point)
            );
        }
    }
}

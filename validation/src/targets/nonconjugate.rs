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
pub(crate) fn triangular() -> Result<Target, Failure> {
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
    Target::new(model).knowing_heavy_tailed("tau", law_of_tau()?)
}

pub(crate) fn centred_schools() -> Result<Target, Failure> {
    let model = Model::build(|m| {
        let mu = m.param("mu", Normal::new(0, 5));
        let tau = m.param("tau", (Cauchy::new(0, 5), Constraint::at_least(0)));
        let effects = m.vector("effects", EFFECTS.len(), Normal::new(mu, tau));
        m.observe("y", Normal::new(effects, ERRORS), EFFECTS);
    })?;
    let law = law_of_tau()?;
    let target = Target::new(model).knowing_heavy_tailed("tau", law.clone())?;
    let target = target.starting(move |rng| {
        let tau = law.draw(rng);
        let mut normal = |precision: f64, pull: f64| {
            pull / precision + exact::Normal::STANDARD.draw(rng) / precision.sqrt()
        };
        let given = GivenTau::new(tau);
        let mu = normal(given.precision, given.pull);
        let effects = EFFECTS.into_iter().zip(ERRORS).map(|(effect, error)| {
            let (prior, data) = (tau.powi(-2), error.powi(-2));
            normal(prior + data, prior * mu + data * effect)
        });
        [mu, tau.ln()].into_iter().chain(effects).collect()
    });
    target.mapped()
}

/// Given tau, the schools' effects integrate out and leave a normal posterior for their mean.
struct GivenTau {
    precision: f64,
    /// The mean of that normal, times its precision.
    pull: f64,
    log_likelihood: f64,
}

impl GivenTau {
    fn new(tau: f64) -> Self {
        let (mut precision, mut pull, mut deviance) = (1.0 / 25.0, 0.0, 0.0);
        for (effect, error) in EFFECTS.into_iter().zip(ERRORS) {
            let variance = error * error + tau * tau;
            precision += 1.0 / variance;
            pull += effect / variance;
            deviance += variance.ln() + effect * effect / variance;
        }
        let log_likelihood = -0.5 * (deviance + precision.ln() - pull * pull / precision);
        Self {
            precision,
            pull,
            log_likelihood,
        }
    }
}

fn law_of_tau() -> Result<Quadrature, exact::Error> {
    // The density falls as tau to the power -10, so nothing that counts is past the last edge.
    Quadrature::new(&[0.0, 50.0, 2000.0], |tau| {
        GivenTau::new(tau).log_likelihood - (tau * tau / 25.0).ln_1p()
    })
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

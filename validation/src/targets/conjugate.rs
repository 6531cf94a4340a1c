//! Models whose posteriors have closed forms.

use drawmill::exact::{self, Law};
use drawmill::formats::Data;
use drawmill::prelude::*;
use drawmill::samplers::ChainRng;
use rand::SeedableRng;

use super::{Target, logit};
use crate::Failure;

/// A CSV file of the hourly `wage`, `educ`, `exper`, `tenure` and `female` of 526 workers in the 1976
/// US Current Population Survey. It is from Wooldridge's `wage1` data, collected by Henry Farber.
pub const WAGES: &[u8] = include_bytes!("../../data/wages.csv");

pub(crate) const MEASUREMENTS: [f64; 5] = [9.2, 11.7, 10.4, 12.1, 8.9];

const BETA_BINOMIAL: &str = "
    data { real a, b; int<lower=0> trials; int<lower=0, upper=trials> successes; }
    parameters { real<lower=0, upper=1> theta; }
    model { theta ~ beta(a, b); successes ~ binomial(trials, theta); }";

pub(crate) fn beta_binomial(
    [a, b]: [f64; 2],
    successes: u32,
    trials: u32,
) -> Result<Target, Failure> {
    let model = Model::build(|m| {
        let theta = m.param("theta", Beta::new(a, b));
        m.observe("successes", Binomial::new(trials, theta), successes);
    })?;
    let prior = exact::Beta::new(a, b)?;
    let law = exact::BetaBinomial::new(prior, successes.into(), trials.into())?.posterior();
    let target = Target::new(model).starting(move |rng| vec![logit(law.draw(rng))]);
    let mut data = Data::new();
    data.insert("a", a).insert("b", b);
    data.insert("trials", f64::from(trials))
        .insert("successes", f64::from(successes));
    target.in_stan(BETA_BINOMIAL, data).knowing("theta", law)
}

const NORMAL_NORMAL: &str = "
    data { int<lower=0> N; array[N] real y; }
    parameters { real mu; }
    model { mu ~ normal(8, 3); for (n in 1:N) y[n] ~ normal(mu, 2); }";

pub(crate) fn normal_normal(observations: &[f64]) -> Result<Target, Failure> {
    let model = Model::build(|m| {
        let mu = m.param("mu", Normal::new(8, 3));
        m.observe("y", Normal::new(mu, 2), observations);
    })?;
    let law =
        exact::NormalNormal::new(exact::Normal::new(8.0, 3.0)?, 2.0, observations)?.posterior();
    let target = Target::new(model).starting(move |rng| vec![law.draw(rng)]);
    let mut data = Data::new();
    data.insert("N", observations.len())
        .insert("y", observations);
    target.in_stan(NORMAL_NORMAL, data).knowing("mu", law)
}

pub(super) fn a_million_normals() -> Result<Target, Failure> {
    let (source, mut rng) = (exact::Normal::new(10.0, 2.0)?, ChainRng::seed_from_u64(0));
    let observations: Vec<f64> = (0..1_000_000).map(|_| source.draw(&mut rng)).collect();
    normal_normal(&observations)
}

/// The mean of `count` observations of unit variance, which tell only the sum of two terms.
pub(crate) fn unidentified_sum(mean: f64, count: u32) -> Result<Target, Failure> {
    let noise = f64::from(count).recip();
    let model = Model::build(|m| {
        let first = m.param("first", Normal::new(0, 1));
        let second = m.param("second", Normal::new(0, 1));
        m.observe("mean", Normal::new(first + second, noise.sqrt()), mean);
    })?;
    // To the first term, the second is just more noise.
    let truth = exact::NormalNormal::new(exact::Normal::STANDARD, (1.0 + noise).sqrt(), &[mean])?;
    Target::new(model).knowing("first", truth.posterior())
}

const GAMMA_POISSON: &str = "
    data { array[4] int<lower=0> counts; }
    parameters { real<lower=0> rate; }
    model { rate ~ gamma(2, 0.5); counts ~ poisson(rate); }";

pub(super) fn gamma_poisson() -> Result<Target, Failure> {
    let counts = [3u32, 0, 2, 1];
    let model = Model::build(|m| {
        let rate = m.param("rate", Gamma::new(2, 0.5));
        m.observe("counts", Poisson::new(rate), counts);
    })?;
    let law =
        exact::GammaPoisson::new(exact::Gamma::new(2.0, 0.5)?, &counts.map(u64::from))?.posterior();
    let target = Target::new(model).starting(move |rng| vec![law.draw(rng).ln()]);
    let mut data = Data::new();
    data.insert("counts", counts);
    target.in_stan(GAMMA_POISSON, data).knowing("rate", law)
}

const NORMAL_INVERSE_GAMMA: &str = "
    data { vector[5] y; }
    parameters { real<lower=0> variance; real mu; }
    model {
      variance ~ inv_gamma(10, 20);
      mu ~ normal(8, sqrt(variance / 2));
      target += normal_lpdf(y | mu, sqrt(variance));
    }";

pub(super) fn normal_inverse_gamma() -> Result<Target, Failure> {
    let (centre, weight, shape, scale) = (8.0, 2.0, 10.0, 20.0);
    let model = Model::build(|m| {
        let variance = m.param("variance", InvGamma::new(shape, scale));
        let mu = m.param("mu", Normal::new(centre, (&variance / weight).sqrt()));
        m.observe("y", Normal::new(mu, variance.sqrt()), MEASUREMENTS);
    })?;
    let prior = exact::InverseGamma::new(shape, scale)?;
    let truth = exact::NormalInverseGamma::new(centre, weight, prior, &MEASUREMENTS)?;
    let target = Target::new(model).starting(move |rng| {
        let variance = truth.variance().draw(rng);
        let offset = (variance / truth.weight()).sqrt() * exact::Normal::STANDARD.draw(rng);
        vec![variance.ln(), truth.mean().median() + offset]
    });
    let mut data = Data::new();
    data.insert("y", MEASUREMENTS);
    target
        .in_stan(NORMAL_INVERSE_GAMMA, data)
        .knowing("mu", truth.mean())?
        .knowing("variance", truth.variance())
}

const WAGE_REGRESSION: &str = "
    data { int<lower=0> N; vector[N] wage; vector[N] educ; }
    parameters { real intercept; real slope; real<lower=0> variance; }
    model { target += -log(variance); wage ~ normal(intercept + slope * educ, sqrt(variance)); }";

pub(super) fn wage_regression() -> Result<Target, Failure> {
    let mut data = Data::new();
    data.read_bytes("wages.csv", WAGES)?;
    let [wage, education] = data.columns(["wage", "educ"])?;
    let model = Model::build(|m| {
        let intercept = m.param("intercept", Constraint::Real);
        let slope = m.param("slope", Constraint::Real);
        let sigma = m.param("log_sigma", Constraint::Real).exp();
        m.observe(
            "wage",
            Normal::new(intercept + slope * &education, &sigma),
            &wage,
        );
        m.derived("variance", sigma.square());
    })?;
    let truth = exact::LinearRegression::new(&[&vec![1.0; wage.len()], &education], &wage)?;
    let target = (Target::new(model).knowing("intercept", truth.coefficients()[0])?)
        .knowing("slope", truth.coefficients()[1])?
        .knowing("variance", truth.variance())?;
    Ok(target.in_stan(WAGE_REGRESSION, data).starting(move |rng| {
        let draw = truth.draw(rng);
        vec![draw[0], draw[1], draw[2].ln() / 2.0]
    }))
}

const DIRICHLET_MULTINOMIAL: &str = "
    data { vector[3] prior; array[3] int<lower=0> counts; }
    parameters { simplex[3] chances; }
    model { chances ~ dirichlet(prior); counts ~ multinomial(chances); }";

pub(super) fn dirichlet_multinomial() -> Result<Target, Failure> {
    let (prior, counts) = ([2.0, 1.0, 1.5], [1u32, 3, 4]);
    let model = Model::build(|m| {
        let chances = m.param("chances", Dirichlet::new(prior));
        m.observe("counts", Multinomial::new(chances, 8), counts);
    })?;
    let truth = exact::DirichletMultinomial::new(&prior, &counts.map(u64::from))?;
    let gammas = truth
        .concentrations()
        .iter()
        .map(|&shape| exact::Gamma::new(shape, 1.0));
    let gammas = gammas.collect::<Result<Vec<_>, _>>()?;
    // A simplex's coordinates are the Helmert contrasts of its logarithms.
    let target = Target::new(model).starting(move |rng| {
        let [a, b, c] = [0, 1, 2].map(|at| gammas[at].draw(rng).ln());
        vec![(a - b) / 2f64.sqrt(), (a + b - 2.0 * c) / 6f64.sqrt()]
    });
    let mut data = Data::new();
    data.insert("prior", prior).insert("counts", counts);
    target
        .in_stan(DIRICHLET_MULTINOMIAL, data)
        .knowing("chances[1]", truth.marginals()[0])?
        .knowing("chances[3]", truth.marginals()[2])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wage_regression_has_the_moments_that_mpmath_gives() {
        let target = wage_regression().unwrap();
        let [intercept, slope, variance] = [0, 1, 2].map(|at| &target.quantities[at].law);
        for (actual, expected) in [
            (intercept.mean(), -0.904851665458),
            (intercept.sd(), 0.686278765844),
            (slope.mean(), 0.541359257874),
            (slope.sd(), 0.0533499470215),
            (variance.mean(), 11.4572457092),
        ] {
            assert!(
                (actual / expected - 1.0).abs() < 1e-10,
                "{actual} for {expected}"
            );
        }
    }
}

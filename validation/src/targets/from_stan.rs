//! Conjugate models again, stated as Stan programs. Their exact laws are those of the builder's.

use drawmill::stan::{Data, Program};

use super::Target;
use super::conjugate::{self, MEASUREMENTS, WAGES};
use crate::Failure;

const BETA_BINOMIAL: &str = "
    data { int<lower=0> trials; int<lower=0, upper=trials> successes; }
    parameters { real<lower=0, upper=1> theta; }
    model { theta ~ beta(2, 3); successes ~ binomial(trials, theta); }";

const NORMAL_NORMAL: &str = "
    data { int<lower=0> N; array[N] real y; }
    parameters { real mu; }
    model { mu ~ normal(8, 3); for (n in 1:N) y[n] ~ normal(mu, 2); }";

const WAGE_REGRESSION: &str = "
    data { int<lower=0> N; vector[N] wage; vector[N] educ; }
    parameters { real intercept; real slope; real<lower=0> variance; }
    model { target += -log(variance); wage ~ normal(intercept + slope * educ, sqrt(variance)); }";

pub(super) fn beta_binomial() -> Result<Target, Failure> {
    let mut data = Data::new();
    data.insert("trials", 20.0).insert("successes", 6.0);
    restated(
        conjugate::beta_binomial([2.0, 3.0], 6, 20)?,
        BETA_BINOMIAL,
        &data,
    )
}

pub(super) fn normal_normal() -> Result<Target, Failure> {
    let mut data = Data::new();
    data.insert("N", MEASUREMENTS.len() as f64)
        .insert("y", MEASUREMENTS.to_vec());
    restated(
        conjugate::normal_normal(&MEASUREMENTS)?,
        NORMAL_NORMAL,
        &data,
    )
}

pub(super) fn wage_regression() -> Result<Target, Failure> {
    let mut data = Data::new();
    data.read_bytes("wages.csv", WAGES)?;
    restated(conjugate::wage_regression()?, WAGE_REGRESSION, &data)
}

fn restated(original: Target, source: &str, data: &Data) -> Result<Target, Failure> {
    let model = Program::from_text("target.stan", source)?.model(data)?;
    original
        .quantities
        .into_iter()
        .try_fold(Target::new(model), |target, quantity| {
            target.with_quantity(quantity.name, quantity.law, quantity.has_light_tails)
        })
}

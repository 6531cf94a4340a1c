//! The constant that a prior is divided by, and the priors that have none.

use std::f64::consts::{PI, TAU};

use drawmill::Error;

use super::*;

/// Declarations, statements of the transformed parameters, and statements of the model.
type Prior = [&'static str; 3];

fn model([parameters, transformed, statements]: Prior) -> Model {
    let program = format!(
        "parameters {{ {parameters} }} transformed parameters {{ {transformed} }} model {{ {statements} }}"
    );
    stan(&program, "{}")
}

/// The integral is found to within `error`.
#[track_caller]
fn assert_mass(prior: Prior, evidence: &Evidence, mass: f64, error: f64) {
    let found = evidence.log_prior_mass;
    let is_near = (found.estimate - mass.ln()).abs() < crate::ALARM * found.mcse + 1e-9;
    assert!(
        is_near && found.mcse <= error,
        "{prior:?}: {found}, not {}",
        mass.ln()
    );
}

/// With no data, the bridge to the prior's own draws must find the same integral.
fn assert_masses(error: f64, cases: &[(Prior, f64)]) {
    for &(prior, mass) in cases {
        let evidence =
            drawmill::evidence(&model(prior), 1).unwrap_or_else(|it| panic!("{prior:?}: {it}"));
        assert_mass(prior, &evidence, mass, error);
        let found = evidence.log_evidence;
        assert!(
            found.estimate.abs() < crate::ALARM * found.mcse,
            "{prior:?}: {evidence}"
        );
    }
}

#[test]
#[rustfmt::skip]
fn closed_forms_are_exact() {
    assert_masses(0.0, &[
        (["vector<lower=0>[3] s;", "", "s ~ student_t(5, 0, 2);"], 0.125),
        (["real<lower=1> s;", "", "s ~ normal(0, 1);"], 0.15865525393145707),
        (["real<lower=1, upper=3> s;", "", "s ~ exponential(1);"], 0.3180923728035784),
        (["real<lower=0> s;", "", "s ~ normal(0, 1) T[0, ];"], 1.0),
        (["vector<lower=[0, 1]', upper=4>[2] x;", "", ""], 12.0),
        (["vector<lower=0, upper=2>[2] x;", "", "x[2] ~ uniform(0, 8);"], 0.5),
        (["array[2] simplex[4] p;", "", ""], 1.0 / 36.0),
        (["row_stochastic_matrix[2, 3] p;", "", ""], 0.25),
        (["corr_matrix[3] r;", "", ""], PI * PI / 2.0),
        (["cholesky_factor_corr[3] l;", "", ""], TAU),
        (["unit_vector[3] u;", "", ""], 4.0 * PI),
        (["simplex[3] p;", "", "p ~ dirichlet([2, 3, 5]');"], 1.0),
        (["cholesky_factor_corr[3] l;", "", "l ~ lkj_corr_cholesky(2);"], 1.0),
        (["cov_matrix[2] v;", "", "v ~ wishart(6, identity_matrix(2));"], 1.0),
        (["real m; ordered[3] x;", "", "m ~ normal(0, 1); x ~ normal(m, 2);"], 1.0 / 6.0),
        (["positive_ordered[2] x;", "", "x ~ normal(0, 1);"], 0.125),
        (["sum_to_zero_vector[4] x;", "", "x ~ normal(0, 2);"], 0.5 / TAU.sqrt()),
        (["real<lower=0> t; vector<lower=0>[2] x;", "", "t ~ gamma(9, 9); x ~ normal(0, t);"], 0.25),
        (["vector[6] x;", "", "x[1] ~ normal(0, 1); x[2:] ~ normal(x[:5], 1);"], 1.0),
        (["vector[6] x;", "", "for (t in 1:5) x[t] ~ normal(x[t + 1], 1); x[6] ~ normal(0, 1);"], 1.0),
        // As brms writes a prior.
        ([
            "vector[2] b; vector<lower=0>[2] s; cholesky_factor_corr[3] l;",
            "real lprior = 0; lprior += normal_lpdf(b | 0, 3); lprior += lkj_corr_cholesky_lpdf(l | 2);
             lprior += student_t_lpdf(s | 3, 0, 2.5) - 2 * student_t_lccdf(0 | 3, 0, 2.5);",
            "target += lprior;",
        ], 1.0),
    ]);
}

#[test]
#[rustfmt::skip]
fn independent_coordinates_are_integrated_by_quadrature() {
    assert_masses(1e-6, &[
        (["real x;", "", "target += 7 - square(x) / 2;"], 7f64.exp() * TAU.sqrt()),
        (["real x;", "", "target += -square((x - 1e6) / 0.01) / 2;"], 0.01 * TAU.sqrt()),
        (["vector[3] x;", "", "target += -sum(abs(x));"], 8.0),
        (["real x;", "", "x ~ normal(0, 1); x ~ normal(0, 1);"], 0.5 / PI.sqrt()),
        (["real x;", "", "x ~ normal(0, 1); if (x < 1) reject(\"low\");"], 0.15865525393145707),
        (["real x;", "real<upper=0> y = x - 1;", "x ~ normal(0, 1);"], 0.8413447460685429),
        (["real<lower=-pi(), upper=pi()> x;", "", "x ~ von_mises(1, 2);"], 1.0),
        (["simplex[2] p;", "", "target += log(p[1]);"], 0.5),
        (["real m; real<lower=0> x;", "", "m ~ normal(1, 1); x ~ normal(m, 1);"], 0.7602499389065233),
        (["real<lower=0, upper=1> a; real<lower=0, upper=1 - a> b;", "", ""], 0.5),
    ]);
}

#[test]
#[rustfmt::skip]
fn coordinates_that_are_tied_together_are_drawn_or_sampled() {
    assert_masses(0.004, &[
        (["real a; real b;", "real<lower=0> d = a - b;", "a ~ normal(1, 1); b ~ normal(0, 1);"], 0.7602499389065233),
        (["vector[3] x;", "simplex[3] p = softmax(x);", "x ~ normal(0, 1);"], 1.0),
        (["vector[3] x;", "", "x[1] ~ normal(0, 1); x[3] ~ normal(x[1], 1); target += -square(x[3]) / 2; x[2] ~ normal(x[3], 1);"], 3f64.sqrt().recip()),
        (["ordered[2] x;", "", "x ~ normal([0, 1]', 1);"], 0.7602499389065233),
        (["vector[4] x;", "", "target += -dot_self(x[2:] - x[:3]) / 2; sum(x) ~ normal(0, 1);"], TAU.powf(1.5) / 4.0),
        ([
            "vector<lower=0>[2] s; cholesky_factor_corr[2] l; vector[2] x;", "",
            "s ~ gamma(20, 20); l ~ lkj_corr_cholesky(9); x ~ multi_normal_cholesky([0, 0]', diag_pre_multiply(s, l));",
        ], 1.0),
    ]);
}

#[test]
#[rustfmt::skip]
fn priors_that_would_defeat_a_sampler_are_integrated_all_the_same() {
    for (prior, mass) in [
        (["real t; real x;", "", "t ~ normal(0, 1); x ~ normal(0, t);"], 0.5),
        (["real<lower=0> t; real x;", "", "t ~ gamma(0.001, 0.001); x ~ normal(0, tan(atan(t^-0.1)));"], 1.0),
        (["real<lower=0> t;", "", "target += 0.001 * (log(0.001) - t) - 0.999 * log(t) - lgamma(0.001);"], 1.0),
        (["real x;", "", "target += -log1p(square(x / 1e5));"], 1e5 * PI),
    ] {
        let fit = drawmill::sample(&model(prior)).warmup(20).draws(30).seed(1).run().unwrap();
        assert_mass(prior, &fit.evidence().unwrap(), mass, 1e-6);
    }
}

#[test]
#[rustfmt::skip]
fn an_improper_prior_is_refused_by_the_name_of_its_parameter() {
    for (prior, name, cause) in [
        (["real a; real<lower=0> b;", "", ""], "a", "The same goes for `b`"),
        (["vector[3] x;", "", "x[:2] ~ normal(0, 1);"], "x[3]", "no statement"),
        (["ordered[2] x;", "", ""], "x", "no statement"),
        (["real<lower=0> s;", "", "target += -log(s);"], "s", "diverges near 0"),
        (["real<lower=1> s;", "", "target += -log(s);"], "s", "diverges towards infinity"),
        (["real<lower=0, upper=1> p;", "", "target += -log(p * (1 - p));"], "p", "diverges near 0"),
        (["real x;", "", "target += -log(abs(x - 1)) - square(x);"], "x", "diverges near 1"),
        (["real x;", "", "x ~ von_mises(0, 1);"], "x", "diverges"),
        (["real<lower=0> t; vector[3] x;", "", "x ~ normal(0, t);"], "t", "no statement"),
        (["real t; vector[3] x;", "", "x ~ normal(0, t);"], "t", "towards infinity"),
        (["vector[5] x;", "", "x[2:] ~ normal(x[:4], 1);"], "x[1]", "no statement"),
        (["vector[5] x;", "", "target += -dot_self(x[2:] - x[:4]);"], "x", "move together"),
        (["vector<lower=0>[2] x;", "", "target += -2.5 * log(sum(x));"], "x", "move together"),
        (["real a; real b;", "", "a + 2 * b ~ normal(0, 1);"], "a", "improper"),
    ] {
        match drawmill::evidence(&model(prior), 1) {
            Err(Error::ImproperPrior { parameter, cause: found }) if parameter == name && found.contains(cause) => {}
            other => panic!("{prior:?}: {other:?}"),
        }
    }
}

//! Draws from priors, against their exact moments.

use drawmill::prelude::*;
use drawmill::stan::Program;
use drawmill::{Data, Error, Posterior, sample_prior};

use crate::assert_near;

fn draw(parameters: &str, model: &str) -> Result<Posterior, Error> {
    let text = format!("parameters {{ {parameters} }} model {{ {model} }}");
    let model = Program::from_text("test.stan", &text)?.model(&Data::new())?;
    sample_prior(&model).seed(1).run()
}

/// Each case has declarations, statements, an entry and its mean.
fn assert_means(cases: &[(&str, &str, &str, f64)], evidence: &str) {
    for &(parameters, model, name, mean) in cases {
        let prior = draw(parameters, model).unwrap();
        assert_near(prior.draws(name).unwrap().mean(), mean);
        assert!(prior.verdict().evidence.contains(evidence), "{model}");
    }
}

#[test]
fn a_product_of_conditionals_is_drawn_independently() {
    #[rustfmt::skip]
    let cases = [
        ("vector<lower=0>[30] s;", "s ~ normal(0, 1);", "s[30]", 0.7978845608),
        ("real b; real a;", "b ~ normal(a + 1, 1); a ~ normal(2, 1);", "b", 3.0),
        ("real<lower=1, upper=4> u;", "", "u", 2.5),
        ("ordered[2] o;", "o ~ std_normal();", "o[2]", 0.5641895835),
        ("simplex[3] p;", "p ~ dirichlet([2, 3, 5]');", "p[3]", 0.5),
        ("real<lower=0, upper=1> p;", "p ~ beta(0.01, 0.01);", "p", 0.5),
        ("cov_matrix[2] S;", "S ~ wishart(5, [[2, 1], [1, 2]]);", "S[2,1]", 5.0),
        ("cholesky_factor_corr[2] L;", "L ~ lkj_corr_cholesky(1);", "L[2,2]", std::f64::consts::FRAC_PI_4),
        ("real<offset=3, multiplier=2> a;", "a ~ normal(1, 1);", "a", 1.0),
        // Divided by one constant, the bound on `b` pulls `a` up: E[a | a + e > 0] = 1 / sqrt(pi).
        ("real a; real<lower=0> b;", "a ~ std_normal(); b ~ normal(a, 1);", "a", 0.5641895835),
    ];
    assert_means(&cases, "independent");
}

#[test]
fn any_other_proper_prior_is_sampled() {
    #[rustfmt::skip]
    let cases = [
        ("real<lower=0, upper=1> p;", "target += log(p);", "p", 2.0 / 3.0),
        ("vector[3] w;", "w[1] ~ normal(1, 1); w[2:3] ~ normal(w[1:2] + 1, 1);", "w[3]", 3.0),
        ("ordered[7] o;", "o ~ std_normal();", "o[7]", 1.3521783756),
        ("real<lower=0> s;", "log(s) ~ normal(0, 0.5); target += -log(s);", "s", 1.1331484531),
        ("real a;", "a ~ normal(0, 1); a ~ normal(2, 1);", "a", 1.0),
    ];
    assert_means(&cases, "MCMC");
}

#[test]
fn an_improper_prior_is_refused_by_name() {
    let message = draw("real a; real b;", "a ~ std_normal();")
        .unwrap_err()
        .to_string();
    assert!(
        message.contains("`b`") && message.contains("proper"),
        "{message}"
    );
}

#[test]
fn the_prior_of_a_fit_leaves_out_its_data() {
    let model = Model::build(|m| {
        let mu = m.param("mu", Normal::new(8, 3));
        m.derived("twice", 2.0 * &mu);
        m.observe("y", Normal::new(mu, 0.1), [20.0, 21.0]);
    });
    let fit = drawmill::sample(&model.unwrap()).seed(1).run().unwrap();
    let prior = fit.prior().unwrap();
    assert_near(prior.draws("twice").unwrap().sd(), 6.0);
    assert_eq!(prior.table(), fit.prior().unwrap().table());
}

#[test]
fn draws_that_overflow_fail_the_verdict_and_those_that_round_to_a_bound_do_not() {
    let vague = draw(
        "real m; real<lower=0> v;",
        "m ~ std_normal(); v ~ inv_gamma(0.001, 0.001);",
    )
    .unwrap();
    assert!(vague.verdict().problems[0].finding.contains("`v`"));
    let edged = draw("real<lower=0, upper=1> p;", "p ~ beta(0.01, 0.01);").unwrap();
    assert!(edged.verdict().passed());
}

//! Evidences known to many digits, each through the builder and through Stan.

use super::*;

const BINOMIAL: &str =
    "data { int n; int y; real a; real b; } parameters { real<lower=0, upper=1> theta; }
    model { theta ~ beta(a, b); y ~ binomial(n, theta); }";

#[track_caller]
fn assert_both(built: Result<Model, drawmill::model::ModelError>, written: Model, exact: f64) {
    for model in [built.unwrap(), written] {
        assert_right(&evidence(&model), exact);
    }
}

#[test]
fn a_binomial_keeps_its_constants_under_any_beta_prior() {
    let weighted = |weight: f64| (0.485 * weight, 0.515 * weight);
    for ((a, b), y, n, exact) in [
        ((1.0, 1.0), 6, 20, -3.044522437723423),
        ((2.0, 3.0), 6, 20, -2.537657215173529),
        ((1.0, 1.0), 10, 10, -(11f64.ln())),
        ((1.0, 1.0), 437, 980, UNIFORM),
        (weighted(2.0), 437, 980, -6.88354289454),
        (weighted(20.0), 437, 980, -5.6872409504),
        (weighted(200.0), 437, 980, -5.0590145062),
    ] {
        let data = format!(r#"{{"n": {n}, "y": {y}, "a": {a}, "b": {b}}}"#);
        assert_both(Ok(binomial(a, b, y, n)), stan(BINOMIAL, &data), exact);
    }
}

#[test]
fn priors_that_are_not_conjugate_match_quadrature() {
    let births = r#"{"y": 437}"#;
    let built = Model::build(|m| {
        let theta = m.param("theta", LogitNormal::new((0.485f64 / 0.515).ln(), 0.1));
        m.observe("y", Binomial::new(980, theta), 437);
    });
    let program = "data { int y; } parameters { real<lower=0, upper=1> theta; } model {
        logit(theta) ~ normal(logit(0.485), 0.1); target += -log(theta) - log1m(theta);
        y ~ binomial(980, theta); }";
    assert_both(built, stan(program, births), -5.15478537549);

    let built = Model::build(|m| {
        let theta = m.param("theta", Constraint::between(0, 1));
        let tent = (5.0 - 50.0 * (&theta - 0.485).abs()).max(0);
        m.log_prior("tent", (tent + 0.5).ln());
        m.observe("y", Binomial::new(980, theta), 437);
    });
    // Twice the density is the same prior.
    let program = "data { int y; } parameters { real<lower=0, upper=1> theta; } model {
        target += log(1 + fmax(0, 10 - 100 * abs(theta - 0.485))); y ~ binomial(980, theta); }";
    assert_both(built, stan(program, births), -5.62227794463);
}

#[test]
fn the_prior_of_a_normal_mean_is_counted() {
    let program = "data { int N; vector[N] y; vector[3] a; } parameters { real mu; }
        model { mu ~ normal(a[1], a[2]); y ~ normal(mu, a[3]); }";
    for (y, a, exact) in [
        (vec![1.5], [0.0, 1.0, 1.0], -1.828012123484645),
        (
            vec![9.2, 11.7, 10.4, 12.1, 8.9],
            [8.0, 3.0, 2.0],
            -10.6534466394,
        ),
    ] {
        let built = Model::build(|m| {
            let mu = m.param("mu", Normal::new(a[0], a[1]));
            m.observe("y", Normal::new(mu, a[2]), &y);
        });
        let data = format!(r#"{{"N": {}, "y": {y:?}, "a": {a:?}}}"#, y.len());
        assert_both(built, stan(program, &data), exact);
    }
}

#[test]
fn no_data_have_an_evidence_of_one_under_a_half_normal_or_an_ordering() {
    let built = Model::build(|m| _ = m.param("s", (Normal::new(0, 1), Constraint::at_least(0))));
    let program = "parameters { real<lower=0> s; } model { s ~ normal(0, 1); }";
    assert_both(built, stan(program, "{}"), 0.0);
    let built = Model::build(|m| _ = m.vector("x", 2, (Normal::new(0, 1), Constraint::Ordered)));
    let program = "parameters { ordered[2] x; } model { x ~ normal(0, 1); }";
    assert_both(built, stan(program, "{}"), 0.0);
}

#[test]
fn eight_schools_have_one_evidence_however_they_are_written() {
    let exact = -31.3113473523;
    assert_right(&evidence(&centred_schools()), exact);
    for (effects, prior, mean) in [
        ("vector[8] x;", "normal(mu, tau)", "x"),
        (
            "vector<offset=mu, multiplier=tau>[8] x;",
            "normal(mu, tau)",
            "x",
        ),
        ("vector[8] x;", "std_normal()", "mu + tau * x"),
    ] {
        let program = format!(
            "data {{ vector[8] y; vector[8] s; }} parameters {{ real mu; real<lower=0> tau; {effects} }}
            model {{ mu ~ normal(0, 5); tau ~ cauchy(0, 5); x ~ {prior}; y ~ normal({mean}, s); }}"
        );
        assert_right(&evidence(&stan(&program, SCHOOLS)), exact);
    }
}

#[test]
fn a_flat_prior_is_refused_by_name_though_the_posterior_is_proper() {
    let built = Model::build(|m| {
        let mu = m.param("mu", Constraint::Real);
        m.observe("y", Normal::new(mu, 1), 1.5);
    });
    let program = "data { real y; } parameters { real mu; } model { y ~ normal(mu, 1); }";
    for model in [built.unwrap(), stan(program, r#"{"y": 1.5}"#)] {
        let fit = drawmill::sample(&model).seed(1).run().unwrap();
        let message = fit.evidence().unwrap_err().to_string();
        assert!(
            fit.passed() && message.starts_with("the prior of `mu` is improper"),
            "{message}"
        );
    }
}

#[test]
fn a_model_with_no_parameters_has_an_exact_evidence() {
    let built = Model::build(|m| m.observe("y", Binomial::new(980, 0.485), 437));
    let written = stan(
        "data { int y; } model { y ~ binomial(980, 0.485); }",
        r#"{"y": 437}"#,
    );
    assert_eq!(evidence(&written).log_evidence.mcse, 0.0);
    assert_both(built, written, USUAL);
}

//! Parts of a likelihood that look like a prior, and so would cancel.

use drawmill::{Comparison, Error};

use super::*;

const Y: [f64; 5] = [0.3, 1.9, -0.4, 1.2, 0.8];

fn program(blocks: &str) -> Model {
    let data = r#"{"y": [0.3, 1.9, -0.4, 1.2, 0.8]}"#;
    stan(&format!("data {{ vector[5] y; }} {blocks}"), data)
}

fn of_mean(statements: &str) -> Model {
    program(&format!(
        "parameters {{ real m; }} model {{ m ~ normal(0, 1); {statements} }}"
    ))
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, cause: &str) {
    let message = result.err().expect("a refusal").to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn a_bound_from_the_outcome_stops_only_what_needs_the_prior() {
    let statements = "model { m ~ exponential(1); y ~ uniform(-1, m); }";
    let model = program(&format!(
        "parameters {{ real<lower=max(y)> m; }} {statements}"
    ));
    let (fit, cause) = (
        drawmill::sample(&model).seed(1).run().unwrap(),
        "changes with the outcome",
    );
    assert_refused(fit.evidence(), cause);
    assert_refused(fit.evidence_of_null("m=2"), cause);
    assert_refused(fit.loo(), cause);
    assert_refused(fit.prior(), cause);
    assert_eq!(model.observations().unwrap().len(), 1);
    let model = program(&format!(
        "transformed data {{ real top = max(y); }} parameters {{ real<lower=0> m; }}
        transformed parameters {{ real<lower=top> copy = m; }} {statements}"
    ));
    assert_refused(drawmill::evidence(&model, 1), "the bound of `copy`");
    let written = "transformed data { vector[2] z = [1, 2]'; real top = max(z); }
        parameters { real<lower=top> m; } model { m ~ exponential(1); z ~ uniform(0, m); }";
    assert_refused(drawmill::evidence(&program(written), 1), "the bound of `m`");
    for prior in ["m ~ exponential(1) T[max(y), ];", "m ~ uniform(max(y), 9);"] {
        let blocks = format!("parameters {{ real m; }} model {{ {prior} y ~ uniform(-1, m); }}");
        assert_refused(
            drawmill::evidence(&program(&blocks), 1),
            "the bound of `m ~",
        );
    }
}

/// A model of `y` below `m`, with these transformed parameters.
fn of_ceiling(transformed: &str) -> Model {
    program(&format!(
        "parameters {{ real<lower=0, upper=4> m; }} transformed parameters {{ {transformed} }}
        model {{ y ~ uniform(m - 5, m); }}"
    ))
}

#[test]
fn a_constraint_that_a_value_made_from_the_outcome_can_break_is_refused() {
    for transformed in [
        "real<lower=0> d = m - max(y);",
        "vector<upper=1>[5] d = y / m;",
        "real<lower=0> d = sqrt(m - max(y));",
        "ordered[2] d = [max(y), m]';",
        "real<lower=0> d = 1; for (n in 1:5) if (y[n] > m) d = -1;",
    ] {
        let (model, cause) = (
            of_ceiling(transformed),
            "the constraint on `d` (model.stan, line 1)",
        );
        assert_refused(drawmill::evidence(&model, 1), cause);
        assert_refused(drawmill::sample_prior(&model).run(), cause);
        assert_refused(drawmill::Loo::check(&model), cause);
    }
}

#[test]
fn what_the_outcome_rules_out_is_not_cut_from_the_prior() {
    // The density is 5^-5 from 1.9 to 4, of the prior's 0 to 4.
    let exact = (2.1f64 / 4.0).ln() - 5.0 * 5f64.ln();
    for transformed in [
        "real<lower=0> d = abs(m - max(y)); simplex[5] p = softmax(m * y);",
        "real d = m > 9 ? log1m(max(y) / m) : 0;",
        "real d = log1m(max(y) / m) > 0;",
        "if (m < max(y)) { vector[2] a; a[3] = 1; }",
        "if (m < max(y)) reject(\"too low\");",
    ] {
        let model = of_ceiling(transformed);
        let prior = drawmill::sample_prior(&model).seed(1).run().unwrap();
        crate::assert_near(prior.draws("m").unwrap().mean(), 2.0);
        let found = evidence(&model).log_evidence;
        crate::assert_near(found, exact);
    }
}

#[test]
fn the_jacobian_of_an_outcome_is_kept_or_refused_but_never_cancels() {
    let (scaled, exact) = (
        "target += normal_lpdf(y / 10 | m / 10, 0.1)",
        pooled(&Y, &[1.0; 5], 1.0),
    );
    let apart = of_mean(&format!("{scaled}; target += -5 * log(10);"));
    assert_refused(drawmill::evidence(&apart, 1), "may be the Jacobian");
    assert_right(
        &evidence(&of_mean(&format!("{scaled} - 5 * log(10);"))),
        exact,
    );
    let logs = Y.map(|y| (y + 1.0).ln());
    let exact = pooled(&logs, &[1.0; 5], 1.0) - logs.iter().sum::<f64>();
    for jacobian in [
        "target += -sum(log1p(y));",
        "for (n in 1:5) target += -log1p(y[n]);",
    ] {
        let model = of_mean(&format!("log1p(y) ~ normal(m, 1); {jacobian}"));
        assert_right(&evidence(&model), exact);
    }
}

#[test]
fn a_constant_of_the_likelihood_is_found_wherever_the_prior_holds_it() {
    let model = |transformed: &str, likelihood: &str| {
        let functions = "real kernel_lpdf(vector x, real m) { return -dot_self(x - m) / 2; }
            real plus(real a, real b) { return a + b; }";
        let program = format!(
            "functions {{ {functions} }} data {{ vector[5] y; }} parameters {{ real m; }}
            transformed parameters {{ {transformed} }} model {{ target += lprior; {likelihood} }}"
        );
        stan(&program, &format!(r#"{{"y": {Y:?}}}"#))
    };
    let scaled = "y / 10 ~ normal(m / 10, 0.1);";
    for transformed in [
        "real lprior = -5 * log(10); lprior += std_normal_lpdf(m);",
        "real c = 5 * log(10); real lprior = std_normal_lpdf(m); lprior -= c;",
        "real lprior = -11.5; lprior -= square(m) / 2;",
        "real lprior = sum([-11.5, std_normal_lpdf(m)]);",
        "real lprior = 2 * plus(-5.7, std_normal_lpdf(m) / 2);",
        "real lprior = std_normal_lpdf(m); jacobian += -5 * log(10);",
    ] {
        for likelihood in [scaled, "y ~ kernel(m);"] {
            let refusal = drawmill::evidence(&model(transformed, likelihood), 1);
            assert_refused(refusal, "may be the Jacobian");
        }
    }
    let of_data = model(
        "real lprior = -sum(log1p(y)); lprior += std_normal_lpdf(m);",
        "y ~ normal(m, 1);",
    );
    assert_refused(drawmill::evidence(&of_data, 1), "may be the Jacobian");

    let logs = Y.map(|y| (y + 1.0).ln());
    let exact = pooled(&logs, &[1.0; 5], 1.0) - logs.iter().sum::<f64>();
    let declared = "real lprior = std_normal_lpdf(m); jacobian += -sum(log1p(y));";
    assert_right(
        &evidence(&model(declared, "log1p(y) ~ normal(m, 1);")),
        exact,
    );
    // A constant that makes the prior's integral one is the prior's.
    let normalised = "real lprior = -log(2 * pi()) / 2; lprior -= square(m) / 2;";
    let found = evidence(&model(normalised, scaled));
    assert_right(&found, pooled(&Y, &[1.0; 5], 1.0) + 5.0 * 10f64.ln());
    assert_eq!(found.verdict.notes, []);
}

#[test]
fn a_constant_that_cancels_is_noted_unless_it_is_a_truncation_term() {
    for (constant, notes) in [("log(2)", 1), ("-normal_lccdf(0 | 0, 1)", 0)] {
        let found = evidence(&of_mean(&format!(
            "y ~ normal(m, 1); target += {constant};"
        )));
        assert_right(&found, pooled(&Y, &[1.0; 5], 1.0));
        let verdict = Comparison::new([("one", found)], &[]).unwrap().verdict;
        assert_eq!(verdict.notes.len(), notes);
        assert!(verdict.notes.iter().all(|it| it.finding.contains("line 1")));
    }
}

#[test]
fn a_likelihood_that_reads_as_a_prior_is_not_passed() {
    let bare =
        "parameters { real<lower=0, upper=1> p; } model { target += 7 * log(p) + 3 * log1m(p); }";
    let found = evidence(&program(bare));
    assert!(
        !found.is_trustworthy() && found.to_string().contains("No statement"),
        "{found}"
    );
    for statements in [
        "m ~ normal(y, 1);",
        "for (n in 1:5) m ~ normal(y[n], 1);",
        "m ~ normal(y[1], 1); y[2:] ~ normal(m, 1);",
    ] {
        assert_refused(
            drawmill::evidence(&of_mean(statements), 1),
            "not the only density",
        );
    }
    let half = "parameters { real<lower=0> s; } model { s ~ normal(0, y[2]); }";
    assert_right(&evidence(&program(half)), 0.0);
}

/// A model with these statements for the prior of `a` and `b`.
fn of_pair(statements: &str) -> Model {
    let program = format!(
        "functions {{ real own_lpdf(real x, real m) {{ return -abs(x - m) - log(2); }}
                     real near_lpdf(real x, real m) {{ return normal_lpdf(x | m, 1); }} }}
        data {{ vector[5] y; }} transformed data {{ real written = 1.5; }}
        parameters {{ real a; real b; }} model {{ real lprior = 0; {statements} target += lprior; }}"
    );
    stan(&program, &format!(r#"{{"y": {Y:?}}}"#))
}

#[test]
fn an_observation_that_is_written_as_a_further_prior_is_refused_in_any_spelling() {
    for first in [
        "a ~ normal(0, 1); b ~ normal(0, 1);",
        "lprior += normal_lpdf(a | 0, 1) + std_normal_lpdf(b);",
    ] {
        for second in [
            "lprior += normal_lpdf(a | y, 1);",
            "lprior += normal_lpdf(a | y[1], 1);",
            "for (n in 1:5) lprior += normal_lpdf(a | y[n], 1);",
            "for (n in 1:5) lprior += 0.5 * normal_lpdf(a | y[n], 1);",
            "lprior += log_mix(0.5, normal_lpdf(a | y[1], 1), normal_lpdf(a | 0, 1));",
            "lprior += near_lpdf(a | y[1]);",
            "target += own_lpdf(a | y[1]);",
            "target += normal_lpdf(a | y[1], 1);",
            "a ~ own(y[1]);",
            "a ~ normal(written, 1);",
            "for (n in 1:5) if (y[n] > 1) a ~ normal(1.5, 1);",
            "a + b ~ normal(y[1], 1);",
            "exp(a) ~ normal(y[1], 1);",
        ] {
            let model = of_pair(&format!("{first} {second}"));
            let refusal = drawmill::evidence(&model, 1).map(|it| format!("{second}: {it}"));
            assert!(refusal.is_err(), "{refusal:?}");
            assert_refused(refusal, "not the only density");
            assert_refused(drawmill::sample_prior(&model).run(), "not the only density");
        }
    }
    let bare = of_pair("target += -square(a) / 2; b ~ normal(0, 1); a ~ normal(y[1], 1);");
    assert_refused(drawmill::evidence(&bare, 1), "`a ~ normal(y[1], 1)`");
}

#[test]
fn negative_infinity_cuts_a_prior_and_is_neither_a_second_one_nor_a_constant() {
    for wall in [
        "if (a < 0) target += negative_infinity();",
        "target += a < 0 ? negative_infinity() : 0;",
    ] {
        let priors = "a ~ normal(y[2], 1); b ~ normal(0, 1);";
        let found = evidence(&of_pair(&format!("{priors} {wall} y ~ normal(0, 1);")));
        crate::assert_near(found.log_evidence, pooled(&Y, &[1.0; 5], 0.0));
        assert!(!found.to_string().contains("cancels"), "{found}");
    }
}

#[test]
fn the_only_prior_of_a_parameter_may_have_data_among_its_arguments() {
    for statements in [
        "lprior += normal_lpdf(a | y[1], 1) + normal_lpdf(b | a, y[2]);",
        "a ~ normal(0, 1); b - a ~ normal(y[1], 1);",
        "a ~ normal(y[1], 1); lprior += own_lpdf(b | a + y[1]);",
        "a ~ normal(0, 1); sinh(b) ~ normal(y[1], 1); target += log(cosh(b));",
        "a ~ own(y[1]); lprior += log_mix(0.5, normal_lpdf(b | y[1], 1), normal_lpdf(b | 0, 1));",
    ] {
        let found = evidence(&of_pair(&format!("{statements} y ~ normal(0, 1);")));
        crate::assert_near(found.log_evidence, pooled(&Y, &[1.0; 5], 0.0));
    }
}

#[test]
fn a_prior_that_reaches_past_the_domain_of_the_likelihood_is_not_passed() {
    let with = |declaration: &str, statements: &str| {
        evidence(&program(&format!(
            "parameters {{ {declaration} s; }} model {{ {statements} }}"
        )))
    };
    for (statements, what) in [
        ("s ~ normal(0, 5); y ~ normal(0, s);", "the scale of normal"),
        (
            "target += -abs(s); for (n in 1:5) target += normal_lpdf(y[n] | 0, s);",
            "the scale",
        ),
        (
            "s ~ normal(0, 5); for (n in 1:5) target += log_mix(0.5, normal_lpdf(y[n] | 0, s), normal_lpdf(y[n] | 1, s));",
            "the scale",
        ),
        ("s ~ normal(0.5, 0.5); 7 ~ binomial(10, s);", "from 0 to 1"),
    ] {
        let found = with("real", statements);
        let finding = &found.verdict.problems.first().expect(statements).finding;
        assert!(
            finding.contains("not defined") && finding.contains(what),
            "{finding}"
        );
    }
    let bounded = with("real<lower=0>", "s ~ normal(0, 5); y ~ normal(0, s);");
    for statements in [
        "s ~ normal(0, 5); if (s < 0) reject(s); y ~ normal(0, s);",
        "s ~ normal(0, 5) T[0, ]; y ~ normal(0, s);",
    ] {
        let found = with("real", statements);
        assert!(found.is_trustworthy(), "{found}");
        crate::assert_near(found.log_bayes_factor(&bounded), 0.0);
    }
    assert!(with("real", "s ~ gamma(2, 1); y ~ normal(0, s);").is_trustworthy());
}

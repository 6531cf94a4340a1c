//! Parts of a likelihood that look like a prior, and so would cancel.

use drawmill::{Comparison, Error, evidence_of_null};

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
        "bound changes with the outcome",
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
    assert_refused(drawmill::evidence(&model, 1), "the constraint on `copy`");
}

#[test]
fn a_null_is_refused_where_a_sum_hides_whose_prior_a_summand_is() {
    let model = |prior: &str| {
        stan(
            &format!(
                "functions {{ real own_lpdf(real x, real s) {{ return normal_lpdf(x | 0, s); }} }}
                data {{ vector[5] y; }} parameters {{ real m; real<lower=0> s; }}
                model {{ {prior} y ~ normal(m, s); }}"
            ),
            &format!(r#"{{"y": {Y:?}}}"#),
        )
    };
    for prior in [
        "real lprior = gamma_lpdf(s | 3, 1); lprior += normal_lpdf(m | 0, s); target += lprior;",
        "target += gamma_lpdf(s | 3, 1) + normal_lpdf(m | 0, s);",
        "s ~ gamma(3, 1); m ~ own(s);",
    ] {
        assert_refused(
            evidence_of_null(&model(prior), "m=0", 1),
            "whose prior it is",
        );
    }
    for prior in [
        "s ~ gamma(3, 1); m ~ normal(0, s);",
        "real lprior = gamma_lpdf(s | 3, 1); lprior += student_t_lpdf(m | 3, 0, 2); target += lprior;",
    ] {
        let found = evidence_of_null(&model(prior), "m=0", 1)
            .unwrap()
            .log_evidence;
        assert!(
            (found.estimate + 8.989).abs() < 0.001 + crate::ALARM * found.mcse,
            "{found}"
        );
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

//! A bad argument rejects the point whatever becomes of the result, and `fatal_error` ends the run.

use super::*;

/// In each of these `a` is outside a domain at one of the [`POINTS`] at least.
#[test]
fn a_bad_argument_rejects_the_point_even_if_the_result_is_lost() {
    for statements in [
        "target += fmax(log1m(a), b);",
        "real unused = log1m(a); target += b;",
        "if (normal_lpdf(1 | 0, a) > -2) target += b;",
        "if (normal_lcdf(1 | sqrt(a), 1) > -2) target += b;",
        "target += step(lognormal_lpdf(a | 0, 1)) * b;",
        "target += is_nan(uniform_lpdf(0.2 | 0, a)) + b;",
        "target += log_mix(0.5, uniform_lpdf(0.2 | 0, a), b);",
        "target += pow(inv_Phi(a), 0) * b;",
        "target += lmultiply(0, atanh(a)) + b;",
        "target += log1m([b - 2, a]')[1];",
        "vector[N] v; for (n in 1:N) v[n] = acosh(1.5 + a * x[n]); target += v[3];",
        "for (n in 1:N) target += y[n] > 9 ? b : fmin(normal_lpdf(x[n] | b, a), 0);",
        "real s = b; for (n in 1:N) s = 0.5 * s + fmax(log1p(a * x[n]), 0); target += s;",
        "matrix[2, 2] L = cholesky_decompose([[a, 0], [0, 1]]); target += b;",
        "target += (dirichlet_lpdf([0.5, 0.5] | [a, 1]) > 0) + b;",
        "target += (3 %/% (a > 0) > 1) + b;",
        "x[1:0] ~ normal(0, a); target += b;",
        "target += normal_lpdf(x[1:0] | 0, a) + b;",
        "target += passed_over(a) + b;",
    ] {
        let functions = "real passed_over(real v) { return fmax(log1m(v), 0); }";
        let model = agreed(functions, statements);
        let rejects = |point: &[f64; 10]| !density(&model, point).0.is_finite();
        assert!(POINTS.iter().any(rejects), "{statements}");
    }
}

#[test]
fn a_call_that_is_not_reached_or_has_no_domain_rejects_nothing() {
    for statements in [
        "if (a < 1) target += fmax(log1m(a), b); target += b;",
        "target += a > 0 && normal_lpdf(1 | 0, a) > -2 ? a : b;",
        "for (n in 1:N) if (a * x[n] < 1) target += fmax(log1m(a * x[n]), b);",
        "for (n in 1:N) { if (a * x[n] >= 1) continue; target += fmax(log1m(a * x[n]), b); }",
        "for (n in 1:N) if (x[n] > a) target += sum(step(log1m([a, a - 1]))) * b;",
        "target += fmax(log(a), b) + fmax(sqrt(a), b);",
        "target += fmax(log1m(-sqrt(a)), b);",
    ] {
        let model = agreed("", statements);
        let keeps = |point: &[f64; 10]| density(&model, point).0.is_finite();
        assert!(POINTS.iter().all(keeps), "{statements}");
    }
}

#[test]
fn a_bad_argument_stops_an_ode_and_counts_in_a_bound() {
    for text in [
        "functions { vector f(real t, vector y, real a) { return fmin(log1m(a), -1) * y; } }
         parameters { real a; real b; } model { target += ode_rk45(f, [b]', 0, {1}, a)[1]; }",
        "parameters { real a; real<lower=fmax(log1m(a), 0)> b; }",
    ] {
        let is_kept = |a| density(&model(text), &[a, 1.0]).0.is_finite();
        assert_eq!([0.5, 1.5].map(is_kept), [true, false], "{text}");
    }
}

#[test]
fn usual_models_need_no_term_for_their_checks() {
    for statements in [
        "target += 0.5 * normal_lpdf(x | a, b);",
        "target += log_mix(a, normal_lpdf(x[1] | 0, b), student_t_lpdf(x[1] | 3, 0, b));",
        "vector[N] v; for (n in 1:N) v[n] = neg_binomial_2_lpmf(y[n] | exp(a), b); target += sum(v);",
        "for (n in 1:N) target += log_sum_exp([log1m(a) + normal_lpdf(x[n] | 0, b), log(a)]);",
        "for (n in 1:N) if (y[n] > 0) target += log1m(a) + poisson_lpmf(y[n] | b); else target += a;",
        "real s = a; for (n in 1:N) s = log_sum_exp(s + normal_lpdf(x[n] | 0, b), a); target += s;",
        "real unused = normal_lpdf(x | a, exp(b)) + log1m(inv_logit(a));",
        "target += log_diff_exp(normal_lcdf(1 | a, exp(b)), normal_lcdf(0 | a, exp(b)));",
        "x[1:5] ~ normal(cholesky_decompose(add_diag(u * u', a)) * u, 1);",
    ] {
        let text = format!(
            "transformed data {{ {ROWS} }} parameters {{ {PARAMETERS} }} model {{ {statements} }}"
        );
        let model = model(&text);
        let mut labels = model.parts().terms.iter().map(|term| &*term.label);
        assert_eq!(labels.find(|label| label.starts_with("the check")), None);
    }
}

#[test]
fn fatal_error_halts_the_model_unless_a_rejection_comes_first() {
    for statement in [
        "if (a > 1) fatal_error(\"a is \", a);",
        "for (n in 1:20) if (a > n) fatal_error(\"a is \", a);",
        "real s = a; while (s > 0) { s -= 1; if (s > 0) fatal_error(\"a is \", a); }",
    ] {
        let model = model(&format!(
            "parameters {{ real a; }} model {{ if (a > 5) reject(\"far\"); {statement} }}"
        ));
        for (a, is_finite) in [(0.5, true), (6.0, false)] {
            assert_eq!(density(&model, &[a]).0.is_finite(), is_finite);
            assert_eq!(model.check_running(), Ok(()), "{statement}");
        }
        assert!(!density(&model, &[2.0]).0.is_finite());
        let message = model.check_running().unwrap_err().to_string();
        assert!(
            message.starts_with("the program stops: a is 2\n"),
            "{message}"
        );
    }
}

#[test]
fn a_division_of_integers_that_serves_as_a_real_is_warned_of() {
    let warnings = |statements: &str| {
        let text = format!(
            "transformed data {{ int N = 7; }} parameters {{ real a; }} model {{ {statements} }}"
        );
        let posterior = program(&text).posterior(&Data::new(), 0).unwrap();
        posterior.warnings().join("\n")
    };
    for (statements, expected) in [
        (
            "a ~ normal(0, 3/2);",
            "`3/2` (test.stan, line 1) divides integers, so it is 1 and not 1.5;",
        ),
        ("target += -(N / 2 + 1) * a;", "so it is 3 and not 3.5;"),
        (
            "for (n in 1:N) a ~ normal(n / N, 1);",
            "drops any remainder",
        ),
    ] {
        assert!(warnings(statements).contains(expected), "{statements}");
    }
    for statements in [
        "a ~ normal((N + 1) / 2, 4/2);",
        "a ~ normal(N %/% 2, 3/2.0);",
        "vector[N / 2] v = rep_vector(a, N / 2); target += v[3/2];",
    ] {
        assert_eq!(warnings(statements), "");
    }
}

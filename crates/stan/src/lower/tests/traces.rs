//! Compiled generated quantities give what interpreted ones give, from the same random numbers.

use super::*;

const FUNCTIONS: &str = "
    real above_rng(real level) { real v = normal_rng(0, 1); while (v < level) v = normal_rng(0, 1); return v; }
    real tails_rng(real p) { if (bernoulli_rng(p)) return exponential_rng(1); return -gamma_rng(2, 1); }
    vector decay(real t, vector y, real rate) { return -rate * y; }";

fn text(statements: &str) -> String {
    format!(
        "functions {{ {FUNCTIONS} }} transformed data {{ {ROWS} }} parameters {{ {PARAMETERS} }}
         generated quantities {{ vector[N] z = x; {statements} real last = uniform_rng(0, 1); }}"
    )
}

/// Compares the two ways at some points and seeds, and counts the draws that failed.
#[track_caller]
fn failures(statements: &str) -> usize {
    let (traced, interpreted) = (model(&text(statements)), interpreted(&text(statements)));
    let mut failures = 0;
    for (point, seed) in POINTS.iter().cycle().zip(0..6) {
        match [&traced, &interpreted].map(|model| try_draw(model, point, seed)) {
            [Ok(found), Ok(expected)] => (found.iter().zip(expected))
                .for_each(|(&found, expected)| assert_close(found, expected, 1e-11, statements)),
            [found, expected] => {
                assert_eq!(found, expected, "{statements}");
                failures += 1;
            }
        }
    }
    failures
}

/// The same for statements that never fail. Says whether all of them were compiled.
#[track_caller]
fn is_compiled(statements: &str) -> bool {
    assert_eq!(failures(statements), 0, "{statements}");
    let model = model(&text(statements));
    try_draw(&model, &POINTS[0], 0).unwrap();
    EXECUTED.set(0);
    try_draw(&model, &POINTS[1], 1).unwrap();
    EXECUTED.get() == 0
}

#[test]
fn usual_blocks_are_compiled_whole() {
    for statements in [
        "vector[N] w; for (n in 1:N) { w[n] = normal_lpdf(x[n] | X[n] * beta, exp(a)); z[n] = normal_rng(u[g[n]], exp(a)); }",
        "array[N] int k = poisson_log_rng(a + x); z = to_vector(k) / sum(k);",
        "for (n in 1:N) z[n] = poisson_rng(exp(a)) + uniform_rng(b, 2);",
        "for (n in 2:N) z[n] = student_t_rng(3, a * z[n - 1] / 2, 1);",
        "for (n in 1:N) if (x[n] > a) z[n] = normal_rng(0, x[n] - a);",
        "for (n in 1:N) if (x[n] > b) z[n] = multi_normal_rng(beta, add_diag(X' * X, x[n] - b))[2];",
        "for (n in 1:N) z[n] = tails_rng(inv_logit(a * x[n]));",
        "if (a > 0) z[1:3] = dirichlet_rng(rep_vector(a, 3)); else z[1] = binomial_rng(y[1], -a);",
        "for (n in 1:N) z[n] = u[categorical_logit_rng(beta * x[n])];",
        "array[N] int<lower=1, upper=J> k; k[1] = 1 + (a > 0); for (n in 2:N) k[n] = u[k[n - 1]] > x[n] ? 2 : 5;
         z[1] = X[7, 1 + (b > 0)];",
        "for (j in 1:J) { z[j] = normal_rng(0, 1); if (z[j] > a) break; }",
        "corr_matrix[3] C = multiply_lower_tri_self_transpose(lkj_corr_cholesky_rng(3, exp(a)));",
        "tuple(int, vector[3]) pair = (poisson_rng(exp(b)), beta); array[2] matrix[1, 2] m = {[[a, b]], [[1, a]]};",
        "z[1:3] = ode_rk45(decay, beta, 0, {1}, normal_rng(a, 1))[1];",
    ] {
        assert!(is_compiled(statements), "{statements}");
    }
}

#[test]
fn a_statement_whose_course_depends_on_the_draw_is_interpreted_in_its_turn() {
    for statements in [
        "z[1] = normal_rng(0, 1); for (n in 2:N) z[n] = above_rng(a); z += normal_rng(z[2], 1);",
        "z[categorical_rng(softmax(u))] = b;",
        "for (n in 1:N) z[n] = x[discrete_range_rng(1, N)];",
        "{ int count = 1 + poisson_rng(2); array[count] real v = normal_rng(rep_vector(a, count), 1); z[1] = sum(v); }",
        "for (trial in 1:1000) { z[1] = normal_rng(0, 1); if (z[1] > a) break; }",
        "z[1] = categorical_lpmf(1 + bernoulli_rng(0.5) | softmax(u)); z[2] = quantile(u, 0.3);",
    ] {
        assert!(!is_compiled(statements), "{statements}");
    }
}

#[test]
fn a_draw_that_fails_gets_the_interpreter_s_message() {
    for statements in [
        "z[1] = normal_rng(0, a);",
        "z[1] = normal_lpdf(0 | 0, a) > 0;",
        "z[1] = fmax(log1m(a), 0);",
        "z[1] = poisson_rng(a > 0 ? 1e12 : 1);",
        "z[1] = categorical_rng([a, 1 - a]');",
        "z[1:2] = multi_student_t_rng(a, beta[1:2], identity_matrix(2));",
        "z[1:2] = dirichlet_rng([a, 1]');",
        "z[1] = ordered_logistic_rng(0, [0, a]');",
        "z[1] = wishart_rng(3, [[a, 0], [0, 1]])[1, 1];",
        "z[1] = u[5 + (a > 0)];",
        "for (n in 1:N) if (x[n] < a - 2) reject(\"row \", n);",
        "real<lower=0> positive = a;",
        "while (z[1] > a) z[1] -= exponential_rng(a);",
    ] {
        assert!((1..6).contains(&failures(statements)), "{statements}");
    }
}

#[test]
fn fatal_error_in_generated_quantities_halts_the_model() {
    let model = model(&text("if (a > 1) fatal_error(\"a is \", a);"));
    assert!(try_draw(&model, &POINTS[0], 1).is_ok() && model.check_running().is_ok());
    assert!(try_draw(&model, &POINTS[2], 1).is_err());
    let message = model.check_running().unwrap_err().to_string();
    assert!(
        message.starts_with("the program stops: a is 1.21\n"),
        "{message}"
    );
}

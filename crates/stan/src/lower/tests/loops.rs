//! Loops give the same density as lanes and unrolled, and the independent ones do run as lanes.

use super::*;

/// Each loop in `statements` adds its terms once, not once for each of its 40 iterations.
#[track_caller]
fn assert_lanes(functions: &str, statements: &str) {
    let terms = agreed(functions, statements).parts().terms.len();
    assert!(terms <= 6, "{terms} terms in {statements}");
}

#[track_caller]
fn assert_unrolled(statements: &str) {
    let terms = agreed("", statements).parts().terms.len();
    assert!(terms >= 30, "{terms} terms in {statements}");
}

#[test]
fn independent_rows_run_as_lanes() {
    for statements in [
        "for (n in 1:N) x[n] ~ normal(a + u[g[n]], exp(b));",
        "for (n in 1:N) target += a;",
        "for (n in 1:N) y[n] ~ poisson_log(X[n] * beta + dot_product(X[N + 1 - n], beta) + beta' * X[n]');",
        "for (n in 3:12) target += sin(X[n] * beta);",
        "for (v in x) target += -square(v - a);",
        "for (v in X) target += -square(v - a);",
        "for (n in 1:N) { if (y[n] == 0) continue; target += a / y[n]; }",
        "for (n in 1:N) if (y[n] > 1 && x[n] > 0) target += a; else if (n == 1 || x[n - 1] < 0) target += b * n;",
        "for (n in 1:N) target += y[n] > 0 ? u[y[n]] : log_sum_exp(beta * x[n]);",
        "for (n in 3:N) target += sum(x[n - 2:n] .* beta) + mean(segment(x, n - 2, 3) * a);",
        "for (n in 1:N) { int k = y[n]; real p = 1; while (k > 0) { p *= a; k -= 1; } target += p; }",
    ] {
        assert_lanes("", statements);
    }
}

#[test]
fn variables_from_outside_can_be_written_in_lanes() {
    for statements in [
        "vector[N] m; for (n in 1:N) { m[n] = a * x[n]; target += sin(m[n]); } target += m .* x;",
        "vector[N] m = b * x; for (n in 1:N) { m[n] += u[g[n]]; target += a; } target += square(m);",
        "vector[J] s = u; for (n in 1:N) { s[g[n]] += a * x[n]; target += b; } target += square(s);",
        "real s = b; int c = 0; for (n in 1:N) { s = s + a * x[n] - u[g[n]]; c += y[n]; target += a; } target += s * c;",
        "real m; for (n in 1:N) { m = a * x[n]; if (y[n] > 1) m = b; target += sin(m); } target += 3 * m;",
        "real m = a; for (n in 1:N) { if (y[n] == 1) m = b * n; target += a; } target += m;",
        "vector[J] last = u; for (n in 1:N) { last[g[n]] = a * n; target += a; } target += last .* u;",
        "vector[3] w; for (n in 1:N) { for (k in 1:3) w[k] = beta[k] * X[n, k]; target += log_sum_exp(w); } target += w;",
        "vector[N] m = x; for (n in 2:N) { m[n] = a * n; target += sin(m[n - 1]); }",
        "matrix[N, 3] m; for (n in 1:N) { m[n] = X[n] * a; m[n, y[n] % 3 + 1] = b; target += a; } target += square(m) * beta;",
    ] {
        assert_lanes("", statements);
    }
}

#[test]
fn nested_loops_run_as_lanes() {
    for statements in [
        "for (n in 1:N) for (m in 1:n) target += sin(a * x[m] + b * x[n]);",
        "for (i in 1:8) for (n in 1:N) target += sin(a * i + u[g[n]]);",
        "for (n in 1:N) { real s = 0; for (m in 1:n - 1) s += x[m] * u[g[n - m]]; target += square(s); }",
        "real s; for (i in 1:9) { s = a; for (n in 1:N) if (g[n] == i) s += b * x[n]; target += square(s); }",
        "for (n in 1:N) { real level = a; for (t in 1:y[n] + 3) level = tanh(level * b + x[n]); target += level; }",
        "for (i in 1:10) { vector[N] h; h[1] = a * i; for (t in 2:N) h[t] = sin(h[t - 1]) * b; x ~ normal(h, 1); }",
        "for (n in 1:N) { real s = 0; for (k in 1:9) { if (k > y[n]) break; s += beta[k]; } target += square(s); }",
    ] {
        assert_lanes("", statements);
    }
}

#[test]
fn functions_and_small_containers_run_as_lanes() {
    let functions = "
        real inflated_lpmf(int y, real rate, real zero) {
          if (y == 0) return log_sum_exp(log(zero), log1m(zero) + poisson_lpmf(0 | rate));
          return log1m(zero) + poisson_lpmf(y | rate);
        }
        int factorial(int n) { return n <= 1 ? 1 : n * factorial(n - 1); }
        void add_lp(real v) { v ~ normal(0, 2); }";
    for statements in [
        "for (n in 1:N) y[n] ~ inflated(exp(a * x[n]), inv_logit(b));",
        "for (n in 1:N) add_lp(a * factorial(y[n]));",
        "for (n in 1:N) y[n] + 1 ~ categorical(softmax(cumulative_sum(append_row(0, beta * x[n]))));",
        "for (n in 1:N) y[n] + 1 ~ categorical_logit(u * x[n]);",
        "for (n in 1:N) y[n] + 1 ~ ordered_logistic(a * x[n], [-1, b / 2, 1]');",
        "for (n in 1:N) X[n] ~ multi_normal(beta' * x[n], diag_matrix(exp(beta)));",
        "for (n in 1:N) X[n] ~ normal(beta, exp(a * x[n]));",
        "for (n in 1:N) target += determinant([[a, x[n]], [n, b]]') + sd(beta * x[n]) + max(beta * x[n]);",
        "for (n in 1:N) x[n] ~ normal(a, exp(b)) T[-1 - y[n], 2];",
    ] {
        assert_lanes(functions, statements);
    }
}

#[test]
fn a_loop_whose_iterations_depend_on_each_other_is_unrolled() {
    for statements in [
        "vector[N] h; h[1] = a; for (t in 2:N) { h[t] = b * sin(h[t - 1]); target += h[t]; }",
        "real h = a; for (t in 1:N) { target += h; h = b * sin(h); }",
        "real h = a; for (t in 1:N) { if (y[t] > 0) h = b * t; target += h; }",
        "real s = 0; for (t in 1:N) { s += a * x[t]; target += square(s); }",
        "vector[N] h = x; for (t in 1:N - 1) { h[t] = a; target += h[t + 1] * b; }",
        "vector[J] h = u; for (t in 1:N) { h[g[t]] *= b; target += a; } target += h;",
        "vector[N] h = x; for (t in 1:N) { h[t] = a * mean(h); target += a; } target += h;",
        "int at = 1; for (t in 1:N) { target += a * x[at]; at += y[t] > 1; }",
        "for (t in 1:N) target += a - 0.1 * target();",
        "for (t in 1:N) target += sum(x[1:t]) * a;",
    ] {
        assert_unrolled(statements);
    }
}

#[test]
fn what_stands_beside_a_recurrence_is_computed_as_columns() {
    agreed(
        "",
        "real h = a; for (t in 1:N) {
        for (k in 1:2) h = 0.5 * h + normal_lpdf(x[t] | u[k], exp(b * x[t])) / 9;
        if (t > 1) h += x[t - 1] * b;
        y[t] ~ poisson_log(h); }",
    );
}

#[test]
fn iterations_that_agree_in_their_sizes_run_together() {
    for statements in [
        "for (n in 1:N) target += log_sum_exp(u[2:y[n] + 2] * x[n]);",
        "for (n in 1:N) { vector[y[n]] v = segment(u, n % 2 + 1, y[n]); target += sum(v) * x[n]; }",
        "vector[N] m; for (n in 1:N) { m[n] = sum(head(u, y[n])); target += a; } target += square(m);",
    ] {
        assert_lanes("", statements);
    }
    assert_unrolled(
        "vector[N] m = x; for (n in 2:N) { m[n] = sum(head(u, y[n])); target += m[n - 1] * a; }",
    );
}

#[test]
fn a_row_loop_states_its_distribution_once() {
    let model = agreed("", "for (n in 1:N) x[n] ~ normal(a, exp(b));");
    let statement = model.parts().terms[0].statement.as_ref().unwrap();
    assert_eq!(
        (statement.distribution.name(), statement.variate.len()),
        ("normal", 40)
    );
}

#[test]
fn work_on_a_long_recurrence_is_in_proportion_to_its_length() {
    // With a limit of steps in proportion to the length, anything quadratic fails.
    let mut program = program(
        "parameters { real a; } model {
           array[2000, 10] real h; h[1] = rep_array(a, 10);
           for (t in 2:size(h)) for (k in 1:10) h[t, k] = 0.5 * h[t - 1, k];
           target += sum(h[3]);
         }",
    );
    program.settings.max_steps = 200_000;
    assert_eq!(
        density(&program.model(&Data::new()).unwrap(), &[2.0]),
        (5.0, vec![2.5])
    );
}

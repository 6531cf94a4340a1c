//! Conditions on parameters give what the same program gives on numbers.

use super::*;

const FUNCTIONS: &str = "
    real huber(real v, real k) { if (abs(v) < k) return 0.5 * v * v; return k * (abs(v) - 0.5 * k); }
    real first_above(vector v, real level) { for (entry in v) if (entry > level) return entry; return level; }
    real root(real v) { if (v < 0) reject(\"negative: \", v); return sqrt(v); }
    real newton(real v) { real r = 1; while (abs(r * r - v) > 1e-14) r = (r + v / r) / 2; return r; }
    real halved(real v) { return v > 0.1 ? halved(v / 2) + halved(v / 3) : sin(v); }
    vector sized(real v) { if (v > 0) return [v, v]'; return [v]'; }
    tuple(real, real) ordered_pair(real p, real q) { if (p < q) return (p, q); return (q, p); }";

#[test]
fn both_sides_of_a_condition_are_merged() {
    for statements in [
        "if (a > 0) target += sqrt(a); else target += log(-a);",
        "target += a > 0 ? log(a) : b > 0 ? sqrt(b) : 3;",
        "if (a > 0 && log(a) < 0 || !(b < 1)) x ~ normal(a, 2);",
        "vector[3] v = beta; if (a < b) v[2] = a; else v = 2 * v; target += square(v);",
        "int count = 0; for (n in 1:N) count += x[n] > a; target += count * b + (count %/% 3);",
        "for (n in 1:N) target += -huber(x[n] - a, exp(b));",
        "for (n in 1:N) { real m = b; if (x[n] > a) { if (y[n] > 0) m = u[y[n]]; } target += square(m); }",
        "vector[J] s = u; for (n in 1:N) if (x[n] > a) s[g[n]] += b; target += square(s);",
        "vector[J] s = u; for (n in 1:N) if (x[n] > a) s[g[n]] = b * n; target += square(s);",
        "real low; real high; (low, high) = ordered_pair(a, b); target += low - 2 * high;",
        "if (a > 0) target += cholesky_decompose([[a, 0], [0, a]]);",
    ] {
        agreed(FUNCTIONS, statements);
    }
}

#[test]
fn exits_under_a_condition_stop_only_that_side() {
    for statements in [
        "target += first_above(u, a);",
        "for (n in 1:N) target += first_above(u, x[n]);",
        "for (n in 1:N) { if (x[n] > a + 0.6) break; target += b * n; } target += a;",
        "for (n in 1:N) { if (x[n] > a) continue; target += b * n; }",
        "for (j in 1:J) { if (u[j] < -1) continue; if (u[j] > 1) break; for (k in 1:3) { if (beta[k] < 0) break; target += u[j] * beta[k]; } }",
    ] {
        agreed(FUNCTIONS, statements);
    }
}

#[test]
fn a_rejection_gives_zero_density_only_where_it_is_reached() {
    for statements in [
        "target += root(a);",
        "for (n in 1:N) target += root(b + 1 + 0.5 * x[n]);",
        "for (n in 1:N) if (a < 0) { if (y[n] == 9) reject(\"never\"); target += b; }",
        "if (a > 1) target += u[7]; target += b;",
        "target += a < 0 ? normal_lpdf(b | 0, -1) : b;",
        "for (j in 1:J) { if (u[j + 1] > 1) break; target += a; }",
    ] {
        agreed(FUNCTIONS, statements);
    }
}

#[test]
fn a_statement_whose_course_depends_on_parameters_runs_at_each_evaluation() {
    for statements in [
        "real r = newton(exp(a)); x ~ normal(r, 1);",
        "real p = 2 * a, q = newton(exp(b)), r = newton(exp(p)); target += p + 2 * q + 3 * r;",
        "target += halved(exp(b));",
        "int k = 1; for (j in 2:J) if (u[j] > u[k]) k = j; target += a * x[k] + square(u[k]);",
        "target += sum(sized(a)) * b;",
        "target += a; { vector[1 + (a > 0)] v = sized(a); target += v * target(); }",
        "x ~ normal(b, 2); int k = 1 + (a > 0); vector[k] q = sized(a); target += q * b;",
        "real s = b; while (1) { s += exp(a); if (s > 3) break; } target += s;",
        "target += u[sort_indices_asc(u)[2]] * newton(root(a));",
    ] {
        agreed(FUNCTIONS, statements);
    }
}

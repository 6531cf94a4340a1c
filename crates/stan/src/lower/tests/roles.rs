//! Which terms are priors, which are likelihoods, and which observation each part of a likelihood is of.

use drawmill_model::{Model, Role, TermKind};

use super::{assert_close, json, try_model};

const FUNCTIONS: &str = "
    real own_lpdf(real x, real m) { return -abs(x - m); }
    real each_lpdf(vector x, real m) { real s = 0; for (v in 1:size(x)) s += normal_lpdf(x[v] | m, 1); return s; }
    real joint_lpdf(real m, vector x) { return normal_lpdf(x | m, 1) + std_normal_lpdf(m); }
    real inflated_lpmf(int k, real p) { if (k == 0) return log(p); return log1m(p) + poisson_lpmf(k | 2); }
    real partial(array[] int part, int start, int end, real m) { return poisson_log_lpmf(part | m); }
    void state_lp(vector x, real m) { x ~ normal(m, 1); }
    void relay_lp(vector x, vector z) { state_lp(x, z[1]); state_lp(z, 0); }";
const DECLARATIONS: &str = "
    data { int N; int J; int M; int flag; real scale; vector[N] y; vector[N] w; array[N] int k; array[N] int g;
           array[M] vector[2] v; }
    transformed data { vector[N] z = (y - mean(y)) / scale; int zeros = 0; for (n in 1:N) zeros += k[n] == 0;
                       int nulls = 0; for (n in 1:N) if (k[n] == 0) nulls += 1; }
    parameters { real m; real<lower=0> s; real<lower=0, upper=1> p; vector[J] u; simplex[J] q; }";
const DATA: &str = r#"{"N": 10, "J": 3, "M": 9, "flag": 1, "scale": 2,
    "y": [0.5, 1.5, 0.2, 2.5, 0.9, 1.1, 3.0, 0.7, 1.9, 0.4], "w": [1, 2, 1, 3, 1, 2, 1, 1, 2, 1],
    "k": [0, 2, 0, 1, 4, 0, 3, 1, 0, 2], "g": [1, 2, 3, 1, 2, 3, 3, 2, 1, 1],
    "v": [[1, 2], [0, 1], [2, 2], [1, 0], [3, 1], [0, 0], [1, 1], [2, 0], [0, 3]]}"#;
const POSITION: [f64; 8] = [0.3, -0.2, 0.4, 0.1, -0.5, 0.7, 0.2, -0.3];

fn model_with(blocks: &str, lanes: bool) -> Model {
    let text = format!("functions {{ {FUNCTIONS} }} {DECLARATIONS} {blocks}");
    try_model(&text, &json(DATA), lanes).unwrap_or_else(|error| panic!("{error}"))
}

fn model_of(statements: &str, lanes: bool) -> Model {
    model_with(&format!("model {{ {statements} }}"), lanes)
}

/// The first letter of each term's role, without repeats.
fn letters(model: &Model) -> String {
    let letter = |role: &Role| match role {
        Role::Prior => 'P',
        Role::Likelihood => 'L',
        Role::Unclear(_) => 'U',
    };
    let mut letters: Vec<char> = model
        .parts()
        .terms
        .iter()
        .map(|it| letter(&it.role))
        .collect();
    letters.dedup();
    letters.into_iter().collect()
}

#[track_caller]
fn assert_roles(expected: &str, programs: &[&str]) {
    for statements in programs {
        assert_eq!(
            letters(&model_of(statements, true)),
            expected,
            "{statements}"
        );
    }
}

#[test]
fn densities_of_data_are_likelihoods() {
    assert_roles("L", &[
        "y ~ normal(m, s);",
        "y ~ normal(0, 1);",
        "z ~ normal(m, s) T[-9, ];",
        "1.5 ~ normal(m, 1);",
        "for (n in 1:N) y[n] ~ own(m);",
        "for (n in 1:N) target += w[n] * normal_lpdf(y[n] | m, s);",
        "target += normal_lccdf(y | m, s);",
        "y ~ normal(m, s); target += -N * normal_lccdf(0 | m, s);",
        "target += reduce_sum(partial, k, 1, m);",
        "for (n in 1:N) target += log_mix(p, normal_lpdf(y[n] | m, 1), normal_lpdf(y[n] | 0, s));",
        "vector[J] a = log(q); for (n in 1:N) { vector[J] b; for (j in 1:J)
           b[j] = log_sum_exp(a + log(q[j])) + normal_lpdf(y[n] | u[j], s); a = b; } target += log_sum_exp(a);",
        "for (n in 1:N) if (k[n] == 0) target += log(p); else target += log1m(p) + poisson_lpmf(k[n] | s);",
        "for (n in 1:N) { if (k[n] > 0) { k[n] ~ poisson(s); continue; } target += log(p); }",
        "for (n in 1:N) target += poisson_lpmf(k[n] | s) - log1m_exp(-s);",
        "k ~ poisson(s); target += nulls * log(p);",
        "for (n in 1:N) target += log(q[g[n]]);",
        "y ~ normal(m, s); for (n in 1:N) if (s < y[n]) reject(\"too small\");",
        "y ~ normal(m, s); for (n in 1:N) { real x = s; while (x > 9) x /= 2; if (x < y[n]) reject(\"low\"); }",
    ]);
}

#[test]
fn densities_of_parameters_and_jacobians_are_priors() {
    assert_roles(
        "P",
        &[
            "p ~ beta(scale, w[1]);",
            "m ~ normal(mean(y), sd(y));",
            "u[g[1:2]] ~ normal(m, s) T[-9, ];",
            "log(s) ~ normal(0, 1); target += -log(s);",
            "if (flag) m ~ own(scale);",
            "sum(segment(u, 1, g[2])) ~ normal(0, 0.001 * N);",
            "u ~ normal(m, s); target += -J * normal_lccdf(scale | m, s);",
            "target += log_mix(0.5, normal_lpdf(m | 0, scale), normal_lpdf(m | 0, 1));",
            "for (j in 1:J) target += (J - j) * log(s) - abs(u[j]);",
            "target += log(0.5 + fmax(0, 5 - 50 * abs(p - 0.485)));",
            "for (n in 2:N) target += -0.5 * square(u[g[n]] - u[g[n - 1]]);",
            "if (s > scale) reject(\"too large\");",
        ],
    );
}

#[test]
fn what_cannot_be_told_is_unclear() {
    assert_roles("U", &[
        "y - m ~ normal(0, s);",
        "append_row(y, u) ~ normal(m, s);",
        "target += -0.5 * dot_self(y - m);",
        "target += zeros * log(p);",
        "target += log(q[flag]);",
        "target += N * log1m(p);",
        "for (n in 1:N) target += log(p);",
        "for (n in 1:N) target += k[n] == 0 ? log(p) : log1m(p);",
        "for (n in 2:N) target += log_inv_logit(u[g[n]] - u[g[n - 1]]);",
        "target += normal_lpdf(y | m, s) - log(s);",
        "target += log_sum_exp(normal_lpdf(y | m, s), normal_lpdf(m | 0, 1));",
        "real all = normal_lpdf(y | m, s); all += normal_lpdf(m | 0, 1); target += all;",
        "real all = normal_lpdf(m | 0, 1); all -= square(y[1] - m); target += 2 * all;",
        "m ~ joint(y);",
        "target += -normal_lccdf(0 | m, s);",
        "real all = normal_lpdf(m | 0, 1); all += normal_lccdf(y[1] | m, s); target += all;",
        "{ real x = s; while (x > 1) x /= 2; vector[x > 0.5 ? 1 : 2] a = rep_vector(m, x > 0.5 ? 1 : 2);
           m ~ normal(0, 1); y ~ normal(a[1], s); }",
    ]);
    let error = model_of("m ~ normal(0, 1);\ny - m ~ normal(0, s);", true)
        .prior()
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("`y - m ~ normal(0, s)` (test.stan, line") && error.contains("data alone"),
        "{error}"
    );
}

#[test]
fn each_use_of_a_function_and_each_addend_has_its_own_role() {
    assert_roles(
        "LP",
        &[
            "relay_lp(y, u);",
            "target += normal_lpdf(y | m, s) + normal_lpdf(s | 0, 1) - normal_lccdf(0 | 0, 1);",
            "y ~ normal(m, s); if (size(y) > 0) s ~ normal(0, 1);",
        ],
    );
    let parted = model_of(
        "target += normal_lpdf(m | 0, 1) - (log(2) - normal_lpdf(1.5 | m, 1));",
        true,
    );
    let split = parted.split().unwrap();
    let mut executor = parted
        .compile(&[split.log_prior(), split.log_likelihood()])
        .unwrap();
    let (found, constant) = (executor.run(&POSITION), -0.5 * std::f64::consts::TAU.ln());
    assert_close(found[0], constant - 0.045 - 2f64.ln(), 1e-14, "the prior");
    assert_close(found[1], constant - 0.72, 1e-14, "the likelihood");
}

#[test]
fn a_prior_may_be_added_up_in_the_transformed_parameters() {
    let model = model_with(
        "transformed parameters { real<upper=9> lprior = 0; jacobian += log(scale * s);
           lprior += student_t_lpdf(s | 3, 0, 2.5) - 1 * student_t_lccdf(0 | 3, 0, 2.5);
           lprior += normal_lpdf(m | 0, scale * s) - 1 * log(0.5); }
         model { if (flag) { target += normal_lpdf(y | m, s); } target += lprior; }",
        true,
    );
    assert_eq!(letters(&model), "PLP");
    let kinds: Vec<TermKind> = model.parts().terms.iter().map(|term| term.kind).collect();
    assert_eq!(
        kinds[..3],
        [TermKind::Jacobian, TermKind::Guard, TermKind::Density]
    );
}

/// The observations are `name[1]`, `name[2]` and so on, and the one numbered `n` has the log likelihood `each`.
#[track_caller]
fn assert_pointwise(statements: &str, name: &str, each: &str) {
    let count = if name == "v" { 9 } else { 10 };
    let stated = format!(
        "transformed parameters {{ vector[{count}] each; for (n in 1:{count}) each[n] = {each}; }}"
    );
    let mut constrainer = model_with(&stated, false).constrainer();
    let expected = &constrainer.constrain(&POSITION)[9..];
    for lanes in [true, false] {
        let model = model_of(statements, lanes);
        let pointwise = model
            .pointwise()
            .unwrap_or_else(|error| panic!("{statements}: {error}"));
        let names: Vec<String> = (1..=count).map(|n| format!("{name}[{n}]")).collect();
        assert_eq!(pointwise.names().collect::<Vec<_>>(), names, "{statements}");
        let blocks = [0..1, 1..4, 4..count].map(|block| pointwise.rows(block));
        for outputs in [&blocks[..], std::slice::from_ref(&pointwise.log_likelihood)] {
            let found = model.compile(outputs).unwrap().run(&POSITION).to_vec();
            assert_eq!(found.len(), count);
            (found.iter().zip(expected))
                .for_each(|(&found, &it)| assert_close(found, it, 1e-12, statements));
        }
    }
}

#[test]
fn every_spelling_gives_one_entry_for_each_observation_in_the_order_of_the_data() {
    for statements in [
        "m ~ normal(0, 1); y ~ normal(m, s);",
        "for (n in 1:N) y[N + 1 - n] ~ normal(m, s);",
        "y[6:N] ~ normal(m, s); head(y, 5)' ~ normal(m, s);",
        "for (j in 1:J) for (n in 1:N) if (g[n] == j) y[n] ~ normal(m, s);",
        "real all = 0; for (n in 1:N) all += normal_lpdf(y[n] | m, s); target += all;",
        "vector[N] all; for (n in 1:N) all[n] = normal_lpdf(y[n] | m, s); target += sum(all);",
        "vector[J] all = rep_vector(0, J); for (n in 1:N) all[g[n]] += normal_lpdf(y[n] | m, s); target += all;",
        "target += normal_lpdf(m | 0, 1) + 0.25 * normal_lpdf(y | m, s); target += normal_lpdf(y | m, s) / 4 * 3;",
    ] {
        assert_pointwise(statements, "y", "normal_lpdf(y[n] | m, s)");
    }
    assert_pointwise("y ~ each(m);", "y", "normal_lpdf(y[n] | m, 1)");
    assert_pointwise("state_lp(y, m);", "y", "normal_lpdf(y[n] | m, 1)");
    assert_pointwise(
        "log(y) ~ normal(0, 1);",
        "y",
        "normal_lpdf(log(y[n]) | 0, 1)",
    );
    assert_pointwise(
        "target += reduce_sum(partial, k, 1, m);",
        "k",
        "poisson_log_lpmf(k[n] | m)",
    );
    assert_pointwise(
        "z ~ normal_id_glm(append_col(w, y), m, u[1:2], s);",
        "z",
        "normal_lpdf(z[n] | m + w[n] * u[1] + y[n] * u[2], s)",
    );
}

#[test]
fn the_parts_of_one_observation_are_put_together() {
    for (name, each) in [
        ("y", "w[n] * own_lpdf(y[n] | u[g[n]])"),
        (
            "y",
            "log_mix(p, normal_lpdf(y[n] | m, 1), normal_lpdf(y[n] | 0, s))",
        ),
        ("y", "normal_lpdf(y[n] | m, s) - normal_lccdf(-w[n] | m, s)"),
        (
            "y",
            "k[n] > 0 ? normal_lpdf(y[n] | m, s) : normal_lccdf(y[n] | m, s)",
        ),
        ("k", "inflated_lpmf(k[n] | p)"),
    ] {
        assert_pointwise(&format!("for (n in 1:N) target += {each};"), name, each);
    }
    for statements in [
        "for (n in 1:N) if (k[n] == 0) target += log(p); else target += log1m(p) + poisson_lpmf(k[n] | 2);",
        "for (n in 1:N) if (k[n] == 0) 1 ~ bernoulli(p); else { 0 ~ bernoulli(p); k[n] ~ poisson(2); }",
        "for (n in 1:N) { (k[n] == 0) ~ bernoulli(p); if (k[n] > 0) k[n] ~ poisson(2); }",
    ] {
        assert_pointwise(statements, "k", "inflated_lpmf(k[n] | p)");
    }
}

#[test]
fn a_multivariate_observation_counts_once() {
    let each = "multi_normal_lpdf(v[n] | u[1:2], [[s, 0.1], [0.1, 1]])";
    assert_pointwise("v ~ multi_normal(u[1:2], [[s, 0.1], [0.1, 1]]);", "v", each);
    for each in [
        each,
        "log_mix(p, normal_lpdf(v[n] | m, s), normal_lpdf(v[n] | 0, 1))",
        "each_lpdf(v[n] | m)",
    ] {
        assert_pointwise(&format!("for (n in 1:M) target += {each};"), "v", each);
    }
    let entries = model_of("for (j in 1:2) v[:, j] ~ normal(m, s);", true)
        .pointwise()
        .unwrap();
    assert_eq!(
        entries.names().take(3).collect::<Vec<_>>(),
        ["v[1,1]", "v[1,2]", "v[2,1]"]
    );
}

#[test]
fn a_likelihood_that_is_not_one_factor_an_observation_is_refused() {
    for (statements, fault) in [
        (
            "target += log_sum_exp(normal_lpdf(y | m, s), normal_lpdf(y | 0, 1));",
            "one factor for all of `y`",
        ),
        (
            "y ~ normal(m, s); target += -N * normal_lccdf(0 | m, s);",
            "no single entry",
        ),
        (
            "real all = -N * normal_lccdf(0 | m, s); for (n in 1:N) all += normal_lpdf(y[n] | m, s); target += all;",
            "all of `y",
        ),
        (
            "y ~ normal(m, s); z ~ normal(0, s);",
            "`y` and `z` are made from the same data",
        ),
        ("for (n in 1:N) y[g[n]] ~ normal(m, s);", "more than once"),
        (
            "for (n in 1:N) target += log_sum_exp(normal_lpdf(y[n] | m, s), poisson_lpmf(k[n] | s));",
            "ties `y` and `k`",
        ),
        (
            "v[1] ~ multi_normal(u[1:2], [[s, 0], [0, 1]]); v[1, 2] ~ normal(m, 1);",
            "as part of another factor",
        ),
    ] {
        for lanes in [true, false] {
            let error = model_of(statements, lanes)
                .pointwise()
                .unwrap_err()
                .to_string();
            assert!(
                error.contains(fault) && error.contains("`log_lik`"),
                "{statements}: {error}"
            );
        }
    }
}

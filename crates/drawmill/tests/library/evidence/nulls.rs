//! Point nulls.

use drawmill::{evidence_of_null, null_model};

use super::*;

const Y: [f64; 3] = [1.5, -0.5, 2.0];
const DATA: &str = r#"{"y": [1.5, -0.5, 2]}"#;

fn null(model: &Model, text: &str) -> Evidence {
    evidence_of_null(model, text, 1).unwrap()
}

/// The log density of the entries of `Y` about these means, with these variances.
fn independent(means: [f64; 3], variances: [f64; 3]) -> f64 {
    (0..3)
        .map(|at| pooled(&[Y[at] - means[at]], &[variances[at].sqrt()], 0.0))
        .sum()
}

fn program(parameters: &str, statements: &str) -> Model {
    stan(
        &format!("data {{ vector[3] y; }} parameters {{ {parameters} }} model {{ {statements} }}"),
        DATA,
    )
}

#[test]
fn the_null_of_the_only_parameter_is_exact_whatever_its_prior_was() {
    for prior in [1.0, 50.0] {
        let evidence = null(&binomial(prior, 1.0, 437, 980), "theta=0.485");
        assert_eq!(evidence.log_evidence.mcse, 0.0);
        assert_right(&evidence, USUAL);
    }
}

#[test]
fn a_null_holds_an_entry_a_whole_vector_or_several_things() {
    for prior in [
        "b ~ normal(0, 2);",
        "real lprior = normal_lpdf(b | 0, 2); target += lprior;",
    ] {
        let model = program("vector[3] b;", &format!("{prior} y ~ normal(b, 1);"));
        for (text, means, variances) in [
            ("b[2]=0", [0.0; 3], [5.0, 1.0, 5.0]),
            ("b[3] = 1, b[1]=-1", [-1.0, 0.0, 1.0], [1.0, 5.0, 1.0]),
            ("b=0", [0.0; 3], [1.0; 3]),
            ("b=[1, 2, 3]", [1.0, 2.0, 3.0], [1.0; 3]),
        ] {
            assert_right(&null(&model, text), independent(means, variances));
        }
    }
}

#[test]
fn a_list_for_a_matrix_goes_row_by_row() {
    let model = program(
        "matrix[2, 3] b;",
        "to_vector(b) ~ normal(0, 1); y ~ normal(b[2], 1);",
    );
    assert_right(
        &null(&model, "b=[[1,2,3],[4,5,6]]"),
        independent([4.0, 5.0, 6.0], [1.0; 3]),
    );
    assert_right(
        &null(&model, "b[2,1]=4"),
        independent([4.0, 0.0, 0.0], [1.0, 2.0, 2.0]),
    );
}

#[test]
fn the_held_entry_tells_nothing_of_its_hyperparameter() {
    let exact = pooled(&[Y[0] - 9.0], &[1.0], 0.0) + pooled(&Y[1..], &[2f64.sqrt(); 2], 2.0);
    for prior in [
        "m ~ normal(0, 2); b ~ normal(m, 1);",
        "target += normal_lpdf(m | 0, 2) + normal_lpdf(b | m, 1);",
        "real lprior = normal_lpdf(m | 0, 2); lprior += normal_lpdf(b | m, 1); target += lprior;",
        "real lprior = normal_lpdf(m | 0, 2);
         for (k in 1:3) lprior += normal_lpdf(b[k] | m, 1); target += lprior;",
        "m ~ normal(0, 2); b ~ multi_normal(rep_vector(m, 3), identity_matrix(3));",
    ] {
        let model = program(
            "real m; vector[3] b;",
            &format!("{prior} y ~ normal(b, 1);"),
        );
        assert_right(&null(&model, "b[1]=9"), exact);
    }
}

#[test]
fn a_truncation_term_goes_with_the_density_that_it_normalises() {
    for prior in [
        "b ~ normal(m, 1) T[0, ];",
        "target += normal_lpdf(b | m, 1) - normal_lccdf(0 | m, 1);",
        "b ~ normal(m, 1); target += -normal_lccdf(0 | m, 1);",
    ] {
        let statements = format!("m ~ normal(0, 2); {prior} y ~ normal(m, b);");
        let model = program("real m; real<lower=0> b;", &statements);
        assert_right(&null(&model, "b=1"), pooled(&Y, &[1.0; 3], 2.0));
    }
}

#[test]
fn a_joint_prior_is_conditioned_on_the_held_entries_in_closed_form() {
    // Given the second entry's 2, the others have the means 1 and 0, and the variances 3 and 1.
    let (matrix, rest) = ("[[4, 2, 0], [2, 4, 0], [0, 0, 1]]", "y ~ normal(b, 1);");
    for prior in [
        format!("multi_normal(zeros_vector(3), {matrix})"),
        format!("multi_normal_cholesky(zeros_vector(3), cholesky_decompose({matrix}))"),
        format!("multi_normal_prec(zeros_vector(3), inverse_spd({matrix}))"),
    ] {
        let found = null(
            &program("vector[3] b;", &format!("b ~ {prior}; {rest}")),
            "b[2]=2",
        );
        assert_right(&found, independent([1.0, 2.0, 0.0], [4.0, 1.0, 2.0]));
        assert_eq!(found.log_prior_mass.mcse, 0.0);
    }
    let statements =
        format!("b ~ multi_normal(zeros_vector(3), {matrix}); y ~ normal(b[:, 1], 1);");
    let found = null(&program("array[3] vector[3] b;", &statements), "b[2,2]=2");
    assert_right(&found, independent([0.0, 1.0, 0.0], [5.0, 4.0, 5.0]));

    // With 8 degrees of freedom and a score of 2, the variances grow by (8 + 4) / (9 - 2).
    let statements = format!("b ~ multi_student_t(8, zeros_vector(3), {matrix});");
    let model = null_model(&program("vector[3] b;", &statements), "b[2]=4").unwrap();
    let prior = drawmill::sample_prior(&model).seed(1).run().unwrap();
    let first = prior.draws("b[1]").unwrap();
    crate::assert_near(first.mean(), 2.0);
    crate::assert_near(first.sd(), 6.0 / 7f64.sqrt());
}

#[test]
fn a_null_is_refused_where_arithmetic_hides_whose_prior_it_is() {
    let statements = "s ~ gamma(3, 1); target += -square(m / s) / 2 - log(s); y ~ normal(m, s);";
    let model = program("real m; real<lower=0> s;", statements);
    let message = evidence_of_null(&model, "m=0", 1).unwrap_err().to_string();
    assert!(message.contains("whose prior it is"), "{message}");
}

#[test]
fn a_scale_of_zero_pools_the_effects_however_they_are_written() {
    let exact = pooled(&EFFECTS, &ERRORS, 5.0);
    assert_right(&null(&centred_schools(), "tau=0"), exact);
    for (effects, prior, mean) in [
        (
            "vector<offset=mu, multiplier=tau>[8] x;",
            "normal(mu, tau)",
            "x",
        ),
        ("vector[8] x;", "std_normal()", "mu + tau * x"),
    ] {
        let program = format!(
            "data {{ vector[8] y; vector[8] s; }} parameters {{ real mu; real<lower=0> tau; {effects} }}
            model {{ mu ~ normal(0, 5); target += lognormal_lpdf(tau | 0, 1) * 1; x ~ {prior}; y ~ normal({mean}, s); }}"
        );
        assert_right(&null(&stan(&program, SCHOOLS), "tau=0"), exact);
    }
}

#[test]
fn the_rest_of_the_prior_is_normalised_by_its_own_constant() {
    // Given `a`, `b` is uniform from 0 to a half, where the likelihood is 2 b.
    let text = "data { int y; } parameters { real<lower=0, upper=1> a; real<lower=0, upper=a> b; }
        model { y ~ bernoulli(2 * b); }";
    assert_right(&null(&stan(text, r#"{"y": 1}"#), "a=0.5"), 0.5f64.ln());
}

#[test]
fn a_null_model_can_be_sampled_and_reports_what_it_holds() {
    let model = program("vector[3] b;", "b ~ normal(0, 1); y ~ normal(b, 1);");
    let fit = drawmill::sample(&null_model(&model, "b[2]=7").unwrap())
        .seed(1)
        .run()
        .unwrap();
    assert!(fit.passed());
    assert_eq!(fit.draws("b[2]").unwrap().mean().estimate, 7.0);
    crate::assert_near(fit.draws("b[3]").unwrap().mean(), 1.0);
}

#[test]
fn a_null_that_cannot_be_held_is_refused_with_the_reason() {
    let text = "data { vector[3] y; } parameters { real<lower=0> s; simplex[3] p; }
        transformed parameters { real v = s^2; } model { s ~ normal(0, 1); y ~ normal(p, s); }";
    let model = stan(text, DATA);
    for (null, cause) in [
        ("s", "must be NAME=VALUE"),
        ("s=big", "finite number"),
        ("s=nan", "finite number"),
        ("q=1", "there is no `q`"),
        ("p[4]=1", "there is no `p[4]`"),
        ("v=1", "computed from the parameters"),
        ("s=1, s=2", "second value"),
        ("p=[0.5,0.5]", "needs 1 or 3"),
        ("p[1]=0.5", "must give them all"),
        ("p=0.5", "must be a simplex"),
        ("s=-1", "not defined at the null `s=-1`"),
        ("s=0", "not defined at the null `s=0`"),
        ("s=0, p=[0.2,0.3,0.5]", "not defined at the null"),
    ] {
        let message = evidence_of_null(&model, null, 1).unwrap_err().to_string();
        assert!(message.contains(cause), "{null}: {message}");
    }
}

#[test]
fn a_null_may_hold_fractions() {
    let model = stan(
        "data { array[4] int k; } parameters { simplex[3] p; } model { k ~ categorical(p); }",
        r#"{"k": [1, 1, 2, 3]}"#,
    );
    for (null, exact) in [("p=1/3", 81f64), ("p == [1/2, 1/6, 1/3]", 72.0)] {
        assert_right(
            &drawmill::evidence_of_null(&model, null, 1).unwrap(),
            -exact.ln(),
        );
    }
}

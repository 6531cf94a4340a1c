//! Modes, maximum likelihood and the normal approximation, against closed forms.

use drawmill::exact::{self, Law};
use drawmill::prelude::*;
use drawmill::stan::Program;
use drawmill::{Data, LargeSample, Maximum, Outcome, mle, mode};

use crate::assert_near;

const SCHOOLS: &str = "transformed data {
    vector[8] y = [28, 8, -3, 7, -1, 1, 18, 12]'; vector[8] s = [15, 10, 16, 11, 9, 11, 10, 18]'; }";

fn stan(text: &str) -> Model {
    let program = Program::from_text("test.stan", text).unwrap();
    program.model(&Data::new()).unwrap()
}

fn proportion([a, b]: [f64; 2], successes: u32, trials: u32) -> Model {
    Model::build(|m| {
        let theta = m.param("theta", Beta::new(a, b));
        m.observe("successes", Binomial::new(trials, theta), successes);
    })
    .unwrap()
}

#[track_caller]
fn assert_close(found: f64, exact: f64, tolerance: f64) {
    let is_close = (found - exact).abs() <= tolerance * exact.abs().max(1e-3);
    assert!(is_close, "{found}, not {exact}");
}

#[track_caller]
fn assert_at(maximum: &Maximum, outcome: Outcome, values: &[(&str, f64)]) {
    assert_eq!(maximum.outcome, outcome, "{maximum}");
    for &(name, exact) in values {
        assert_close(maximum.value(name).unwrap(), exact, 1e-9);
    }
}

#[track_caller]
fn assert_none(maximum: &Maximum, outcome: Outcome, concerns: &[&str]) {
    assert_eq!(maximum.outcome, outcome, "{maximum}");
    assert_eq!(maximum.concerns, concerns, "{maximum}");
    assert!(!maximum.is_found() && maximum.normal().is_err());
    assert!(maximum.value(concerns[0]).is_err());
}

#[test]
fn the_mode_of_a_proportion_has_no_jacobian() {
    let found = mode(&proportion([1.0, 1.0], 437, 980)).unwrap();
    let share = 0.445918367347;
    assert_at(&found, Outcome::Interior, &[("theta", share)]);
    let sd = found.normal().unwrap().sd("theta").unwrap();
    assert_close(sd, (share * (1.0 - share) / 980.0).sqrt(), 1e-7);

    let informed = proportion([97.0, 103.0], 437, 980);
    let at = |found: Maximum, exact| assert_at(&found, Outcome::Interior, &[("theta", exact)]);
    at(mode(&informed).unwrap(), 533.0 / 1178.0);
    at(mle(&informed).unwrap(), share);
}

#[test]
fn a_programs_own_jacobian_is_left_out_too() {
    let model = stan(
        "parameters { real u; } transformed parameters { real x = exp(u); jacobian += u; }
         model { x ~ gamma(3, 2); }",
    );
    assert_at(&mode(&model).unwrap(), Outcome::Interior, &[("x", 1.0)]);
}

#[test]
fn a_mode_on_a_bound_is_exactly_the_bound() {
    for (successes, bound) in [(10, 1.0), (0, 0.0)] {
        let found = mode(&proportion([1.0, 1.0], successes, 10)).unwrap();
        assert_eq!(found.outcome, Outcome::OnBound);
        assert_eq!(found.value("theta").unwrap(), bound);
        assert!(
            found
                .normal()
                .unwrap_err()
                .to_string()
                .contains("on a bound")
        );
    }
    let sceptical = proportion([2.0, 2.0], 10, 10);
    assert_at(
        &mode(&sceptical).unwrap(),
        Outcome::Interior,
        &[("theta", 11.0 / 12.0)],
    );
    assert_eq!(mle(&sceptical).unwrap().value("theta").unwrap(), 1.0);

    // A slope of zero at the bound, an awkward bound, and a neighbour that depends on both.
    let model = stan(
        "parameters { real<lower=0> s; real<lower=0.1, upper=0.7> p; real x; }
         model { s ~ normal(0, 1); p ~ normal(2, 1); x ~ normal(s + p, 1); }",
    );
    let found = mode(&model).unwrap();
    assert_at(&found, Outcome::OnBound, &[("x", 0.7)]);
    assert_eq!(
        ["s", "p"].map(|name| found.value(name).unwrap()),
        [0.0, 0.7]
    );
}

#[test]
fn a_mode_next_to_a_bound_is_not_put_on_it() {
    let found = mode(&proportion([1.00001, 1.0], 0, 10)).unwrap();
    assert_eq!(found.outcome, Outcome::Interior);
    assert_close(1e6 * found.value("theta").unwrap(), 10.0 / 10.00001, 1e-6);
    let model = stan("parameters { real<lower=0> x; } model { x ~ normal(0.001, 1); }");
    assert_at(&mode(&model).unwrap(), Outcome::Interior, &[("x", 0.001)]);
}

#[test]
fn constrained_vectors_and_matrices_have_their_closed_forms() {
    let counts = |counts: &str| {
        let text = "parameters { simplex[3] p; } model { COUNTS ~ multinomial(p); }";
        mode(&stan(&text.replace("COUNTS", counts))).unwrap()
    };
    let inside = counts("{2, 3, 5}");
    assert_at(&inside, Outcome::Interior, &[("p[1]", 0.2), ("p[3]", 0.5)]);
    let covariance = inside.normal().unwrap().covariance("p[1]", "p[3]").unwrap();
    assert_close(covariance, -0.2 * 0.5 / 10.0, 1e-6);
    let edge = counts("{2, 0, 6}");
    assert_at(&edge, Outcome::OnBound, &[("p[1]", 0.25)]);
    assert_eq!(edge.value("p[2]").unwrap(), 0.0);

    let model = stan(
        "parameters { unit_vector[2] u; cov_matrix[2] m; ordered[2] o; }
         model { target += 3 * u[1] + 4 * u[2]; m ~ wishart(5, [[1, 0.5], [0.5, 2]]);
                 o ~ normal([3, 1], 1); }",
    );
    let values = [
        ("u[1]", 0.6),
        ("m[2,1]", 1.0),
        ("m[2,2]", 4.0),
        ("o[1]", 2.0),
        ("o[2]", 2.0),
    ];
    assert_at(&mode(&model).unwrap(), Outcome::OnBound, &values);
}

#[test]
fn units_and_correlations_do_not_matter() {
    let model = stan(
        "parameters { real a; real b; real c; real d; }
         model { a ~ normal(3e-8, 1e-8); b ~ normal(1e9, 1); c ~ normal(2e8, 1e8); d ~ normal(1e-8 * c, 1e-3); }",
    );
    let found = mode(&model).unwrap();
    assert_at(
        &found,
        Outcome::Interior,
        &[("b", 1e9), ("c", 2e8), ("d", 2.0)],
    );
    assert_close(1e8 * found.value("a").unwrap(), 3.0, 1e-9);
    let normal = found.normal().unwrap();
    assert_close(normal.sd("b").unwrap(), 1.0, 1e-7);
    assert_close(normal.covariance("c", "d").unwrap(), 1e8, 1e-4);
}

#[test]
fn an_unbounded_density_names_its_parameter() {
    let unbounded = |found: Maximum, name| assert_none(&found, Outcome::Unbounded, &[name]);
    unbounded(mode(&proportion([0.5, 0.5], 0, 10)).unwrap(), "theta");
    unbounded(mode(&proportion([2.0, 0.99], 10, 10)).unwrap(), "theta");
    for effects in [
        "vector[8] theta",
        "vector<offset=mu, multiplier=tau>[8] theta",
    ] {
        let model = stan(&format!(
            "{SCHOOLS} parameters {{ real mu; real<lower=0> tau; {effects}; }}
             model {{ mu ~ normal(0, 5); tau ~ cauchy(0, 5); theta ~ normal(mu, tau); y ~ normal(theta, s); }}"
        ));
        unbounded(mode(&model).unwrap(), "tau");
    }
    for (declaration, scale, name) in [("<lower=0>", "s", "s"), ("", "exp(s)", "s")] {
        let exact_fit = stan(&format!(
            "transformed data {{ vector[30] x = linspaced_vector(30, 0.1, 3); vector[30] y = 0.3 + 0.7 * x; }}
             parameters {{ real a; real b; real{declaration} s; }} model {{ y ~ normal(a + b * x, {scale}); }}"
        ));
        unbounded(mode(&exact_fit).unwrap(), name);
    }
    let sparse = stan("parameters { simplex[3] p; } model { p ~ dirichlet([2, 0.5, 3]'); }");
    unbounded(mode(&sparse).unwrap(), "p[2]");
}

#[test]
fn a_likelihood_of_probabilities_is_never_called_unbounded() {
    // The starts come from the funnel of `spread`, and the slope then separates the outcomes.
    let model = stan(
        "transformed data { array[6] int y = {0, 1, 1, 0, 1, 0}; }
         parameters { real mu; real<lower=0> spread; vector[6] ability; real<lower=0> slope; }
         model { ability ~ normal(mu, spread); slope ~ lognormal(0, 1);
                 y ~ bernoulli_logit(slope * (ability - mu)); }",
    );
    assert_none(&mode(&model).unwrap(), Outcome::Unbounded, &["spread"]);
    let found = mle(&model).unwrap();
    assert!(!found.is_found() && found.log_density <= 0.0, "{found}");
}

#[test]
fn a_pole_is_found_behind_a_valley() {
    let model = stan(&format!(
        "{SCHOOLS} parameters {{ real mu; real<lower=0> tau; vector[8] theta; }}
         model {{ theta ~ normal(mu, tau); y ~ normal(theta, 0.1); }}"
    ));
    let found = mode(&model).unwrap();
    assert_none(&found, Outcome::Unbounded, &["tau"]);
    assert_close(found.other_peaks[0].values[0], 8.75, 1e-9);
}

#[test]
fn standardised_effects_have_their_mode_at_a_scale_of_zero() {
    let model = stan(&format!(
        "{SCHOOLS} parameters {{ real mu; real<lower=0> tau; vector[8] z; }}
         model {{ tau ~ normal(0, 1); z ~ std_normal(); y ~ normal(mu + tau * z, 10); }}"
    ));
    let found = mode(&model).unwrap();
    assert_at(
        &found,
        Outcome::OnBound,
        &[("mu", 8.75), ("tau", 0.0), ("z[1]", 0.0)],
    );
    assert_eq!(mle(&model).unwrap().outcome, Outcome::NotIdentified);
}

#[test]
fn separation_leaves_no_mle_but_a_mode() {
    for (x, y) in [("-2, -1, 1, 2", "0, 0, 1, 1"), ("0, 0, 0, 1", "0, 1, 1, 1")] {
        let model = stan(&format!(
            "transformed data {{ array[4] int y = {{{y}}}; }} parameters {{ real a; real b; }}
             model {{ a ~ normal(0, 5); b ~ normal(0, 5); y ~ bernoulli_logit(a + b * [{x}]'); }}"
        ));
        assert_eq!(mode(&model).unwrap().outcome, Outcome::Interior);
        let found = mle(&model).unwrap();
        assert_eq!(found.outcome, Outcome::AtInfinity, "{found}");
        assert!(found.concerns.contains(&"b".into()), "{found}");
    }
}

#[test]
fn a_ridge_is_reported_and_what_it_fixes_is_kept() {
    for combination in ["a + b", "a * b"] {
        let model = stan(&format!(
            "transformed data {{ vector[3] y = [1, 2, 6]'; }} parameters {{ real a; real b; real<lower=0> s; }}
             transformed parameters {{ real mean_y = {combination}; }}
             model {{ a ~ normal(1, 1); b ~ normal(1, 1); y ~ normal(mean_y, s); }}"
        ));
        let found = mle(&model).unwrap();
        assert_none(&found, Outcome::NotIdentified, &["a", "b"]);
        assert_close(found.value("mean_y").unwrap(), 3.0, 1e-8);
        assert_close(found.value("s").unwrap(), (14f64 / 3.0).sqrt(), 1e-8);
    }
    let flat = mode(&proportion([1.0, 1.0], 0, 0)).unwrap();
    assert_none(&flat, Outcome::NotIdentified, &["theta"]);
}

#[test]
fn the_highest_of_several_peaks_is_given_and_the_others_are_told() {
    let mixture = |weight: f64| {
        let density = format!("log_mix({weight}, normal_lpdf(x | 20 , 1), normal_lpdf(x | -1, 1))");
        mode(&stan(&format!(
            "parameters {{ real x; }} model {{ target += {density}; }}"
        )))
        .unwrap()
    };
    let unequal = mixture(0.75);
    assert_at(&unequal, Outcome::Interior, &[("x", 20.0)]);
    assert_close(unequal.other_peaks[0].values[0], -1.0, 1e-9);
    assert!(unequal.finding.contains("lower by 1.099"), "{unequal}");
    assert_eq!(mixture(0.5).outcome, Outcome::Tied);
}

#[test]
fn corners_and_edges_are_found_exactly() {
    let lasso = stan(
        "parameters { vector[3] b; }
         model { b ~ double_exponential(0, 1); b ~ multi_normal([3, 0.5, -0.2]', identity_matrix(3)); }",
    );
    let found = mode(&lasso).unwrap();
    assert_at(
        &found,
        Outcome::Corner,
        &[("b[1]", 2.0), ("b[2]", 0.0), ("b[3]", 0.0)],
    );
    assert!(found.normal().is_err());
    let edge = stan("parameters { real<lower=0> top; } model { [1, 2.5] ~ uniform(0, top); }");
    assert_at(&mode(&edge).unwrap(), Outcome::Corner, &[("top", 2.5)]);
}

#[test]
fn the_mle_of_an_ode_has_the_information_of_its_solution() {
    let model = stan(
        "functions { vector decay(real t, vector y, real k) { return -k * y; } }
         transformed data { array[2] real y = exp({-0.7, -1.4}); }
         parameters { real<lower=0, upper=5> k; }
         model { y ~ normal(ode_rk45_tol(decay, [1]', 0, {1.0, 2.0}, 1e-9, 1e-9, 10000, k)[:, 1], 0.1); }",
    );
    let found = mle(&model).unwrap();
    assert_close(found.value("k").unwrap(), 0.7, 1e-7);
    let information = 100.0 * ((-1.4f64).exp() + 4.0 * (-2.8f64).exp());
    assert_close(
        found.normal().unwrap().sd[0],
        information.sqrt().recip(),
        1e-4,
    );
}

#[test]
fn thousands_of_parameters_need_no_matrix() {
    let y: Vec<f64> = (0..6000).map(|row| f64::from(row % 7) - 2.0).collect();
    let model = Model::build(|m| {
        let mu = m.param("mu", Constraint::Real);
        let effects = m.vector("effect", y.len(), Normal::new(mu, 1));
        m.observe("y", Normal::new(effects, 1), &y);
    })
    .unwrap();
    let answer = LargeSample::new(&model, None, false).unwrap();
    let mean = y.iter().sum::<f64>() / 6000.0;
    let values = [("mu", mean), ("effect[7]", (mean + 4.0) / 2.0)];
    assert_at(&answer.mode.maximum, Outcome::Interior, &values);
    assert!(answer.mode.normal.is_none() && answer.trustworthy);
    assert_none(
        &answer.mle.unwrap().maximum,
        Outcome::NotIdentified,
        &["mu"],
    );
}

#[test]
fn the_posterior_nears_the_normal_at_the_mle_as_the_sample_grows() {
    let distances = [10, 100, 10_000].map(|trials| {
        let model = proportion([1.0, 1.0], trials / 10, trials);
        let fit = drawmill::sample(&model)
            .draws(10_000)
            .seed(1)
            .run()
            .unwrap();
        let distance = fit
            .large_sample()
            .unwrap()
            .mle
            .unwrap()
            .distance
            .unwrap()
            .greatest;
        let trials = f64::from(trials);
        let posterior = exact::Beta::new(1.0 + 0.1 * trials, 1.0 + 0.9 * trials).unwrap();
        let normal = exact::Normal::new(0.1, (0.09 / trials).sqrt()).unwrap();
        let shares = (1..40).map(|bin| f64::from(bin) / 40.0);
        let gaps = shares.map(|share| (posterior.cdf(normal.quantile(share)) - share).abs());
        assert_near(distance, gaps.fold(0.0, f64::max));
        distance.estimate
    });
    assert!(distances[0] > 0.12 && distances[2] < 0.02, "{distances:?}");
}

#[test]
fn a_model_with_no_density_anywhere_says_why() {
    let model = stan("parameters { real<lower=2> p; } model { p ~ beta(2, 2); }");
    let message = mode(&model).unwrap_err().to_string();
    assert!(
        message.contains("no start has a finite density"),
        "{message}"
    );
}

#[test]
fn a_fatal_error_that_only_the_mle_reaches_ends_the_analysis() {
    let model = stan(
        "transformed data { real y = 1e6; } parameters { real mu; }
         model { if (mu > 5e5) fatal_error(\"too far\"); mu ~ normal(0, 1); y ~ normal(mu, 1e6); }",
    );
    assert!(mode(&model).unwrap().is_found());
    let error = LargeSample::new(&model, None, false).unwrap_err();
    assert!(error.to_string().contains("too far"), "{error}");
}

#[test]
fn a_bounded_parameter_that_nothing_reads_is_not_identified() {
    let model = stan("parameters { real<upper=0> s; real t; } model { t ~ normal(0, 1); }");
    let maximum = mode(&model).unwrap();
    assert_at(&maximum, Outcome::NotIdentified, &[]);
    assert_eq!(maximum.concerns, ["s"]);
}

#[test]
fn a_question_that_all_answer_rightly_leaves_an_item_model_without_an_mle() {
    let model = stan(
        "transformed data {
           array[8, 100] int y;
           for (i in 1:8) for (j in 1:100) y[i, j] = i == 3 || bernoulli_logit_rng(j / 50.0 - i / 4.0);
         }
         parameters { vector[100] skill; vector<lower=0>[8] slope; vector[8] level; }
         model { for (i in 1:8) y[i] ~ bernoulli_logit(slope[i] * (skill - level[i])); }",
    );
    let maximum = mle(&model).unwrap();
    assert_eq!(maximum.outcome, Outcome::AtInfinity, "{maximum}");
}

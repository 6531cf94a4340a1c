//! Where chains start when a posterior has several modes.

use drawmill::prelude::*;
use drawmill::sample;

use crate::hierarchy::models::{self, Spelling, build};

/// A narrow mode at -1 and another at 1, the second with `exp(log_odds)` times the mass.
fn two_modes(log_odds: f64) -> Model {
    build(|m| {
        let x = m.param("x", Constraint::Real);
        let bump = |centre: f64| -0.5 * ((&x - centre) / 0.02).square();
        m.log_likelihood("modes", bump(-1.0).ln_add_exp(bump(1.0) + log_odds));
    })
}

/// The number of chains that end above zero, in each of 20 runs.
fn chains_above_zero(model: &Model) -> Vec<usize> {
    let count = |seed| {
        let fit = sample(model).seed(seed).draws(10).run().unwrap();
        let chains = fit.chains("x").unwrap();
        chains.iter().filter(|chain| chain[9] > 0.0).count()
    };
    (1..=20).map(count).collect()
}

#[test]
fn no_chain_is_left_in_a_mode_of_negligible_mass() {
    assert_eq!(chains_above_zero(&two_modes(40.0)), [4; 20]);
}

#[test]
fn chains_stay_spread_over_modes_that_matter() {
    // Four fair coins all fall alike one time in eight.
    let counts = chains_above_zero(&two_modes(3.0));
    let spread = counts.iter().filter(|&&count| 0 < count && count < 4);
    assert!(spread.count() >= 12, "{counts:?}");
}

#[test]
fn a_given_start_in_a_negligible_mode_is_kept() {
    let run = sample(&two_modes(40.0))
        .seed(1)
        .init("x", -1)
        .run()
        .unwrap();
    assert!((run.draws("x").unwrap().mean().estimate + 1.0).abs() < 0.01);
}

#[test]
fn only_linear_predictors_are_taken_to_have_one_mode() {
    let linear = [
        models::centred_schools(),
        models::non_centred_schools(1.0),
        models::noisy_counts(),
        models::correlated_lines(4, Spelling::FactorOnTheLeft),
        models::correlated_lines(17, Spelling::FactorOnTheRight),
    ];
    assert!(linear.iter().all(|model| model.density().has_one_mode()));
    let curves: [fn(Expr, Expr) -> Expr; 3] = [|a, b| a * b, |a, b| a.sin() + b, |a, b| a / b];
    for curve in curves {
        let model = build(|m| {
            let (a, b) = (
                m.param("a", StdNormal::new()),
                m.param("b", StdNormal::new()),
            );
            m.observe("y", Normal::new(curve(a, b), 1), 0.5);
        });
        assert!(!model.density().has_one_mode());
    }
    assert!(!two_modes(0.0).density().has_one_mode());
}

/// A linear hierarchy whose mean is as likely to be near -1.5 as near 1.5.
fn hierarchy_with_two_means() -> Model {
    build(|m| {
        let x = m.param("x", Constraint::Real);
        let bump = |centre: f64| -0.5 * ((&x - centre) / 0.1).square();
        m.log_prior("modes", bump(-1.5).ln_add_exp(bump(1.5)));
        let tau = m.param("tau", LogNormal::new(0, 1));
        let theta = m.vector("theta", 4, Normal::new(&x, tau));
        m.observe("y", Normal::new(theta, 3), [-2.0, -1.0, 1.0, 2.0]);
    })
}

#[test]
fn chains_stay_spread_over_the_modes_of_a_hierarchys_prior() {
    let model = hierarchy_with_two_means();
    assert!(!model.density().has_one_mode());
    let counts = chains_above_zero(&model);
    let spread = counts.iter().filter(|&&count| 0 < count && count < 4);
    assert!(spread.count() >= 10, "{counts:?}");
}

#[test]
fn a_prior_on_a_square_or_with_heavy_tails_may_add_a_mode() {
    let squared = build(|m| {
        let x = m.param("x", Constraint::Real);
        m.observe("square", Normal::new(2, 0.2), x.square());
        m.observe("y", Normal::new(x, 3), 0.5);
    });
    let heavy = build(|m| {
        let x = m.param("x", Cauchy::new(0, 0.01));
        m.observe("y", Normal::new(x, 1), 4.0);
    });
    assert!(!squared.density().has_one_mode());
    assert!(!heavy.density().has_one_mode());
}

#[test]
fn chains_stay_spread_over_the_modes_of_a_product_of_scales() {
    let model = build(|m| {
        let a = m.param("a", LogNormal::new(0, 1));
        m.derived("x", &a - 1.1);
        m.observe("curve", Normal::new(a.square() - 2.2 * &a, 0.02), -0.85);
        let tau = m.param("tau", LogNormal::new(0, 1));
        let theta = m.vector("theta", 4, Normal::new(0, tau));
        m.observe("y", Normal::new(theta, 3), [-2.0, -1.0, 1.0, 2.0]);
    });
    let counts = chains_above_zero(&model);
    let spread = counts.iter().filter(|&&count| 0 < count && count < 4);
    assert!(spread.count() >= 10, "{counts:?}");
}

#[test]
fn an_improper_posterior_names_the_end_that_its_parameter_runs_to() {
    #[rustfmt::skip]
    let cases = [
        ("real<upper=0> s;", "", "towards -infinity"),
        ("real<lower=0, upper=1> s;", "target += -2 * log1m(s);", "towards its bound of 1"),
    ];
    for (parameter, model, end) in cases {
        let text = format!("parameters {{ {parameter} }} model {{ {model} }}");
        let stan = crate::prediction::bind(&text, &drawmill::Data::new());
        let error = drawmill::sample_stan(&stan).seed(1).run().unwrap_err();
        assert!(error.to_string().contains(end), "{error}");
    }
}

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

//! Draws on which other implementations have gone wrong, and estimates with known errors.

use drawmill_diagnostics::{
    Bounds, Convergence, Draws, Undefined, Variable, ebfmi, probability, summarize,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand_distr::Exp1;

use crate::simulate::{assert_near, autoregressive, independent, mapped, random};

#[test]
fn constant_draws_have_no_rhat_or_ess() {
    let draws = Draws::new(&[[0.1; 1000]; 4]).unwrap();
    for statistic in [
        Draws::rhat,
        Draws::rhat_basic,
        Draws::ess_bulk,
        Draws::ess_tail,
        Draws::ess_mean,
    ] {
        assert_eq!(statistic(&draws), Err(Undefined::Constant));
    }
    assert_eq!((draws.mean().estimate, draws.sd().estimate), (0.1, 0.0));
    assert!(!draws.convergence().is_sufficient());
}

#[test]
fn chains_stuck_apart_have_infinite_rhat() {
    let draws = Draws::new(&[1.0, 2.0, 3.0, 4.0].map(|value| [value; 1000])).unwrap();
    assert_eq!(draws.rhat(), Ok(f64::INFINITY));
    assert_eq!(draws.rhat_basic(), Ok(f64::INFINITY));
    assert_eq!(draws.ess_bulk(), Err(Undefined::Stuck));
}

#[test]
fn one_value_that_is_not_finite_is_found() {
    for value in [f64::NAN, f64::INFINITY] {
        let mut chains = autoregressive(&mut random(), 1000, 0.0);
        chains[2][17] = value;
        let reason = Draws::new(&chains).unwrap_err();
        assert_eq!(
            reason.to_string(),
            "draw 18 of chain 3 is not a finite number"
        );
        assert!(!Convergence::of(&chains).is_sufficient());
    }
}

#[test]
fn antithetic_ess_stops_at_the_cap() {
    let draws = Draws::new(&autoregressive(&mut random(), 1000, -0.9)).unwrap();
    assert_near(draws.ess_bulk().unwrap(), 14408.239965311848, 1e-8);
}

#[test]
fn up_to_three_draws_are_too_few() {
    for length in 0..=3 {
        let draws = Draws::new(&autoregressive(&mut random(), length, 0.0));
        for statistic in [Draws::rhat, Draws::ess_bulk, Draws::ess_tail] {
            let result = draws.clone().and_then(|draws| statistic(&draws));
            assert_eq!(result, Err(Undefined::TooFewDraws));
        }
    }
}

#[test]
fn chains_of_unequal_length_are_refused() {
    let ragged = Draws::new(&[vec![1.0, 2.0], vec![1.0]]);
    assert_eq!(ragged.unwrap_err(), Undefined::UnequalChains);
}

#[test]
fn the_middle_of_an_odd_chain_is_dropped() {
    let first = [1.0, 2.0, 3.0, 100.0, 4.0, 5.0, 6.0];
    let second = [2.0, 3.0, 4.0, -100.0, 5.0, 6.0, 7.0];
    let draws = Draws::new(&[first, second]).unwrap();
    assert_near(draws.rhat_basic().unwrap(), 2.0, 1e-15);
}

#[test]
fn units_change_nothing() {
    let chains = autoregressive(&mut random(), 1000, 0.5);
    let plain = Draws::new(&chains).unwrap();
    for unit in [2f64.powi(-600), 2f64.powi(600)] {
        let scaled = Draws::new(&mapped(&chains, |value| value * unit)).unwrap();
        assert_eq!(scaled.convergence(), plain.convergence());
        assert_eq!(scaled.rhat_basic(), plain.rhat_basic());
        assert_eq!(scaled.mean().mcse, plain.mean().mcse * unit);
        assert_eq!(scaled.sd().estimate, plain.sd().estimate * unit);
        assert_eq!(scaled.sd().mcse, plain.sd().mcse * unit);
    }
}

#[test]
fn a_large_offset_costs_no_digits() {
    let draws = Draws::new(&[[1.0, 2.0, 3.0, 4.0].map(|value| 1e9 + value)]).unwrap();
    assert_eq!(draws.sd().estimate, 1.2909944487358056);
}

#[test]
fn errors_of_the_spread_do_not_assume_normality() {
    // The exponential's fourth central moment is 9, so the variance of a squared deviation is 8.
    let draws = Draws::new(&independent(&mut random(), 2500, Exp1)).unwrap();
    assert_near(draws.sd().mcse, 0.0141, 0.003);
    assert_near(draws.variance().mcse, 0.0283, 0.006);
}

#[test]
fn errors_cover_the_truth_as_often_as_they_claim() {
    let mut random = random();
    let mut covered = [0; 5];
    for _ in 0..400 {
        let chains = autoregressive(&mut random, 500, 0.6);
        let draws = Draws::new(&chains).unwrap();
        let above_one = |chain: &Vec<f64>| chain.iter().map(|&value| value > 1.0).collect();
        let events: Vec<Vec<bool>> = chains.iter().map(above_one).collect();
        let answers = [
            (draws.mean(), 0.0),
            (draws.variance(), 1.0),
            (draws.sd(), 1.0),
            (draws.median(), 0.0),
            (probability(&events).unwrap(), 0.15865525393145707),
        ];
        for (count, (found, truth)) in covered.iter_mut().zip(answers) {
            *count += i32::from((found.estimate - truth).abs() <= found.mcse);
        }
    }
    // 68.3% of 400 is 273, with a standard error of 9.3.
    assert!(
        covered.iter().all(|count| (count - 273).abs() < 42),
        "{covered:?}"
    );
}

#[test]
fn an_event_that_never_held_has_no_error_estimate() {
    let never = probability(&[[false; 100]; 2]).unwrap();
    assert_eq!(never.to_string(), "0 (error unknown)");
}

#[test]
fn ebfmi_is_squared_changes_over_squared_deviations() {
    assert_eq!(ebfmi(&[1.0, 3.0, 2.0, 6.0]), Ok(21.0 / 14.0));
    assert_eq!(ebfmi(&[2.0, 2.0]), Err(Undefined::Constant));
    assert_eq!(ebfmi(&[2.0]), Err(Undefined::TooFewDraws));
}

#[test]
fn impossible_probabilities_are_refused() {
    let draws = Draws::new(&[[1.0, 2.0, 4.0]]).unwrap();
    for bad in [-0.1, 95.0, f64::NAN] {
        assert_eq!(draws.quantile(bad), Err(Undefined::NotAProbability));
        assert_eq!(draws.interval(bad), Err(Undefined::NotAProbability));
        assert_eq!(
            draws.hdi(bad, Bounds::NONE),
            Err(Undefined::NotAProbability)
        );
    }
    assert_eq!(draws.interval(0.5), Ok([1.5, 3.0]));
    assert_eq!(draws.quantile(1.0).unwrap().estimate, 4.0);
}

fn awkward_values() -> impl Strategy<Value = Vec<f64>> {
    let extremes = vec![
        0.0,
        -0.0,
        5e-324,
        f64::MAX,
        f64::MIN,
        1.0,
        1.0 + f64::EPSILON,
    ];
    let lengths = || prop_oneof![1..12usize, 1..700usize];
    prop_oneof![
        lengths().prop_flat_map(move |n| prop::collection::vec(
            prop::sample::select(extremes.clone()),
            n
        )),
        lengths().prop_flat_map(|n| prop::collection::vec(any::<f64>(), n)),
        lengths()
            .prop_flat_map(|n| prop::collection::vec((0..5).prop_map(|k| f64::from(k * k)), n)),
        lengths().prop_flat_map(|n| prop::collection::vec(
            prop_oneof![0.0..1.0, 9.0..9.1, Just(4.5)],
            n
        )),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_finite_draws_give_a_set_that_holds_its_level(values in awkward_values(), level in 0.01..0.999) {
        let lower = values.iter().copied().fold(f64::INFINITY, f64::min);
        let variable = Variable::parameter("x", [&values]).within(Bounds::new(lower, f64::MAX));
        let summary = summarize(&[variable], &[], level).unwrap();
        let set = &summary["x"].hdi;
        let is_inside = |value: &&f64| set.iter().any(|[low, high]| (low..=high).contains(value));
        prop_assert!(values.iter().filter(is_inside).count() as f64 >= level * values.len() as f64);
        prop_assert!(set.windows(2).all(|pair| pair[0][1] < pair[1][0]));
        prop_assert!(summary.to_string().contains("Verdict"));
    }
}

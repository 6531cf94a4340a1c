//! Agreement with R's loo package, on the fixture that `fixtures/loo.R` writes, and the edges of smoothing.

use drawmill_diagnostics::{Undefined, leave_out, pareto_smooth, pareto_threshold};
use serde_json::Value;

fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(parts) => parts.iter().flat_map(numbers).collect(),
        number => vec![number.as_f64().unwrap_or(f64::INFINITY)],
    }
}

#[test]
fn each_observation_agrees() {
    let fixture: Value = serde_json::from_str(include_str!("../fixtures/loo.json")).unwrap();
    let cases = fixture["cases"].as_array().unwrap();
    assert_eq!(cases.len(), 9);
    for case in cases {
        for (index, chains) in case["log_lik"].as_array().unwrap().iter().enumerate() {
            let values = numbers(chains);
            let ours = leave_out(&values, chains.as_array().unwrap().len()).unwrap();
            let log_ratios: Vec<f64> = values.iter().map(|value| -value).collect();
            let smoothed = pareto_smooth(&log_ratios, ours.relative_efficiency).unwrap();
            for (what, ours) in [
                ("relative_efficiency", ours.relative_efficiency),
                ("elpd", ours.elpd.estimate),
                ("mcse", ours.elpd.mcse),
                ("p_loo", ours.p_loo),
                ("k", ours.k),
                ("k", smoothed.k),
                ("ess", ours.ess),
                ("ess", smoothed.ess),
                (
                    "largest_weight",
                    smoothed.weights.iter().copied().fold(0.0, f64::max),
                ),
            ] {
                let theirs = numbers(&case[what])[index];
                let agrees = ours == theirs || (ours / theirs - 1.0).abs() < 1e-9;
                assert!(
                    agrees,
                    "{what} {index} of {}: {ours}, not {theirs}",
                    case["name"]
                );
            }
            assert!(
                (pareto_threshold(values.len()) - numbers(&case["threshold"])[0]).abs() < 1e-12
            );
        }
    }
}

#[test]
fn a_constant_likelihood_is_exact() {
    let left_out = leave_out(&[-2.5; 400], 4).unwrap();
    assert_eq!((left_out.elpd.estimate, left_out.elpd.mcse), (-2.5, 0.0));
    assert_eq!((left_out.p_loo, left_out.k), (0.0, f64::NEG_INFINITY));
}

#[test]
fn likelihoods_outside_the_range_of_a_double_only_shift_the_answer() {
    let near: Vec<f64> = (0..400).map(|i| f64::from(i * 37 % 101) / -64.0).collect();
    let far: Vec<f64> = near.iter().map(|value| value - 4096.0).collect();
    let (near, far) = (leave_out(&near, 2).unwrap(), leave_out(&far, 2).unwrap());
    assert!((near.elpd.estimate - 4096.0 - far.elpd.estimate).abs() < 1e-11);
    assert_eq!((near.k, near.ess), (far.k, far.ess));
}

#[test]
fn one_overwhelming_ratio_is_flagged_and_gives_a_number() {
    let mut values: Vec<f64> = (0..400).map(|i| f64::from(i * 37 % 101) / -64.0).collect();
    values[7] = -5000.0;
    let left_out = leave_out(&values, 2).unwrap();
    assert!(left_out.k > 0.7);
    assert!((left_out.elpd.estimate - (400f64.ln() - 5000.0)).abs() < 1e-9);
}

#[test]
fn bad_draws_are_refused() {
    let not_finite = Undefined::NotFinite { chain: 1, draw: 0 };
    assert_eq!(leave_out(&[0.0, 1.0, f64::NAN, 2.0], 2), Err(not_finite));
    assert_eq!(
        leave_out(&[0.0, 1.0, 2.0], 2),
        Err(Undefined::UnequalChains)
    );
    assert_eq!(leave_out(&[], 0), Err(Undefined::TooFewDraws));
    assert_eq!(pareto_smooth(&[], 1.0), Err(Undefined::TooFewDraws));
}

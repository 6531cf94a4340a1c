//! Finding, using and refusing starts.

use drawmill_model::LogDensity;
use drawmill_samplers::{Error, Method, Run, Sampler, Settings};

use crate::sample::{SAMPLERS, Sample, seeded, starting_at, using};
use crate::targets::{Target, raw_gamma, unit_normal};

fn failure(density: &(impl LogDensity + Clone), settings: Settings) -> Error {
    let run = Run::new(density, settings);
    run.and_then(|mut run| run.warm_up(&())).unwrap_err()
}

fn exponential_above(edge: f64) -> Target {
    Target::independent(1, move |_, x| {
        (if x > edge { -x } else { f64::NEG_INFINITY }, -1.0)
    })
}

#[test]
fn bad_random_starts_are_retried() {
    for edge in [1.5, 100.0] {
        let sample = Sample::new(&exponential_above(edge), Settings::default(), 5000);
        sample.assert_mean(|x| x[0], edge + 1.0, 0.04);
    }
}

#[test]
fn random_starts_differ_between_chains() {
    let mut run = Run::new(&unit_normal(1), seeded(1)).unwrap();
    run.warm_up(&()).unwrap();
    let mut starts: Vec<f64> = (0..4).map(|chain| run.start(chain).unwrap()[0]).collect();
    starts.sort_by(f64::total_cmp);
    assert!(starts.is_sorted_by(|a, b| a < b) && starts[0] >= -2.0 && starts[3] <= 2.0);
}

#[test]
fn a_given_start_is_used() {
    let settings = Settings {
        warmup: Some(0),
        step_size: Some(1e-9),
        ..starting_at(&[7.25], using(Sampler::Metropolis))
    };
    for chain in Sample::new(&raw_gamma(), settings, 1).chains {
        assert!((chain.positions[0] - 7.25).abs() < 1e-7);
    }
}

#[test]
fn partial_starts_are_filled_in_for_each_chain() {
    let settings = Settings {
        chains: 2,
        starts: vec![vec![Some(7.25), None], vec![None, Some(-9.0)]],
        ..Settings::default()
    };
    let mut run = Run::new(&unit_normal(2), settings).unwrap();
    run.warm_up(&()).unwrap();
    let (first, second) = (run.start(0).unwrap(), run.start(1).unwrap());
    assert_eq!((first[0], second[1]), (7.25, -9.0));
    assert!(first[1].abs() <= 2.0 && second[0].abs() <= 2.0);
}

#[test]
fn a_start_outside_the_support_is_refused_by_name() {
    let target = Target::independent(9, |index, x| match index {
        7 => (libm::log(x) - x, 1.0 / x - 1.0),
        _ => (-0.5 * x * x, -x),
    });
    for (sampler, bad) in SAMPLERS.into_iter().zip([-1.0, -1.0, f64::NAN, -1.0]) {
        let mut start = [1.0; 9];
        start[7] = bad;
        let error = failure(&target, starting_at(&start, using(sampler)));
        assert!(
            matches!(
                error,
                Error::BadStart {
                    chain: 0,
                    coordinate: Some(7),
                    ..
                }
            ),
            "{error}"
        );
        assert!(error.to_string().contains("`x[8]`"), "{error}");
    }
}

#[derive(Clone)]
struct Nowhere;

impl LogDensity for Nowhere {
    fn dimension(&self) -> usize {
        1
    }

    fn log_density(&mut self, _: &[f64]) -> f64 {
        f64::NEG_INFINITY
    }

    fn explain_failure(&mut self, _: &[f64]) -> Option<String> {
        Some("`rate` is negative".to_owned())
    }
}

#[test]
fn a_density_that_is_zero_everywhere_fails_soon_in_its_own_words() {
    let mut run = Run::new(&Nowhere, Settings::default()).unwrap();
    let error = run.warm_up(&()).unwrap_err();
    assert!(matches!(error, Error::NoStart { chain: 0, .. }));
    assert!(
        error.to_string().contains("is -inf: `rate` is negative"),
        "{error}"
    );
    assert_eq!(run.evaluations(), 4 * 200);
    assert_eq!(run.draw(1, &()), Err(error));
}

#[test]
fn a_gradient_that_is_never_finite_is_named() {
    let target = Target::independent(3, |index, x| (-x * x, [-x, f64::NAN, -x][index]));
    let message = failure(&target, Settings::default()).to_string();
    assert!(
        message.contains("the slope along `x[2]` is NaN"),
        "{message}"
    );
}

#[test]
fn without_a_gradient_auto_uses_metropolis_and_nuts_refuses() {
    let target = unit_normal(2).without_gradient();
    let sample = Sample::new(&target, Settings::default(), 5000);
    assert_eq!(sample.tuning.method, Method::Metropolis);
    sample.assert_moments(1, 0.0, 1.0);
    assert_eq!(failure(&target, using(Sampler::Nuts)), Error::NoGradient);
}

#[test]
fn settings_out_of_range_are_refused() {
    let changes: [fn(&mut Settings); 9] = [
        |settings| settings.chains = 0,
        |settings| settings.chains = usize::MAX,
        |settings| settings.step_size = Some(0.0),
        |settings| settings.max_depth = 64,
        |settings| settings.target_acceptance = Some(1.0),
        |settings| settings.target_acceptance = Some(f64::NAN),
        |settings| settings.gradient_cost = Some(-1.0),
        |settings| settings.starts = vec![vec![None]; 3],
        |settings| settings.starts = vec![vec![None; 2]],
    ];
    for change in changes {
        let mut settings = Settings::default();
        change(&mut settings);
        let error = failure(&unit_normal(1), settings);
        assert!(matches!(error, Error::InvalidSetting { .. }), "{error}");
    }
}

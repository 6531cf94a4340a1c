//! What warm-up chooses, and the draws that follow.

use drawmill_samplers::{
    Error, FrozenChain, Hmc, Kernel, Method, MetricKind, Mixture, Nuts, RandomWalk, Run, Sampler,
    Settings, SplitHmc,
};

use crate::sample::{SAMPLERS, Sample, seeded, starting_at, using};
use crate::targets::{
    RAW_COEFFICIENTS, Target, autoregression, eight_schools, equicorrelated, funnel, log_gamma,
    logistic, logit_beta, normals, raw_regression, student, unit_normal,
};

#[test]
fn without_warm_up_the_given_step_is_used() {
    for sampler in SAMPLERS {
        let settings = Settings {
            warmup: Some(0),
            step_size: Some(0.005),
            ..using(sampler)
        };
        let sample = Sample::new(&unit_normal(2), settings, 3);
        assert_eq!(sample.count(|step| step.step_size == 0.005), 12);
    }
}

#[test]
fn every_kept_draw_is_made_with_the_tuned_step() {
    for sampler in [Sampler::Nuts, Sampler::Hmc, Sampler::Metropolis] {
        let sample = Sample::new(&log_gamma(3, 2.0), using(sampler), 200);
        let tuned = sample.tuning.step_size;
        assert_eq!(sample.count(|step| step.step_size == tuned), 800);
    }
}

#[test]
fn kept_draws_are_those_of_a_frozen_chain_with_the_tuned_metric() {
    let target = autoregression(3, 0.8);
    for sampler in SAMPLERS {
        let mut run = Run::new(&target, using(sampler)).unwrap();
        let start = run.draw(1, &()).unwrap().chains.remove(0).positions;
        let (tuning, state) = (run.tuning().unwrap(), serde_json::to_value(run.state()));
        let mut rng = serde_json::from_value(state.unwrap()["chains"][0]["rng"].take()).unwrap();
        let nuts = Nuts::new(tuning.step_size).unwrap();
        let kernel: Box<dyn Kernel> = match tuning.method {
            Method::Metropolis => Box::new(RandomWalk::new(tuning.step_size).unwrap()),
            Method::Hmc { steps } => Box::new(Hmc::new(tuning.step_size, steps).unwrap()),
            Method::SplitHmc { steps } => {
                Box::new(Mixture::new(SplitHmc::new(steps).unwrap(), nuts, 0.1).unwrap())
            }
            Method::Nuts | Method::Custom => Box::new(nuts),
        };
        let metric = tuning.metric.clone();
        let mut chain = FrozenChain::new(target.clone(), metric, kernel, &start).unwrap();
        for _ in 0..3 {
            for draw in run.draw(400, &()).unwrap().chains[0].positions.chunks(3) {
                chain.step(&mut rng);
                // Only the start has been through the metric and back.
                let mut gaps = draw
                    .iter()
                    .zip(chain.position())
                    .map(|(a, b)| (a - b).abs());
                assert!(gaps.all(|gap| gap < 1e-9), "{sampler:?} is not frozen");
            }
        }
    }
}

#[test]
fn any_length_of_warm_up_is_exact_and_leaves_a_usable_step() {
    for length in (0..=200).chain([1000]) {
        let settings = Settings {
            warmup: Some(length),
            chains: 1 + length % 3,
            ..using(SAMPLERS[length % 4])
        };
        let tuning = Sample::new(&log_gamma(3, 2.0), settings, 1).tuning;
        assert_eq!(tuning.warmup_iterations, length);
        assert!(
            (0.01..30.0).contains(&tuning.step_size),
            "{length}: {tuning:?}"
        );
    }
}

#[test]
fn the_step_meets_the_target_acceptance() {
    for (sampler, target) in [
        (Sampler::Nuts, 0.6),
        (Sampler::Nuts, 0.95),
        (Sampler::Metropolis, 0.5),
    ] {
        let settings = Settings {
            target_acceptance: Some(target),
            warmup: Some(2000),
            ..using(sampler)
        };
        let sample = Sample::new(&unit_normal(10), settings, 500);
        let steps = sample.chains.iter().flat_map(|chain| &chain.transitions);
        let mean = steps.map(|step| step.accept_stat).sum::<f64>() / 2000.0;
        assert!(
            (mean - target).abs() < 0.25 * (1.0 - target),
            "{mean} for {target}"
        );
    }
}

#[test]
fn the_depth_limit_holds() {
    let settings = Settings {
        max_depth: 2,
        ..using(Sampler::Nuts)
    };
    let sample = Sample::new(&unit_normal(100), settings, 50);
    assert_eq!(sample.count(|step| step.tree_depth > 2), 0);
    assert!(sample.count(|step| step.tree_depth == 2) > 100);
}

#[test]
fn a_constant_or_zero_gradient_does_not_break_the_metric() {
    let laplace = Target::independent(1, |_, x| (-(x - 1000.0).abs(), -(x - 1000.0).signum()));
    for sampler in SAMPLERS {
        let settings = starting_at(&[0.0], using(sampler));
        Sample::new(&laplace, settings.clone(), 4000).assert_moments(0, 1000.0, 2f64.sqrt());
        Sample::new(&unit_normal(1), settings, 2000).assert_moments(0, 0.0, 1.0);
    }
}

#[test]
fn extreme_scales_are_right_and_as_cheap_as_unit_ones() {
    let cases: [&[(f64, f64)]; 4] = [
        &[(0.0, 1e-8), (0.0, 1.0), (0.0, 1e8)],
        &[(1e9, 1.0)],
        &[(0.0, 1e-9)],
        &[(-3e20, 1e19), (1e-20, 1e-22)],
    ];
    for moments in cases {
        for sampler in SAMPLERS {
            let sample = Sample::new(&normals(moments), using(sampler), 4000);
            for (index, &(mean, sd)) in moments.iter().enumerate() {
                sample.assert_moments(index, mean, sd);
            }
            let unit = Sample::new(&unit_normal(moments.len()), using(sampler), 4000);
            let ratio = sample.evaluations as f64 / unit.evaluations as f64;
            assert!(ratio < 1.6, "{ratio} with {sampler:?} on {moments:?}");
        }
    }
}

#[test]
fn a_flat_box_is_sampled_evenly() {
    let inside = |index: usize, x: f64| x.abs() < [0.5, 300.0][index];
    let target = Target::independent(2, move |index, x| {
        (libm::log(f64::from(inside(index, x))), 0.0)
    });
    let sample = Sample::new(&target, Settings::default(), 5000);
    sample.assert_moments(0, 0.0, 0.5 / 3f64.sqrt());
    sample.assert_moments(1, 0.0, 300.0 / 3f64.sqrt());
    assert_eq!(sample.divergences(), 0);
}

#[test]
fn the_metric_has_the_structure_of_the_posterior() {
    let kind = |target: &Target| Sample::new(target, seeded(1), 0).tuning.metric.kind();
    assert_eq!(kind(&unit_normal(30)), MetricKind::Diagonal);
    assert_eq!(kind(&autoregression(20, 0.9)), MetricKind::Dense);
    assert!(matches!(
        kind(&equicorrelated(300, 0.5)),
        MetricKind::LowRank(1..=4)
    ));
}

#[test]
fn a_normal_posterior_is_whitened_exactly_and_costs_under_two_gradients_a_draw() {
    let sample = Sample::new(&autoregression(8, 0.99), seeded(1), 1000);
    for (entry, value) in sample.tuning.metric.covariance().iter().enumerate() {
        let expected = 0.99_f64.powi((entry / 8).abs_diff(entry % 8) as i32);
        assert!((value - expected).abs() < 1e-6, "{value} for {expected}");
    }
    assert_eq!(sample.tuning.method, Method::SplitHmc { steps: 1 });
    assert!(sample.tuning.settled && sample.evaluations < 8000);
    sample.assert_mean(|x| x[0] * x[7], 0.99_f64.powi(7), 0.04);
}

#[test]
fn warm_up_ends_early_where_only_a_few_of_many_coordinates_are_not_standard_normal() {
    // The first two are nearly equal, and the rest independent.
    let target = Target::new(300, |x, gradient| {
        let gap = 10.0 * (x[0] - x[1]);
        for (slope, x) in gradient.iter_mut().zip(x) {
            *slope = -x;
        }
        gradient[0] -= 10.0 * gap;
        gradient[1] += 10.0 * gap;
        -0.5 * (gap * gap + x.iter().map(|x| x * x).sum::<f64>())
    });
    for seed in 1..=3 {
        let tuning = Sample::new(&target, seeded(seed), 0).tuning;
        let iterations = tuning.warmup_iterations;
        assert!(tuning.settled && iterations < 300, "{iterations}");
    }
}

#[test]
fn a_low_rank_metric_gives_the_right_covariance() {
    let sample = Sample::new(&equicorrelated(100, 0.9), seeded(2), 1000);
    sample.assert_moments(17, 0.0, 1.0);
    sample.assert_mean(|x| (x[3] - x[90]).powi(2), 0.2, 0.01);
}

#[test]
fn metropolis_learns_a_strong_correlation() {
    let sample = Sample::new(&equicorrelated(3, 0.9999), using(Sampler::Metropolis), 5000);
    sample.assert_moments(0, 0.0, 1.0);
}

#[test]
fn ordinary_posteriors_never_diverge() {
    for seed in 0..8 {
        let schools = Sample::new(&eight_schools(false), seeded(seed), 1000);
        schools.assert_mean(|x| x[0], 4.39682071383, 0.12);
        schools.assert_mean(|x| f64::from(x[1] < libm::log(0.5)), 0.101153985733, 0.015);
        let beta = Sample::new(&logit_beta(0.01, 0.01), seeded(seed), 1000);
        beta.assert_mean(|x| logistic(x[0]), 0.5, 0.025);
        let regression = Sample::new(&raw_regression(40), seeded(seed), 1000);
        for (index, precision) in [2e4, 10.0, 1e-7].into_iter().enumerate() {
            regression.assert_mean(|x| x[index], RAW_COEFFICIENTS[index], precision);
        }
        for sample in [schools, beta, regression] {
            assert_eq!(sample.divergences(), 0);
            assert!(sample.tuning.settled);
        }
    }
}

#[test]
fn heavy_tails_get_their_share_of_draws() {
    // The 99% quantile of Student's t on 5 degrees of freedom.
    const QUANTILE: f64 = 3.3649299989072174;
    for seed in 0..4 {
        let sample = Sample::new(&student(2, 5.0), seeded(seed), 20_000);
        sample.assert_mean(|x| f64::from(x[0] > QUANTILE), 0.01, 0.0015);
        sample.assert_mean(|x| f64::from(x[1] < -QUANTILE), 0.01, 0.0015);
    }
}

#[test]
fn nuts_reaches_the_neck_of_a_funnel() {
    let sample = Sample::new(&funnel(3), seeded(1), 20_000);
    assert_eq!(sample.tuning.method, Method::Nuts);
    sample.assert_mean(|x| f64::from(x[0] < -6.0), 0.022750131948179, 0.004);
}

#[test]
fn a_flat_logit_with_only_successes_is_named_as_improper() {
    // The second coordinate has the likelihood of three successes and no prior.
    let target = Target::independent(2, |index, x| match index {
        0 => (-0.5 * x * x, -x),
        _ => (3.0 * libm::log(logistic(x)), 3.0 * logistic(-x)),
    });
    for (seed, sampler) in (0..12).zip(SAMPLERS.into_iter().cycle()) {
        let mut run = Run::new(
            &target,
            Settings {
                seed,
                ..using(sampler)
            },
        )
        .unwrap();
        let expected = Error::Improper {
            coordinate: 1,
            name: "x[2]".to_owned(),
            end: "+infinity".into(),
        };
        assert_eq!(run.warm_up(&()), Err(expected));
        assert!(run.evaluations() < 20_000);
    }
}

#[test]
fn a_density_that_rises_for_ever_is_named_as_improper() {
    for sampler in SAMPLERS {
        let mut run = Run::new(&Target::independent(1, |_, x| (-x, -1.0)), using(sampler)).unwrap();
        let result = run.warm_up(&());
        assert!(
            matches!(&result, Err(Error::Improper { end, .. }) if end == "-infinity"),
            "{result:?}"
        );
    }
}

#[test]
fn chains_in_separate_modes_stay_apart_and_never_settle() {
    let target = Target::independent(1, |_, x| {
        let miss = x.abs() - 10.0;
        (-0.5 * miss * miss, -miss * x.signum())
    });
    let sides = [-1.0, 1.0, 1.0, -1.0];
    let settings = Settings {
        starts: sides.iter().map(|&side| vec![Some(side)]).collect(),
        ..Settings::default()
    };
    let sample = Sample::new(&target, settings, 1000);
    assert!(!sample.tuning.settled);
    assert!((sample.tuning.metric.variances()[0] - 1.0).abs() < 1e-9);
    for (chain, side) in sample.chains.iter().zip(sides) {
        assert!(chain.positions.iter().all(|x| x * side > 0.0));
    }
}

#[test]
fn a_poisson_regression_on_calendar_years_escapes_its_exponential_wall() {
    let target = Target::new(2, |x, gradient| {
        gradient.fill(0.0);
        let rows = [(1900.0, 100.0), (2000.0, 400.0)].map(|(year, count)| {
            let log_rate = x[0] + x[1] * year;
            gradient[0] += count - libm::exp(log_rate);
            gradient[1] += (count - libm::exp(log_rate)) * year;
            count * log_rate - libm::exp(log_rate)
        });
        rows.iter().sum()
    });
    for slope in [0.01, 0.1, 0.2, 0.34] {
        let sample = Sample::new(&target, starting_at(&[1.0, slope], seeded(1)), 1000);
        // Under flat priors, each year's rate is Gamma(count, 1).
        sample.assert_mean(|x| libm::exp(x[0] + x[1] * 2000.0), 400.0, 0.6);
        assert!(sample.evaluations < 12_000, "{}", sample.evaluations);
    }
}

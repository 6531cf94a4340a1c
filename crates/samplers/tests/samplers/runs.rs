//! A run as a state machine: threads, calls, cancellation and saving change no bit.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use drawmill_model::LogDensity;
use drawmill_samplers::{
    ChainDraws, Error, Outcome, Phase, Progress, RandomWalk, Run, RunState, Settings,
};
use rayon::ThreadPoolBuilder;

use crate::sample::{SAMPLERS, Sample, seeded, using};
use crate::targets::{
    Target, eight_schools, equicorrelated, raw_gamma, raw_regression, unit_normal,
};

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    pool.unwrap().install(work)
}

fn append(all: &mut [ChainDraws], later: Vec<ChainDraws>) {
    all.iter_mut()
        .zip(later)
        .for_each(|(all, later)| all.append(later));
}

fn saved(run: &Run) -> RunState {
    serde_json::from_str(&serde_json::to_string(run.state()).unwrap()).unwrap()
}

#[test]
fn the_thread_count_changes_no_bit() {
    for (sampler, gradient_cost) in SAMPLERS.into_iter().zip([None, Some(1e6), Some(1.0), None]) {
        let settings = Settings {
            gradient_cost,
            ..using(sampler)
        };
        let on = |threads| {
            on_threads(threads, || {
                Sample::new(&eight_schools(false), settings.clone(), 300)
            })
        };
        let alone = on(1);
        for shared in [on(2), on(3), on(8)] {
            assert_eq!(shared.chains, alone.chains);
            assert_eq!(shared.evaluations, alone.evaluations);
        }
    }
}

#[test]
fn dividing_the_draws_among_calls_changes_no_bit() {
    for sampler in SAMPLERS {
        let target = eight_schools(false);
        let mut run = Run::new(&target, using(sampler)).unwrap();
        let mut chains = vec![ChainDraws::default(); 4];
        for count in [1, 0, 136, 63] {
            append(&mut chains, run.draw(count, &()).unwrap().chains);
        }
        assert_eq!(chains, Sample::new(&target, using(sampler), 200).chains);
    }
}

#[test]
fn a_cancelled_run_holds_an_exact_prefix() {
    let target = eight_schools(false);
    let whole = Sample::new(&target, seeded(1), 1000);
    let observer = |progress: Progress| match (progress.phase, progress.iteration) {
        (Phase::Sampling, 137) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    let mut run = Run::new(&target, seeded(1)).unwrap();
    let draws = on_threads(1, || run.draw(1000, &observer)).unwrap();
    assert_eq!(draws.outcome, Outcome::Cancelled);
    for (chain, whole) in draws.chains.iter().zip(&whole.chains) {
        assert_eq!(chain.positions, whole.positions[..128 * 10]);
        assert_eq!(chain.transitions, whole.transitions[..128]);
    }
}

#[test]
fn a_run_that_is_stopped_saved_and_resumed_again_and_again_has_the_same_bits() {
    let cases = [
        (equicorrelated(40, 0.8), seeded(1), 97),
        (raw_regression(20), using(SAMPLERS[2]), 101),
        (raw_gamma(), using(SAMPLERS[3]), 211),
    ];
    for (target, settings, period) in cases {
        let calls = AtomicUsize::new(0);
        let observer = |_: Progress| match calls.fetch_add(1, Relaxed) % period {
            5 => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        };
        let mut run = Run::new(&target, settings.clone()).unwrap();
        let (mut chains, mut stops) = (vec![ChainDraws::default(); 4], 0);
        while chains[0].len() < 150 {
            let draws = run.draw(150 - chains[0].len(), &observer).unwrap();
            stops += usize::from(draws.outcome == Outcome::Cancelled);
            append(&mut chains, draws.chains);
            run = Run::resume(&target, saved(&run)).unwrap();
        }
        assert!(stops > 8, "{stops}");
        assert_eq!(chains, Sample::new(&target, settings, 150).chains);
    }
}

#[test]
fn a_state_is_refused_with_another_density_or_kernel() {
    let (target, kernel) = (unit_normal(2), RandomWalk::new(1.0).unwrap());
    let tuned = saved(&Run::new(&target, seeded(1)).unwrap());
    let custom = saved(&Run::with_kernel(&target, seeded(1), kernel.clone()).unwrap());
    let text = serde_json::to_string(&tuned).unwrap();
    let damaged = serde_json::from_str(&text.replacen("[0.0,0.0]", "[0.0]", 1)).unwrap();
    for result in [
        Run::resume(&unit_normal(3), tuned.clone()),
        Run::resume(&target, custom.clone()),
        Run::resume(&target, damaged),
        Run::resume_with_kernel(&target, tuned, kernel.clone()),
    ] {
        assert!(matches!(result, Err(Error::Mismatch(_))));
    }
    assert!(Run::resume_with_kernel(&target, custom, kernel).is_ok());
}

#[test]
fn every_evaluation_is_counted_and_every_transition_observed() {
    for sampler in SAMPLERS {
        let evaluations = Arc::new(AtomicU64::new(0));
        let counter = Arc::clone(&evaluations);
        let target = Target::independent(1, move |_, x| {
            counter.fetch_add(1, Relaxed);
            (libm::log(x) - x / 1e4, 1.0 / x - 1e-4)
        });
        let transitions = [AtomicUsize::new(0), AtomicUsize::new(0)];
        let observer = |progress: Progress| {
            let counter = &transitions[usize::from(progress.phase == Phase::Sampling)];
            counter.fetch_add(usize::from(progress.iteration > 0), Relaxed);
            ControlFlow::Continue(())
        };
        let mut run = Run::new(&target, using(sampler)).unwrap();
        run.draw(100, &observer).unwrap();
        assert_eq!(run.evaluations(), evaluations.load(Relaxed));
        let expected = [4 * run.tuning().unwrap().warmup_iterations, 400];
        assert_eq!(transitions.map(AtomicUsize::into_inner), expected);
    }
}

#[test]
fn each_draw_comes_with_its_own_log_density() {
    for sampler in SAMPLERS {
        let mut target = eight_schools(false);
        for chain in Sample::new(&target, using(sampler), 200).chains {
            for (position, step) in chain.positions.chunks(10).zip(&chain.transitions) {
                assert!((target.log_density(position) - step.log_density).abs() < 1e-10);
                assert!(step.energy >= -step.log_density);
                assert!((0.0..=1.0).contains(&step.accept_stat));
            }
        }
    }
}

#[test]
fn a_panic_in_the_density_is_reported_with_its_chain_and_position() {
    let target = Target::independent(1, |_, x| {
        assert!(x < 50.0, "too far");
        (-0.5 * x * x, -x)
    });
    let settings = Settings {
        starts: [0.0, 0.0, 64.0, 0.0].map(|x| vec![Some(x)]).to_vec(),
        ..Settings::default()
    };
    let error = Run::new(&target, settings)
        .unwrap()
        .draw(1, &())
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "chain 3 panicked at x[1] = 64.0: too far"
    );
    assert!(matches!(error, Error::Panicked { chain: 2, position, .. } if position == [64.0]));
}

#[test]
fn a_density_with_no_coordinates_gives_empty_draws() {
    for (sampler, warmup) in SAMPLERS.into_iter().zip([None, Some(50), None, Some(0)]) {
        let settings = Settings {
            warmup,
            ..using(sampler)
        };
        let sample = Sample::new(&Target::new(0, |_, _| -1.5), settings, 10);
        assert!(sample.chains.iter().all(|chain| chain.positions.is_empty()));
        assert_eq!(
            sample.count(|step| step.log_density == -1.5 && !step.divergent),
            40
        );
    }
}

#[test]
fn more_draws_than_memory_holds_are_refused() {
    let mut run = Run::new(&unit_normal(3), seeded(1)).unwrap();
    assert!(matches!(
        run.draw(usize::MAX, &()),
        Err(Error::InvalidSetting { .. })
    ));
    assert_eq!(run.draw(5, &()).unwrap().chains[0].len(), 5);
}

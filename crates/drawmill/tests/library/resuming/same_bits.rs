//! However a run is broken up, it ends as an unbroken one does.

use std::time::Duration;

use drawmill::samplers::Phase;
use drawmill::{Sampler, SavedFit, resume};

use super::*;
use crate::hierarchy::joint_models;

#[test]
fn a_run_that_is_stopped_at_any_stage_ends_with_the_bits_of_an_unbroken_one() {
    let stan = schools();
    let (starting, calls) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let start = || start(&stan).threads(1).draws(30);
    let (_parent, unbroken) = scratch();
    let count = |progress: Progress| {
        calls.fetch_add(1, Ordering::Relaxed);
        starting.fetch_add(usize::from(progress.iteration == 0), Ordering::Relaxed);
        ControlFlow::Continue(())
    };
    let whole = start().on_progress(count).save_to(&unbroken).run().unwrap();
    assert!(whole.hierarchy_map().is_some());
    assert!(
        whole.summary().to_string().contains("schools.stan:"),
        "some draws fail"
    );

    // The first calls come from the starts, the map's fit, and the starts in its coordinates.
    let (starting, calls) = (
        starting.load(Ordering::Relaxed),
        calls.load(Ordering::Relaxed),
    );
    let mut stops_in_the_fit = 0;
    for stop in (0..starting)
        .step_by(2)
        .chain((starting..calls).step_by(37))
    {
        let (_parent, path) = scratch();
        let part = start()
            .on_progress(stop_after(stop))
            .save_to(&path)
            .run()
            .unwrap();
        assert!(!part.is_complete());
        let checkpoint = fs::read(path.join("checkpoint.bin")).unwrap();
        stops_in_the_fit += usize::from(checkpoint.windows(5).any(|word| word == b"dgain"));
        assert_same(&resume(&path).unwrap().run().unwrap(), &whole);
        assert!(csv(&path, 2) == csv(&unbroken, 2), "stopped at {stop}");
    }
    assert!(stops_in_the_fit > 0);
}

#[test]
fn a_run_behind_any_joint_map_goes_on_with_the_same_bits_on_any_threads() {
    for joint_models::Case { name, model, .. } in joint_models::normal() {
        let start = || drawmill::sample(&model).seed(1).chains(2).warmup(20);
        let whole = start().threads(2).draws(12).run().unwrap();
        assert!(whole.hierarchy_map().is_some(), "{name}");
        let (_parent, path) = scratch();
        start().threads(1).draws(5).save_to(&path).run().unwrap();
        let resumed = drawmill::sample(&model).resume_from(&path).draws(12);
        let resumed = resumed.run().unwrap();
        assert_eq!(resumed.hierarchy_map(), whole.hierarchy_map(), "{name}");
        assert_same(&resumed, &whole);
    }
}

#[test]
fn checkpoints_after_every_transition_change_nothing_for_any_sampler() {
    let stan = schools();
    for sampler in [Sampler::Auto, Sampler::Hmc, Sampler::Metropolis] {
        let start = || start(&stan).sampler(sampler).warmup(20).draws(5);
        let (_parent, path) = scratch();
        let paused = start().checkpoint_every(Duration::ZERO).save_to(&path);
        assert_same(&paused.run().unwrap(), &start().run().unwrap());
    }
}

#[test]
fn the_stopping_rule_goes_on_where_it_was() {
    let stan = schools();
    let start = || start(&stan).sampler(Sampler::Metropolis);
    let whole = start().run().unwrap();
    let draws = whole.summary().draws;
    assert!(draws > 2000, "{draws}");
    for stop in [1000, 1001, draws - 1, draws] {
        let (_parent, path) = scratch();
        let observer = move |progress: Progress| match (progress.phase, progress.iteration >= stop)
        {
            (Phase::Sampling, true) => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        };
        start().on_progress(observer).save_to(&path).run().unwrap();
        assert_same(&resume(&path).unwrap().run().unwrap(), &whole);
        assert_same(&resume(&path).unwrap().run().unwrap(), &whole);
    }
}

#[test]
fn a_finished_run_is_extended_to_the_bits_of_one_that_was_that_long() {
    let stan = schools();
    let (_parent, path) = scratch();
    start(&stan).draws(8).run().unwrap().save(&path).unwrap();
    for draws in [9, 10, 1100] {
        let (_parent, long) = scratch();
        let wanted = start(&stan).draws(draws).save_to(&long).run().unwrap();
        assert_same(&resume(&path).unwrap().draws(draws).run().unwrap(), &wanted);
        assert!(csv(&path, 1) == csv(&long, 1));
    }
    let wanted = start(&stan).target_ess(3000.0).run().unwrap();
    assert!(wanted.summary().draws > 1100);
    assert_same(
        &resume(&path).unwrap().target_ess(3000.0).run().unwrap(),
        &wanted,
    );
}

#[test]
fn no_draw_is_dropped_for_a_lower_aim() {
    let (_parent, path) = scratch();
    let long = start(&schools()).draws(3000).save_to(&path).run().unwrap();
    assert_refused(
        resume(&path).unwrap().draws(2999).run(),
        "has 3000 draws a chain already",
    );
    assert!(SavedFit::open(&path).unwrap().is_complete());
    assert_same(
        &resume(&path).unwrap().target_ess(10.0).run().unwrap(),
        &long,
    );
}

#[test]
fn an_extension_that_is_stopped_keeps_its_new_length() {
    let stan = schools();
    let (_parent, path) = scratch();
    start(&stan).draws(8).save_to(&path).run().unwrap();
    let dying = resume(&path)
        .unwrap()
        .draws(50)
        .on_progress(|_| panic!("the end"));
    assert!(dying.run().is_err());
    let saved = SavedFit::open(&path).unwrap();
    assert_eq!((saved.table().draws(), saved.is_complete()), (8, false));
    assert_same(
        &resume(&path).unwrap().run().unwrap(),
        &start(&stan).draws(50).run().unwrap(),
    );
}

#[test]
fn variables_left_out_of_the_csv_files_are_diagnosed_and_recovered() {
    let stan = schools();
    let [(_first, path), (_second, all)] = [scratch(), scratch()];
    let whole = start(&stan).draws(40).save_to(&all).run().unwrap();
    let chosen = start(&stan).draws(40).csv_variables(["tau", "mu"]);
    assert_same(&chosen.save_to(&path).run().unwrap(), &whole);
    assert!(csv(&path, 1).contains("energy__,mu,tau\n"));
    let said = |path| {
        SavedFit::open(path)
            .unwrap()
            .overview(0.9)
            .unwrap()
            .to_string()
    };
    assert_eq!(said(&path), said(&all));

    fs::remove_file(path.join("chain_2_values.bin")).unwrap();
    let error = SavedFit::open(&path).unwrap_err().to_string();
    assert!(error.contains("makes them again"), "{error}");
    assert_same(&resume(&path).unwrap().run().unwrap(), &whole);
    let everything = resume(&path)
        .unwrap()
        .csv_variables(["mu", "tau", "theta", "fresh"]);
    everything.run().unwrap();
    assert!(csv(&path, 2) == csv(&all, 2));

    let (_parent, unused) = scratch();
    assert_refused(
        start(&stan).csv_variables(["mew"]).save_to(&unused).run(),
        "there is no `mew`",
    );
    assert!(!unused.exists());
}

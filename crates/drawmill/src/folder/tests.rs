use std::ops::ControlFlow;

use drawmill_samplers::Phase;

use super::*;
use crate::prelude::*;
use crate::{Fit, sample};

fn model() -> Model {
    Model::build(|m| {
        let theta = m.param("theta", Beta::new(1, 1));
        m.observe("successes", Binomial::new(10, theta), 10);
    })
    .unwrap()
}

fn reopened(fit: &Fit) -> SavedFit {
    let folder = tempfile::tempdir().unwrap();
    SavedFit::open(fit.save(folder.path()).unwrap()).unwrap()
}

#[test]
fn a_saved_fit_has_the_same_draws_and_says_the_same() {
    let fit = sample(&model()).seed(1).run().unwrap();
    let saved = reopened(&fit);
    assert_eq!(saved.table(), fit.table());
    assert_eq!(
        saved.overview(0.95).unwrap().to_string(),
        fit.overview().to_string()
    );
    let by_closure = fit.probability(|draw| draw["theta"] < 0.9).unwrap();
    assert_eq!(saved.probability_of("theta < 0.9").unwrap(), by_closure);
}

#[test]
fn a_run_stopped_at_draw_137_is_saved_as_an_exact_prefix() {
    let run = || sample(&model()).seed(1).chains(1);
    let stop = |progress: drawmill_samplers::Progress| match (progress.phase, progress.iteration) {
        (Phase::Sampling, 137) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    let saved = reopened(&run().on_progress(stop).run().unwrap());
    let full = run().run().unwrap();
    assert_eq!(
        saved.chains("theta").unwrap()[0],
        &full.chains("theta").unwrap()[0][..137]
    );
    assert!(!saved.is_complete());
}

#[test]
fn a_run_stopped_in_warm_up_is_saved_with_no_draws() {
    let stopped = sample(&model())
        .seed(1)
        .on_progress(|_| ControlFlow::Break(()));
    let overview = reopened(&stopped.run().unwrap()).overview(0.95).unwrap();
    assert_eq!((overview.summary.chains, overview.summary.draws), (4, 0));
    assert!(overview.to_string().contains("stopped before its end"));
}

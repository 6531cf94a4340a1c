//! The loop that draws until there are enough.

use std::time::Instant;

use drawmill_diagnostics::{Problem, ProblemKind};
use drawmill_samplers::{Observer, Outcome, Run};

use super::record::Recorder;
use super::stopping::{Length, Stopping};
use crate::{Error, Fit, Seconds};

pub(super) fn drive(
    mut run: Run<'_>,
    mut recorder: Recorder,
    length: Length,
    level: f64,
    observer: &dyn Observer,
    began: Instant,
) -> Result<Fit, Error> {
    let mut stopping = Stopping::new(length, recorder.numbers_per_draw());
    let mut total = stopping.first()?;
    let prepared = Instant::now();
    let mut outcome = run.warm_up(observer)?;
    let warmed = Instant::now();
    let (mut summary, sampled) = loop {
        let drawn = recorder.posterior.table().draws();
        let draws = match outcome {
            Outcome::Complete => Some(run.draw(total - drawn, observer)?),
            Outcome::Cancelled => None,
        };
        let sampled = Instant::now();
        if let Some(draws) = draws {
            outcome = draws.outcome;
            recorder.append(draws.chains);
        }
        let going = outcome == Outcome::Complete;
        if going && let Some(more) = stopping.for_laggards(&recorder.posterior) {
            total = more;
            continue;
        }
        let summary = recorder.posterior.summarize(level)?;
        match stopping.for_all(&summary).filter(|_| going) {
            Some(more) => total = more,
            None => break (summary, sampled),
        }
    };

    let complete = outcome == Outcome::Complete;
    let problems = [
        cancelled(complete),
        stopping.shortfall(&summary).filter(|_| complete),
        recorder.failure(),
    ];
    summary
        .verdict
        .problems
        .extend(
            problems
                .into_iter()
                .flatten()
                .map(|(finding, advice)| Problem {
                    kind: ProblemKind::Other,
                    variables: Vec::new(),
                    finding,
                    advice: advice.into(),
                }),
        );
    let between = |from: Instant, to: Instant| (to - from).as_secs_f64();
    let rejections = recorder.rejections();
    let (posterior, positions) = recorder.finish();
    Ok(Fit {
        posterior,
        summary,
        positions,
        state: run.state().clone(),
        settings: run.settings().clone(),
        length,
        tuning: run.tuning().cloned(),
        gradients: run.evaluations(),
        rejections,
        complete,
        seconds: Seconds {
            prepare: between(began, prepared),
            warmup: between(prepared, warmed),
            sampling: between(warmed, sampled),
            finish: between(sampled, Instant::now()),
        },
    })
}

/// What was found, and what to do about it.
pub(super) type Finding = (String, &'static str);

fn cancelled(complete: bool) -> Option<Finding> {
    (!complete).then(|| {
        (
            "The run was stopped before its end.".into(),
            "Let it finish.",
        )
    })
}

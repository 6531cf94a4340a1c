//! The loop that draws until there are enough.

use std::time::Instant;

use drawmill_diagnostics::{Problem, ProblemKind, Role, Summary};
use drawmill_samplers::{Observer, Outcome, Settings};

use super::launch::Launch;
use super::record::Recorder;
use super::stopping::{Length, Stopping};
use crate::provenance::Provenance;
use crate::{Error, Fit, Seconds};

/// Beyond this magnitude, or below its inverse, a low power of a parameter overflows.
const EXTREME: f64 = 1e70;

/// What the caller asked for.
pub(super) struct Request {
    pub settings: Settings,
    pub length: Length,
    pub level: f64,
    pub provenance: Provenance,
}

/// When the run was called, and when it first evaluated the density.
pub(super) struct Clock {
    pub began: Instant,
    pub prepared: Instant,
}

pub(super) fn drive(
    mut launch: Launch<'_>,
    mut recorder: Recorder,
    mut stopping: Stopping,
    request: Request,
    observer: &dyn Observer,
    Clock { began, prepared }: Clock,
) -> Result<Fit, Error> {
    let (run, mut total) = (&mut launch.run, stopping.first());
    let mut outcome = match launch.outcome {
        Outcome::Complete => run.warm_up(observer)?,
        Outcome::Cancelled => Outcome::Cancelled,
    };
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
        let summary = recorder.posterior.summarize(request.level)?;
        match stopping.for_all(&summary).filter(|_| going) {
            Some(more) => total = more,
            None => break (summary, sampled),
        }
    };

    launch.place_divergences(&mut summary.verdict);
    let rejections = recorder.rejections();
    let overflow = held_by_overflow(&summary).filter(|_| rejections > 0);
    summary.verdict.problems.extend(overflow);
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
    let (mut posterior, positions) = recorder.finish();
    posterior.provenance = Provenance {
        positions: positions.into(),
        verdict: summary.verdict.clone().into(),
        ..request.provenance
    };
    Ok(Fit {
        posterior,
        summary,
        state: launch.run.state().clone(),
        map: launch.mapped.map(|(map, _)| map),
        settings: request.settings,
        length: request.length,
        tuning: launch.run.tuning().cloned(),
        gradients: launch.evaluations + launch.run.evaluations(),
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

/// Overflow looks like an edge of the support, and chains that run into it mix well against it.
fn held_by_overflow(summary: &Summary) -> Option<Problem> {
    let is_extreme = |value: f64| value != 0.0 && value.abs().max(1.0 / value.abs()) > EXTREME;
    let mut rows = summary.variables.iter();
    let row = rows.find(|row| row.role == Role::Parameter && is_extreme(row.median))?;
    Some(Problem {
        kind: ProblemKind::Other,
        variables: vec![row.name.clone()],
        finding: format!(
            "`{}` has run away to {:.0e}, where overflow holds it, so the posterior is probably \
             improper.",
            row.name, row.median
        ),
        advice: "Look for data that the model fits exactly, or give it a prior that keeps it from \
                 zero and infinity."
            .into(),
    })
}

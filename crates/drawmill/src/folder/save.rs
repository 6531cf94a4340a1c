//! From a fit to a run folder.

use std::path::PathBuf;

use drawmill_diagnostics::{Problem, ProblemKind};
use drawmill_formats::{BoundData, ChainInfo, RunContents, RunFolder};
use drawmill_model::HierarchyMap;
use drawmill_samplers::{Method, RunState, Settings};
use serde::Serialize;

use super::{Record, Remark};
use crate::sampling::Length;
use crate::{Error, Fit};

/// What a model was made from, to be saved beside its draws.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// The model's name.
    pub name: &'a str,
    /// Its Stan program, with any includes in place.
    pub program: Option<&'a str>,
    /// Its data.
    pub data: Option<&'a BoundData>,
    /// The time that it took to make, which counts towards the run's.
    pub seconds: f64,
}

/// Only `record` is read back for a summary, so the sampler's types may change.
#[derive(Serialize)]
struct Run<'a> {
    settings: &'a Settings,
    length: Length,
    method: Option<Method>,
    #[serde(flatten)]
    record: Record,
}

/// What it takes to go on from the last draw. All its numbers are finite, so JSON keeps their bits.
#[derive(Serialize)]
struct State<'a> {
    sampler: &'a RunState,
    hierarchy_map: Option<&'a HierarchyMap>,
}

impl Fit {
    /// Saves the run to a new or empty folder, which [`SavedFit`](crate::SavedFit), the `drawmill`
    /// command and cmdstanpy can open.
    pub fn save(&self, path: impl Into<PathBuf>) -> Result<PathBuf, Error> {
        let stan = self.provenance.stan.get();
        let source = Source {
            name: "model",
            program: stan.map(|stan| stan.program().text()),
            data: stan.map(|stan| stan.data()),
            seconds: 0.0,
        };
        self.save_with(RunFolder::create(path)?, source)
    }

    /// Saves the run with its program and data, to a folder that was claimed before sampling.
    pub fn save_with(&self, folder: RunFolder, source: Source) -> Result<PathBuf, Error> {
        let tuning = self.tuning.as_ref();
        let inverse_metric = tuning.map_or_else(Vec::new, |tuning| tuning.metric.variances());
        let info = ChainInfo {
            model: source.name,
            seed: self.seed(),
            warmup: tuning.map_or(0, |tuning| tuning.warmup_iterations),
            max_depth: self.settings.max_depth as usize,
            step_size: tuning.map_or(f64::NAN, |tuning| tuning.step_size),
            inverse_metric: &inverse_metric,
            warmup_seconds: self.seconds.warmup,
            sampling_seconds: self.seconds.sampling,
            complete: self.complete,
        };
        Ok(folder.save(&RunContents {
            info,
            table: self.table(),
            unconstrained: self.positions().iter().map(Vec::as_slice).collect(),
            program: source.program,
            data: source.data,
            run: Run {
                settings: &self.settings,
                length: self.length,
                method: tuning.map(|tuning| tuning.method),
                record: self.record(source),
            },
            state: State {
                sampler: &self.state,
                hierarchy_map: self.map.as_ref(),
            },
        })?)
    }

    fn record(&self, source: Source) -> Record {
        let mut seconds = self.seconds;
        seconds.prepare += source.seconds;
        Record {
            supports: self.posterior.supports.clone(),
            gradients: self.gradients,
            rejections: self.rejections,
            dropped_rows: source.data.map_or(0, BoundData::dropped_rows),
            seconds,
            problems: remarks(&self.summary.verdict.problems),
            notes: remarks(&self.summary.verdict.notes),
        }
    }
}

fn remarks(problems: &[Problem]) -> Vec<Remark> {
    let unseen = problems
        .iter()
        .filter(|problem| problem.kind == ProblemKind::Other);
    let remark = |problem: &Problem| Remark {
        finding: problem.finding.clone(),
        advice: problem.advice.clone(),
    };
    unseen.map(remark).collect()
}

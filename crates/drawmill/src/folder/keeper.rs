//! Keeps a run's folder up to date, and decides when. The clock never decides what is drawn.

use std::borrow::Cow;
use std::path::Path;
use std::time::{Duration, Instant};

use drawmill_diagnostics::{Problem, ProblemKind, Verdict};
use drawmill_formats::{
    BoundData, Chain, ChainInfo, Commit, NewDraws, Recompute, RunFolder, RunPlan, RunWriter,
    ValueFiles,
};
use drawmill_model::HierarchyMap;
use drawmill_samplers::{Method, RunState, Settings, Tuning};
use serde::{Deserialize, Serialize};

use super::{Record, Remark, Reopened, Source};
use crate::sampling::{Ledger, Length, Request};
use crate::{Error, Posterior, Seconds};

/// The time between checkpoints: little to lose, and long beside what one costs.
pub(crate) const INTERVAL: Duration = Duration::from_secs(2);

/// Checkpoints are spaced at this multiple of their cost, up to [`MAX_STRETCH`] intervals apart.
const WORK_PER_CHECKPOINT: u32 = 10;
const MAX_STRETCH: u32 = 3;

/// What a checkpoint holds. A new field needs a default.
#[derive(Serialize, Deserialize)]
pub(crate) struct State<'a> {
    pub sampler: Cow<'a, RunState>,
    pub hierarchy_map: Option<Cow<'a, HierarchyMap>>,
    pub ledger: Ledger,
}

/// How a run stands.
pub(crate) struct Standing<'a> {
    pub state: State<'a>,
    pub tuning: Option<&'a Tuning>,
    pub gradients: u64,
    pub rejections: usize,
    pub seconds: Seconds,
    pub complete: bool,
    pub verdict: &'a Verdict,
}

/// The draws that are not in the folder yet: each chain's columns, and its positions.
pub(crate) type Held<'a> = (&'a [Chain<'a>], &'a [Vec<f64>]);

/// The manifest's `run`. Only `record` is read back for a summary, so the sampler's types may change.
#[derive(Serialize)]
struct Run<'a> {
    settings: &'a Settings,
    length: Length,
    method: Option<Method>,
    #[serde(flatten)]
    record: &'a Record,
}

pub(crate) struct Keeper {
    writer: RunWriter,
    model: String,
    request: Request,
    record: Record,
    interval: Duration,
    due: Instant,
    /// Whether the run has outlasted an interval. Before then, waiting for the disk would cost more
    /// than a loss of power could take.
    is_lasting: bool,
}

impl Keeper {
    /// Saves all that it takes to start the run. `posterior` has its variables and its provenance.
    pub fn begin(
        folder: RunFolder,
        source: Source,
        (posterior, dimension): (&Posterior, usize),
        request: &Request,
        interval: Duration,
    ) -> Result<Self, Error> {
        let stan = posterior.provenance.stan.get();
        let record = Record {
            supports: posterior.supports.clone(),
            dropped_rows: source.data.map_or(0, BoundData::dropped_rows),
            data_seed: stan.map(|stan| stan.seed()),
            program_name: stan.map(|stan| stan.program().path().display().to_string()),
            ..Record::default()
        };
        let plan = RunPlan {
            model: source.name,
            seed: request.settings.seed,
            dimension,
            table: posterior.outline(),
            csv_variables: request.csv_variables.as_deref(),
            program: source.program,
            data: source.data,
        };
        Ok(Self {
            writer: folder.begin(&plan, &run(request, &record.going(), None))?,
            model: source.name.to_owned(),
            request: request.clone(),
            record,
            interval,
            due: Instant::now() + interval,
            is_lasting: false,
        })
    }

    /// Takes the files back to the checkpoint that `tuning` is from. `recompute` is as for
    /// [`RunWriter::rewind`].
    pub fn resume(
        Reopened {
            mut writer, saved, ..
        }: Reopened,
        tuning: Option<&Tuning>,
        request: &Request,
        interval: Duration,
        recompute: &mut Recompute,
    ) -> Result<Self, Error> {
        let variances = variances(tuning);
        let info = info(
            &saved.model,
            request,
            (tuning, &variances),
            saved.run.seconds,
        );
        let variables = request.csv_variables.as_deref();
        let record = saved.run.going();
        writer.rewind(&info, variables, &run(request, &record, tuning), recompute)?;
        Ok(Self {
            writer,
            model: saved.model,
            request: request.clone(),
            record,
            interval,
            due: Instant::now() + interval,
            is_lasting: true,
        })
    }

    pub fn path(&self) -> &Path {
        self.writer.path()
    }

    pub fn interval(&self) -> Duration {
        self.interval
    }

    /// When the next checkpoint is to be made.
    pub fn due(&self) -> Instant {
        self.due
    }

    pub fn dropped_rows(&self) -> usize {
        self.record.dropped_rows
    }

    /// The draws that have been written.
    pub fn values(&self) -> Result<ValueFiles, Error> {
        Ok(self.writer.values()?)
    }

    /// Writes draws to make room for more.
    pub fn append(&mut self, held: Held, tuning: Option<&Tuning>) -> Result<(), Error> {
        let variances = variances(tuning);
        Ok(self.writer.append(&NewDraws {
            info: info(
                &self.model,
                &self.request,
                (tuning, &variances),
                self.record.seconds,
            ),
            chains: held.0,
            unconstrained: held.1,
        })?)
    }

    /// Writes draws and makes a checkpoint. Without `keeps_values` it must be the last.
    pub fn commit(
        &mut self,
        held: Held,
        standing: &Standing,
        keeps_values: bool,
    ) -> Result<(), Error> {
        let began = Instant::now();
        self.is_lasting |= began >= self.due;
        let (record, tuning) = (&mut self.record, standing.tuning);
        (record.gradients, record.rejections) = (standing.gradients, standing.rejections);
        record.seconds = standing.seconds;
        record.problems = remarks(&standing.verdict.problems);
        record.notes = remarks(&standing.verdict.notes);
        let variances = variances(tuning);
        let draws = NewDraws {
            info: ChainInfo {
                complete: standing.complete,
                ..info(
                    &self.model,
                    &self.request,
                    (tuning, &variances),
                    standing.seconds,
                )
            },
            chains: held.0,
            unconstrained: held.1,
        };
        let commit = Commit {
            run: run(&self.request, record, tuning),
            state: &standing.state,
            is_synced: self.is_lasting,
            keeps_values,
        };
        self.writer.commit(&draws, &commit)?;
        let wait = began.elapsed() * WORK_PER_CHECKPOINT;
        self.due = Instant::now() + wait.clamp(self.interval, self.interval * MAX_STRETCH);
        Ok(())
    }

    /// Removes the folder of a run that was refused before there was anything to lose.
    pub fn discard(self) {
        if !self.is_lasting {
            self.writer.discard();
        }
    }
}

fn run<'a>(request: &'a Request, record: &'a Record, tuning: Option<&Tuning>) -> Run<'a> {
    Run {
        settings: &request.settings,
        length: request.length,
        method: tuning.map(|tuning| tuning.method),
        record,
    }
}

fn variances(tuning: Option<&Tuning>) -> Vec<f64> {
    tuning.map_or_else(Vec::new, |tuning| tuning.metric.variances())
}

fn info<'a>(
    model: &'a str,
    request: &Request,
    (tuning, inverse_metric): (Option<&Tuning>, &'a [f64]),
    seconds: Seconds,
) -> ChainInfo<'a> {
    ChainInfo {
        model,
        seed: request.settings.seed,
        warmup: tuning.map_or(0, |tuning| tuning.warmup_iterations),
        max_depth: request.settings.max_depth as usize,
        step_size: tuning.map_or(f64::NAN, |tuning| tuning.step_size),
        inverse_metric,
        warmup_seconds: seconds.warmup,
        sampling_seconds: seconds.sampling,
        complete: false,
    }
}

/// Those that the draws alone do not show.
fn remarks(problems: &[Problem]) -> Vec<Remark> {
    let unseen = (problems.iter()).filter(|problem| problem.kind == ProblemKind::Other);
    unseen.map(Remark::from).collect()
}

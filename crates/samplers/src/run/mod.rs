//! A run: chains that start, warm up together, and then draw.

mod draws;
mod nans;
mod progress;
mod recognition;
mod schedule;
mod state;
mod worker;

use std::time::Instant;

use drawmill_model::LogDensity;

use crate::cost::Costs;
use crate::warmup::{self, Warmup};
use crate::{Error, Kernel, Metric, MetricKind, Point, Settings, Tuning};
use schedule::{Alarm, Plan, rotate};
use state::Stage;

pub use draws::{ChainDraws, Draws};
pub use nans::NanReport;
pub(crate) use nans::Nans;
pub use progress::{Observer, Outcome, Phase, Progress};
pub(crate) use schedule::Turn;
pub(crate) use state::Chain;
pub use state::RunState;
pub use worker::panic_message;
pub(crate) use worker::{Probe, Worker};

/// Evaluations that finding a start is expected to take, for deciding whether to use threads.
const START_EVALUATIONS: usize = 30;

/// Several chains on one density.
///
/// The chains run on the caller's current rayon pool. They meet at fixed iteration counts, so the
/// draws depend on the density and the settings alone. After an error, every call returns it again.
pub struct Run<'a> {
    state: RunState,
    workers: Vec<Worker<'a>>,
    alarm: Alarm,
    failure: Option<Error>,
}

impl<'a> Run<'a> {
    /// A run with one of the built-in samplers. Nothing is evaluated yet.
    pub fn new(
        density: &(impl LogDensity + Clone + 'a),
        settings: Settings,
    ) -> Result<Self, Error> {
        settings.validate(density)?;
        Self::resume(density, RunState::new(settings, density.dimension(), false))
    }

    /// A run with the caller's own kernel, such as a [`MetropolisHastings`](crate::MetropolisHastings).
    ///
    /// The kernel works in the density's own coordinates and is not tuned. Warm-up only discards
    /// iterations, 1000 unless the settings say otherwise.
    pub fn with_kernel(
        density: &(impl LogDensity + Clone + 'a),
        settings: Settings,
        kernel: impl Kernel + Clone + Send + 'a,
    ) -> Result<Self, Error> {
        settings.validate(density)?;
        let state = RunState::new(settings, density.dimension(), true);
        Self::resume_with_kernel(density, state, kernel)
    }

    /// Continues from a saved [`state`](Self::state), with the density that it was made with.
    pub fn resume(
        density: &(impl LogDensity + Clone + 'a),
        state: RunState,
    ) -> Result<Self, Error> {
        state.validate(density, false)?;
        Self::assemble(state, &|settings| {
            Worker::new(Box::new(density.clone()), None, settings)
        })
    }

    /// Continues from the saved state of a run made by [`with_kernel`](Self::with_kernel).
    pub fn resume_with_kernel(
        density: &(impl LogDensity + Clone + 'a),
        state: RunState,
        kernel: impl Kernel + Clone + Send + 'a,
    ) -> Result<Self, Error> {
        state.validate(density, true)?;
        Self::assemble(state, &|settings| {
            Worker::new(
                Box::new(density.clone()),
                Some(Box::new(kernel.clone())),
                settings,
            )
        })
    }

    fn assemble(
        state: RunState,
        worker: &dyn Fn(&Settings) -> Result<Worker<'a>, Error>,
    ) -> Result<Self, Error> {
        Ok(Self {
            workers: (state.chains.iter().map(|_| worker(&state.settings)))
                .collect::<Result<_, _>>()?,
            state,
            alarm: Alarm::default(),
            failure: None,
        })
    }

    /// Does just the first part of warm-up: each chain finds a start and climbs towards the
    /// posterior. Returns the points reached, or `None` if it was cancelled or is already past.
    pub fn approach(&mut self, observer: &dyn Observer) -> Result<Option<Vec<Point>>, Error> {
        if !self.is_starting() {
            return Ok(None);
        }
        let outcome = self.unless_failed(|run| {
            let plan = run.plan(0);
            let RunState {
                settings, chains, ..
            } = &mut run.state;
            let task: &schedule::Task =
                &|chain, worker, turn| warmup::start(settings, chain, worker, turn);
            rotate(
                chains,
                &mut run.workers,
                (plan, &mut run.alarm),
                observer,
                task,
            )
        })?;
        let points = self.state.chains.iter().map(|chain| chain.point.clone());
        Ok((outcome == Outcome::Complete).then(|| points.collect()))
    }

    /// Starts the chains and tunes the sampler, unless that is done already.
    pub fn warm_up(&mut self, observer: &dyn Observer) -> Result<Outcome, Error> {
        self.unless_failed(|run| {
            // Inside the pool, handing a stage to a thread that is still awake costs very little.
            if run.tuning().is_none() && run.plan(0).parallel {
                rayon::scope(|_| run.finish_warmup(observer))
            } else {
                run.finish_warmup(observer)
            }
        })
    }

    /// Makes `count` more draws a chain, after warming up if need be.
    ///
    /// If cancelled, it returns the draws that every chain has made, and keeps any others for the
    /// next call.
    pub fn draw(&mut self, count: usize, observer: &dyn Observer) -> Result<Draws, Error> {
        let dimension = self.state.dimension;
        for chain in &mut self.state.chains {
            chain.pending.reserve(count, dimension)?;
        }
        let outcome = match self.warm_up(observer)? {
            Outcome::Complete => self.unless_failed(|run| run.fill(count, observer))?,
            Outcome::Cancelled => Outcome::Cancelled,
        };
        let lengths = self.state.chains.iter().map(|chain| chain.pending.len());
        let common = lengths.fold(count, usize::min);
        self.state.drawn += common;
        let chains = (self.state.chains.iter_mut())
            .map(|chain| chain.pending.take_first(common, dimension))
            .collect();
        Ok(Draws { outcome, chains })
    }

    /// Makes later calls return [`Cancelled`](Outcome::Cancelled) soon after `deadline`, so that the
    /// state can be saved. Each still gets some work done, and a chain's start is never broken into.
    /// This changes no draw.
    pub fn pause_at(&mut self, deadline: Instant) {
        self.alarm.deadline = Some(deadline);
    }

    /// Whether the last call was ended by the deadline, and not by the observer.
    pub fn is_paused(&self) -> bool {
        self.alarm.has_rung
    }

    /// Whether the chains have yet to meet for the first time.
    pub fn is_starting(&self) -> bool {
        matches!(self.state.stage, Stage::Starting)
    }

    /// The draws a chain that have been handed out.
    pub fn drawn(&self) -> usize {
        self.state.drawn
    }

    /// What warm-up chose, once it is over.
    pub fn tuning(&self) -> Option<&Tuning> {
        match &self.state.stage {
            Stage::Sampling(tuning) => Some(tuning),
            _ => None,
        }
    }

    /// How many times the density has been evaluated, with or without its gradient, by all chains.
    pub fn evaluations(&self) -> u64 {
        let chains = self.state.chains.iter();
        chains.map(|chain| chain.evaluations).sum()
    }

    /// The point where a chain started, once it has.
    pub fn start(&self, chain: usize) -> Option<&[f64]> {
        self.state.chains.get(chain)?.start.as_deref()
    }

    /// The settings of this run.
    pub fn settings(&self) -> &Settings {
        &self.state.settings
    }

    /// All that [`resume`](Self::resume) needs besides the density.
    pub fn state(&self) -> &RunState {
        &self.state
    }

    fn unless_failed(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<Outcome, Error>,
    ) -> Result<Outcome, Error> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        self.alarm.has_rung = false;
        work(self).inspect_err(|error| self.failure = Some(error.clone()))
    }

    /// How to hand out the present stage, or `count` draws if warm-up is over.
    fn plan(&self, count: usize) -> Plan {
        let (transitions, steps, kind) = match &self.state.stage {
            Stage::Starting => (START_EVALUATIONS, 1.0, MetricKind::Diagonal),
            Stage::Warming(warmup) => (warmup.stage_length(), warmup.steps, warmup.metric.kind()),
            Stage::Sampling(tuning) => (count, tuning.expected_steps, tuning.metric.kind()),
        };
        let cost = (self.state.settings.gradient_cost)
            .map(|cost| steps * Costs::new(self.state.dimension, Some(cost)).step(kind));
        let chains = self.state.chains.len();
        Plan::new(chains, transitions.saturating_mul(chains), cost)
    }

    fn finish_warmup(&mut self, observer: &dyn Observer) -> Result<Outcome, Error> {
        loop {
            let plan = self.plan(0);
            let RunState {
                settings,
                custom,
                stage,
                chains,
                ..
            } = &mut self.state;
            let mut run_all = |task: &schedule::Task| {
                rotate(
                    chains,
                    &mut self.workers,
                    (plan, &mut self.alarm),
                    observer,
                    task,
                )
            };
            let outcome = match &*stage {
                Stage::Starting => {
                    run_all(&|chain, worker, turn| warmup::start(settings, chain, worker, turn))
                }
                Stage::Warming(warmup) => {
                    run_all(&|chain, worker, turn| warmup.advance(settings, chain, worker, turn))
                }
                Stage::Sampling(_) => return Ok(Outcome::Complete),
            };
            if outcome? == Outcome::Cancelled {
                return Ok(Outcome::Cancelled);
            }
            if let Stage::Warming(warmup) = stage {
                if let Some(tuning) = warmup.meet(settings, chains) {
                    *stage = Stage::Sampling(tuning);
                }
            } else {
                *stage = Stage::Warming(Warmup::new(settings, *custom, chains));
            }
        }
    }

    /// Brings every chain's pending draws up to `count`.
    fn fill(&mut self, count: usize, observer: &dyn Observer) -> Result<Outcome, Error> {
        let plan = self.plan(count);
        let Stage::Sampling(tuning) = &self.state.stage else {
            return Ok(Outcome::Cancelled);
        };
        let (drawn, max_depth) = (self.state.drawn, self.state.settings.max_depth);
        let task = |chain: &mut Chain, worker: &mut Worker, turn: &Turn| {
            let kernel = match &mut worker.kernels.frozen {
                Some(kernel) => kernel,
                empty => empty.insert(tuning.kernel(max_depth)?),
            };
            let mut density = worker.probe.whitened(&tuning.metric);
            for _ in 0..turn.length.min(count.saturating_sub(chain.pending.len())) {
                let transition = kernel.step(&mut density, &mut chain.point, &mut chain.rng);
                keep(chain, &tuning.metric, transition);
                if !turn.report(Phase::Sampling, drawn + chain.pending.len()) {
                    break;
                }
            }
            Ok(chain.pending.len() >= count)
        };
        let chains = &mut self.state.chains;
        rotate(
            chains,
            &mut self.workers,
            (plan, &mut self.alarm),
            observer,
            &task,
        )
    }
}

/// Adds the chain's present point to its draws.
#[inline]
fn keep(chain: &mut Chain, metric: &Metric, transition: crate::Transition) {
    let positions = &mut chain.pending.positions;
    let filled = positions.len();
    positions.resize(filled + metric.dimension(), 0.0);
    metric.restore(&chain.point.position, &mut positions[filled..]);
    chain.pending.transitions.push(transition);
}

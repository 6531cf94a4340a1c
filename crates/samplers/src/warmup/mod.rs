//! Warm-up: stages in which the chains move alone, and meetings at which they pool what they saw.
//!
//! Each chain tunes its own step as it goes. A meeting fits one metric for all. When the chains
//! agree and the metric has stopped improving, a last stage tunes the step and picks the kernel.

mod axes;
mod calendar;
mod climb;
mod compass;
mod covariance;
mod fisher;
mod history;
mod lbfgs;
mod meeting;
mod runaway;
mod standardized;
mod start;
mod step_size;
mod summit;
mod tuning;
mod window;

use serde::{Deserialize, Serialize};

use crate::run::{Chain, Turn, Worker};
use crate::{Error, Kernel, Metric, Phase, Point, Refinement, Sampler, Settings};
use calendar::Calendar;
use step_size::StepSize;

pub use climb::{Ascent, ascend, ascend_until_level};
pub(crate) use history::Notes;
pub(crate) use start::{explain, start};
pub use summit::Summit;
pub(crate) use tuning::PILOT_STEPS;
pub use tuning::{Method, Tuning};

/// The acceptance that steps with gradients are tuned to, unless they diverge.
const GRADIENT_ACCEPTANCE: f64 = 0.8;

/// The depth limit of the first stage, which rises by one a stage. Long orbits under an early
/// metric cost more than they teach.
const FIRST_MAX_DEPTH: usize = 4;

/// Evaluations that a transition is expected to take before any has been seen.
const FIRST_STEPS: f64 = 5.0;

/// While split HMC is on trial, one transition in this many is still made by NUTS, to tune it.
const NUTS_INTERVAL: usize = 3;

/// The kind of kernel that warm-up moves with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Family {
    Gradient,
    Walk,
    Custom,
}

/// The part of warm-up that the chains share. It changes at meetings only.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Warmup {
    pub metric: Metric,
    /// Evaluations a transition in the previous stage.
    pub steps: f64,
    family: Family,
    calendar: Calendar,
    target_acceptance: f64,
    /// Whether the metric is so new that each chain must search for a step afresh.
    search: bool,
    /// Whether split HMC is worth a trial.
    near_normal: bool,
    settled: bool,
    /// The directions that the latest fit searched with success.
    searched: usize,
    /// The greatest log mass among the chains' starts, if they looked for the best.
    best_mass: Option<f64>,
}

impl Warmup {
    /// The first meeting, once every chain has a start.
    pub fn new(settings: &Settings, custom: bool, chains: &mut [Chain]) -> Self {
        let dimension = chains[0].point.position.len();
        let family = match (custom, chains[0].notes.with_gradient) {
            (true, _) => Family::Custom,
            (false, true) => Family::Gradient,
            (false, false) => Family::Walk,
        };
        // The best acceptance of a random walk on a normal (Gelman, Roberts and Gilks 1996).
        let walk_acceptance = 0.234 + 0.206 / dimension.max(1) as f64;
        let mut warmup = Self {
            metric: Metric::identity(dimension),
            steps: FIRST_STEPS,
            family,
            calendar: Calendar::new(family, dimension, settings.warmup),
            target_acceptance: settings.target_acceptance.unwrap_or(match family {
                Family::Gradient => GRADIENT_ACCEPTANCE,
                Family::Walk | Family::Custom => walk_acceptance,
            }),
            search: settings.step_size.is_none() && dimension > 0,
            near_normal: false,
            settled: dimension == 0,
            searched: 0,
            best_mass: (chains.iter().filter_map(|chain| chain.notes.mass)).reduce(f64::max),
        };
        let pooled_scale = |index: usize| {
            let logs = chains
                .iter()
                .map(|chain| libm::log(chain.notes.scales[index]));
            libm::exp(logs.sum::<f64>() / chains.len() as f64)
        };
        if let Ok(metric) = Metric::diagonal(&(0..dimension).map(pooled_scale).collect::<Vec<_>>())
        {
            warmup.change_metric(metric, chains);
        }
        for chain in chains {
            chain.notes.step = StepSize::new(settings.step_size.unwrap_or(1.0));
        }
        warmup
    }

    /// Whether the parts could be those of a run with this `dimension`, which saved ones may not.
    pub fn fits(&self, dimension: usize) -> bool {
        self.metric.fits(dimension) && self.calendar.is_sound() && self.searched <= dimension
    }

    pub fn stage_length(&self) -> usize {
        self.calendar.length
    }

    /// Takes one turn of a chain, and returns whether it has finished the stage.
    pub fn advance(
        &self,
        settings: &Settings,
        chain: &mut Chain,
        worker: &mut Worker,
        turn: &Turn,
    ) -> Result<bool, Error> {
        let Calendar { length, .. } = self.calendar;
        let dimension = self.metric.dimension();
        if self.lags(chain) {
            self.catch_up(chain, worker, turn)?;
            turn.report(Phase::Warmup, 0);
            return Ok(false);
        }
        if self.search && !chain.notes.searched {
            self.search_step(chain, worker);
        }
        self.limit_orbits(settings, worker);
        let stride = self.calendar.stride(dimension, settings.chains);
        for _ in 0..turn
            .length
            .min(length.saturating_sub(chain.notes.iterations()))
        {
            self.transition(settings, chain, worker);
            let done = chain.notes.iterations();
            if self.calendar.fitting && done.is_multiple_of(stride) {
                chain.notes.history.record(&self.metric, &chain.point);
            }
            if self.calendar.fitting && done == length {
                runaway::check(&mut worker.probe, &chain.notes.history, dimension)?;
            }
            if !turn.report(Phase::Warmup, self.calendar.elapsed + done) {
                break;
            }
        }
        Ok(chain.notes.iterations() >= length)
    }

    /// Whether the chain started in a negligible mode, and may still look for a better one.
    fn lags(&self, chain: &Chain) -> bool {
        let (notes, dimension) = (&chain.notes, self.metric.dimension());
        let masses = notes.mass.zip(self.best_mass);
        notes.climbs < start::CATCH_UP_CLIMBS
            && masses.is_some_and(|(own, best)| summit::is_negligible(own, best, dimension))
    }

    /// Tries one more random start. No chain is ever moved to another's position.
    fn catch_up(&self, chain: &mut Chain, worker: &mut Worker, turn: &Turn) -> Result<(), Error> {
        chain.notes.climbs += 1;
        let (own, identity) = (chain.notes.mass, Metric::identity(self.metric.dimension()));
        if let Some((start, summit)) = start::scout(&mut chain.rng, worker, turn)?
            && own < Some(summit.mass)
            && let Some(point) = convert(&summit.point, &identity, &self.metric)
        {
            (chain.start, chain.point, chain.notes.mass) = (Some(start), point, Some(summit.mass));
        }
        Ok(())
    }

    fn search_step(&self, chain: &mut Chain, worker: &mut Worker) {
        chain.notes.searched = true;
        chain.notes.step = if self.family == Family::Gradient {
            let mut density = worker.probe.whitened(&self.metric);
            StepSize::search(&mut density, &chain.point, &mut chain.rng)
        } else {
            // The best scale of a random walk on a standard normal, from the same paper.
            StepSize::new(2.38 / (self.metric.dimension() as f64).sqrt())
        };
    }

    /// Keeps early transitions cheap. Far from the bulk, nearly every step would be refined.
    fn limit_orbits(&self, settings: &Settings, worker: &mut Worker) {
        let mut refinement = Refinement::default();
        let mut max_depth = settings.max_depth;
        if self.calendar.fitting {
            refinement.levels = refinement.levels.min(self.calendar.index as u32);
            max_depth = max_depth.min((FIRST_MAX_DEPTH + self.calendar.index) as u32);
        }
        worker.kernels.nuts.set_refinement(refinement);
        worker.kernels.nuts.max_depth = max_depth;
    }

    fn transition(&self, settings: &Settings, chain: &mut Chain, worker: &mut Worker) {
        let (kernels, notes) = (&mut worker.kernels, &mut chain.notes);
        let mut density = worker.probe.whitened(&self.metric);
        let mut step =
            |kernel: &mut dyn Kernel| kernel.step(&mut density, &mut chain.point, &mut chain.rng);
        let piloting =
            settings.sampler == Sampler::Auto && self.near_normal && !self.calendar.fitting;
        let transition = if let Some(custom) = &mut kernels.frozen {
            return notes.tally.record(&step(custom));
        } else if piloting && !notes.iterations().is_multiple_of(NUTS_INTERVAL) {
            return notes.pilot.record(&step(&mut kernels.split));
        } else if self.family == Family::Gradient {
            kernels.nuts.step_size = notes.step.value();
            step(&mut kernels.nuts)
        } else {
            kernels.walk.set_step_size(notes.step.value());
            step(&mut kernels.walk)
        };
        notes.tally.record(&transition);
        (notes.step).update(transition.accept_stat, self.target_acceptance);
    }

    /// Puts every chain's point in the coordinates of `metric`, unless one would overflow there.
    fn change_metric(&mut self, metric: Metric, chains: &mut [Chain]) -> bool {
        let converted = |chain: &Chain| convert(&chain.point, &self.metric, &metric);
        let Some(points) = chains.iter().map(converted).collect::<Option<Vec<_>>>() else {
            return false;
        };
        for (chain, point) in chains.iter_mut().zip(points) {
            chain.point = point;
        }
        self.metric = metric;
        true
    }
}

/// A point in the coordinates of another metric, unless it would overflow there.
fn convert(point: &Point, from: &Metric, to: &Metric) -> Option<Point> {
    let (mut converted, mut gradient) = (point.clone(), point.gradient.clone());
    from.restore(&point.position, &mut converted.position);
    to.whiten(&mut converted.position);
    from.restore_gradient(&mut gradient);
    to.whiten_gradient(&mut gradient, &mut converted.gradient);
    let is_finite = converted.position.iter().all(|value| value.is_finite());
    (is_finite && converted.is_finite()).then_some(converted)
}

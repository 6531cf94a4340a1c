//! Simulation-based calibration (Talts et al. 2018; Modrák et al. 2023).
//!
//! Parameters drawn from the prior are one draw from the posterior of the data that they then
//! generate. So if fits are right, the rank of a true value among their draws is uniform.

mod judge;
mod ranks;
mod remake;
mod report;

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use drawmill_model::{Generator, Model};
use drawmill_stan as stan;
use rand::{RngExt, SeedableRng};

pub use report::{Calibration, Conclusion, Detectable, QuantityCheck};

use crate::batch::each_with_seed;
use crate::outcomes::{Outcomes, Replicator};
use crate::{Error, Fit, prior, sample};
use judge::{Record, Trial, judge};
use ranks::SPACING;
use remake::{Rerun, informative, restate};

/// True values are drawn in batches: enough to be worth a run of MCMC, and few enough for one run.
const MIN_BATCH: usize = 200;
const MAX_BATCH: usize = 1000;

/// The most simulations that may be thrown away for each that is kept.
const MAX_WASTE: usize = 500;

/// The waste is judged as if this many had been kept already, which refuses a hopeless model in seconds.
const HEAD_START: usize = 20;

/// Enough to catch a shift of about a fifth of a posterior standard deviation.
const USUAL_SIMULATIONS: usize = 1000;

/// Beyond this, the tests could feel the slight dependence among thinned draws.
const MAX_SIMULATIONS: usize = 100_000;

/// Prepares to calibrate a model made with [`Model::build`]. Chain any settings, then call
/// [`run`](Calibrating::run).
///
/// What the model observes is simulated, and every other number in it stays as it is.
pub fn calibrate(model: &Model) -> Calibrating<'_> {
    Calibrating::new(model, None)
}

/// Prepares to calibrate a Stan program. The outcomes in its data are replaced by simulated ones, so
/// any values that the program accepts will do.
pub fn calibrate_stan(stan: &stan::Posterior) -> Calibrating<'_> {
    Calibrating::new(stan.model(), Some(stan))
}

type Fitter<'a> = Box<dyn Fn(&Model, u64) -> Result<Fit, Error> + Sync + 'a>;

/// A calibration that has not begun.
#[must_use = "nothing is simulated until `run` is called"]
pub struct Calibrating<'a> {
    model: &'a Model,
    stan: Option<&'a stan::Posterior>,
    simulations: usize,
    seed: Option<u64>,
    fit: Fitter<'a>,
    observer: Box<dyn Fn(usize) -> ControlFlow<()> + Sync + 'a>,
}

impl<'a> Calibrating<'a> {
    fn new(model: &'a Model, stan: Option<&'a stan::Posterior>) -> Self {
        Self {
            model,
            stan,
            simulations: USUAL_SIMULATIONS,
            seed: None,
            fit: Box::new(|model, seed| sample(model).seed(seed).run()),
            observer: Box::new(|_| ControlFlow::Continue(())),
        }
    }

    /// The number of data sets to simulate and fit; 1000 by default.
    pub fn simulations(mut self, simulations: usize) -> Self {
        self.simulations = simulations;
        self
    }

    /// Makes the result repeatable, on any number of threads. By default a seed is drawn.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// Tests your own settings or kernel. `fit` is given the model of each simulated data set and a
    /// seed, and must sample in that model's free coordinates.
    pub fn fit_with(mut self, fit: impl Fn(&Model, u64) -> Result<Fit, Error> + Sync + 'a) -> Self {
        self.fit = Box::new(fit);
        self
    }

    /// Calls `observer` after each fit, with the number done so far. If it returns `Break`, those are
    /// judged, and cannot pass.
    pub fn on_progress(mut self, observer: impl Fn(usize) -> ControlFlow<()> + Sync + 'a) -> Self {
        self.observer = Box::new(observer);
        self
    }

    /// Simulates, fits in parallel on the current rayon pool, and judges.
    ///
    /// # Errors
    ///
    /// The model cannot be simulated as it is written, or the number of simulations is out of
    /// range. A fit that fails is no error: it is counted.
    pub fn run(self) -> Result<Calibration, Error> {
        if !(1..=MAX_SIMULATIONS).contains(&self.simulations) {
            return Err(Error::Setting(format!(
                "the number of simulations is {}, but must be from 1 to {MAX_SIMULATIONS}",
                self.simulations
            )));
        }
        let seed = self.seed.unwrap_or_else(|| rand::random::<u32>().into());
        let model = self.model;
        if model.dimension() == 0 {
            return Err(Error::cannot_simulate(
                "the model",
                "it has no parameters; declare one",
            ));
        }
        let outcomes = informative(model)?;
        let rerun = self.stan.map(|stan| Rerun::new(stan, &outcomes));
        let study = Study {
            settings: &self,
            outcomes: &outcomes,
            rerun: rerun.transpose()?,
            done: AtomicUsize::new(0),
            is_stopped: AtomicBool::new(false),
        };
        let record = study.run(&mut Generator::seed_from_u64(seed))?;
        let mut calibration = judge(ranks::quantities(model)?.0, &record, seed);
        calibration.outcomes = outcomes
            .variables
            .iter()
            .map(|it| it.layout.name.clone())
            .collect();
        Ok(calibration)
    }
}

/// A calibration under way.
struct Study<'a> {
    settings: &'a Calibrating<'a>,
    outcomes: &'a Outcomes,
    rerun: Option<Rerun<'a>>,
    done: AtomicUsize,
    is_stopped: AtomicBool,
}

/// What came of one draw from the prior.
enum Attempt {
    Fitted(Trial),
    /// The data that it gave were not allowed: where, and why.
    Rejected(String, String),
    Stopped,
}

impl Study<'_> {
    /// Data that the model refuses are drawn again together with their parameters: choosing among
    /// data sets changes none of their posteriors.
    fn run(&self, generator: &mut Generator) -> Result<Record, Error> {
        let (model, wanted) = (&self.outcomes.model, self.settings.simulations);
        let (mut record, mut truths) = (Record::default(), Vec::new());
        let replicator = self.outcomes.replicator()?;
        while record.trials.len() < wanted && !record.is_stopped {
            let missing = wanted - record.trials.len();
            if truths.is_empty() {
                let draws = missing.clamp(MIN_BATCH, MAX_BATCH).div_ceil(prior::CHAINS);
                let drawn = prior::draw(model, draws, SPACING, generator)?;
                let positions = drawn
                    .chains
                    .iter()
                    .flat_map(|it| it.chunks(model.dimension()));
                self.outcomes.check_formulas(positions.clone())?;
                truths = positions.map(<[f64]>::to_vec).collect();
                record.is_prior_sampled |= drawn.is_sampled;
            }
            let batch = truths.drain(..missing.min(truths.len()));
            let batch = batch.zip(std::iter::repeat(replicator.clone()));
            let seeds = Generator::seed_from_u64(generator.random());
            let attempt = |(truth, own): (Vec<f64>, _), seed| self.attempt(own, &truth, seed);
            for attempt in each_with_seed(batch, seeds, attempt) {
                match attempt? {
                    Attempt::Fitted(trial) => record.trials.push(trial),
                    Attempt::Rejected(place, cause) => reject(&mut record, place, &cause)?,
                    Attempt::Stopped => record.is_stopped = true,
                }
            }
        }
        Ok(record)
    }

    fn attempt(
        &self,
        mut replicator: Replicator,
        truth: &[f64],
        seed: u64,
    ) -> Result<Attempt, Error> {
        if self.is_stopped.load(Relaxed) {
            return Ok(Attempt::Stopped);
        }
        let generator = &mut Generator::seed_from_u64(seed);
        let mut values = vec![f64::NAN; self.outcomes.width()];
        if let Err((index, error)) = replicator.draw(truth, generator, &mut values) {
            let place = self.outcomes.observations[index].label.to_string();
            return Ok(Attempt::Rejected(place, error.to_string()));
        }
        let remade = match &self.rerun {
            Some(rerun) => rerun
                .model(&values)
                .map_err(|error| error.message().to_owned()),
            None => restate(self.outcomes, &values).map_err(|error| error.to_string()),
        };
        let model = match (remade, &self.rerun) {
            (Err(cause), _) => return Ok(Attempt::Rejected("the data".into(), cause)),
            (Ok(model), Some(rerun)) => rerun.verified(model, &values, truth)?,
            (Ok(model), None) => model,
        };
        let trial = (self.settings.fit)(&model, generator.random())
            .map_err(|error| error.to_string())
            .and_then(|fit| ranks::rank(&model, &fit, truth, generator));
        if (self.settings.observer)(self.done.fetch_add(1, Relaxed) + 1).is_break() {
            self.is_stopped.store(true, Relaxed);
        }
        Ok(Attempt::Fitted(trial))
    }
}

/// Counts a draw that was thrown away, and gives up if nearly all are.
fn reject(record: &mut Record, place: String, cause: &str) -> Result<(), Error> {
    record.redraws += 1;
    if record.redraws < MAX_WASTE * (record.trials.len() + HEAD_START) {
        return Ok(());
    }
    let cause = format!(
        "{} simulations were not allowed and only {} were, the last because {cause}; choose priors \
         and distributions that keep to the declared constraints",
        record.redraws,
        record.trials.len()
    );
    Err(Error::cannot_simulate(place, cause))
}

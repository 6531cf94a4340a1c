//! The loop of a calibration: true values from the prior, data from those, a fit, and ranks.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use drawmill_model::Generator;
use rand::{RngExt, SeedableRng};

use super::Calibrating;
use super::judge::{Record, Trial};
use super::ranks::{self, SPACING};
use super::remake::{Rerun, restate};
use crate::batch::each_with_seed;
use crate::outcomes::{Outcomes, Replicator};
use crate::{Error, prior};

/// True values are drawn in batches: enough to be worth a run of MCMC, and few enough for one run.
const MIN_BATCH: usize = 200;
const MAX_BATCH: usize = 1000;

/// The most simulations that may be thrown away for each that is kept.
const MAX_WASTE: usize = 500;

/// The waste is judged as if this many had been kept already, which refuses a hopeless model in seconds.
const HEAD_START: usize = 20;

/// A calibration under way.
pub(super) struct Study<'a> {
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

impl<'a> Study<'a> {
    pub fn new(
        settings: &'a Calibrating<'a>,
        outcomes: &'a Outcomes,
        rerun: Option<Rerun<'a>>,
    ) -> Self {
        Self {
            settings,
            outcomes,
            rerun,
            done: AtomicUsize::new(0),
            is_stopped: AtomicBool::new(false),
        }
    }

    /// Data that the model refuses are drawn again together with their parameters: choosing among
    /// data sets changes none of their posteriors.
    pub fn run(&self, generator: &mut Generator) -> Result<Record, Error> {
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

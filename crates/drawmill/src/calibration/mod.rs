//! Simulation-based calibration (Talts et al. 2018; Modrák et al. 2023).
//!
//! Parameters drawn from the prior are one draw from the posterior of the data that they then
//! generate. So if fits are right, the rank of a true value among their draws is uniform.

mod judge;
mod ranks;
mod remake;
mod report;
mod study;

use std::ops::ControlFlow;

use drawmill_model::{Generator, Model};
use drawmill_stan as stan;
use rand::SeedableRng;

pub use report::{Calibration, Conclusion, Detectable, QuantityCheck};

use crate::{Error, Fit, sample};
use judge::judge;
use remake::{Rerun, informative};
use study::Study;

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
        let seed = self.seed.unwrap_or_else(crate::random_seed);
        let model = self.model;
        if model.dimension() == 0 {
            return Err(Error::cannot_simulate(
                "the model",
                "it has no parameters; declare one",
            ));
        }
        let outcomes = informative(model)?;
        let rerun = self.stan.map(|stan| Rerun::new(stan, &outcomes));
        let study = Study::new(&self, &outcomes, rerun.transpose()?);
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

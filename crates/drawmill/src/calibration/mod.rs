//! Simulation-based calibration (Talts et al. 2018; Modrák et al. 2023).
//!
//! Parameters drawn from the prior are one draw from the posterior of the data that they then
//! generate. So if fits are right, the rank of a true value among their draws is uniform.

mod judge;
mod plan;
mod ranks;
mod remake;
mod report;
mod simulate;

use drawmill_formats::Data;
use drawmill_model::{Generator, Model};
use drawmill_stan::Program;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

pub use report::{Calibration, Conclusion, Detectable, QuantityCheck};

use crate::{Error, Fit, sample};
use judge::{Trial, judge};
use remake::{Rerun, restate};
use simulate::{Simulator, persist};

/// Enough to catch a shift of about a fifth of a posterior standard deviation.
const USUAL_SIMULATIONS: usize = 1000;

/// Beyond this, the tests could feel the slight dependence among thinned draws.
const MAX_SIMULATIONS: usize = 100_000;

/// Prepares to calibrate a model made with [`Model::build`]. Chain any settings, then call
/// [`run`](Calibrating::run).
///
/// What the model observes is simulated, and every other number in it stays as it is.
pub fn calibrate(model: &Model) -> Calibrating<'_> {
    Calibrating::new(Subject::Built(model))
}

/// Prepares to calibrate a Stan program. The outcomes in `data` are replaced by simulated ones, so
/// any values that the program accepts will do.
pub fn calibrate_stan<'a>(program: &'a Program, data: &'a Data) -> Calibrating<'a> {
    Calibrating::new(Subject::Stan(program, data))
}

#[derive(Clone, Copy)]
enum Subject<'a> {
    Built(&'a Model),
    Stan(&'a Program, &'a Data),
}

type Fitter<'a> = Box<dyn Fn(&Model, u64) -> Result<Fit, Error> + Sync + 'a>;

/// A calibration that has not begun.
#[must_use = "nothing is simulated until `run` is called"]
pub struct Calibrating<'a> {
    subject: Subject<'a>,
    simulations: usize,
    seed: Option<u64>,
    fit: Fitter<'a>,
}

impl<'a> Calibrating<'a> {
    fn new(subject: Subject<'a>) -> Self {
        Self {
            subject,
            simulations: USUAL_SIMULATIONS,
            seed: None,
            fit: Box::new(|model, seed| sample(model).seed(seed).run()),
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

    /// Simulates, fits in parallel on the current rayon pool, and judges.
    ///
    /// # Errors
    ///
    /// The model cannot be simulated as it is written, the data do not fit the program, or the
    /// number of simulations is out of range. A fit that fails is no error: it is counted.
    pub fn run(self) -> Result<Calibration, Error> {
        if !(1..=MAX_SIMULATIONS).contains(&self.simulations) {
            return Err(Error::Setting(format!(
                "the number of simulations is {}, but must be from 1 to {MAX_SIMULATIONS}",
                self.simulations
            )));
        }
        let seed = self.seed.unwrap_or_else(|| rand::random::<u32>().into());
        let mut generator = Generator::seed_from_u64(seed);
        let posterior;
        let (simulator, rerun) = match self.subject {
            Subject::Built(model) => (Simulator::new(model)?, None),
            Subject::Stan(program, data) => {
                posterior = program.posterior(data, seed)?;
                let (simulator, bound) = (Simulator::new(posterior.model())?, posterior.data());
                let rerun = Rerun::new(program, bound, seed, &simulator, &mut generator)?;
                (simulator, Some(rerun))
            }
        };
        let seeds: Vec<u64> = (0..self.simulations).map(|_| generator.random()).collect();
        let trials: Vec<Trial> = (seeds.into_par_iter())
            .map(|seed| self.trial(&simulator, rerun.as_ref(), seed))
            .collect::<Result<_, _>>()?;
        Ok(judge(ranks::quantities(simulator.model).0, &trials, seed))
    }

    fn trial(
        &self,
        simulator: &Simulator,
        rerun: Option<&Rerun>,
        seed: u64,
    ) -> Result<Trial, Error> {
        let generator = &mut Generator::seed_from_u64(seed);
        let ((simulation, model), redraws) = persist(|| {
            let simulation = simulator.attempt(generator)?;
            let model = match rerun {
                Some(rerun) => rerun.model(&simulation)?,
                None => restate(simulator.model, &simulation)?,
            };
            Ok((simulation, model))
        })?;
        if let Some(rerun) = rerun {
            rerun.verify(simulator.model, &model, &simulation)?;
        }
        let ranks = (self.fit)(&model, generator.random())
            .map_err(|error| error.to_string())
            .and_then(|fit| ranks::rank(&model, &fit, &simulation.position, generator));
        Ok(Trial { ranks, redraws })
    }
}

fn refusal(place: impl Into<String>, cause: impl Into<String>) -> Error {
    Error::CannotSimulate {
        place: place.into(),
        cause: cause.into(),
    }
}

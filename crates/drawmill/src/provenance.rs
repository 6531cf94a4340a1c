//! Where draws came from: the model, the seed and the sampler's own coordinates.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use drawmill_diagnostics::{Problem, Verdict};
use drawmill_formats::{PositionFile, SavedRun};
use drawmill_model::{Generator, LogDensity, Model};
use drawmill_samplers::streams;
use drawmill_stan as stan;

use crate::folder::{Record, saved_stan};
use crate::stored::get_or_try;
use crate::{Error, Posterior};

/// A saved `lp__` may differ from the model's by rounding, which grows with the terms that cancel.
const DENSITY_TOLERANCE: f64 = 1e-6;

/// A run fills this in. For a saved run, each part is read or rebuilt when it is first needed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Provenance {
    pub seed: Option<u64>,
    pub folder: Option<Arc<SavedRun<Record>>>,
    pub stan: OnceLock<stan::Posterior>,
    pub model: OnceLock<Model>,
    pub positions: OnceLock<Vec<Vec<f64>>>,
    pub position_files: OnceLock<Vec<PositionFile>>,
    /// The problems and notes that the draws alone do not show.
    pub remarks: Verdict,
    pub verdict: OnceLock<Verdict>,
}

/// What random numbers are for, beside a run's own draws. Each purpose has a stream of its own.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Purpose {
    // 0 is the chains, and 1 their generated quantities.
    HierarchyMap = 2,
    Evidence,
    Prior,
    Prediction,
    Mode,
    PriorMass,
    Null,
}

impl Purpose {
    /// The start of this purpose's stream under `seed`. Its `jump` gives further streams.
    pub fn generator(self, seed: u64) -> Generator {
        let mut generator = streams(seed).next().expect("the streams never end");
        (0..self as usize).for_each(|_| generator.long_jump());
        generator
    }
}

/// The seed of work that is given none. It is short enough to type, and survives JSON readers that know
/// only doubles.
pub fn random_seed() -> u64 {
    rand::random::<u32>().into()
}

impl Posterior {
    /// The model that the draws are of. A saved run's is prepared again from its program and data.
    ///
    /// # Errors
    ///
    /// The draws are of a hand-written density, or were saved without a program.
    pub fn model(&self) -> Result<&Model, Error> {
        match self.provenance.model.get() {
            Some(model) => Ok(model),
            None => match self.stan() {
                Err(Error::Lacks(_)) => Err(Error::Lacks("model")),
                stan => Ok(stan?.model()),
            },
        }
    }

    /// The Stan program that the draws are of, with its data.
    ///
    /// # Errors
    ///
    /// The draws come neither from [`sample_stan`](crate::sample_stan) nor from a run folder that
    /// holds a program, or the folder's program and data are not those that were sampled.
    pub fn stan(&self) -> Result<&stan::Posterior, Error> {
        get_or_try(&self.provenance.stan, || {
            let folder = self.folder("Stan program")?;
            let stan = saved_stan(folder)?.ok_or(Error::Lacks("Stan program"))?;
            self.check_model(stan.model())?;
            Ok(stan)
        })
    }

    /// For each chain, its draws in the model's free coordinates, one after another.
    ///
    /// # Errors
    ///
    /// The draws came from CSV files alone, or the run folder's copy is damaged.
    pub fn positions(&self) -> Result<&[Vec<f64>], Error> {
        let read = || {
            let (files, draws) = (self.position_files()?.iter(), self.outline().draws());
            files.map(|file| Ok(file.read(0..draws)?)).collect()
        };
        get_or_try(&self.provenance.positions, read).map(Vec::as_slice)
    }

    /// The same for some draws of one chain. What is read does not stay in memory.
    pub(crate) fn positions_of(
        &self,
        chain: usize,
        draws: Range<usize>,
    ) -> Result<Cow<'_, [f64]>, Error> {
        let Some(chains) = self.provenance.positions.get() else {
            return Ok(self.position_files()?[chain].read(draws)?.into());
        };
        let dimension = chains[chain].len() / self.outline().draws().max(1);
        Ok(chains[chain][draws.start * dimension..draws.end * dimension].into())
    }

    /// The seed of the run, if it is known.
    pub fn seed(&self) -> Option<u64> {
        self.provenance.seed
    }

    /// Whether the draws can be trusted, and why not.
    pub fn verdict(&self) -> &Verdict {
        self.provenance
            .verdict
            .get_or_init(|| match self.summarize(0.95) {
                Ok(summary) => self.with_remarks(summary.verdict),
                Err(error) => Verdict {
                    problems: vec![Problem::other(
                        format!("The draws cannot be judged: {error}."),
                        "Sample again.",
                    )],
                    ..Verdict::default()
                },
            })
    }

    /// The stream of an analysis, which repeats with the run's seed.
    pub(crate) fn generator(&self, purpose: Purpose) -> Generator {
        purpose.generator(self.seed().unwrap_or(0))
    }

    pub(crate) fn with_remarks(&self, mut verdict: Verdict) -> Verdict {
        let Verdict {
            problems, notes, ..
        } = self.provenance.remarks.clone();
        verdict.problems.extend(problems);
        verdict.notes.extend(notes);
        verdict
    }

    /// Sees that `model` gives the first draw of each chain the density that was saved with it.
    pub(crate) fn check_model(&self, model: &Model) -> Result<(), Error> {
        let mut density = model.density();
        for (index, chain) in self.outline().chains.iter().enumerate() {
            let Some(&saved) = chain.statistic("lp__").and_then(<[f64]>::first) else {
                continue;
            };
            let position = self.positions_of(index, 0..1)?;
            let dimension = position.len();
            if dimension != model.dimension() {
                return Err(Error::OtherModel(format!(
                    "it has {} free coordinates, and they have {dimension}",
                    model.dimension()
                )));
            }
            let found = density.log_density(&position);
            if !((found - saved).abs() <= DENSITY_TOLERANCE * saved.abs().max(1.0)) {
                return Err(Error::OtherModel(format!(
                    "its log density at a draw is {found}, and the run's was {saved}"
                )));
            }
        }
        Ok(())
    }

    fn position_files(&self) -> Result<&Vec<PositionFile>, Error> {
        let open = || Ok(self.folder("model")?.positions()?);
        get_or_try(&self.provenance.position_files, open)
    }

    fn folder(&self, needed: &'static str) -> Result<&SavedRun<Record>, Error> {
        let folder = self.provenance.folder.as_deref();
        folder.ok_or(Error::Lacks(needed))
    }
}

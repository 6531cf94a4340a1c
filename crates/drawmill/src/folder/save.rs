//! From a finished fit to a run folder.

use std::path::PathBuf;

use drawmill_formats::{BoundData, RunFolder};
use drawmill_stan as stan;

use super::{INTERVAL, Keeper};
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

impl<'a> Source<'a> {
    /// The source of a model that was given no name.
    pub(crate) fn of(stan: Option<&'a stan::Posterior>) -> Self {
        Self {
            name: "model",
            program: stan.map(|stan| stan.program().text()),
            data: stan.map(|stan| stan.data()),
            seconds: 0.0,
        }
    }
}

impl Fit {
    /// Saves the run to a new or empty folder, which [`SavedFit`](crate::SavedFit), the `drawmill`
    /// command and cmdstanpy can open. [`save_to`](crate::Sampling::save_to) saves it as it goes.
    pub fn save(&self, path: impl Into<PathBuf>) -> Result<PathBuf, Error> {
        let source = Source::of(self.provenance.stan.get());
        self.save_with(RunFolder::create(path)?, source)
    }

    /// Saves the run with its program and data, to a folder that was claimed before sampling.
    pub fn save_with(&self, folder: RunFolder, source: Source) -> Result<PathBuf, Error> {
        let held = (&self.load()?.chains[..], self.posterior.positions()?);
        let outline = (&self.posterior, self.state.dimension());
        let mut keeper = Keeper::begin(folder, source, outline, &self.request, INTERVAL)?;
        let mut standing = self.standing();
        standing.seconds.prepare += source.seconds;
        keeper.commit(held, &standing, false)?;
        Ok(keeper.path().to_owned())
    }
}

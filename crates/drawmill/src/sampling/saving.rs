//! The settings that give a run a folder, new or begun already.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use drawmill_formats::{DrawTable, RunFolder};
use drawmill_model::{LogDensity, ModelDensity};

use super::{Sampling, sample_stan};
use crate::folder::{Reopened, saved_stan};
use crate::{Error, Event, EventError, Source};

/// A longer interval is taken as this one, which no clock overflows with.
const MAX_INTERVAL: Duration = Duration::from_secs(365 * 24 * 3600);

pub(super) enum Destination<'a> {
    Memory,
    New(PathBuf),
    Claimed(RunFolder, Source<'a>),
    Saved(PathBuf),
    /// With the seconds that it took to prepare the model again.
    Reopened(Box<Reopened>, f64),
}

/// Prepares to go on with the run in a folder that holds a Stan program, as `drawmill resume` does.
/// For any other model see [`Sampling::resume_from`], which this is otherwise the same as.
///
/// # Errors
///
/// Another process is writing the folder, it has no program, or its program or data were edited.
pub fn resume<'a>(path: impl AsRef<Path>) -> Result<Sampling<'a, ModelDensity>, Error> {
    let (path, began) = (path.as_ref(), Instant::now());
    let mut reopened = Reopened::open(path)?;
    reopened.gave_model = true;
    let stan = saved_stan(&reopened.saved)?.ok_or_else(|| {
        Error::Setting(format!(
            "{} holds no Stan program; resume it in Rust, with `sample(&model).resume_from(path)`",
            path.display()
        ))
    })?;
    let mut sampling = sample_stan(&stan);
    sampling.settings = reopened.request.settings.clone();
    sampling.length = Some(reopened.request.length);
    let seconds = began.elapsed().as_secs_f64();
    sampling.destination = Destination::Reopened(Box::new(reopened), seconds);
    Ok(sampling)
}

impl<'a, D: LogDensity + Clone + 'a> Sampling<'a, D> {
    /// Saves the run to a new or empty folder as it goes, so that it can be
    /// [resumed](Self::resume_from) however it ends. Memory then does not grow with the draws.
    pub fn save_to(mut self, path: impl Into<PathBuf>) -> Self {
        self.destination = Destination::New(path.into());
        self
    }

    /// The same, to a folder that has been claimed, and with a name and a source of your choice.
    pub fn save_in(mut self, folder: RunFolder, source: Source<'a>) -> Self {
        self.destination = Destination::Claimed(folder, source);
        self
    }

    /// Goes on with the run in a folder, which must be of this model, and ends with the bits of a
    /// run that was never stopped.
    ///
    /// The settings are the folder's, and giving others is an error. But [`draws`](Self::draws) or
    /// [`target_ess`](Self::target_ess) makes the run longer, even if it had ended, and
    /// [`csv_variables`](Self::csv_variables) writes its CSV files again.
    pub fn resume_from(mut self, path: impl Into<PathBuf>) -> Self {
        self.destination = Destination::Saved(path.into());
        self
    }

    /// Writes only these variables to the folder's CSV files. The rest are still diagnosed, and
    /// [`SavedFit`](crate::SavedFit) still has them.
    pub fn csv_variables(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.csv_variables = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// The time between checkpoints, which never changes the draws; 2 seconds by default. It is
    /// stretched up to threefold where they would take more than a tenth of the time.
    pub fn checkpoint_every(mut self, interval: Duration) -> Self {
        self.interval = interval.min(MAX_INTERVAL);
        self
    }

    /// Reads an event for the variables that the run will have, so that a slip costs no sampling.
    pub fn event(&self, text: &str) -> Result<Event, EventError> {
        match &self.destination {
            Destination::Reopened(reopened, _) => Event::parse(text, &reopened.saved.outline()),
            _ => Event::parse(text, self.empty_posterior().outline()),
        }
    }
}

/// The `names` in the table's order, or `None` if they are all of its variables.
pub(super) fn chosen(names: &[String], table: &DrawTable) -> Result<Option<Vec<String>>, Error> {
    let variables = || table.variables.iter();
    if let Some(name) = (names.iter()).find(|&name| variables().all(|known| known.name != *name)) {
        let known = variables().map(|variable| (&*variable.name, &[][..]));
        return Err(Error::unknown(name, known));
    }
    let all = variables().map(|variable| variable.name.clone());
    let chosen: Vec<String> = all.filter(|name| names.contains(name)).collect();
    Ok((chosen.len() < table.variables.len()).then_some(chosen))
}

//! Saves a run to a folder as it goes or afterwards, and opens saved draws again.

mod combine;
mod keeper;
mod open;
mod reopened;
mod save;
#[cfg(test)]
mod tests;

use drawmill_diagnostics::Problem;
use drawmill_formats::{Data, SavedRun};
use drawmill_stan::{self as stan, Program};
use serde::{Deserialize, Serialize};

pub(crate) use keeper::{Held, INTERVAL, Keeper, Standing, State};
pub use open::SavedFit;
pub(crate) use reopened::Reopened;
pub use save::Source;

use crate::{Error, Seconds, Support};

/// What a summary of saved draws needs in order to say all that the run's own did.
///
/// This is part of the folder's format, so a new field needs a default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    /// One for each variable.
    supports: Vec<Support>,
    pub gradients: u64,
    pub rejections: usize,
    dropped_rows: usize,
    /// The seed of the program's transformed data, if it may differ from the run's.
    data_seed: Option<u64>,
    /// What messages called the program's file.
    program_name: Option<String>,
    /// Up to the start of the last checkpoint.
    pub seconds: Seconds,
    /// The verdict's problems that the draws alone do not show.
    problems: Vec<Remark>,
    /// The same for its notes.
    notes: Vec<Remark>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Remark {
    finding: String,
    advice: String,
}

impl Record {
    /// The same, for a run that is under way.
    fn going(&self) -> Self {
        Self {
            problems: vec![Remark::from(&unfinished())],
            notes: Vec::new(),
            ..self.clone()
        }
    }
}

/// What a folder says until its run ends.
pub(crate) fn unfinished() -> Problem {
    Problem::other(
        "The run is still going, or was stopped before its end.",
        "Let it finish, or go on with `drawmill resume`.",
    )
}

/// Prepares the folder's Stan program with its data again, if it has one.
pub(crate) fn saved_stan(folder: &SavedRun<Record>) -> Result<Option<stan::Posterior>, Error> {
    let Some(text) = folder.program()? else {
        return Ok(None);
    };
    let name = folder.run.program_name.as_ref();
    let program = Program::from_text(name.map_or(folder.program_path(), Into::into), &text)?;
    let seed = folder.run.data_seed.unwrap_or(folder.seed());
    Ok(Some(program.posterior(&Data::from(&folder.data()?), seed)?))
}

impl From<&Problem> for Remark {
    fn from(problem: &Problem) -> Self {
        Self {
            finding: problem.finding.clone(),
            advice: problem.advice.clone(),
        }
    }
}

impl From<&Remark> for Problem {
    fn from(remark: &Remark) -> Self {
        Problem::other(&remark.finding, &remark.advice)
    }
}

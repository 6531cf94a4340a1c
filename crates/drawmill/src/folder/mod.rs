//! Saves a fit to a run folder, and opens saved draws again.

mod open;
mod save;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use open::SavedFit;
pub use save::Source;

use crate::{Seconds, Support};

/// What a summary of saved draws needs in order to say all that the run's own did.
///
/// This is part of the folder's format, so a new field needs a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    /// One for each variable.
    supports: Vec<Support>,
    gradients: u64,
    rejections: usize,
    #[serde(default)]
    dropped_rows: usize,
    /// Up to the start of saving.
    seconds: Seconds,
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

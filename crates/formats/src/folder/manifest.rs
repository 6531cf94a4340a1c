//! `run.json`, which says what a folder holds.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{FileError, Kind, Variable};

/// Raised only by a change that would make an older release misread a folder.
pub(super) const FORMAT: u64 = 1;

pub(super) const MANIFEST: &str = "run.json";
/// The next manifest. It is whole whenever the present one is absent.
const DRAFT: &str = "run.json.new";

/// A manifest that lists more columns than this in all its chains is damaged.
const MAX_COLUMNS: usize = 1 << 28;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub format: u64,
    pub drawmill_version: String,
    pub complete: bool,
    pub model: String,
    pub seed: u64,
    pub chains: usize,
    pub draws: usize,
    /// The number of unconstrained coordinates.
    pub dimension: usize,
    /// The kind of each variable in `data.json`, which its digits do not show.
    pub data: BTreeMap<String, Kind>,
    /// The labels of the data that were coded from text, by the name of their count.
    #[serde(default)]
    pub data_labels: BTreeMap<String, Vec<String>>,
    /// The checksums of the program and the data, by the names of their files.
    #[serde(default)]
    pub checksums: BTreeMap<String, u32>,
    pub labels: BTreeMap<String, Vec<String>>,
    pub variables: Vec<Variable>,
    /// The variables in the CSV files, unless all are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub csv_variables: Option<Vec<String>>,
}

/// The whole file. `R` is the caller's record of the settings and results.
#[derive(Serialize, Deserialize)]
struct Contents<M, R> {
    #[serde(flatten)]
    manifest: M,
    run: R,
}

/// What every version of the manifest starts with.
#[derive(Deserialize)]
struct Preamble {
    format: u64,
    chains: Option<usize>,
}

impl Manifest {
    pub fn is_in(folder: &Path) -> bool {
        [MANIFEST, DRAFT]
            .iter()
            .any(|name| folder.join(name).is_file())
    }

    pub fn read<R: DeserializeOwned>(folder: &Path) -> Result<(Self, R), FileError> {
        let path = folder.join(MANIFEST);
        let bytes = fs::read(&path)
            .or_else(|_| fs::read(folder.join(DRAFT)))
            .or_else(|_| fs::read(&path))
            .map_err(FileError::reading(&path))?;
        let damaged = |cause: String| {
            FileError::malformed(&path, None, format!("the file is damaged: {cause}"))
        };
        let unreadable = |error: serde_json::Error| damaged(error.to_string());
        let Preamble { format, chains } = serde_json::from_slice(&bytes).map_err(unreadable)?;
        if format > FORMAT {
            return Err(FileError::NewerFormat { path, format });
        }
        if chains.is_none() {
            let cause =
                "the run is incomplete: it is still going, or it stopped before it could save";
            return Err(FileError::malformed(folder, None, cause));
        }
        let Contents::<Self, R> { manifest, run } =
            serde_json::from_slice(&bytes).map_err(unreadable)?;
        if manifest.width().max(1).saturating_mul(manifest.chains) > MAX_COLUMNS {
            return Err(damaged("it lists more columns than a run can have".into()));
        }
        Ok((manifest, run))
    }

    /// The number of columns of all variables.
    pub fn width(&self) -> usize {
        let widths = self.variables.iter().map(Variable::width);
        widths.fold(0, usize::saturating_add)
    }

    pub fn is_in_csv(&self, variable: &Variable) -> bool {
        (self.csv_variables.as_ref()).is_none_or(|names| names.contains(&variable.name))
    }

    pub fn write_to(&self, file: &mut File, run: &impl Serialize) -> io::Result<()> {
        let contents = Contents {
            manifest: self,
            run,
        };
        file.write_all((serde_json::to_string_pretty(&contents)? + "\n").as_bytes())
    }

    /// Takes the place of the folder's manifest, so that a reader finds one or the other whole.
    pub fn replace(
        &self,
        folder: &Path,
        run: &impl Serialize,
        is_synced: bool,
    ) -> Result<(), FileError> {
        let (draft, path) = (folder.join(DRAFT), folder.join(MANIFEST));
        let replace = || {
            let mut file = File::create(&draft)?;
            self.write_to(&mut file, run)?;
            match is_synced {
                true => file.sync_data()?,
                // Renaming over a file makes ext4 flush the new one, which outlasts a quick fit.
                false => fs::remove_file(&path)?,
            }
            drop(file);
            fs::rename(&draft, &path)
        };
        replace().map_err(FileError::writing(&path))
    }

    /// Completes a replacement that its writer did not live to.
    pub fn settle(folder: &Path) -> Result<(), FileError> {
        let path = folder.join(MANIFEST);
        match path.exists() {
            true => Ok(()),
            false => fs::rename(folder.join(DRAFT), &path).map_err(FileError::writing(&path)),
        }
    }
}

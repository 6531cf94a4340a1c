//! `run.json`, which says what a folder holds.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::chain::Marks;
use super::{DATA, PROGRAM, checksum};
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
    pub data_labels: BTreeMap<String, Vec<String>>,
    /// The checksums of the program and the data, by the names of their files.
    pub checksums: BTreeMap<String, u32>,
    /// For each chain, what its files hold of the `draws`.
    pub chain_files: Vec<Marks>,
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
        let damaged =
            |cause: String| FileError::malformed(&path, format!("the file is damaged: {cause}"));
        let unreadable = |error: serde_json::Error| damaged(error.to_string());
        let Preamble { format } = serde_json::from_slice(&bytes).map_err(unreadable)?;
        if format > FORMAT {
            return Err(FileError::NewerFormat { path, format });
        }
        let Contents::<Self, R> { manifest, run } =
            serde_json::from_slice(&bytes).map_err(unreadable)?;
        if manifest.width().max(1).saturating_mul(manifest.chains) > MAX_COLUMNS {
            return Err(damaged("it lists more columns than a run can have".into()));
        }
        if manifest.chain_files.len() != manifest.chains {
            return Err(damaged("it does not list the files of each chain".into()));
        }
        Ok((manifest, run))
    }

    /// Sees that the program and the data are as the run saved them.
    pub fn check_inputs(&self, folder: &Path) -> Result<(), FileError> {
        self.check_input(folder, PROGRAM)?;
        self.check_input(folder, DATA).map(drop)
    }

    /// The same for one of them. Returns whether the run saved it.
    pub fn check_input(&self, folder: &Path, name: &str) -> Result<bool, FileError> {
        let (path, Some(&saved)) = (folder.join(name), self.checksums.get(name)) else {
            return Ok(false);
        };
        if checksum::of(&path, 0..u64::MAX)?.0 == saved {
            return Ok(true);
        }
        let cause = "the file has been edited since the run began; put it back as it was, or give \
                     the new one to `drawmill sample`";
        Err(FileError::malformed(&path, cause))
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

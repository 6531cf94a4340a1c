//! Opens a run folder to read it, which its writer need not have finished.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::de::DeserializeOwned;

use super::chain::{ChainFiles, Marks};
use super::manifest::Manifest;
use super::{DATA, PROGRAM, PositionFile, ValueFiles};
use crate::{BoundData, Chain, Data, Declaration, DrawTable, FileError, STATISTICS};

/// A run folder that has been opened. `R` is the record that was saved as [`Commit::run`].
///
/// [`Commit::run`]: crate::Commit::run
#[derive(Clone, Debug)]
pub struct SavedRun<R> {
    /// The model's name.
    pub model: String,
    /// The caller's record of the settings and results.
    pub run: R,
    path: PathBuf,
    manifest: Manifest,
}

impl<R: DeserializeOwned> SavedRun<R> {
    /// Whether `path` is a folder that holds a run.
    pub fn is_at(path: impl AsRef<Path>) -> bool {
        Manifest::is_in(path.as_ref())
    }

    /// Reads the manifest. The other files are read on request, and verified against their checksums.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self, FileError> {
        let path = path.into();
        let (manifest, run) = Manifest::read(&path)?;
        Ok(Self {
            model: manifest.model.clone(),
            run,
            path,
            manifest,
        })
    }

    /// The run's seed.
    pub fn seed(&self) -> u64 {
        self.manifest.seed
    }

    /// Whether the run reached its end.
    pub fn is_complete(&self) -> bool {
        self.manifest.complete
    }

    /// The number of chains.
    pub fn chains(&self) -> usize {
        self.manifest.chains
    }

    /// The number of unconstrained coordinates.
    pub fn dimension(&self) -> usize {
        self.manifest.dimension
    }

    /// The variables in the CSV files, unless all are.
    pub fn csv_variables(&self) -> Option<&[String]> {
        self.manifest.csv_variables.as_deref()
    }

    /// The variables and their labels, with no chains.
    pub fn outline(&self) -> DrawTable<'static> {
        DrawTable {
            variables: self.manifest.variables.clone(),
            labels: self.manifest.labels.clone(),
            chains: Vec::new(),
        }
    }

    /// The draws up to the last checkpoint. If the folder has [`ValueFiles`], they come beside a
    /// table that has no chains, for the caller to read as much of as it needs.
    pub fn draws(&self) -> Result<(DrawTable<'static>, Option<ValueFiles>), FileError> {
        let (manifest, mut table) = (&self.manifest, self.outline());
        if manifest.draws == 0 {
            let empty = Chain {
                statistics: STATISTICS.map(|_| Some(Cow::default())),
                columns: vec![Cow::default(); manifest.width()],
            };
            table.chains = vec![empty; manifest.chains];
            return Ok((table, None));
        }
        let values = ValueFiles::open(&self.path, manifest, manifest.draws);
        if values.is_none() {
            table.chains =
                self.each_chain(|files, marks| files.read_csv(manifest, manifest.draws, marks))?;
        }
        if (table.chains.iter()).any(|chain| chain.columns.len() != manifest.width()) {
            let cause = "its CSV files hold only some variables, and the files with the values of the \
                         rest are gone or damaged; `drawmill resume` makes them again";
            return Err(FileError::malformed(&self.path, cause));
        }
        Ok((table, values))
    }

    /// Each chain's unconstrained draws up to the last checkpoint.
    pub fn positions(&self) -> Result<Vec<PositionFile>, FileError> {
        let manifest = &self.manifest;
        self.each_chain(|files, marks| files.open_positions(manifest, manifest.draws, marks))
    }

    /// Reads the chains in parallel. An error is that of the first at fault.
    fn each_chain<T: Send>(
        &self,
        read: impl Fn(ChainFiles, &Marks) -> Result<T, FileError> + Sync,
    ) -> Result<Vec<T>, FileError> {
        let (folder, chains) = (&self.path, self.manifest.chain_files.par_iter().enumerate());
        let read = chains.map(|(chain, marks)| read(ChainFiles::new(folder, chain), marks));
        read.collect::<Vec<_>>().into_iter().collect()
    }

    /// Where the folder keeps its Stan program.
    pub fn program_path(&self) -> PathBuf {
        self.path.join(PROGRAM)
    }

    /// The Stan program, if the model had one.
    pub fn program(&self) -> Result<Option<String>, FileError> {
        let (is_saved, path) = (
            self.manifest.check_input(&self.path, PROGRAM)?,
            self.program_path(),
        );
        let read = is_saved.then(|| fs::read_to_string(&path));
        read.transpose().map_err(FileError::reading(&path))
    }

    /// The data as the model saw it: labels coded, sizes filled in and dropped rows gone.
    pub fn data(&self) -> Result<BoundData, FileError> {
        if self.manifest.data.is_empty() || !self.manifest.check_input(&self.path, DATA)? {
            return Ok(BoundData::default());
        }
        let declare = |(name, &kind)| Declaration::new(name, kind, []);
        let declarations: Vec<Declaration> = self.manifest.data.iter().map(declare).collect();
        let mut data = Data::from_file(self.path.join(DATA))?.bind(&declarations)?;
        data.labels.clone_from(&self.manifest.data_labels);
        Ok(data)
    }

    /// Whether `other` holds the same data.
    pub fn has_data_of(&self, other: &Self) -> bool {
        let (mine, theirs) = (&self.manifest, &other.manifest);
        mine.data_labels == theirs.data_labels
            && mine.checksums.get(DATA) == theirs.checksums.get(DATA)
    }
}

//! Opens a run folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{DATA, FORMAT, MANIFEST, Manifest, PROGRAM, chain_file, unconstrained_file};
use crate::{BoundData, Data, Declaration, FileError, Kind, StanCsv, Variable, read_chains};

/// A run folder that has been opened. `R` is the record that was saved as [`RunContents::run`].
///
/// [`RunContents::run`]: crate::RunContents::run
#[derive(Clone, Debug)]
pub struct SavedRun<R> {
    /// The model's name.
    pub model: String,
    /// The caller's record of the settings and results.
    pub run: R,
    path: PathBuf,
    /// The unconstrained numbers of one chain.
    coordinates: usize,
    data_kinds: BTreeMap<String, Kind>,
    data_labels: BTreeMap<String, Vec<String>>,
}

/// What every version of the manifest starts with.
#[derive(Deserialize)]
struct Preamble {
    format: u64,
    chains: Option<usize>,
}

impl<R: DeserializeOwned> SavedRun<R> {
    /// Whether `path` is a folder that drawmill claimed for a run.
    pub fn is_at(path: impl AsRef<Path>) -> bool {
        path.as_ref().join(MANIFEST).is_file()
    }

    /// Reads the manifest and the draws. The other files are read on request.
    pub fn open(path: impl Into<PathBuf>) -> Result<(Self, StanCsv), FileError> {
        let path = path.into();
        let manifest: Manifest<R> = read_manifest(&path)?;
        let mut files = Vec::new();
        for id in 1..=manifest.chains {
            let file = path.join(chain_file(id));
            fs::metadata(&file).map_err(FileError::reading(&file))?;
            files.push(file);
        }
        let mut draws = read_chains(&files)?;
        if !has_same_columns(&draws.table.variables, &manifest.variables) {
            let cause = format!("the columns of the chains are not those that {MANIFEST} lists");
            return Err(FileError::malformed(&path, None, cause));
        }
        draws.complete &= manifest.complete && draws.table.draws() >= manifest.draws;
        draws.seed = Some(manifest.seed);
        draws.table.variables = manifest.variables;
        draws.table.labels = manifest.labels;
        let run = Self {
            model: manifest.model,
            run: manifest.run,
            path,
            coordinates: manifest.dimension.saturating_mul(draws.table.draws()),
            data_kinds: manifest.data,
            data_labels: manifest.data_labels,
        };
        Ok((run, draws))
    }

    /// Where the folder keeps its Stan program.
    pub fn program_path(&self) -> PathBuf {
        self.path.join(PROGRAM)
    }

    /// The Stan program, if the model had one.
    pub fn program(&self) -> Result<Option<String>, FileError> {
        let path = self.program_path();
        let read = path.exists().then(|| fs::read_to_string(&path));
        read.transpose().map_err(FileError::reading(&path))
    }

    /// The data as the model saw it: labels coded, sizes filled in and dropped rows gone.
    pub fn data(&self) -> Result<BoundData, FileError> {
        if self.data_kinds.is_empty() {
            return Ok(BoundData::default());
        }
        let declare = |(name, &kind)| Declaration::new(name, kind, []);
        let declarations: Vec<Declaration> = self.data_kinds.iter().map(declare).collect();
        let mut data = Data::from_file(self.path.join(DATA))?.bind(&declarations)?;
        data.labels.clone_from(&self.data_labels);
        Ok(data)
    }

    /// The unconstrained draws of a chain, counted from 0, one draw after another.
    pub fn unconstrained(&self, chain: usize) -> Result<Vec<f64>, FileError> {
        let path = self.path.join(unconstrained_file(chain + 1));
        let bytes = fs::read(&path).map_err(FileError::reading(&path))?;
        match bytes.as_chunks().0.get(..self.coordinates) {
            Some(values) => Ok(values.iter().copied().map(f64::from_le_bytes).collect()),
            None => Err(FileError::malformed(&path, None, "the file is cut short")),
        }
    }
}

fn read_manifest<R: DeserializeOwned>(folder: &Path) -> Result<Manifest<R>, FileError> {
    let path = folder.join(MANIFEST);
    let bytes = fs::read(&path).map_err(FileError::reading(&path))?;
    let damaged =
        |error| FileError::malformed(&path, None, format!("the file is damaged: {error}"));
    let Preamble { format, chains } = serde_json::from_slice(&bytes).map_err(damaged)?;
    if format > FORMAT {
        return Err(FileError::NewerFormat { path, format });
    }
    if chains.is_none() {
        let cause = "the run is incomplete: it is still going, or it stopped before it could save";
        return Err(FileError::malformed(folder, None, cause));
    }
    serde_json::from_slice(&bytes).map_err(damaged)
}

/// Variables with no elements have no columns, so only the manifest knows them.
fn has_same_columns(found: &[Variable], listed: &[Variable]) -> bool {
    fn with_columns(variables: &[Variable]) -> impl Iterator<Item = (&String, &Vec<usize>)> {
        let variables = variables.iter().filter(|variable| variable.width() > 0);
        variables.map(|variable| (&variable.name, &variable.shape))
    }
    with_columns(found).eq(with_columns(listed))
}

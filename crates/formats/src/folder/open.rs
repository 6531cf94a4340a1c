//! Opens a run folder to read it, which its writer need not have finished.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::chain::ChainFiles;
use super::manifest::{MANIFEST, Manifest};
use super::{DATA, PROGRAM, ValueFiles, checksum};
use crate::{
    BoundData, Chain, Data, Declaration, DrawTable, FileError, STATISTICS, StanCsv, Variable,
    read_chains,
};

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

    /// Reads the manifest. The other files are read on request.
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
    pub fn draws(&self) -> Result<(StanCsv, Option<ValueFiles>), FileError> {
        let manifest = &self.manifest;
        let mut draws = StanCsv {
            table: self.outline(),
            seed: Some(manifest.seed),
            complete: manifest.complete,
            notes: Vec::new(),
        };
        if manifest.draws == 0 {
            let empty = Chain {
                statistics: STATISTICS.map(|_| Some(Cow::default())),
                columns: vec![Cow::default(); manifest.width()],
            };
            draws.table.chains = vec![empty; manifest.chains];
            return Ok((draws, None));
        }
        let values = ValueFiles::open(&self.path, manifest, manifest.draws);
        if values.is_none() {
            let csv = self.read_csv()?;
            draws.complete &= csv.complete && csv.table.draws() >= manifest.draws;
            (draws.table.chains, draws.notes) = (csv.table.chains, csv.notes);
            (draws.table.chains.iter_mut()).for_each(|chain| chain.truncate(manifest.draws));
        }
        Ok((draws, values))
    }

    fn read_csv(&self) -> Result<StanCsv, FileError> {
        let fault = |cause: String| Err(FileError::malformed(&self.path, None, cause));
        if self.manifest.csv_variables.is_some() {
            return fault(
                "its CSV files hold only some variables, and the files with the values of the rest \
                 are gone; `drawmill resume` makes them again from the unconstrained draws"
                    .into(),
            );
        }
        let mut files = Vec::new();
        for chain in 0..self.manifest.chains {
            let file = ChainFiles::new(&self.path, chain).csv();
            fs::metadata(&file).map_err(FileError::reading(&file))?;
            files.push(file);
        }
        let csv = read_chains(&files)?;
        match has_same_columns(&csv.table.variables, &self.manifest.variables) {
            true => Ok(csv),
            false => fault(format!(
                "the columns of the chains are not those that {MANIFEST} lists"
            )),
        }
    }

    /// Where the folder keeps its Stan program.
    pub fn program_path(&self) -> PathBuf {
        self.path.join(PROGRAM)
    }

    /// The Stan program, if the model had one.
    pub fn program(&self) -> Result<Option<String>, FileError> {
        check_input(&self.path, &self.manifest, PROGRAM)?;
        let path = self.program_path();
        let read = path.exists().then(|| fs::read_to_string(&path));
        read.transpose().map_err(FileError::reading(&path))
    }

    /// The data as the model saw it: labels coded, sizes filled in and dropped rows gone.
    pub fn data(&self) -> Result<BoundData, FileError> {
        if self.manifest.data.is_empty() {
            return Ok(BoundData::default());
        }
        check_input(&self.path, &self.manifest, DATA)?;
        let declare = |(name, &kind)| Declaration::new(name, kind, []);
        let declarations: Vec<Declaration> = self.manifest.data.iter().map(declare).collect();
        let mut data = Data::from_file(self.path.join(DATA))?.bind(&declarations)?;
        data.labels.clone_from(&self.manifest.data_labels);
        Ok(data)
    }

    /// Whether `other` holds the same data.
    pub fn has_data_of(&self, other: &Self) -> Result<bool, FileError> {
        let (mine, theirs) = (&self.manifest, &other.manifest);
        if mine.data_labels != theirs.data_labels {
            return Ok(false);
        }
        if let [Some(left), Some(right)] = [mine, theirs].map(|run| run.checksums.get(DATA)) {
            return Ok(left == right);
        }
        let text = |run: &Self| {
            let path = run.path.join(DATA);
            let read = path.exists().then(|| fs::read(&path));
            read.transpose().map_err(FileError::reading(&path))
        };
        Ok(text(self)? == text(other)?)
    }

    /// The first `draws` unconstrained draws of a chain, counted from 0, one draw after another.
    pub fn unconstrained(&self, chain: usize, draws: usize) -> Result<Vec<f64>, FileError> {
        let path = ChainFiles::new(&self.path, chain).positions();
        let count = self.dimension().saturating_mul(draws);
        if count == 0 {
            return Ok(Vec::new());
        }
        File::open(&path)
            .and_then(|mut file| read_doubles(&mut file, count))
            .map_err(FileError::reading(&path))
    }
}

/// The next `count` numbers of a file.
pub(super) fn read_doubles(file: &mut File, count: usize) -> io::Result<Vec<f64>> {
    /// Few system calls, and little memory beside the result.
    const PIECE: usize = 1 << 15;
    if count as u64 > file.metadata()?.len() / size_of::<f64>() as u64 {
        return Err(io::Error::other("the file is cut short"));
    }
    let (mut numbers, mut bytes) = (Vec::with_capacity(count), Vec::new());
    while numbers.len() < count {
        bytes.resize(PIECE.min(count - numbers.len()) * size_of::<f64>(), 0);
        file.read_exact(&mut bytes)?;
        numbers.extend(bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes));
    }
    Ok(numbers)
}

pub(super) fn check_inputs(folder: &Path, manifest: &Manifest) -> Result<(), FileError> {
    check_input(folder, manifest, PROGRAM)?;
    check_input(folder, manifest, DATA)
}

fn check_input(folder: &Path, manifest: &Manifest, name: &str) -> Result<(), FileError> {
    let (path, Some(&saved)) = (folder.join(name), manifest.checksums.get(name)) else {
        return Ok(());
    };
    let found = File::open(&path).and_then(|file| checksum::of_next(&file, file.metadata()?.len()));
    if found.map_err(FileError::reading(&path))? == Some(saved) {
        return Ok(());
    }
    let cause = "the file has been edited since the run began; put it back as it was, or give the \
                 new one to `drawmill sample`";
    Err(FileError::malformed(&path, None, cause))
}

/// Variables with no elements have no columns, so only the manifest knows them.
fn has_same_columns(found: &[Variable], listed: &[Variable]) -> bool {
    fn with_columns(variables: &[Variable]) -> impl Iterator<Item = (&String, &Vec<usize>)> {
        let variables = variables.iter().filter(|variable| variable.width() > 0);
        variables.map(|variable| (&variable.name, &variable.shape))
    }
    with_columns(found).eq(with_columns(listed))
}

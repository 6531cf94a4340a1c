//! From a run folder, or CmdStan's files, to draws that can be questioned.

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use drawmill_diagnostics::Problem;
use drawmill_formats::{FileError, SavedRun, read_chains};

use super::Record;
use crate::{Error, Model, Overview, Posterior};

/// Draws that were read from files. It answers all that a [`Posterior`] does.
#[derive(Clone, Debug)]
pub struct SavedFit {
    pub(super) posterior: Posterior,
    pub(super) complete: bool,
    pub(super) notes: Vec<String>,
}

impl SavedFit {
    /// Opens a run folder, a folder of Stan CSV files, or one such file. Of a run that was killed
    /// or is still going, it has the draws up to the last checkpoint. Whatever is read of a run
    /// folder, now or later, is verified against its checksum.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if Self::is_run(path) {
            Self::from_folder(SavedRun::open(path)?)
        } else if path.is_dir() {
            Self::from_chains(&csv_files(path)?)
        } else {
            Self::from_chains(&[path])
        }
    }

    /// Whether `path` is a run folder.
    pub fn is_run(path: impl AsRef<Path>) -> bool {
        SavedRun::<Record>::is_at(path)
    }

    /// Reads Stan CSV files with one chain in each, whichever sampler wrote them.
    pub fn from_chains(paths: &[impl AsRef<Path> + Sync]) -> Result<Self, Error> {
        if let Some(folder) = paths.iter().map(AsRef::as_ref).find(|path| path.is_dir()) {
            let cause = "this is a folder; give run folders alone, or one CSV file for each chain";
            return Err(FileError::malformed(folder, cause).into());
        }
        let files = read_chains(paths)?;
        let mut posterior = Posterior::new(files.table, Vec::new());
        posterior.provenance.seed = files.seed;
        if !files.complete {
            posterior.provenance.remarks.problems.push(Problem::other(
                "The files are incomplete: the run was stopped, or they were cut short.",
                "Sample again, or find whole copies.",
            ));
        }
        Ok(Self {
            posterior,
            complete: files.complete,
            notes: files.notes,
        })
    }

    fn from_folder(folder: SavedRun<Record>) -> Result<Self, Error> {
        let (record, complete) = (&folder.run, folder.is_complete());
        let supports = record.supports.clone();
        let mut posterior = match folder.draws()? {
            (table, None) => Posterior::new(table, supports),
            (table, Some(files)) => {
                Posterior::from_files(table, supports, files, folder.dimension())?
            }
        };
        let provenance = &mut posterior.provenance;
        provenance.remarks.problems = record.problems.iter().map(Problem::from).collect();
        provenance.remarks.notes = record.notes.iter().map(Problem::from).collect();
        provenance.seed = Some(folder.seed());
        provenance.folder = Some(Arc::new(folder));
        Ok(Self {
            posterior,
            complete,
            notes: Vec::new(),
        })
    }

    /// Gives the draws the model that they were made with. A run folder holds a Stan program, but
    /// not a model built in Rust, and the questions that need one fail without this.
    ///
    /// # Errors
    ///
    /// The model does not give the draws the density that was saved with them.
    pub fn with_model(mut self, model: &Model) -> Result<Self, Error> {
        self.check_model(model)?;
        self.posterior.provenance.model = model.clone().into();
        Ok(self)
    }

    /// Whether the run reached its end, and its files are whole.
    pub fn is_complete(&self) -> bool {
        self.complete
    }

    /// What the user should be told about the reading, such as that a file was cut short.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The summary and the verdict, with credible sets that hold `level` of the posterior.
    pub fn overview(&self, level: f64) -> Result<Overview, Error> {
        let mut summary = self.summarize(level)?;
        summary.verdict = self.with_remarks(summary.verdict);
        let record = self.provenance.folder.as_ref().map(|folder| &folder.run);
        Ok(Overview {
            summary,
            complete: self.complete,
            seed: self.seed(),
            gradients: record.map(|record| record.gradients),
            rejections: record.map(|record| record.rejections),
            dropped_rows: record
                .map(|record| record.dropped_rows)
                .filter(|&rows| rows > 0),
            seconds: record.map(|record| record.seconds),
            probabilities: Vec::new(),
            odds: Vec::new(),
        })
    }
}

impl Deref for SavedFit {
    type Target = Posterior;

    fn deref(&self) -> &Posterior {
        &self.posterior
    }
}

/// The CSV files in a folder, with `chain_2` before `chain_10`.
fn csv_files(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let entries = fs::read_dir(folder).and_then(|entries| entries.map(|e| Ok(e?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(|cause| FileError::Read {
        path: folder.to_owned(),
        cause,
    })?;
    paths.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
    let is_csv = |path: &PathBuf| {
        path.extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("csv"))
    };
    let (files, others): (Vec<_>, Vec<_>) = paths.into_iter().partition(is_csv);
    if !files.is_empty() {
        return Ok(files);
    }
    let cause = match others.iter().rfind(|path| SavedFit::is_run(path)) {
        Some(run) => format!(
            "this folder holds runs; name one, such as {}",
            run.display()
        ),
        None => "this folder holds neither a run nor Stan CSV files".to_owned(),
    };
    Err(FileError::malformed(folder, cause))
}

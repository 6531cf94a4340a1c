//! The public face of the crate: a program, and the posterior that data make of it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use drawmill_formats::{BoundData, Data};
use drawmill_model::Model;

use crate::error::{Error, Result};
use crate::lower::{self, Prepared, Settings, Unit};
use crate::source::Source;
use crate::{check, syntax};

/// A Stan program that has been parsed and checked. A clone shares the original, and so may many threads.
#[derive(Clone)]
pub struct Program {
    unit: Arc<Unit>,
    pub(crate) settings: Settings,
}

impl Program {
    /// Reads a program. An `#include` is looked for beside the file that holds it.
    ///
    /// # Errors
    ///
    /// A file cannot be read, or the program is not valid Stan or uses something unsupported.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::from_file_with_includes(path, &[])
    }

    /// As [`from_file`](Self::from_file), with more `directories` in which to look for an `#include`.
    ///
    /// # Errors
    ///
    /// As for [`from_file`](Self::from_file).
    pub fn from_file_with_includes(
        path: impl AsRef<Path>,
        directories: &[PathBuf],
    ) -> Result<Self, Error> {
        Self::new(syntax::load_file(path.as_ref(), directories)?)
    }

    /// The program in `text`, which messages place in a file called `name`.
    ///
    /// # Errors
    ///
    /// As for [`from_file`](Self::from_file).
    pub fn from_text(name: impl AsRef<Path>, text: &str) -> Result<Self, Error> {
        Self::new(syntax::load_text(name.as_ref(), text, &[])?)
    }

    fn new(source: Source) -> Result<Self> {
        let tree = check::check(&source)?;
        Ok(Self {
            unit: Arc::new(Unit::new(source, tree)),
            settings: Settings::default(),
        })
    }

    pub(crate) fn unit(&self) -> &Arc<Unit> {
        &self.unit
    }

    /// The file that messages place the program's first line in.
    pub fn path(&self) -> &Path {
        self.unit.source.first_path()
    }

    /// The text with each `#include` replaced by its file, so that it stands alone.
    pub fn text(&self) -> &str {
        self.unit.source.text()
    }

    /// Whether the data block has a variable called `name`.
    pub fn declares_data(&self, name: &str) -> bool {
        self.unit.declares_data(name)
    }

    /// The model for `data`. Random numbers in the transformed data come from seed 0.
    ///
    /// # Errors
    ///
    /// As for [`posterior`](Self::posterior).
    pub fn model(&self, data: &Data) -> Result<Model, Error> {
        Ok(self.posterior(data, 0)?.model().clone())
    }

    /// The model for `data`, with what a record of the run needs. The transformed data draw from `seed`.
    ///
    /// # Errors
    ///
    /// The data do not fit their declarations, or the program fails whatever the parameters are.
    pub fn posterior(&self, data: &Data, seed: u64) -> Result<Posterior, Error> {
        let prepared = lower::prepare(&self.unit, data, seed, self.settings, None)
            .map_err(|error| error.with_source(&self.unit.source))?;
        Ok(Posterior {
            program: self.clone(),
            prepared: Arc::new(prepared),
            seed,
        })
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("Program")
            .field(&self.text())
            .finish()
    }
}

/// A program with its data. A clone shares the original.
#[derive(Clone)]
pub struct Posterior {
    program: Program,
    prepared: Arc<Prepared>,
    seed: u64,
}

impl Posterior {
    /// The program that it was made from.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The seed of any random numbers in the transformed data.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// What the user should be told about the program, such as that a division drops its remainder.
    pub fn warnings(&self) -> &[String] {
        &self.prepared.warnings
    }

    /// The model to sample.
    pub fn model(&self) -> &Model {
        &self.prepared.model
    }

    /// The data as the program read them, with sizes filled in and labels coded.
    pub fn data(&self) -> &BoundData {
        &self.prepared.data
    }
}

impl fmt::Debug for Posterior {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("Posterior")
            .field(self.model())
            .finish()
    }
}

//! A run folder that has been claimed in order to go on with its run.

use std::path::Path;

use drawmill_formats::{DrawTable, FileError, RunWriter, SavedRun, Variable};
use drawmill_samplers::Settings;
use serde::Deserialize;

use super::Record;
use crate::Error;
use crate::sampling::{Length, Request};

pub(crate) struct Reopened {
    pub writer: RunWriter,
    pub saved: SavedRun<Record>,
    /// What the run was last asked for.
    pub request: Request,
    /// Whether the model is made from the folder's own program and data, and so is beyond doubt.
    pub gave_model: bool,
}

/// The part of the manifest's `run` that a summary does not read.
#[derive(Deserialize)]
struct Asked {
    settings: Settings,
    length: Length,
}

impl Reopened {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let writer = RunWriter::open(path)?;
        let saved = SavedRun::<Record>::open(path)?;
        let Asked { settings, length } = SavedRun::open(path)?.run;
        let request = Request {
            settings,
            length,
            csv_variables: saved.csv_variables().map(<[String]>::to_vec),
        };
        Ok(Self {
            writer,
            saved,
            request,
            gave_model: false,
        })
    }

    /// The checkpoint does not fit the model in the way that `finding` says.
    pub fn misfit(&self, finding: &str) -> Error {
        let cause = match self.gave_model {
            true => {
                "The program and the data are the run's, so another version of drawmill began it; \
                     resume it with that one, or sample again"
            }
            false => "Either the model is not the run's, or another version of drawmill began it",
        };
        FileError::malformed(self.writer.path(), format!("{finding}. {cause}")).into()
    }

    /// Sees that a model has the run's variables and its number of free coordinates.
    pub fn check_layout(&self, table: &DrawTable, dimension: usize) -> Result<(), Error> {
        let (given, saved) = (&table.variables, self.saved.outline().variables);
        let describe = |variable: Option<&Variable>| match variable {
            None => "nothing".to_owned(),
            Some(Variable { name, shape, .. }) if shape.is_empty() => format!("`{name}`"),
            Some(Variable { name, shape, .. }) => format!("`{name}` of shape {shape:?}"),
        };
        let mut pairs = (0..given.len().max(saved.len()))
            .map(|index| (describe(given.get(index)), describe(saved.get(index))));
        if let Some((given, saved)) = pairs.find(|(given, saved)| given != saved) {
            return Err(Error::OtherModel(format!(
                "it has {given} where the run has {saved}"
            )));
        }
        match self.saved.dimension() {
            saved if saved == dimension => Ok(()),
            saved => Err(Error::OtherModel(format!(
                "it has {dimension} free coordinates, and the run has {saved}"
            ))),
        }
    }
}

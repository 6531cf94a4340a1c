//! A run folder that has been claimed in order to go on with its run.

use std::path::Path;

use drawmill_formats::{DrawTable, RunWriter, SavedRun, Variable};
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
        })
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
        // The first release left the number at 0 until there were draws.
        match self.saved.dimension() {
            saved if saved == dimension || saved == 0 => Ok(()),
            saved => Err(Error::OtherModel(format!(
                "it has {dimension} free coordinates, and the run has {saved}"
            ))),
        }
    }
}

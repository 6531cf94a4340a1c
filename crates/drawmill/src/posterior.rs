//! Named draws, and the questions that need nothing else.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Index;
use std::sync::{Arc, OnceLock};

use drawmill_diagnostics::{self as diagnostics, Draws, Estimate};
use drawmill_formats::{DrawTable, ValueFiles, Variable};
use serde::{Deserialize, Serialize};

use crate::provenance::Provenance;
use crate::stored::{self, Stored};
use crate::{Error, Event};

/// What a variable's declaration says of its values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Support {
    /// No entry is below this.
    pub lower: Option<f64>,
    /// No entry is above this.
    pub upper: Option<f64>,
    /// The entries that are constant by construction, in increasing order.
    pub fixed: Vec<usize>,
}

/// The draws of all variables in all chains.
///
/// An entry of a vector or a matrix is named with indices from 1, as in `beta[2]` or `m[2,1]`, or
/// with labels from the data, as in `effect[Oslo]`.
///
/// A run folder with more than 64 MB of draws keeps them on disk, and each question reads the columns
/// that it needs.
#[derive(Clone, Debug)]
pub struct Posterior {
    /// Its chains have only the sampler's columns if the rest are `stored`.
    table: DrawTable<'static>,
    pub(crate) stored: Option<Arc<Stored>>,
    pub(crate) supports: Vec<Support>,
    pub(crate) provenance: Provenance,
    columns: OnceLock<HashMap<String, usize>>,
}

impl Posterior {
    /// The draws in `table`. `supports` has one entry for each variable, or none if they are unknown.
    pub fn new(table: DrawTable<'static>, mut supports: Vec<Support>) -> Self {
        supports.resize_with(table.variables.len(), Support::default);
        Self {
            table,
            stored: None,
            supports,
            provenance: Provenance::default(),
            columns: OnceLock::new(),
        }
    }

    /// The draws in a run's files, which stay there if they are many.
    pub(crate) fn from_files(
        mut table: DrawTable<'static>,
        supports: Vec<Support>,
        files: ValueFiles,
        dimension: usize,
    ) -> Result<Self, Error> {
        let width = table.width();
        let numbers_per_draw = stored::numbers_per_draw(files.chains(), width, dimension);
        let is_held = files.draws() <= stored::most_held(numbers_per_draw);
        table.chains = files.columns(0..if is_held { width } else { 0 })?;
        Ok(Self {
            stored: (!is_held).then(|| Arc::new(Stored::new(files, width))),
            ..Self::new(table, supports)
        })
    }

    /// All the columns, with the sampler's own. Draws that are on disk are all read into memory.
    ///
    /// # Panics
    ///
    /// If they are on disk and can no longer be read. [`load`](Self::load) gives an error instead.
    pub fn table(&self) -> &DrawTable<'static> {
        self.load().unwrap_or_else(|error| panic!("{error}"))
    }

    /// The same as [`table`](Self::table).
    ///
    /// # Errors
    ///
    /// The draws are on disk and can no longer be read.
    pub fn load(&self) -> Result<&DrawTable<'static>, Error> {
        (self.stored.as_ref()).map_or(Ok(&self.table), |stored| stored.whole(&self.table))
    }

    /// The variables, their labels and the sampler's own columns, for which nothing is read. The
    /// variables' columns are absent if the draws are on disk.
    pub fn outline(&self) -> &DrawTable<'static> {
        &self.table
    }

    /// A table that has at least the columns that `event` needs.
    pub(crate) fn table_for(&self, event: &Event) -> Result<Cow<'_, DrawTable<'_>>, Error> {
        if self.stored.is_none() {
            return Ok(Cow::Borrowed(&self.table));
        }
        let (mut table, width): (DrawTable, _) = (self.table.clone(), self.table.width());
        for (index, chain) in table.chains.iter_mut().enumerate() {
            chain.columns.resize(width, Cow::default());
            for column in event.columns() {
                chain.columns[column] = self.column_at(index, column)?.into();
            }
        }
        Ok(Cow::Owned(table))
    }

    /// The draws in memory, for a run to add to.
    pub(crate) fn held_mut(&mut self) -> &mut DrawTable<'static> {
        &mut self.table
    }

    /// The values of one scalar in each chain.
    pub fn chains(&self, name: &str) -> Result<Vec<&[f64]>, Error> {
        self.chains_at(self.column(name).ok_or_else(|| self.unknown(name))?)
    }

    /// One scalar's draws, which give its mean, quantiles and credible sets with their errors.
    pub fn draws(&self, name: &str) -> Result<Draws, Error> {
        Ok(Draws::new(&self.chains(name)?)?)
    }

    /// The same for any function of the variables, such as `|draw| draw["a"] / draw["b"]`.
    pub fn function(&self, function: impl FnMut(&Draw) -> f64) -> Result<Draws, Error> {
        Ok(Draws::new(&self.map(function)?)?)
    }

    /// The posterior probability of an event, with its Monte Carlo error.
    pub fn probability(&self, event: impl FnMut(&Draw) -> bool) -> Result<Estimate, Error> {
        Ok(diagnostics::probability(&self.map(event)?)?)
    }

    /// The result of `function` for each draw of each chain.
    ///
    /// # Errors
    ///
    /// The function asked for a name that no variable has.
    pub fn map<T>(&self, mut function: impl FnMut(&Draw) -> T) -> Result<Vec<Vec<T>>, Error> {
        let failure = OnceCell::new();
        let chain = |chain: usize| {
            let draw = |index| Draw {
                posterior: self,
                chain,
                index,
                failure: &failure,
            };
            (0..self.table.draws())
                .map(|index| function(&draw(index)))
                .collect()
        };
        let results = (0..self.table.chains.len()).map(chain).collect();
        failure.into_inner().map_or(Ok(results), Err)
    }

    /// The posterior probability of an event written as text, such as `0 < beta[2] < 1`.
    pub fn probability_of(&self, event: &str) -> Result<Estimate, Error> {
        self.probability_for(&Event::parse(event, &self.table)?)
    }

    /// The same for an event that has been read already, for these variables.
    pub fn probability_for(&self, event: &Event) -> Result<Estimate, Error> {
        Ok(event.probability(&*self.table_for(event)?)?)
    }

    pub(crate) fn chains_at(&self, column: usize) -> Result<Vec<&[f64]>, Error> {
        let chains = 0..self.table.chains.len();
        chains.map(|chain| self.column_at(chain, column)).collect()
    }

    fn column_at(&self, chain: usize, column: usize) -> Result<&[f64], Error> {
        match &self.stored {
            None => Ok(&self.table.chains[chain].columns[column]),
            Some(stored) => stored.column(chain, column),
        }
    }

    fn column(&self, name: &str) -> Option<usize> {
        let columns = self.columns.get_or_init(|| {
            let variables = self.table.variables.iter();
            let labelled = variables.clone().flat_map(|v| self.table.labelled_names(v));
            let indexed = variables.flat_map(Variable::element_names);
            labelled.zip(0..).chain(indexed.zip(0..)).collect()
        });
        columns
            .get(name)
            .or_else(|| columns.get(&name.replace(' ', "")))
            .copied()
    }

    fn unknown(&self, name: &str) -> Error {
        let variables = self.table.variables.iter();
        Error::unknown(
            name,
            variables.map(|variable| (&*variable.name, &*variable.shape)),
        )
    }
}

/// One draw of all variables. Index it by name: `draw["theta"]`, `draw["beta[2]"]`.
///
/// A name that does not exist gives NaN here, and an error from the call that made the draw.
pub struct Draw<'a> {
    posterior: &'a Posterior,
    chain: usize,
    index: usize,
    failure: &'a OnceCell<Error>,
}

impl Draw<'_> {
    /// All entries of the variable called `name`, the first index fastest.
    pub fn all(&self, name: &str) -> Vec<f64> {
        match self
            .posterior
            .table
            .layout()
            .find(|(_, variable)| variable.name == name)
        {
            Some((first, variable)) => (first..first + variable.width())
                .map(|column| *self.at(column))
                .collect(),
            None => vec![*self.missing(name)],
        }
    }

    fn at(&self, column: usize) -> &f64 {
        match self.posterior.column_at(self.chain, column) {
            Ok(values) => &values[self.index],
            Err(error) => self.fail(|| error),
        }
    }

    fn missing(&self, name: &str) -> &f64 {
        self.fail(|| self.posterior.unknown(name))
    }

    fn fail(&self, error: impl FnOnce() -> Error) -> &f64 {
        self.failure.get_or_init(error);
        &f64::NAN
    }
}

impl Index<&str> for Draw<'_> {
    type Output = f64;

    fn index(&self, name: &str) -> &f64 {
        match self.posterior.column(name) {
            Some(column) => self.at(column),
            None => self.missing(name),
        }
    }
}

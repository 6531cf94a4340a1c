//! Named draws, and the questions that need nothing else.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Index;
use std::sync::OnceLock;

use drawmill_diagnostics::{
    self as diagnostics, Bounds, Draws, Estimate, Role, Summary, Transitions,
};
use drawmill_formats::{Block, Chain, DrawTable, Variable};
use serde::{Deserialize, Serialize};

use crate::provenance::Provenance;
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
#[derive(Clone, Debug)]
pub struct Posterior {
    pub(crate) table: DrawTable<'static>,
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
            supports,
            provenance: Provenance::default(),
            columns: OnceLock::new(),
        }
    }

    /// All the columns, with the sampler's own.
    pub fn table(&self) -> &DrawTable<'static> {
        &self.table
    }

    /// The values of one scalar in each chain.
    pub fn chains(&self, name: &str) -> Result<Vec<&[f64]>, Error> {
        let column = self.column(name).ok_or_else(|| self.unknown(name))?;
        Ok(self.chains_at(column))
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
        let unknown = OnceCell::new();
        let chain = |chain: usize| {
            let draw = |index| Draw {
                posterior: self,
                chain,
                index,
                unknown: &unknown,
            };
            (0..self.table.draws())
                .map(|index| function(&draw(index)))
                .collect()
        };
        let results = (0..self.table.chains.len()).map(chain).collect();
        unknown
            .get()
            .map_or(Ok(results), |name| Err(self.unknown(name)))
    }

    /// The statistics of every variable, with credible sets that hold `level` of the posterior, and
    /// the verdict on these draws.
    pub fn summarize(&self, level: f64) -> Result<Summary, Error> {
        let flags = |column: &[f64]| column.iter().map(|&flag| flag != 0.0).collect();
        let divergent: Vec<Vec<bool>> = (self.table.chains.iter())
            .map_while(|chain| chain.statistic("divergent__").map(flags))
            .collect();
        let transitions: Vec<Transitions> = (self.table.chains.iter().zip(&divergent))
            .map(|(chain, divergent)| Transitions {
                divergent,
                energy: energy(chain),
            })
            .collect();
        let mut summary = diagnostics::summarize(&self.scalars(), &transitions, level)?;
        // The verdict has spoken of entries by their labels. Programs find them by their indices.
        for (first, variable) in self.table.layout() {
            if self.table.has_labels(variable) {
                for (row, name) in summary.variables[first..]
                    .iter_mut()
                    .zip(variable.element_names())
                {
                    row.label = Some(std::mem::replace(&mut row.name, name));
                }
            }
        }
        Ok(summary)
    }

    /// Every entry of every variable, named by its labels where it has any.
    fn scalars(&self) -> Vec<diagnostics::Variable<'_>> {
        let mut scalars = Vec::new();
        for ((first, variable), support) in self.table.layout().zip(&self.supports) {
            let bounds = Bounds::new(
                support.lower.unwrap_or(f64::NEG_INFINITY),
                support.upper.unwrap_or(f64::INFINITY),
            );
            let names = self.table.labelled_names(variable).enumerate();
            scalars.extend(names.map(|(entry, name)| diagnostics::Variable {
                name,
                chains: self.chains_at(first + entry),
                role: role(variable, support, entry),
                bounds,
            }));
        }
        scalars
    }

    /// The posterior probability of an event written as text, such as `0 < beta[2] < 1`.
    pub fn probability_of(&self, event: &str) -> Result<Estimate, Error> {
        Ok(Event::parse(event, &self.table)?.probability(&self.table)?)
    }

    pub(crate) fn chains_at(&self, column: usize) -> Vec<&[f64]> {
        self.table
            .chains
            .iter()
            .map(|chain| &*chain.columns[column])
            .collect()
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

/// A chain that took no leapfrog step has no kinetic energy to judge.
fn energy<'a>(chain: &'a Chain) -> &'a [f64] {
    let steps = chain.statistic("n_leapfrog__");
    let hamiltonian = steps.is_none_or(|steps| steps.iter().any(|&steps| steps > 0.0));
    let energy = chain.statistic("energy__").filter(|_| hamiltonian);
    energy.unwrap_or_default()
}

fn role(variable: &Variable, support: &Support, entry: usize) -> Role {
    match variable.block {
        _ if support.fixed.binary_search(&entry).is_ok() => Role::Constant,
        Block::Parameter => Role::Parameter,
        Block::Transformed | Block::Generated => Role::Derived,
        Block::Unknown => Role::Unknown,
    }
}

/// One draw of all variables. Index it by name: `draw["theta"]`, `draw["beta[2]"]`.
///
/// A name that does not exist gives NaN here, and an error from the call that made the draw.
pub struct Draw<'a> {
    posterior: &'a Posterior,
    chain: usize,
    index: usize,
    unknown: &'a OnceCell<String>,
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
        &self.posterior.table.chains[self.chain].columns[column][self.index]
    }

    fn missing(&self, name: &str) -> &f64 {
        self.unknown.get_or_init(|| name.into());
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

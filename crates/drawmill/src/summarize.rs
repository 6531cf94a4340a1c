//! The summary of a posterior, in blocks of columns if its draws are on disk.

use drawmill_diagnostics::{
    self as diagnostics, Bounds, Convergence, Role, Summarizer, Summary, Transitions,
};
use drawmill_formats::{Block, Chain, Variable};

use crate::{Error, Posterior, Support};

impl Posterior {
    /// The statistics of every variable, with credible sets that hold `level` of the posterior, and
    /// the verdict on these draws.
    pub fn summarize(&self, level: f64) -> Result<Summary, Error> {
        self.summarize_first(usize::MAX, level)
    }

    /// The same for the first `draws` of each chain.
    pub(crate) fn summarize_first(&self, draws: usize, level: f64) -> Result<Summary, Error> {
        let chains = &self.outline().chains;
        let flags = |column| {
            first(column, draws)
                .iter()
                .map(|&flag| flag != 0.0)
                .collect()
        };
        let divergent: Vec<Vec<bool>> = (chains.iter())
            .map_while(|chain| chain.statistic("divergent__").map(flags))
            .collect();
        let transitions: Vec<Transitions> = (chains.iter().zip(&divergent))
            .map(|(chain, divergent)| Transitions {
                divergent,
                energy: energy(chain, draws),
            })
            .collect();
        let mut summarizer = Summarizer::new(&transitions, level)?;
        let mut headings = self.headings();
        let mut add = |block: &[Chain], width: usize| {
            let scalar = |(column, heading)| diagnostics::Variable {
                chains: column_of(block, column, draws),
                ..heading
            };
            summarizer.add(
                &(0..width)
                    .zip(&mut headings)
                    .map(scalar)
                    .collect::<Vec<_>>(),
            )
        };
        for columns in self.blocks(0..self.outline().width()) {
            add(&self.columns(columns.clone())?, columns.len())?;
        }
        Ok(self.with_indexed_names(summarizer.finish()))
    }

    /// R-hat and the effective sample sizes of one column's first `draws`.
    pub(crate) fn convergence_at(&self, column: usize, draws: usize) -> Result<Convergence, Error> {
        let chains = self.columns(column..column + 1)?;
        Ok(Convergence::of(&column_of(&chains, 0, draws)))
    }

    /// Every entry of every variable, named by its labels where it has any, with no draws yet.
    fn headings(&self) -> impl Iterator<Item = diagnostics::Variable<'static>> {
        let table = self.outline();
        (table.variables.iter().zip(&self.supports)).flat_map(move |(variable, support)| {
            let bounds = Bounds::new(
                support.lower.unwrap_or(f64::NEG_INFINITY),
                support.upper.unwrap_or(f64::INFINITY),
            );
            let names = table.labelled_names(variable).enumerate();
            names.map(move |(entry, name)| diagnostics::Variable {
                name,
                chains: Vec::new(),
                role: role(variable, support, entry),
                bounds,
            })
        })
    }

    /// The verdict has spoken of entries by their labels. Programs find them by their indices.
    fn with_indexed_names(&self, mut summary: Summary) -> Summary {
        let table = self.outline();
        for (first, variable) in table.layout().filter(|(_, each)| table.has_labels(each)) {
            let rows = summary.variables[first..].iter_mut();
            for (row, name) in rows.zip(variable.element_names()) {
                row.label = Some(std::mem::replace(&mut row.name, name));
            }
        }
        summary
    }
}

fn first(column: &[f64], draws: usize) -> &[f64] {
    &column[..draws.min(column.len())]
}

fn column_of<'a>(chains: &'a [Chain], column: usize, draws: usize) -> Vec<&'a [f64]> {
    let chains = chains.iter();
    chains
        .map(|chain| first(&chain.columns[column], draws))
        .collect()
}

/// A chain that took no leapfrog step has no kinetic energy to judge.
fn energy<'a>(chain: &'a Chain, draws: usize) -> &'a [f64] {
    let statistic = |name| chain.statistic(name).map(|column| first(column, draws));
    let steps = statistic("n_leapfrog__");
    let hamiltonian = steps.is_none_or(|steps| steps.iter().any(|&steps| steps > 0.0));
    (statistic("energy__").filter(|_| hamiltonian)).unwrap_or_default()
}

fn role(variable: &Variable, support: &Support, entry: usize) -> Role {
    match variable.block {
        _ if support.fixed.binary_search(&entry).is_ok() => Role::Constant,
        Block::Parameter => Role::Parameter,
        Block::Transformed | Block::Generated => Role::Derived,
        Block::Unknown => Role::Unknown,
    }
}

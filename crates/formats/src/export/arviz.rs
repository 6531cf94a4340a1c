//! Lays a run out in the groups and dimensions that ArviZ expects.

use std::collections::HashSet;
use std::path::Path;

use serde_json::json;

use super::zarr::{Dimension, Element, Numbers, Order, Store};
use crate::{Block, BoundData, DrawTable, FileError, Kind, Variable};

/// ArviZ's name for each of [`crate::STATISTICS`], and its type.
const SAMPLE_STATS: [(&str, Element); 7] = [
    ("lp", Element::Real),
    ("acceptance_rate", Element::Real),
    ("step_size", Element::Real),
    ("tree_depth", Element::Integer),
    ("n_steps", Element::Integer),
    ("diverging", Element::Boolean),
    ("energy", Element::Real),
];

/// The endings by which Stan programs name replicated data, as in `y_rep`.
const PREDICTIVE_ENDINGS: [&str; 2] = ["_rep", "_pred"];

/// Where this holds, the variables `N` and `n` would be one folder.
const FOLDS_CASE: bool = cfg!(any(target_os = "macos", windows));

/// Writes a new Zarr store that `arviz.from_zarr` opens.
///
/// Generated quantities named `log_lik...` go to `log_likelihood`, those named `..._rep` or
/// `..._pred` or like a variable of the data to `posterior_predictive`, and all other variables to
/// `posterior`.
pub fn export_zarr(
    path: impl AsRef<Path>,
    table: &DrawTable,
    data: &BoundData,
) -> Result<(), FileError> {
    let names = table
        .variables
        .iter()
        .map(|variable| variable.name.as_str());
    (names.chain(data.iter().map(|(name, _)| name))).try_for_each(check_name)?;
    let mut store = Store::create(path.as_ref())?;
    for name in ["posterior", "log_likelihood", "posterior_predictive"] {
        let is_member = |(_, variable): &(usize, &Variable)| group_of(variable, data) == name;
        let members: Vec<_> = table.layout().filter(is_member).collect();
        if !members.is_empty() {
            add_variables(Group::new(&mut store, name)?, table, &members)?;
        }
    }
    add_statistics(Group::new(&mut store, "sample_stats")?, table)?;
    if data.iter().next().is_some() {
        add_data(Group::new(&mut store, "observed_data")?, data)?;
    }
    store.finish()
}

/// Each name becomes a folder, which must stay inside the store.
fn check_name(name: &str) -> Result<(), FileError> {
    match name.is_empty() || name.starts_with('.') || name.contains(['/', '\\']) {
        true => Err(FileError::Name(name.to_owned())),
        false => Ok(()),
    }
}

fn group_of(variable: &Variable, data: &BoundData) -> &'static str {
    let name = &variable.name;
    match variable.block {
        Block::Parameter => "posterior",
        _ if name.starts_with("log_lik") => "log_likelihood",
        Block::Transformed => "posterior",
        Block::Generated if data.contains(name) => "posterior_predictive",
        _ if PREDICTIVE_ENDINGS.iter().any(|end| name.ends_with(end)) => "posterior_predictive",
        _ => "posterior",
    }
}

fn add_variables(
    mut group: Group,
    table: &DrawTable,
    members: &[(usize, &Variable)],
) -> Result<(), FileError> {
    let leading = group.add_chains_and_draws(table)?;
    for &(first, variable) in members {
        let mut dimensions = leading.to_vec();
        for (axis, &size) in variable.shape.iter().enumerate() {
            let labels = table.labels_of(variable, axis);
            dimensions.push(group.add_axis(&variable.name, axis, size, labels)?);
        }
        // A chain's columns end to end have the draw fastest, then the first index, and so on.
        let columns =
            (table.chains.iter()).map(|chain| &chain.columns[first..][..variable.width()]);
        let chunks: Vec<Vec<&[f64]>> = columns
            .map(|chain| chain.iter().map(|c| &**c).collect())
            .collect();
        let array = Numbers {
            dimensions,
            element: element_of(variable.kind, chunks.iter().flatten().copied()),
            order: Order::FirstFastest,
            chunks,
        };
        group.add(&variable.name, &array)?;
    }
    Ok(())
}

/// An int is stored as a real if a draw failed and left NaN, which no integer can stand for.
fn element_of<'a>(kind: Kind, slices: impl Iterator<Item = &'a [f64]>) -> Element {
    match kind == Kind::Int && slices.flatten().all(|value| value.fract() == 0.0) {
        true => Element::Integer,
        false => Element::Real,
    }
}

fn add_statistics(mut group: Group, table: &DrawTable) -> Result<(), FileError> {
    let dimensions = group.add_chains_and_draws(table)?;
    for (position, (name, element)) in SAMPLE_STATS.into_iter().enumerate() {
        let columns = (table.chains.iter()).map(|chain| chain.statistics[position].as_deref());
        if let Some(chunks) = columns.map(|column| Some(vec![column?])).collect() {
            let array = Numbers {
                dimensions: dimensions.to_vec(),
                element,
                order: Order::LastFastest,
                chunks,
            };
            group.add(name, &array)?;
        }
    }
    Ok(())
}

fn add_data(mut group: Group, data: &BoundData) -> Result<(), FileError> {
    for (name, array) in data.iter() {
        let axes = array.shape().iter().enumerate();
        let dimensions = axes.map(|(axis, &size)| group.add_axis(name, axis, size, None));
        let values = array.values().as_slice();
        let array = Numbers {
            dimensions: dimensions.collect::<Result<_, _>>()?,
            element: element_of(data.kinds[name], [values].into_iter()),
            order: Order::LastFastest,
            chunks: vec![vec![values]],
        };
        group.add(name, &array)?;
    }
    Ok(())
}

/// One of ArviZ's groups, in which variables and coordinates share their names.
struct Group<'a> {
    store: &'a mut Store,
    name: &'static str,
    taken: HashSet<String>,
}

impl<'a> Group<'a> {
    fn new(store: &'a mut Store, name: &'static str) -> Result<Self, FileError> {
        let attributes = json!({
            "inference_library": "drawmill",
            "inference_library_version": env!("CARGO_PKG_VERSION"),
        });
        store.add_group(name, attributes)?;
        Ok(Self {
            store,
            name,
            taken: HashSet::new(),
        })
    }

    /// A name that is taken, such as a variable called `draw`, gets an underscore after it.
    fn claim(&mut self, name: &str) -> String {
        let mut name = name.to_owned();
        let key = |name: &str| match FOLDS_CASE {
            true => name.to_lowercase(),
            false => name.to_owned(),
        };
        while !self.taken.insert(key(&name)) {
            name.push('_');
        }
        name
    }

    fn add(&mut self, name: &str, array: &Numbers) -> Result<(), FileError> {
        let name = self.claim(name);
        (self.store).add_numbers(&format!("{}/{name}", self.name), array)
    }

    /// Chains and draws count from 0, as everywhere in ArviZ.
    fn add_chains_and_draws(&mut self, table: &DrawTable) -> Result<[Dimension; 2], FileError> {
        let chains = self.add_counter("chain", 0, table.chains.len())?;
        Ok([chains, self.add_counter("draw", 0, table.draws())?])
    }

    /// Indices count from 1, so that ArviZ's `beta[2]` is the model's.
    fn add_axis(
        &mut self,
        variable: &str,
        axis: usize,
        size: usize,
        labels: Option<&[String]>,
    ) -> Result<Dimension, FileError> {
        let name = format!("{variable}_dim_{axis}");
        let Some(labels) = labels else {
            return self.add_counter(&name, 1, size);
        };
        let name = self.claim(&name);
        (self.store).add_texts(&format!("{}/{name}", self.name), &name, labels)?;
        Ok((name, size))
    }

    fn add_counter(
        &mut self,
        name: &str,
        first: usize,
        size: usize,
    ) -> Result<Dimension, FileError> {
        let name = self.claim(name);
        let values: Vec<f64> = (first..first + size).map(|index| index as f64).collect();
        let array = Numbers {
            dimensions: vec![(name.clone(), size)],
            element: Element::Integer,
            order: Order::LastFastest,
            chunks: vec![vec![&values]],
        };
        (self.store).add_numbers(&format!("{}/{name}", self.name), &array)?;
        Ok((name, size))
    }
}

//! Lays a run out in the groups and dimensions that ArviZ expects.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use serde_json::json;

use super::pieces;
use super::zarr::{Array, Dimension, Element, Order, Store};
use crate::{Block, BoundData, Chain, DrawTable, FileError, Kind, Variable};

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

/// A new Zarr store that `arviz.from_zarr` opens. Dropping it unfinished leaves its folder empty.
///
/// Generated quantities named `log_lik...` go to `log_likelihood`, those named `..._rep` or
/// `..._pred` or like a variable of the data to `posterior_predictive`, and all other variables to
/// `posterior`.
pub struct ZarrExport<'a> {
    store: Store,
    data: &'a BoundData,
    chains: usize,
    draws: usize,
    /// The paths of the groups and arrays. Variables and coordinates share their names.
    taken: HashSet<String>,
}

impl<'a> ZarrExport<'a> {
    /// Begins with the `data`, and the sampler's own columns in `outline`.
    pub fn create(
        path: &Path,
        outline: &DrawTable,
        data: &'a BoundData,
    ) -> Result<Self, FileError> {
        let mut export = Self {
            store: Store::create(path)?,
            data,
            chains: outline.chains.len(),
            draws: outline.draws(),
            taken: HashSet::new(),
        };
        export.add_statistics(&outline.chains)?;
        export.add_data()?;
        Ok(export)
    }

    /// Adds the variables of `outline`, whose chains are ignored. `rows` is asked for their columns
    /// in at most `length` draws of a chain at a time, in order.
    pub fn add<'c, E: From<FileError>>(
        &mut self,
        outline: &DrawTable,
        length: usize,
        mut rows: impl FnMut(usize, Range<usize>) -> Result<Chain<'c>, E>,
    ) -> Result<(), E> {
        // The last chunk is as long as the others, so they are evened to leave it little to fill.
        let count = self.draws.div_ceil(length.max(1));
        let length = self.draws.div_ceil(count.max(1));
        let mut arrays = Vec::new();
        for variable in &outline.variables {
            let group = group_of(variable, self.data);
            let mut dimensions = self.chains_and_draws(group, length)?;
            for (axis, &size) in variable.shape.iter().enumerate() {
                let labels = outline.labels_of(variable, axis);
                dimensions.push(self.add_axis(group, (&variable.name, axis), size, labels)?);
            }
            // Columns end to end have the draw fastest, then the first index, and so on.
            arrays.push(Array {
                path: self.claim(group, &variable.name)?.0,
                dimensions,
                element: element_of(variable.kind),
                order: Order::FirstFastest,
            });
        }
        for (chain, draws) in pieces(self.chains, self.draws, length) {
            let (place, filling) = (
                [chain, draws.start / length],
                vec![0.0; length - draws.len()],
            );
            let piece = rows(chain, draws)?;
            for ((first, variable), array) in outline.layout().zip(&mut arrays) {
                let columns = piece.columns[first..][..variable.width()].iter();
                let slices = columns.flat_map(|column| [&**column, &*filling]);
                self.store.write_chunk(array, &place, slices)?;
            }
        }
        Ok(arrays
            .iter()
            .try_for_each(|array| self.store.close(array))?)
    }

    /// Makes the store whole.
    pub fn finish(self) -> Result<(), FileError> {
        self.store.finish()
    }

    fn add_statistics(&mut self, chains: &[Chain]) -> Result<(), FileError> {
        const GROUP: &str = "sample_stats";
        for (position, (name, element)) in SAMPLE_STATS.into_iter().enumerate() {
            let columns = (chains.iter()).map(|chain| chain.statistics[position].as_deref());
            if let Some(chunks) = columns.collect::<Option<Vec<_>>>() {
                let dimensions = self.chains_and_draws(GROUP, self.draws)?;
                let (path, _) = self.claim(GROUP, name)?;
                self.add_whole(path, dimensions, element, &chunks)?;
            }
        }
        Ok(())
    }

    fn add_data(&mut self) -> Result<(), FileError> {
        const GROUP: &str = "observed_data";
        for (name, array) in self.data.iter() {
            self.open_group(GROUP)?;
            let (path, _) = self.claim(GROUP, name)?;
            let axes = array.shape().iter().enumerate();
            let dimensions =
                axes.map(|(axis, &size)| self.add_axis(GROUP, (name, axis), size, None));
            let dimensions = dimensions.collect::<Result<_, _>>()?;
            let element = element_of(self.data.kinds[name]);
            self.add_whole(path, dimensions, element, &[array.values()])?;
        }
        Ok(())
    }

    /// Writes an array that is cut along its first dimension alone, with its last index fastest.
    fn add_whole(
        &mut self,
        path: String,
        dimensions: Vec<Dimension>,
        element: Element,
        chunks: &[&[f64]],
    ) -> Result<(), FileError> {
        let mut array = Array {
            path,
            dimensions,
            element,
            order: Order::LastFastest,
        };
        for (index, &chunk) in chunks.iter().enumerate() {
            (self.store).write_chunk(&mut array, &[index], std::iter::once(chunk))?;
        }
        self.store.close(&array)
    }

    /// Returns whether the group is new.
    fn open_group(&mut self, group: &str) -> Result<bool, FileError> {
        let is_new = self.taken.insert(group.to_owned());
        if is_new {
            let attributes = json!({
                "inference_library": "drawmill",
                "inference_library_version": env!("CARGO_PKG_VERSION"),
            });
            self.store.add_group(group, attributes)?;
        }
        Ok(is_new)
    }

    /// The first dimensions of draws in chunks of `length`. They count from 0, as everywhere in ArviZ.
    fn chains_and_draws(
        &mut self,
        group: &str,
        length: usize,
    ) -> Result<Vec<Dimension>, FileError> {
        let is_new = self.open_group(group)?;
        let mut dimensions = Vec::new();
        for (name, size, chunk) in [("chain", self.chains, 1), ("draw", self.draws, length)] {
            if is_new {
                self.add_counter(group, name, 0..size)?;
            }
            let name = name.to_owned();
            dimensions.push(Dimension { name, size, chunk });
        }
        Ok(dimensions)
    }

    /// Indices count from 1, so that ArviZ's `beta[2]` is the model's.
    fn add_axis(
        &mut self,
        group: &str,
        (variable, axis): (&str, usize),
        size: usize,
        labels: Option<&[String]>,
    ) -> Result<Dimension, FileError> {
        let name = format!("{variable}_dim_{axis}");
        let Some(labels) = labels else {
            return self.add_counter(group, &name, 1..size + 1);
        };
        let (path, name) = self.claim(group, &name)?;
        let dimension = uncut(name, size);
        self.store.write_texts(&path, &dimension, labels)?;
        Ok(dimension)
    }

    fn add_counter(
        &mut self,
        group: &str,
        name: &str,
        counts: Range<usize>,
    ) -> Result<Dimension, FileError> {
        let (path, name) = self.claim(group, name)?;
        let values: Vec<f64> = counts.map(|count| count as f64).collect();
        let dimensions = vec![uncut(name.clone(), values.len())];
        self.add_whole(path, dimensions, Element::Integer, &[&values])?;
        Ok(uncut(name, values.len()))
    }

    /// Makes the folder of an array, and returns its path and its name. A name that is taken, such as
    /// that of a variable called `draw`, gets an underscore after it.
    fn claim(&mut self, group: &str, name: &str) -> Result<(String, String), FileError> {
        check_name(name)?;
        let mut name = name.to_owned();
        let key = |name: &str| match FOLDS_CASE {
            true => format!("{group}/{name}").to_lowercase(),
            false => format!("{group}/{name}"),
        };
        while !self.taken.insert(key(&name)) {
            name.push('_');
        }
        let path = format!("{group}/{name}");
        self.store.add_folder(&path)?;
        Ok((path, name))
    }
}

fn uncut(name: String, size: usize) -> Dimension {
    let chunk = size;
    Dimension { name, size, chunk }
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

fn element_of(kind: Kind) -> Element {
    match kind {
        Kind::Int => Element::Integer,
        _ => Element::Real,
    }
}

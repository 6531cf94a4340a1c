//! The original data with other rows in place of theirs, or beside them.

use std::collections::BTreeMap;

use super::{BoundData, Data, DataError, DataFault, Declaration, Extent, Place};
use crate::Array;

/// What messages call the new data as a whole.
pub(super) const SOURCE: &str = "the new data";

/// Which rows a data set has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrangement {
    /// The original ones.
    Original,
    /// The new ones.
    New,
    /// The original ones and then the new.
    Appended,
    /// The new ones, and then the original from the last to the first.
    Shuffled,
}

impl Arrangement {
    /// For each row in turn, whether it is new and its place among the `original` or the `new`.
    pub fn rows(self, original: usize, new: usize) -> Vec<(bool, usize)> {
        let original = (0..original).map(|row| (false, row));
        let new = (0..new).map(|row| (true, row));
        match self {
            Self::Original => original.collect(),
            Self::New => new.collect(),
            Self::Appended => original.chain(new).collect(),
            Self::Shuffled => new.chain(original.rev()).collect(),
        }
    }
}

/// New data, matched against the data that a model was fitted to.
#[derive(Clone, Debug)]
pub struct NewRows {
    original: BoundData,
    new: BoundData,
    /// Each size that counts rows, with the original count and the new.
    counts: BTreeMap<String, [usize; 2]>,
    /// Each variable that has rows, with their axis and their size.
    axes: BTreeMap<String, (usize, String)>,
}

impl NewRows {
    /// Reads `new` with the labels of the `original`, and finds the sizes that count its rows.
    /// `fixed` gives the parameter that has a size, if any does.
    ///
    /// # Errors
    ///
    /// The new data hold an unseen label or nothing that is declared, or change what is not rows.
    pub fn new(
        new: &Data,
        original: &BoundData,
        declarations: &[Declaration],
        fixed: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, DataError> {
        let mut rows = Self {
            new: super::bind::bind(new, declarations, Some(original))?,
            original: original.clone(),
            counts: BTreeMap::new(),
            axes: BTreeMap::new(),
        };
        if rows.new.iter().next().is_none() {
            let arrays = declarations.iter().filter(|it| !it.sizes.is_empty());
            let wanted = arrays.chain(declarations).next();
            return Err(rows.new.absent(wanted.map_or("", |it| &it.name)));
        }
        rows.find_counts(declarations, fixed)?;
        rows.find_twin_counts(declarations);
        for declaration in declarations {
            rows.find_axis(declaration)?;
        }
        Ok(rows)
    }

    /// A size counts rows if it changes, or if it is the first free size of an array that changes.
    fn find_counts(
        &mut self,
        declarations: &[Declaration],
        fixed: impl Fn(&str) -> Option<String>,
    ) -> Result<(), DataError> {
        let sizes = || declarations.iter().flat_map(named_sizes);
        for (declaration, axis, size) in sizes() {
            let length = || {
                self.new
                    .array(&declaration.name)?
                    .shape()
                    .get(axis)
                    .copied()
            };
            if let Some(new) = count(&self.new, size).or_else(length)
                && let Some(original) = count(&self.original, size).filter(|&it| it != new)
            {
                if let Some(parameter) = fixed(size) {
                    return Err(self.sized_like(&declaration.name, size, parameter));
                }
                self.counts.entry(size.into()).or_insert([original, new]);
            }
        }
        for declaration in declarations.iter().filter(|it| !it.sizes.is_empty()) {
            let (name, sizes) = (&declaration.name, || {
                named_sizes(declaration).map(|it| it.2)
            });
            let is_changed = (self.new.array(name)).is_some_and(|new| {
                Some(new.values()) != self.original.array(name).map(Array::values)
            });
            if !is_changed || sizes().any(|size| self.counts.contains_key(size)) {
                continue;
            }
            match (sizes().find(|size| fixed(size).is_none()), sizes().next()) {
                (Some(size), _) => {
                    let original = count(&self.original, size).unwrap_or(0);
                    self.counts.insert(size.into(), [original; 2]);
                }
                (_, Some(size)) => {
                    return Err(self.sized_like(name, size, fixed(size).unwrap_or_default()));
                }
                _ => return Err(self.fault(name, DataFault::NoRowSize)),
            }
        }
        Ok(())
    }

    /// An integer that changes just as a count of rows does is one too, though it sizes no data.
    fn find_twin_counts(&mut self, declarations: &[Declaration]) {
        for Declaration { name, .. } in declarations.iter().filter(|it| it.is_count()) {
            if let [Some(original), Some(new)] =
                [&self.original, &self.new].map(|it| count(it, name))
                && original != new
                && self.counts.values().any(|&it| it == [original, new])
            {
                self.counts.insert(name.clone(), [original, new]);
            }
        }
    }

    fn find_axis(&mut self, declaration: &Declaration) -> Result<(), DataError> {
        let name = &declaration.name;
        let mut axes = named_sizes(declaration).filter(|it| self.counts.contains_key(it.2));
        let Some((_, axis, size)) = axes.next() else {
            return Ok(());
        };
        if axes.next().is_some() {
            return Err(self.fault(name, DataFault::TwoRowSizes));
        }
        let [original_count, new_count] = self.counts[size];
        if new_count == 0 {
            return Err(self.fault(name, DataFault::NoNewRows));
        }
        // An array with no entries need not show its shape, and needs no rows.
        let original = self
            .original
            .array(name)
            .filter(|it| !it.values().is_empty());
        if let Some(original) = original.filter(|_| original_count > 0) {
            if self.is_given(name) {
                let mut shape = original.shape().to_vec();
                shape[axis] = new_count;
                self.new.get(name, &shape)?;
            }
            self.axes.insert(name.clone(), (axis, size.into()));
        }
        Ok(())
    }

    fn sized_like(&self, name: &str, size: &str, parameter: String) -> DataError {
        let size = size.into();
        self.fault(name, DataFault::ParameterRows { size, parameter })
    }

    fn fault(&self, name: &str, fault: DataFault) -> DataError {
        Place::new(SOURCE).element(name).error(fault)
    }

    /// What the user should be told about the reading.
    pub fn notes(&self) -> &[String] {
        self.new.notes()
    }

    /// Whether the new data have a value for this variable.
    pub fn is_given(&self, name: &str) -> bool {
        self.new.contains(name)
    }

    /// Whether this variable has an entry for each row.
    pub fn has_rows(&self, name: &str) -> bool {
        self.axes.contains_key(name)
    }

    /// The error that the new data lack this predictor.
    pub fn absent(&self, name: &str) -> DataError {
        let hint = "; the model reads it for each row, so give it for the new ones".into();
        Place::new(SOURCE).error(DataFault::Absent {
            name: name.into(),
            hint,
        })
    }

    /// The value of each size that counts rows.
    pub fn counts(&self, arrangement: Arrangement) -> impl Iterator<Item = (&str, usize)> {
        let count = move |&[original, new]: &[usize; 2]| match arrangement {
            Arrangement::Original => original,
            Arrangement::New => new,
            _ => original + new,
        };
        (self.counts.iter()).map(move |(size, counts)| (size.as_str(), count(counts)))
    }

    /// The original data with these rows and the new scalars. A variable that the new data lack
    /// repeats its original rows, unless `filler(name, is_new)` gives a number for all its entries.
    pub fn arrange(
        &self,
        arrangement: Arrangement,
        filler: impl Fn(&str, bool) -> Option<f64>,
    ) -> Data {
        let mut data = Data::from(&self.original);
        for (name, original) in self.original.iter() {
            let given = self.new.array(name);
            let filled = |is_new| match filler(name, is_new) {
                Some(value) => {
                    let values = vec![value; original.values().len()];
                    Array::shaped(original.shape().to_vec(), values)
                }
                None => original.clone(),
            };
            let array = match self.axes.get(name) {
                Some((axis, size)) => {
                    let [original_count, new_count] = self.counts[size];
                    let sources = [
                        filled(false),
                        given.cloned().unwrap_or_else(|| filled(true)),
                    ];
                    pick(
                        &sources,
                        *axis,
                        &arrangement.rows(original_count, new_count),
                    )
                }
                None => given.cloned().unwrap_or_else(|| filled(false)),
            };
            data.insert(name, array);
        }
        for (size, count) in self.counts(arrangement) {
            data.insert(size, count);
        }
        data
    }
}

fn count(data: &BoundData, size: &str) -> Option<usize> {
    Some(*data.array(size)?.values().first()? as usize)
}

/// The sizes that are bare names, each with its axis.
fn named_sizes(declaration: &Declaration) -> impl Iterator<Item = (&Declaration, usize, &str)> {
    let sizes = declaration.sizes.iter().map(Extent::name).enumerate();
    sizes.filter_map(move |(axis, size)| Some((declaration, axis, size?)))
}

/// An array of these `rows` of the two `sources`, which start again after their last.
fn pick(sources: &[Array; 2], axis: usize, rows: &[(bool, usize)]) -> Array {
    let mut shape = sources[0].shape().to_vec();
    shape[axis] = rows.len();
    let inner: usize = shape[axis + 1..].iter().product();
    let mut values = Vec::new();
    for outer in 0..shape[..axis].iter().product() {
        for &(is_new, row) in rows {
            let source = &sources[usize::from(is_new)];
            let count = source.shape()[axis];
            values.extend(&source.values()[(outer * count + row % count) * inner..][..inner]);
        }
    }
    Array::shaped(shape, values)
}

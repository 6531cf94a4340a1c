//! The draws of a run as plain columns, which is what every file of draws holds.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Kind;

/// The sampler's own columns in Stan's CSV format, in order.
pub const STATISTICS: [&str; 7] = [
    "lp__",
    "accept_stat__",
    "stepsize__",
    "treedepth__",
    "n_leapfrog__",
    "divergent__",
    "energy__",
];

const BRACKETS: [&str; 3] = ["[", ",", "]"];

/// The part of a model that declares a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Block {
    /// It is sampled.
    Parameter,
    /// It is a function of the parameters.
    Transformed,
    /// It is computed after sampling, perhaps with random numbers.
    Generated,
    /// The file does not say.
    Unknown,
}

/// A scalar or an array whose elements have one column each, the first index running fastest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// The size of each dimension; empty for a scalar.
    pub shape: Vec<usize>,
    /// Whether it holds whole numbers.
    pub kind: Kind,
    /// Where the model declares it.
    pub block: Block,
    /// For each dimension, the key of its labels in [`DrawTable::labels`]. May be left empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labelled_by: Vec<Option<String>>,
}

impl Variable {
    /// A real variable with no labels.
    pub fn new(name: impl Into<String>, shape: impl Into<Vec<usize>>, block: Block) -> Self {
        Self {
            name: name.into(),
            shape: shape.into(),
            kind: Kind::Real,
            block,
            labelled_by: Vec::new(),
        }
    }

    /// The number of its elements, and so of its columns.
    pub fn width(&self) -> usize {
        crate::array::element_count(&self.shape).unwrap_or(usize::MAX)
    }

    /// The indices of the element in its `column`th column, all counted from 0.
    pub fn indices(&self, mut column: usize) -> impl Iterator<Item = usize> {
        self.shape.iter().map(move |&size| {
            let index = column % size;
            column /= size;
            index
        })
    }

    /// The names of its columns, such as `m[2,1]`.
    pub fn element_names(&self) -> impl Iterator<Item = String> {
        self.names_with(BRACKETS, |_| None)
    }

    /// The names of its columns, with these `marks` before, between and after the indices, and
    /// the `labels` of an axis in place of its numbers.
    pub(crate) fn names_with<'a>(
        &self,
        marks: [&'static str; 3],
        labels: impl Fn(usize) -> Option<&'a [String]>,
    ) -> impl Iterator<Item = String> {
        let [open, between, close] = marks;
        (0..self.width()).map(move |column| {
            let mut name = self.name.clone();
            for (axis, index) in self.indices(column).enumerate() {
                name += if axis == 0 { open } else { between };
                match labels(axis) {
                    Some(labels) => name += &labels[index],
                    None => name += &(index + 1).to_string(),
                }
            }
            name + if self.shape.is_empty() { "" } else { close }
        })
    }
}

/// One chain's kept draws, a column at a time. All its columns have one length.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chain<'a> {
    /// The columns of [`STATISTICS`]. One that a file lacks is `None`.
    pub statistics: [Option<Cow<'a, [f64]>>; 7],
    /// The columns of all variables, in order.
    pub columns: Vec<Cow<'a, [f64]>>,
}

impl Chain<'_> {
    /// The number of draws.
    pub fn draws(&self) -> usize {
        let mut columns = self.statistics.iter().flatten().chain(&self.columns);
        columns.next().map_or(0, |column| column.len())
    }

    /// The column of [`STATISTICS`] called `name`, if the chain has it.
    pub fn statistic(&self, name: &str) -> Option<&[f64]> {
        let position = STATISTICS.iter().position(|known| *known == name)?;
        self.statistics[position].as_deref()
    }

    /// Some of the draws.
    pub fn rows(&self, rows: Range<usize>) -> Chain<'_> {
        let statistics = self.statistics.each_ref();
        Chain {
            statistics: statistics.map(|column| Some(column.as_ref()?[rows.clone()].into())),
            columns: (self
                .columns
                .iter()
                .map(|column| column[rows.clone()].into()))
            .collect(),
        }
    }

    /// Keeps only the first `draws` draws.
    pub fn truncate(&mut self, draws: usize) {
        if self.draws() > draws {
            let columns = (self.columns.iter_mut()).chain(self.statistics.iter_mut().flatten());
            columns.for_each(|column| column.to_mut().truncate(draws));
        }
    }
}

/// The draws of all chains, with the variables that they belong to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DrawTable<'a> {
    /// The variables, in the order of their columns.
    pub variables: Vec<Variable>,
    /// The labels of the indices 1, 2, ... of the dimensions that text columns were coded for.
    pub labels: BTreeMap<String, Vec<String>>,
    /// The chains, all of one length.
    pub chains: Vec<Chain<'a>>,
}

impl DrawTable<'_> {
    /// The number of draws in each chain.
    pub fn draws(&self) -> usize {
        self.chains.first().map_or(0, Chain::draws)
    }

    /// The number of columns of all variables.
    pub fn width(&self) -> usize {
        self.variables.iter().map(Variable::width).sum()
    }

    /// Each variable with the position of its first column.
    pub fn layout(&self) -> impl Iterator<Item = (usize, &Variable)> {
        self.variables.iter().scan(0, |next, variable| {
            let first = std::mem::replace(next, *next + variable.width());
            Some((first, variable))
        })
    }

    /// The labels along one dimension of a variable, if each index has one.
    pub fn labels_of(&self, variable: &Variable, axis: usize) -> Option<&[String]> {
        let labels = self.labels.get(variable.labelled_by.get(axis)?.as_ref()?)?;
        (Some(&labels.len()) == variable.shape.get(axis)).then_some(labels)
    }

    /// Whether any dimension of a variable has labels.
    pub fn has_labels(&self, variable: &Variable) -> bool {
        (0..variable.shape.len()).any(|axis| self.labels_of(variable, axis).is_some())
    }

    /// The names of a variable's columns with labels for indices, such as `m[Oslo,1]`.
    pub fn labelled_names(&self, variable: &Variable) -> impl Iterator<Item = String> {
        variable.names_with(BRACKETS, |axis| self.labels_of(variable, axis))
    }
}

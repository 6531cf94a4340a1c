//! Data that has been matched against a model's declarations.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;

use super::table::Rows;
use super::{DataError, DataFault, Declaration, Kind, Place, json};
use crate::array::element_name;
use crate::{Array, text};

/// A name at least this alike, on Jaro and Winkler's scale from 0 to 1, is worth suggesting.
const SUGGESTION_SIMILARITY: f64 = 0.8;

/// The values of a model's declared variables, and where each came from.
///
/// Clones share the numbers.
#[derive(Clone, Debug, Default)]
pub struct BoundData {
    /// The declared names in order.
    names: Vec<String>,
    pub(crate) kinds: BTreeMap<String, Kind>,
    variables: BTreeMap<String, Variable>,
    /// Each file with the names that it holds.
    offered: Vec<(String, Vec<String>)>,
    pub(crate) labels: BTreeMap<String, Vec<String>>,
    pub(super) notes: Vec<String>,
    pub(super) dropped_rows: usize,
    /// For some absent variables, why they could not be inferred.
    pub(super) advice: BTreeMap<String, String>,
}

#[derive(Clone, Debug)]
pub(super) struct Variable {
    pub array: Array,
    pub origin: Origin,
    /// The key of its labels, if it was coded from text.
    pub coded_by: Option<String>,
}

#[derive(Clone, Debug)]
pub(super) enum Origin {
    Given(String),
    Json(String),
    Table {
        source: String,
        columns: Vec<String>,
        rows: Arc<Rows>,
    },
    /// A size that other data implies, with the reason in words.
    Inferred(String),
}

impl Origin {
    /// The place of the whole variable `name`.
    pub fn place(&self, name: &str) -> Place {
        match self {
            Self::Table {
                source, columns, ..
            } if columns.len() == 1 => Place::new(source).column(&columns[0]),
            Self::Given(source)
            | Self::Json(source)
            | Self::Inferred(source)
            | Self::Table { source, .. } => Place::new(source).element(name),
        }
    }
}

impl BoundData {
    pub(super) fn new(declarations: &[Declaration], offered: Vec<(String, Vec<String>)>) -> Self {
        let kind = |declared: &Declaration| (declared.name.clone(), declared.kind);
        Self {
            names: declarations.iter().map(|d| d.name.clone()).collect(),
            kinds: declarations.iter().map(kind).collect(),
            offered,
            ..Self::default()
        }
    }

    pub(super) fn set(&mut self, name: &str, array: Array, origin: Origin) {
        let variable = Variable {
            array,
            origin,
            coded_by: None,
        };
        self.variables.insert(name.to_owned(), variable);
    }

    pub(super) fn mark_coded(&mut self, name: &str, key: &str) {
        if let Some(variable) = self.variables.get_mut(name) {
            variable.coded_by = Some(key.to_owned());
        }
    }

    pub(super) fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.get(name)
    }

    /// Whether the data has a value for this declared variable.
    pub fn contains(&self, name: &str) -> bool {
        self.variables.contains_key(name)
    }

    /// The value of a declared variable as it was given, with nothing checked.
    pub fn array(&self, name: &str) -> Option<&Array> {
        self.variable(name).map(|variable| &variable.array)
    }

    /// The numbers of a declared variable, with the last index running fastest.
    ///
    /// Fails unless they have this `shape` and, for an int, are whole and fit 32 bits. A variable
    /// with no elements may be absent or `[]`.
    pub fn get(&self, name: &str, shape: &[usize]) -> Result<Arc<Vec<f64>>, DataError> {
        let Some(Variable { array, origin, .. }) = self.variable(name) else {
            return match shape.contains(&0) {
                true => Ok(Arc::default()),
                false => Err(self.absent(name)),
            };
        };
        if !fits(array.shape(), shape) {
            return Err(origin
                .place(name)
                .error(mismatch(array.shape(), shape, origin)));
        }
        let values = array.values();
        if self.kinds.get(name) == Some(&Kind::Int)
            && let Some(position) = values.iter().position(|&v| f64::from(v as i32) != v)
        {
            let value = values[position];
            return Err(self
                .place(name, position)
                .error(match value.fract() == 0.0 {
                    true => DataFault::IntegerRange(value),
                    false => DataFault::NotWhole(value),
                }));
        }
        Ok(Arc::clone(values))
    }

    /// Where the element at `position` of what [`BoundData::get`] returned came from.
    pub fn place(&self, name: &str, position: usize) -> Place {
        let Some(variable) = self.variable(name) else {
            return Place::new("the data").element(name);
        };
        let Origin::Table {
            source,
            columns,
            rows,
        } = &variable.origin
        else {
            let element = element_name(name, variable.array.shape(), position);
            return variable.origin.place(&element);
        };
        let mut place = Place::new(source).column(&columns[position % columns.len()]);
        place.line = rows.lines.get(position / columns.len()).copied();
        if let (Some(part), Some(label)) = (&mut place.part, self.label_at(variable, position)) {
            *part += &format!(" (the code of \"{}\")", text::excerpt(label));
        }
        place
    }

    fn label_at(&self, variable: &Variable, position: usize) -> Option<&String> {
        let code = *variable.array.values().get(position)? as usize;
        self.labels.get(variable.coded_by.as_ref()?)?.get(code - 1)
    }

    /// The labels behind the codes 1, 2, ... of columns of text. `name` is their declared upper
    /// bound, such as `J`, or the column's own variable if its bound is not a bare name.
    pub fn labels(&self, name: &str) -> Option<&[String]> {
        self.labels.get(name).map(Vec::as_slice)
    }

    /// What the user should be told about the reading, such as how many rows were dropped.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// How many rows of the tables were dropped for missing values.
    pub fn dropped_rows(&self) -> usize {
        self.dropped_rows
    }

    /// The name and value of each variable that has one, in the order of the declarations.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Array)> {
        (self.names.iter()).filter_map(|name| Some((name.as_str(), self.array(name)?)))
    }

    /// Writes the variables as Stan JSON, with labels as their codes and sizes filled in.
    pub fn write_json(&self, writer: impl Write) -> io::Result<()> {
        json::write(writer, self.iter())
    }

    pub(super) fn absent(&self, name: &str) -> DataError {
        let is_absent = |other: &&String| *other != name && !self.contains(other);
        let others: Vec<&String> = self.names.iter().filter(is_absent).collect();
        let mut hint = String::new();
        if !others.is_empty() {
            let quoted = others.iter().map(|other| format!("`{other}`"));
            hint += &format!(", nor for {}", text::listing(quoted, others.len()));
        }
        for (source, names) in self.offered.iter().filter(|(_, names)| !names.is_empty()) {
            let quoted = names.iter().map(|n| format!("`{}`", text::excerpt(n)));
            hint += &format!("; {source} has {}", text::listing(quoted, names.len()));
        }
        let unused = (self.offered.iter().flat_map(|(_, names)| names))
            .filter(|offered| !self.kinds.contains_key(*offered));
        let is_run_together = |offered: &String| {
            let words = offered.split([' ', '"']);
            words.filter(|word| self.kinds.contains_key(*word)).count() > 1
        };
        let has_spaces = unused.clone().any(is_run_together);
        hint += &match (
            self.advice.get(name),
            nearest(name, unused.map(String::as_str)),
        ) {
            (Some(advice), _) => format!("; {advice}"),
            _ if has_spaces => "; put commas or tabs between the cells, and not spaces".to_owned(),
            (_, Some(near)) => format!("; should `{}` be named `{name}`?", text::excerpt(near)),
            _ => match &self.offered[..] {
                [] => "; give it with --data FILE or --set NAME=VALUE".to_owned(),
                [(source, _)] => format!("; add it to {source}"),
                _ => "; add it to one of those files".to_owned(),
            },
        };
        let name = name.to_owned();
        Place::new("the data").error(DataFault::Absent { name, hint })
    }
}

/// The candidate most like `name`, if any is close.
pub(super) fn nearest<'a>(
    name: &str,
    candidates: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    let name = name.to_lowercase();
    let similarity = |other: &str| strsim::jaro_winkler(&name, &other.to_lowercase());
    (candidates.map(|candidate| (similarity(candidate), candidate)))
        .filter(|&(similarity, _)| similarity >= SUGGESTION_SIMILARITY)
        .max_by(|left, right| left.0.total_cmp(&right.0))
        .map(|(_, candidate)| candidate)
}

/// JSON cannot show the sizes inside an empty array, and a bare `[]` is any empty container.
fn fits(found: &[usize], declared: &[usize]) -> bool {
    found == declared
        || (found == [0] && declared.contains(&0))
        || (found.last() == Some(&0) && declared.starts_with(found))
}

fn mismatch(found: &[usize], declared: &[usize], origin: &Origin) -> DataFault {
    let is_transposed = found.len() > 1 && found.iter().rev().eq(declared);
    let hint = match origin {
        _ if is_transposed => "; it looks transposed: the outer list must run over the rows",
        Origin::Table { rows, .. } if !rows.dropped.is_empty() => {
            " after dropping rows; leave the size out, and it is taken from the table"
        }
        _ if found.is_empty() && declared == [1] => "; put the number in square brackets",
        _ if found == [1] && declared.is_empty() => "; take the square brackets away",
        _ => "",
    };
    DataFault::Shape {
        declared: describe(declared),
        found: describe(found),
        hint,
    }
}

fn describe(shape: &[usize]) -> String {
    let sizes: Vec<String> = shape.iter().map(usize::to_string).collect();
    match shape {
        [] => "a single number".to_owned(),
        [length] => format!("a list of {length}"),
        _ => format!("shape {}", sizes.join(" x ")),
    }
}

//! Data for a model, gathered from files and single values.

mod bind;
mod bound;
mod declaration;
mod error;
mod json;
mod labels;
mod rows;
mod supplier;
mod table;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use bound::BoundData;
pub use declaration::{Declaration, Extent, Kind};
pub use error::{DataError, DataFault, Place};
pub use rows::{Arrangement, NewRows};

use crate::{Array, text};
use json::JsonFile;
use table::Table;

/// What to do with a table's rows that lack a value the model uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Missing {
    /// Stop with an error that names the rows.
    #[default]
    Refuse,
    /// Leave those rows out. [`BoundData::notes`] says how many there were.
    Drop,
}

/// Values by name, from any mix of Stan JSON files, tables, and single values.
///
/// Single values take precedence over files. Two files that disagree about a variable are an
/// error, and whatever a file holds beyond the model's needs is ignored.
#[derive(Clone, Debug, Default)]
pub struct Data {
    given: BTreeMap<String, Given>,
    json_files: Vec<JsonFile>,
    tables: Vec<Table>,
    missing: Missing,
    /// The labels of values that were coded from text before they came here.
    labels: BTreeMap<String, Vec<String>>,
}

/// The same values and labels, to bind again.
impl From<&BoundData> for Data {
    fn from(bound: &BoundData) -> Self {
        let mut data = Self {
            labels: bound.labels.clone(),
            ..Self::default()
        };
        for (name, array) in bound.iter() {
            data.insert(name, array.clone());
        }
        data
    }
}

/// A value that came from no file.
#[derive(Clone, Debug)]
struct Given {
    array: Array,
    /// Whether it was typed as `NAME=VALUE`, where a name that nothing uses is a slip.
    typed: bool,
}

impl Given {
    fn source(&self) -> &'static str {
        if self.typed { "--set" } else { "the data" }
    }
}

/// Where a file's bytes are.
#[derive(Clone, Debug)]
enum Content {
    File(PathBuf),
    Memory(Arc<[u8]>),
}

const GIGABYTE: u64 = 1_000_000_000;
/// The largest file, which holds some billions of numbers.
const MAX_FILE_BYTES: u64 = 32 * GIGABYTE;
/// A pipe is held in memory, and may never end.
const MAX_PIPE_BYTES: u64 = GIGABYTE;

impl Content {
    fn at(path: &Path) -> Result<Self, DataFault> {
        let too_large = |limit: u64, kind| DataFault::TooLarge {
            gigabytes: limit / GIGABYTE,
            kind,
        };
        let metadata = fs::metadata(path).map_err(DataFault::Unreadable)?;
        if metadata.is_file() {
            return match metadata.len() {
                ..MAX_FILE_BYTES => Ok(Self::File(path.to_owned())),
                _ => Err(too_large(MAX_FILE_BYTES, "file")),
            };
        }
        // A pipe can be read only once.
        let mut bytes = Vec::new();
        (File::open(path).and_then(|pipe| pipe.take(MAX_PIPE_BYTES).read_to_end(&mut bytes)))
            .map_err(DataFault::Unreadable)?;
        match bytes.len() as u64 {
            ..MAX_PIPE_BYTES => Ok(Self::Memory(bytes.into())),
            _ => Err(too_large(MAX_PIPE_BYTES, "pipe")),
        }
    }

    fn open(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(match self {
            Self::File(path) => Box::new(File::open(path)?),
            Self::Memory(bytes) => Box::new(&bytes[..]),
        })
    }
}

/// Enough of a file's start to get past leading white space.
const SNIFFED_BYTES: u64 = 1024;

impl Data {
    /// No data.
    pub fn new() -> Self {
        Self::default()
    }

    /// The data in one file. See [`Data::read`].
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, DataError> {
        let mut data = Self::new();
        data.read(path)?;
        Ok(data)
    }

    /// Adds a file: Stan JSON if it is named `.json` or starts with `{`, and otherwise a table.
    ///
    /// A table's rows are read by [`Data::bind`], so that only the columns in use take memory.
    pub fn read(&mut self, path: impl AsRef<Path>) -> Result<&mut Self, DataError> {
        let path = path.as_ref();
        let name = path.display().to_string();
        match Content::at(path) {
            Ok(content) => self.add(name, content),
            Err(fault) => Err(Place::new(name).error(fault)),
        }
    }

    /// Adds the contents of a file that is already in memory. Messages call it `name`.
    pub fn read_bytes(
        &mut self,
        name: impl Into<String>,
        bytes: impl Into<Vec<u8>>,
    ) -> Result<&mut Self, DataError> {
        self.add(name.into(), Content::Memory(bytes.into().into()))
    }

    fn add(&mut self, name: String, content: Content) -> Result<&mut Self, DataError> {
        let fail = |fault| Place::new(&name).error(fault);
        let unreadable = |error| fail(DataFault::Unreadable(error));
        let reader = text::decoded(content.open().map_err(unreadable)?);
        let mut bytes = Vec::new();
        (reader.take(SNIFFED_BYTES).read_to_end(&mut bytes)).map_err(unreadable)?;
        let extension = Path::new(&name).extension().unwrap_or_default();
        let is_named = |wanted: &str| extension.eq_ignore_ascii_case(wanted);

        if bytes.contains(&0) {
            return Err(fail(DataFault::NotText));
        } else if bytes.trim_ascii().is_empty() && bytes.len() < SNIFFED_BYTES as usize {
            return Err(fail(DataFault::Empty));
        } else if bytes.trim_ascii_start().starts_with(b"```") {
            return Err(fail(DataFault::Fenced));
        } else if is_named("r") || is_named("rdump") {
            return Err(fail(DataFault::RDump));
        } else if is_named("json") || bytes.trim_ascii_start().starts_with(b"{") {
            self.json_files.push(JsonFile::read(name, &content)?);
        } else {
            self.tables.push(Table { name, content });
        }
        Ok(self)
    }

    /// Sets one variable from text such as `N=10` or `y=[1.5,2]`.
    ///
    /// [`Data::bind`] refuses a name set this way that the model does not declare.
    pub fn assign(&mut self, assignment: &str) -> Result<&mut Self, DataError> {
        let place = || Place::new(format!("--set {}", text::excerpt(assignment)));
        let (name, array) = (assignment.split_once('='))
            .and_then(|(name, value)| Some((name.trim(), json::parse_value(value)?)))
            .filter(|(name, _)| !name.is_empty())
            .ok_or_else(|| place().error(DataFault::Assignment))?;
        let given = Given { array, typed: true };
        self.given.insert(name.to_owned(), given);
        Ok(self)
    }

    /// Sets one variable from a number, a list of numbers or an [`Array`].
    pub fn insert(&mut self, name: impl Into<String>, value: impl Into<Array>) -> &mut Self {
        let (array, typed) = (value.into(), false);
        self.given.insert(name.into(), Given { array, typed });
        self
    }

    /// Chooses what happens to a table's rows that lack a value.
    pub fn on_missing(&mut self, missing: Missing) -> &mut Self {
        self.missing = missing;
        self
    }

    /// Finds the declared variables: reads the columns that they name, codes text as integers,
    /// and fills in the sizes that the tables imply.
    ///
    /// A variable that is absent is reported only when [`BoundData::get`] asks for it, since it
    /// may turn out to have no elements.
    pub fn bind(&self, declarations: &[Declaration]) -> Result<BoundData, DataError> {
        bind::bind(self, declarations, None)
    }

    /// Reads lists of numbers by name, such as a table's columns, for a model written in Rust.
    pub fn columns<const N: usize>(&self, names: [&str; N]) -> Result<[Vec<f64>; N], DataError> {
        let declarations = names.map(|name| Declaration::new(name, Kind::Real, [Extent::Other]));
        let bound = self.bind(&declarations)?;
        let mut columns = [const { Vec::new() }; N];
        for (column, name) in columns.iter_mut().zip(names) {
            let length = bound.array(name).map_or(1, |array| array.values().len());
            *column = bound.get(name, &[length])?.to_vec();
        }
        Ok(columns)
    }
}

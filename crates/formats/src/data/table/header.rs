//! Finds a table's header and separator, and the columns that belong to a variable.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::io::{BufRead, BufReader};

use super::{Records, Table, cell};
use crate::data::{DataError, DataFault, Declaration};
use crate::text;

/// Titles and export notes above a header are far shorter than this many lines.
const SEARCHED_LINES: usize = 50;

/// In order of preference. A table of one column fits them all, and a tab leaves its commas alone.
const SEPARATORS: [u8; 4] = *b"\t,;|";

/// The row that names a table's columns.
#[derive(Debug)]
pub(in crate::data) struct Header {
    pub names: Vec<String>,
    pub(super) line: u64,
    pub(super) separator: u8,
    /// The number of columns up to the last one with a name.
    pub(super) named_width: usize,
}

/// How closely a column's name must agree with a variable's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::data) enum Match {
    Exact,
    AnyCase,
}

impl Match {
    fn holds(self, column: &str, variable: &str) -> bool {
        match self {
            Self::Exact => column == variable,
            Self::AnyCase => column.eq_ignore_ascii_case(variable),
        }
    }
}

impl Header {
    /// Picks the row and separator that name the most declared variables, so that a title or
    /// notes above the table do no harm. Ties go to the widest row, then to the first.
    pub fn find(table: &Table, declarations: &[Declaration]) -> Result<Self, DataError> {
        let mut text = BufReader::new(table.text()?);
        let mut start = Vec::new();
        for _ in 0..SEARCHED_LINES {
            (text.read_until(b'\n', &mut start)).map_err(|error| table.unreadable(error))?;
        }
        let wanted = Wanted::new(declarations);
        let candidates = SEPARATORS.map(|separator| Self::candidates(&start, separator));
        (candidates.into_iter().flatten())
            .min_by_key(|row| Reverse((wanted.count_in(row), row.named_width, Reverse(row.line))))
            .ok_or_else(|| table.place().error(DataFault::Empty))
    }

    fn candidates(text: &[u8], separator: u8) -> Vec<Self> {
        let mut records = Records::new(text, separator);
        let mut rows = Vec::new();
        while let Ok(Some(line)) = records.advance() {
            let name = |raw| String::from_utf8_lossy(cell::trim(raw)).into_owned();
            let names: Vec<String> = records.record.iter().map(name).collect();
            let last_named = names.iter().rposition(|name| !name.is_empty());
            rows.push(Self {
                named_width: last_named.map_or(0, |position| position + 1),
                names,
                line,
                separator,
            });
        }
        rows
    }

    /// The positions of the columns that hold `declaration`, among those that are `free`.
    ///
    /// That is the column of its name, or for a matrix `X` the columns `X1`, `X2` and so on.
    pub fn fields(
        &self,
        declaration: &Declaration,
        rule: Match,
        free: impl Fn(usize) -> bool,
    ) -> Result<Vec<usize>, DataFault> {
        let name = &declaration.name;
        let named: Vec<usize> = (0..self.names.len())
            .filter(|&field| rule.holds(&self.names[field], name) && free(field))
            .collect();
        match (declaration.sizes.len(), named.len()) {
            (3.., _) => Ok(Vec::new()),
            (_, 2..) => Err(DataFault::Duplicate {
                name: name.clone(),
                other: "another column of this table".to_owned(),
            }),
            (2, 0) => self.numbered_fields(name, rule),
            _ => Ok(named),
        }
    }

    fn numbered_fields(&self, name: &str, rule: Match) -> Result<Vec<usize>, DataFault> {
        let mut numbered: Vec<(usize, usize)> = (self.names.iter().enumerate())
            .filter_map(|(field, column)| {
                let (stem, number) = split_number(column)?;
                rule.holds(stem, name).then_some((number, field))
            })
            .collect();
        numbered.sort_unstable();
        let first = numbered.first().map_or(1, |&(number, _)| number.min(1));
        let fields = numbered.iter().map(|&(_, field)| field);
        if (numbered.iter().zip(first..)).all(|(&(number, _), expected)| number == expected) {
            return Ok(fields.collect());
        }
        Err(DataFault::ColumnNumbers {
            name: name.to_owned(),
            columns: text::listing(fields.map(|field| &self.names[field]), numbered.len()),
        })
    }
}

/// Splits `X3`, `X.3`, `X_3` or `X[3]` into `X` and 3.
fn split_number(column: &str) -> Option<(&str, usize)> {
    let column = column.strip_suffix(']').unwrap_or(column);
    let stem = column.trim_end_matches(|c: char| c.is_ascii_digit());
    let number = column[stem.len()..].parse().ok()?;
    Some((stem.strip_suffix(['.', '_', '[']).unwrap_or(stem), number))
}

/// The declared names in lower case.
struct Wanted {
    all: HashSet<String>,
    matrices: HashSet<String>,
}

impl Wanted {
    fn new(declarations: &[Declaration]) -> Self {
        let lowered = |declaration: &Declaration| declaration.name.to_ascii_lowercase();
        let is_matrix = |declaration: &&Declaration| declaration.sizes.len() == 2;
        Self {
            all: declarations.iter().map(lowered).collect(),
            matrices: declarations.iter().filter(is_matrix).map(lowered).collect(),
        }
    }

    /// Counts each name once, since a row of data may repeat a label such as `y` or `n`.
    fn count_in(&self, row: &Header) -> usize {
        let is_wanted = |name: &String| {
            self.all.contains(name)
                || split_number(name).is_some_and(|(stem, _)| self.matrices.contains(stem))
        };
        let names = row.names.iter().map(|name| name.to_ascii_lowercase());
        names.filter(is_wanted).collect::<HashSet<_>>().len()
    }
}

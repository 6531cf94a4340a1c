//! What can be wrong with data, and where.

use std::{fmt, io};

use thiserror::Error;

/// Where a value came from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// The file's name, or how the value was given.
    pub source: String,
    /// The line in that file, counted from 1.
    pub line: Option<u64>,
    /// The column or the element, in words.
    pub part: Option<String>,
}

impl Place {
    pub(crate) fn new(source: impl Into<String>) -> Self {
        let source = source.into();
        Self {
            source,
            ..Self::default()
        }
    }

    pub(crate) fn line(self, line: u64) -> Self {
        let line = Some(line);
        Self { line, ..self }
    }

    pub(crate) fn column(self, name: &str) -> Self {
        let part = Some(format!("column `{name}`"));
        Self { part, ..self }
    }

    pub(crate) fn element(self, name: &str) -> Self {
        let part = Some(format!("`{name}`"));
        Self { part, ..self }
    }

    pub(crate) fn error(self, fault: DataFault) -> DataError {
        let fault = Box::new(fault);
        DataError { place: self, fault }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.source)?;
        if let Some(line) = self.line {
            write!(formatter, ", line {line}")?;
        }
        if let Some(part) = &self.part {
            write!(formatter, ", {part}")?;
        }
        Ok(())
    }
}

/// Data that cannot be used: the place and the cause.
#[derive(Debug, Error)]
#[error("{place}: {fault}")]
pub struct DataError {
    /// Where the fault is.
    pub place: Place,
    /// What is wrong there.
    pub fault: Box<DataFault>,
}

/// The cause of a [`DataError`]. Each message ends with the way out, and its fields are the
/// parts of that message.
#[derive(Debug, Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum DataFault {
    #[error("cannot be read: {0}")]
    Unreadable(io::Error),
    #[error(
        "a {kind} must hold less than {gigabytes} GB; give a file of only the columns that the model uses"
    )]
    TooLarge { gigabytes: u64, kind: &'static str },
    #[error("the file is empty")]
    Empty,
    #[error("this is not plain UTF-8 text; save the file as \"CSV UTF-8\", or as JSON in UTF-8")]
    NotText,
    #[error("the data are inside a Markdown code block; delete the lines that start with ```")]
    Fenced,
    #[error("R's dump format is not read; write the data with cmdstanr::write_stan_json()")]
    RDump,
    #[error("not valid JSON data: {0}")]
    Syntax(String),
    #[error("expected NAME=VALUE with a number or an array, such as N=10 or y=[1.5,2]")]
    Assignment,
    #[error("the model's data has no `{name}`{hint}")]
    Undeclared { name: String, hint: String },
    #[error("no value for `{name}`{hint}")]
    Absent { name: String, hint: String },
    #[error("`{name}` is also given in {other}; keep one of the two")]
    Duplicate { name: String, other: String },
    #[error("the model declares {declared}, but the data has {found}{hint}")]
    Shape {
        declared: String,
        found: String,
        hint: &'static str,
    },
    #[error("the array is not rectangular: this element differs in shape from those before it")]
    Ragged,
    #[error("`{text}` is not a number{hint}")]
    NotNumber { text: String, hint: &'static str },
    #[error("{0} is not a whole number, but the model declares an int")]
    NotWhole(f64),
    #[error("{0} is beyond the range of an int (2147483647 either way); declare it real")]
    IntegerRange(f64),
    #[error("the table has a header but no rows")]
    NoRows,
    #[error("every row lacks a value that the model uses, so none is left")]
    AllDropped,
    #[error(
        "the header has {expected} cells, but this row has {found}; \
         put quotes round any cell that holds the separator, and delete notes below the table"
    )]
    RowLength { found: usize, expected: usize },
    #[error("a quotation mark opens in this row and never closes")]
    OpenQuote,
    #[error("the last row is labelled `{0}`, so it looks like a total; delete or rename it")]
    TotalRow(String),
    #[error("the columns of `{name}` must be numbered with no gaps or repeats, but are {columns}")]
    ColumnNumbers { name: String, columns: String },
    #[error(
        "the value is {given}, but {reason} is {labels}, so the codes would not mean what the \
         model takes them to; leave the value out, or number the groups yourself"
    )]
    LabelCount {
        given: f64,
        reason: String,
        labels: usize,
    },
    #[error("the model declares one number, but the rows of this column differ")]
    NotConstant,
    #[error(
        "empty or NA cells in columns that the model uses: {cells}; \
         fill them in, or drop those rows with --missing drop"
    )]
    MissingCells { cells: String },
    #[error(
        "dropping rows would misalign `{other}`, which depends on `{size}` too but is not in \
         this table; put it in the table, or fill in the missing cells"
    )]
    DropMisaligns { size: String, other: String },
    #[error(
        "the mark in `{0}` could be a decimal mark or a thousands separator; \
         save the table with decimal points, no thousands separators, and commas between cells"
    )]
    AmbiguousMark(String),
    #[error(
        "`{comma}` has a comma, but `{point}` on line {point_line} has a point; \
         use one decimal mark and no thousands separators"
    )]
    MixedMarks {
        comma: String,
        point: String,
        point_line: u64,
    },
    #[error(
        "the labels \"{label}\" and \"{other}\" ({other_place}) differ only by case or spaces, \
         or by some mark as slight; spell them alike, or make them clearly different"
    )]
    SimilarLabels {
        label: String,
        other: String,
        other_place: Place,
    },
    #[error(
        "the original data have no label \"{label}\", so nothing was fitted for it; use one of \
         {known}, or draw a new group's effect in the generated quantities"
    )]
    UnseenLabel { label: String, known: String },
    #[error(
        "\"{label}\" is text, but the original data have no labels for this column; give the \
         numbers that the fit used"
    )]
    NoLabels { label: String },
    #[error(
        "its size `{size}` is also that of the parameter `{parameter}`, so new entries would need \
         parameters that were never fitted; draw those in the generated quantities"
    )]
    ParameterRows { size: String, parameter: String },
    #[error(
        "it differs from the original, but has no size that could count new rows; declare its \
         size with a variable such as `N`"
    )]
    NoRowSize,
    #[error("two of its sizes would count the new rows; change only one of them")]
    TwoRowSizes,
    #[error("it would have no rows; give at least one")]
    NoNewRows,
}

//! Reads the columns that a model uses from a CSV or TSV file, in one pass.

mod cell;
mod column;
mod header;

use std::io::{self, Read};

use csv::ByteRecord;

pub(super) use column::{Column, Contents};
pub(super) use header::{Header, Match};

use super::{Content, DataError, DataFault, Missing, Place};
use crate::text;
use cell::Marks;

/// Large enough that system calls do not show in a profile.
const READ_BUFFER: usize = 1 << 16;

/// Appended to every table: a cell that ends with it was inside an open quotation.
const END: &[u8] = b"\n\n\n";

/// First cells that mark a row as a spreadsheet's total.
const TOTAL_WORDS: [&str; 4] = ["total", "totals", "grand total", "sum"];

/// A table that has not been read yet.
#[derive(Clone, Debug)]
pub(super) struct Table {
    pub name: String,
    pub content: Content,
}

/// Which rows of a table were kept.
#[derive(Debug, Default)]
pub(super) struct Rows {
    /// The line of each kept row.
    pub lines: Vec<u64>,
    /// The lines of the rows that lacked a value.
    pub dropped: Vec<u64>,
}

/// The rows of a table that have any content, with their line numbers.
struct Records<R> {
    reader: csv::Reader<io::Chain<R, &'static [u8]>>,
    record: ByteRecord,
}

impl<R: Read> Records<R> {
    fn new(text: R, separator: u8) -> Self {
        let reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .terminator(csv::Terminator::Any(b'\n'))
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(READ_BUFFER)
            .from_reader(text.chain(END));
        let record = ByteRecord::new();
        Self { reader, record }
    }

    /// Moves to the next row and returns the line on which it starts.
    fn advance(&mut self) -> io::Result<Option<u64>> {
        while self.reader.read_byte_record(&mut self.record)? {
            // A lone `""` is how a table of one column spells a missing value.
            let is_lone_quotes = self.record.len() == 1 && self.record[0].is_empty();
            if is_lone_quotes || self.record.iter().any(|raw| !cell::trim(raw).is_empty()) {
                return Ok(Some(self.start_line()));
            }
        }
        Ok(None)
    }

    fn start_line(&self) -> u64 {
        let (bytes, next_line) = (self.record.as_slice(), self.reader.position().line());
        if !bytes.contains(&b'\n') {
            return next_line - 1;
        }
        let inside = bytes.iter().filter(|&&byte| byte == b'\n').count() as u64;
        next_line - inside - u64::from(!bytes.ends_with(END))
    }
}

impl Table {
    pub fn place(&self) -> Place {
        Place::new(&self.name)
    }

    fn unreadable(&self, error: io::Error) -> DataError {
        self.place().error(DataFault::Unreadable(error))
    }

    fn text(&self) -> Result<impl Read, DataError> {
        let bytes = self.content.open();
        Ok(text::decoded(
            bytes.map_err(|error| self.unreadable(error))?,
        ))
    }

    /// Takes their names from the columns of `header` that have rows, but a value in none.
    pub fn forget_blank_columns(&self, header: &mut Header) -> Result<(), DataError> {
        let mut records = Records::new(self.text()?, header.separator);
        let mut blank: Option<Vec<usize>> = None;
        while let Some(line) = records.advance().map_err(|error| self.unreadable(error))? {
            if line > header.line {
                let blank = blank.get_or_insert_with(|| (0..header.names.len()).collect());
                blank.retain(|&field| records.record.get(field).is_none_or(cell::is_missing));
            }
        }
        (blank.into_iter().flatten()).for_each(|field| header.names[field].clear());
        Ok(())
    }

    /// Fills `columns` from the rows below `header`.
    pub fn read(
        &self,
        header: &Header,
        columns: &mut [Column],
        missing: Missing,
    ) -> Result<Rows, DataError> {
        let mut records = Records::new(self.text()?, header.separator);
        let mut body = Body {
            table: self,
            header,
            columns,
            rows: Rows::default(),
            marks: Marks::default(),
            missing_cells: Vec::new(),
            totals: Vec::new(),
        };
        while let Some(line) = records.advance().map_err(|error| self.unreadable(error))? {
            if line > header.line {
                body.add_row(&records.record, line)?;
            }
        }
        body.finish(missing)
    }
}

/// The state of reading the rows below a header.
struct Body<'a, 'd> {
    table: &'a Table,
    header: &'a Header,
    columns: &'a mut [Column<'d>],
    rows: Rows,
    marks: Marks,
    /// The first few rows that lack a value, in words.
    missing_cells: Vec<String>,
    /// The line and label of the first two rows that are labelled like a total.
    totals: Vec<(u64, String)>,
}

impl Body<'_, '_> {
    fn add_row(&mut self, record: &ByteRecord, line: u64) -> Result<(), DataError> {
        let at_line = || self.table.place().line(line);
        check_cells(record, self.header).map_err(|fault| at_line().error(fault))?;
        self.note_total(record, line);

        let mut fields = self.columns.iter().flat_map(|column| &column.fields);
        if let Some(&field) = fields.find(|&&field| cell::is_missing(&record[field])) {
            if self.missing_cells.len() < text::LISTED_ITEMS {
                let name = &self.header.names[field];
                self.missing_cells.push(format!("line {line} (`{name}`)"));
            }
            self.rows.dropped.push(line);
            return Ok(());
        }
        for column in self.columns.iter_mut() {
            (column.push(record, line, &mut self.marks)).map_err(|(field, fault)| {
                at_line().column(&self.header.names[field]).error(fault)
            })?;
        }
        self.rows.lines.push(line);
        Ok(())
    }

    fn note_total(&mut self, record: &ByteRecord, line: u64) {
        let first = record.iter().map(cell::trim).find(|cell| !cell.is_empty());
        let label = first.unwrap_or_default();
        let word = label.strip_suffix(b":").unwrap_or(label);
        let is_word = |total: &&str| word.eq_ignore_ascii_case(total.as_bytes());
        if self.totals.len() < 2 && TOTAL_WORDS.iter().any(is_word) {
            self.totals.push((line, cell::shown(label)));
        }
    }

    fn finish(self, missing: Missing) -> Result<Rows, DataError> {
        let place = self.table.place();
        let last_line = self.rows.lines.last().max(self.rows.dropped.last());
        // A word that labels other rows too is an ordinary label.
        if let [(line, label)] = &self.totals[..]
            && Some(line) == last_line
        {
            return Err(place.line(*line).error(DataFault::TotalRow(label.clone())));
        }
        if missing == Missing::Refuse && !self.rows.dropped.is_empty() {
            let cells = text::listing(&self.missing_cells, self.rows.dropped.len());
            return Err(place.error(DataFault::MissingCells { cells }));
        }
        if self.rows.lines.is_empty() {
            return Err(place.error(match last_line {
                None => DataFault::NoRows,
                Some(_) => DataFault::AllDropped,
            }));
        }
        match self.marks.doubt(self.header.separator) {
            Some((line, fault)) => Err(place.line(line).error(fault)),
            None => Ok(self.rows),
        }
    }
}

/// Refuses a row whose cells cannot be lined up with the header.
fn check_cells(record: &ByteRecord, header: &Header) -> Result<(), DataFault> {
    if record.as_slice().ends_with(END) {
        return Err(DataFault::OpenQuote);
    }
    let mut beyond = (header.names.len()..record.len()).map(|field| cell::trim(&record[field]));
    if record.len() < header.named_width || beyond.any(|cell| !cell.is_empty()) {
        let (found, expected) = (record.len(), header.named_width);
        return Err(DataFault::RowLength { found, expected });
    }
    Ok(())
}

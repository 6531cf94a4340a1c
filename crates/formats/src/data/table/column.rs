//! Collects the cells of one variable, and decides whether they are numbers or labels.

use std::collections::HashMap;

use csv::ByteRecord;

use super::cell::{self, Marks};
use crate::Array;
use crate::data::labels::{Label, TextColumn};
use crate::data::{DataError, DataFault, Declaration, Extent, Kind, Place};

/// The cells read so far for one variable.
pub(in crate::data) struct Column<'d> {
    pub declaration: &'d Declaration,
    /// Its position in each row: one field, or several for a matrix.
    pub fields: Vec<usize>,
    store: Store,
}

enum Store {
    Numbers(Vec<f64>),
    /// An array of int, which may turn out to hold labels.
    Undecided(Undecided),
}

/// What a column turned out to hold.
pub(in crate::data) enum Contents {
    Numbers(Array),
    Text(TextColumn),
}

#[derive(Default)]
struct Undecided {
    cells: Vec<Cell>,
    /// Each distinct cell that is not a plain integer, with its position in `words`.
    positions: HashMap<String, u32>,
    words: Vec<Word>,
}

#[derive(Clone, Copy)]
enum Cell {
    Integer(i32),
    Word(u32),
}

struct Word {
    label: Label,
    number: Option<f64>,
}

impl<'d> Column<'d> {
    pub fn new(declaration: &'d Declaration, fields: Vec<usize>) -> Self {
        let store = match (declaration.kind, declaration.sizes.len()) {
            (Kind::Int, 1) => Store::Undecided(Undecided::default()),
            _ => Store::Numbers(Vec::new()),
        };
        Self {
            declaration,
            fields,
            store,
        }
    }

    /// Takes this variable's cells from a row. An error comes with the field at fault.
    pub(super) fn push(
        &mut self,
        record: &ByteRecord,
        line: u64,
        marks: &mut Marks,
    ) -> Result<(), (usize, DataFault)> {
        for &field in &self.fields {
            let raw = &record[field];
            if let Store::Numbers(values) = &mut self.store
                && let Some(value) = marks.plain_number(raw)
            {
                values.push(value);
                continue;
            }
            let text = str::from_utf8(cell::trim(raw)).map_err(|_| (field, DataFault::NotText))?;
            match &mut self.store {
                Store::Numbers(values) => {
                    let not_number = || (field, cell::not_number(text));
                    values.push(cell::number(text).ok_or_else(not_number)?);
                    marks.observe(text, line);
                }
                Store::Undecided(column) => column.push(raw, text, line, marks),
            }
        }
        Ok(())
    }

    /// `place` names the table and the column, and `lines` holds the line of each row. If it
    /// `is_text`, cells that look like numbers are labels too.
    pub fn finish(
        self,
        place: &Place,
        lines: &[u64],
        is_text: bool,
    ) -> Result<Contents, DataError> {
        let values = match self.store {
            Store::Numbers(values) => values,
            Store::Undecided(column) if is_text => {
                return Ok(Contents::Text(column.into_text(lines)));
            }
            Store::Undecided(column) => return column.finish(self.declaration, place, lines),
        };
        let shape = [lines.len(), self.fields.len()][..self.declaration.sizes.len()].to_vec();
        if !shape.is_empty() {
            return Ok(Contents::Numbers(Array::shaped(shape, values)));
        }
        match values.iter().position(|&value| value != values[0]) {
            None => Ok(Contents::Numbers(values[0].into())),
            Some(row) => Err(place.clone().line(lines[row]).error(DataFault::NotConstant)),
        }
    }
}

impl Undecided {
    fn push(&mut self, raw: &[u8], text: &str, line: u64, marks: &mut Marks) {
        // Only an integer whose spelling can be recovered skips the dictionary.
        let is_plain = text == "0" || !text.starts_with(['0', '+', '-']);
        if let (true, Ok(integer)) = (is_plain, text.parse()) {
            return self.cells.push(Cell::Integer(integer));
        }
        let raw = String::from_utf8_lossy(raw);
        let position = self.positions.get(&*raw).copied().unwrap_or_else(|| {
            let number = cell::number(text);
            if number.is_some() {
                marks.observe(text, line);
            }
            let position = self.words.len() as u32;
            let label = Label::new(text, &raw, line);
            self.words.push(Word { label, number });
            self.positions.insert(raw.into_owned(), position);
            position
        });
        self.cells.push(Cell::Word(position));
    }

    fn number(&self, cell: Cell) -> Option<f64> {
        match cell {
            Cell::Integer(integer) => Some(integer.into()),
            Cell::Word(position) => self.words[position as usize].number,
        }
    }

    fn finish(
        self,
        declaration: &Declaration,
        place: &Place,
        lines: &[u64],
    ) -> Result<Contents, DataError> {
        let Some(first_text) = self.words.iter().find(|word| word.number.is_none()) else {
            return Ok(self.finish_numbers(declaration, lines));
        };
        match self.objection(declaration) {
            None => Ok(Contents::Text(self.into_text(lines))),
            Some(hint) => {
                let Label { text, line, .. } = &first_text.label;
                let text = crate::text::excerpt(text);
                let fault = DataFault::NotNumber { text, hint };
                Err(place.clone().line(*line).error(fault))
            }
        }
    }

    /// `TRUE` and `FALSE` are 1 and 0, unless the model uses them as groups counted from 1.
    fn finish_numbers(self, declaration: &Declaration, lines: &[u64]) -> Contents {
        let is_boolean = |word: &Word| cell::boolean(&word.label.text).is_some();
        if declaration.starts_at_one() && self.words.iter().any(is_boolean) {
            return Contents::Text(self.into_text(lines));
        }
        let values: Vec<f64> = self.cells.iter().flat_map(|&c| self.number(c)).collect();
        Contents::Numbers(values.into())
    }

    /// Why coding this column as labels would more likely hide a mistake than help.
    fn objection(&self, declaration: &Declaration) -> Option<&'static str> {
        let numbers = self.cells.iter().flat_map(|&c| self.number(c)).count();
        let looks_numeric = |word: &Word| {
            let text = (word.label.text).trim_start_matches(|c: char| !c.is_alphanumeric());
            text.starts_with(char::is_numeric)
        };
        if 2 * numbers >= self.cells.len() {
            Some(", unlike most of its column; correct the cell, or use text for every label")
        } else if declaration.is_index() {
            None
        } else if matches!(declaration.lower, Some(Extent::Literal(..=0))) {
            Some(
                ", and labels are coded from 1; write the column as numbers (or as TRUE and \
                 FALSE), or declare it int<lower=1, upper=J> if it names groups",
            )
        } else if self.words.iter().any(looks_numeric) {
            Some(
                "; write plain digits, with no thousands separators or units, \
                 or declare it int<lower=1, upper=J> if it names groups",
            )
        } else {
            None
        }
    }

    fn into_text(self, lines: &[u64]) -> TextColumn {
        let mut labels: Vec<Label> = self.words.into_iter().map(|word| word.label).collect();
        let mut integers = HashMap::new();
        let position = |(&cell, &line)| match cell {
            Cell::Word(position) => position,
            Cell::Integer(integer) => *integers.entry(integer).or_insert_with(|| {
                let text = integer.to_string();
                labels.push(Label::new(&text, &text, line));
                labels.len() as u32 - 1
            }),
        };
        let rows = self.cells.iter().zip(lines).map(position).collect();
        TextColumn { labels, rows }
    }
}

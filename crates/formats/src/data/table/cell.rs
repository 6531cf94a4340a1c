//! What one cell of a table means: a number, a missing value or text.

use crate::data::DataFault;
use crate::text;

/// How spreadsheets, R, pandas, SQL and Stata write a missing value.
const MISSING: [&str; 9] = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "."];

/// The cell without the spaces round it, no-break spaces included.
pub(super) fn trim(raw: &[u8]) -> &[u8] {
    let is_plain = |byte: Option<&u8>| byte.is_some_and(|byte| (b'#'..=b'~').contains(byte));
    if is_plain(raw.first()) && is_plain(raw.last()) {
        return raw;
    }
    let cell = str::from_utf8(raw).map_or(raw.trim_ascii(), |text| text.trim().as_bytes());
    // A space before a quoted cell hides its quotes from the CSV parser.
    match cell {
        [b'"', inner @ .., b'"'] if !raw.starts_with(b"\"") => inner,
        _ => cell,
    }
}

pub(super) fn is_missing(raw: &[u8]) -> bool {
    if raw.last().is_some_and(u8::is_ascii_digit) {
        return false;
    }
    let cell = trim(raw);
    MISSING.iter().any(|word| word.as_bytes() == cell)
}

/// The cell as a message may quote it.
pub(super) fn shown(cell: &[u8]) -> String {
    text::excerpt(&String::from_utf8_lossy(cell))
}

pub(super) fn boolean(cell: &str) -> Option<f64> {
    let is = |word: &&str| cell.eq_ignore_ascii_case(word);
    ["false", "true"].iter().position(is).map(|bit| bit as f64)
}

/// Reads a trimmed cell as a number, taking a lone comma or point as the decimal mark.
/// [`Marks`] decides whether that reading is safe.
pub(super) fn number(cell: &str) -> Option<f64> {
    let value: f64 = match cell.parse() {
        Ok(value) => value,
        Err(_) => {
            let respelled = cell.replace(',', ".").replace('\u{2212}', "-");
            respelled.parse().ok().or_else(|| boolean(cell))?
        }
    };
    // Digits that overflow to infinity are not the number that was meant.
    (value.is_finite() || !cell.contains(|c: char| c.is_ascii_digit())).then_some(value)
}

pub(super) fn not_number(cell: &str) -> DataFault {
    let hint = match cell.contains(char::is_numeric) {
        true => "; write plain digits, with no thousands separators, units or notes",
        false => "; only an array of int can take a column of text",
    };
    let text = text::excerpt(cell);
    DataFault::NotNumber { text, hint }
}

/// The points and commas seen in a table's numbers.
#[derive(Default)]
pub(super) struct Marks {
    point: Sightings,
    comma: Sightings,
}

#[derive(Default)]
struct Sightings {
    /// The line and text of the first number with this mark.
    first: Option<(u64, String)>,
    /// Whether some number rules out that the mark separates thousands.
    is_decimal: bool,
}

impl Sightings {
    fn observe(&mut self, cell: &str, mark: char, line: u64) {
        if self.is_decimal {
            return;
        }
        if let Some((whole, fraction)) = cell.split_once(mark) {
            self.first.get_or_insert_with(|| (line, cell.to_owned()));
            let whole = whole.trim_start_matches(['-', '+', '\u{2212}']);
            let could_group = (1..=3).contains(&whole.len())
                && !whole.starts_with('0')
                && fraction.len() == 3
                && fraction.bytes().all(|byte| byte.is_ascii_digit());
            self.is_decimal = !could_group;
        }
    }

    fn ambiguity(self) -> Option<(u64, DataFault)> {
        let (line, cell) = self.first.filter(|_| !self.is_decimal)?;
        Some((line, DataFault::AmbiguousMark(cell)))
    }
}

impl Marks {
    /// The value of a cell that needs no trimming and can tell nothing new, as nearly all are.
    pub fn plain_number(&self, raw: &[u8]) -> Option<f64> {
        let value: f64 = fast_float2::parse(raw).ok()?;
        (value.is_finite() && (self.point.is_decimal || !raw.contains(&b'.'))).then_some(value)
    }

    pub fn observe(&mut self, cell: &str, line: u64) {
        self.point.observe(cell, '.', line);
        if cell.as_bytes().contains(&b',') {
            self.comma.observe(cell, ',', line);
        }
    }

    /// Why the marks might not all be decimal marks, and the line that shows it.
    ///
    /// Semicolons between cells imply decimal commas, and any other separator decimal points.
    /// The other mark is taken only where a number such as `0,5` leaves no other reading.
    pub fn doubt(self, separator: u8) -> Option<(u64, DataFault)> {
        if let (Some((point_line, point)), Some((line, comma))) =
            (self.point.first.clone(), self.comma.first.clone())
        {
            let fault = DataFault::MixedMarks {
                comma,
                point,
                point_line,
            };
            return Some((line, fault));
        }
        match separator {
            b';' => self.point.ambiguity(),
            _ => self.comma.ambiguity(),
        }
    }
}

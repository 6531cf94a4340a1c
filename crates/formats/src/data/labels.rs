//! Codes columns of text as integers from 1, in the sorted order of their labels.

use std::collections::{BTreeSet, HashMap};

use unicode_normalization::UnicodeNormalization;

use super::{DataError, DataFault, Place};
use crate::text::{excerpt, listing};

/// One spelling of a label in a column.
pub(super) struct Label {
    /// Without the spaces round it, and with accents composed, as they look the same either way.
    pub text: String,
    /// As the file has it.
    raw: String,
    /// Where it first appears.
    pub line: u64,
}

impl Label {
    pub fn new(trimmed: &str, raw: &str, line: u64) -> Self {
        let (text, raw) = (trimmed.nfc().collect(), raw.nfc().collect());
        Self { text, raw, line }
    }

    /// What is left when case, spaces, the width of letters and a final point are disregarded.
    fn skeleton(&self) -> String {
        let is_visible = |c: &char| !c.is_whitespace() && !matches!(c, '\u{200b}' | '\u{feff}');
        let visible = self.text.trim_end_matches('.').nfkc().filter(is_visible);
        visible.flat_map(char::to_lowercase).collect()
    }
}

/// A column of text.
pub(super) struct TextColumn {
    pub labels: Vec<Label>,
    /// The position in `labels` of each row's label.
    pub rows: Vec<u32>,
}

impl TextColumn {
    /// The code of each row among `levels`, which must hold all of this column's labels.
    pub fn codes(&self, levels: &[String]) -> Vec<f64> {
        let code = |label: &Label| (levels.partition_point(|level| *level < label.text) + 1) as f64;
        let codes: Vec<f64> = self.labels.iter().map(code).collect();
        self.rows.iter().map(|&row| codes[row as usize]).collect()
    }
}

/// The sorted labels of columns that share one set of codes, such as home and away teams.
pub(super) fn levels(columns: &[(&Place, &TextColumn)]) -> Result<Vec<String>, DataError> {
    let mut seen: HashMap<String, (&Place, &Label)> = HashMap::new();
    for &(place, column) in columns {
        for label in &column.labels {
            let first = seen.entry(label.skeleton()).or_insert((place, label));
            let (other_place, other) = std::mem::replace(first, (place, label));
            // Columns may be padded differently, but within a column padding is a second spelling.
            if label.text != other.text || (place == other_place && label.raw != other.raw) {
                let fault = DataFault::SimilarLabels {
                    label: excerpt(&label.raw),
                    other: excerpt(&other.raw),
                    other_place: other_place.clone().line(other.line),
                };
                return Err(place.clone().line(label.line).error(fault));
            }
        }
    }
    let sorted: BTreeSet<&String> = seen.values().map(|(_, label)| &label.text).collect();
    Ok(sorted.into_iter().cloned().collect())
}

/// Refuses the first label of a column that is none of the sorted `levels`.
pub(super) fn check_known(
    place: &Place,
    column: &TextColumn,
    levels: &[String],
) -> Result<(), DataError> {
    let unseen = (column.labels.iter()).filter(|label| levels.binary_search(&label.text).is_err());
    let Some(Label { text, line, .. }) = unseen.min_by_key(|label| label.line) else {
        return Ok(());
    };
    let label = excerpt(text);
    let known = listing(levels.iter().map(|level| excerpt(level)), levels.len());
    Err(place.clone().line(*line).error(match levels {
        [] => DataFault::NoLabels { label },
        _ => DataFault::UnseenLabel { label, known },
    }))
}

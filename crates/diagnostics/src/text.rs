//! Numbers, tables and sentences, as every printed result has them.

use std::fmt::Display;

use unicode_width::UnicodeWidthStr;

pub use crate::digits::{Precision, percent, printable};

/// Paragraphs wrap at this column, which fits beneath the summary's table.
const TEXT_WIDTH: usize = 96;
/// A list in a sentence names this many things, and counts the rest.
const MAX_LISTED: usize = 4;

/// Rows of cells as lines, with the first column aligned left and the others right.
pub fn columns(rows: &[Vec<String>]) -> String {
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for (at, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
        widths[at] = widths[at].max(printable(cell).width());
    }
    let pad = |(at, cell): (usize, &String)| {
        let cell = printable(cell);
        let padding = " ".repeat(widths[at] - cell.width());
        match at {
            0 => cell + &padding,
            _ => format!("  {padding}{cell}"),
        }
    };
    let line = |row: &Vec<String>| {
        let line: String = row.iter().enumerate().map(pad).collect();
        line.trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// `text` in lines that fit a terminal.
pub fn paragraph(text: &str) -> String {
    indented(text, 0)
}

/// The same with all lines but the first indented. Leading spaces are kept.
pub fn indented(text: &str, indent: usize) -> String {
    let mut lines = " ".repeat(text.len() - text.trim_start_matches(' ').len());
    let mut column = lines.len();
    for (index, word) in text.split_whitespace().map(printable).enumerate() {
        if index > 0 && column + 1 + word.width() > TEXT_WIDTH {
            lines += &format!("\n{:indent$}", "");
            column = indent;
        } else if index > 0 {
            lines.push(' ');
            column += 1;
        }
        column += word.width();
        lines += &word;
    }
    lines
}

/// Names in a sentence: `` `a`, `b` and `c` ``, or the first few and how many more.
pub fn list(names: &[impl Display]) -> String {
    first_few(names, |name| format!("`{name}`"))
}

/// The first few `items` in a sentence, and how many more there are.
pub(crate) fn first_few<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    up_to(MAX_LISTED, items, show)
}

fn up_to<T>(most: usize, items: &[T], show: impl Fn(&T) -> String) -> String {
    let mut parts: Vec<String> = items.iter().take(most).map(show).collect();
    if items.len() > most {
        parts.push(format!("{} more", items.len() - most));
    }
    join(&parts)
}

/// `a, b and c`.
pub(crate) fn join(parts: &[String]) -> String {
    match parts {
        [earlier @ .., last] if !earlier.is_empty() => format!("{} and {last}", earlier.join(", ")),
        _ => parts.concat(),
    }
}

/// The names that could have been meant, as a clause: `` there are `a` and `b` ``.
pub fn choices(names: &[impl Display]) -> String {
    /// Enough for all the variables of most models.
    const MOST: usize = 25;
    match names {
        [] => "there are none".into(),
        [only] => format!("the only one is `{only}`"),
        _ => format!("there are {}", up_to(MOST, names, |it| format!("`{it}`"))),
    }
}

/// A number of things: `1 chain`, `4 chains`.
pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The size of a run: `4 chains of 1000 draws`.
pub fn run_size(chains: usize, draws: usize) -> String {
    format!("{} of {}", count(chains, "chain"), count(draws, "draw"))
}

/// `value` to `digits` significant digits, with no zeros at the end of its decimals.
pub fn significant(value: f64, digits: i32) -> String {
    let text = Precision::resolving(value.abs(), digits, value).show(value);
    let (number, exponent) = text.split_at(text.find('e').unwrap_or(text.len()));
    match number.contains('.') {
        true => {
            number
                .trim_end_matches('0')
                .trim_end_matches('.')
                .to_owned()
                + exponent
        }
        false => text,
    }
}

/// An error's message with a capital and a full stop.
pub fn sentence(message: impl Display) -> String {
    let message = message.to_string();
    let mut letters = message.trim_end_matches('.').chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).chain(['.']).collect()
}

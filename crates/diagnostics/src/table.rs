//! The summary as a table of text.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use crate::digits::{Precision, UNDEFINED, percent, printable, show_ess, show_rhat};
use crate::{Role, VariableSummary};

/// A table with no more rows than this fits a screen and is shown whole.
const MAX_WHOLE_ROWS: usize = 40;
/// In a longer table, an array of more entries than this shows only its first few and its worst.
const MAX_WHOLE_ARRAY: usize = 10;
const LEADING_ENTRIES: usize = 3;
/// However many arrays and scalars there are, rows past this many appear only if among the worst.
const MAX_ROWS: usize = 60;
/// The failing rows that always appear, by R-hat and again by ESS.
const WORST_ROWS: usize = 5;
/// A highest-density set with more pieces than this shows its first and its last.
const MAX_PIECES: usize = 3;
/// Digits of the posterior spread: 4000 effective draws fix about two, and the third shows the noise.
const SPREAD_DIGITS: i32 = 3;

const COLUMNS: usize = 11;

/// Variables' statistics in aligned columns, with `!` beside those whose R-hat or ESS falls short.
///
/// A long table leaves out the middle of long arrays, but never its worst rows. `{:#}` shows all.
#[derive(Clone, Copy, Debug)]
pub struct Table<'a> {
    rows: &'a [VariableSummary],
    level: f64,
}

enum Line {
    Cells(Box<[String; COLUMNS]>, &'static str),
    Omitted(String),
}

impl<'a> Table<'a> {
    /// A table of `rows`, whose credible sets hold the share `level`.
    pub fn new(rows: &'a [VariableSummary], level: f64) -> Self {
        Self { rows, level }
    }

    /// The cells of one row, and whether its R-hat or ESS falls short.
    pub fn cells(row: &VariableSummary) -> ([String; COLUMNS], bool) {
        (cells(row), falls_short(row))
    }

    /// The title of each column.
    pub fn titles(&self) -> [String; COLUMNS] {
        let tail = (1.0 - self.level) / 2.0;
        let (lower, upper) = (percent(tail), percent(1.0 - tail));
        let hdi = format!("{} HDI", percent(self.level));
        let titles = [
            "", "mean", "mcse", "sd", &lower, "median", &upper, &hdi, "bulk ESS", "tail ESS",
            "R-hat",
        ];
        titles.map(str::to_owned)
    }

    fn lines(&self, shows_all: bool) -> Vec<Line> {
        let shown = if shows_all || self.rows.len() <= MAX_WHOLE_ROWS {
            vec![true; self.rows.len()]
        } else {
            select(self.rows)
        };
        let mut lines = vec![Line::Cells(Box::new(self.titles()), "")];
        let mut rest = self.rows;
        for run in shown.chunk_by(|a, b| a == b) {
            let (rows, after) = rest.split_at(run.len());
            if run[0] || rows.len() == 1 {
                lines.extend(rows.iter().map(line));
            } else {
                lines.push(omission(rows));
            }
            rest = after;
        }
        lines
    }
}

impl fmt::Display for Table<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = self.lines(f.alternate());
        let mut widths = [0; COLUMNS];
        for line in &lines {
            if let Line::Cells(cells, _) = line {
                for (width, cell) in widths.iter_mut().zip(cells.iter()) {
                    *width = cell.width().max(*width);
                }
            }
        }
        for (index, line) in lines.iter().enumerate() {
            if index > 0 {
                writeln!(f)?;
            }
            match line {
                Line::Omitted(text) => f.write_str(text)?,
                Line::Cells(cells, mark) => {
                    let padding = |at: usize| " ".repeat(widths[at] - cells[at].width());
                    write!(f, "{}{}", cells[0], padding(0))?;
                    for (at, cell) in cells.iter().enumerate().skip(1) {
                        write!(f, "  {}{cell}", padding(at))?;
                    }
                    f.write_str(mark)?;
                }
            }
        }
        Ok(())
    }
}

/// Which rows of a long table to show.
fn select(rows: &[VariableSummary]) -> Vec<bool> {
    let mut shown = Vec::with_capacity(rows.len());
    let mut room = MAX_ROWS;
    for array in rows.chunk_by(|a, b| array_name(a) == array_name(b)) {
        let start = shown.len();
        let is_long = array.len() > MAX_WHOLE_ARRAY;
        let leading = if is_long {
            LEADING_ENTRIES
        } else {
            array.len()
        }
        .min(room);
        shown.extend((0..array.len()).map(|at| at < leading));
        if leading > 0 {
            worst(array, 1, |_| true).for_each(|at| shown[start + at] = true);
        }
        room -= leading;
    }
    let is_parameter = |row: &VariableSummary| row.role == Role::Parameter;
    worst(rows, 1, is_parameter)
        .chain(worst(rows, WORST_ROWS, falls_short))
        .chain(worst(rows, WORST_ROWS, |row| {
            is_parameter(row) && falls_short(row)
        }))
        .for_each(|at| shown[at] = true);
    shown
}

/// Among the rows that pass `test`, the `count` worst by R-hat and the `count` worst by ESS.
fn worst(
    rows: &[VariableSummary],
    count: usize,
    test: impl Fn(&VariableSummary) -> bool,
) -> impl Iterator<Item = usize> {
    let is_candidate = |&at: &usize| rows[at].role != Role::Constant && test(&rows[at]);
    let candidates: Vec<usize> = (0..rows.len()).filter(is_candidate).collect();
    let measures: [fn(&VariableSummary) -> f64; 2] =
        [|row| -row.rhat, |row| row.convergence().least_ess()];
    measures.into_iter().flat_map(move |health| {
        // `max` turns an undefined figure into the worst of all.
        let health = |at: &usize| health(&rows[*at]).max(f64::NEG_INFINITY);
        let mut ranked = candidates.clone();
        ranked.sort_by(|a, b| health(a).total_cmp(&health(b)));
        ranked.into_iter().take(count)
    })
}

fn array_name(row: &VariableSummary) -> &str {
    row.name.split('[').next().unwrap_or_default()
}

fn falls_short(row: &VariableSummary) -> bool {
    row.role != Role::Constant && !row.convergence().is_sufficient()
}

fn title(row: &VariableSummary) -> String {
    printable(row.label.as_ref().unwrap_or(&row.name))
}

fn omission(rows: &[VariableSummary]) -> Line {
    let (first, last) = (title(&rows[0]), title(&rows[rows.len() - 1]));
    let text = format!("  ... {} more, {first} to {last}", rows.len());
    Line::Omitted(match rows.iter().filter(|row| falls_short(row)).count() {
        0 => text,
        short => format!("{text}, {short} of them marked !"),
    })
}

fn line(row: &VariableSummary) -> Line {
    Line::Cells(
        Box::new(cells(row)),
        if falls_short(row) { " !" } else { "" },
    )
}

fn cells(row: &VariableSummary) -> [String; COLUMNS] {
    let [lower, upper] = row.interval;
    // Heavy tails inflate the sd, and a rare event leaves the interval empty.
    let spread = match (upper - lower) / 2.0 {
        _ if row.role == Role::Constant => 0.0,
        reach if reach > 0.0 => reach.min(row.sd),
        _ => row.sd,
    };
    let precision = Precision::resolving(spread, SPREAD_DIGITS, row.median);
    let moment = |value| precision.show(value);
    let point = |value: f64| match value {
        _ if row.is_integer && value.fract() == 0.0 => Precision::decimals(0).show(value),
        _ => precision.show(value),
    };
    let measured = |text: String| match row.role {
        Role::Constant => UNDEFINED.to_owned(),
        _ => text,
    };
    [
        title(row),
        moment(row.mean),
        measured(precision.show_error(row.mcse_mean)),
        moment(row.sd),
        point(lower),
        point(row.median),
        point(upper),
        pieces(&row.hdi, point),
        measured(show_ess(row.ess_bulk)),
        measured(show_ess(row.ess_tail)),
        measured(show_rhat(row.rhat)),
    ]
}

fn pieces(set: &[[f64; 2]], show: impl Fn(f64) -> String) -> String {
    let piece = |&[lower, upper]: &[f64; 2]| format!("[{}, {}]", show(lower), show(upper));
    match set {
        [] => UNDEFINED.to_owned(),
        [first, .., last] if set.len() > MAX_PIECES => {
            format!("{} ... {}", piece(first), piece(last))
        }
        _ => set.iter().map(piece).collect::<Vec<_>>().join(" "),
    }
}

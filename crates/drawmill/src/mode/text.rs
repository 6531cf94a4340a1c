//! Maxima as a table and their findings.

use std::fmt;

use drawmill_diagnostics::text::{Precision, columns, paragraph, significant};

use super::{Approximated, LargeSample, Maximum, Outcome};

/// A table shows this many rows, unless it is printed with `{:#}`.
const MAX_ROWS: usize = 40;
/// The digits of a value that has no standard deviation, and of the standard deviation otherwise.
const DIGITS: [i32; 2] = [7, 5];

/// One column of the table, with its title first.
type Column = Vec<String>;

impl Maximum {
    /// The values of the first `rows` variables, and those at the next peak. `sd` sets their digits.
    fn columns(&self, rows: usize, sd: Option<&[f64]>) -> Vec<Column> {
        let column = |title: &str, value: &dyn Fn(usize) -> f64| -> Column {
            let show = |row: usize| match (value(row), sd.map_or(f64::NAN, |sd| sd[row])) {
                (value, sd) if sd > 0.0 => Precision::resolving(sd, DIGITS[1], value).show(value),
                (value, _) => significant(value, DIGITS[0]),
            };
            [title.into()]
                .into_iter()
                .chain((0..rows).map(show))
                .collect()
        };
        let mut columns = Vec::new();
        if self.variables.iter().any(|own| !own.value.is_nan()) {
            let value = |row: usize| self.variables[row].value;
            columns.push(column(self.objective.maximum(), &value));
        }
        columns.extend(sd.map(|sd| column("sd", &|row| sd[row])));
        if let Some(peak) = self.other_peaks.first() {
            let title = match self.outcome {
                Outcome::Unbounded | Outcome::NotFound => "local peak",
                _ => "other peak",
            };
            columns.push(column(title, &|row| peak.values[row]));
        }
        columns
    }

    /// The table of `cells`, which is given the number of rows, and an empty line after it.
    fn write_table(
        &self,
        formatter: &mut fmt::Formatter<'_>,
        cells: impl Fn(usize) -> Vec<Column>,
    ) -> fmt::Result {
        let all = self.variables.len();
        let rows = if formatter.alternate() {
            all
        } else {
            all.min(MAX_ROWS)
        };
        let cells = cells(rows);
        if cells.is_empty() {
            return Ok(());
        }
        let names = [""]
            .into_iter()
            .chain(self.variables[..rows].iter().map(|own| own.title()));
        let line = |(row, name): (usize, &str)| {
            let cells = cells.iter().map(|column| column[row].clone());
            [name.to_owned()].into_iter().chain(cells).collect()
        };
        let lines: Vec<Vec<String>> = names.enumerate().map(line).collect();
        writeln!(formatter, "{}", columns(&lines))?;
        if rows < all {
            writeln!(formatter, "  ... {} more", all - rows)?;
        }
        writeln!(formatter)
    }
}

impl Approximated {
    fn columns(&self, rows: usize) -> Vec<Column> {
        let sd = self.normal.as_ref().map(|normal| &normal.sd[..]);
        let mut columns = self.maximum.columns(rows, sd);
        if let Some(distance) = &self.distance {
            let show = |row: usize| match distance.parameters.get(row) {
                Some(own) if !own.estimate.is_nan() => format!("{own:.3}"),
                _ => String::new(),
            };
            let cells = ["distance".into()].into_iter().chain((0..rows).map(show));
            columns.insert(2, cells.collect());
        }
        columns
    }

    fn finding(&self) -> String {
        let Maximum {
            finding, objective, ..
        } = &self.maximum;
        match &self.distance {
            Some(distance) => format!("{finding} {}", distance.finding(objective.maximum())),
            None => finding.clone(),
        }
    }
}

impl fmt::Display for Maximum {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_table(formatter, |rows| self.columns(rows, None))?;
        formatter.write_str(&paragraph(&self.finding))
    }
}

impl fmt::Display for LargeSample {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let both = || [&self.mode].into_iter().chain(&self.mle);
        let cells = |rows| both().flat_map(|own| own.columns(rows)).collect();
        self.mode.maximum.write_table(formatter, cells)?;
        let notes = Some(self.notes.join(" ")).filter(|notes| !notes.is_empty());
        let findings = both().map(Approximated::finding).chain(notes);
        let paragraphs: Vec<String> = findings.map(|text| paragraph(&text)).collect();
        formatter.write_str(&paragraphs.join("\n\n"))
    }
}

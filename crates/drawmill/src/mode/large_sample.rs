//! The mode and the MLE side by side, each with its normal approximation.

use std::fmt;

use drawmill_diagnostics::text::{Precision, columns, paragraph, sentence, significant};
use drawmill_model::Model;
use serde::Serialize;

use super::{Distance, Maximum, NormalApproximation, Outcome};
use crate::{Error, Posterior};

/// Beyond this many coordinates the normal approximation takes a second, and is made only on request.
const MAX_UNASKED: usize = 1000;
/// A table shows this many rows, unless it is printed with `{:#}`.
const MAX_ROWS: usize = 40;
/// The digits of a value that has no standard deviation, and of the standard deviation otherwise.
const DIGITS: [i32; 2] = [7, 5];

/// The posterior mode and the MLE, with what the large-sample theory makes of each.
///
/// It prints as a table and the findings; `{:#}` leaves no row out.
#[derive(Clone, Debug, Serialize)]
pub struct LargeSample {
    /// The posterior mode.
    pub mode: Approximated,
    /// The MLE, unless the notes say why not.
    pub mle: Option<Approximated>,
    /// What is left out, and why.
    pub notes: Vec<String>,
    /// Whether the mode was found, and any draws that a distance rests on passed their verdict.
    pub trustworthy: bool,
}

/// A maximum with its normal approximation.
#[derive(Clone, Debug, Serialize)]
pub struct Approximated {
    /// The maximum.
    #[serde(flatten)]
    pub maximum: Maximum,
    /// The approximation, where it applies.
    pub normal: Option<NormalApproximation>,
    /// How far the draws are from it, if there are any.
    pub distance: Option<Distance>,
}

impl Posterior {
    /// The mode and the MLE, their normal approximations, and how far these draws are from each.
    pub fn large_sample(&self) -> Result<LargeSample, Error> {
        LargeSample::new(self.model()?, Some(self), false)
    }
}

impl LargeSample {
    /// The analysis of `model`, with distances if there are `draws` of it. The normal approximations
    /// of a model with over 1000 coordinates are left out unless `at_any_size` is set.
    ///
    /// # Errors
    ///
    /// As for [`mode`](crate::mode()).
    pub fn new(model: &Model, draws: Option<&Posterior>, at_any_size: bool) -> Result<Self, Error> {
        let (mode, mle) = match draws {
            Some(draws) => (draws.mode()?, draws.mle()),
            None => (super::mode(model)?, super::mle(model)),
        };
        let mut notes = Vec::new();
        let mle = kept(mle, &mut notes);
        let is_wanted = at_any_size || model.dimension() <= MAX_UNASKED;
        if !is_wanted {
            notes.push(format!(
                "With over {MAX_UNASKED} coordinates, the normal approximation is made only on \
                 request: by `--all`, or in Rust by `Maximum::normal`."
            ));
        }
        let mut approximate = |maximum: Maximum| {
            let normal =
                (is_wanted && maximum.outcome == Outcome::Interior).then(|| maximum.normal());
            let normal = normal.and_then(|normal| kept(normal, &mut notes));
            let distance = (draws.zip(normal.as_ref()))
                .and_then(|(draws, normal)| kept(draws.distance_from(normal), &mut notes));
            Approximated {
                maximum,
                normal,
                distance,
            }
        };
        let (mode, mle) = (approximate(mode), mle.map(&mut approximate));
        // A `fatal_error` ends all, and is no reason to leave out just one part.
        model.check_running()?;
        let distances = mle.iter().chain([&mode]).flat_map(|own| &own.distance);
        let draws_failed = distances.filter(|own| !own.trustworthy).count() > 0;
        if draws_failed {
            notes.push("The draws failed their verdict, so do not rely on the distances.".into());
        }
        Ok(Self {
            trustworthy: mode.maximum.is_found() && !draws_failed,
            mode,
            mle,
            notes,
        })
    }
}

/// The value, or else a note of why there is none.
fn kept<T>(result: Result<T, Error>, notes: &mut Vec<String>) -> Option<T> {
    result.map_err(|error| notes.push(sentence(error))).ok()
}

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

//! Everything that is said about a run, as text and as JSON.

use std::fmt;

use drawmill_diagnostics::{Estimate, Summary};
use serde::Serialize;

use crate::{Odds, Seconds};

/// A run's summary with what else is known of it. What files of draws do not tell is `None`.
///
/// It serialises to the JSON that the `drawmill` command prints, and displays as the table, the
/// probabilities and the verdict. `{:#}` leaves no row out.
#[derive(Clone, Debug, Serialize)]
pub struct Overview {
    /// The statistics of every variable, and the verdict.
    #[serde(flatten)]
    pub summary: Summary,
    /// Whether the run reached its end.
    pub complete: bool,
    /// The seed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// The evaluations of the density, starts and warm-up included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gradients: Option<u64>,
    /// The kept transitions that met a region of zero density.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rejections: Option<usize>,
    /// The rows of the data that were dropped for missing values, if any were.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dropped_rows: Option<usize>,
    /// Where the time went.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<Seconds>,
    /// The probabilities that the caller has added.
    pub probabilities: Vec<Probability>,
    /// The odds of regions that the caller has added.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub odds: Vec<Odds>,
}

/// The posterior probability of an event.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Probability {
    /// The event in words.
    pub event: String,
    /// The probability with its Monte Carlo error; NaN if it is undefined.
    #[serde(flatten)]
    pub estimate: Estimate,
}

impl fmt::Display for Overview {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Summary { chains, draws, .. } = self.summary;
        if draws > 0 {
            self.summary.table().fmt(formatter)?;
            formatter.write_str("\n\n")?;
        }
        for Probability { event, estimate } in &self.probabilities {
            let all = chains * draws;
            match estimate.estimate {
                share if share.is_nan() => writeln!(formatter, "P({event}) is undefined"),
                0.0 => writeln!(
                    formatter,
                    "P({event}) = 0: it held in none of the {all} draws"
                ),
                1.0 => writeln!(formatter, "P({event}) = 1: it held in all {all} draws"),
                _ => writeln!(formatter, "P({event}) = {estimate}"),
            }?;
        }
        for odds in &self.odds {
            writeln!(formatter, "{odds}")?;
        }
        if !(self.probabilities.is_empty() && self.odds.is_empty()) {
            writeln!(formatter)?;
        }
        write!(formatter, "{}", self.summary.verdict)
    }
}

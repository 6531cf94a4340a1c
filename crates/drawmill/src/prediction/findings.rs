//! What a predictive check found, and how it reads.

use std::fmt;

use drawmill_diagnostics::Estimate;
use drawmill_diagnostics::text::{columns, indented, percent};
use serde::Serialize;

use super::text::{estimate, number};

/// How one outcome's observed values compare with its replicates.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PredictiveCheck {
    /// The outcome's name.
    pub outcome: String,
    /// The share of the replicates in each statistic's interval.
    pub level: f64,
    /// The statistics that suit the outcome.
    pub statistics: Vec<StatisticCheck>,
    /// Of the central 50% intervals and of those at the level. Empty for a single value.
    pub coverage: Vec<Coverage>,
}

/// One statistic of the data, among those of the replicates.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StatisticCheck {
    /// Its name, such as `sd`.
    pub name: String,
    /// Its value in the data.
    pub observed: f64,
    /// The central interval of its values in the replicates.
    pub replicated: [f64; 2],
    /// The probability that a replicate's is above the data's, with ties counted as half.
    pub tail: Estimate,
    /// What is off, if that is near 0 or 1.
    pub finding: Option<String>,
}

/// How often the entries' central intervals hold the observed values.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Coverage {
    /// The share that they should hold.
    pub level: f64,
    /// The share that they do. A count on the edge of its interval is inside in part.
    pub share: Estimate,
    /// What is off, if they hold too few.
    pub finding: Option<String>,
}

/// An outcome's observed values and some replicates, to plot over each other.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Overlay {
    /// The outcome's name.
    pub outcome: String,
    /// Whether its values are whole numbers.
    pub integer: bool,
    /// Its observed entries.
    pub observed: Vec<f64>,
    /// The same entries in each replicate.
    pub replicates: Vec<Vec<f64>>,
}

impl PredictiveCheck {
    /// What is said where there are no findings.
    pub(crate) const ALL_WELL: &str = "Nothing here sets the data apart from the replicates.";

    /// The titles, and then a row for each statistic.
    pub(crate) fn table(&self) -> Vec<Vec<String>> {
        let replicates = format!("{} of replicates", percent(self.level));
        let titles = ["", "data", &replicates, "P(replicate > data)"].map(String::from);
        let row = |it: &StatisticCheck| {
            let [lower, upper] = it.replicated;
            let show = |value| number(value, upper - lower);
            let range = format!("{} to {}", show(lower), show(upper));
            vec![it.name.clone(), show(it.observed), range, estimate(it.tail)]
        };
        let rows = self.statistics.iter().map(row);
        [titles.to_vec()].into_iter().chain(rows).collect()
    }

    /// Each thing that is off, in a sentence.
    pub fn findings(&self) -> impl Iterator<Item = &str> {
        let statistics = self.statistics.iter().map(|it| &it.finding);
        let all = statistics.chain(self.coverage.iter().map(|it| &it.finding));
        all.filter_map(Option::as_deref)
    }
}

impl fmt::Display for PredictiveCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = self.table();
        rows[0][0] = format!("Check of {}", self.outcome);
        writeln!(f, "{}", columns(&rows))?;
        for Coverage { level, share, .. } in &self.coverage {
            let (level, share) = (percent(*level), estimate(*share));
            writeln!(
                f,
                "Share of the data inside their {level} intervals: {share}"
            )?;
        }
        let mut findings = self.findings().peekable();
        if findings.peek().is_none() {
            return f.write_str(Self::ALL_WELL);
        }
        let lines = findings.map(|finding| indented(&format!("  - {finding}"), 4));
        write!(f, "{}", lines.collect::<Vec<_>>().join("\n"))
    }
}

//! The statistics of each predicted entry, as text and as JSON.

use std::fmt;

use drawmill_diagnostics::text::{columns, indented, percent};
use drawmill_diagnostics::{Draws, Estimate, Verdict};
use drawmill_formats::Variable;
use rayon::prelude::*;
use serde::Serialize;

use super::text::{estimate, number};
use super::{Prediction, PredictiveCheck};
use crate::{Error, Odds, Probability};

/// All that is said of a prediction. Print it for tables and words.
#[derive(Clone, Debug, Serialize)]
pub struct PredictiveSummary {
    /// Whether the parameters behind it can be trusted. What the checks find does not change that.
    #[serde(flatten)]
    pub verdict: Verdict,
    /// Whether it is averaged over the prior, and not the posterior.
    pub prior: bool,
    /// The seed, which repeats it.
    pub seed: Option<u64>,
    /// The number of chains.
    pub chains: usize,
    /// The number of draws in each chain.
    pub draws: usize,
    /// The share of the draws in each interval.
    pub level: f64,
    /// The predicted entries.
    pub entries: Vec<PredictedEntry>,
    /// The number of those that were not asked for.
    pub omitted: usize,
    /// The probabilities that the caller has added.
    pub probabilities: Vec<Probability>,
    /// The odds of regions that the caller has added.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub odds: Vec<Odds>,
    /// The comparison of each observed outcome with its replicates.
    pub checks: Vec<PredictiveCheck>,
    /// What to know about the meaning of the draws.
    pub remarks: Vec<String>,
}

/// The predictive distribution of one number.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PredictedEntry {
    /// Its name, such as `y[3]`.
    pub name: String,
    /// Its value in the data, if it has one.
    pub observed: Option<f64>,
    /// The mean.
    pub mean: Estimate,
    /// The standard deviation.
    pub sd: Estimate,
    /// The median.
    pub median: Estimate,
    /// The ends of the equal-tailed interval.
    pub interval: [Estimate; 2],
}

impl Prediction {
    /// The statistics of every entry, with intervals that hold `level` of its draws, and the checks.
    ///
    /// # Errors
    ///
    /// The level is not between 0 and 1.
    pub fn summary(&self, level: f64) -> Result<PredictiveSummary, Error> {
        self.summary_of_first(usize::MAX, level)
    }

    /// The same for the first `count` entries of each outcome, which is quicker if they are many.
    ///
    /// # Errors
    ///
    /// As for [`summary`](Self::summary).
    pub fn summary_of_first(&self, count: usize, level: f64) -> Result<PredictiveSummary, Error> {
        let checks = self.checks(level)?;
        let named = |(first, variable): (usize, &Variable)| -> Vec<(usize, String)> {
            let all = (first..).zip(variable.element_names());
            all.filter(|(column, _)| self.is_drawn[*column])
                .take(count)
                .collect()
        };
        let shown: Vec<_> = self.table().layout().flat_map(named).collect();
        let omitted = self.is_drawn.iter().filter(|&&it| it).count() - shown.len();
        let entry = |(column, name)| self.entry(column, name, level);
        Ok(PredictiveSummary {
            verdict: self.verdict().clone(),
            prior: self.is_prior,
            seed: self.seed(),
            chains: self.table().chains.len(),
            draws: self.table().draws(),
            level,
            entries: shown.into_par_iter().map(entry).collect(),
            omitted,
            probabilities: Vec::new(),
            odds: Vec::new(),
            checks,
            remarks: self.notes.clone(),
        })
    }

    fn entry(&self, column: usize, name: String, level: f64) -> PredictedEntry {
        let draws = (self.chains_at(column).ok()).and_then(|chains| Draws::new(&chains).ok());
        let of = |statistic: fn(&Draws) -> Estimate| {
            draws.as_ref().map_or(Estimate::UNDEFINED, statistic)
        };
        let quantile = |share| draws.as_ref().and_then(|it| it.quantile(share).ok());
        let tail = (1.0 - level) / 2.0;
        PredictedEntry {
            name,
            observed: Some(self.observed[column]).filter(|it| !it.is_nan()),
            mean: of(Draws::mean),
            sd: of(Draws::sd),
            median: of(Draws::median),
            interval: [tail, 1.0 - tail]
                .map(|share| quantile(share).unwrap_or(Estimate::UNDEFINED)),
        }
    }
}

impl PredictiveSummary {
    fn write_entries(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tail = (1.0 - self.level) / 2.0;
        let has_data = self.entries.iter().any(|it| it.observed.is_some());
        let (lower, upper) = (percent(tail), percent(1.0 - tail));
        let header = [
            "",
            if has_data { "data" } else { "" },
            "mean",
            "sd",
            &lower,
            "median",
            &upper,
        ];
        let row = |it: &PredictedEntry| {
            let [mean, sd, lower, median, upper] =
                [it.mean, it.sd, it.interval[0], it.median, it.interval[1]].map(estimate);
            let observed = it.observed.map(|value| number(value, it.sd.estimate));
            vec![
                it.name.clone(),
                observed.unwrap_or_default(),
                mean,
                sd,
                lower,
                median,
                upper,
            ]
        };
        let header = header.map(String::from).to_vec();
        let rows = [header].into_iter().chain(self.entries.iter().map(row));
        writeln!(f, "{}", columns(&rows.collect::<Vec<_>>()))?;
        match self.omitted {
            0 => Ok(()),
            omitted => writeln!(f, "  ... {omitted} more"),
        }
    }
}

impl fmt::Display for PredictiveSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = if self.prior { "Prior" } else { "Posterior" };
        let seed = self
            .seed
            .map(|seed| format!(", seed {seed}"))
            .unwrap_or_default();
        let draws = self.chains * self.draws;
        writeln!(
            f,
            "{source} prediction: {draws} draws{seed}; ± is the Monte Carlo error\n"
        )?;
        self.write_entries(f)?;
        for remark in &self.remarks {
            writeln!(f, "{}", indented(&format!("Note: {remark}"), 2))?;
        }
        if !(self.probabilities.is_empty() && self.odds.is_empty()) {
            writeln!(f)?;
        }
        for it in &self.probabilities {
            writeln!(f, "P({}) = {}", it.event, estimate(it.estimate))?;
        }
        for odds in &self.odds {
            writeln!(f, "{odds}")?;
        }
        for check in &self.checks {
            writeln!(f, "\n{check}")?;
        }
        write!(f, "\n{}", self.verdict)
    }
}

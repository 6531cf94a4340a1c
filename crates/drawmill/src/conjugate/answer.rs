//! A closed-form analysis, and how it reads.

use std::fmt;

use drawmill_diagnostics::Verdict;
use drawmill_diagnostics::text::{columns, percent, significant};
use serde::Serialize;

use super::BesideExact;

/// Every closed form is good to this many digits. JSON has the rest.
const DIGITS: i32 = 9;

/// The posterior of a [`Conjugate`](super::Conjugate) model, which owes nothing to sampling.
#[derive(Clone, Debug, Serialize)]
pub struct ExactAnswer {
    /// The parameter's name.
    pub parameter: &'static str,
    /// Its posterior, such as `Beta(438, 544)`.
    pub posterior: String,
    /// The mean.
    pub mean: f64,
    /// The standard deviation.
    pub sd: f64,
    /// The median.
    pub median: f64,
    /// Where the density is highest, if that is one point.
    pub mode: Option<f64>,
    /// Whether the density grows without limit towards a bound.
    #[serde(rename = "unbounded")]
    pub is_unbounded: bool,
    /// The share of the posterior in each credible set.
    pub level: f64,
    /// The equal-tailed interval.
    pub interval: [f64; 2],
    /// The pieces of the highest-density set.
    pub hdi: Vec<[f64; 2]>,
    /// The probability of each event.
    pub probabilities: Vec<ExactProbability>,
    /// The odds of each pair of regions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub odds: Vec<ExactOdds>,
    /// The posterior predictive distribution.
    pub predictive: ExactPredictive,
    /// The log marginal likelihood.
    pub log_evidence: f64,
    /// The sampler's results, if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampled: Option<Sampled>,
}

/// The exact posterior probability of an event.
#[derive(Clone, Debug, Serialize)]
pub struct ExactProbability {
    /// The event as it was written.
    pub event: String,
    /// Its probability.
    pub probability: f64,
}

/// The exact posterior odds of an event against another, or against its opposite.
#[derive(Clone, Debug, Serialize)]
pub struct ExactOdds {
    /// The regions as they were written.
    pub regions: String,
    /// Their odds.
    pub odds: f64,
}

/// The exact distribution of new data.
#[derive(Clone, Debug, Serialize)]
pub struct ExactPredictive {
    /// What is predicted.
    pub quantity: String,
    /// The mean, which for one trial is the probability of a success.
    pub mean: f64,
    /// The standard deviation.
    pub sd: f64,
    /// The equal-tailed interval. That of a count holds at least the level.
    pub interval: [f64; 2],
}

/// A default fit of the same model.
#[derive(Clone, Debug, Serialize)]
pub struct Sampled {
    /// Its seed.
    pub seed: u64,
    /// Its results beside the exact ones.
    pub comparisons: Vec<BesideExact>,
    /// Whether they can be trusted.
    #[serde(flatten)]
    pub verdict: Verdict,
}

impl ExactAnswer {
    /// Whether the sampler, if it ran, passed its verdict.
    pub fn is_trustworthy(&self) -> bool {
        self.sampled.iter().all(|sampled| sampled.verdict.passed())
    }

    fn lines(&self) -> Vec<(String, String)> {
        let (level, predictive) = (percent(self.level), &self.predictive);
        let pieces: Vec<String> = self.hdi.iter().copied().map(range).collect();
        let mode = match (self.mode, self.is_unbounded) {
            (Some(mode), false) => show(mode),
            (Some(bound), true) => format!("unbounded at {bound}"),
            (None, true) => "unbounded at 0 and 1".into(),
            (None, false) => "none: the density is flat".into(),
        };
        let mut lines = vec![
            ("mean".into(), show(self.mean)),
            ("sd".into(), show(self.sd)),
            ("median".into(), show(self.median)),
            ("mode".into(), mode),
            (format!("{level} equal-tailed"), range(self.interval)),
            (format!("{level} highest-density"), pieces.join(" and ")),
        ];
        let events = self.probabilities.iter();
        lines.extend(events.map(|own| (format!("P({})", own.event), show(own.probability))));
        lines.extend(
            (self.odds.iter()).map(|own| (format!("Odds({})", own.regions), show(own.odds))),
        );
        lines.extend([
            ("log evidence".into(), show(self.log_evidence)),
            (
                format!("{}: mean", predictive.quantity),
                show(predictive.mean),
            ),
            ("  sd".into(), show(predictive.sd)),
            (
                format!("  {level} equal-tailed"),
                range(predictive.interval),
            ),
        ]);
        lines
    }
}

pub(super) fn show(value: f64) -> String {
    significant(value, DIGITS)
}

fn range([from, to]: [f64; 2]) -> String {
    format!("{} to {}", show(from), show(to))
}

impl fmt::Display for ExactAnswer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = self
            .lines()
            .into_iter()
            .map(|(name, value)| vec![name, value]);
        let (name, posterior) = (self.parameter, &self.posterior);
        let table = columns(&lines.collect::<Vec<_>>());
        write!(
            formatter,
            "The posterior of {name} is {posterior}.\n\n{table}"
        )?;
        self.sampled.iter().try_for_each(|sampled| {
            let (seed, verdict) = (sampled.seed, &sampled.verdict);
            let table = BesideExact::table(&sampled.comparisons);
            write!(
                formatter,
                "\n\nThe sampler, with seed {seed}:\n\n{table}\n\n{verdict}"
            )
        })
    }
}

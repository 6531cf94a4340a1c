//! Power-scaling as a table and in words.

use std::fmt;

use drawmill_diagnostics::Estimate;
use drawmill_diagnostics::text::{Precision, columns, list, paragraph};

use super::power::{POWERS, PowerScaling, VariableSensitivity};
use super::response::{Diagnosis, THRESHOLD};

/// A longer table shows only this many rows: the flagged first, and then the most sensitive.
const MAX_ROWS: usize = 30;

const FLAGS: [(Diagnosis, &str); 4] = [
    (Diagnosis::AgainstBound, "against a bound"),
    (Diagnosis::Conflict, "prior-data conflict"),
    (Diagnosis::StrongPrior, "strong prior, weak likelihood"),
    (Diagnosis::PriorMatters, "the prior weighs in"),
];

impl PowerScaling {
    pub(super) fn find(&self) -> Vec<String> {
        let flagged = |diagnosis: Diagnosis| {
            let rows = self
                .variables
                .iter()
                .filter(|row| row.diagnosis == diagnosis);
            finding(&rows.collect::<Vec<_>>())
        };
        let mut findings: Vec<String> = FLAGS.iter().filter_map(|flag| flagged(flag.0)).collect();
        if self.scaled.is_empty() {
            findings.push("The top level of the prior is flat, so no power changes it.".into());
        } else if findings.is_empty() {
            findings.push(format!(
                "No variable's sensitivity to the prior is clearly above {THRESHOLD:.2}, so a \
                 somewhat weaker or stronger prior gives much the same posterior."
            ));
        }
        if !self.layers.is_empty() {
            findings.push(format!(
                "Layers of a hierarchy are part of the model, and were not scaled: {}.",
                list(
                    &self
                        .layers
                        .iter()
                        .map(|label| label.replace('`', ""))
                        .collect::<Vec<_>>()
                )
            ));
        }
        for (at, (power, k)) in POWERS.iter().zip(self.pareto_k).enumerate() {
            if (self.variables.first()).is_some_and(|row| row.scaled_means[at].estimate.is_nan()) {
                findings.push(format!(
                    "The power {power} moves the posterior too far for these draws to follow \
                     (Pareto k is {k:.2}); fit that prior to see where."
                ));
            }
        }
        if !self.trustworthy {
            findings.push("The draws failed their verdict, so do not rely on any of this.".into());
        }
        findings
    }

    /// The rows to show, in their own order.
    fn shown(&self, shows_all: bool) -> Vec<&VariableSensitivity> {
        let urgency = |at: &usize| {
            let row = &self.variables[*at];
            (
                row.diagnosis != Diagnosis::Insensitive,
                row.prior.sensitivity.estimate,
            )
        };
        let mut rows: Vec<usize> = (0..self.variables.len()).collect();
        rows.sort_by(|a, b| {
            let (a, b) = (urgency(a), urgency(b));
            b.0.cmp(&a.0).then(b.1.total_cmp(&a.1))
        });
        rows.truncate(if shows_all { usize::MAX } else { MAX_ROWS });
        rows.sort_unstable();
        rows.into_iter().map(|at| &self.variables[at]).collect()
    }
}

/// What to say of `rows`, which share a diagnosis.
fn finding(rows: &[&VariableSensitivity]) -> Option<String> {
    let first = rows.first()?;
    let names = list(&rows.iter().map(|row| row.title()).collect::<Vec<_>>());
    Some(match first.diagnosis {
        Diagnosis::AgainstBound => format!(
            "The data press {names} against a bound (`{}` piles up at {}). If that bound is a \
             belief and not a fact, widen it: no amount of data recovers a value that the prior excludes.",
            first.title(),
            Precision::resolving((first.mean.estimate - first.bound?).abs(), 1, first.bound?)
                .show(first.bound?),
        ),
        Diagnosis::Conflict => format!(
            "The data put {names} far out in the tail of the prior, so the answer depends on \
             the weight of each. Check that the prior says what you meant."
        ),
        Diagnosis::StrongPrior => format!(
            "The data say little about {names}: the posterior is mostly the prior. That is as it \
             should be only if the prior holds real knowledge."
        ),
        _ => format!("The prior weighs on {names}, and the data show no conflict there."),
    })
}

impl VariableSensitivity {
    fn title(&self) -> &str {
        self.label.as_ref().unwrap_or(&self.name)
    }

    fn cells(&self) -> Vec<String> {
        let show = |mean: Estimate| match mean.estimate.is_nan() {
            true => "-".to_owned(),
            false => mean.to_string(),
        };
        let flag = FLAGS.iter().find(|flag| flag.0 == self.diagnosis);
        vec![
            self.title().into(),
            show(self.scaled_means[0]),
            show(self.mean),
            show(self.scaled_means[1]),
            format!("{:.2}", self.prior.sensitivity),
            format!("{:.2}", self.likelihood.sensitivity),
            flag.map_or("", |flag| flag.1).into(),
        ]
    }
}

impl fmt::Display for PowerScaling {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let titles = [
            [
                "",
                "mean with the",
                "",
                "mean with the",
                "sensitivity",
                "sensitivity",
            ],
            [
                "",
                "prior halved",
                "mean",
                "prior doubled",
                "to prior",
                "to data",
            ],
        ];
        let shown = self.shown(formatter.alternate());
        let titles = titles.iter().map(|line| line.map(Into::into).to_vec());
        let lines: Vec<Vec<String>> = titles.chain(shown.iter().map(|row| row.cells())).collect();
        formatter.write_str(&columns(&lines))?;
        if let left_out @ 1.. = self.variables.len() - shown.len() {
            write!(
                formatter,
                "\n  ... {left_out} more, which are less sensitive"
            )?;
        }
        (self.findings.iter()).try_for_each(|text| write!(formatter, "\n\n{}", paragraph(text)))
    }
}

//! The report as text.

use std::fmt::{self, Formatter};

use drawmill::diagnostics::text::columns;

use crate::kernels::DEFAULT;
use crate::level::MAX_COMPARISONS;
use crate::targets::{Starts, TARGETS};
use crate::wording::{MAX_FAILURES, failures, show, two_digits};
use crate::{Check, Depth, Layer, Power, Reading, Report};

/// A table has at most this many samplers side by side.
const MAX_SAMPLERS: usize = 5;

impl fmt::Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write_verdict(f)?;
        self.write_failures(f)?;
        self.write_answers(f)?;
        writeln!(
            f,
            "\nEach cell below is the largest error as a share of its tolerance. Over 100% fails."
        )?;
        for layer in [
            Layer::ExactStarts,
            Layer::Fits,
            Layer::Quadrature,
            Layer::Alarms,
        ] {
            let checks: Vec<&Check> = self
                .checks
                .iter()
                .filter(|check| check.layer == layer && check.analysis.is_none())
                .collect();
            if !checks.is_empty() {
                writeln!(f, "\nLayer {}. {}", layer as u8, introduction(layer))?;
                write_layer(f, &checks)?;
            }
            if layer == Layer::Fits {
                self.write_estimates(f)?;
            }
        }
        f.write_str(
            "\nA pass bounds the bias on these targets. It does not show that your own model mixes:\n\
             read the verdict of each fit.",
        )
    }
}

impl Report {
    pub(crate) fn write_verdict(&self, f: &mut Formatter) -> fmt::Result {
        let (checks, comparisons) = (self.checks.len(), self.comparisons);
        let failed = self.checks.iter().filter(|check| !check.passed).count();
        if self.passed {
            write!(
                f,
                "Validation passed: {checks} checks, {comparisons} comparisons"
            )?;
        } else {
            write!(f, "Validation FAILED: {failed} of {checks} checks")?;
        }
        let depth = match self.depth {
            Depth::Quick => "quick",
            Depth::Full => "full",
        };
        writeln!(f, " ({depth} depth, seed {}).", self.seed)?;
        if comparisons > MAX_COMPARISONS {
            writeln!(
                f,
                "Its {comparisons} comparisons exceed the budget of {MAX_COMPARISONS}."
            )?;
        }
        writeln!(
            f,
            "A correct engine fails a run with probability at most {:.1e}. That bound is exact for\n\
             layer 1, and rests on normal approximations for whole fits.",
            self.false_alarm_rate
        )
    }

    fn write_failures(&self, f: &mut Formatter) -> fmt::Result {
        let failures: Vec<String> = self.checks.iter().flat_map(failures).collect();
        if !failures.is_empty() {
            writeln!(f, "\nFailures")?;
        }
        for failure in failures.iter().take(MAX_FAILURES) {
            writeln!(f, "  {failure}")?;
        }
        match failures.len().saturating_sub(MAX_FAILURES) {
            0 => Ok(()),
            more => writeln!(f, "  and {more} more, which the JSON report lists"),
        }
    }

    fn write_estimates(&self, f: &mut Formatter) -> fmt::Result {
        let row = |check: &Check| {
            let name = format!("{}: {}", check.analysis?, check.target);
            let detects = check.detects.clone().unwrap_or_default();
            Some(vec![
                name,
                cell(check),
                check.replications.to_string(),
                detects,
            ])
        };
        let titles = ["", DEFAULT.name, "fits", "detects"]
            .map(str::to_owned)
            .into();
        let rows: Vec<_> = [titles]
            .into_iter()
            .chain(self.checks.iter().filter_map(row))
            .collect();
        if rows.len() > 1 {
            writeln!(
                f,
                "\nEstimates against closed forms, and the honesty of their Monte Carlo errors.\n"
            )?;
            write_table(f, &rows)?;
        }
        Ok(())
    }

    /// Exact against sampled values on the headline targets.
    fn write_answers(&self, f: &mut Formatter) -> fmt::Result {
        for entry in TARGETS
            .iter()
            .filter(|entry| entry.starts == Starts::Headline)
        {
            let is_shown = |check: &&Check| {
                let is_of_draws = check.layer == Layer::Fits && check.analysis.is_none();
                is_of_draws && check.target == entry.name && check.error.is_none()
            };
            let checks: Vec<&Check> = self.checks.iter().filter(is_shown).collect();
            let Some(first) = checks.first() else {
                continue;
            };
            writeln!(
                f,
                "\n{}: averages of {} fits",
                entry.name, first.replications
            )?;
            let samplers = checks.iter().map(|check| check.sampler.as_str());
            let mut rows = vec![
                ["", "exact"]
                    .into_iter()
                    .chain(samplers)
                    .map(str::to_owned)
                    .collect(),
            ];
            let readings: Vec<Vec<&Reading>> = checks.iter().map(|check| answers(check)).collect();
            for (at, reading) in readings[0].iter().enumerate() {
                let exact = show(reading, reading.exact, 1);
                let sampled = readings
                    .iter()
                    .map(|column| show(reading, column[at].sampled, 1));
                rows.push(
                    [reading.label.clone(), exact]
                        .into_iter()
                        .chain(sampled)
                        .collect(),
                );
            }
            write_table(f, &rows)?;
        }
        Ok(())
    }
}

/// The readings of a fit that a user would look at, moments first.
fn answers(check: &Check) -> Vec<&Reading> {
    let named = |statistic| {
        check
            .comparisons
            .iter()
            .filter(move |found| found.statistic == statistic)
    };
    let comparisons = ["mean", "variance", "quantiles", "hdi", "coverage"]
        .into_iter()
        .flat_map(named);
    comparisons
        .flat_map(|comparison| &comparison.readings)
        .filter(|reading| !reading.exact.is_nan())
        .collect()
}

fn introduction(layer: Layer) -> &'static str {
    match layer {
        Layer::ExactStarts => {
            "Exact draws must stay exact under a frozen kernel: mean, variance, cdf and tails.\n\
             The last columns are the errors in a mean and a variance that are caught 99 times in 100."
        }
        Layer::Fits => {
            "Whole fits against closed forms: mean, variance, median, both credible sets, the\n\
             cdf, the honesty of the MCSE, the verdict, and effective draws per evaluation."
        }
        Layer::Quadrature => "The same against quadrature, where the prior is not conjugate.",
        Layer::Alarms => "Posteriors that no fit may call trustworthy.",
    }
}

/// Targets down and samplers across, in as many tables as the samplers need.
fn write_layer(f: &mut Formatter, checks: &[&Check]) -> fmt::Result {
    let mut samplers: Vec<&str> = Vec::new();
    for check in checks {
        if !samplers.contains(&check.sampler.as_str()) {
            samplers.push(&check.sampler);
        }
    }
    let targets_of = |sampler: &str| {
        checks
            .iter()
            .filter(|check| check.sampler == sampler)
            .count()
    };
    let groups =
        samplers.chunk_by(|a, b| samplers.len() <= MAX_SAMPLERS || targets_of(a) == targets_of(b));
    for samplers in groups {
        let count = if checks[0].layer == Layer::ExactStarts {
            "starts"
        } else {
            "fits"
        };
        let has_power = checks.iter().any(|check| check.power.is_some());
        let powers = if has_power {
            &["mean", "variance"][..]
        } else {
            &["detects"]
        };
        let titles = [""]
            .into_iter()
            .chain(samplers.iter().copied())
            .chain([count])
            .chain(powers.iter().copied());
        let mut rows = vec![titles.map(str::to_owned).collect()];
        let targets = checks.chunk_by(|a, b| a.target == b.target);
        rows.extend(targets.filter_map(|checks| target_row(checks, samplers)));
        writeln!(f)?;
        write_table(f, &rows)?;
    }
    Ok(())
}

fn target_row(checks: &[&Check], samplers: &[&str]) -> Option<Vec<String>> {
    let find = |sampler: &&str| {
        checks
            .iter()
            .copied()
            .find(|check| check.sampler == *sampler)
    };
    let first = samplers.iter().find_map(find)?;
    let mut row = vec![first.target.clone()];
    row.extend(
        samplers
            .iter()
            .map(|sampler| find(sampler).map_or_else(String::new, cell)),
    );
    row.push(first.replications.to_string());
    let powers = samplers.iter().filter_map(|sampler| find(sampler)?.power);
    if let Some(Power { mean, variance }) = powers.reduce(Power::weaker) {
        row.push(format!("{} sd", two_digits(mean)));
        row.push(format!("{}%", two_digits(100.0 * variance)));
    } else {
        row.extend(first.detects.clone());
    }
    Some(row)
}

fn cell(check: &Check) -> String {
    // Coverage is near its ceiling of 1 when all is well.
    let comparisons = check
        .comparisons
        .iter()
        .filter(|found| found.statistic != "coverage");
    let readings = comparisons.flat_map(|comparison| &comparison.readings);
    match readings
        .map(Reading::share_of_tolerance)
        .fold(f64::NAN, f64::max)
    {
        _ if !check.passed => "FAIL".to_owned(),
        share if share.is_nan() => "pass".to_owned(),
        share => format!("{:.0}%", 100.0 * share),
    }
}

fn write_table(f: &mut Formatter, rows: &[Vec<String>]) -> fmt::Result {
    columns(rows)
        .lines()
        .try_for_each(|line| writeln!(f, "  {line}"))
}

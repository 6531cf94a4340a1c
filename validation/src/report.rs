//! What a run found, as plain data.

use serde::{Serialize, Serializer};

use crate::level::{MAX_COMPARISONS, RUN_FALSE_ALARM_RATE};
use crate::marginal::Marginal;
use crate::{Depth, Failure, Power};

/// The outcome of a run. It prints as a report, and serialises with every reading.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// Whether every check passed, within the budget of comparisons.
    pub passed: bool,
    /// How many comparisons were made.
    pub comparisons: usize,
    /// A bound on the chance that a correct engine fails. It is exact for the exact starts, and rests
    /// on normal approximations for whole fits.
    pub false_alarm_rate: f64,
    /// How hard the run looked.
    pub depth: Depth,
    /// The seed that repeats the run.
    pub seed: u64,
    /// One check for each target and sampler in each layer.
    pub checks: Vec<Check>,
}

impl Report {
    pub(crate) fn new(depth: Depth, seed: u64, checks: Vec<Check>) -> Self {
        let comparisons = checks.iter().map(|check| check.comparisons.len()).sum();
        Self {
            passed: comparisons <= MAX_COMPARISONS && checks.iter().all(|check| check.passed),
            comparisons,
            false_alarm_rate: comparisons as f64 / MAX_COMPARISONS as f64 * RUN_FALSE_ALARM_RATE,
            depth,
            seed,
            checks,
        }
    }
}

/// The kinds of check. JSON gives their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// A frozen kernel moves exact draws, which must stay exact.
    ExactStarts = 1,
    /// Whole fits against a closed form.
    Fits = 2,
    /// Whole fits against quadrature.
    Quadrature = 3,
    /// Posteriors that must not pass the verdict.
    Alarms = 4,
}

impl Serialize for Layer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u8(*self as u8)
    }
}

/// One sampler on one target.
#[derive(Clone, Debug, Serialize)]
pub struct Check {
    /// The posterior.
    pub target: String,
    /// The kernel or sampler.
    pub sampler: String,
    /// The analysis whose estimates and their errors are checked, such as `evidence`, or `None` if
    /// it is the draws that are.
    pub analysis: Option<&'static str>,
    /// Whether it ran and every comparison passed.
    pub passed: bool,
    /// The kind of check.
    pub layer: Layer,
    /// The number of independent starts or fits.
    pub replications: usize,
    /// The errors that it would have caught, if it compares draws with a law.
    pub power: Option<Power>,
    /// What it would have caught 99 times in 100, in words. Every check that could be made has this.
    pub detects: Option<String>,
    /// Why it could not be made, if it could not.
    pub error: Option<String>,
    /// What it compared.
    pub comparisons: Vec<Comparison>,
    #[serde(skip)]
    pub(crate) marginals: Vec<Marginal>,
}

/// What a layer hands back for one sampler on one target.
#[derive(Default)]
pub(crate) struct Findings {
    pub comparisons: Vec<Comparison>,
    pub power: Option<Power>,
    /// The power in words, for a check whose power is not a [`Power`].
    pub detects: Option<String>,
    pub marginals: Vec<Marginal>,
}

impl Findings {
    /// A check is as strong as its weakest part.
    pub fn include(&mut self, power: Power) {
        self.power = Some(self.power.map_or(power, |other| other.weaker(power)));
    }
}

impl Check {
    pub(crate) fn new(
        layer: Layer,
        [target, sampler]: [&str; 2],
        replications: usize,
        findings: Result<Findings, Failure>,
    ) -> Self {
        let (findings, error) = match findings {
            Ok(findings) => (findings, None),
            Err(error) => (Findings::default(), Some(error.to_string())),
        };
        let (comparisons, power) = (findings.comparisons, findings.power);
        Self {
            target: target.to_owned(),
            sampler: sampler.to_owned(),
            analysis: None,
            passed: error.is_none() && comparisons.iter().all(|comparison| comparison.passed),
            layer,
            replications,
            power,
            detects: findings.detects.or(power.map(|power| power.to_string())),
            error,
            comparisons,
            marginals: findings.marginals,
        }
    }
}

/// One unit of the false-alarm budget, which its readings share equally.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// The variable, unless the comparison is about the run as a whole.
    pub quantity: Option<String>,
    /// What is compared, such as `variance` or `cdf`.
    pub statistic: &'static str,
    /// Whether every reading is in its range.
    pub passed: bool,
    /// The numbers, such as the two ends of an interval.
    pub readings: Vec<Reading>,
}

impl Comparison {
    pub(crate) fn new(
        quantity: Option<&str>,
        statistic: &'static str,
        readings: Vec<Reading>,
    ) -> Self {
        Self {
            quantity: quantity.map(str::to_owned),
            statistic,
            passed: readings.iter().all(Reading::passed),
            readings,
        }
    }
}

/// A sampled number beside the exact one.
#[derive(Clone, Debug, Serialize)]
pub struct Reading {
    /// What the number is.
    pub label: String,
    /// Its true value, or NaN if it has only a floor or a ceiling.
    pub exact: f64,
    /// What the sampler gave.
    pub sampled: f64,
    /// The standard error of `sampled`, or NaN where the range does not come from one.
    pub standard_error: f64,
    /// The least and the greatest value that pass.
    pub allowed: [f64; 2],
}

impl Reading {
    /// A number that has a range and no true value.
    pub(crate) fn within(label: &str, sampled: f64, allowed: [f64; 2]) -> Self {
        Self {
            label: label.to_owned(),
            exact: f64::NAN,
            sampled,
            standard_error: f64::NAN,
            allowed,
        }
    }

    /// Whether the sampled value is in its range. NaN never is.
    pub fn passed(&self) -> bool {
        self.allowed[0] <= self.sampled && self.sampled <= self.allowed[1]
    }

    /// The error as a share of the tolerance on its side, or NaN if there is no true value.
    pub fn share_of_tolerance(&self) -> f64 {
        if self.sampled == self.exact {
            return 0.0;
        }
        let limit = self.allowed[usize::from(self.sampled > self.exact)];
        ((self.sampled - self.exact) / (limit - self.exact)).abs()
    }
}

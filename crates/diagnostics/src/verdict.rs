//! The verdict on a run, and how it reads.

use std::fmt;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::text::indented;

/// Whether a run's draws can be trusted.
///
/// In JSON it is `"verdict": "pass"` or `"fail"`, with `problems` and `notes` as lists of sentences.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdict {
    /// Why the draws cannot be trusted, the most basic cause first. Callers may add their own.
    pub problems: Vec<Problem>,
    /// Faults of derived quantities, which do not fail the run.
    pub notes: Vec<Problem>,
    /// What was checked, in a sentence that is shown if nothing was found.
    pub evidence: String,
}

/// One thing that is wrong with a run.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// Which check failed.
    pub kind: ProblemKind,
    /// All the variables at fault, the worst first.
    pub variables: Vec<String>,
    /// What was seen, in whole sentences.
    pub finding: String,
    /// What to try, in whole sentences.
    pub advice: String,
}

/// The checks that a run can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProblemKind {
    /// The chains are too short to judge.
    TooFewDraws,
    /// A draw is NaN or infinite.
    NotFinite,
    /// A chain stopped moving.
    Stuck,
    /// Kept transitions diverged.
    Divergences,
    /// R-hat is above [`MAX_RHAT`](crate::MAX_RHAT).
    HighRhat,
    /// The bulk or tail ESS is below [`MIN_ESS`](crate::MIN_ESS).
    LowEss,
    /// A chain's E-BFMI is below [`MIN_EBFMI`](crate::MIN_EBFMI).
    LowEbfmi,
    /// Something that the caller knows and the draws do not show.
    Other,
}

impl Problem {
    /// A problem that the caller knows of, and the draws do not show.
    pub fn other(finding: impl Into<String>, advice: &str) -> Self {
        Self {
            kind: ProblemKind::Other,
            variables: Vec::new(),
            finding: finding.into(),
            advice: advice.into(),
        }
    }
}

impl Verdict {
    /// Whether there are no problems.
    pub fn passed(&self) -> bool {
        self.problems.is_empty()
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.passed() {
            f.write_str(&indented(&format!("Verdict: pass. {}", self.evidence), 2))?;
        } else {
            f.write_str("Verdict: FAIL. Do not rely on these draws.")?;
        }
        for (mark, list) in [("  -", &self.problems), ("  Note:", &self.notes)] {
            for problem in list {
                writeln!(f)?;
                f.write_str(&indented(&format!("{mark} {problem}"), 4))?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.finding, self.advice)
    }
}

impl Serialize for Problem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Verdict", 3)?;
        fields.serialize_field("verdict", if self.passed() { "pass" } else { "fail" })?;
        fields.serialize_field("problems", &self.problems)?;
        fields.serialize_field("notes", &self.notes)?;
        fields.end()
    }
}

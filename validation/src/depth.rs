//! How much work a run does, which sets the errors that it can detect.

use serde::Serialize;

/// How hard to look. Both depths make their comparisons at the same level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Depth {
    /// Seconds. Detects a 4% error in a variance.
    #[default]
    Quick,
    /// Minutes. Detects a 0.4% error in a variance.
    Full,
}

impl Depth {
    /// Exact starts for each kernel on the two targets that carry the headline power.
    pub(crate) fn headline_starts(self) -> usize {
        match self {
            Self::Quick => 100_000,
            Self::Full => 10_000_000,
        }
    }

    /// Exact starts for each kernel on the other targets.
    pub(crate) fn other_starts(self) -> usize {
        match self {
            Self::Quick => 10_000,
            Self::Full => 250_000,
        }
    }

    /// Independent fits of each target with each sampler.
    pub(crate) fn fits(self) -> usize {
        match self {
            Self::Quick => 150,
            Self::Full => 1000,
        }
    }
}

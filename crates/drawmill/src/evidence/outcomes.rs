//! Whether two models explain the same data, as far as their statements show.

use std::hash::{DefaultHasher, Hash, Hasher};

use drawmill_model::Term;

/// A digest of the values that a likelihood states, in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Outcomes {
    /// How many are counts or categories, and how many are continuous.
    counts: [usize; 2],
    digest: u64,
    /// The rows of the likelihood that are no statement about data.
    unstated: usize,
}

pub(crate) enum Agreement {
    Same,
    Unknown,
    /// They differ, as these words say.
    Different(String),
}

impl Outcomes {
    pub fn of(likelihood: &[&Term]) -> Self {
        let mut outcomes = Self::default();
        for term in likelihood {
            let statement = term.statement.as_ref();
            let Some((statement, values)) =
                statement.and_then(|it| Some((it, it.variate.values()?)))
            else {
                outcomes.unstated += term.log_density.len();
                continue;
            };
            outcomes.counts[usize::from(statement.distribution.support().is_some())] +=
                values.len();
            for value in values {
                let mut hasher = DefaultHasher::new();
                // Adding zero turns -0 into 0.
                (value + 0.0).to_bits().hash(&mut hasher);
                outcomes.digest = outcomes.digest.wrapping_add(hasher.finish());
            }
        }
        outcomes
    }

    pub fn compare(&self, other: &Self) -> Agreement {
        let [own, others] = [self, other].map(|it| it.counts[0] + it.counts[1]);
        Agreement::Different(match () {
            () if self == other => return Agreement::Same,
            () if self.unstated > 0 || other.unstated > 0 => return Agreement::Unknown,
            () if own != others => format!("one states {own} values and the other {others}"),
            () if self.digest != other.digest => "they state different values".into(),
            () => "one gives probabilities of values for which the other gives densities".into(),
        })
    }
}

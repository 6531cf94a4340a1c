//! Sampled values beside exact ones.

use drawmill_diagnostics::text::{Precision, columns, percent};
use drawmill_diagnostics::{Draws, Estimate};
use drawmill_exact::Law;
use serde::Serialize;

use crate::Error;

/// A sampled number beside its closed form.
#[derive(Clone, Debug, Serialize)]
pub struct BesideExact {
    /// What the number is.
    pub quantity: String,
    /// Its closed form.
    pub exact: f64,
    /// What the draws give.
    #[serde(flatten)]
    pub sampled: Estimate,
}

impl BesideExact {
    /// One row.
    pub fn new(quantity: impl Into<String>, exact: f64, sampled: Estimate) -> Self {
        Self {
            quantity: quantity.into(),
            exact,
            sampled,
        }
    }

    /// The mean, the standard deviation, the median, and the ends of the interval that holds `level`.
    pub fn summaries(law: &dyn Law, draws: &Draws, level: f64) -> Result<Vec<Self>, Error> {
        let end = |side: &str, share: f64| {
            let quantity = format!("{} interval, {side}", percent(level));
            Ok::<_, Error>(Self::new(
                quantity,
                law.quantile(share),
                draws.quantile(share)?,
            ))
        };
        Ok(vec![
            Self::new("mean", law.mean(), draws.mean()),
            Self::new("sd", law.sd(), draws.sd()),
            Self::new("median", law.median(), draws.median()),
            end("from", (1.0 - level) / 2.0)?,
            end("to", (1.0 + level) / 2.0)?,
        ])
    }

    /// The rows as a table. The gap is in Monte Carlo errors, so about one in twenty should pass 2.
    pub fn table(rows: &[Self]) -> String {
        let cells = |row: &Self| {
            let Estimate { estimate, mcse } = row.sampled;
            let precision = Precision::resolving(mcse, 2, estimate);
            let numbers = [row.exact, estimate, mcse].map(|number| precision.show(number));
            let gap = Some((estimate - row.exact) / mcse).filter(|gap| gap.is_finite());
            let gap = gap.map_or_else(|| "-".into(), |gap| format!("{gap:+.1}"));
            [&[row.quantity.clone()][..], &numbers, &[gap]].concat()
        };
        let titles = ["", "exact", "sampled", "MCSE", "gap / MCSE"].map(Into::into);
        let lines = [titles.to_vec()].into_iter().chain(rows.iter().map(cells));
        columns(&lines.collect::<Vec<_>>())
    }
}

//! How the answer moves with the prior: across several fits, or near the prior of one.

mod across;
mod across_text;
mod layers;
mod movement;
mod power;
mod power_text;
mod response;
mod tails;

use drawmill_diagnostics::Draws;
use drawmill_formats::Block;

pub use across::{
    Candidate, ComparingPriors, PriorComparison, UnderPrior, compare_priors, vary_prior,
};
pub use movement::{Marginal, Movement};
pub use power::{PowerScaling, VariableSensitivity};
pub use response::{Diagnosis, Response};

use crate::Posterior;

/// A derived quantity of more entries than this has one for each observation, as likely as not.
const MAX_DERIVED_ENTRIES: usize = 100;
/// What brms and its followers call the log of the prior, which is no quantity of interest.
const LOG_PRIOR: &str = "lprior";
/// Draws pile up on an end if the nearest twentieth of them lie within this share of the median's
/// distance from it. An exponential has 0.07, a half-normal 0.09, and a density that rises from zero 0.2.
const PILE: (f64, f64) = (0.05, 0.12);

/// A scalar whose sensitivity is reported.
struct Quantity {
    name: String,
    label: Option<String>,
    draws: Draws,
}

impl Posterior {
    /// The names and labels of the parameters, the short derived quantities and the generated scalars.
    fn headline_names(&self) -> Vec<(String, String)> {
        let table = self.outline();
        let is_headline = |variable: &&drawmill_formats::Variable| match variable.block {
            Block::Parameter => true,
            _ if variable.name == LOG_PRIOR => false,
            Block::Unknown => true,
            Block::Transformed => variable.width() <= MAX_DERIVED_ENTRIES,
            Block::Generated => variable.shape.is_empty(),
        };
        (table.variables.iter().filter(is_headline))
            .flat_map(|variable| variable.element_names().zip(table.labelled_names(variable)))
            .collect()
    }

    /// `None` if the draws are constant, or not finite.
    fn quantity(&self, (name, label): (String, String)) -> Option<Quantity> {
        let draws = self.draws(&name).ok()?;
        let rounding = 64.0 * f64::EPSILON * draws.mean().estimate.abs();
        (draws.sd().estimate > rounding).then(|| Quantity {
            label: (label != name).then_some(label),
            name,
            draws,
        })
    }
}

/// The end that the draws pile up on, and its side as -1 or 1.
fn pile(draws: &Draws) -> Option<(f64, f64)> {
    let [least, greatest] = draws.interval(1.0 - f64::EPSILON).ok()?;
    let [low, high] = draws.interval(1.0 - 2.0 * PILE.0).ok()?;
    let median = draws.interval(f64::EPSILON).ok()?[0];
    let ends = [(least, low, -1.0), (greatest, high, 1.0)].into_iter();
    let mut piles = ends
        .filter(|(end, near, _)| near != end && (near - end).abs() < PILE.1 * (median - end).abs());
    piles.next().map(|(end, _, side)| (end, side))
}

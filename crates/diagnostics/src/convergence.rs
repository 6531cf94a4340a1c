//! Whether chains have mixed: R-hat and the effective sample sizes.

use serde::Serialize;

use crate::ess::effective_size;
use crate::order::Order;
use crate::ranks::normal_scores;
use crate::split::Halves;
use crate::{Draws, Undefined};

/// The largest R-hat that passes, as Vehtari et al. (2021) recommend.
pub const MAX_RHAT: f64 = 1.01;
/// The least bulk and tail ESS that pass: below this, R-hat and ESS are themselves too noisy.
pub const MIN_ESS: f64 = 400.0;
/// The tail ESS is that of the quantiles at these probabilities.
const TAILS: [f64; 2] = [0.05, 0.95];

/// The three figures that decide whether a variable has enough draws. Undefined ones are NaN.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Convergence {
    /// See [`Draws::rhat`].
    pub rhat: f64,
    /// See [`Draws::ess_bulk`].
    pub ess_bulk: f64,
    /// See [`Draws::ess_tail`].
    pub ess_tail: f64,
}

impl Convergence {
    /// The figures for one variable's chains, whatever they hold. This is all a stopping rule needs.
    pub fn of(chains: &[impl AsRef<[f64]>]) -> Self {
        let undefined = Self {
            rhat: f64::NAN,
            ess_bulk: f64::NAN,
            ess_tail: f64::NAN,
        };
        Draws::new(chains).map_or(undefined, |draws| draws.convergence())
    }

    /// The lesser of the bulk and the tail ESS, or NaN if either is undefined.
    pub fn least_ess(&self) -> f64 {
        if self.ess_bulk.is_nan() || self.ess_bulk < self.ess_tail {
            self.ess_bulk
        } else {
            self.ess_tail
        }
    }

    /// Whether the figures meet [`MAX_RHAT`] and [`MIN_ESS`]. Undefined ones never do.
    pub fn is_sufficient(&self) -> bool {
        self.rhat <= MAX_RHAT && self.least_ess() >= MIN_ESS
    }
}

impl Draws {
    /// R-hat and the bulk and tail ESS together, for less than they cost apart.
    pub fn convergence(&self) -> Convergence {
        let (rhat, ess_bulk) = match self.rank_normalised(self.order()) {
            Ok(bulk) => (self.rhat_given(&bulk), effective_size(&bulk)),
            Err(reason) => (f64::NAN, Err(reason)),
        };
        Convergence {
            rhat,
            ess_bulk: ess_bulk.unwrap_or(f64::NAN),
            ess_tail: self.ess_tail().unwrap_or(f64::NAN),
        }
    }

    /// Rank-normalised split R-hat: the larger of that of the draws and that of their distances from
    /// the median. It is infinite if the chains differ and none moves. Needs 4 draws a chain.
    pub fn rhat(&self) -> Result<f64, Undefined> {
        Ok(self.rhat_given(&self.rank_normalised(self.order())?))
    }

    /// Split R-hat of the draws as they are, which misses unequal spreads and needs a finite variance.
    pub fn rhat_basic(&self) -> Result<f64, Undefined> {
        Ok(self.halves(self.deviations().values.clone())?.rhat())
    }

    /// The effective sample size of the rank-normalised draws. Like every ESS here it needs 6 draws a
    /// chain, and is at most N log10 N for N draws.
    pub fn ess_bulk(&self) -> Result<f64, Undefined> {
        effective_size(&self.rank_normalised(self.order())?)
    }

    /// The lesser of the effective sample sizes of the 5% and the 95% quantile.
    pub fn ess_tail(&self) -> Result<f64, Undefined> {
        let [lower, upper] = TAILS;
        Ok(self.ess_quantile(lower)?.min(self.ess_quantile(upper)?))
    }

    /// The effective sample size for the mean.
    pub fn ess_mean(&self) -> Result<f64, Undefined> {
        effective_size(&self.halves(self.deviations().values.clone())?)
    }

    /// The effective sample size for the quantile at `probability`: that of the event that a draw is
    /// at or below it. If all draws are, as with discrete draws, the event is being below it.
    pub fn ess_quantile(&self, probability: f64) -> Result<f64, Undefined> {
        if !(0.0..=1.0).contains(&probability) {
            return Err(Undefined::NotAProbability);
        }
        let (_, greatest) = self.range();
        let threshold = self.order().quantile(probability).min(greatest.next_down());
        let indicator = |&value: &f64| if value <= threshold { 1.0 } else { 0.0 };
        effective_size(&self.halves(self.values().iter().map(indicator).collect())?)
    }

    fn rhat_given(&self, bulk: &Halves) -> f64 {
        let folded = self.order().folded();
        // Two values that are drawn equally often fold to one, and then say nothing about spread.
        let spread = self.rank_normalised(&folded);
        spread.map_or(bulk.rhat(), |spread| spread.rhat().max(bulk.rhat()))
    }

    fn rank_normalised(&self, order: &Order) -> Result<Halves, Undefined> {
        let scores = match self.half_count() {
            0 => Vec::new(),
            count if count == order.values.len() => normal_scores(order),
            count => normal_scores(&order.of_first(count)),
        };
        self.halves(scores)
    }
}

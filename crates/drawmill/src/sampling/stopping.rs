//! How many draws a run keeps. The rule reads the draws alone, so a seed fixes the length too.

use drawmill_diagnostics::{Convergence, MAX_RHAT, MIN_ESS, Role, Summary};

use super::drive::Finding;
use crate::{Error, Posterior};

/// The draws a chain that a run keeps before it first looks at them.
const FIRST_DRAWS: usize = 1000;
/// The most draws a chain that a run goes on to by default, and when a target is given.
const MAX_DRAWS: usize = 100_000;
const MAX_DRAWS_FOR_TARGET: usize = 100_000_000;
/// A run does not extend itself past 4 GB of draws, and is not asked past 64 GB.
const MAX_NUMBERS: usize = 1 << 29;
const MAX_NUMBERS_ASKED: usize = 1 << 33;
/// An extended run must pass by this margin, because stopping at the first crossing favours runs
/// that have not yet seen the tails.
const OVERSHOOT: f64 = 1.15;
/// Each extension multiplies the length by a factor between these, so that looks are few.
const GROWTH: (f64, f64) = (1.3, 4.0);
/// How many of the worst parameters are looked at before all are.
const LAGGARDS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub(crate) enum Length {
    /// Until the verdict's thresholds are met.
    Sufficient,
    Ess(f64),
    Exactly(usize),
}

impl Length {
    pub fn validate(self) -> Result<(), Error> {
        match self {
            Self::Exactly(0) => Err(Error::Setting(
                "the number of draws is 0, but must be at least 1".into(),
            )),
            Self::Ess(ess) if !(ess > 0.0 && ess.is_finite()) => Err(Error::Setting(format!(
                "the target ESS is {ess}, but must be positive and finite"
            ))),
            _ => Ok(()),
        }
    }
}

pub(super) struct Stopping {
    length: Length,
    numbers_per_draw: usize,
    /// The columns that fell furthest short at the last full look. Empty before any did.
    laggards: Vec<usize>,
}

impl Stopping {
    pub fn new(length: Length, numbers_per_draw: usize) -> Result<Self, Error> {
        let stopping = Self {
            length,
            numbers_per_draw,
            laggards: Vec::new(),
        };
        let draws = stopping.first();
        if draws.saturating_mul(numbers_per_draw) > MAX_NUMBERS_ASKED {
            return Err(Error::Setting(format!(
                "{draws} draws a chain of this model are past the limit of 64 GB"
            )));
        }
        Ok(stopping)
    }

    /// The draws a chain to make before the first look.
    pub fn first(&self) -> usize {
        match self.length {
            Length::Exactly(draws) => draws,
            _ => FIRST_DRAWS,
        }
    }

    /// The length to go on to, if a parameter that lagged still does. This saves a full summary.
    pub fn for_laggards(&self, posterior: &Posterior) -> Option<usize> {
        let deficit = |&column: &usize| self.deficit(Convergence::of(&posterior.chains_at(column)));
        self.extended(
            posterior.table().draws(),
            self.laggards.iter().map(deficit).fold(0.0, f64::max),
        )
    }

    /// The length to go on to, if any parameter falls short and more draws can help.
    pub fn for_all(&mut self, summary: &Summary) -> Option<usize> {
        // No number of further draws takes a divergence back.
        if self.length == Length::Sufficient && summary.divergences.is_some_and(|count| count > 0) {
            return None;
        }
        let parameters = summary
            .variables
            .iter()
            .enumerate()
            .filter(|(_, variable)| variable.role == Role::Parameter);
        let mut deficits: Vec<(usize, f64)> = parameters
            .map(|(column, variable)| (column, self.deficit(variable.convergence())))
            .collect();
        deficits.sort_by(|left, right| right.1.total_cmp(&left.1));
        self.laggards = deficits
            .iter()
            .take(LAGGARDS)
            .map(|&(column, _)| column)
            .collect();
        self.extended(summary.draws, deficits.first()?.1)
    }

    /// What to say if the run ended below the target that it was given.
    pub fn shortfall(&self, summary: &Summary) -> Option<Finding> {
        let Length::Ess(target) = self.length else {
            return None;
        };
        let parameters = summary
            .variables
            .iter()
            .filter(|variable| variable.role == Role::Parameter);
        let least = parameters
            .map(|variable| variable.convergence().least_ess())
            .fold(target, f64::min);
        let finding = format!(
            "The least effective sample size is {least:.0}, and the target of {target} is out of reach within {} draws a chain.",
            self.cap()
        );
        (least < target).then_some((finding, "Lower the target, or run more chains."))
    }

    /// How many times longer the chains must be to pass; infinite if that is undefined.
    fn deficit(&self, convergence: Convergence) -> f64 {
        let margin = if self.laggards.is_empty() {
            1.0
        } else {
            OVERSHOOT
        };
        let wanted = match self.length {
            Length::Exactly(_) => return 0.0,
            Length::Ess(target) => target.max(MIN_ESS * margin),
            Length::Sufficient => MIN_ESS * margin,
        };
        let by_ess = wanted / convergence.least_ess();
        // Once chains overlap, R-hat's excess over 1 falls as the inverse of their length.
        let by_rhat = margin * (convergence.rhat - 1.0) / (MAX_RHAT - 1.0);
        if by_ess.is_nan() || by_rhat.is_nan() {
            f64::INFINITY
        } else {
            by_ess.max(by_rhat)
        }
    }

    fn extended(&self, draws: usize, deficit: f64) -> Option<usize> {
        let cap = self.cap();
        // Chains in separate modes gain nothing from length, so their need soon passes the cap.
        let reachable = draws < cap && deficit * draws as f64 <= cap as f64;
        let factor = (deficit * OVERSHOOT).clamp(GROWTH.0, GROWTH.1);
        let rounded = ((draws as f64 * factor) as usize).next_multiple_of(100);
        (deficit > 1.0 && reachable).then_some(rounded.min(cap))
    }

    fn cap(&self) -> usize {
        let draws = if self.length == Length::Sufficient {
            MAX_DRAWS
        } else {
            MAX_DRAWS_FOR_TARGET
        };
        draws
            .min(MAX_NUMBERS / self.numbers_per_draw)
            .max(FIRST_DRAWS)
    }
}

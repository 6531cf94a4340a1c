//! How many draws a run keeps. The rule reads the draws alone, so a seed fixes the length too.

use drawmill_diagnostics::{Convergence, MAX_RHAT, MIN_ESS, Problem, Role, Summary};
use serde::{Deserialize, Serialize};

use super::Ledger;
use crate::{Error, Posterior};

/// The draws a chain that a run keeps before it first looks at them.
const FIRST_DRAWS: usize = 1000;
/// The most draws a chain that a run goes on to by default, and when a target is given.
const MAX_DRAWS: usize = 100_000;
const MAX_DRAWS_FOR_TARGET: usize = 100_000_000;
/// The gigabytes of draws that a run extends itself to, and that it may be asked for: in memory,
/// and with a folder.
const GIGABYTES_IN_MEMORY: (u64, u64) = (4, 64);
const GIGABYTES_ON_DISK: (u64, u64) = (32, 8192);
/// The draws of all chains at most. The diagnosis holds at least one whole column.
const MAX_POOLED_DRAWS: usize = 1 << 30;
/// An extended run must pass by this margin, because stopping at the first crossing favours runs
/// that have not yet seen the tails.
const OVERSHOOT: f64 = 1.15;
/// Each extension multiplies the length by a factor between these, so that looks are few.
const GROWTH: (f64, f64) = (1.3, 4.0);
/// How many of the worst parameters are looked at before all are.
const LAGGARDS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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
    pub length: Length,
    /// The draws a chain at which to look next.
    pub total: usize,
    /// The columns that fell furthest short at the last full look. Empty before any did.
    pub laggards: Vec<usize>,
    /// The draws a chain that the run extends itself to at most, and that it may be asked for.
    cap: usize,
    limit: usize,
}

impl Stopping {
    pub fn new(
        length: Length,
        (chains, numbers_per_draw): (usize, usize),
        has_folder: bool,
    ) -> Result<Self, Error> {
        let (unasked, asked) = if has_folder {
            GIGABYTES_ON_DISK
        } else {
            GIGABYTES_IN_MEMORY
        };
        let draws_in = |gigabytes: u64| {
            let draws = (gigabytes << 30) / size_of::<f64>() as u64 / numbers_per_draw as u64;
            draws.min((MAX_POOLED_DRAWS / chains) as u64) as usize
        };
        let (total, cap) = match length {
            Length::Exactly(draws) => (draws, 0),
            Length::Sufficient => (FIRST_DRAWS, MAX_DRAWS),
            Length::Ess(_) => (FIRST_DRAWS, MAX_DRAWS_FOR_TARGET),
        };
        let limit = draws_in(asked);
        if total > limit {
            return Err(Error::Setting(format!(
                "{total} draws a chain of this model are past the limit of {limit}, which is set by \
                 {asked} GB or {MAX_POOLED_DRAWS} draws in all"
            )));
        }
        Ok(Self {
            length,
            total,
            laggards: Vec::new(),
            cap: cap.min(draws_in(unasked)).max(FIRST_DRAWS),
            limit,
        })
    }

    /// Goes on from a checkpoint of a run with `width` columns, unless that had another aim. Returns
    /// whether the checkpoint is sound.
    pub fn restore(&mut self, ledger: &Ledger, width: usize) -> bool {
        if ledger.length == self.length && !matches!(self.length, Length::Exactly(_)) {
            (self.total, self.laggards) = (ledger.total, ledger.laggards.clone());
        }
        (1..=self.limit).contains(&self.total) && self.laggards.iter().all(|&column| column < width)
    }

    /// Refuses to make a run shorter than it is.
    pub fn check_reached(&self, drawn: usize) -> Result<(), Error> {
        match self.length {
            Length::Exactly(draws) if draws < drawn => Err(Error::Setting(format!(
                "the run has {drawn} draws a chain already, and none is ever dropped; ask for more \
                 than that, not for {draws}"
            ))),
            _ => Ok(()),
        }
    }

    /// Raises the total if a parameter that lagged still does, which saves a full summary.
    pub fn extend_for_laggards(&mut self, posterior: &Posterior) -> Result<bool, Error> {
        let mut deficit = 0.0;
        for &column in &self.laggards {
            deficit = self
                .deficit(posterior.convergence_at(column, self.total)?)
                .max(deficit);
        }
        Ok(self.extend(deficit))
    }

    /// Raises the total if any parameter falls short and more draws can help.
    pub fn extend_for_all(&mut self, summary: &Summary) -> bool {
        // No number of further draws takes a divergence back.
        if self.length == Length::Sufficient && summary.divergences.is_some_and(|count| count > 0) {
            return false;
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
        let is_extended = deficits
            .first()
            .is_some_and(|&(_, worst)| self.extend(worst));
        if is_extended {
            self.laggards = (deficits.iter().take(LAGGARDS).map(|&(column, _)| column)).collect();
        }
        is_extended
    }

    /// What to say if the run ended below the target that it was given.
    pub fn shortfall(&self, summary: &Summary) -> Option<Problem> {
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
            self.cap
        );
        (least < target).then(|| Problem::other(finding, "Lower the target, or run more chains."))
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

    fn extend(&mut self, deficit: f64) -> bool {
        let (draws, cap) = (self.total, self.cap);
        // Chains in separate modes gain nothing from length, so their need soon passes the cap.
        let reachable = draws < cap && deficit * draws as f64 <= cap as f64;
        if deficit > 1.0 && reachable {
            let factor = (deficit * OVERSHOOT).clamp(GROWTH.0, GROWTH.1);
            self.total = (((draws as f64 * factor) as usize).next_multiple_of(100)).min(cap);
        }
        self.total > draws
    }
}

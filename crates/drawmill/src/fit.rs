//! The result of a run.

use std::borrow::Cow;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use drawmill_diagnostics::Summary;
use drawmill_model::HierarchyMap;
use drawmill_samplers::{RunState, Tuning};
use serde::{Deserialize, Serialize};

use crate::folder::{Standing, State};
use crate::sampling::{Ledger, Request};
use crate::{Overview, Posterior};

/// Wall-clock phases that add up to a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Seconds {
    /// All before the first evaluation of the density.
    pub prepare: f64,
    /// From the first evaluation to the first kept draw.
    pub warmup: f64,
    /// From the first kept draw to the last, with any checks that asked for more.
    pub sampling: f64,
    /// Derived quantities, diagnostics and any writing.
    pub finish: f64,
}

impl Seconds {
    /// The whole run.
    pub fn total(&self) -> f64 {
        self.prepare + self.warmup + self.sampling + self.finish
    }
}

/// Draws, the verdict on them, and how they were made. It answers all that a [`Posterior`] does.
#[derive(Clone, Debug)]
pub struct Fit {
    pub(crate) posterior: Posterior,
    pub(crate) summary: Summary,
    pub(crate) state: RunState,
    pub(crate) map: Option<HierarchyMap>,
    pub(crate) ledger: Ledger,
    pub(crate) request: Request,
    pub(crate) tuning: Option<Tuning>,
    pub(crate) gradients: u64,
    pub(crate) rejections: usize,
    pub(crate) dropped_rows: usize,
    pub(crate) folder: Option<PathBuf>,
    pub(crate) seconds: Seconds,
    pub(crate) complete: bool,
}

impl Fit {
    /// The statistics of every variable, and the verdict. Print it for a table.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The summary with the seed, the work and the time, to print or to serialise.
    pub fn overview(&self) -> Overview {
        Overview {
            summary: self.summary.clone(),
            complete: self.complete,
            seed: Some(self.seed()),
            gradients: Some(self.gradients),
            rejections: Some(self.rejections),
            dropped_rows: Some(self.dropped_rows).filter(|&rows| rows > 0),
            seconds: Some(self.seconds),
            probabilities: Vec::new(),
            odds: Vec::new(),
        }
    }

    /// Whether the verdict is that the draws can be trusted.
    pub fn passed(&self) -> bool {
        self.summary.verdict.passed()
    }

    /// Whether the run ended by itself, and was not cancelled.
    pub fn is_complete(&self) -> bool {
        self.complete
    }

    /// The seed, given or drawn. It repeats the run bit for bit.
    pub fn seed(&self) -> u64 {
        self.request.settings.seed
    }

    /// The evaluations of the density, with its gradient or not, starts and warm-up included.
    pub fn gradients(&self) -> u64 {
        self.gradients
    }

    /// The kept transitions that met a region of zero density. They are rejections and not faults.
    pub fn rejections(&self) -> usize {
        self.rejections
    }

    /// The folder that the run was saved to as it went, if it had one.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// Where the time went, over all the sittings of a run that was resumed.
    pub fn seconds(&self) -> Seconds {
        self.seconds
    }

    /// The kernel, the step and the metric that warm-up chose, unless it was cancelled.
    pub fn tuning(&self) -> Option<&Tuning> {
        self.tuning.as_ref()
    }

    /// The sampler's state after the last draw.
    pub fn state(&self) -> &RunState {
        &self.state
    }

    /// The change of variables that warm-up chose for a hierarchy, if any. The
    /// [`state`](Self::state) and the [`tuning`](Self::tuning) are in its coordinates.
    pub fn hierarchy_map(&self) -> Option<&HierarchyMap> {
        self.map.as_ref()
    }

    /// What a folder is to say of the run.
    pub(crate) fn standing(&self) -> Standing<'_> {
        Standing {
            state: State {
                sampler: Cow::Borrowed(&self.state),
                hierarchy_map: self.map.as_ref().map(Cow::Borrowed),
                ledger: self.ledger.clone(),
            },
            tuning: self.tuning.as_ref(),
            gradients: self.gradients,
            rejections: self.rejections,
            seconds: self.seconds,
            complete: self.complete,
            verdict: &self.summary.verdict,
        }
    }
}

impl Deref for Fit {
    type Target = Posterior;

    fn deref(&self) -> &Posterior {
        &self.posterior
    }
}

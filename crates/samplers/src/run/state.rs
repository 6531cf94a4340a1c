//! Everything about a run that must be saved in order to continue it.

use drawmill_model::LogDensity;
use serde::{Deserialize, Serialize};

use super::Nans;
use crate::warmup::{Notes, Warmup};
use crate::{ChainDraws, ChainRng, Error, Point, Settings, Tuning, streams};

/// A run without its density. It holds finite numbers only, so any format that keeps all their
/// bits will do, JSON included.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunState {
    pub(super) settings: Settings,
    pub(super) dimension: usize,
    /// Whether the caller supplies the kernel.
    pub(super) custom: bool,
    pub(super) stage: Stage,
    pub(super) chains: Vec<Chain>,
    /// The draws a chain that have been handed out.
    pub(super) drawn: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Stage {
    Starting,
    Warming(Warmup),
    Sampling(Tuning),
}

/// The state of one chain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
// Aligned so that two threads never write to one cache line.
#[repr(align(128))]
pub(crate) struct Chain {
    pub rng: ChainRng,
    /// The first point with a finite density, in the density's coordinates, once there is one.
    pub start: Option<Vec<f64>>,
    /// In the whitened coordinates of the run's present metric.
    pub point: Point,
    pub evaluations: u64,
    pub nans: Nans,
    pub notes: Notes,
    /// Draws that are not yet handed out, because other chains had fewer when a call was cancelled.
    pub pending: ChainDraws,
}

impl RunState {
    /// No run gets as far as this in anything that it counts, and sums of such counts cannot overflow.
    pub const MAX_COUNT: u64 = 1 << 48;

    /// The number of the density's coordinates.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    pub(super) fn new(settings: Settings, dimension: usize, custom: bool) -> Self {
        let chain = |rng| Chain {
            rng,
            start: None,
            point: Point::zeros(dimension),
            evaluations: 0,
            nans: Nans::default(),
            notes: Notes::default(),
            pending: ChainDraws::default(),
        };
        let chains = streams(settings.seed).take(settings.chains);
        Self {
            chains: chains.map(chain).collect(),
            settings,
            dimension,
            custom,
            stage: Stage::Starting,
            drawn: 0,
        }
    }

    /// Checks a saved state against the density and the kind of kernel that it is to go on with.
    pub(super) fn validate(&self, density: &dyn LogDensity, custom: bool) -> Result<(), Error> {
        let dimension = density.dimension();
        let fault = if self.dimension != dimension {
            let saved = self.dimension;
            format!("it has {saved} coordinates and the density has {dimension}")
        } else if self.custom && !custom {
            "it used the caller's own kernel; call `resume_with_kernel`".to_owned()
        } else if custom && !self.custom {
            "it used a built-in sampler; call `resume`".to_owned()
        } else if !self.is_consistent() {
            "its parts do not fit together, so it is damaged".to_owned()
        } else {
            return self.settings.validate(density);
        };
        Err(Error::Mismatch(fault))
    }

    /// Whether a run could have counted to `count`.
    pub(crate) fn is_count(count: usize) -> bool {
        count as u64 <= Self::MAX_COUNT
    }

    fn is_consistent(&self) -> bool {
        let dimension = self.dimension;
        let chain_fits = |chain: &Chain| {
            chain.point.position.len() == dimension
                && chain.point.gradient.len() == dimension
                && chain.pending.positions.len() == chain.pending.len() * dimension
                && chain.evaluations <= Self::MAX_COUNT
                && chain.nans.fits(dimension)
                && chain.notes.fits(dimension, chain.start.is_some())
        };
        let have_started = self.chains.iter().all(|chain| chain.start.is_some());
        let is_undrawn =
            self.drawn == 0 && self.chains.iter().all(|chain| chain.pending.is_empty());
        let stage_fits = match &self.stage {
            Stage::Starting => is_undrawn,
            Stage::Warming(warmup) => is_undrawn && have_started && warmup.fits(dimension),
            Stage::Sampling(tuning) => {
                have_started && tuning.metric.fits(dimension) && Self::is_count(self.drawn)
            }
        };
        stage_fits
            && self.chains.len() == self.settings.chains
            && self.chains.iter().all(chain_fits)
    }
}

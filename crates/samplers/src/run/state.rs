//! Everything about a run that must be saved in order to continue it.

use drawmill_model::LogDensity;
use serde::{Deserialize, Serialize};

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
    pub notes: Notes,
    /// Draws that are not yet handed out, because other chains had fewer when a call was cancelled.
    pub pending: ChainDraws,
}

impl RunState {
    pub(super) fn new(settings: Settings, dimension: usize, custom: bool) -> Self {
        let chain = |rng| Chain {
            rng,
            start: None,
            point: Point::zeros(dimension),
            evaluations: 0,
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

    fn is_consistent(&self) -> bool {
        let dimension = self.dimension;
        let chain_fits = |chain: &Chain| {
            chain.point.position.len() == dimension
                && chain.point.gradient.len() == dimension
                && chain.pending.positions.len() == chain.pending.len() * dimension
                && chain.notes.fits(dimension, chain.start.is_some())
        };
        let stage_fits = match &self.stage {
            Stage::Starting => true,
            Stage::Warming(warmup) => warmup.metric.fits(dimension),
            Stage::Sampling(tuning) => tuning.metric.fits(dimension),
        };
        stage_fits
            && self.chains.len() == self.settings.chains
            && self.chains.iter().all(chain_fits)
    }
}

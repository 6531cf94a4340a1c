//! What a chain needs in order to move, beyond its saved state.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use drawmill_model::LogDensity;

use super::{Chain, Nans};
use crate::error::describe;
use crate::whitened::{Whitened, Workspace};
use crate::{Error, Kernel, Metric, Nuts, RandomWalk, Settings, SplitHmc};

/// A chain's copy of the density and its kernels' buffers. None of it affects later draws.
// Aligned so that two threads never write to one cache line.
#[repr(align(128))]
pub(crate) struct Worker<'a> {
    pub probe: Probe<'a>,
    pub kernels: Kernels<'a>,
    /// Whether its last turn took long, or it has had none.
    pub is_slow: bool,
}

/// A density, with what it takes to see it through a metric.
pub(crate) struct Probe<'a> {
    pub density: Box<dyn LogDensity + 'a>,
    pub workspace: Workspace,
}

impl Probe<'_> {
    pub fn whitened<'b>(&'b mut self, metric: &'b Metric) -> Whitened<'b> {
        Whitened {
            density: &mut *self.density,
            metric,
            workspace: &mut self.workspace,
        }
    }
}

/// The kernels of warm-up, and the one that makes draws.
pub(crate) struct Kernels<'a> {
    pub nuts: Nuts,
    pub split: SplitHmc,
    pub walk: RandomWalk,
    /// The caller's own kernel from the outset, or the tuned one once warm-up is over.
    pub frozen: Option<Box<dyn Kernel + Send + 'a>>,
}

impl<'a> Worker<'a> {
    pub fn new(
        density: Box<dyn LogDensity + 'a>,
        frozen: Option<Box<dyn Kernel + Send + 'a>>,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let mut workspace = Workspace::new(density.dimension());
        // A density that knows its cost is a compiled model, whose NaN are bounds like any other.
        workspace.nans = settings.gradient_cost.is_none().then(Nans::default);
        Ok(Self {
            probe: Probe { density, workspace },
            kernels: Kernels {
                nuts: Nuts::new(1.0)?,
                split: SplitHmc::new(crate::warmup::PILOT_STEPS)?,
                walk: RandomWalk::new(1.0)?,
                frozen,
            },
            is_slow: true,
        })
    }

    /// Adds a turn's counts to the chain's, and returns whether the density was evaluated.
    ///
    /// A start that was cancelled is made again, and counts then, so that a run that is stopped
    /// there ends with the counts of one that was not.
    pub fn report_to(&mut self, chain: &mut Chain, has_failed: bool) -> bool {
        let workspace = &mut self.probe.workspace;
        let evaluations = std::mem::take(&mut workspace.evaluations);
        let nans = workspace.nans.as_mut().map(std::mem::take);
        if chain.start.is_some() || has_failed {
            chain.evaluations += evaluations;
            chain.nans.add(nans.unwrap_or_default());
        }
        evaluations > 0
    }

    /// Runs `work`, and turns a panic into an error that says where the density was evaluated.
    pub fn guard<T>(
        &mut self,
        chain: usize,
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        // A run that has failed refuses all further work, so nothing half-updated is used again.
        catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or_else(|payload| {
            let position = self.probe.workspace.position.clone();
            Err(Error::Panicked {
                chain,
                place: describe(&*self.probe.density, &position),
                position,
                message: panic_message(&*payload).to_owned(),
            })
        })
    }
}

/// What a caught panic said.
pub fn panic_message(payload: &(dyn Any + Send)) -> &str {
    (payload.downcast_ref::<&str>().copied())
        .or_else(|| payload.downcast_ref::<String>().map(String::as_str))
        .unwrap_or("no message")
}

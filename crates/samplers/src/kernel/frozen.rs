//! One chain with a given kernel and metric, and no warm-up.

use drawmill_model::LogDensity;

use super::{Kernel, Point, Transition};
use crate::warmup::explain;
use crate::whitened::{Whitened, Workspace};
use crate::{ChainRng, Error, Metric};

/// A kernel that steps through a density behind a fixed [`Metric`], as it does in a run.
///
/// Positions go in and come out in the density's own coordinates.
#[derive(Clone, Debug)]
pub struct FrozenChain<D, K> {
    density: D,
    metric: Metric,
    kernel: K,
    workspace: Workspace,
    point: Point,
    spare: Point,
}

impl<D: LogDensity, K: Kernel> FrozenChain<D, K> {
    /// A chain that stands at `start`.
    pub fn new(density: D, metric: Metric, kernel: K, start: &[f64]) -> Result<Self, Error> {
        let dimension = density.dimension();
        Error::require_length("the metric", metric.dimension(), dimension)?;
        let mut chain = Self {
            density,
            metric,
            kernel,
            workspace: Workspace::new(dimension),
            point: Point::zeros(dimension),
            spare: Point::zeros(dimension),
        };
        chain.move_to(start)?;
        Ok(chain)
    }

    /// Puts the chain at `position`, or leaves it where it is if the density is not finite there.
    pub fn move_to(&mut self, position: &[f64]) -> Result<(), Error> {
        Error::require_length("the position", position.len(), self.metric.dimension())?;
        self.spare.position.copy_from_slice(position);
        self.metric.whiten(&mut self.spare.position);
        let mut density = Whitened {
            density: &mut self.density,
            metric: &self.metric,
            workspace: &mut self.workspace,
        };
        (self.spare).evaluate(&mut density, self.kernel.uses_gradient())?;
        if !self.spare.is_finite() {
            let point = Point::new(&mut self.density, position, self.kernel.uses_gradient())?;
            return Err(Error::BadStart {
                chain: 0,
                coordinate: None,
                cause: explain(&mut self.density, &point),
            });
        }
        std::mem::swap(&mut self.point, &mut self.spare);
        Ok(())
    }

    /// Makes one transition.
    pub fn step(&mut self, rng: &mut ChainRng) -> Transition {
        let mut density = Whitened {
            density: &mut self.density,
            metric: &self.metric,
            workspace: &mut self.workspace,
        };
        self.kernel.step(&mut density, &mut self.point, rng)
    }

    /// Where the chain stands.
    pub fn position(&mut self) -> &[f64] {
        (self.metric).restore(&self.point.position, &mut self.spare.position);
        &self.spare.position
    }

    /// How many times the density has been evaluated, with or without its gradient.
    pub fn evaluations(&self) -> u64 {
        self.workspace.evaluations
    }
}

//! A random choice between two kernels.

use drawmill_model::LogDensity;

use super::{Kernel, Point, Transition};
use crate::{ChainRng, Choices, Error};

/// Takes each step with one of two kernels, chosen without regard to the state.
#[derive(Clone, Debug)]
pub struct Mixture<A, B> {
    usual: A,
    occasional: B,
    probability: f64,
}

impl<A: Kernel, B: Kernel> Mixture<A, B> {
    /// Uses `occasional` with the given probability and `usual` otherwise.
    ///
    /// Both must use gradients or neither, since one that does not would leave them stale.
    pub fn new(usual: A, occasional: B, probability: f64) -> Result<Self, Error> {
        let holds = (0.0..=1.0).contains(&probability);
        Error::require(holds, "the probability", probability, "from 0 to 1")?;
        Error::require(
            usual.uses_gradient() == occasional.uses_gradient(),
            "the number of kernels in the mixture that use gradients",
            1,
            "0 or 2",
        )?;
        Ok(Self {
            usual,
            occasional,
            probability,
        })
    }
}

impl<A: Kernel, B: Kernel> Kernel for Mixture<A, B> {
    fn uses_gradient(&self) -> bool {
        self.usual.uses_gradient()
    }

    fn step(
        &mut self,
        density: &mut dyn LogDensity,
        point: &mut Point,
        rng: &mut ChainRng,
    ) -> Transition {
        if rng.coin(self.probability) {
            self.occasional.step(density, point, rng)
        } else {
            self.usual.step(density, point, rng)
        }
    }
}

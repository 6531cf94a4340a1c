//! Kernels that need no gradient.

use drawmill_model::LogDensity;

use super::{Kernel, Point, Transition, acceptance, is_zero_density};
use crate::{ChainRng, Choices, Error, standard_normal};

/// A way to suggest the next state for [`MetropolisHastings`].
pub trait Proposal {
    /// Draws `proposed` given `current`, and returns the log of the Hastings ratio,
    /// `ln q(current | proposed) - ln q(proposed | current)`, which is 0 for a symmetric proposal.
    fn propose(&mut self, current: &[f64], proposed: &mut [f64], rng: &mut ChainRng) -> f64;
}

/// The Metropolis-Hastings kernel of a [`Proposal`].
#[derive(Clone, Debug)]
pub struct MetropolisHastings<P> {
    proposal: P,
    proposed: Vec<f64>,
}

impl<P: Proposal> MetropolisHastings<P> {
    /// The kernel that accepts or rejects what `proposal` suggests.
    pub fn new(proposal: P) -> Self {
        Self {
            proposal,
            proposed: Vec::new(),
        }
    }
}

impl<P: Proposal> Kernel for MetropolisHastings<P> {
    fn uses_gradient(&self) -> bool {
        false
    }

    fn step(
        &mut self,
        density: &mut dyn LogDensity,
        point: &mut Point,
        rng: &mut ChainRng,
    ) -> Transition {
        // A proposal that writes only some coordinates leaves the others where they are.
        self.proposed.clone_from(&point.position);
        let log_hastings = (self.proposal).propose(&point.position, &mut self.proposed, rng);
        let log_density = density.log_density(&self.proposed);
        // A chain could never leave a pole, so it stays out and reports the step.
        let divergent = log_density == f64::INFINITY;
        let accept_stat = if divergent {
            0.0
        } else {
            acceptance(log_density - point.log_density + log_hastings)
        };
        if rng.coin(accept_stat) {
            std::mem::swap(&mut point.position, &mut self.proposed);
            point.log_density = log_density;
        }
        Transition {
            log_density: point.log_density,
            accept_stat,
            divergent,
            energy: -point.log_density,
            zero_density: is_zero_density(log_density),
            ..Transition::default()
        }
    }
}

/// Random-walk Metropolis: adds independent normal noise to every coordinate.
#[derive(Clone, Debug)]
pub struct RandomWalk(MetropolisHastings<NormalNoise>);

#[derive(Clone, Debug)]
struct NormalNoise {
    scale: f64,
}

impl Proposal for NormalNoise {
    fn propose(&mut self, current: &[f64], proposed: &mut [f64], rng: &mut ChainRng) -> f64 {
        for (proposed, current) in proposed.iter_mut().zip(current) {
            *proposed = current + self.scale * standard_normal(rng);
        }
        0.0
    }
}

impl RandomWalk {
    /// The walk whose noise has the standard deviation `step_size`.
    pub fn new(step_size: f64) -> Result<Self, Error> {
        Error::require_positive("the step size", step_size)?;
        let noise = NormalNoise { scale: step_size };
        Ok(Self(MetropolisHastings::new(noise)))
    }

    pub(crate) fn set_step_size(&mut self, step_size: f64) {
        self.0.proposal.scale = step_size;
    }
}

impl Kernel for RandomWalk {
    fn uses_gradient(&self) -> bool {
        false
    }

    fn step(
        &mut self,
        density: &mut dyn LogDensity,
        point: &mut Point,
        rng: &mut ChainRng,
    ) -> Transition {
        Transition {
            step_size: self.0.proposal.scale,
            ..self.0.step(density, point, rng)
        }
    }
}

//! Hamiltonian Monte Carlo with a length that is fixed in advance.

use std::f64::consts::FRAC_PI_2;
use std::mem::swap;

use drawmill_model::LogDensity;
use rand::RngExt;

use super::integrator::{DIVERGENT_ENERGY, Halt, Integrator, State, Step};
use super::{Kernel, Point, Refinement, Transition, acceptance, jittered};
use crate::{ChainRng, Choices, Error};

/// Steps vary by this share either way, so that no trajectory keeps matching a period.
const JITTER: f64 = 0.15;

/// The most steps that may be asked for; it matches the default depth limit of NUTS.
const MAX_STEPS: u32 = 1024;

/// Hamiltonian Monte Carlo (Neal 2011).
///
/// Each transition draws its step size within 15% of the given one, and its number of steps from
/// half to one and a half times the given number.
#[derive(Clone, Debug)]
pub struct Hmc {
    step_size: f64,
    steps: u32,
    trajectory: Trajectory,
}

impl Hmc {
    /// HMC with about `steps` steps, at most 1024, of about `step_size`.
    pub fn new(step_size: f64, steps: u32) -> Result<Self, Error> {
        Error::require_positive("the step size", step_size)?;
        require_steps(steps)?;
        Ok(Self {
            step_size,
            steps,
            trajectory: Trajectory::default(),
        })
    }

    /// The allowed number of steps that is nearest to `wanted`.
    pub(crate) fn steps_for(wanted: f64) -> u32 {
        (wanted.round() as u32).clamp(1, MAX_STEPS)
    }

    /// Sets how steps are subdivided.
    pub fn with_refinement(mut self, refinement: Refinement) -> Self {
        self.trajectory.integrator.refinement = refinement;
        self
    }
}

impl Kernel for Hmc {
    fn uses_gradient(&self) -> bool {
        true
    }

    fn step(
        &mut self,
        density: &mut dyn LogDensity,
        point: &mut Point,
        rng: &mut ChainRng,
    ) -> Transition {
        let spread = self.steps / 2;
        let steps = rng.random_range(self.steps - spread..=self.steps + spread);
        let step = Step::straight(jittered(self.step_size, JITTER, rng));
        Transition {
            step_size: self.step_size,
            ..self.trajectory.follow(density, point, step, steps, rng)
        }
    }
}

/// HMC that solves the standard normal part of the density exactly (Shahbaba, Lan, Johnson and
/// Neal 2014), and turns through about a quarter of its period.
///
/// On a density near the standard normal, one or two gradients give a nearly independent draw. In
/// a heavy tail it can stick, so use it in a [`Mixture`](crate::Mixture) with NUTS.
#[derive(Clone, Debug)]
pub struct SplitHmc {
    steps: u32,
    trajectory: Trajectory,
}

impl SplitHmc {
    /// Split HMC that divides its quarter turn into `steps` steps, at most 1024.
    pub fn new(steps: u32) -> Result<Self, Error> {
        require_steps(steps)?;
        Ok(Self {
            steps,
            trajectory: Trajectory::default(),
        })
    }

    /// Sets how steps are subdivided.
    pub fn with_refinement(mut self, refinement: Refinement) -> Self {
        self.trajectory.integrator.refinement = refinement;
        self
    }
}

impl Kernel for SplitHmc {
    fn uses_gradient(&self) -> bool {
        true
    }

    fn step(
        &mut self,
        density: &mut dyn LogDensity,
        point: &mut Point,
        rng: &mut ChainRng,
    ) -> Transition {
        let step_size = FRAC_PI_2 / f64::from(self.steps);
        let step = Step::rotation(jittered(step_size, JITTER, rng));
        Transition {
            step_size,
            ..(self.trajectory).follow(density, point, step, self.steps, rng)
        }
    }
}

fn require_steps(steps: u32) -> Result<(), Error> {
    let range = format_args!("from 1 to {MAX_STEPS}");
    let holds = (1..=MAX_STEPS).contains(&steps);
    Error::require(holds, "the number of steps", steps, range)
}

/// The buffers of a trajectory whose end is accepted or rejected.
#[derive(Clone, Debug, Default)]
struct Trajectory {
    integrator: Integrator,
    tip: State,
    next: State,
}

impl Trajectory {
    fn follow(
        &mut self,
        density: &mut dyn LogDensity,
        point: &mut Point,
        step: Step,
        steps: u32,
        rng: &mut ChainRng,
    ) -> Transition {
        self.tip.launch(point, rng);
        self.next.resize(point.position.len());
        self.integrator.leapfrog_count = 0;
        let mut energy = self.tip.energy;
        let halt = self.integrate(density, step, steps).err();
        let accept_stat = match halt {
            None => acceptance(energy - self.tip.energy),
            Some(_) => 0.0,
        };
        if rng.coin(accept_stat) {
            swap(point, &mut self.tip.point);
            energy = self.tip.energy;
        }
        Transition {
            log_density: point.log_density,
            accept_stat,
            leapfrog_count: self.integrator.leapfrog_count,
            divergent: halt == Some(Halt::Divergence),
            energy,
            zero_density: halt == Some(Halt::ZeroDensity),
            ..Transition::default()
        }
    }

    fn integrate(
        &mut self,
        density: &mut dyn LogDensity,
        step: Step,
        steps: u32,
    ) -> Result<(), Halt> {
        let ceiling = self.tip.energy + DIVERGENT_ENERGY;
        for _ in 0..steps {
            (self.integrator).advance(density, step, &self.tip, &mut self.next)?;
            swap(&mut self.tip, &mut self.next);
            if self.tip.energy > ceiling {
                return Err(Halt::Divergence);
            }
        }
        Ok(())
    }
}

//! The no-U-turn sampler.

use std::mem::swap;

use drawmill_model::LogDensity;

use super::integrator::{DIVERGENT_ENERGY, Halt, Integrator, State, Step};
use super::span::{Span, UTurn};
use super::{Kernel, Point, Refinement, Transition, jittered};
use crate::{ChainRng, Choices, Error};

/// Log weights are cut off here so that their sum cannot overflow. A chain that has converged
/// meets such a weight with probability `exp(-600)`.
const MAX_LOG_WEIGHT: f64 = 600.0;

/// Each transition draws its step within this share of the given one. With a fixed step, there are
/// stiff spots from which most refined steps are irreversible, and a chain would linger there.
const JITTER: f64 = 0.3;

/// Why an orbit stopped growing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stop {
    /// The whole orbit doubled back.
    Turned(UTurn),
    /// Part of the new half doubled back, so that half was dropped.
    SubtreeTurned(UTurn),
    /// The orbit reached the greatest depth allowed.
    MaxDepth,
    /// The integrator blew up in the new half.
    Divergence,
    /// The new half left the support.
    ZeroDensity,
    /// A refined step in the new half would not have been retraced.
    Irreversible,
}

impl From<Halt> for Stop {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Divergence => Self::Divergence,
            Halt::ZeroDensity => Self::ZeroDensity,
            Halt::Irreversible => Self::Irreversible,
        }
    }
}

/// The no-U-turn sampler (Hoffman and Gelman 2014), with multinomial selection that favours the
/// newer half of the orbit (Betancourt 2017) and steps that are refined where needed.
///
/// Each transition draws its step size within 30% of the given one.
#[derive(Clone, Debug)]
pub struct Nuts {
    pub(crate) step_size: f64,
    pub(crate) max_depth: u32,
    integrator: Integrator,
    /// The end of the orbit that is growing, and the other one.
    tip: State,
    tail: State,
    next: State,
    /// The state selected so far from the new half, and its energy.
    candidate: Point,
    candidate_energy: f64,
    orbit: Span,
    /// Finished subtrees of the new half, longest first, like the bits of a counter.
    subtrees: Vec<Span>,
}

/// Running totals of one transition.
struct Tally {
    initial_energy: f64,
    acceptance: f64,
    steps: u32,
}

impl Nuts {
    /// The customary limit, which allows 1023 steps.
    pub const DEFAULT_MAX_DEPTH: u32 = 10;

    /// The greatest depth that may be asked for, at which a transition takes a billion steps.
    pub const DEPTH_LIMIT: u32 = 30;

    /// NUTS with the given step, the default depth limit and the default [`Refinement`].
    pub fn new(step_size: f64) -> Result<Self, Error> {
        Error::require_positive("the step size", step_size)?;
        Ok(Self {
            step_size,
            max_depth: Self::DEFAULT_MAX_DEPTH,
            integrator: Integrator::default(),
            tip: State::default(),
            tail: State::default(),
            next: State::default(),
            candidate: Point::default(),
            candidate_energy: 0.0,
            orbit: Span::default(),
            subtrees: Vec::new(),
        })
    }

    /// Limits orbits to `2^max_depth` states.
    pub fn with_max_depth(mut self, max_depth: u32) -> Result<Self, Error> {
        let holds = (1..=Self::DEPTH_LIMIT).contains(&max_depth);
        let range = format_args!("from 1 to {}", Self::DEPTH_LIMIT);
        Error::require(holds, "the maximum tree depth", max_depth, range)?;
        self.max_depth = max_depth;
        Ok(self)
    }

    /// Sets how steps are subdivided.
    pub fn with_refinement(mut self, refinement: Refinement) -> Self {
        self.set_refinement(refinement);
        self
    }

    pub(crate) fn set_refinement(&mut self, refinement: Refinement) {
        self.integrator.refinement = refinement;
    }

    /// One transition with the given momentum and no jitter, taking every other random choice from
    /// `choices`.
    ///
    /// # Panics
    /// If `momentum` and the point differ in length.
    pub fn step_with(
        &mut self,
        density: &mut dyn LogDensity,
        point: &mut Point,
        momentum: &[f64],
        choices: &mut impl Choices,
    ) -> (Transition, Stop) {
        self.tip.resize(point.position.len());
        self.tip.momentum.copy_from_slice(momentum);
        self.tip.place(point);
        self.explore(density, point, self.step_size, choices)
    }

    /// Doubles the orbit through `self.tip` until it stops, and moves `point` to a state on it.
    fn explore(
        &mut self,
        density: &mut dyn LogDensity,
        point: &mut Point,
        mut step_size: f64,
        choices: &mut impl Choices,
    ) -> (Transition, Stop) {
        let mut tally = self.begin();
        let (mut energy, mut weight) = (tally.initial_energy, 1.0);
        let mut depth = 0;
        let stop = loop {
            if choices.coin(0.5) {
                swap(&mut self.tip, &mut self.tail);
                self.orbit.reverse();
                step_size = -step_size;
            }
            let step = Step::straight(step_size);
            let new_weight = match self.grow_half(density, step, depth, &mut tally, choices) {
                Ok(new_weight) => new_weight,
                Err(stop) => break stop,
            };
            depth += 1;
            if choices.coin(new_weight / weight) {
                swap(point, &mut self.candidate);
                energy = self.candidate_energy;
            }
            weight += new_weight;
            if let Some(turn) = self.orbit.join(&mut self.subtrees[0]) {
                break Stop::Turned(turn);
            }
            if depth == self.max_depth {
                break Stop::MaxDepth;
            }
        };
        let transition = Transition {
            log_density: point.log_density,
            accept_stat: tally.acceptance / f64::from(tally.steps),
            step_size: self.step_size,
            tree_depth: depth,
            leapfrog_count: self.integrator.leapfrog_count,
            divergent: stop == Stop::Divergence,
            energy,
            zero_density: stop == Stop::ZeroDensity,
        };
        (transition, stop)
    }

    /// Makes the orbit the single state `self.tip`.
    fn begin(&mut self) -> Tally {
        let dimension = self.tip.momentum.len();
        self.tail.resize(dimension);
        self.next.resize(dimension);
        if self.candidate.position.len() != dimension {
            self.candidate = Point::zeros(dimension);
        }
        self.tail.point.copy_from(&self.tip.point);
        self.tail.momentum.copy_from_slice(&self.tip.momentum);
        self.tail.energy = self.tip.energy;
        self.orbit.reset(&self.tip.momentum);
        self.integrator.leapfrog_count = 0;
        Tally {
            initial_energy: self.tip.energy,
            acceptance: 0.0,
            steps: 0,
        }
    }

    /// Adds `2^depth` states beyond the tip and returns their total weight. Their span is left in
    /// `subtrees[0]`, and one of them, chosen in proportion to its weight, in `candidate`.
    fn grow_half(
        &mut self,
        density: &mut dyn LogDensity,
        step: Step,
        depth: u32,
        tally: &mut Tally,
        choices: &mut impl Choices,
    ) -> Result<f64, Stop> {
        if self.subtrees.len() <= depth as usize {
            self.subtrees.push(Span::default());
        }
        let mut total = 0.0;
        for leaf in 0..1_u32 << depth {
            let weight = self.add_leaf(density, step, tally)?;
            total += weight;
            if leaf == 0 || choices.coin(weight / total) {
                self.candidate.copy_from(&self.tip.point);
                self.candidate_energy = self.tip.energy;
            }
            let top = leaf.count_ones() as usize;
            self.subtrees[top].reset(&self.tip.momentum);
            for joined in 0..leaf.trailing_ones() as usize {
                let (older, newer) = self.subtrees.split_at_mut(top - joined);
                if let Some(turn) = older[top - joined - 1].join(&mut newer[0]) {
                    return Err(Stop::SubtreeTurned(turn));
                }
            }
        }
        Ok(total)
    }

    /// Moves the tip one step and returns its weight, `exp(initial energy - energy)`.
    #[inline]
    fn add_leaf(
        &mut self,
        density: &mut dyn LogDensity,
        step: Step,
        tally: &mut Tally,
    ) -> Result<f64, Stop> {
        tally.steps += 1;
        let level = (self.integrator).advance(density, step, &self.tip, &mut self.next)?;
        swap(&mut self.tip, &mut self.next);
        let log_weight = tally.initial_energy - self.tip.energy;
        if log_weight < -DIVERGENT_ENERGY {
            return Err(Stop::Divergence);
        }
        let weight = libm::exp(log_weight.min(MAX_LOG_WEIGHT));
        // A step that had to be refined counts as a failure, or tuning would let steps grow freely.
        if level == 0 {
            tally.acceptance += weight.min(1.0);
        }
        Ok(weight)
    }
}

impl Kernel for Nuts {
    fn uses_gradient(&self) -> bool {
        true
    }

    fn step(
        &mut self,
        density: &mut dyn LogDensity,
        point: &mut Point,
        rng: &mut ChainRng,
    ) -> Transition {
        self.tip.launch(point, rng);
        let step_size = jittered(self.step_size, JITTER, rng);
        self.explore(density, point, step_size, rng).0
    }
}

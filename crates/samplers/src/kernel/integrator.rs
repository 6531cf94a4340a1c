//! The leapfrog integrator, with steps that subdivide where they would blow up.

use std::mem::swap;

use drawmill_math::vector::dot;
use drawmill_model::LogDensity;

use super::{Point, is_zero_density};
use crate::{ChainRng, Error, standard_normal};

/// A rise in energy that no working integrator makes; the value is customary.
pub(super) const DIVERGENT_ENERGY: f64 = 1000.0;

/// Halvings of a step that ended in zero density, to see the density near its edge.
const EDGE_BISECTIONS: usize = 10;

/// Halvings before a step is given up as having left the support. Often a finer step turns back in
/// time, and without trying it a chain would stick wherever the density falls steeply to an edge.
const EDGE_LEVELS: u32 = 3;

/// From this many halvings on, a change of energy within a single small step is taken for a jump in
/// the density, which no finer step would smooth.
const JUMP_LEVELS: u32 = 4;

/// A greater change than this is more likely a step that blew up, and is refined further.
const MAX_JUMP: f64 = 30.0;

/// The most halvings that may be asked for: 4096 small steps for one.
const MAX_LEVELS: u32 = 12;

/// When and how far a leapfrog step is subdivided (WALNUTS; Bou-Rabee, Carpenter, Kleppe and Liu
/// 2025).
///
/// A step over which the energy varies by more than a tolerance is taken again as 2, 4, 8, ...
/// smaller ones. It stands only if the way back would be divided alike, which keeps kernels exact.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Refinement {
    pub(crate) levels: u32,
    pub(crate) tolerance: f64,
}

impl Refinement {
    /// Plain leapfrog steps.
    pub const NONE: Self = Self {
        levels: 0,
        tolerance: DIVERGENT_ENERGY,
    };

    /// Halves a step up to `levels` times, until the energy varies by at most `tolerance`.
    pub fn new(levels: u32, tolerance: f64) -> Result<Self, Error> {
        let limit = format_args!("at most {MAX_LEVELS}");
        Error::require(levels <= MAX_LEVELS, "levels", levels, limit)?;
        Error::require_positive("tolerance", tolerance)?;
        Ok(Self { levels, tolerance })
    }
}

impl Default for Refinement {
    /// A tolerance that tuned steps seldom pass, and enough levels for a thousandfold narrowing.
    fn default() -> Self {
        Self {
            levels: 10,
            tolerance: 2.0,
        }
    }
}

/// A point of phase space.
#[derive(Clone, Debug, Default)]
pub(super) struct State {
    pub point: Point,
    pub momentum: Vec<f64>,
    pub energy: f64,
}

impl State {
    /// Makes room for `dimension` coordinates, which allocates only on first use.
    #[inline]
    pub fn resize(&mut self, dimension: usize) {
        if self.momentum.len() != dimension {
            self.point = Point::zeros(dimension);
            self.momentum = vec![0.0; dimension];
        }
    }

    /// Stands at `point` with a fresh standard normal momentum.
    #[inline]
    pub fn launch(&mut self, point: &Point, rng: &mut ChainRng) {
        self.resize(point.position.len());
        self.momentum.fill_with(|| standard_normal(rng));
        self.place(point);
    }

    /// Stands at `point` with the present momentum.
    #[inline]
    pub fn place(&mut self, point: &Point) {
        self.point.copy_from(point);
        self.update_energy();
    }

    #[inline]
    fn update_energy(&mut self) {
        self.energy = 0.5 * dot(&self.momentum, &self.momentum) - self.point.log_density;
    }
}

/// One step: half a kick, a flow that is solved exactly, and half a kick.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    size: f64,
    /// 1 if the flow is that of a standard normal, which the kicks then leave out; otherwise 0.
    spring: f64,
    cosine: f64,
    sine: f64,
}

impl Step {
    /// The usual step, which drifts in a straight line.
    pub fn straight(size: f64) -> Self {
        Self {
            size,
            spring: 0.0,
            cosine: 1.0,
            sine: size,
        }
    }

    /// The step of split HMC, which rotates position and momentum by the angle `size`.
    pub fn rotation(size: f64) -> Self {
        let (sine, cosine) = libm::sincos(size);
        Self {
            size,
            spring: 1.0,
            cosine,
            sine,
        }
    }

    fn scaled(self, factor: f64) -> Self {
        if self.spring == 0.0 {
            Self::straight(self.size * factor)
        } else {
            Self::rotation(self.size * factor)
        }
    }

    /// Takes the step. If the density at its end is not finite, the last kick is left out.
    #[inline]
    fn apply(self, density: &mut dyn LogDensity, from: &State, to: &mut State) {
        let (half, spring) = (0.5 * self.size, self.spring);
        let count = from.momentum.len();
        let (start, slope) = (&from.point.position[..count], &from.point.gradient[..count]);
        let (position, momentum) = (&mut to.point.position[..count], &mut to.momentum[..count]);
        for i in 0..count {
            let kicked = from.momentum[i] + half * (slope[i] + spring * start[i]);
            position[i] = self.cosine * start[i] + self.sine * kicked;
            momentum[i] = self.cosine * kicked - spring * self.sine * start[i];
        }
        let gradient = &mut to.point.gradient[..count];
        let log_density = density.log_density_and_gradient(position, gradient);
        to.point.log_density = log_density.unwrap_or(f64::NAN);
        if to.point.log_density.is_finite() {
            for i in 0..count {
                momentum[i] += half * (gradient[i] + spring * position[i]);
            }
        }
        to.update_energy();
    }
}

/// Why a trajectory cannot go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Halt {
    Divergence,
    ZeroDensity,
    Irreversible,
}

/// How a step went at one level of refinement.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Attempt {
    Smooth,
    Rough,
    ZeroDensity,
}

/// Takes refined steps, and counts the leapfrog steps in them.
#[derive(Clone, Debug, Default)]
pub(super) struct Integrator {
    pub refinement: Refinement,
    pub leapfrog_count: u32,
    /// The state before the latest small step.
    previous: State,
    /// The end of the way back.
    returned: State,
    probe: Vec<f64>,
}

impl Integrator {
    /// Moves from `from` to `to`, and returns how many times the step had to be halved.
    #[inline]
    pub fn advance(
        &mut self,
        density: &mut dyn LogDensity,
        step: Step,
        from: &State,
        to: &mut State,
    ) -> Result<u32, Halt> {
        for level in 0..=self.refinement.levels {
            match self.attempt(density, step, level, from, to) {
                Attempt::Rough => {}
                Attempt::ZeroDensity => return Err(Halt::ZeroDensity),
                Attempt::Smooth if level == 0 || self.is_reversible(density, step, level, to) => {
                    return Ok(level);
                }
                Attempt::Smooth => return Err(Halt::Irreversible),
            }
        }
        Err(Halt::Divergence)
    }

    /// Takes `step` in `2^level` parts. Being smooth does not depend on the direction of travel,
    /// except at the last level, where it does so only between states of weight `exp(-1000)`.
    #[inline]
    fn attempt(
        &mut self,
        density: &mut dyn LogDensity,
        step: Step,
        level: u32,
        from: &State,
        to: &mut State,
    ) -> Attempt {
        let parts = 1_u32 << level;
        let step = match level {
            0 => step,
            _ => step.scaled(1.0 / f64::from(parts)),
        };
        let (mut lowest, mut highest) = (from.energy, from.energy);
        // The greatest change over one part, and the sum of all the others.
        let (mut jump, mut rest) = (0.0, 0.0);
        for part in 0..parts {
            let start = if part == 0 {
                from
            } else {
                self.previous.resize(from.momentum.len());
                swap(&mut self.previous, to);
                &self.previous
            };
            step.apply(density, start, to);
            self.leapfrog_count = self.leapfrog_count.saturating_add(1);
            if !to.energy.is_finite() {
                if level < self.refinement.levels.min(EDGE_LEVELS) {
                    return Attempt::Rough;
                }
                return diagnose(density, start, to, &mut self.probe);
            }
            (lowest, highest) = (lowest.min(to.energy), highest.max(to.energy));
            if level >= JUMP_LEVELS {
                let change = (to.energy - start.energy).abs();
                (jump, rest) = (change.max(jump), rest + change.min(jump));
            }
            let rough = if level < self.refinement.levels {
                let tolerance = self.refinement.tolerance;
                let only_jumps = level >= JUMP_LEVELS && jump <= MAX_JUMP && rest <= tolerance;
                highest - lowest > tolerance && !only_jumps
            } else {
                highest - from.energy > DIVERGENT_ENERGY
            };
            if rough {
                return Attempt::Rough;
            }
        }
        Attempt::Smooth
    }

    /// Whether the step back from `end` would also be refined as far as `level`.
    #[cold]
    fn is_reversible(
        &mut self,
        density: &mut dyn LogDensity,
        step: Step,
        level: u32,
        end: &State,
    ) -> bool {
        let mut returned = std::mem::take(&mut self.returned);
        returned.resize(end.momentum.len());
        let back = step.scaled(-1.0);
        let reversible = (0..level).rev().all(|coarser| {
            self.attempt(density, back, coarser, end, &mut returned) == Attempt::Rough
        });
        self.returned = returned;
        reversible
    }
}

/// Tells a step over the edge of the support from a blow-up that overflowed.
///
/// A blow-up shows before the numbers give out: the first kick has already added a divergent
/// amount of energy, or the step crosses finite ground so low that landing there would have been a
/// divergence. Bisection towards the edge looks for such ground. A true edge has none.
#[cold]
fn diagnose(
    density: &mut dyn LogDensity,
    from: &State,
    to: &State,
    probe: &mut Vec<f64>,
) -> Attempt {
    let ceiling = from.energy + DIVERGENT_ENERGY;
    let kicked = 0.5 * dot(&to.momentum, &to.momentum) - from.point.log_density;
    if !is_zero_density(to.point.log_density) || !(kicked <= ceiling) {
        return Attempt::Rough;
    }
    let (mut inside, mut outside) = (0.0, 1.0);
    for _ in 0..EDGE_BISECTIONS {
        let middle = 0.5 * (inside + outside);
        let ends = from.point.position.iter().zip(&to.point.position);
        probe.clear();
        probe.extend(ends.map(|(start, end)| start + middle * (end - start)));
        let log_density = density.log_density(probe);
        if is_zero_density(log_density) {
            outside = middle;
        } else if -log_density > ceiling {
            return Attempt::Rough;
        } else {
            inside = middle;
        }
    }
    Attempt::ZeroDensity
}

/// Returns the energy error of one plain step from `point` as a function of the step's size, for
/// one fresh momentum.
pub(crate) fn single_step_energy_error<'a>(
    density: &'a mut dyn LogDensity,
    point: &Point,
    rng: &mut ChainRng,
) -> impl FnMut(f64) -> f64 + use<'a> {
    let mut from = State::default();
    from.launch(point, rng);
    let mut to = from.clone();
    move |size| {
        Step::straight(size).apply(density, &from, &mut to);
        to.energy - from.energy
    }
}

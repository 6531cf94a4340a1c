//! One ascent: L-BFGS to come near a peak, and Newton's method to reach it.

use drawmill_math::vector::{axpy, dot};
use drawmill_model::LogDensity;
use drawmill_samplers::ascend_until_level;

use super::surface::Surface;

/// L-BFGS runs for at most this many rounds, and until one gains less than this.
const APPROACH: (usize, f64) = (20, 0.1);
/// Newton's method needs ten or so steps, and more to walk out along a logarithm.
pub(super) const MAX_STEPS: usize = 100;
/// After every so many steps, an ascent looks whether some coordinate has left for infinity.
const PATIENCE: usize = 16;
/// A step that promises less than this is under 1e-9 standard deviations long.
const NO_PROMISE: f64 = 1e-18;
/// Below this, a promise that has stopped shrinking is rounding error.
const ROUNDED_PROMISE: f64 = 1e-10;
/// Below this, a step that cannot be taken is put down to an ODE solver's tolerance or the like.
pub(super) const NOISY_PROMISE: f64 = 1e-6;
/// The share of a height that rounding may have changed.
const ROUNDING: f64 = 1e-13;
/// The share of its promise that a step must keep.
const SUFFICIENT_GAIN: f64 = 1e-4;
/// A step is halved this often before it is given up.
const MAX_HALVINGS: usize = 30;
/// A step that was cut to less than this has probably met a corner.
const SHORT_STEP: f64 = 0.1;
/// Searches for corners are costly, so an ascent makes no more than this many.
const MAX_SWEEPS: usize = 12;
/// A logarithm that moves by more than this in a step is on its way somewhere, whatever it gains.
pub(super) const TRAVEL: f64 = 0.1;

/// A position, with the height and the gradient there.
#[derive(Clone)]
pub(super) struct Spot {
    pub position: Vec<f64>,
    pub height: f64,
    pub gradient: Vec<f64>,
}

/// Why Newton's method leaves a coordinate alone.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hold {
    Free,
    /// It stands for a bound, on the `side` of -1 or 1. It was at `from` before.
    Wall {
        side: f64,
        from: f64,
    },
    /// The slope jumps there, or the density ends.
    Corner,
    /// It is kept near a bound, to see what the density does there.
    Probe,
}

/// How an ascent ended.
#[derive(Clone, PartialEq)]
pub(super) enum End {
    /// No small move leads higher.
    Top,
    /// The density grows without limit along this coordinate.
    Pole(usize),
    /// The density levels off as these coordinates go to infinity.
    Horizon(Vec<usize>),
    /// It ran out of steps, or could take none.
    Lost,
}

#[derive(Clone)]
pub(super) struct Climber {
    pub surface: Surface,
    pub here: Spot,
    /// Each coordinate's standard deviation given the others; infinite if nothing depends on it.
    pub scales: Vec<f64>,
    pub holds: Vec<Hold>,
    /// How often each coordinate has been put on a bound in error.
    pub releases: Vec<i32>,
    pub end: End,
}

/// What one Newton step came to.
struct Stride {
    /// The step times the gradient, which is its squared length in standard deviations.
    promise: f64,
    /// The share of the step that was taken.
    share: f64,
    is_travelling: bool,
}

impl Spot {
    pub fn new(surface: &mut Surface, position: Vec<f64>) -> Self {
        let (height, gradient) = surface.evaluate(&position);
        Self {
            gradient: gradient.to_vec(),
            position,
            height,
        }
    }

    /// How much of the height may be rounding error.
    pub fn noise(&self) -> f64 {
        ROUNDING * (1.0 + self.height.abs())
    }
}

/// Moves `position` by L-BFGS until the gains are small, and returns a guess at the scales there.
pub(super) fn approach(density: &mut dyn LogDensity, position: &mut [f64]) -> Vec<f64> {
    ascend_until_level(density, position, APPROACH).0
}

impl Climber {
    /// `None` if there is no density at `position`.
    pub fn new(mut surface: Surface, position: Vec<f64>, scales: Vec<f64>) -> Option<Self> {
        let climber = Self {
            here: Spot::new(&mut surface, position),
            surface,
            holds: vec![Hold::Free; scales.len()],
            releases: vec![0; scales.len()],
            scales,
            end: End::Lost,
        };
        climber.can_stand(&climber.here).then_some(climber)
    }

    /// The coordinates that are not held.
    pub fn free(&self) -> Vec<usize> {
        let is_free = |&at: &usize| self.holds[at] == Hold::Free;
        (0..self.holds.len()).filter(is_free).collect()
    }

    /// Whether the height is finite, and each slope that Newton's method reads.
    pub fn can_stand(&self, spot: &Spot) -> bool {
        let mut slopes = spot.gradient.iter().zip(&self.holds);
        spot.height.is_finite()
            && slopes.all(|(slope, hold)| slope.is_finite() || *hold != Hold::Free)
    }

    /// The spot where some coordinates have other values.
    pub fn with(&mut self, values: impl IntoIterator<Item = (usize, f64)>) -> Spot {
        let mut position = self.here.position.clone();
        (values.into_iter()).for_each(|(at, value)| position[at] = value);
        Spot::new(&mut self.surface, position)
    }

    /// The spot at `multiple` times `step` from here.
    pub fn along(&mut self, step: &[f64], multiple: f64) -> Spot {
        let mut position = self.here.position.clone();
        axpy(multiple, step, &mut position);
        Spot::new(&mut self.surface, position)
    }

    /// Climbs for at most `steps` steps, and records the end.
    pub fn climb(mut self, steps: usize) -> Self {
        let end = self.run(steps);
        self.end = match self.cut_off_pole(&end).map_or(end, End::Pole) {
            // A steady rise far out need not go on for ever.
            End::Pole(at) if self.levels_off(at) => End::Horizon(vec![at]),
            end => end,
        };
        self
    }

    fn run(&mut self, steps: usize) -> End {
        let (mut last_promise, mut stalls, mut sweeps) = (f64::INFINITY, 0, 0);
        for taken in 1..=steps {
            if taken.is_multiple_of(PATIENCE)
                && let Some(runners) = self.strays()
            {
                return End::Horizon(runners);
            }
            let step = self.newton_step();
            if let Some(at) = self.pole() {
                return End::Pole(at);
            }
            let stride = match step {
                Some(step) if self.hold_at_walls(&step) => continue,
                Some(step) if let Some(runners) = self.horizon(&step) => {
                    return End::Horizon(runners);
                }
                Some(step) => self.advance(&step),
                None => Stride::NONE,
            };
            stalls = (stalls + 1) * usize::from(stride.promise > 0.5 * last_promise);
            last_promise = stride.promise;
            let is_settled = stride.is_settled(stalls);
            let is_crawling = stalls > 1 && stride.promise < NOISY_PROMISE && !stride.is_travelling;
            let is_stopped = is_settled || is_crawling || stride.share == 0.0;
            let suspects_corners = match is_settled {
                true => self.holds.contains(&Hold::Corner),
                false => is_crawling || stride.share < SHORT_STEP,
            };
            if suspects_corners {
                sweeps += 1;
                if sweeps <= MAX_SWEEPS && self.sweep() {
                    continue;
                }
            }
            if is_stopped && !self.release_walls() {
                let is_top = stride.promise < NOISY_PROMISE && sweeps <= MAX_SWEEPS;
                return if is_top { End::Top } else { End::Lost };
            }
        }
        End::Lost
    }

    /// The slope along `step` at `spot`. A held coordinate's slope may be NaN.
    pub fn slope_along(spot: &Spot, step: &[f64]) -> f64 {
        let moving = |(slope, length): (&f64, &f64)| if *length == 0.0 { 0.0 } else { *slope };
        let slopes: Vec<f64> = spot.gradient.iter().zip(step).map(moving).collect();
        dot(&slopes, step)
    }

    /// Takes as much of `step` as leads higher. Next to a peak the heights differ by less than they
    /// round, and the slope decides.
    fn advance(&mut self, step: &[f64]) -> Stride {
        let promise = Self::slope_along(&self.here, step);
        let mut share = 1.0;
        for _ in 0..MAX_HALVINGS {
            let next = self.along(step, share);
            let gain = next.height - self.here.height;
            let slope_left = Self::slope_along(&next, step).abs();
            let is_better = gain >= SUFFICIENT_GAIN * share * promise - self.here.noise()
                || (gain > -NOISY_PROMISE && promise < NOISY_PROMISE && slope_left < 0.5 * promise);
            if is_better && self.can_stand(&next) {
                self.here = next;
                let mut moves = self.surface.axes.iter().zip(step);
                let is_travelling = moves
                    .any(|(axis, length)| axis.is_constrained() && share * length.abs() > TRAVEL);
                return Stride {
                    promise,
                    share,
                    is_travelling,
                };
            }
            share /= 2.0;
        }
        Stride {
            promise,
            ..Stride::NONE
        }
    }
}

impl Stride {
    const NONE: Self = Self {
        promise: f64::INFINITY,
        share: 0.0,
        is_travelling: false,
    };

    fn is_settled(&self, stalls: usize) -> bool {
        let is_rounding = self.promise < ROUNDED_PROMISE && (stalls > 1 || self.share == 0.0);
        !self.is_travelling && (self.promise < NO_PROMISE || is_rounding)
    }
}

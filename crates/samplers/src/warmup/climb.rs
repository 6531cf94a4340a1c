//! A short L-BFGS ascent from a start towards the bulk of the posterior.
//!
//! It stops well short of the mode, which for a hierarchy is the bottom of a funnel.

use std::collections::VecDeque;

use drawmill_math::vector::{axpy, dot};
use drawmill_model::LogDensity;

use crate::Point;

/// Iterations at most; warm-up's own transitions finish what is left.
const MAX_ITERATIONS: usize = 100;

/// Iterations at most in one call of [`ascend`], whose caller improves the coordinates in between.
const ASCENT_ITERATIONS: usize = 30;

/// It ends sooner if this many iterations gain less than this, which is far inside the bulk.
const LEVEL: (usize, f64) = (4, 0.02);

/// Moves that are remembered, a customary number.
const MEMORY: usize = 6;

/// The ascent ends after this many iterations without a better base. Ill-conditioned posteriors
/// have plateaus that take about that long to cross.
const PATIENCE: usize = 12;

/// The share of the log density's size below which a gain is lost in rounding.
const ROUNDING: f64 = 1e-12;

/// Evaluations in one line search: enough to grow a step by 24 orders of magnitude.
const MAX_TRIALS: usize = 40;

/// The Wolfe conditions: the share of the predicted gain that a step must make, and the share of
/// the slope that it may leave (Nocedal and Wright, *Numerical Optimization*, section 3.1).
const WOLFE: (f64, f64) = (1e-4, 0.9);

/// A log density below minus this is on the wall of an exponential, or as good as. Quadratic steps
/// descend such a wall by only one factor of e at a time.
const ABYSS: f64 = 1e8;

/// A coordinate beyond this is running away, and warm-up will say so.
const FAR: f64 = 1e50;

/// A change in position, the fall in gradient over it, and their inner product.
struct Move {
    shift: Vec<f64>,
    fall: Vec<f64>,
    curvature: f64,
}

/// Where a climb has led.
pub(super) struct Summit {
    pub point: Point,
    /// A guess at each coordinate's scale there.
    pub scales: Vec<f64>,
    /// The log of the greatest mass on the way, up to a constant.
    pub mass: f64,
}

/// Moves `base` uphill, unless `proceed` says to stop.
///
/// The base follows the ascent only while the mass around it grows, as judged by height and
/// scales, and by more than the dimension, which is twice the depth of the bulk below the mode.
/// Down a funnel the height rises but the mass does not.
pub(super) fn climb(
    density: &mut dyn LogDensity,
    mut base: Point,
    proceed: &dyn Fn() -> bool,
) -> Option<Summit> {
    let dimension = base.position.len();
    let mut ascent = Ascent::new(base.clone(), vec![1.0; dimension]);
    let (mut base_variances, mut base_mass) = (ascent.variances.clone(), f64::NEG_INFINITY);
    let (mut mass, mut idle) = (f64::MIN, 0);
    for _ in 0..MAX_ITERATIONS {
        if !proceed() {
            return None;
        }
        if !ascent.step(density) {
            break;
        }
        let Ascent {
            point, variances, ..
        } = &ascent;
        let volume: f64 = variances.iter().map(|&value| 0.5 * libm::log(value)).sum();
        (mass, idle) = (mass.max(point.log_density + volume), idle + 1);
        if point.log_density + volume > base_mass + dimension as f64 {
            (base_mass, idle) = (point.log_density + volume, 0);
            base.copy_from(point);
            base_variances.copy_from_slice(variances);
        }
        if idle == PATIENCE || ascent.is_far() {
            break;
        }
    }
    Some(Summit {
        point: base,
        scales: base_variances.into_iter().map(f64::sqrt).collect(),
        mass,
    })
}

/// Moves `position` towards the mode by a few dozen iterations of L-BFGS at most, and returns the
/// gain in log density. `scales` is a guess at each coordinate's scale, which it improves.
///
/// Nothing moves if the density or its gradient is not finite at `position`.
///
/// # Panics
///
/// If `position` or `scales` does not have the density's dimension.
pub fn ascend(density: &mut dyn LogDensity, position: &mut [f64], scales: &mut [f64]) -> f64 {
    assert!([position.len(), scales.len()] == [density.dimension(); 2]);
    let Some(start) = Point::new(density, position, true)
        .ok()
        .filter(Point::is_finite)
    else {
        return 0.0;
    };
    let mut heights = vec![start.log_density];
    let mut ascent = Ascent::new(start, scales.iter().map(|scale| scale * scale).collect());
    while heights.len() <= ASCENT_ITERATIONS && ascent.step(density) && !ascent.is_far() {
        let before = heights.len().checked_sub(LEVEL.0).map(|at| heights[at]);
        heights.push(ascent.point.log_density);
        if before.is_some_and(|before| ascent.point.log_density - before < LEVEL.1) {
            break;
        }
    }
    position.copy_from_slice(&ascent.point.position);
    for (scale, variance) in scales.iter_mut().zip(ascent.variances) {
        *scale = variance.sqrt();
    }
    ascent.point.log_density - heights[0]
}

/// The state of L-BFGS.
struct Ascent {
    point: Point,
    /// The diagonal of the inverse curvature.
    variances: Vec<f64>,
    /// The newest first.
    moves: VecDeque<Move>,
}

impl Ascent {
    fn new(point: Point, variances: Vec<f64>) -> Self {
        Self {
            point,
            variances,
            moves: VecDeque::new(),
        }
    }

    /// Takes one iteration, and returns whether it found a higher point.
    fn step(&mut self, density: &mut dyn LogDensity) -> bool {
        let Self {
            point,
            variances,
            moves,
        } = self;
        let direction = direction(&point.gradient, variances, moves);
        let promise = dot(&point.gradient, &direction);
        if !moves.is_empty() && promise <= ROUNDING * (1.0 + point.log_density.abs()) {
            return false;
        }
        let Some(next) = line_search(density, point, &direction) else {
            return false;
        };
        if point.log_density < -ABYSS * (1.0 + next.log_density.abs()) {
            // The curvature down there says nothing about the curvature up here.
            moves.clear();
            variances.fill(1.0);
        } else if let Some(latest) = Move::between(point, &next) {
            latest.update(variances);
            moves.truncate(MEMORY - 1);
            moves.push_front(latest);
        }
        *point = next;
        true
    }

    fn is_far(&self) -> bool {
        self.point.position.iter().any(|value| value.abs() > FAR)
    }
}

/// The two-loop recursion over `moves`, newest first. With none, a step of one scale at most.
fn direction(gradient: &[f64], variances: &[f64], moves: &VecDeque<Move>) -> Vec<f64> {
    if moves.is_empty() {
        let entries = || gradient.iter().zip(variances);
        let steepest = entries().fold(1.0, |most, (slope, variance)| {
            (slope * variance.sqrt()).abs().max(most)
        });
        let step = |(slope, variance): (&f64, &f64)| slope * variance / steepest;
        return entries().map(step).collect();
    }
    let mut direction = gradient.to_vec();
    let mut weights = [0.0; MEMORY];
    for (step, weight) in moves.iter().zip(&mut weights) {
        *weight = dot(&step.shift, &direction) / step.curvature;
        axpy(-*weight, &step.fall, &mut direction);
    }
    for (entry, variance) in direction.iter_mut().zip(variances) {
        *entry *= variance;
    }
    for (step, weight) in moves.iter().zip(weights).rev() {
        let correction = weight - dot(&step.fall, &direction) / step.curvature;
        axpy(correction, &step.shift, &mut direction);
    }
    direction
}

/// A higher point along `direction`, which meets the Wolfe conditions if one is found in time.
fn line_search(density: &mut dyn LogDensity, from: &Point, direction: &[f64]) -> Option<Point> {
    let slope = dot(&from.gradient, direction);
    if !(slope > 0.0) {
        return None;
    }
    let (mut trial, mut best) = (from.clone(), None::<Point>);
    let mut length = (ROUNDING * from.log_density.abs() / slope).max(1.0);
    let first_length = length;
    for _ in 0..MAX_TRIALS {
        trial.position.copy_from_slice(&from.position);
        axpy(length, direction, &mut trial.position);
        trial.evaluate(density, true).ok()?;
        let gain = trial.log_density - from.log_density;
        let beats_best = (best.as_ref()).is_none_or(|best| trial.log_density > best.log_density);
        if trial.is_finite() && gain >= WOLFE.0 * length * slope && beats_best {
            let leftover = if from.log_density < -ABYSS {
                0.0
            } else {
                WOLFE.1
            };
            if length < first_length || dot(&trial.gradient, direction) <= leftover * slope {
                return Some(trial);
            }
            best = Some(trial.clone());
            length *= 4.0;
        } else if best.is_some() {
            break;
        } else {
            // The top of the parabola through what is known, within a tenth and a half of the way.
            let top = 0.5 * length * slope / (length * slope - gain);
            length *= if top > 0.1 { top.min(0.5) } else { 0.1 };
        }
    }
    best
}

impl Move {
    /// The move between two points, if the density curves downwards along it.
    fn between(from: &Point, to: &Point) -> Option<Self> {
        let difference = |left: &[f64], right: &[f64]| -> Vec<f64> {
            left.iter().zip(right).map(|(a, b)| a - b).collect()
        };
        let shift = difference(&to.position, &from.position);
        let fall = difference(&from.gradient, &to.gradient);
        let curvature = dot(&shift, &fall);
        (curvature > 0.0 && curvature.is_finite()).then_some(Self {
            shift,
            fall,
            curvature,
        })
    }

    /// Updates the diagonal of the inverse curvature (Gilbert and Lemaréchal 1989, equation 4.9).
    fn update(&self, variances: &mut [f64]) {
        let (mut fall_norm, mut shift_norm) = (0.0, 0.0);
        for ((variance, shift), fall) in variances.iter().zip(&self.shift).zip(&self.fall) {
            fall_norm += fall * fall * variance;
            shift_norm += shift * shift / variance;
        }
        for ((variance, shift), fall) in variances.iter_mut().zip(&self.shift).zip(&self.fall) {
            let untouched = 1.0 - shift * shift / *variance / shift_norm;
            let updated = self.curvature / (fall_norm / *variance * untouched + fall * fall);
            if updated.is_normal() && updated > 0.0 {
                *variance = updated;
            }
        }
    }
}

//! The steps of L-BFGS, uphill.

use std::collections::VecDeque;

use drawmill_math::vector::{axpy, dot};
use drawmill_model::LogDensity;

use crate::Point;

/// Moves that are remembered, a customary number.
const MEMORY: usize = 6;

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

/// The state of an ascent.
pub(super) struct Lbfgs {
    pub point: Point,
    /// The diagonal of the inverse curvature.
    pub variances: Vec<f64>,
    /// The newest first.
    moves: VecDeque<Move>,
    pub evaluations: u32,
}

impl Lbfgs {
    pub fn new(point: Point, variances: Vec<f64>) -> Self {
        Self {
            point,
            variances,
            moves: VecDeque::new(),
            evaluations: 0,
        }
    }

    /// Takes one iteration, and returns whether it found a higher point.
    pub fn step(&mut self, density: &mut dyn LogDensity) -> bool {
        let Self {
            point,
            variances,
            moves,
            evaluations,
        } = self;
        let direction = direction(&point.gradient, variances, moves);
        let promise = dot(&point.gradient, &direction);
        if !moves.is_empty() && promise <= ROUNDING * (1.0 + point.log_density.abs()) {
            return false;
        }
        let Some(next) = line_search(density, point, &direction, evaluations) else {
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

    pub fn is_far(&self) -> bool {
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
fn line_search(
    density: &mut dyn LogDensity,
    from: &Point,
    direction: &[f64],
    evaluations: &mut u32,
) -> Option<Point> {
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
        *evaluations += 1;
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

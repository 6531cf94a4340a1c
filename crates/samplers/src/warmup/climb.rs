//! Climbs by L-BFGS, and when they stop: in the bulk of the posterior, or near its mode.

use drawmill_model::LogDensity;

use super::lbfgs::Lbfgs;
use super::summit::Summit;
use crate::Point;

/// Iterations at most; warm-up's own transitions finish what is left.
const MAX_ITERATIONS: usize = 100;

/// Iterations at most in one call of [`ascend`], whose caller improves the coordinates in between.
const ASCENT_ITERATIONS: usize = 30;

/// It ends sooner if this many iterations gain less than this, which is far inside the bulk.
const LEVEL: (usize, f64) = (4, 0.02);

/// The ascent ends after this many iterations without a better base. Ill-conditioned posteriors
/// have plateaus that take about that long to cross.
const PATIENCE: usize = 12;

/// Moves `base` uphill, unless `proceed` says to stop. It stays well short of the mode, which for a
/// hierarchy is the bottom of a funnel.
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
    let mut ascent = Lbfgs::new(base.clone(), vec![1.0; dimension]);
    let (mut base_variances, mut base_mass) = (ascent.variances.clone(), f64::NEG_INFINITY);
    let (mut mass, mut idle) = (f64::MIN, 0);
    for _ in 0..MAX_ITERATIONS {
        if !proceed() {
            return None;
        }
        if !ascent.step(density) {
            break;
        }
        let Lbfgs {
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

/// What a call of [`ascend`] gained, and what it cost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ascent {
    /// The rise in log density.
    pub gain: f64,
    /// The evaluations of the density, each with its gradient.
    pub evaluations: u32,
}

/// Moves `position` towards the mode by a few dozen iterations of L-BFGS at most. `scales` is a guess
/// at each coordinate's scale, which it improves.
///
/// Nothing moves if the density or its gradient is not finite at `position`.
///
/// # Panics
///
/// If `position` or `scales` does not have the density's dimension.
pub fn ascend(density: &mut dyn LogDensity, position: &mut [f64], scales: &mut [f64]) -> Ascent {
    assert!([position.len(), scales.len()] == [density.dimension(); 2]);
    let Some(start) = Point::finite(density, position) else {
        return Ascent {
            gain: 0.0,
            evaluations: 1,
        };
    };
    let mut heights = vec![start.log_density];
    let mut ascent = Lbfgs::new(start, scales.iter().map(|scale| scale * scale).collect());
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
    Ascent {
        gain: ascent.point.log_density - heights[0],
        evaluations: 1 + ascent.evaluations,
    }
}

/// Repeats [`ascend`] up to `rounds` times, until one gains less than `level`. Returns a guess at each
/// coordinate's scale, and the evaluations that it took.
///
/// # Panics
///
/// If `position` does not have the density's dimension.
pub fn ascend_until_level(
    density: &mut dyn LogDensity,
    position: &mut [f64],
    (rounds, level): (usize, f64),
) -> (Vec<f64>, u32) {
    let (mut scales, mut evaluations) = (vec![1.0; position.len()], 0);
    for _ in 0..rounds {
        let ascent = ascend(density, position, &mut scales);
        evaluations += ascent.evaluations;
        if ascent.gain < level {
            break;
        }
    }
    (scales, evaluations)
}

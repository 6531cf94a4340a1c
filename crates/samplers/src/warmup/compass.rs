//! Finding the bulk of the posterior and its scales without a gradient.

use drawmill_model::LogDensity;

use crate::Point;

/// Sweeps at most. A scale doubles or halves in each, so they reach from 1e-45 to 1e45.
const MAX_SWEEPS: usize = 150;

/// A move must gain this much, so that the search ends about one sd short of the mode.
const WORTHWHILE_GAIN: f64 = 0.5;

/// A move that gains this much shows that the coordinate was still far from the bulk.
const FAR_GAIN: f64 = 4.0;

/// A scale suits when the log density falls by this much over it. A normal falls by 0.5 over one
/// sd, and the range is wider than the fourfold change that doubling brings.
const SUITABLE_FALL: std::ops::RangeInclusive<f64> = 0.2..=1.5;

/// Moves `point` uphill one coordinate at a time and returns a guess at each coordinate's scale,
/// or `None` if `proceed` said to stop.
pub(super) fn compass_search(
    density: &mut dyn LogDensity,
    point: &mut Point,
    proceed: &dyn Fn() -> bool,
) -> Option<Vec<f64>> {
    let dimension = point.position.len();
    let mut scales = vec![1.0; dimension];
    let (mut factors, mut found) = (vec![1.0; dimension], vec![false; dimension]);
    for _ in 0..MAX_SWEEPS {
        for index in 0..dimension {
            if !proceed() {
                return None;
            }
            let before = point.log_density;
            let factor = try_coordinate(density, point, index, scales[index]);
            // A scale that is too small and then too large, as in a flat box, has also been found.
            let gain = point.log_density - before;
            found[index] |= factor == 1.0 || factor * factors[index] == 1.0;
            found[index] &= gain < FAR_GAIN;
            factors[index] = if gain > 0.0 { 1.0 } else { factor };
            scales[index] *= factor;
        }
        if !found.contains(&false) {
            break;
        }
    }
    Some(scales)
}

/// Looks one `scale` to either side, moves if that pays, and returns the factor for the scale.
fn try_coordinate(
    density: &mut dyn LogDensity,
    point: &mut Point,
    index: usize,
    scale: f64,
) -> f64 {
    let origin = point.position[index];
    let mut falls = [0.0; 2];
    for (fall, offset) in falls.iter_mut().zip([scale, -scale]) {
        point.position[index] = origin + offset;
        let height = density.log_density(&point.position);
        *fall = point.log_density - height;
        if height.is_finite() && -*fall > WORTHWHILE_GAIN {
            point.log_density = height;
            return 2.0;
        }
    }
    point.position[index] = origin;
    // Next to an edge of the support, the other side alone tells the scale.
    let fall = match falls.map(f64::is_finite) {
        [true, true] => 0.5 * (falls[0] + falls[1]),
        [true, false] => falls[0],
        [false, true] => falls[1],
        [false, false] => f64::INFINITY,
    };
    if SUITABLE_FALL.contains(&fall) {
        1.0
    } else if fall < *SUITABLE_FALL.start() {
        2.0
    } else {
        0.5
    }
}

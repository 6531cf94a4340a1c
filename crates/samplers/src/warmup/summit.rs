//! Where a climb has led, and whether that mode matters beside another.

use drawmill_model::LogDensity;

use super::climb::ascend_until_level;
use crate::Point;

/// A summit is negligible if its log mass is lower than another's by this, and by one more for each
/// coordinate, whose scale is only a guess.
const NEGLIGIBLE_MASS: f64 = 10.0;

/// Two summits are one if no coordinate differs by more than this many of its scales.
const SAME_PLACE: f64 = 3.0;

/// Ascents at most on the way to the very top, and the gain below which one is the last.
const TO_THE_TOP: (usize, f64) = (3, 1.0);

/// Where a climb has led.
#[derive(Clone, Debug)]
pub struct Summit {
    pub(super) point: Point,
    /// A guess at each coordinate's scale there.
    pub(super) scales: Vec<f64>,
    /// The log of the mode's mass, roughly and up to a constant.
    pub(super) mass: f64,
}

impl Summit {
    /// The very top of the mode around `start` if that is finite, and the evaluations that it took.
    ///
    /// Its height stands for its mass, so this suits only coordinates in which there is no funnel.
    ///
    /// # Panics
    ///
    /// If `start` does not have the density's dimension.
    pub fn above(density: &mut dyn LogDensity, start: &[f64]) -> (Option<Self>, u32) {
        let mut position = start.to_vec();
        let (scales, evaluations) = ascend_until_level(density, &mut position, TO_THE_TOP);
        let summit = Point::finite(density, &position).map(|point| Self {
            mass: point.log_density,
            point,
            scales,
        });
        (summit, evaluations + 1)
    }

    /// Whether a chain can start here instead of at `other`, and lose no mode that matters.
    pub fn stands_for(&self, other: &Self) -> bool {
        let ends = self.point.position.iter().zip(&other.point.position);
        let is_same = (ends.zip(&self.scales))
            .all(|((own, other), scale)| (own - other).abs() <= SAME_PLACE * scale);
        is_same || other.is_negligible_beside(self)
    }

    pub(super) fn is_negligible_beside(&self, other: &Self) -> bool {
        is_negligible(self.mass, other.mass, self.scales.len())
    }
}

/// Whether a mode of about the log `mass` is not worth starting in, beside one of about `other`.
pub(super) fn is_negligible(mass: f64, other: f64, dimension: usize) -> bool {
    mass + NEGLIGIBLE_MASS + (dimension as f64) < other
}

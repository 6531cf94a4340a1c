//! Peaks where the density has no derivative, as under a Laplace prior or at the end of a uniform.

use super::climb::{Climber, Hold, NOISY_PROMISE, Spot};

/// A sweep takes some sixty gradients for each coordinate, which is too many beyond this.
const MAX_COORDINATES: usize = 500;
/// The first look along a coordinate, as a share of its reach, and how many longer ones may follow.
const BRACKET: (f64, usize) = (1e-3, 40);
/// Enough to leave no double inside the bracket.
const BISECTIONS: usize = 60;
/// A corner keeps this share of the fall in slope, however far the bracket shrinks.
const JUMP: f64 = 1e-3;

impl Climber {
    /// Maximises along each coordinate in turn, and holds those that stop at a corner. Returns whether
    /// that changed anything.
    pub(super) fn sweep(&mut self) -> bool {
        let (height, holds) = (self.here.height, self.holds.clone());
        for (at, hold) in holds.iter().enumerate() {
            if holds.len() <= MAX_COORDINATES && matches!(hold, Hold::Free | Hold::Corner) {
                let is_corner = self.maximize_along(at);
                self.holds[at] = if is_corner { Hold::Corner } else { Hold::Free };
            }
        }
        self.here.height > height + self.here.noise() || self.holds != holds
    }

    /// Bisects for the end of the rise along one coordinate, and returns whether that is a corner.
    fn maximize_along(&mut self, at: usize) -> bool {
        let side = self.here.gradient[at].signum();
        let Some(mut past) = self.bracket(at, side) else {
            return false;
        };
        let fall = |here: &Spot, past: &Spot| side * (here.gradient[at] - past.gradient[at]);
        let first_fall = fall(&self.here, &past);
        for _ in 0..BISECTIONS {
            let ends = [self.here.position[at], past.position[at]];
            // Corners are often at zero, which halving alone would never reach.
            let middle = match ends[0] * ends[1] < 0.0 {
                true => 0.0,
                false => ends[0].midpoint(ends[1]),
            };
            if ends.contains(&middle) {
                break;
            }
            let spot = self.with([(at, middle)]);
            match self.rises_at(&spot, at, side) {
                true => self.here = spot,
                false => past = spot,
            }
        }
        let is_cliff = !(past.height > self.here.height - NOISY_PROMISE);
        let is_corner = is_cliff || fall(&self.here, &past) > JUMP * first_fall.abs();
        if !is_cliff && past.position[at] == 0.0 && self.can_stand(&past) {
            // The slope exactly at a corner is only the mean of its two sides.
            self.here = past;
        }
        is_corner
    }

    /// A spot past the end of the rise towards `side`.
    fn bracket(&mut self, at: usize, side: f64) -> Option<Spot> {
        let start = self.here.position[at];
        let mut distance = (BRACKET.0 * self.reach(at)).max(self.spacing(at));
        for _ in 0..BRACKET.1 {
            let spot = self.with([(at, start + side * distance)]);
            if !self.rises_at(&spot, at, side) {
                return Some(spot);
            }
            distance *= 4.0;
        }
        None
    }

    fn rises_at(&self, spot: &Spot, at: usize, side: f64) -> bool {
        self.can_stand(spot)
            && side * spot.gradient[at] > 0.0
            && spot.height > self.here.height - NOISY_PROMISE
    }
}

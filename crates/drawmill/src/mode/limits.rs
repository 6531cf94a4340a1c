//! Ascents that end at no finite coordinate: on a bound, at infinity, or at a pole of the density.
//!
//! A bound is at an infinite coordinate, and Newton's method walks towards it by steps that keep
//! their length while their gains vanish. Towards a pole the gains do not vanish.

use super::climb::{Climber, End, Hold, TRAVEL};

/// A coordinate that heads for a bound is put there once its slope, which is about all that is left
/// to gain, is under this. Each time that proves wrong, the slope must be smaller by the second factor.
const WALL_SLOPE: (f64, f64) = (1e-4, 1e-3);
/// How much further it is put: the first of these at which the density can be computed.
const WALL_DEPTHS: [f64; 4] = [60.0, 24.0, 12.0, 0.0];
/// How much further the slope is read afterwards, to see that it still points at the bound.
const CHECK_DEPTH: f64 = 12.0;
/// An exponential of minus this is exactly zero.
const UNDERFLOW: f64 = 800.0;

/// A slope of more than this, however far out, is not rounding error.
const POLE_SLOPE: f64 = 1e-9;
/// A logarithm beyond the first of these, or any coordinate beyond the second, has left all data behind.
const FAR: [f64; 2] = [300.0, 1e50];
/// A peak narrower than this share of its position, or than the second number, is shaped by rounding.
const NARROW: [f64; 2] = [1e-13, 1e-100];
/// A coordinate is near its peak if that is within this many standard deviations.
const NEAR_PEAK: f64 = 1e3;
/// The scale that made it so narrow has a logarithm beyond this, and is itself wider than the second.
const COLLAPSED: (f64, f64) = (10.0, 1e-6);
/// So many of those are tried, the furthest out first, by the heights at these distances back.
const MAX_SUSPECTS: usize = 8;
const LOOKS_BACK: [f64; 3] = [3.0, 5.0, 7.0];
/// The two rises between those heights exceed this, and agree to within this share.
const STEADY: f64 = 0.25;
/// A slope of the first number, at a logarithm beyond the second, is a pole that rounding has cut off.
const CUT_OFF: (f64, f64) = (1e-3, 30.0);

/// A step is followed towards infinity when it promises less than this, and more than so many times
/// the rounding error.
const HORIZON_PROMISE: (f64, f64) = (1e-5, 1e3);
/// It is doubled this often at most.
const HORIZON_DOUBLINGS: usize = 12;
/// The height has levelled off when a doubling changes it by this share of the promise. The same
/// share of the longest move marks the coordinates that take part.
const LEVEL: f64 = 0.01;
/// A plateau is looked for at these multiples of a coordinate: of a plain one, and of a logarithm.
const OUTWARDS: [[f64; 3]; 2] = [[2.0, 1e6, 2e6], [2.0, 4.0, 8.0]];

impl Climber {
    /// Puts on their bounds the coordinates that `step` shows to be heading there, if there are any.
    pub(super) fn hold_at_walls(&mut self, step: &[f64]) -> bool {
        let is_arriving = |&at: &usize| {
            let limit = WALL_SLOPE.0 * libm::pow(WALL_SLOPE.1, self.releases[at].into());
            step[at].abs() > TRAVEL
                && self.surface.axes[at].has_wall(step[at])
                && (0.0..limit).contains(&(self.here.gradient[at] * step[at].signum()))
        };
        let arriving: Vec<(usize, f64, f64)> = (0..step.len())
            .filter(is_arriving)
            .map(|at| (at, step[at].signum(), self.here.position[at]))
            .collect();
        if arriving.is_empty() {
            return false;
        }
        for &(at, side, from) in &arriving {
            self.holds[at] = Hold::Wall { side, from };
        }
        for depth in WALL_DEPTHS {
            let spot =
                self.with((arriving.iter()).map(|&(at, side, from)| (at, from + side * depth)));
            if self.can_stand(&spot) {
                self.here = spot;
                break;
            }
        }
        true
    }

    /// Frees the coordinates whose slope points away from their bounds, if there are any.
    pub(super) fn release_walls(&mut self) -> bool {
        let walls = self.walls();
        if walls.is_empty() {
            return false;
        }
        let near =
            self.with((walls.iter()).map(|&(at, side, from)| (at, from + side * CHECK_DEPTH)));
        let is_wrong = |&(at, side, _): &(usize, f64, f64)| near.gradient[at] * side < 0.0;
        let wrong: Vec<_> = walls.into_iter().filter(is_wrong).collect();
        for &(at, ..) in &wrong {
            self.holds[at] = Hold::Free;
            self.releases[at] += 1;
        }
        self.here = self.with(wrong.iter().map(|&(at, _, from)| (at, from)));
        !wrong.is_empty()
    }

    /// Each coordinate that is on a bound, with the side and its place before.
    pub(super) fn walls(&self) -> Vec<(usize, f64, f64)> {
        let wall = |(at, hold): (usize, &Hold)| match *hold {
            Hold::Wall { side, from } => Some((at, side, from)),
            _ => None,
        };
        self.holds.iter().enumerate().filter_map(wall).collect()
    }

    /// The quantities here, but with each coordinate of `sides` exactly on the bound at that side.
    pub(super) fn quantities_at(&mut self, sides: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
        let mut position = self.here.position.clone();
        let near = self.surface.quantities(&position).to_vec();
        sides.for_each(|(at, side)| position[at] = side * UNDERFLOW);
        let exact = self.surface.quantities(&position).iter().zip(near);
        (exact.map(|(&exact, near)| if exact.is_nan() { near } else { exact })).collect()
    }

    /// The coordinate along which the density has been seen to grow without limit.
    pub(super) fn pole(&mut self) -> Option<usize> {
        let (position, free) = (&self.here.position, self.free());
        let is_far = |&at: &usize| {
            let far = FAR[usize::from(!self.surface.axes[at].is_constrained())];
            position[at].abs() > far
                && self.outward_slope(at) * position[at].abs() > POLE_SLOPE * far
        };
        let is_narrow = |&at: &usize| {
            self.scales[at] < (NARROW[0] * position[at].abs()).max(NARROW[1])
                && self.scales[at] * self.here.gradient[at].abs() < NEAR_PEAK
        };
        let has_collapsed = |&at: &usize| {
            (COLLAPSED.0..UNDERFLOW).contains(&self.depth(at)) && self.scales[at] > COLLAPSED.1
        };
        if let Some(at) = free.iter().copied().find(is_far) {
            return Some(at);
        }
        free.iter().copied().find(is_narrow)?;
        let mut collapsed: Vec<usize> = free.iter().copied().filter(has_collapsed).collect();
        collapsed.sort_by(|&a, &b| self.depth(b).total_cmp(&self.depth(a)));
        (collapsed.into_iter().take(MAX_SUSPECTS)).find(|&at| self.rises_steadily(at))
    }

    /// Whether the height has been rising in proportion to this coordinate, as that of a power does.
    fn rises_steadily(&mut self, at: usize) -> bool {
        let here = self.here.position[at];
        let [near, middle, far] =
            LOOKS_BACK.map(|back| self.with([(at, here - back * here.signum())]).height);
        let (later, earlier) = (near - middle, middle - far);
        later > STEADY && (later - earlier).abs() < STEADY * later
    }

    /// The same for an ascent that has stopped while its slope still points far outwards.
    pub(super) fn cut_off_pole(&self, end: &End) -> Option<usize> {
        (0..self.holds.len()).find(|&at| {
            // An unconstrained coordinate may be a logarithm too, whose exponential has underflowed.
            let least = [FAR[0], CUT_OFF.1][usize::from(self.surface.axes[at].is_constrained())];
            let is_deep = (least..UNDERFLOW).contains(&self.depth(at));
            match (self.holds[at], end) {
                (Hold::Wall { .. }, _) => is_deep && self.outward_slope(at) > POLE_SLOPE,
                (Hold::Corner, _) | (Hold::Free, End::Lost) => {
                    is_deep && self.outward_slope(at) > CUT_OFF.0
                }
                _ => false,
            }
        })
    }

    /// The coordinates that go to infinity, if the height levels off along `step` and never falls.
    pub(super) fn horizon(&mut self, step: &[f64]) -> Option<Vec<usize>> {
        let promise = Self::slope_along(&self.here, step);
        if !(HORIZON_PROMISE.1 * self.here.noise()..HORIZON_PROMISE.0).contains(&promise) {
            return None;
        }
        let (mut multiple, mut height) = (1.0, self.along(step, 1.0).height);
        for _ in 0..HORIZON_DOUBLINGS {
            multiple *= 2.0;
            let next = self.along(step, multiple).height;
            let gain = (next - std::mem::replace(&mut height, next)) / promise;
            if !(gain > -LEVEL) {
                break;
            }
            if gain < LEVEL {
                // A parabola too has the same height at two points.
                let beyond = (self.along(step, 2.0 * multiple).height - height) / promise;
                let runners = self.runners(step);
                return (beyond.abs() < LEVEL && !runners.is_empty()).then_some(runners);
            }
        }
        None
    }

    /// The coordinates that each rise to a plateau at infinity, if there are any.
    /// [`horizon`](Self::horizon) sees those only once all the others have come to rest.
    pub(super) fn strays(&mut self) -> Option<Vec<usize>> {
        let mut strays = self.free();
        strays.retain(|&at| {
            self.levels_off(at) && self.with([(at, 0.0)]).height < self.here.height - 1.0
        });
        (!strays.is_empty()).then_some(strays)
    }

    /// Whether the height rises to a limit, or stays, as this coordinate alone goes on to infinity.
    pub(super) fn levels_off(&mut self, at: usize) -> bool {
        let (axis, place) = (self.surface.axes[at], self.here.position[at]);
        let [near, far, beyond] = OUTWARDS[usize::from(axis.is_constrained())]
            .map(|factor| self.with([(at, factor * place)]).height);
        let noise = self.here.noise();
        !axis.has_wall(place)
            && near >= self.here.height - noise
            && far >= near - noise
            && (beyond - far).abs() < HORIZON_PROMISE.0
    }

    /// The coordinates that `step` moves noticeably, and towards no bound.
    fn runners(&self, step: &[f64]) -> Vec<usize> {
        let share = |at: usize| step[at].abs() / self.reach(at);
        let longest = (0..step.len()).map(share).fold(0.0, f64::max);
        let runs =
            |&at: &usize| share(at) > LEVEL * longest && !self.surface.axes[at].has_wall(step[at]);
        (0..step.len()).filter(runs).collect()
    }

    /// How far out a coordinate is, if it is the logarithm of something that vanishes or explodes.
    fn depth(&self, at: usize) -> f64 {
        match self.surface.axes[at].is_constrained() {
            true => self.here.position[at].abs(),
            false => -self.here.position[at],
        }
    }

    fn outward_slope(&self, at: usize) -> f64 {
        self.here.gradient[at] * self.here.position[at].signum()
    }
}

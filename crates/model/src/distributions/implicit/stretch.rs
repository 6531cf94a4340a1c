//! A part of the number line, with a coordinate in which a density has tails that fall exponentially.

use drawmill_math::special::{inv_logit, ln_add_exp};

/// A real number comes no nearer to an end than this share of it, where rounding would blur the distance.
const BLUR: f64 = 1e-10;
/// The greatest distance from an end that is looked at, and the inverse of the least.
const REACH: f64 = 1e30;

/// The reals strictly between two ends, of which one is finite, or else the numbers from one end to
/// the other by steps of one. The coordinate is a logarithm, a logit, or the number itself.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stretch {
    lower: f64,
    upper: f64,
    pub is_discrete: bool,
}

impl Stretch {
    pub fn open(lower: f64, upper: f64) -> Self {
        Self {
            lower,
            upper,
            is_discrete: false,
        }
    }

    pub fn point(value: f64) -> Self {
        Self {
            is_discrete: true,
            ..Self::open(value, value)
        }
    }

    /// The whole numbers between the bounds, as far as an `int` goes.
    pub fn whole(lower: f64, upper: f64) -> Self {
        Self {
            lower: lower.max(i32::MIN.into()),
            upper: upper.min(i32::MAX.into()),
            is_discrete: true,
        }
    }

    /// The coordinates to begin with, in order: the ends, and those of the `marks` that lie inside.
    pub fn knots(self, marks: impl IntoIterator<Item = f64>) -> impl Iterator<Item = (Self, f64)> {
        let [first, last] = self.ends();
        let mut places = match self.is_discrete {
            true => vec![first, last],
            false => vec![first, first + 1.0, 0.0, last - 1.0, last],
        };
        places.extend(marks.into_iter().map(|it| self.coordinate(it)));
        places.retain(|it| (first..=last).contains(it));
        places.sort_by(f64::total_cmp);
        places.dedup();
        places.into_iter().map(move |place| (self, place))
    }

    fn width(self) -> f64 {
        self.upper - self.lower
    }

    fn ends(self) -> [f64; 2] {
        let gap = |end: f64| (BLUR * end.abs()).max(1.0 / REACH);
        let depth = |end: f64| libm::log(self.width() / gap(end)).max(2.0);
        match [self.lower, self.upper] {
            ends if self.is_discrete => ends,
            [lower, upper] if self.width().is_finite() => [-depth(lower), depth(upper)],
            [end, f64::INFINITY] | [_, end] => [gap(end), REACH].map(libm::log),
        }
    }

    fn coordinate(self, value: f64) -> f64 {
        let distances = [value - self.lower, self.upper - value];
        match distances {
            _ if self.is_discrete => self.lower + distances[0].round(),
            [near, f64::INFINITY] | [f64::INFINITY, near] => libm::log(near),
            [below, above] => libm::log(below / above),
        }
    }

    /// The number at the coordinate `place`.
    pub fn value(self, place: f64) -> f64 {
        let value = match [self.lower, self.upper] {
            _ if self.is_discrete => return place,
            [lower, f64::INFINITY] => lower + libm::exp(place),
            [f64::NEG_INFINITY, upper] => upper - libm::exp(place),
            [lower, _] if place < 0.0 => lower + self.width() * inv_logit(place),
            [_, upper] => upper - self.width() * inv_logit(-place),
        };
        value.max(self.lower.next_up()).min(self.upper.next_down())
    }

    /// The log Jacobian of [`value`](Self::value).
    pub fn log_slope(self, place: f64) -> f64 {
        match self.width() {
            _ if self.is_discrete => 0.0,
            f64::INFINITY => place,
            width => libm::log(width) + place - 2.0 * ln_add_exp(0.0, place),
        }
    }

    /// Where to part two coordinates. Far whole numbers are parted by their magnitudes.
    pub fn middle(self, [from, to]: [f64; 2]) -> f64 {
        let (near, far) = (from.abs().min(to.abs()) + 1.0, from.abs().max(to.abs()));
        match self.is_discrete {
            false => from.midpoint(to),
            true if far > 4.0 * near => (near * far).sqrt().floor().copysign(from + to),
            true => from.midpoint(to).floor(),
        }
    }
}

//! The regularised incomplete gamma functions, computed as logs, with their derivatives.

use super::dual::{Dual, MAX_TERMS, continued_fraction};
use super::elementary::{exp_m1_minus_x, ln_ratio};
use super::gamma::{ln_gamma_1p, ln_poisson, ln_poisson_count_slope};
use super::polygamma::digamma;
use super::quadrature::{LARGE_SHAPE, integrate, reach};
use libm::{exp, log};

/// Below this x, a shape under 1 takes the alternating series, which cancels more as x grows.
const ALTERNATING_BELOW: f64 = 1.5;

/// One side of a distribution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    /// The probability at or below a point.
    Lower,
    /// The probability above a point.
    Upper,
}

/// P(`shape`, x): the cdf of a gamma variable with rate 1.
pub fn gamma_p(shape: f64, x: f64) -> f64 {
    exp(ln_gamma_tail(Tail::Lower, shape, x))
}

/// Q(`shape`, x) = 1 − P(`shape`, x).
pub fn gamma_q(shape: f64, x: f64) -> f64 {
    exp(ln_gamma_tail(Tail::Upper, shape, x))
}

/// ln P(`shape`, x) or ln Q(`shape`, x), for a finite shape > 0 and x ≥ 0.
pub fn ln_gamma_tail(tail: Tail, shape: f64, x: f64) -> f64 {
    ln_tail::<0>(tail, shape, x).value
}

/// The derivative of [`ln_gamma_tail`] in the shape.
pub fn ln_gamma_tail_shape_slope(tail: Tail, shape: f64, x: f64) -> f64 {
    ln_tail::<1>(tail, shape, x).slopes[0]
}

/// The derivative of [`ln_gamma_tail`] in x.
pub fn ln_gamma_tail_slope(tail: Tail, shape: f64, x: f64) -> f64 {
    if !is_valid(shape, x) {
        return f64::NAN;
    }
    let magnitude = match tail {
        Tail::Lower if x == 0.0 => f64::INFINITY,
        Tail::Upper if x == 0.0 => libm::pow(0.0, shape - 1.0),
        _ if x == f64::INFINITY => f64::from(tail == Tail::Upper),
        _ => {
            let small = small_tail::<0>(shape, x);
            if small.tail == tail {
                exp(-small.ln_ratio) * (shape / x)
            } else {
                exp(ln_poisson(shape, x) + ln_ratio(shape, x) - small.ln_area.complement().value)
            }
        }
    };
    if tail == Tail::Lower {
        magnitude
    } else {
        -magnitude
    }
}

fn is_valid(shape: f64, x: f64) -> bool {
    shape > 0.0 && shape.is_finite() && x >= 0.0
}

fn ln_tail<const N: usize>(tail: Tail, shape: f64, x: f64) -> Dual<N> {
    if !is_valid(shape, x) {
        return Dual::undefined();
    }
    if x == 0.0 || x == f64::INFINITY {
        let is_empty = (x == 0.0) == (tail == Tail::Lower);
        return Dual::constant(if is_empty { f64::NEG_INFINITY } else { 0.0 });
    }
    let small = small_tail(shape, x);
    if small.tail == tail {
        small.ln_area
    } else {
        small.ln_area.complement()
    }
}

/// The tail that is computed directly; the other is its complement.
struct SmallTail<const N: usize> {
    tail: Tail,
    ln_area: Dual<N>,
    /// `ln_area` less [`ln_poisson`], which the two could not give far out where both are huge.
    ln_ratio: f64,
}

fn small_tail<const N: usize>(shape: f64, x: f64) -> SmallTail<N> {
    if shape < 1.0 && x < ALTERNATING_BELOW {
        let ln_area = alternating_series(shape, x);
        let ln_ratio = ln_area.value - ln_poisson(shape, x);
        return SmallTail {
            tail: Tail::Lower,
            ln_area,
            ln_ratio,
        };
    }
    let (tail, ln_ratio) = if shape >= LARGE_SHAPE {
        integrated_ratio(shape, x)
    } else if shape >= 1.0 && x < shape + 1.0 {
        (Tail::Lower, series_ratio(shape, x))
    } else {
        (Tail::Upper, fraction_ratio(shape, x))
    };
    let ln_leading = Dual::new(ln_poisson(shape, x), |_| ln_poisson_count_slope(shape, x));
    SmallTail {
        tail,
        ln_area: ln_leading + ln_ratio,
        ln_ratio: ln_ratio.value,
    }
}

/// ln P in terms that all vanish with the shape, so that Q = 1 − P keeps its digits.
fn alternating_series<const N: usize>(shape: f64, x: f64) -> Dual<N> {
    let a = Dual::variable(shape, 0);
    let (mut power, mut sum) = (1.0, Dual::constant(0.0));
    for n in (1..MAX_TERMS).map(f64::from) {
        power *= -x / n;
        let term = a * power / (a + n);
        sum = sum + term;
        if term.is_negligible_beside(sum) {
            break;
        }
    }
    a * log(x) - Dual::new(ln_gamma_1p(shape), |_| digamma(shape + 1.0)) + sum.ln_1p()
}

/// The log of P over the Poisson term: Σ xⁿ / ((a + 1) ⋯ (a + n)).
fn series_ratio<const N: usize>(shape: f64, x: f64) -> Dual<N> {
    let a = Dual::variable(shape, 0);
    let (mut term, mut sum) = (Dual::constant(1.0), Dual::constant(0.0));
    for n in (1..MAX_TERMS).map(f64::from) {
        term = term * x / (a + n);
        sum = sum + term;
        if term.is_negligible_beside(sum) {
            break;
        }
    }
    sum.ln_1p()
}

/// The log of Q over the Poisson term, by Legendre's continued fraction.
fn fraction_ratio<const N: usize>(shape: f64, x: f64) -> Dual<N> {
    let a = Dual::variable(shape, 0);
    let first = -a + x + 1.0;
    a.ln() - continued_fraction(first, |m| ((a + -m) * m, first + 2.0 * m)).ln()
}

/// The log of the tail away from the mean over the Poisson term, by quadrature in ln t.
fn integrated_ratio<const N: usize>(shape: f64, x: f64) -> (Tail, Dual<N>) {
    let (tail, direction) = if x < shape {
        (Tail::Lower, -1.0)
    } else {
        (Tail::Upper, 1.0)
    };
    let slope = (x - shape).abs();
    let length = reach(slope, x);
    let [area, moment] = integrate(length, |s| {
        let height = exp(-slope * s - x * exp_m1_minus_x(direction * s));
        [height, height * s / length]
    });
    let mean = direction * length * (moment / area);
    (tail, Dual::new(log(shape * area), |_| 1.0 / shape + mean))
}

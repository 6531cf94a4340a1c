//! Numbers that carry their derivatives, so that a series or continued fraction written once
//! gives both its value and its slopes in the shape parameters.

use super::elementary::ln_1m_exp;
use libm::{expm1, log, log1p};
use std::array::from_fn;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// A bound on every series and continued fraction, many times what the slowest needs.
pub(super) const MAX_TERMS: u32 = 2000;

/// A value with its first `N` partial derivatives. With `N` = 0 it costs what an `f64` costs.
#[derive(Clone, Copy)]
pub(super) struct Dual<const N: usize> {
    pub value: f64,
    pub slopes: [f64; N],
}

impl<const N: usize> Dual<N> {
    pub fn constant(value: f64) -> Self {
        Self {
            value,
            slopes: [0.0; N],
        }
    }

    /// A value whose slopes are computed only if they are carried.
    pub fn new(value: f64, slope: impl FnMut(usize) -> f64) -> Self {
        Self {
            value,
            slopes: from_fn(slope),
        }
    }

    /// The independent variable number `index`.
    pub fn variable(value: f64, index: usize) -> Self {
        Self::new(value, |i| f64::from(i == index))
    }

    pub fn undefined() -> Self {
        Self::new(f64::NAN, |_| f64::NAN)
    }

    pub fn ln(self) -> Self {
        Self::new(log(self.value), |i| self.slopes[i] / self.value)
    }

    pub fn ln_1p(self) -> Self {
        Self::new(log1p(self.value), |i| self.slopes[i] / (1.0 + self.value))
    }

    /// From the log of a probability to the log of its complement.
    pub fn complement(self) -> Self {
        Self::new(ln_1m_exp(self.value), |i| {
            -self.slopes[i] / expm1(-self.value)
        })
    }

    /// Whether adding this to `sum` would change neither its value nor its slopes.
    pub fn is_negligible_beside(self, sum: Self) -> bool {
        let negligible = |term: f64, sum: f64| !(term.abs() > 0.25 * f64::EPSILON * sum.abs());
        negligible(self.value, sum.value)
            && (0..N).all(|i| negligible(self.slopes[i], sum.slopes[i]))
    }
}

/// `first` + a₁ / (b₁ + a₂ / (b₂ + …)), where `terms(m)` gives (aₘ, bₘ).
///
/// Steed's method sums the differences between convergents, so it can tell when the slopes have
/// settled too. They go on changing after an integer shape has ended the fraction's value.
pub(super) fn continued_fraction<const N: usize>(
    first: Dual<N>,
    terms: impl Fn(f64) -> (Dual<N>, Dual<N>),
) -> Dual<N> {
    let one = Dual::constant(1.0);
    let (numerator, denominator) = terms(1.0);
    let mut ratio = one / denominator;
    let mut change = numerator * ratio;
    let mut sum = first + change;
    for m in 2..MAX_TERMS {
        let (numerator, denominator) = terms(f64::from(m));
        let carried = numerator * ratio;
        ratio = one / (denominator + carried);
        change = -(change * (carried * ratio));
        sum = sum + change;
        if change.is_negligible_beside(sum) {
            break;
        }
    }
    sum
}

impl<const N: usize> Neg for Dual<N> {
    type Output = Self;
    fn neg(self) -> Self {
        self * -1.0
    }
}

impl<const N: usize> Add for Dual<N> {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self::new(self.value + other.value, |i| {
            self.slopes[i] + other.slopes[i]
        })
    }
}

impl<const N: usize> Sub for Dual<N> {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self::new(self.value - other.value, |i| {
            self.slopes[i] - other.slopes[i]
        })
    }
}

#[allow(clippy::suspicious_arithmetic_impl, reason = "the rule for its slopes")]
impl<const N: usize> Mul for Dual<N> {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        Self::new(self.value * other.value, |i| {
            self.slopes[i] * other.value + self.value * other.slopes[i]
        })
    }
}

#[allow(clippy::suspicious_arithmetic_impl, reason = "the rule for its slopes")]
impl<const N: usize> Div for Dual<N> {
    type Output = Self;
    fn div(self, other: Self) -> Self {
        let value = self.value / other.value;
        Self::new(value, |i| {
            (self.slopes[i] - value * other.slopes[i]) / other.value
        })
    }
}

impl<const N: usize> Add<f64> for Dual<N> {
    type Output = Self;
    fn add(self, other: f64) -> Self {
        Self {
            value: self.value + other,
            ..self
        }
    }
}

impl<const N: usize> Mul<f64> for Dual<N> {
    type Output = Self;
    fn mul(self, other: f64) -> Self {
        Self::new(self.value * other, |i| self.slopes[i] * other)
    }
}

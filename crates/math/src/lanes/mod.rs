//! Arithmetic that is written once for a scalar and for a vector register.
//!
//! A [`Vector`] has [`WIDTH`] lanes whatever the processor's registers hold, and every operation
//! rounds as it does on an `f64`. So a [`Kernel`] gives the same bits on any [`Instructions`].

mod elementary;
mod scalar;
mod special;
mod wide;

use std::ops::{Add, Div, Mul, Neg, Sub};

pub use elementary::{decay, exp, exp_m1, ln, ln_1p, logistic, softplus};
pub use special::{
    bell, digamma, ln_gamma, ln_normal_cdf, ln_normal_cdf_slope, ln_rising, ln_rising_slope, mills,
    normal_cdf,
};
pub use wide::Instructions;

/// The number of lanes in a [`Vector`].
pub const WIDTH: usize = 8;

/// One `f64` or several, operated on lane by lane.
pub trait Lanes:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// The result of a comparison.
    type Mask: Copy + std::ops::BitAnd<Output = Self::Mask>;

    /// `value` in every lane. `self` only proves that the instructions exist.
    fn splat(self, value: f64) -> Self;
    /// `self * factor + addend`, rounded once.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// The absolute value.
    fn abs(self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// `self < other`, false for NaN.
    fn less(self, other: Self) -> Self::Mask;
    /// `self <= other`, false for NaN.
    fn at_most(self, other: Self) -> Self::Mask;
    /// `self == other`, false for NaN.
    fn equals(self, other: Self) -> Self::Mask;
    /// `yes` where the mask is set and `no` elsewhere.
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;
    /// Adds to the bit pattern, wrapping.
    fn add_bits(self, bits: u64) -> Self;
    /// Keeps part of the bit pattern.
    fn and_bits(self, bits: u64) -> Self;
    /// Moves the lowest 12 bits to the place of the sign and the exponent.
    fn low_bits_to_exponent(self) -> Self;
    /// Moves the sign and the exponent to the lowest 12 bits.
    fn exponent_to_low_bits(self) -> Self;
}

/// [`WIDTH`] lanes.
pub trait Vector: Lanes {
    /// Reads the lanes from an array. `self` only proves that the instructions exist.
    fn load(self, values: &[f64; WIDTH]) -> Self;
    /// The lanes as an array.
    fn to_array(self) -> [f64; WIDTH];
    /// The sum of the lanes, added in a fixed order.
    fn total(self) -> f64;
    /// Runs `work`, an `#[inline(always)]` closure, on the same instructions in a stack frame of its
    /// own. An unoptimised build never reuses stack, so a large kernel would overflow it in one frame.
    fn apart(self, work: impl FnOnce());
}

/// A computation to be compiled once for each set of vector instructions.
///
/// Mark `run` and all that it calls `#[inline(always)]`, or they are compiled without them.
pub trait Kernel {
    /// What the computation returns.
    type Output;

    /// Computes, given a vector of zeros to make other vectors from.
    fn run<V: Vector>(self, zero: V) -> Self::Output;
}

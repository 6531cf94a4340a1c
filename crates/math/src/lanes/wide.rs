//! Vector registers, and the choice among them at run time.

use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::{Level, dispatch, f64x8, mask64x8, prelude::*, u64x8};

use super::{Kernel, Lanes, Vector, WIDTH};

/// A set of vector instructions that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct Instructions(Level);

impl Instructions {
    /// The widest set.
    #[inline]
    pub fn best() -> Self {
        Self(Level::new())
    }

    /// Each set, from the narrowest to the widest.
    pub fn available() -> Vec<Self> {
        let mut levels = vec![Level::baseline()];
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        {
            let best = Level::new();
            levels.extend(best.as_sse4_2().map(Level::Sse4_2));
            levels.extend(best.as_avx2().map(Level::Avx2));
            levels.extend(best.as_avx512().map(Level::Avx512));
        }
        levels.dedup_by_key(|level| std::mem::discriminant(level));
        levels.into_iter().map(Self).collect()
    }

    /// The set's name, such as `Avx2`.
    pub fn name(self) -> String {
        let mut name = format!("{:?}", self.0);
        name.truncate(name.find('(').unwrap_or(name.len()));
        name
    }

    /// Runs the copy of `kernel` that was compiled for this set.
    #[inline]
    pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
        dispatch!(self.0, simd => kernel.run(Wide(f64x8::splat(simd, 0.0))))
    }
}

#[derive(Clone, Copy)]
struct Wide<S: Simd>(f64x8<S>);

macro_rules! operator {
    ($name:ident, $method:ident) => {
        impl<S: Simd> $name for Wide<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    };
}

operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);
operator!(Div, div);

impl<S: Simd> Neg for Wide<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl<S: Simd> Wide<S> {
    #[inline(always)]
    fn bits(self) -> u64x8<S> {
        self.0.bitcast()
    }

    /// Processors older than AVX2 emulate the single rounding, in too much code to inline.
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    #[inline(never)]
    fn emulated_mul_add(self, factor: Self, addend: Self) -> Self {
        Self(self.0.mul_add_precise(factor.0, addend.0))
    }
}

impl<S: Simd> Lanes for Wide<S> {
    type Mask = mask64x8<S>;

    #[inline(always)]
    fn splat(self, value: f64) -> Self {
        Self(f64x8::splat(self.0.simd, value))
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        if !matches!(self.0.simd.level(), Level::Avx2(_) | Level::Avx512(_)) {
            return self.emulated_mul_add(factor, addend);
        }
        Self(self.0.mul_add_precise(factor.0, addend.0))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0.abs())
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0.sqrt())
    }

    #[inline(always)]
    fn less(self, other: Self) -> Self::Mask {
        self.0.simd_lt(other.0)
    }

    #[inline(always)]
    fn at_most(self, other: Self) -> Self::Mask {
        self.0.simd_le(other.0)
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Self::Mask {
        self.0.simd_eq(other.0)
    }

    #[inline(always)]
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self {
        Self(mask.select(yes.0, no.0))
    }

    #[inline(always)]
    fn add_bits(self, bits: u64) -> Self {
        Self((self.bits() + bits).bitcast())
    }

    #[inline(always)]
    fn and_bits(self, bits: u64) -> Self {
        Self((self.bits() & bits).bitcast())
    }

    #[inline(always)]
    fn low_bits_to_exponent(self) -> Self {
        Self((self.bits() << 52u32).bitcast())
    }

    #[inline(always)]
    fn exponent_to_low_bits(self) -> Self {
        Self((self.bits() >> 52u32).bitcast())
    }
}

impl<S: Simd> Vector for Wide<S> {
    #[inline(always)]
    fn load(self, values: &[f64; WIDTH]) -> Self {
        Self(f64x8::load_array_ref(self.0.simd, values))
    }

    #[inline(always)]
    fn to_array(self) -> [f64; WIDTH] {
        self.0.to_array()
    }

    #[inline(always)]
    fn total(self) -> f64 {
        self.0.reduce_sum()
    }

    #[inline(always)]
    fn apart(self, work: impl FnOnce()) {
        self.0.simd.vectorize(work);
    }
}

//! Roots, rounding and Lambert's W.

use drawmill_math::special;

use crate::{Expr, Special};

impl Expr {
    /// The cube root.
    pub fn cbrt(&self) -> Self {
        static CBRT: Special = Special {
            name: "cbrt",
            evaluate: |x, _, _| libm::cbrt(x),
            partial: |_, value, _| 1.0 / (3.0 * value.square()),
        };
        CBRT.apply([self.clone()])
    }

    /// √(x² + `other`²), without overflow.
    pub fn hypot(&self, other: impl Into<Self>) -> Self {
        static HYPOT: Special = Special {
            name: "hypot",
            evaluate: |x, y, _| libm::hypot(x, y),
            partial: |sides, value, index| &sides[index] / value,
        };
        HYPOT.apply([self.clone(), other.into()])
    }

    /// The greatest whole number at or below x.
    pub fn floor(&self) -> Self {
        static FLOOR: Special = Special {
            name: "floor",
            evaluate: |x, _, _| libm::floor(x),
            partial: |_, _, _| 0.0.into(),
        };
        FLOOR.apply([self.clone()])
    }

    /// The least whole number at or above x.
    pub fn ceil(&self) -> Self {
        static CEIL: Special = Special {
            name: "ceil",
            evaluate: |x, _, _| libm::ceil(x),
            partial: |_, _, _| 0.0.into(),
        };
        CEIL.apply([self.clone()])
    }

    /// The nearest whole number, with halves rounded away from zero.
    pub fn round(&self) -> Self {
        static ROUND: Special = Special {
            name: "round",
            evaluate: |x, _, _| libm::round(x),
            partial: |_, _, _| 0.0.into(),
        };
        ROUND.apply([self.clone()])
    }

    /// The whole part of x.
    pub fn trunc(&self) -> Self {
        static TRUNC: Special = Special {
            name: "trunc",
            evaluate: |x, _, _| libm::trunc(x),
            partial: |_, _, _| 0.0.into(),
        };
        TRUNC.apply([self.clone()])
    }

    /// The remainder of x over `divisor`, with the sign of x.
    pub fn fmod(&self, divisor: impl Into<Self>) -> Self {
        static FMOD: Special = Special {
            name: "fmod",
            evaluate: |x, divisor, _| libm::fmod(x, divisor),
            partial: |x, value, index| match index {
                0 => 1.0.into(),
                _ => ((value - &x[0]) / &x[1]).round(),
            },
        };
        FMOD.apply([self.clone(), divisor.into()])
    }

    /// The w ≥ -1 with w eʷ = x.
    pub fn lambert_w0(&self) -> Self {
        static LAMBERT_W0: Special = Special {
            name: "lambert_w0",
            evaluate: |x, _, _| special::lambert_w0(x),
            partial: |_, value, _| (-value).exp() / (1.0 + value),
        };
        LAMBERT_W0.apply([self.clone()])
    }

    /// The w ≤ -1 with w eʷ = x.
    pub fn lambert_wm1(&self) -> Self {
        static LAMBERT_WM1: Special = Special {
            name: "lambert_wm1",
            evaluate: |x, _, _| special::lambert_wm1(x),
            partial: |x, value, _| value / (1.0 + value) / &x[0],
        };
        LAMBERT_WM1.apply([self.clone()])
    }
}

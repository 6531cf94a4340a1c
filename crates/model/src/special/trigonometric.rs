//! Circular and hyperbolic functions.

use drawmill_math::lanes::WIDTH;

use crate::{Expr, Special};

impl Expr {
    /// The sine of an angle in radians.
    pub fn sin(&self) -> Self {
        static SIN: Special = Special {
            name: "sin",
            evaluate: |x, _, _| libm::sin(x),
            partial: |x, _, _| x[0].cos(),
        };
        SIN.apply([self.clone()])
    }

    /// The cosine of an angle in radians.
    pub fn cos(&self) -> Self {
        static COS: Special = Special {
            name: "cos",
            evaluate: |x, _, _| libm::cos(x),
            partial: |x, _, _| -x[0].sin(),
        };
        COS.apply([self.clone()])
    }

    /// The tangent of an angle in radians.
    pub fn tan(&self) -> Self {
        static TAN: Special = Special {
            name: "tan",
            evaluate: |x, _, _| libm::tan(x),
            partial: |_, value, _| 1.0 + value.square(),
        };
        TAN.apply([self.clone()])
    }

    /// The inverse sine.
    pub fn asin(&self) -> Self {
        static ASIN: Special = Special {
            name: "asin",
            evaluate: |x, _, _| libm::asin(x),
            partial: |x, _, _| 1.0 / one_minus_square(&x[0]).sqrt(),
        };
        ASIN.apply([self.clone()])
    }

    /// The inverse cosine.
    pub fn acos(&self) -> Self {
        static ACOS: Special = Special {
            name: "acos",
            evaluate: |x, _, _| libm::acos(x),
            partial: |x, _, _| -1.0 / one_minus_square(&x[0]).sqrt(),
        };
        ACOS.apply([self.clone()])
    }

    /// The inverse tangent.
    pub fn atan(&self) -> Self {
        static ATAN: Special = Special {
            name: "atan",
            evaluate: |x, _, _| libm::atan(x),
            partial: |x, _, _| 1.0 / (1.0 + x[0].square()),
        };
        ATAN.apply([self.clone()])
    }

    /// The angle of the point (`x`, `self`), from -π to π.
    pub fn atan2(&self, x: impl Into<Self>) -> Self {
        static ATAN2: Special = Special {
            name: "atan2",
            evaluate: |y, x, _| libm::atan2(y, x),
            partial: |point, _, index| {
                let radius = point[0].hypot(&point[1]);
                let across = if index == 0 {
                    point[1].clone()
                } else {
                    -&point[0]
                };
                across / &radius / &radius
            },
        };
        ATAN2.apply([self.clone(), x.into()])
    }

    /// The hyperbolic sine.
    pub fn sinh(&self) -> Self {
        static SINH: Special = Special {
            name: "sinh",
            evaluate: |x, _, _| libm::sinh(x),
            partial: |x, _, _| x[0].cosh(),
        };
        SINH.apply([self.clone()])
    }

    /// The hyperbolic cosine.
    pub fn cosh(&self) -> Self {
        static COSH: Special = Special {
            name: "cosh",
            evaluate: |x, _, _| libm::cosh(x),
            partial: |x, _, _| x[0].sinh(),
        };
        COSH.apply([self.clone()])
    }

    /// The hyperbolic tangent.
    pub fn tanh(&self) -> Self {
        static TANH: Special = Special {
            name: "tanh",
            evaluate: |x, _, _| libm::tanh(x),
            partial: |x, _, _| 4.0 * (2.0 * &x[0]).inv_logit() * (-2.0 * &x[0]).inv_logit(),
        };
        if self.len() < WIDTH {
            return TANH.apply([self.clone()]);
        }
        // The same on vector instructions. No term of this or of its slope cancels.
        let sign = self.lt(0.0).select(-1.0, 1.0);
        let twice = 2.0 * &sign * self;
        -sign * (-&twice).exp_m1() * twice.inv_logit()
    }

    /// The inverse hyperbolic sine.
    pub fn asinh(&self) -> Self {
        static ASINH: Special = Special {
            name: "asinh",
            evaluate: |x, _, _| libm::asinh(x),
            partial: |x, _, _| 1.0 / x[0].hypot(1.0),
        };
        ASINH.apply([self.clone()])
    }

    /// The inverse hyperbolic cosine.
    pub fn acosh(&self) -> Self {
        static ACOSH: Special = Special {
            name: "acosh",
            evaluate: |x, _, _| libm::acosh(x),
            partial: |x, _, _| 1.0 / ((&x[0] - 1.0).sqrt() * (&x[0] + 1.0).sqrt()),
        };
        ACOSH.apply([self.clone()])
    }

    /// The inverse hyperbolic tangent.
    pub fn atanh(&self) -> Self {
        static ATANH: Special = Special {
            name: "atanh",
            evaluate: |x, _, _| libm::atanh(x),
            partial: |x, _, _| 1.0 / one_minus_square(&x[0]),
        };
        ATANH.apply([self.clone()])
    }
}

/// 1 - x², accurate near ±1.
fn one_minus_square(x: &Expr) -> Expr {
    (1.0 - x) * (1.0 + x)
}

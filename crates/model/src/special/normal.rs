//! The error function, the normal distribution function and their relatives.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, PI, SQRT_2, TAU};

use drawmill_math::special::{self, LN_SQRT_2PI};

use crate::expr::Op;
use crate::{Expr, Special};

impl Expr {
    /// The error function.
    pub fn erf(&self) -> Self {
        static ERF: Special = Special {
            name: "erf",
            evaluate: |x, _, _| libm::erf(x),
            partial: |x, _, _| FRAC_2_SQRT_PI * (-x[0].square()).exp(),
        };
        ERF.apply([self.clone()])
    }

    /// 1 - erf(x), accurate in the tail.
    pub fn erfc(&self) -> Self {
        static ERFC: Special = Special {
            name: "erfc",
            evaluate: |x, _, _| libm::erfc(x),
            partial: |x, _, _| -FRAC_2_SQRT_PI * (-x[0].square()).exp(),
        };
        ERFC.apply([self.clone()])
    }

    /// The inverse of [`erfc`](Self::erfc).
    pub fn inv_erfc(&self) -> Self {
        static INV_ERFC: Special = Special {
            name: "inv_erfc",
            evaluate: |x, _, _| special::inv_erfc(x),
            partial: |_, value, _| value.square().exp() / -FRAC_2_SQRT_PI,
        };
        INV_ERFC.apply([self.clone()])
    }

    /// Φ(x), the standard normal distribution function.
    pub fn normal_cdf(&self) -> Self {
        self.of_normal(Op::NormalCdf)
    }

    /// ln Φ(x), accurate in both tails.
    pub fn ln_normal_cdf(&self) -> Self {
        self.of_normal(Op::LnNormalCdf)
    }

    /// One of the operations that rest on the normal density and Mills's ratio.
    pub(crate) fn of_normal(&self, op: Op) -> Self {
        let [mills, bell] = [Op::Mills, Op::Bell].map(|part| Self::map(part, [self.clone()]));
        Self::map(op, [self.clone(), mills, bell])
    }

    /// Φ⁻¹(x).
    pub fn normal_quantile(&self) -> Self {
        static NORMAL_QUANTILE: Special = Special {
            name: "inv_Phi",
            evaluate: |x, _, _| special::normal_quantile(x),
            partial: |_, value, _| (-value.ln_normal_density()).exp(),
        };
        NORMAL_QUANTILE.apply([self.clone()])
    }

    /// Φ⁻¹(eˣ), also where eˣ underflows.
    pub fn normal_quantile_from_ln(&self) -> Self {
        static NORMAL_QUANTILE_FROM_LN: Special = Special {
            name: "std_normal_log_qf",
            evaluate: |x, _, _| special::normal_quantile_from_ln(x),
            partial: |_, value, _| (-value).mills_ratio(),
        };
        NORMAL_QUANTILE_FROM_LN.apply([self.clone()])
    }

    /// ln φ(x), the standard normal log density.
    pub(crate) fn ln_normal_density(&self) -> Self {
        -0.5 * self.square() - LN_SQRT_2PI
    }

    /// (1 - Φ(x)) / φ(x).
    fn mills_ratio(&self) -> Self {
        static MILLS_RATIO: Special = Special {
            name: "mills_ratio",
            evaluate: |x, _, _| special::mills_ratio(x),
            partial: |x, value, _| -value * x[0].normal_hazard_excess(),
        };
        MILLS_RATIO.apply([self.clone()])
    }

    /// ln((1 - Φ(x)) / φ(x)).
    pub(crate) fn ln_mills_ratio(&self) -> Self {
        static LN_MILLS_RATIO: Special = Special {
            name: "ln_mills_ratio",
            evaluate: |x, _, _| special::ln_mills_ratio(x),
            partial: |x, _, _| -x[0].normal_hazard_excess(),
        };
        LN_MILLS_RATIO.apply([self.clone()])
    }

    /// φ(x) / (1 - Φ(x)) - x.
    pub(crate) fn normal_hazard_excess(&self) -> Self {
        static NORMAL_HAZARD_EXCESS: Special = Special {
            name: "normal_hazard_excess",
            evaluate: |x, _, _| special::normal_hazard_excess(x),
            partial: |x, value, _| value * (value + &x[0]) - 1.0,
        };
        NORMAL_HAZARD_EXCESS.apply([self.clone()])
    }

    /// Owen's T(x, `a`).
    pub fn owens_t(&self, a: impl Into<Self>) -> Self {
        static OWENS_T: Special = Special {
            name: "owens_t",
            evaluate: |h, a, _| special::owens_t(h, a),
            partial: |x, _, index| {
                let (h, a) = (&x[0], &x[1]);
                let spread = 1.0 + a.square();
                match index {
                    0 => -0.5 * h.ln_normal_density().exp() * (a * h / SQRT_2).erf(),
                    _ => (-0.5 * h.square() * &spread).exp() / (TAU * spread),
                }
            },
        };
        OWENS_T.apply([self.clone(), a.into()])
    }

    /// The log cdf of the standard skew normal distribution.
    pub(crate) fn ln_skew_normal_cdf(&self, slant: impl Into<Self>) -> Self {
        static LN_SKEW_NORMAL_CDF: Special = Special {
            name: "skew_normal_lcdf",
            evaluate: |z, slant, _| special::ln_skew_normal_cdf(z, slant),
            partial: |x, value, index| {
                let (z, slant) = (&x[0], &x[1]);
                let spread = 1.0 + slant.square();
                match index {
                    0 => (LN_2 + z.ln_normal_density() + (slant * z).ln_normal_cdf() - value).exp(),
                    _ => (-0.5 * z.square() * &spread - value).exp() / (-PI * spread),
                }
            },
        };
        LN_SKEW_NORMAL_CDF.apply([self.clone(), slant.into()])
    }
}

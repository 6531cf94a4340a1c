//! The gamma function and its relatives.

use drawmill_math::lanes::WIDTH;
use drawmill_math::special;

use super::no_second_derivative;
use crate::expr::Op;
use crate::{Expr, Special};

impl Expr {
    /// Γ(x).
    pub fn gamma(&self) -> Self {
        static GAMMA: Special = Special {
            name: "tgamma",
            evaluate: |x, _, _| libm::tgamma(x),
            partial: |x, value, _| value * x[0].digamma(),
        };
        GAMMA.apply([self.clone()])
    }

    /// ln |Γ(x)|.
    pub fn ln_gamma(&self) -> Self {
        static LN_GAMMA: Special = Special {
            name: "lgamma",
            evaluate: |x, _, _| special::ln_gamma(x),
            partial: |x, _, _| x[0].digamma(),
        };
        match self.is_column_of_shapes() {
            true => Self::map(Op::LnGamma, [self.clone()]),
            false => LN_GAMMA.apply([self.clone()]),
        }
    }

    /// Whether the vector form of ln Γ is allowed here, and worth the digits that it loses.
    fn is_column_of_shapes(&self) -> bool {
        self.len() >= WIDTH && !self.is_constant() && self.range().0 >= 0.0
    }

    /// ψ(x), the derivative of ln Γ(x).
    pub fn digamma(&self) -> Self {
        static DIGAMMA: Special = Special {
            name: "digamma",
            evaluate: |x, _, _| special::digamma(x),
            partial: |x, _, _| x[0].trigamma(),
        };
        DIGAMMA.apply([self.clone()])
    }

    /// ψ′(x), the second derivative of ln Γ(x).
    pub fn trigamma(&self) -> Self {
        static TRIGAMMA: Special = Special {
            name: "trigamma",
            evaluate: |x, _, _| special::trigamma(x),
            partial: |x, _, _| TETRAGAMMA.apply([x[0].clone()]),
        };
        TRIGAMMA.apply([self.clone()])
    }

    /// ln B(x, `other`), the log of the beta function.
    pub fn ln_beta(&self, other: impl Into<Self>) -> Self {
        static LN_BETA: Special = Special {
            name: "lbeta",
            evaluate: |a, b, _| special::ln_beta(a, b),
            partial: |shapes, _, index| -shapes[index].digamma_difference(&shapes[1 - index]),
        };
        LN_BETA.apply([self.clone(), other.into()])
    }

    /// [`ln_beta`](Self::ln_beta) for a density. On a column that depends on parameters it takes
    /// the plain formula, which runs on vector instructions and is off by about 1e-15 (x + `other`).
    pub(crate) fn ln_beta_of_rows(&self, other: &Self) -> Self {
        match self.is_column_of_shapes() || other.is_column_of_shapes() {
            true => self.ln_gamma() + other.ln_gamma() - (self + other).ln_gamma(),
            false => self.ln_beta(other),
        }
    }

    /// The log of the number of ways to pick `chosen` of x things, extended to real numbers.
    pub fn ln_choose(&self, chosen: impl Into<Self>) -> Self {
        static LN_CHOOSE: Special = Special {
            name: "lchoose",
            evaluate: |n, k, _| special::ln_choose(n, k),
            partial: |x, _, index| {
                let (chosen, left) = (&x[1], &x[0] - &x[1]);
                match index {
                    0 => (left + 1.0).digamma_difference(chosen),
                    _ => (chosen + 1.0).digamma_difference(left - chosen),
                }
            },
        };
        LN_CHOOSE.apply([self.clone(), chosen.into()])
    }

    /// ln Γ(x + `steps`) - ln Γ(x), without cancellation.
    pub fn ln_rising(&self, steps: impl Into<Self>) -> Self {
        static LN_RISING: Special = Special {
            name: "log_rising_factorial",
            evaluate: |x, steps, _| special::ln_rising(x, steps),
            partial: |x, _, index| match index {
                0 => x[0].digamma_difference(&x[1]),
                _ => (&x[0] + &x[1]).digamma(),
            },
        };
        LN_RISING.apply([self.clone(), steps.into()])
    }

    /// [`ln_rising`](Self::ln_rising) on vector instructions, if this is a column of shapes and
    /// `counts` are data.
    pub(crate) fn ln_rising_of_rows(&self, counts: &Self) -> Option<Self> {
        (self.is_column_of_shapes() && counts.is_constant() && counts.range().0 >= 0.0)
            .then(|| Self::map(Op::LnRising, [self.clone(), counts.clone()]))
    }

    /// [`ln_rising`](Self::ln_rising) less `steps` ln x, which vanishes as x grows.
    pub(crate) fn ln_rising_excess(&self, steps: impl Into<Self>) -> Self {
        static LN_RISING_EXCESS: Special = Special {
            name: "log_rising_factorial",
            evaluate: |x, steps, _| special::ln_rising_excess(x, steps),
            partial: |x, _, index| match index {
                0 => x[0].digamma_difference(&x[1]) - &x[1] / &x[0],
                _ => (&x[0] + &x[1]).digamma() - x[0].ln(),
            },
        };
        LN_RISING_EXCESS.apply([self.clone(), steps.into()])
    }

    /// ψ(x + `step`) - ψ(x), without cancellation.
    fn digamma_difference(&self, step: impl Into<Self>) -> Self {
        static DIGAMMA_DIFFERENCE: Special = Special {
            name: "digamma",
            evaluate: |x, step, _| special::digamma_difference(x, step),
            partial: |x, _, index| match index {
                0 => (&x[0] + &x[1]).trigamma() - x[0].trigamma(),
                _ => (&x[0] + &x[1]).trigamma(),
            },
        };
        DIGAMMA_DIFFERENCE.apply([self.clone(), step.into()])
    }

    /// The log Poisson probability of the real count x, in its saddle-point form.
    pub(crate) fn ln_poisson(&self, mean: impl Into<Self>) -> Self {
        static LN_POISSON: Special = Special {
            name: "poisson_lpmf",
            evaluate: |count, mean, _| special::ln_poisson(count, mean),
            partial: |x, _, index| {
                let (count, mean) = (&x[0], &x[1]);
                match index {
                    0 => LN_POISSON_COUNT_SLOPE.apply([count.clone(), mean.clone()]),
                    _ => count.select((count - mean) / mean, -1.0),
                }
            },
        };
        LN_POISSON.apply([self.clone(), mean.into()])
    }
}

static TETRAGAMMA: Special = Special {
    name: "tetragamma",
    evaluate: |x, _, _| special::tetragamma(x),
    partial: no_second_derivative,
};

static LN_POISSON_COUNT_SLOPE: Special = Special {
    name: "digamma",
    evaluate: |count, mean, _| special::ln_poisson_count_slope(count, mean),
    partial: |x, _, index| match index {
        0 => -(&x[0] + 1.0).trigamma(),
        _ => 1.0 / &x[1],
    },
};

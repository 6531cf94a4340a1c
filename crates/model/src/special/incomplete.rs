//! The regularised incomplete gamma and beta functions.

use drawmill_math::special::Tail::{self, Lower, Upper};
use drawmill_math::special::{
    beta_log_odds_quantile, ln_beta_cdf, ln_beta_cdf_shape_slopes, ln_beta_cdf_slope,
    ln_gamma_tail, ln_gamma_tail_shape_slope, ln_gamma_tail_slope,
};

use super::no_second_derivative;
use crate::{Expr, Special};

/// The tail travels as a third argument, so that one function serves both.
fn tail_of(is_upper: f64) -> Tail {
    if is_upper == 0.0 { Lower } else { Upper }
}

fn all_three(arguments: &[Expr]) -> [Expr; 3] {
    [0, 1, 2].map(|index| arguments[index].clone())
}

const fn slope(name: &'static str, evaluate: fn(f64, f64, f64) -> f64) -> Special {
    Special {
        name,
        evaluate,
        partial: no_second_derivative,
    }
}

static LN_GAMMA_TAIL: Special = Special {
    name: "incomplete gamma",
    evaluate: |shape, x, tail| ln_gamma_tail(tail_of(tail), shape, x),
    partial: |arguments, _, index| LN_GAMMA_TAIL_SLOPES[index].apply(all_three(arguments)),
};

static LN_GAMMA_TAIL_SLOPES: [Special; 2] = [
    slope("incomplete gamma", |shape, x, tail| {
        ln_gamma_tail_shape_slope(tail_of(tail), shape, x)
    }),
    slope("incomplete gamma", |shape, x, tail| {
        ln_gamma_tail_slope(tail_of(tail), shape, x)
    }),
];

static LN_BETA_CDF: Special = Special {
    name: "incomplete beta",
    evaluate: ln_beta_cdf,
    partial: |arguments, _, index| LN_BETA_CDF_SLOPES[index].apply(all_three(arguments)),
};

static LN_BETA_CDF_SLOPES: [Special; 3] = [
    slope("incomplete beta", |a, b, x| {
        ln_beta_cdf_shape_slopes(a, b, x)[0]
    }),
    slope("incomplete beta", |a, b, x| {
        ln_beta_cdf_shape_slopes(a, b, x)[1]
    }),
    slope("incomplete beta", ln_beta_cdf_slope),
];

static BETA_LOG_ODDS_QUANTILE: Special = Special {
    name: "inv_inc_beta",
    evaluate: beta_log_odds_quantile,
    partial: |arguments, log_odds, index| {
        let point = [arguments[0].clone(), arguments[1].clone(), log_odds.clone()];
        let slope = |index: usize| LN_BETA_CDF_SLOPES[index].apply(point.clone());
        match index {
            2 => 1.0 / (&arguments[2] * slope(2)),
            _ => -slope(index) / slope(2),
        }
    },
};

impl Expr {
    /// P(`self`, `x`): the cdf at `x` of a gamma variable with this shape and rate 1.
    pub fn gamma_p(&self, x: impl Into<Self>) -> Self {
        self.ln_gamma_tail(Lower, x).exp()
    }

    /// 1 - [`gamma_p`](Self::gamma_p), accurate in the tail.
    pub fn gamma_q(&self, x: impl Into<Self>) -> Self {
        self.ln_gamma_tail(Upper, x).exp()
    }

    /// Iₓ(`self`, `b`): the cdf at `x` of a beta variable with these shapes.
    pub fn inc_beta(&self, b: impl Into<Self>, x: impl Into<Self>) -> Self {
        self.ln_beta_tail(Lower, b, x.into().logit()).exp()
    }

    /// The x at which [`inc_beta`](Self::inc_beta) is `probability`.
    pub fn inv_inc_beta(&self, b: impl Into<Self>, probability: impl Into<Self>) -> Self {
        BETA_LOG_ODDS_QUANTILE
            .apply([self.clone(), b.into(), probability.into()])
            .inv_logit()
    }

    /// The log of a tail at `x` of a gamma variable with this shape and rate 1.
    pub(crate) fn ln_gamma_tail(&self, tail: Tail, x: impl Into<Self>) -> Self {
        LN_GAMMA_TAIL.apply([self.clone(), x.into(), (tail == Upper).into()])
    }

    /// The log of a tail of a beta variable with shapes `self` and `b`, at the point with these
    /// log odds.
    pub(crate) fn ln_beta_tail(&self, tail: Tail, b: impl Into<Self>, log_odds: Self) -> Self {
        match tail {
            Lower => LN_BETA_CDF.apply([self.clone(), b.into(), log_odds]),
            Upper => LN_BETA_CDF.apply([b.into(), self.clone(), -log_odds]),
        }
    }
}

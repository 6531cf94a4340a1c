//! Compositions of `exp` and `ln` that lose their digits when written plainly.

use libm::{exp, expm1, log, log1p};
use std::f64::consts::LN_2;

/// The polynomial with these coefficients, constant term first.
pub(super) fn polynomial(x: f64, coefficients: &[f64]) -> f64 {
    coefficients.iter().rfold(0.0, |sum, c| sum * x + c)
}

/// ln(1 + eˣ).
pub fn ln_1p_exp(x: f64) -> f64 {
    x.max(0.0) + log1p(exp(-x.abs()))
}

/// ln(1 − eˣ), for x ≤ 0.
pub fn ln_1m_exp(x: f64) -> f64 {
    if x > -LN_2 {
        log(-expm1(x))
    } else {
        log1p(-exp(x))
    }
}

/// ln(eᵃ + eᵇ).
pub fn ln_add_exp(a: f64, b: f64) -> f64 {
    if a == b {
        return a + LN_2;
    }
    a.max(b) + log1p(exp(-(a - b).abs()))
}

/// 1 / (1 + e⁻ˣ).
pub fn inv_logit(x: f64) -> f64 {
    let small = exp(-x.abs());
    (if x < 0.0 { small } else { 1.0 }) / (1.0 + small)
}

/// ln(p / (1 − p)).
pub fn logit(p: f64) -> f64 {
    if p < 0.25 {
        log(p / (1.0 - p))
    } else {
        log1p((2.0 * p - 1.0) / (1.0 - p))
    }
}

/// The largest argument at which [`atanh_minus_x`] has full precision.
const ATANH_SERIES_LIMIT: f64 = 0.15;

/// atanh(x) − x by its series.
fn atanh_minus_x(x: f64) -> f64 {
    const ODD_RECIPROCALS: [f64; 10] = [
        1.0 / 3.0,
        1.0 / 5.0,
        1.0 / 7.0,
        1.0 / 9.0,
        1.0 / 11.0,
        1.0 / 13.0,
        1.0 / 15.0,
        1.0 / 17.0,
        1.0 / 19.0,
        1.0 / 21.0,
    ];
    x * x * x * polynomial(x * x, &ODD_RECIPROCALS)
}

/// ln(1 + x) − x.
pub(super) fn ln_1p_minus_x(x: f64) -> f64 {
    let ratio = x / (2.0 + x);
    if ratio.abs() < ATANH_SERIES_LIMIT {
        2.0 * atanh_minus_x(ratio) - x * ratio
    } else {
        log1p(x) - x
    }
}

/// eˣ − 1 − x.
pub(super) fn exp_m1_minus_x(x: f64) -> f64 {
    if x.abs() < 1.0 {
        -ln_1p_minus_x(expm1(x))
    } else {
        expm1(x) - x
    }
}

/// ln(a / b) for non-negative numbers, also when they are close or their ratio is out of range.
pub(super) fn ln_ratio(a: f64, b: f64) -> f64 {
    let ratio = a / b;
    if (0.5..2.0).contains(&ratio) {
        log1p((a - b) / b)
    } else if ratio.is_normal() {
        log(ratio)
    } else {
        log(a) - log(b)
    }
}

/// `count` ln(`count` / `mean`) + `mean` − `count`: half a Poisson deviance.
///
/// This is the exponent of the saddle-point form of the Poisson, binomial, gamma and beta
/// densities, which keeps its digits at counts where their log gammas cancel.
pub fn deviance(count: f64, mean: f64) -> f64 {
    if !(count >= 0.0 && mean >= 0.0) {
        return f64::NAN;
    }
    if count == 0.0 || mean == f64::INFINITY {
        return mean;
    }
    let gap = count - mean;
    let ratio = 0.5 * gap / (0.5 * count + 0.5 * mean);
    if ratio.abs() < ATANH_SERIES_LIMIT {
        gap * ratio + 2.0 * atanh_minus_x(ratio) * count
    } else {
        count * ln_ratio(count, mean) - gap
    }
}

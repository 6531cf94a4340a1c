//! Owen's T function and the skew normal distribution function.

use super::LN_SQRT_2PI;
use super::elementary::ln_1m_exp;
use super::normal::{ln_mills_ratio, ln_normal_cdf, mills_ratio, normal_cdf};
use super::quadrature::{integrate, reach};
use libm::{erf, exp, log, log1p};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, LN_2, TAU};

/// Owen's T(h, a) = ∫₀ᵃ exp(−h² (1 + x²) / 2) / (2π (1 + x²)) dx.
pub fn owens_t(h: f64, a: f64) -> f64 {
    if h.is_nan() || a.is_nan() {
        return f64::NAN;
    }
    let h = h.abs();
    if h == f64::INFINITY {
        return 0.0;
    }
    if a < 0.0 {
        return -owens_t(h, -a);
    }
    if a > 1.0 {
        let far = if h == 0.0 { 0.0 } else { a * h };
        let (near_tail, far_tail) = (normal_cdf(-h), normal_cdf(-far));
        return 0.5 * (near_tail + far_tail) - near_tail * far_tail - owens_t(far, 1.0 / a);
    }
    let [area] = integrate(a.min(reach(0.0, h * h)), |x| {
        [exp(-0.5 * (h * x) * (h * x)) / (1.0 + x * x)]
    });
    exp(-0.5 * h * h) * area / TAU
}

/// The log cdf at z of the skew normal law with density 2 φ(z) Φ(`slant` z). The upper tail is the
/// lower tail with both arguments negated.
///
/// The textbook form Φ(z) − 2 T(z, `slant`) cancels to nothing in the light tail, so that tail is
/// integrated and the other cases are reflected onto it.
pub fn ln_skew_normal_cdf(z: f64, slant: f64) -> f64 {
    if z.is_nan() || !slant.is_finite() {
        return f64::NAN;
    }
    if z > 0.0 {
        let ln_upper = ln_skew_normal_cdf(-z, -slant);
        if ln_upper < -LN_2 {
            return ln_1m_exp(ln_upper);
        }
        return log(erf(z * FRAC_1_SQRT_2) + exp(ln_skew_normal_cdf(-z, slant)));
    }
    let ln_folded = LN_2 + ln_normal_cdf(z);
    if ln_folded == f64::NEG_INFINITY {
        return ln_folded;
    }
    if slant >= 0.0 {
        return ln_light_tail(-z, slant);
    }
    // Near z = 0 the doubled tail is 1 − erf, whose log keeps its digits.
    let ln_folded = if z > -1.0 {
        log1p(erf(z * FRAC_1_SQRT_2))
    } else {
        ln_folded
    };
    ln_folded + ln_1m_exp((ln_light_tail(-z, -slant) - ln_folded).min(-LN_2))
}

/// ln ∫ 2 φ(t) Φ(−`slant` t) dt from `distance` up, for non-negative arguments.
fn ln_light_tail(distance: f64, slant: f64) -> f64 {
    let start = slant * distance;
    let ln_height = LN_2 - LN_SQRT_2PI - 0.5 * distance * distance + ln_normal_cdf(-start);
    if ln_height == f64::NEG_INFINITY {
        return ln_height;
    }
    // The curvature of −ln Φ(−t) is at least 2/π for t ≥ 0.
    let length = reach(
        distance + slant / mills_ratio(start),
        1.0 + FRAC_2_PI * slant * slant,
    );
    let ln_mills_at_start = ln_mills_ratio(start);
    let [area] = integrate(length, |s| {
        let squares = (1.0 + slant * slant) * s * (distance + 0.5 * s);
        [exp(ln_mills_ratio(start + slant * s)
            - ln_mills_at_start
            - squares)]
    });
    ln_height + log(area)
}

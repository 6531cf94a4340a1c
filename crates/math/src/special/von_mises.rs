//! The von Mises distribution function.

use super::bessel::{bessel_i_ratio, ln_bessel_i_scaled};
use super::dual::Dual;
use super::quadrature::{NEGLIGIBLE_DROP, integrate};
use libm::{asin, exp, log, sin, sqrt};
use std::f64::consts::{PI, TAU};

/// The log cdf at `angle` of the von Mises law centred at 0 on [−π, π]. The upper tail is the lower
/// tail at the negated angle.
pub fn ln_von_mises_cdf(angle: f64, concentration: f64) -> f64 {
    ln_cdf::<0>(angle, concentration).value
}

/// The derivative of [`ln_von_mises_cdf`] in the concentration.
pub fn ln_von_mises_cdf_concentration_slope(angle: f64, concentration: f64) -> f64 {
    ln_cdf::<1>(angle, concentration).slopes[0]
}

fn ln_cdf<const N: usize>(angle: f64, concentration: f64) -> Dual<N> {
    if angle.is_nan() || !(concentration >= 0.0 && concentration.is_finite()) {
        return Dual::undefined();
    }
    if angle > 0.0 {
        return ln_cdf(-angle, concentration).complement();
    }
    if angle <= -PI {
        return Dual::constant(f64::NEG_INFINITY);
    }
    // With the haversine h(t) = sin²(t / 2), the density is proportional to exp(−2κ h(t)).
    let start = -angle;
    let haversine = sin(0.5 * start) * sin(0.5 * start);
    let last_haversine = haversine + 0.5 * NEGLIGIBLE_DROP / concentration;
    let length = 2.0 * asin(sqrt(last_haversine.min(1.0))) - start;
    let [area, moment] = integrate(length, |s| {
        let rise = 2.0 * sin(start + 0.5 * s) * sin(0.5 * s);
        let height = exp(-concentration * rise);
        [height, height * rise]
    });
    let ln_height = -2.0 * concentration * haversine - ln_bessel_i_scaled(0.0, concentration);
    Dual::new(ln_height + log(area / TAU), |_| {
        1.0 - bessel_i_ratio(0.0, concentration) - 2.0 * haversine - moment / area
    })
}

//! Logs of the modified Bessel functions.

use super::LN_SQRT_2PI;
use super::elementary::polynomial;
use super::gamma::ln_gamma_1p;
use libm::{asinh, exp, expm1, hypot, log, log1p, sinh, sqrt};
use std::f64::consts::LN_2;

/// From here up, the terms of Hankel's expansion fall below rounding before they grow again.
const HANKEL_FROM: f64 = 25.0;

/// From this order up, five terms of Debye's expansion give full precision. Below it, and short of
/// Hankel's range, the power series needs a few thousand terms at most.
const DEBYE_FROM: f64 = 150.0;

/// ln Iᵥ(x), for order v ≥ 0 and x ≥ 0.
pub fn ln_bessel_i(order: f64, x: f64) -> f64 {
    if order >= 0.0 && (0.0..HANKEL_FROM).contains(&x) {
        power_series(order, x)
    } else if x == f64::INFINITY {
        x
    } else {
        ln_bessel_i_scaled(order, x) + x
    }
}

/// ln Iᵥ(x) − x, for order v ≥ 0 and x ≥ 0.
pub fn ln_bessel_i_scaled(order: f64, x: f64) -> f64 {
    if !(order >= 0.0 && x >= 0.0) {
        f64::NAN
    } else if is_in_hankel_range(order, x) {
        ln_hankel_sum(order, x) - 0.5 * log(x) - LN_SQRT_2PI
    } else if order >= DEBYE_FROM && x >= HANKEL_FROM {
        debye_expansion(order, x)
    } else {
        power_series(order, x) - x
    }
}

/// Iᵥ₊₁(x) / Iᵥ(x). The slope of ln Iᵥ(x) is this plus v / x.
pub fn bessel_i_ratio(order: f64, x: f64) -> f64 {
    if is_in_hankel_range(order + 1.0, x) {
        return exp(ln_hankel_sum(order + 1.0, x) - ln_hankel_sum(order, x));
    }
    if !(order >= 0.0 && x < HANKEL_FROM) {
        return exp(ln_bessel_i_scaled(order + 1.0, x) - ln_bessel_i_scaled(order, x));
    }
    // The backward recurrence forgets its start within this many steps.
    let steps = 12 + (1.5 * x) as u32;
    (1..=steps).rfold(0.0, |ratio, k| {
        x / (2.0 * (order + f64::from(k)) + x * ratio)
    })
}

fn is_in_hankel_range(order: f64, x: f64) -> bool {
    x >= HANKEL_FROM.max(0.5 * order * order)
}

fn power_series(order: f64, x: f64) -> f64 {
    const RESCALE_AT: f64 = 1e200;
    let (mut term, mut sum, mut ln_scale, mut k) = (1.0, 0.0, 0.0, 1.0);
    while term > 0.25 * f64::EPSILON * sum {
        term *= 0.25 * x * x / (k * (order + k));
        sum += term;
        k += 1.0;
        if sum > RESCALE_AT {
            ln_scale += log(RESCALE_AT);
            (term, sum) = (term / RESCALE_AT, sum / RESCALE_AT);
        }
    }
    let ln_sum = if ln_scale == 0.0 {
        log1p(sum)
    } else {
        ln_scale + log(sum)
    };
    if order == 0.0 {
        ln_sum
    } else {
        order * log(0.5 * x) - ln_gamma_1p(order) + ln_sum
    }
}

fn ln_hankel_sum(order: f64, x: f64) -> f64 {
    let (mut term, mut sum, mut k) = (1.0_f64, 0.0, 1.0);
    while term.abs() > 0.01 * f64::EPSILON {
        term *= (k - 0.5 - order) / x * (k - 0.5 + order) / (2.0 * k);
        sum += term;
        k += 1.0;
    }
    log1p(sum)
}

/// ln Iᵥ(x) − x, uniformly in x for a large order.
fn debye_expansion(order: f64, x: f64) -> f64 {
    let radius = hypot(order, x);
    let p2 = (order / radius) * (order / radius);
    let terms = [
        0.0,
        polynomial(p2, &[3.0, -5.0]) / 24.0,
        polynomial(p2, &[81.0, -462.0, 385.0]) / 1152.0,
        polynomial(p2, &[30_375.0, -369_603.0, 765_765.0, -425_425.0]) / 414_720.0,
        polynomial(
            p2,
            &[
                4_465_125.0,
                -94_121_676.0,
                349_922_430.0,
                -446_185_740.0,
                185_910_725.0,
            ],
        ) / 39_813_120.0,
    ];
    order * (order / (radius + x) - asinh(order / x)) - 0.5 * log(radius) - LN_SQRT_2PI
        + log1p(polynomial(1.0 / radius, &terms))
}

/// ln Kᵥ(x), for x ≥ 0.
///
/// Kᵥ(x) is half the integral of exp(vt − x cosh t) over the line. The integrand dies doubly
/// exponentially, so the trapezoid rule about its peak converges geometrically.
pub fn ln_bessel_k(order: f64, x: f64) -> f64 {
    /// Enough nodes each way for the flattest integrand, at the least positive x.
    const MAX_NODES: u32 = 10_000;
    if !(x >= 0.0 && order.is_finite()) {
        return f64::NAN;
    }
    if x == 0.0 || x == f64::INFINITY {
        return -log(x);
    }
    let order = order.abs();
    let curvature = hypot(order, x);
    let step = 0.5 / sqrt(curvature + 8.0);
    // The weight of e⁻ᵗ about the peak; that of eᵗ is larger by the order.
    let falling = 0.5 * x * (x / (curvature + order));
    let mut sum = 1.0;
    for direction in [-step, step] {
        for t in (1..MAX_NODES).map(|k| direction * f64::from(k)) {
            let half_sine = sinh(0.5 * t);
            let height = exp(-4.0 * falling * half_sine * half_sine - order * (expm1(t) - t));
            if !(height > 0.1 * f64::EPSILON * sum) {
                break;
            }
            sum += height;
        }
    }
    order * asinh(order / x) - curvature + log(step * sum) - LN_2
}

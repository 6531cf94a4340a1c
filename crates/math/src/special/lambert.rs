//! The two real branches of Lambert's W function, the inverse of w eʷ.

use super::elementary::ln_1p_minus_x;
use libm::{exp, log, log1p, sqrt};
use std::f64::consts::E;

/// 1 / e as a rounded value and its rounding error. The branches meet at x = −1 / e.
const INVERSE_E: (f64, f64) = (0.367_879_441_171_442_33, -1.242_875_367_278_836_3e-17);

/// Below this x, both branches are solved for their distance from −1.
const NEAR_BRANCH_POINT: f64 = -0.3;

/// Every start is within about 25%, and each step doubles the digits.
const NEWTON_STEPS: u32 = 6;

/// W₀(x), the branch with W ≥ −1, for x ≥ −1 / e.
pub fn lambert_w0(x: f64) -> f64 {
    if x < NEAR_BRANCH_POINT {
        near_branch_point(x, 1.0)
    } else if x == f64::INFINITY {
        x
    } else if x < E {
        (0..NEWTON_STEPS).fold(log1p(x), |w, _| w - (w - x * exp(-w)) / (1.0 + w))
    } else {
        solve_in_logs(log(x))
    }
}

/// W₋₁(x), the branch with W ≤ −1, for −1 / e ≤ x ≤ 0.
pub fn lambert_wm1(x: f64) -> f64 {
    if x < NEAR_BRANCH_POINT {
        near_branch_point(x, -1.0)
    } else if x == 0.0 {
        f64::NEG_INFINITY
    } else {
        solve_in_logs(log(-x))
    }
}

/// Solves w + ln |w| = `ln_x` for |w| ≥ 1.
fn solve_in_logs(ln_x: f64) -> f64 {
    let start = ln_x - log(ln_x.abs());
    (0..NEWTON_STEPS).fold(start, |w, _| w - (w - ln_x + log(w.abs())) * w / (1.0 + w))
}

/// Solves ln(1 − d) + d = ln(−e x) for d = w + 1, whose sign is `side`.
fn near_branch_point(x: f64, side: f64) -> f64 {
    if x == -INVERSE_E.0 {
        return -1.0;
    }
    let target = log1p(-E * ((x + INVERSE_E.0) + INVERSE_E.1));
    let first_order = side * sqrt(-2.0 * target);
    let start = first_order * (1.0 - first_order / 3.0);
    (0..NEWTON_STEPS).fold(start, |d, _| {
        d + (ln_1p_minus_x(-d) - target) * (1.0 - d) / d
    }) - 1.0
}

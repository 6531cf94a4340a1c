//! The log beta function and log binomial coefficients.

use super::LN_SQRT_2PI;
use super::gamma::{ASYMPTOTIC_FROM, ln_gamma, ln_gamma_1p, ln_rising, stirling_remainder};
use libm::{log, log1p};

/// ln B(a, b) = ln Γ(a) + ln Γ(b) − ln Γ(a + b), for a, b ≥ 0.
pub fn ln_beta(a: f64, b: f64) -> f64 {
    if !(a >= 0.0 && b >= 0.0) {
        return f64::NAN;
    }
    let (small, large) = (a.min(b), a.max(b));
    if small == 0.0 {
        return f64::INFINITY;
    }
    if large == f64::INFINITY {
        return f64::NEG_INFINITY;
    }
    if small < ASYMPTOTIC_FROM {
        return ln_gamma(small) - ln_rising(large, small);
    }
    let ratio = small / large;
    let remainders = stirling_remainder(a) + stirling_remainder(b) - stirling_remainder(a + b);
    (small - 0.5) * log(ratio / (1.0 + ratio)) - large * log1p(ratio) - 0.5 * log(large)
        + (LN_SQRT_2PI + remainders)
}

/// ln C(n, k) = ln Γ(n + 1) − ln Γ(k + 1) − ln Γ(n − k + 1), for real n ≥ −1 and −1 ≤ k ≤ n + 1.
pub fn ln_choose(n: f64, k: f64) -> f64 {
    if !(n >= -1.0 && k >= -1.0 && n - k >= -1.0) {
        return f64::NAN;
    }
    let (small, large) = (k.min(n - k), k.max(n - k));
    if small == 0.0 {
        0.0
    } else if small < ASYMPTOTIC_FROM {
        ln_rising(large + 1.0, small) - ln_gamma_1p(small)
    } else {
        -log1p(n) - ln_beta(small + 1.0, large + 1.0)
    }
}

//! Derivatives of the log gamma function.

use super::elementary::polynomial;
use super::gamma::ASYMPTOTIC_FROM;
use libm::{log, log1p, round, sin};
use std::f64::consts::PI;

/// B₂ₖ / (2k), the coefficients of the digamma function's asymptotic series.
pub(crate) const DIGAMMA: [f64; 8] = [
    1.0 / 12.0,
    -1.0 / 120.0,
    1.0 / 252.0,
    -1.0 / 240.0,
    1.0 / 132.0,
    -691.0 / 32_760.0,
    1.0 / 12.0,
    -3617.0 / 8160.0,
];

/// The Bernoulli numbers B₂ₖ, the coefficients of the trigamma function's asymptotic series.
const BERNOULLI: [f64; 8] = [
    1.0 / 6.0,
    -1.0 / 30.0,
    1.0 / 42.0,
    -1.0 / 30.0,
    5.0 / 66.0,
    -691.0 / 2730.0,
    7.0 / 6.0,
    -3617.0 / 510.0,
];

/// The positive zero of the digamma function, as a rounded value and its rounding error.
const DIGAMMA_ZERO: (f64, f64) = (1.461_632_144_968_362_2, 9.549_995_429_965_697e-17);

/// The sine and cosine of πx, up to a common sign.
fn half_turns(x: f64) -> (f64, f64) {
    let fraction = x - round(x);
    (sin(PI * fraction), sin(PI * (0.5 - fraction.abs())))
}

/// ψ(x), the derivative of ln Γ(x). NaN at its poles.
pub fn digamma(x: f64) -> f64 {
    if x >= ASYMPTOTIC_FROM {
        return log(x) - 0.5 / x + stirling_remainder_slope(x);
    }
    if x >= 1.0 {
        if x < 2.0 {
            return digamma_difference(DIGAMMA_ZERO.0, (x - DIGAMMA_ZERO.0) - DIGAMMA_ZERO.1);
        }
        // The sum of 1 / (x + k) is kept as one fraction, to divide once.
        let (mut x, mut numerator, mut denominator) = (x, 0.0, 1.0);
        while x < ASYMPTOTIC_FROM {
            numerator = numerator * x + denominator;
            denominator *= x;
            x += 1.0;
        }
        return digamma(x) - numerator / denominator;
    }
    if x > 0.0 {
        return digamma(x + 1.0) - 1.0 / x;
    }
    let (sine, cosine) = half_turns(x);
    if !(sine.abs() > 0.0) {
        return f64::NAN;
    }
    digamma(1.0 - x) - PI * cosine / sine
}

/// ψ(x) − ln x + 1 / (2x), the derivative of [`stirling_remainder`](super::stirling_remainder).
pub(super) fn stirling_remainder_slope(x: f64) -> f64 {
    if x >= ASYMPTOTIC_FROM {
        let inverse_square = 1.0 / (x * x);
        -inverse_square * polynomial(inverse_square, &DIGAMMA)
    } else {
        digamma(x) - log(x) + 0.5 / x
    }
}

/// ψ(x + n) − ψ(x), also when n is tiny beside x.
pub fn digamma_difference(x: f64, n: f64) -> f64 {
    if !(x > 0.0 && x + n > 0.0 && n.is_finite()) {
        return digamma(x + n) - digamma(x);
    }
    let (mut x, mut climbed) = (x, 0.0);
    while x.min(x + n) < ASYMPTOTIC_FROM {
        if x >= 4.0 * ASYMPTOTIC_FROM {
            // The two arguments are far apart, so nothing cancels.
            return climbed + digamma(x + n) - digamma(x);
        }
        climbed += n / (x + n) / x;
        x += 1.0;
    }
    let (near, far) = (1.0 / x, 1.0 / (x + n));
    // `quotient` runs through (nearᵏ − farᵏ) / (near − far) for even k, a sum of positive terms.
    let (mut quotient, mut power, mut sum) = (near + far, far * far, 0.5);
    for coefficient in DIGAMMA {
        sum += coefficient * quotient;
        quotient = near * near * quotient + power * (near + far);
        power *= far * far;
    }
    let ln_ratio = if n > -0.5 * x {
        log1p(n / x)
    } else {
        log((x + n) / x)
    };
    climbed + ln_ratio + (n * far) * near * sum
}

/// ψ′(x), the second derivative of ln Γ(x). Infinite at its poles.
pub fn trigamma(x: f64) -> f64 {
    if x <= 0.0 {
        let cosecant = PI / half_turns(x).0;
        return cosecant * cosecant - trigamma(1.0 - x);
    }
    let (mut x, mut climbed) = (x, 0.0);
    while x < ASYMPTOTIC_FROM {
        climbed += 1.0 / (x * x);
        x += 1.0;
    }
    let inverse = 1.0 / x;
    let series = polynomial(inverse * inverse, &BERNOULLI);
    climbed + inverse * (1.0 + inverse * (0.5 + inverse * series))
}

/// ψ″(x), the third derivative of ln Γ(x).
pub fn tetragamma(x: f64) -> f64 {
    if x <= 0.0 {
        let (sine, cosine) = half_turns(x);
        let cosecant = PI / sine;
        return tetragamma(1.0 - x) - 2.0 * cosine * cosecant * cosecant * cosecant;
    }
    let (mut x, mut climbed) = (x, 0.0);
    while x < ASYMPTOTIC_FROM {
        climbed += 2.0 / (x * x * x);
        x += 1.0;
    }
    let inverse = 1.0 / x;
    let coefficients: [f64; 8] = std::array::from_fn(|k| (2 * k + 3) as f64 * BERNOULLI[k]);
    let series = polynomial(inverse * inverse, &coefficients);
    -climbed - inverse * inverse * (1.0 + inverse * (1.0 + inverse * series))
}

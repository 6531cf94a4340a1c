//! The log gamma function, and its differences without cancellation.

use super::LN_SQRT_2PI;
use super::elementary::{deviance, ln_1p_minus_x, ln_ratio, polynomial};
use super::polygamma::{digamma, stirling_remainder_slope};
use libm::{log, log1p};

/// From here up, eight terms of Stirling's series and of its derivatives give full precision.
pub(crate) const ASYMPTOTIC_FROM: f64 = 10.0;

/// B₂ₖ / (2k (2k − 1)), the coefficients of Stirling's series.
pub(crate) const STIRLING: [f64; 8] = [
    1.0 / 12.0,
    -1.0 / 360.0,
    1.0 / 1260.0,
    -1.0 / 1680.0,
    1.0 / 1188.0,
    -691.0 / 360_360.0,
    1.0 / 156.0,
    -3617.0 / 122_400.0,
];

/// ln |Γ(x)|.
pub fn ln_gamma(x: f64) -> f64 {
    libm::lgamma_r(x).0
}

/// ln Γ(1 + x), also where 1 + x rounds.
pub(super) fn ln_gamma_1p(x: f64) -> f64 {
    let rounded = 1.0 + x;
    let lost = x - (rounded - 1.0);
    if lost == 0.0 || !(x.abs() < 2.0) {
        return ln_gamma(rounded);
    }
    ln_gamma(rounded) + lost * digamma(rounded)
}

/// ln Γ(x) − ((x − ½) ln x − x + ln √(2π)), for x > 0. It tends to 1 / (12x).
///
/// Below 10 the error is absolute, a few units of 1e-15.
pub(super) fn stirling_remainder(x: f64) -> f64 {
    if x >= ASYMPTOTIC_FROM {
        let inverse = 1.0 / x;
        inverse * polynomial(inverse * inverse, &STIRLING)
    } else {
        ln_gamma(x) - (x - 0.5) * log(x) + x - LN_SQRT_2PI
    }
}

/// The Poisson log probability ln(`mean`^`count` e^−`mean` / Γ(`count` + 1)), for any real count ≥ 0.
pub fn ln_poisson(count: f64, mean: f64) -> f64 {
    if count >= ASYMPTOTIC_FROM {
        -deviance(count, mean) - stirling_remainder(count) - 0.5 * log(count) - LN_SQRT_2PI
    } else if count == 0.0 || mean == f64::INFINITY {
        -mean
    } else {
        count * log(mean) - mean - ln_gamma_1p(count)
    }
}

/// ln `mean` − ψ(`count` + 1), the derivative of [`ln_poisson`] in the count.
pub fn ln_poisson_count_slope(count: f64, mean: f64) -> f64 {
    if count >= ASYMPTOTIC_FROM {
        ln_ratio(mean, count) - 0.5 / count - stirling_remainder_slope(count)
    } else {
        log(mean) - digamma(count + 1.0)
    }
}

/// δ(x + n) − δ(x) for Stirling's remainder δ, with x and x + n in the asymptotic range.
fn stirling_remainder_difference(x: f64, n: f64) -> f64 {
    let (near, far) = (1.0 / x, 1.0 / (x + n));
    // `quotient` runs through (nearᵏ − farᵏ) / (near − far) for odd k, a sum of positive terms.
    let (mut quotient, mut power, mut sum) = (1.0, far, 0.0);
    for coefficient in STIRLING {
        sum += coefficient * quotient;
        quotient = near * near * quotient + power * (near + far);
        power *= far * far;
    }
    -(n * far) * near * sum
}

/// ln Γ(x + n) − ln Γ(x): the log of the rising factorial, for x > 0 and x + n > 0.
pub fn ln_rising(x: f64, n: f64) -> f64 {
    if !(x > 0.0 && x + n > 0.0) {
        return ln_gamma(x + n) - ln_gamma(x);
    }
    let least = x.min(x + n);
    if least >= ASYMPTOTIC_FROM {
        return ln_rising_excess(x, n) + n * log(x);
    }
    if n.abs() >= 0.5 * x.min(1.0) {
        return ln_gamma(x + n) - ln_gamma(x);
    }
    // A short step: climb to the asymptotic range, gathering ∏(1 + n / (x + k)) − 1.
    let (mut x, mut growth) = (x, 0.0);
    while x < ASYMPTOTIC_FROM + 0.5 {
        growth += n / x * (1.0 + growth);
        x += 1.0;
    }
    ln_rising_excess(x, n) + n * log(x) - log1p(growth)
}

/// ln Γ(x + n) − ln Γ(x) − n ln x, which tends to n (n − 1) / (2x) as x grows.
///
/// Densities that have a limit as a shape grows, such as the negative binomial and Student's t,
/// approach it smoothly when written with this.
pub fn ln_rising_excess(x: f64, n: f64) -> f64 {
    if x == f64::INFINITY || n == 0.0 || n == 1.0 {
        return if x > 0.0 && n.is_finite() {
            0.0
        } else {
            f64::NAN
        };
    }
    if !(x >= ASYMPTOTIC_FROM && x + n >= ASYMPTOTIC_FROM) {
        return ln_rising(x, n) - n * log(x);
    }
    let step = n / x;
    let leading = if step.abs() < 1.0 {
        x * ln_1p_minus_x(step) + (n - 0.5) * log1p(step)
    } else {
        (x + n - 0.5) * log1p(step) - n
    };
    leading + stirling_remainder_difference(x, n)
}

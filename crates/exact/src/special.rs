//! The incomplete beta and gamma functions, in forms that keep their digits at large shapes.
//!
//! Those of `statrs` subtract log-gamma functions, and its beta stops after 140 terms.

use std::f64::consts::TAU;

use statrs::function::gamma::ln_gamma;

/// From here on, five terms of Stirling's series are exact to rounding.
const STIRLING_FROM: f64 = 15.0;
/// The largest shapes need about a tenth of this many terms.
const MAX_TERMS: u32 = 100_000_000;

/// ln Γ(x) less Stirling's approximation to it.
fn stirling_error(x: f64) -> f64 {
    if x < STIRLING_FROM {
        return ln_gamma(x) - ((x - 0.5) * x.ln() - x + 0.5 * TAU.ln());
    }
    let terms = [
        1.0 / 1188.0,
        -1.0 / 1680.0,
        1.0 / 1260.0,
        -1.0 / 360.0,
        1.0 / 12.0,
    ];
    terms.iter().fold(0.0, |sum, term| sum / (x * x) + term) / x
}

/// `count ln(count / expected) + expected - count`, whose terms nearly cancel (Loader 2000).
fn deviance(count: f64, expected: f64) -> f64 {
    let excess = (expected - count) / count;
    if excess.abs() < 0.5 {
        count * (excess - excess.ln_1p())
    } else {
        count * (count.ln() - expected.ln()) + expected - count
    }
}

/// ln of x^a y^b / B(a, b), where y is 1 - x.
pub(crate) fn ln_beta_kernel(a: f64, b: f64, x: f64, y: f64) -> f64 {
    let total = a + b;
    let stirling = stirling_error(total) - stirling_error(a) - stirling_error(b);
    0.5 * (a / total * b / TAU).ln() + stirling - deviance(a, total * x) - deviance(b, total * y)
}

/// ln of x^a e^-x / Γ(a).
pub(crate) fn ln_gamma_kernel(a: f64, x: f64) -> f64 {
    0.5 * (a / TAU).ln() - stirling_error(a) - deviance(a, x)
}

/// The Beta(a, b) probabilities below and above x, where y is 1 - x (DiDonato and Morris 1992).
pub(crate) fn beta_tails(a: f64, b: f64, x: f64, y: f64) -> [f64; 2] {
    let lower_tail = |a: f64, b: f64, x: f64, y: f64| {
        let offset = a * y - b * x + 1.0;
        let fraction = continued_fraction(a * offset / (a + 1.0), |m| {
            let odd = a + (2.0 * m - 1.0);
            let shared = m * (b - m) * x / odd;
            let numerator = (a + (m - 1.0)) * (a + b + (m - 1.0)) * shared * x / odd;
            (
                numerator,
                m + shared + (a + m) * (offset + m * (1.0 + y)) / (odd + 2.0),
            )
        });
        (ln_beta_kernel(a, b, x, y).exp() / fraction).clamp(0.0, 1.0)
    };
    if x <= 0.0 || y <= 0.0 {
        if x <= 0.0 { [0.0, 1.0] } else { [1.0, 0.0] }
    } else if x * (b + 1.0) < y * (a + 1.0) {
        let below = lower_tail(a, b, x, y);
        [below, 1.0 - below]
    } else {
        let above = lower_tail(b, a, y, x);
        [1.0 - above, above]
    }
}

/// The Gamma(a, 1) probabilities below and above x.
pub(crate) fn gamma_tails(a: f64, x: f64) -> [f64; 2] {
    if x <= 0.0 || x == f64::INFINITY {
        return if x <= 0.0 { [0.0, 1.0] } else { [1.0, 0.0] };
    }
    let kernel = ln_gamma_kernel(a, x).exp();
    if x < a + 1.0 {
        let (mut term, mut sum, mut divisor) = (1.0, 1.0, a);
        while term > 0.01 * f64::EPSILON * sum {
            divisor += 1.0;
            term *= x / divisor;
            sum += term;
        }
        let below = (kernel * sum / a).clamp(0.0, 1.0);
        return [below, 1.0 - below];
    }
    let first = x - a + 1.0;
    let above = kernel / continued_fraction(first, |m| (m * (a - m), first + 2.0 * m));
    [1.0 - above, above]
}

/// `first + a1 / (b1 + a2 / (b2 + ...))` by Lentz's method, where `term(m)` is `(am, bm)`.
fn continued_fraction(first: f64, term: impl Fn(f64) -> (f64, f64)) -> f64 {
    let (mut value, mut upper, mut lower) = (first, first, 0.0);
    for m in 1..MAX_TERMS {
        let (numerator, denominator) = term(f64::from(m));
        upper = denominator + numerator / upper;
        lower = 1.0 / (denominator + numerator * lower);
        value *= upper * lower;
        if !((upper * lower - 1.0).abs() > 2.0 * f64::EPSILON) {
            return value;
        }
    }
    f64::NAN
}

/// The least number in `low..=high` at which `is_reached` holds, or `high`. It halves the count of
/// floating-point numbers between the ends, so it takes 64 steps at any scale.
pub(crate) fn bisect([low, high]: [f64; 2], is_reached: impl Fn(f64) -> bool) -> f64 {
    // Maps the bits of floats to integers in the same order, and back.
    let flip = |bits: i64| if bits < 0 { bits ^ i64::MAX } else { bits };
    let number = |rank: i64| f64::from_bits(flip(rank) as u64);
    let (mut low, mut high) = (flip(low.to_bits() as i64) - 1, flip(high.to_bits() as i64));
    while low.abs_diff(high) > 1 {
        let middle = low.midpoint(high);
        if is_reached(number(middle)) {
            high = middle;
        } else {
            low = middle;
        }
    }
    number(high)
}

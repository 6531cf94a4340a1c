//! The regularised incomplete beta function, computed as a log, with its derivatives and inverse.
//!
//! The point is given by its log odds ln(x / (1 − x)), which holds both x and 1 − x to full
//! precision. The upper tail is the lower tail with the shapes swapped and the log odds negated.

use super::LN_SQRT_2PI;
use super::beta::ln_beta;
use super::dual::{Dual, MAX_TERMS, continued_fraction};
use super::elementary::{deviance, exp_m1_minus_x, inv_logit, ln_1p_exp, logit};
use super::gamma::{ASYMPTOTIC_FROM, ln_gamma_1p, ln_rising, stirling_remainder};
use super::polygamma::{digamma, digamma_difference};
use super::quadrature::{LARGE_SHAPE, integrate, reach};
use libm::{exp, log, log1p};

/// Newton's method gains a factor e a step at worst, so this spans every probability.
const MAX_NEWTON_STEPS: u32 = 1000;

/// Iₓ(a, b): the cdf of a beta variable.
pub fn inc_beta(a: f64, b: f64, x: f64) -> f64 {
    exp(ln_beta_cdf(a, b, logit(x)))
}

/// The x at which Iₓ(a, b) = `probability`.
pub fn inv_inc_beta(a: f64, b: f64, probability: f64) -> f64 {
    inv_logit(beta_log_odds_quantile(a, b, probability))
}

/// ln Iₓ(a, b) at the x with these log odds, for finite a, b > 0.
pub fn ln_beta_cdf(a: f64, b: f64, log_odds: f64) -> f64 {
    ln_cdf::<0>(a, b, log_odds).value
}

/// The derivatives of [`ln_beta_cdf`] in a and in b.
pub fn ln_beta_cdf_shape_slopes(a: f64, b: f64, log_odds: f64) -> [f64; 2] {
    ln_cdf::<2>(a, b, log_odds).slopes
}

/// The derivative of [`ln_beta_cdf`] in the log odds.
pub fn ln_beta_cdf_slope(a: f64, b: f64, log_odds: f64) -> f64 {
    if !is_valid(a, b, log_odds) {
        return f64::NAN;
    }
    if log_odds.is_infinite() {
        return if log_odds < 0.0 { a } else { 0.0 };
    }
    let point = Point::new(a, b, log_odds);
    if point.is_low() && a >= 1.0 {
        return exp(-point.ln_ratio::<0>().value);
    }
    exp(point.ln_density() - ln_beta_cdf(a, b, log_odds))
}

/// The log odds of the x at which Iₓ(a, b) = `probability`.
pub fn beta_log_odds_quantile(a: f64, b: f64, probability: f64) -> f64 {
    if !is_valid(a, b, logit(probability)) {
        return f64::NAN;
    }
    if probability > 0.5 {
        return -beta_log_odds_quantile(b, a, 1.0 - probability);
    }
    if probability == 0.0 {
        return f64::NEG_INFINITY;
    }
    // The log cdf is concave in the log odds, so after one step Newton's method climbs to the root.
    let target = log(probability);
    let mut log_odds = log(a) - log(b);
    for step in 0..MAX_NEWTON_STEPS {
        let next =
            log_odds + (target - ln_beta_cdf(a, b, log_odds)) / ln_beta_cdf_slope(a, b, log_odds);
        if step > 1 && !(next > log_odds) {
            break;
        }
        log_odds = next;
    }
    log_odds
}

fn is_valid(a: f64, b: f64, log_odds: f64) -> bool {
    a > 0.0 && b > 0.0 && (a + b).is_finite() && !log_odds.is_nan()
}

fn ln_cdf<const N: usize>(a: f64, b: f64, log_odds: f64) -> Dual<N> {
    if !is_valid(a, b, log_odds) {
        return Dual::undefined();
    }
    if log_odds.is_infinite() {
        return Dual::constant(log_odds.min(0.0));
    }
    let point = Point::new(a, b, log_odds);
    if point.is_low() {
        return point.ln_lower_tail();
    }
    let mut ln_cdf = Point::new(b, a, -log_odds).ln_lower_tail().complement();
    ln_cdf.slopes.reverse();
    ln_cdf
}

/// The two shapes, and a point x with y = 1 − x.
struct Point {
    a: f64,
    b: f64,
    log_odds: f64,
    x: f64,
    y: f64,
}

impl Point {
    fn new(a: f64, b: f64, log_odds: f64) -> Self {
        Self {
            a,
            b,
            log_odds,
            x: inv_logit(log_odds),
            y: inv_logit(-log_odds),
        }
    }

    fn ln_x(&self) -> f64 {
        -ln_1p_exp(-self.log_odds)
    }

    fn ln_y(&self) -> f64 {
        -ln_1p_exp(self.log_odds)
    }

    /// Whether the lower tail is the one whose expansions converge quickly.
    fn is_low(&self) -> bool {
        self.x * (self.b + 1.0) <= self.y * (self.a + 1.0)
    }

    /// ln(xᵃ yᵇ / B(a, b)), the log density of the log odds.
    fn ln_density(&self) -> f64 {
        let Self { a, b, x, y, .. } = *self;
        if a.min(b) < ASYMPTOTIC_FROM || x.min(y) < f64::MIN_POSITIVE {
            return a * self.ln_x() + b * self.ln_y() - ln_beta(a, b);
        }
        let total = a + b;
        let remainders = stirling_remainder(total) - stirling_remainder(a) - stirling_remainder(b);
        0.5 * log(a / total * b) - LN_SQRT_2PI + remainders
            - deviance(a, total * x)
            - deviance(b, total * y)
    }

    fn ln_lower_tail<const N: usize>(&self) -> Dual<N> {
        if self.a < 1.0 {
            return self.power_series();
        }
        let ln_density = Dual::new(self.ln_density(), |shape| match shape {
            0 => self.ln_x() + digamma_difference(self.a, self.b),
            _ => self.ln_y() + digamma_difference(self.b, self.a),
        });
        ln_density + self.ln_ratio()
    }

    /// The log of the lower tail over the density of the log odds.
    fn ln_ratio<const N: usize>(&self) -> Dual<N> {
        if self.a.min(self.b) >= LARGE_SHAPE {
            self.integrated_ratio()
        } else {
            self.fraction_ratio()
        }
    }

    /// ln I in terms that all vanish with a, so that 1 − I keeps its digits.
    fn power_series<const N: usize>(&self) -> Dual<N> {
        let (a, b) = (Dual::variable(self.a, 0), Dual::variable(self.b, 1));
        let (mut power, mut sum) = (Dual::constant(1.0), Dual::constant(0.0));
        for n in (1..MAX_TERMS).map(f64::from) {
            power = power * ((-b + n) * (self.x / n));
            let term = a * power / (a + n);
            sum = sum + term;
            if term.is_negligible_beside(sum) {
                break;
            }
        }
        let ln_scale =
            Dual::new(
                ln_rising(self.b, self.a) - ln_gamma_1p(self.a),
                |shape| match shape {
                    0 => digamma(self.a + self.b) - digamma(self.a + 1.0),
                    _ => digamma_difference(self.b, self.a),
                },
            );
        a * self.ln_x() + ln_scale + sum.ln_1p()
    }

    /// The even part of the classical continued fraction, whose terms are written with a y − b x
    /// and so do not cancel when one shape is huge.
    fn fraction_ratio<const N: usize>(&self) -> Dual<N> {
        let (a, b) = (Dual::variable(self.a, 0), Dual::variable(self.b, 1));
        let shortfall = a * self.y - b * self.x + 1.0;
        let fraction = continued_fraction(a / (a + 1.0) * shortfall, |m| {
            let width = a + (2.0 * m - 1.0);
            let shared = (b + -m) * (m * self.x) / width;
            let numerator = (a + (m - 1.0)) / width * ((a + b + (m - 1.0)) * self.x) * shared;
            let drift = (a + m) / (width + 2.0) * (shortfall + m * (1.0 + self.y));
            (numerator, shared + drift + m)
        });
        -fraction.ln()
    }

    /// Quadrature in the log odds, for two large shapes.
    fn integrated_ratio<const N: usize>(&self) -> Dual<N> {
        let Self { a, b, x, y, .. } = *self;
        let slope = a * y - b * x;
        let length = reach(slope.max(0.0), (a + b) * x * y);
        let [area, first, second] = integrate(length, |s| {
            // ln(y + x e⁻ˢ) + x s, from two terms that are both positive.
            let bend = log1p(y * exp_m1_minus_x(x * s) + x * exp_m1_minus_x(-y * s));
            let height = exp(-slope * s - (a + b) * bend);
            [
                height,
                height * (-y * s - bend) / length,
                height * (x * s - bend) / length,
            ]
        });
        Dual::new(log(area), |shape| length * ([first, second][shape] / area))
    }
}

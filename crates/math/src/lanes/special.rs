//! The log gamma function, its derivative and the normal distribution function, without branches.
//!
//! They serve columns of data. The gamma functions have a small absolute error, a few units of
//! 1e-15, and so lose relative accuracy near their zeros.

use super::Lanes;
use super::elementary::{corrected_ln, exp, ln, ln_1p};
use crate::special::{ASYMPTOTIC_FROM, DIGAMMA, LN_SQRT_2PI, STIRLING};

/// Mills's ratio at t ≥ 0 is a polynomial in (t - `PIVOT`) / (t + `PIVOT`), over t + `PIVOT`
/// (Shepherd and Laframboise 1981). The coefficients are a Chebyshev fit.
const PIVOT: f64 = 5.0;
const MILLS: [f64; 24] = [
    1.9280810471531575,
    -1.66786659518896,
    1.2415470615738775,
    -0.7859110755465564,
    0.4136447157321585,
    -0.17325473408686237,
    0.05212550242204108,
    -0.007503282824110726,
    -0.001999962068763271,
    0.0013658591836822514,
    -0.00014883252059344195,
    -0.00012473575030704642,
    4.1812674011026156e-05,
    9.975019887056722e-06,
    -6.940506858753588e-06,
    -8.364769829555506e-07,
    1.0865133209531299e-06,
    9.714014063729512e-08,
    -1.6895078588786814e-07,
    -1.7716963082651302e-08,
    2.3233082810126316e-08,
    3.314020668482012e-09,
    -1.9658975117262993e-09,
    -3.5573872689803867e-10,
];

/// Horner's scheme on pairs of terms, of which there is an even number.
#[inline(always)]
fn polynomial<L: Lanes>(x: L, terms: &[f64]) -> L {
    let (square, mut sum) = (x * x, x.splat(0.0));
    for &[even, odd] in terms.as_chunks().0.iter().rev() {
        sum = sum.mul_add(square, x.mul_add(x.splat(odd), x.splat(even)));
    }
    sum
}

/// An argument of the gamma function, moved up into the range of the asymptotic series.
struct Climbed<L> {
    /// The number of steps of one, and where they end.
    steps: L,
    far: L,
    /// The product of x, x + 1, … below `far`, and its derivative.
    product: L,
    slope: L,
}

impl<L: Lanes> Climbed<L> {
    #[inline(always)]
    fn new(x: L) -> Self {
        // (x + k)(x + 9 - k) = x (x + 9) + k (9 - k), so five factors make ten steps.
        let ends = x * (x + x.splat(9.0));
        let (mut product, mut slope) = (ends, x.splat(1.0));
        for offset in [8.0, 14.0, 18.0, 20.0] {
            let factor = ends + x.splat(offset);
            (product, slope) = (product * factor, slope.mul_add(factor, product));
        }
        let small = x.less(x.splat(ASYMPTOTIC_FROM));
        let steps = L::select(small, x.splat(10.0), x.splat(0.0));
        Self {
            steps,
            far: x + steps,
            product: L::select(small, product, x.splat(1.0)),
            slope: L::select(small, slope * (x + x + x.splat(9.0)), x.splat(0.0)),
        }
    }

    /// What Stirling's formula leaves out at `far`.
    #[inline(always)]
    fn remainder(&self) -> L {
        let inverse = self.far.splat(1.0) / self.far;
        inverse * polynomial(inverse * inverse, &STIRLING)
    }

    /// ln `far` - ψ(x).
    #[inline(always)]
    fn shortfall(&self) -> L {
        let inverse = self.far.splat(1.0) / self.far;
        let series = inverse.mul_add(polynomial(inverse * inverse, &DIGAMMA), inverse.splat(0.5));
        inverse.mul_add(series, self.slope / self.product)
    }
}

/// ln Γ(x) for x ≥ 0.
#[inline(always)]
pub fn ln_gamma<L: Lanes>(x: L) -> L {
    let at = Climbed::new(x);
    let rest = at.remainder() + x.splat(LN_SQRT_2PI - 0.5) - ln(at.product);
    (at.far - x.splat(0.5)).mul_add(ln(at.far) - x.splat(1.0), rest)
}

/// ψ(x), the derivative of ln Γ(x), for x ≥ 0.
#[inline(always)]
pub fn digamma<L: Lanes>(x: L) -> L {
    let at = Climbed::new(x);
    ln(at.far) - at.shortfall()
}

/// ln Γ(x + n) - ln Γ(x) for x > 0 and n ≥ 0, with an error that does not grow with x.
#[inline(always)]
pub fn ln_rising<L: Lanes>(x: L, n: L) -> L {
    let (low, high) = (Climbed::new(x), Climbed::new(x + n));
    let gap = n + (high.steps - low.steps);
    let rest = high.remainder() - low.remainder() + ln(low.product / high.product);
    let rest = gap.mul_add(ln(high.far) - x.splat(1.0), rest);
    (low.far - x.splat(0.5)).mul_add(ln_1p(gap / low.far), rest)
}

/// ψ(x + n) - ψ(x), the derivative of [`ln_rising`] in x.
#[inline(always)]
pub fn ln_rising_slope<L: Lanes>(x: L, n: L) -> L {
    let (low, high) = (Climbed::new(x), Climbed::new(x + n));
    ln_1p((n + (high.steps - low.steps)) / low.far) + (low.shortfall() - high.shortfall())
}

/// φ(x), the standard normal density.
#[inline(always)]
pub fn bell<L: Lanes>(x: L) -> L {
    exp((x * x.splat(-0.5)).mul_add(x, x.splat(-LN_SQRT_2PI)))
}

/// Mills's ratio (1 - Φ(t)) / φ(t) at t = |x|.
#[inline(always)]
pub fn mills<L: Lanes>(x: L) -> L {
    let inverse = x.splat(1.0) / (x.abs() + x.splat(PIVOT));
    polynomial(inverse.mul_add(x.splat(-2.0 * PIVOT), x.splat(1.0)), &MILLS) * inverse
}

/// Φ(x), given `mills(x)` and `bell(x)`.
#[inline(always)]
pub fn normal_cdf<L: Lanes>(x: L, mills: L, bell: L) -> L {
    let tail = mills * bell;
    L::select(x.less(x.splat(0.0)), tail, x.splat(1.0) - tail)
}

/// ln Φ(x), given `mills(x)` and `bell(x)`.
#[inline(always)]
pub fn ln_normal_cdf<L: Lanes>(x: L, mills: L, bell: L) -> L {
    let (zero, one, below) = (x.splat(0.0), x.splat(1.0), x.less(x.splat(0.0)));
    let tail = mills * bell;
    let rounded = one - tail;
    let lost = (one - rounded - tail) / rounded;
    let ln_bell = (x * x.splat(-0.5)).mul_add(x, x.splat(-LN_SQRT_2PI));
    let logarithm = corrected_ln(
        L::select(below, mills, rounded),
        L::select(below, zero, lost),
    );
    logarithm + L::select(below, ln_bell, zero)
}

/// φ(x) / Φ(x), the derivative of ln Φ(x), given `mills(x)` and `bell(x)`.
#[inline(always)]
pub fn ln_normal_cdf_slope<L: Lanes>(x: L, mills: L, bell: L) -> L {
    let (one, below) = (x.splat(1.0), x.less(x.splat(0.0)));
    L::select(below, one, bell) / L::select(below, mills, one - mills * bell)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::special;

    fn assert_close(name: &str, x: f64, found: f64, expected: f64, tolerance: f64) {
        let is_same = found == expected || found.is_nan() && expected.is_nan();
        assert!(
            is_same || (found - expected).abs() <= tolerance,
            "{name}({x:e}) is {found:e}, not {expected:e}"
        );
    }

    #[test]
    fn the_gamma_functions_agree_with_the_scalar_ones_at_every_scale() {
        let fine = (1..4000).map(|step| f64::from(step) * 0.005);
        let wide = (-3000..3000).map(|step| libm::exp10(f64::from(step) * 0.1));
        for x in fine.chain(wide).chain([f64::INFINITY, f64::NAN]) {
            let expected = [special::ln_gamma(x), special::digamma(x)];
            let [height, slope] = expected.map(|value| 1e-14 + 1e-15 * value.abs());
            assert_close("ln_gamma", x, ln_gamma(x), expected[0], height);
            assert_close("digamma", x, digamma(x), expected[1], slope);
        }
        assert_eq!(ln_gamma(0.0), f64::INFINITY);
    }

    #[test]
    fn a_rising_factorial_keeps_its_digits_however_large_its_start() {
        for x in (-1000..3000).map(|step| libm::exp10(f64::from(step) * 0.1)) {
            for n in [0.0, 1.0, 3.0, 9.5, 40.0, 1e5] {
                let expected = special::ln_rising(x, n);
                let tolerance = 2e-14 + 2e-15 * expected.abs();
                assert_close("ln_rising", x, ln_rising(x, n), expected, tolerance);
                let expected = special::digamma_difference(x, n);
                let tolerance = 1e-14 * expected.max(1.0 / x.max(1.0));
                assert_close("its slope", x, ln_rising_slope(x, n), expected, tolerance);
            }
        }
    }

    #[test]
    fn the_normal_functions_keep_their_digits_in_both_tails() {
        let fine = (-3700..3700).map(|step| f64::from(step) * 0.010_01);
        let far = [
            -1e3,
            -1e100,
            f64::NEG_INFINITY,
            50.0,
            f64::INFINITY,
            f64::NAN,
        ];
        for x in fine.chain(far) {
            let (mills, bell) = (mills(x), bell(x));
            // Rounding x² alone changes the density by this share.
            let share = 2e-15 + 4e-16 * (x * x).min(1e4);
            let check = |name, found, expected: f64| {
                assert_close(name, x, found, expected, share * expected.abs());
            };
            check("Φ", normal_cdf(x, mills, bell), special::normal_cdf(x));
            let expected = special::ln_normal_cdf(x);
            check("ln Φ", ln_normal_cdf(x, mills, bell), expected);
            let expected = 1.0 / special::mills_ratio(-x);
            check("φ / Φ", ln_normal_cdf_slope(x, mills, bell), expected);
        }
    }
}

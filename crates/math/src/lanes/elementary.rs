//! The exponential, the logarithm and their relatives, without branches.
//!
//! Each is within 2 units in the last place. The polynomials are Chebyshev fits.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::Lanes;

/// What `LN_2` leaves out of ln 2.
const LN_2_REST: f64 = 2.3190468138462996e-17;
/// Adding 1.5 * 2^52 rounds to a whole number, and leaves that number in the lowest bits.
const ROUND: f64 = 6755399441055744.0;
const EXPONENT_BIAS: f64 = 1023.0;

/// (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2.
const EXP: [f64; 10] = [
    0.5000000000000001,
    0.16666666666666669,
    0.04166666666662413,
    0.008333333333330062,
    0.0013888888917213717,
    0.00019841269863053618,
    2.4801521295954376e-05,
    2.7557268459997064e-06,
    2.7620088445409746e-07,
    2.510038549551032e-08,
];

/// (2 atanh(s) / s - 2) / s^2 in powers of s^2, for |s| <= 1/3.
const ATANH: [f64; 10] = [
    0.6666666666666666,
    0.40000000000014585,
    0.2857142856710876,
    0.22222222717427864,
    0.18181789436132859,
    0.15385570064958623,
    0.13314144209654935,
    0.12001072809590713,
    0.08800738486144674,
    0.1616404561194353,
];

/// Estrin's scheme, whose chain of dependence is half as long as Horner's.
#[inline(always)]
fn polynomial<L: Lanes>(x: L, terms: &[f64; 10]) -> L {
    let x2 = x * x;
    let x4 = x2 * x2;
    let low = linear(x, terms[2], terms[3]).mul_add(x2, linear(x, terms[0], terms[1]));
    let middle = linear(x, terms[6], terms[7]).mul_add(x2, linear(x, terms[4], terms[5]));
    let high = linear(x, terms[8], terms[9]);
    high.mul_add(x4, middle).mul_add(x4, low)
}

#[inline(always)]
fn linear<L: Lanes>(x: L, intercept: f64, slope: f64) -> L {
    x.mul_add(x.splat(slope), x.splat(intercept))
}

/// Keeps NaN, as do `at_most` and the rest of this file.
#[inline(always)]
fn at_least<L: Lanes>(x: L, bound: f64) -> L {
    L::select(x.less(x.splat(bound)), x.splat(bound), x)
}

#[inline(always)]
fn at_most<L: Lanes>(x: L, bound: f64) -> L {
    L::select(x.splat(bound).less(x), x.splat(bound), x)
}

/// `(k + ROUND, p)` with e^x = 2^k (1 + p) and a whole k.
#[inline(always)]
fn reduce<L: Lanes>(x: L) -> (L, L) {
    let shifted = linear(x, ROUND, LOG2_E);
    let power = shifted - x.splat(ROUND);
    let rest = power.mul_add(x.splat(-LN_2_REST), power.mul_add(x.splat(-LN_2), x));
    (shifted, polynomial(rest, &EXP).mul_add(rest * rest, rest))
}

/// 2^(k + offset) from `k + ROUND`, where that is a normal number.
#[inline(always)]
fn power_of_two<L: Lanes>(shifted: L, offset: f64) -> L {
    (shifted + shifted.splat(EXPONENT_BIAS + offset)).low_bits_to_exponent()
}

/// e^x.
#[inline(always)]
pub fn exp<L: Lanes>(x: L) -> L {
    let (shifted, excess) = reduce(at_most(at_least(x, -746.0), 710.0));
    // Two factors reach the subnormal numbers and infinity, which one exponent cannot hold.
    let half = linear(shifted - x.splat(ROUND), ROUND, 0.5);
    let first = power_of_two(half, 0.0);
    let second = power_of_two(shifted - half + x.splat(ROUND), 0.0);
    excess.mul_add(first, first) * second
}

/// e^x - 1.
#[inline(always)]
pub fn exp_m1<L: Lanes>(x: L) -> L {
    // Half the result is formed first, because 2^k alone may overflow.
    let (shifted, excess) = reduce(at_most(at_least(x, -40.0), 710.0));
    let half = power_of_two(shifted, -1.0);
    let result = excess.mul_add(half, half - x.splat(0.5)) * x.splat(2.0);
    L::select(x.abs().less(x.splat(f64::EPSILON / 2.0)), x, result)
}

/// e^-|x|, the part that [`softplus`] and [`logistic`] share.
#[inline(always)]
pub fn decay<L: Lanes>(x: L) -> L {
    const TWO_TO_MINUS_64: f64 = 5.421010862427522e-20;
    let (shifted, excess) = reduce(at_least(-x.abs(), -746.0));
    let power = power_of_two(shifted, 64.0);
    excess.mul_add(power, power) * x.splat(TWO_TO_MINUS_64)
}

/// ln(1 + f) for f between -1/2 and 1, as 2 atanh(s) with s = f / (2 + f).
#[inline(always)]
fn ln_1p_near_zero<L: Lanes>(f: L) -> L {
    let s = f / (f + f.splat(2.0));
    let square = s * s;
    // 2s = f - sf, so the leading term is exact.
    s.mul_add(square.mul_add(polynomial(square, &ATANH), -f), f)
}

/// ln(1 + e^x), given `decay(x)`.
#[inline(always)]
pub fn softplus<L: Lanes>(x: L, decay: L) -> L {
    at_least(x, 0.0) + ln_1p_near_zero(decay)
}

/// 1 / (1 + e^-x), given `decay(x)`.
#[inline(always)]
pub fn logistic<L: Lanes>(x: L, decay: L) -> L {
    let one = x.splat(1.0);
    L::select(x.less(x.splat(0.0)), decay, one) / (one + decay)
}

/// ln(x) + `correction`, where the correction is far below the rounding error of x.
#[inline(always)]
pub(super) fn corrected_ln<L: Lanes>(x: L, correction: L) -> L {
    const TWO_TO_52: f64 = 4503599627370496.0;
    let subnormal = x.less(x.splat(f64::MIN_POSITIVE));
    let scaled = L::select(subnormal, x * x.splat(TWO_TO_52), x);
    let bias = TWO_TO_52 + EXPONENT_BIAS;
    let bias = L::select(subnormal, x.splat(bias + 52.0), x.splat(bias));

    // x = 2^k m with m between 1/sqrt(2) and sqrt(2).
    let offset = scaled.add_bits(1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let power = offset.exponent_to_low_bits().add_bits(TWO_TO_52.to_bits()) - bias;
    let mantissa = offset
        .and_bits((1 << 52) - 1)
        .add_bits(FRAC_1_SQRT_2.to_bits());
    let small = ln_1p_near_zero(mantissa - x.splat(1.0));
    let small = small + power.mul_add(x.splat(LN_2_REST), correction);
    let result = power.mul_add(x.splat(LN_2), small);

    let zero = x.splat(0.0);
    let result = L::select(x.less(x.splat(f64::INFINITY)), result, x);
    let otherwise = L::select(
        x.equals(zero),
        x.splat(f64::NEG_INFINITY),
        x.splat(f64::NAN),
    );
    L::select(zero.less(x), result, otherwise)
}

/// The natural logarithm.
#[inline(always)]
pub fn ln<L: Lanes>(x: L) -> L {
    corrected_ln(x, x.splat(0.0))
}

/// ln(1 + x).
#[inline(always)]
pub fn ln_1p<L: Lanes>(x: L) -> L {
    let sum = x.splat(1.0) + x;
    corrected_ln(sum, (x - (sum - x.splat(1.0))) / sum)
}

#[cfg(test)]
mod tests {
    use super::super::{Instructions, Kernel, Vector, WIDTH};
    use super::*;

    const NAMES: [&str; 7] = [
        "exp", "exp_m1", "decay", "softplus", "logistic", "ln", "ln_1p",
    ];

    #[inline(always)]
    fn ours<L: Lanes>(x: L) -> [L; 7] {
        let shared = decay(x);
        let (softplus, logistic) = (softplus(x, shared), logistic(x, shared));
        [
            exp(x),
            exp_m1(x),
            shared,
            softplus,
            logistic,
            ln(x),
            ln_1p(x),
        ]
    }

    fn reference(x: f64) -> [f64; 7] {
        let shared = libm::exp(-x.abs());
        let softplus = libm::log1p(shared) + if x < 0.0 { 0.0 } else { x };
        let logistic = if x < 0.0 { shared } else { 1.0 } / (1.0 + shared);
        let (exp, ln) = (libm::exp(x), libm::log(x));
        [
            exp,
            libm::expm1(x),
            shared,
            softplus,
            logistic,
            ln,
            libm::log1p(x),
        ]
    }

    /// Every binade, a fine grid where the exponential is finite, and the edges.
    fn points() -> Vec<f64> {
        let binades = (0..40_000u64).map(|step| f64::from_bits(step * 230_471_711_830_687));
        let grid = (0..40_000).map(|step| f64::from(step) * 0.018_751);
        let near_one = (1..4000).map(|step| 1.0 + f64::from(step - 2000) * 3.7e-4);
        let edges = [0.0, 5e-324, 1.0, 709.78, 709.79, 745.13, 745.14, f64::MAX];
        let ends = [f64::INFINITY, f64::NAN];
        let positive = binades.chain(grid).chain(near_one).chain(edges).chain(ends);
        positive.flat_map(|x| [x, -x]).collect()
    }

    #[test]
    fn each_function_is_within_three_units_in_the_last_place_of_libm() {
        for x in points() {
            for ((name, got), want) in NAMES.iter().zip(ours(x)).zip(reference(x)) {
                let unit = want.abs().next_up() - want.abs();
                let same = got == want || (got.is_nan() && want.is_nan());
                assert!(
                    same || (got - want).abs() <= 3.0 * unit,
                    "{name}({x:e}): {got:e}, not {want:e}"
                );
            }
        }
    }

    struct All([f64; WIDTH]);

    impl Kernel for All {
        type Output = [[f64; WIDTH]; 7];

        #[inline(always)]
        fn run<V: Vector>(self, zero: V) -> Self::Output {
            ours(zero.load(&self.0)).map(V::to_array)
        }
    }

    #[test]
    fn every_instruction_set_gives_the_bits_of_the_scalar_code() {
        let points = points();
        for instructions in Instructions::available() {
            for chunk in points.as_chunks::<WIDTH>().0 {
                let wide = instructions.run(All(*chunk));
                for (lane, &x) in chunk.iter().enumerate() {
                    for (function, want) in ours(x).into_iter().enumerate() {
                        let got = wide[function][lane];
                        let same =
                            got.to_bits() == want.to_bits() || (got.is_nan() && want.is_nan());
                        assert!(
                            same,
                            "{}({x:e}) on {}",
                            NAMES[function],
                            instructions.name()
                        );
                    }
                }
            }
        }
    }
}

//! The standard normal distribution function, its log and its inverse.

use super::LN_SQRT_2PI;
use super::elementary::polynomial;
use libm::{erfc, exp, expm1, log, log1p, sqrt};
use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

/// From here up, [`FRACTION_DEPTH`] levels of Laplace's continued fraction give full precision.
const FRACTION_FROM: f64 = 6.0;
const FRACTION_DEPTH: u32 = 24;

/// Φ(x).
pub fn normal_cdf(x: f64) -> f64 {
    0.5 * erfc(-x * FRAC_1_SQRT_2)
}

/// ln Φ(x).
pub fn ln_normal_cdf(x: f64) -> f64 {
    /// Φ underflows a little below here.
    const UNDERFLOW_NEAR: f64 = -37.0;
    if x > 0.0 {
        log1p(-normal_cdf(-x))
    } else if x > UNDERFLOW_NEAR {
        log(normal_cdf(x))
    } else {
        ln_mills_ratio(-x) - 0.5 * x * x - LN_SQRT_2PI
    }
}

/// Mills's ratio (1 − Φ(x)) / φ(x), which tends to 1 / x. The slope of ln Φ(x) is one over its
/// value at −x.
pub fn mills_ratio(x: f64) -> f64 {
    const SQRT_HALF_PI: f64 = 1.253_314_137_315_500_251_2;
    if x >= FRACTION_FROM {
        return 1.0 / (x + normal_hazard_excess(x));
    }
    let scaled = x * FRAC_1_SQRT_2;
    SQRT_HALF_PI * erfc(scaled) * exp(scaled * scaled)
}

/// The log of [`mills_ratio`], also where the ratio overflows.
pub fn ln_mills_ratio(x: f64) -> f64 {
    if x < 0.0 {
        ln_normal_cdf(-x) + 0.5 * x * x + LN_SQRT_2PI
    } else {
        log(mills_ratio(x))
    }
}

/// φ(x) / (1 − Φ(x)) − x: the mean excess of a standard normal over x, and minus the slope of
/// [`ln_mills_ratio`].
pub fn normal_hazard_excess(x: f64) -> f64 {
    if x >= FRACTION_FROM {
        (1..=FRACTION_DEPTH).rfold(0.0, |rest, level| f64::from(level) / (x + rest))
    } else {
        1.0 / mills_ratio(x) - x
    }
}

/// Φ⁻¹(`probability`), by the rational approximations of Wichura's algorithm AS 241.
pub fn normal_quantile(probability: f64) -> f64 {
    let offset = probability - 0.5;
    if offset.abs() <= CENTRAL_HALF_WIDTH {
        central_quantile(offset)
    } else if offset < 0.0 {
        -tail_quantile(log(probability))
    } else {
        tail_quantile(log(1.0 - probability))
    }
}

/// The x at which ln Φ(x) = `ln_probability`.
pub fn normal_quantile_from_ln(ln_probability: f64) -> f64 {
    /// ln 2 less its rounded value.
    const LN_2_ERROR: f64 = 2.319_046_813_846_299_6e-17;
    let offset = 0.5 * expm1(ln_probability + LN_2 + LN_2_ERROR);
    if offset.abs() <= CENTRAL_HALF_WIDTH {
        central_quantile(offset)
    } else if offset < 0.0 {
        -tail_quantile(ln_probability)
    } else {
        tail_quantile(log(-expm1(ln_probability)))
    }
}

/// The x at which erfc(x) = `value`, for a value in [0, 2].
pub fn inv_erfc(value: f64) -> f64 {
    -normal_quantile(0.5 * value) * FRAC_1_SQRT_2
}

/// The central approximation covers probabilities this close to one half.
const CENTRAL_HALF_WIDTH: f64 = 0.425;

fn central_quantile(offset: f64) -> f64 {
    offset * CENTRAL.at(0.180_625 - offset * offset)
}

/// The positive x whose upper tail has this log probability.
fn tail_quantile(ln_tail: f64) -> f64 {
    let depth = sqrt(-ln_tail);
    if depth <= 5.0 {
        return NEAR_TAIL.at(depth - 1.6);
    }
    if depth <= 27.0 {
        return FAR_TAIL.at(depth - 5.0);
    }
    if depth == f64::INFINITY {
        return depth;
    }
    // Past every f64 probability. Each pass of this fixed point gains over three digits.
    (0..6).fold(depth / FRAC_1_SQRT_2, |x, _| {
        2.0 * sqrt(0.5 * (ln_mills_ratio(x) - LN_SQRT_2PI - ln_tail))
    })
}

struct Rational {
    numerator: [f64; 8],
    denominator: [f64; 8],
}

impl Rational {
    fn at(&self, x: f64) -> f64 {
        polynomial(x, &self.numerator) / polynomial(x, &self.denominator)
    }
}

const CENTRAL: Rational = Rational {
    numerator: [
        3.387132872796366608,
        133.14166789178437745,
        1971.5909503065514427,
        13731.693765509461125,
        45921.953931549871457,
        67265.770927008700853,
        33430.575583588128105,
        2509.0809287301226727,
    ],
    denominator: [
        1.0,
        42.313330701600911252,
        687.1870074920579083,
        5394.1960214247511077,
        21213.794301586595867,
        39307.89580009271061,
        28729.085735721942674,
        5226.495278852854561,
    ],
};

const NEAR_TAIL: Rational = Rational {
    numerator: [
        1.42343711074968357734,
        4.6303378461565452959,
        5.7694972214606914055,
        3.64784832476320460504,
        1.27045825245236838258,
        0.24178072517745061177,
        0.0227238449892691845833,
        7.7454501427834140764e-4,
    ],
    denominator: [
        1.0,
        2.05319162663775882187,
        1.6763848301838038494,
        0.68976733498510000455,
        0.14810397642748007459,
        0.0151986665636164571966,
        5.475938084995344946e-4,
        1.05075007164441684324e-9,
    ],
};

const FAR_TAIL: Rational = Rational {
    numerator: [
        6.6579046435011037772,
        5.4637849111641143699,
        1.7848265399172913358,
        0.29656057182850489123,
        0.026532189526576123093,
        0.0012426609473880784386,
        2.71155556874348757815e-5,
        2.01033439929228813265e-7,
    ],
    denominator: [
        1.0,
        0.59983220655588793769,
        0.13692988092273580531,
        0.0148753612908506148525,
        7.868691311456132591e-4,
        1.8463183175100546818e-5,
        1.4215117583164458887e-7,
        2.04426310338993978564e-15,
    ],
};

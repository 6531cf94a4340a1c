//! Families on the whole real line.

use std::f64::consts::{LN_2, PI};

use drawmill_math::special::{LN_SQRT_2PI, Tail};

use super::formulas::{from_tail, hazard_tail, mirrored, other, standardized};
use super::{Family, Univariate};
use crate::distributions::random;
use crate::{Domain, Expr};

family! {
    /// The normal distribution. The scale is its standard deviation.
    Normal(location: FINITE, scale: POSITIVE) as "normal" on Domain::NUMBER;
    symmetric = true;
    plain = Outcome, Coefficient;
    density(x) = normal(x, location, scale);
    tail(tail, x) = mirrored(tail, standardized(x, location, scale)).ln_normal_cdf();
    draw(generator) = location + scale * random::normal(generator);
}

pub(super) fn normal(x: &Expr, location: &Expr, scale: &Expr) -> Expr {
    -0.5 * standardized(x, location, scale).square() - (scale.ln() + LN_SQRT_2PI)
}

family! {
    /// The normal distribution with mean 0 and standard deviation 1.
    StdNormal() as "std_normal" on Domain::NUMBER;
    plain = Coefficient;
    density(x) = x.ln_normal_density();
    tail(tail, x) = mirrored(tail, x.clone()).ln_normal_cdf();
    draw(generator) = random::normal(generator);
}

family! {
    /// Student's t distribution, shifted and scaled.
    StudentT(degrees: POSITIVE, location: FINITE, scale: POSITIVE) as "student_t" on Domain::NUMBER;
    symmetric = true;
    plain = Scale;
    density(x) = {
        let kernel = standardized(x, location, &(scale * degrees.sqrt())).ln_1p_square();
        (-0.5 - 0.5 * degrees) * kernel + (student_peak(degrees) - scale.ln())
    };
    tail(tail, x) = {
        let z = mirrored(tail, standardized(x, location, scale));
        let beyond = (0.5 * degrees).ln_beta_tail(Tail::Lower, 0.5, degrees.ln() - 2.0 * z.abs().ln()) - LN_2;
        // The formula's slope is lost at the centre, where the tangent takes over.
        let centre = 2.0 * student_peak(degrees).exp() * &z - LN_2;
        z.eq(0.0).select(centre, z.lt(0.0).select(&beyond, beyond.ln_1m_exp()))
    };
    draw(generator) = {
        let precision = random::ln_gamma(0.5 * degrees, generator) - libm::log(0.5 * degrees);
        location + scale * random::normal(generator) * libm::exp(-0.5 * precision)
    };
}

/// The standard log density at zero.
fn student_peak(degrees: &Expr) -> Expr {
    (0.5 * degrees).ln_rising_excess(0.5) - LN_SQRT_2PI
}

family! {
    /// The Cauchy distribution.
    Cauchy(location: FINITE, scale: POSITIVE) as "cauchy" on Domain::NUMBER;
    symmetric = true;
    plain = Scale;
    density(x) = -standardized(x, location, scale).ln_1p_square() - (scale.ln() + libm::log(PI));
    tail(tail, x) = {
        let z = mirrored(tail, standardized(x, location, scale));
        let above = |z: &Expr| Expr::from(1.0).atan2(z) / PI;
        z.lt(0.0).select(above(&-&z).ln(), above(&z).ln_1m())
    };
    draw(generator) = location + scale * libm::tan(PI * (random::uniform(generator) - 0.5));
}

family! {
    /// The Laplace distribution.
    DoubleExponential(location: FINITE, scale: POSITIVE) as "double_exponential" on Domain::NUMBER;
    symmetric = true;
    plain = Coefficient;
    density(x) = -standardized(x, location, scale).abs() - (scale.ln() + LN_2);
    tail(tail, x) = {
        let z = mirrored(tail, standardized(x, location, scale));
        z.lt(0.0).select(&z - LN_2, (0.5 * (-&z).exp()).ln_1m())
    };
    draw(generator) = location + scale * random::exponential(generator).copysign(random::uniform(generator) - 0.5);
}

family! {
    /// The asymmetric Laplace distribution, with probability `skewness` below `location`.
    SkewDoubleExponential(location: FINITE, scale: POSITIVE, skewness: PROBABILITY) as "skew_double_exponential" on Domain::NUMBER;
    density(x) = {
        let z = standardized(x, location, scale);
        let kernel = z.lt(0.0).select(2.0 * (1.0 - skewness), -2.0 * skewness) * z;
        kernel + (LN_2 + skewness.ln() + skewness.ln_1m() - scale.ln())
    };
    tail(tail, x) = {
        let z = standardized(x, location, scale);
        let lower = skewness.ln() + 2.0 * (1.0 - skewness) * &z;
        let upper = skewness.ln_1m() - 2.0 * skewness * &z;
        z.lt(0.0).select(from_tail(tail, Tail::Lower, lower), from_tail(tail, Tail::Upper, upper))
    };
    draw(generator) = {
        let rate = if random::uniform(generator) < skewness { skewness - 1.0 } else { skewness };
        if skewness > 0.0 && skewness < 1.0 { location + 0.5 * scale * random::exponential(generator) / rate } else { f64::NAN }
    };
}

family! {
    /// The logistic distribution.
    Logistic(location: FINITE, scale: POSITIVE) as "logistic" on Domain::NUMBER;
    symmetric = true;
    plain = Coefficient;
    density(x) = logistic(&standardized(x, location, scale)) - scale.ln();
    tail(tail, x) = mirrored(tail, standardized(x, location, scale)).ln_inv_logit();
    draw(generator) = location + scale * random::logistic(generator);
}

fn logistic(z: &Expr) -> Expr {
    let far = -z.abs();
    &far - 2.0 * far.ln_1p_exp()
}

family! {
    /// The Gumbel distribution of maxima.
    Gumbel(location: FINITE, scale: POSITIVE) as "gumbel" on Domain::NUMBER;
    density(x) = {
        let z = standardized(x, location, scale);
        -(&z + (-&z).exp()) - scale.ln()
    };
    tail(tail, x) = hazard_tail(other(tail), -standardized(x, location, scale));
    draw(generator) = location - scale * libm::log(random::exponential(generator));
}

family! {
    /// Azzalini's skew normal distribution.
    SkewNormal(location: FINITE, scale: POSITIVE, slant: FINITE) as "skew_normal" on Domain::NUMBER;
    density(x) = normal(x, location, scale) + (slant * standardized(x, location, scale)).ln_normal_cdf() + LN_2;
    tail(tail, x) = mirrored(tail, standardized(x, location, scale)).ln_skew_normal_cdf(mirrored(tail, slant.clone()));
    draw(generator) = {
        let z = random::normal(generator);
        location + scale * if random::normal(generator) < slant * z { z } else { -z }
    };
}

family! {
    /// The sum of a normal and an exponential variable.
    ExpModNormal(location: FINITE, scale: POSITIVE, rate: POSITIVE) as "exp_mod_normal" on Domain::NUMBER;
    density(x) = delayed(&standardized(x, location, scale), &(rate * scale)) + rate.ln();
    tail(tail, x) = {
        let (z, rate) = (standardized(x, location, scale), rate * scale);
        // The share that is delayed is a ratio of Mills's ratios, in which z² / 2 has cancelled.
        let share = (&rate - &z).ln_mills_ratio() - (-&z).ln_mills_ratio();
        let lower = z.ln_normal_cdf() + share.ln_1m_exp();
        let upper = (-&z).ln_normal_cdf().ln_add_exp(delayed(&z, &rate));
        z.lt(0.0).select(from_tail(tail, Tail::Lower, lower), from_tail(tail, Tail::Upper, upper))
    };
    draw(generator) = location + scale * random::normal(generator) + random::exponential(generator) / rate;
}

/// The log probability that a standard normal is below `z`, and its sum with an exponential is not.
fn delayed(z: &Expr, rate: &Expr) -> Expr {
    /// Past this gap the direct form cancels, and Mills's ratio equals its series in 1 / gap².
    const FAR: f64 = 20.0;
    const SERIES: [f64; 8] = [
        -1.0, 3.0, -15.0, 105.0, -945.0, 10395.0, -135135.0, 2027025.0,
    ];
    let (gap, horner) = (rate - z, SERIES.iter().rev());
    let direct = rate * (0.5 * rate - z) + (-&gap).ln_normal_cdf();
    let inverse = 1.0 / &gap;
    let square = inverse.square();
    let series = horner.fold(Expr::default(), |sum, &term| (sum + term) * &square);
    let far = z.ln_normal_density() + ((1.0 + series) * inverse).ln();
    gap.lt(FAR).select(direct, far)
}

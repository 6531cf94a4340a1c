//! Families on a half line.

use drawmill_math::special::Tail;

use super::formulas::{
    at_least, from_tail, hazard_tail, mirrored, only_where, other, standardized, vanishing_at,
};
use super::real::normal;
use super::saddle_point::by_size;
use super::{Family, Univariate};
use crate::distributions::random;
use crate::{Domain, Expr};

fn from_limit(lower: &Expr) -> [Expr; 2] {
    [lower.clone(), f64::INFINITY.into()]
}

family! {
    /// The exponential distribution.
    Exponential(rate: POSITIVE) as "exponential" on Domain::NON_NEGATIVE;
    plain = Outcome, Scale;
    density(x) = rate.ln() - rate * x;
    tail(tail, x) = from_tail(tail, Tail::Upper, -(rate * x));
    draw(generator) = random::exponential(generator) / rate;
}

family! {
    /// The gamma distribution, with mean `shape / rate`.
    Gamma(shape: POSITIVE, rate: POSITIVE) as "gamma" on Domain::NON_NEGATIVE;
    plain = Outcome, Scale;
    density(x) = gamma(x, shape, rate);
    tail(tail, x) = shape.ln_gamma_tail(tail, rate * x);
    draw(generator) = random::gamma(shape, generator) / rate;
}

fn gamma(x: &Expr, shape: &Expr, rate: &Expr) -> Expr {
    let plain = || (shape - 1.0).weight(x.ln()) - rate * x + (shape * rate.ln() - shape.ln_gamma());
    let careful = || (shape - 1.0).ln_poisson(rate * x) + rate.ln();
    by_size(shape, &[x, shape, rate], plain, careful)
}

family! {
    /// The distribution of the reciprocal of a gamma variable whose rate is `scale`.
    InvGamma(shape: POSITIVE, scale: POSITIVE) as "inv_gamma" on Domain::NON_NEGATIVE;
    plain = Scale;
    density(x) = inverse_gamma(x, shape, scale);
    tail(tail, x) = shape.ln_gamma_tail(other(tail), scale / x);
    draw(generator) = scale / random::gamma(shape, generator);
}

fn inverse_gamma(x: &Expr, shape: &Expr, scale: &Expr) -> Expr {
    let plain =
        || (-1.0 - shape) * x.ln() - scale * (1.0 / x) + (shape * scale.ln() - shape.ln_gamma());
    let careful = || shape.ln_poisson(scale / x) + (shape / x).ln();
    vanishing_at(0.0, x, by_size(shape, &[x, shape, scale], plain, careful))
}

family! {
    /// The chi-square distribution.
    ChiSquare(degrees: POSITIVE) as "chi_square" on Domain::NON_NEGATIVE;
    density(x) = gamma(x, &(0.5 * degrees), &0.5.into());
    tail(tail, x) = (0.5 * degrees).ln_gamma_tail(tail, 0.5 * x);
    draw(generator) = 2.0 * random::gamma(0.5 * degrees, generator);
}

family! {
    /// The distribution of the reciprocal of a chi-square variable.
    InvChiSquare(degrees: POSITIVE) as "inv_chi_square" on Domain::NON_NEGATIVE;
    density(x) = inverse_gamma(x, &(0.5 * degrees), &0.5.into());
    tail(tail, x) = (0.5 * degrees).ln_gamma_tail(other(tail), 0.5 / x);
    draw(generator) = 0.5 / random::gamma(0.5 * degrees, generator);
}

family! {
    /// The distribution of `degrees * scale²` over a chi-square variable.
    ScaledInvChiSquare(degrees: POSITIVE, scale: POSITIVE) as "scaled_inv_chi_square" on Domain::NON_NEGATIVE;
    density(x) = inverse_gamma(x, &(0.5 * degrees), &(0.5 * degrees * scale.square()));
    tail(tail, x) = (0.5 * degrees).ln_gamma_tail(other(tail), 0.5 * degrees * scale.square() / x);
    draw(generator) = 0.5 * degrees * scale * scale / random::gamma(0.5 * degrees, generator);
}

family! {
    /// The distribution whose logarithm is normal with this location and scale.
    LogNormal(location: FINITE, scale: POSITIVE) as "lognormal" on Domain::NON_NEGATIVE;
    plain = Outcome, Scale;
    density(x) = vanishing_at(0.0, x, normal(&x.ln(), location, scale) - x.ln());
    tail(tail, x) = mirrored(tail, standardized(&x.ln(), location, scale)).ln_normal_cdf();
    draw(generator) = libm::exp(location + scale * random::normal(generator));
}

family! {
    /// The distribution whose logarithm is logistic. The scale is its median.
    LogLogistic(scale: POSITIVE, shape: POSITIVE) as "loglogistic" on Domain::NON_NEGATIVE;
    density(x) = (shape - 1.0).weight(x.ln() - scale.ln()) - 2.0 * log_power(x, shape, scale).ln_1p_exp() + (shape.ln() - scale.ln());
    tail(tail, x) = mirrored(tail, log_power(x, shape, scale)).ln_inv_logit();
    draw(generator) = scale * libm::exp(random::logistic(generator) / shape);
}

/// The logarithm of (x / scale) to the power `shape`.
fn log_power(x: &Expr, shape: &Expr, scale: &Expr) -> Expr {
    shape * (x.ln() - scale.ln())
}

family! {
    /// The Weibull distribution.
    Weibull(shape: POSITIVE, scale: POSITIVE) as "weibull" on Domain::NON_NEGATIVE;
    density(x) = (shape - 1.0).weight(x.ln() - scale.ln()) - log_power(x, shape, scale).exp() + (shape.ln() - scale.ln());
    tail(tail, x) = hazard_tail(tail, log_power(x, shape, scale));
    draw(generator) = scale * libm::pow(random::exponential(generator), 1.0 / shape);
}

family! {
    /// The Fréchet distribution.
    Frechet(shape: POSITIVE, scale: POSITIVE) as "frechet" on Domain::NON_NEGATIVE;
    density(x) = {
        let power = -log_power(x, shape, scale);
        vanishing_at(0.0, x, &power - power.exp() + shape.ln() - x.ln())
    };
    tail(tail, x) = hazard_tail(other(tail), -log_power(x, shape, scale));
    draw(generator) = scale * libm::pow(random::exponential(generator), -1.0 / shape);
}

family! {
    /// The Rayleigh distribution.
    Rayleigh(scale: POSITIVE) as "rayleigh" on Domain::NON_NEGATIVE;
    density(x) = -0.5 * (x / scale).square() + x.ln() - 2.0 * scale.ln();
    tail(tail, x) = hazard_tail(tail, 2.0 * (x / scale).ln() - std::f64::consts::LN_2);
    draw(generator) = scale * (2.0 * random::exponential(generator)).sqrt();
}

family! {
    /// The Pareto distribution.
    Pareto(minimum: POSITIVE, shape: POSITIVE) as "pareto" on Domain::NUMBER;
    limits = from_limit(minimum);
    density(x) = only_where(at_least(x, minimum), shape.ln() - log_power(x, shape, minimum) - x.ln());
    tail(tail, x) = from_tail(tail, Tail::Upper, -(shape * ((x - minimum) / minimum).ln_1p()));
    draw(generator) = minimum * libm::exp(random::exponential(generator) / shape);
}

family! {
    /// The Lomax distribution, shifted to start at `location`.
    ParetoType2(location: FINITE, scale: POSITIVE, shape: POSITIVE) as "pareto_type_2" on Domain::NUMBER;
    limits = from_limit(location);
    density(x) = {
        let kernel = (-1.0 - shape) * standardized(x, location, scale).ln_1p();
        only_where(at_least(x, location), kernel + (shape.ln() - scale.ln()))
    };
    tail(tail, x) = from_tail(tail, Tail::Upper, -(shape * standardized(x, location, scale).ln_1p()));
    draw(generator) = location + scale * libm::expm1(random::exponential(generator) / shape);
}

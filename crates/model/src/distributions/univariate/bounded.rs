//! Families on an interval.

use std::f64::consts::{PI, TAU};

use drawmill_math::special::inv_logit;

use super::formulas::{at_least, flat_tail, mirrored, only_where, standardized, vanishing_at};
use super::real::normal;
use super::saddle_point::{by_size, careful_binomial};
use super::{Family, Univariate};
use crate::distributions::random;
use crate::{Domain, Expr, Generator};

family! {
    /// The uniform distribution.
    Uniform(lower: FINITE, upper: FINITE) as "uniform" on Domain::NUMBER;
    limits = [lower.clone(), upper.clone()];
    plain = Coefficient;
    density(x) = {
        let width = width(lower, upper);
        only_where(at_least(x, lower) * at_least(upper, x), -width.ln()).upholding(&width)
    };
    tail(tail, x) = flat_tail(tail, x - lower, upper - x, &width(lower, upper));
    draw(generator) = if lower < upper { lower + (upper - lower) * random::uniform(generator) } else { f64::NAN };
}

fn width(lower: &Expr, upper: &Expr) -> Expr {
    (upper - lower).require(
        Domain::POSITIVE,
        "the upper bound less the lower bound of uniform",
    )
}

family! {
    /// The beta distribution, with mean `alpha / (alpha + beta)`.
    Beta(alpha: POSITIVE, beta: POSITIVE) as "beta" on Domain::PROBABILITY;
    plain = Outcome, Scale;
    density(x) = beta_density(x, alpha, beta);
    tail(tail, x) = alpha.ln_beta_tail(tail, beta, x.logit());
    draw(generator) = random::beta(alpha, beta, generator);
}

pub(super) fn beta_density(x: &Expr, alpha: &Expr, beta: &Expr) -> Expr {
    let (successes, failures) = (alpha - 1.0, beta - 1.0);
    let plain =
        || successes.weight(x.ln()) + failures.weight(x.ln_1m()) - alpha.ln_beta_of_rows(beta);
    let careful =
        || careful_binomial(&successes, &failures, [x.clone(), 1.0 - x]) + (alpha + &failures).ln();
    by_size(&alpha.min(beta), &[x, alpha, beta], plain, careful)
}

family! {
    /// The beta distribution by its mean, and the sum of its shapes.
    BetaProportion(mean: PROBABILITY, precision: POSITIVE) as "beta_proportion" on Domain::PROBABILITY;
    density(x) = {
        let [alpha, beta] = shapes(mean, precision);
        beta_density(x, &alpha, &beta)
    };
    tail(tail, x) = {
        let [alpha, beta] = shapes(mean, precision);
        alpha.ln_beta_tail(tail, beta, x.logit())
    };
    draw(generator) = match mean > 0.0 && mean < 1.0 {
        true => random::beta(mean * precision, (1.0 - mean) * precision, generator),
        false => f64::NAN,
    };
}

/// The two shapes for a mean and a precision. A mean of exactly 0 or 1 fails here.
fn shapes(mean: &Expr, precision: &Expr) -> [Expr; 2] {
    [
        mean.require(Domain::POSITIVE, "the mean of beta_proportion") * precision,
        (1.0 - mean).require(Domain::POSITIVE, "one less the mean of beta_proportion") * precision,
    ]
}

family! {
    /// The distribution whose log odds are normal with this location and scale.
    LogitNormal(location: FINITE, scale: POSITIVE) as "logit_normal" on Domain::PROBABILITY;
    density(x) = {
        let inside = normal(&x.logit(), location, scale) - (x.ln() + x.ln_1m());
        vanishing_at(0.0, x, vanishing_at(1.0, x, inside))
    };
    tail(tail, x) = mirrored(tail, standardized(&x.logit(), location, scale)).ln_normal_cdf();
    draw(generator) = inv_logit(location + scale * random::normal(generator));
}

family! {
    /// The von Mises distribution of an angle within π of `location`. The density repeats beyond.
    VonMises(location: FINITE, concentration: NON_NEGATIVE) as "von_mises" on Domain::FINITE;
    limits = [location - PI, location + PI];
    density(x) = (x - location).ln_von_mises_density(concentration);
    tail(tail, x) = mirrored(tail, x - location).ln_von_mises_cdf(concentration);
    draw(generator) = location + von_mises(concentration, generator);
}

/// Rejection from a wrapped Cauchy (Best and Fisher 1979), in terms that stay exact when it is narrow.
fn von_mises(concentration: f64, generator: &mut Generator) -> f64 {
    if !(concentration > f64::EPSILON && concentration < f64::MAX) {
        return if concentration < 1.0 {
            TAU * (random::uniform(generator) - 0.5)
        } else {
            0.0
        };
    }
    // The envelope is 1 / (gap + 1 - cos(angle)).
    let root = libm::hypot(1.0, 2.0 * concentration) + 2.0 * concentration;
    let gap = (1.0 + 1.0 / root) / (2.0 * concentration);
    loop {
        let half = libm::atan(
            (gap / (gap + 2.0)).sqrt() * libm::tan(PI * (random::uniform(generator) - 0.5)),
        );
        let height = concentration * (gap + 2.0 * libm::sin(half) * libm::sin(half));
        if -random::exponential(generator) < libm::log(height) + 1.0 - height {
            return 2.0 * half;
        }
    }
}

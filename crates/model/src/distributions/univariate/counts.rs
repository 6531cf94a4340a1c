//! Families of counts with no upper limit.

use drawmill_math::special::Tail;
use rustc_hash::FxHashMap;

use super::formulas::{from_tail, other};
use super::saddle_point::{by_size, careful_binomial};
use super::{Family, Univariate};
use crate::distributions::random;
use crate::expr::Op;
use crate::{Domain, Expr, Generator};

family! {
    /// The Poisson distribution.
    Poisson(rate: NON_NEGATIVE) as "poisson" on Domain::COUNT;
    plain = Outcome;
    density(count) = poisson(count, rate, &rate.ln());
    tail(tail, count) = (count + 1.0).ln_gamma_tail(other(tail), rate);
    draw(generator) = random::poisson(rate, generator);
}

family! {
    /// The Poisson distribution by the logarithm of its rate.
    PoissonLog(log_rate: NUMBER) as "poisson_log" on Domain::COUNT;
    plain = Outcome;
    density(count) = poisson(count, &log_rate.exp(), log_rate);
    tail(tail, count) = (count + 1.0).ln_gamma_tail(other(tail), log_rate.exp());
    draw(generator) = random::poisson(libm::exp(log_rate), generator);
}

fn poisson(count: &Expr, rate: &Expr, log_rate: &Expr) -> Expr {
    let plain = || count.weight(log_rate) - rate - ln_factorial(count);
    by_size(count, &[count], plain, || count.ln_poisson(rate))
}

fn ln_factorial(count: &Expr) -> Expr {
    for_each_count(count, &Expr::default(), |count| (count + 1.0).ln_gamma())
}

/// A costly `function` of the counts, computed once for each value that they take if its only
/// other input, `shared`, is the same in every row.
pub(super) fn for_each_count(
    counts: &Expr,
    shared: &Expr,
    function: impl Fn(&Expr) -> Expr,
) -> Expr {
    let Some(values) = counts
        .values()
        .filter(|values| values.len() > 1 && shared.len() == 1)
    else {
        return function(counts);
    };
    let (mut places, mut distinct) = (FxHashMap::default(), Vec::new());
    let place = |&count: &f64| {
        *places.entry(count as u64).or_insert_with(|| {
            distinct.push(count);
            distinct.len() - 1
        })
    };
    let rows: Vec<usize> = values.iter().map(place).collect();
    function(&distinct.into()).gather(&rows)
}

family! {
    /// The negative binomial distribution, with variance `mean + mean² / precision`.
    NegBinomial2(mean: POSITIVE, precision: POSITIVE) as "neg_binomial_2" on Domain::COUNT;
    plain = Outcome;
    density(count) = negative_binomial(count, mean, precision);
    tail(tail, count) = precision.ln_beta_tail(tail, count + 1.0, precision.ln() - mean.ln());
    draw(generator) = gamma_poisson(mean, precision, generator);
}

family! {
    /// [`NegBinomial2`] by the logarithm of its mean.
    NegBinomial2Log(log_mean: FINITE, precision: POSITIVE) as "neg_binomial_2_log" on Domain::COUNT;
    plain = Outcome;
    density(count) = from_log_mean(count, log_mean, precision);
    tail(tail, count) = precision.ln_beta_tail(tail, count + 1.0, precision.ln() - log_mean);
    draw(generator) = gamma_poisson(libm::exp(log_mean), precision, generator);
}

family! {
    /// A Poisson count whose mean is gamma with this shape and rate.
    NegBinomial(shape: POSITIVE, rate: POSITIVE) as "neg_binomial" on Domain::COUNT;
    density(count) = negative_binomial(count, &(shape / rate), shape);
    tail(tail, count) = shape.ln_beta_tail(tail, count + 1.0, rate.ln());
    draw(generator) = gamma_poisson(shape / rate, shape, generator);
}

fn negative_binomial(count: &Expr, mean: &Expr, precision: &Expr) -> Expr {
    match mean.as_map() {
        Some((Op::Exp, [log_mean])) => from_log_mean(count, log_mean, precision),
        _ => from_logs(count, &mean.ln(), &(mean / precision).ln_1p(), precision),
    }
}

fn from_log_mean(count: &Expr, log_mean: &Expr, precision: &Expr) -> Expr {
    from_logs(
        count,
        log_mean,
        &(log_mean - precision.ln()).ln_1p_exp(),
        precision,
    )
}

/// `inflation` is ln(1 + mean / precision). The terms tend to the Poisson's as the precision grows.
fn from_logs(count: &Expr, log_mean: &Expr, inflation: &Expr, precision: &Expr) -> Expr {
    let plain = || {
        let excess = for_each_count(count, precision, |count| {
            match precision.ln_rising_of_rows(count) {
                Some(rising) => rising - count * precision.ln(),
                None => precision.ln_rising_excess(count),
            }
        });
        count.weight(log_mean) - (count + precision) * inflation + excess - ln_factorial(count)
    };
    let careful = || {
        let log_odds = log_mean - precision.ln();
        let chances = [log_odds.inv_logit(), (-log_odds).inv_logit()];
        careful_binomial(count, precision, chances) - (count / precision).ln_1p()
    };
    by_size(count, &[count], plain, careful)
}

fn gamma_poisson(mean: f64, precision: f64, generator: &mut Generator) -> f64 {
    random::poisson(
        mean * (random::gamma(precision, generator) / precision),
        generator,
    )
}

family! {
    /// The number of failures before the first success.
    Geometric(probability: PROBABILITY) as "geometric" on Domain::COUNT;
    density(count) = count.weight(probability.ln_1m()) + probability.ln();
    tail(tail, count) = from_tail(tail, Tail::Upper, (count + 1.0) * probability.ln_1m());
    draw(generator) = if probability > 0.0 { geometric(probability, generator) } else { f64::NAN };
}

pub(super) fn geometric(probability: f64, generator: &mut Generator) -> f64 {
    (random::exponential(generator) / -libm::log1p(-probability)).floor()
}

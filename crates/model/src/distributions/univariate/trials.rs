//! Families of whole numbers between two limits.

use drawmill_math::special::{Tail, inv_logit};

use super::formulas::{at_least, flat_tail, only_where, other};
use super::saddle_point::{by_size, careful_binomial};
use super::{Family, Univariate};
use crate::distributions::random;
use crate::expr::Op;
use crate::{Domain, Expr};

const BINARY: Domain = Domain::PROBABILITY.whole_numbers();

family! {
    /// One trial.
    Bernoulli(probability: PROBABILITY) as "bernoulli" on BINARY;
    plain = Outcome;
    density(outcome) = match probability.as_map() {
        Some((Op::Logistic, [log_odds, _])) => bernoulli_logit(outcome, log_odds),
        Some((Op::NormalCdf, [score, ..])) => ((2.0 * outcome - 1.0) * score).ln_normal_cdf(),
        // One logarithm a row.
        _ if probability.len() > 1 && !probability.is_constant() => outcome.select(probability, 1.0 - probability).ln(),
        _ => outcome.weight(probability.ln()) + (1.0 - outcome).weight(probability.ln_1m()),
    };
    tail(tail, outcome) = if tail == Tail::Lower { probability.ln_1m() } else { probability.ln() };
    draw(generator) = f64::from(random::uniform(generator) < probability);
}

family! {
    /// One trial, by its log odds.
    BernoulliLogit(log_odds: NUMBER) as "bernoulli_logit" on BINARY;
    plain = Outcome;
    density(outcome) = bernoulli_logit(outcome, log_odds);
    tail(tail, outcome) = bernoulli_logit(&(tail == Tail::Upper).into(), log_odds);
    draw(generator) = f64::from(random::logistic(generator) < log_odds);
}

fn bernoulli_logit(outcome: &Expr, log_odds: &Expr) -> Expr {
    -((1.0 - 2.0 * outcome) * log_odds).ln_1p_exp()
}

family! {
    /// The number of successes in independent trials.
    Binomial(trials: COUNT, probability: PROBABILITY) as "binomial" on Domain::COUNT;
    limits = [0.0.into(), trials.clone()];
    plain = Outcome;
    density(count) = match probability.as_map() {
        Some((Op::Logistic, [log_odds, _])) => binomial_logit(count, trials, log_odds),
        _ => binomial(count, trials, probability),
    };
    tail(tail, count) = (count + 1.0).ln_beta_tail(other(tail), trials - count, probability.logit());
    draw(generator) = random::binomial(trials, probability, generator);
}

family! {
    /// [`Binomial`] by the log odds of a success.
    BinomialLogit(trials: COUNT, log_odds: NUMBER) as "binomial_logit" on Domain::COUNT;
    limits = [0.0.into(), trials.clone()];
    plain = Outcome;
    density(count) = binomial_logit(count, trials, log_odds);
    tail(tail, count) = (count + 1.0).ln_beta_tail(other(tail), trials - count, log_odds.clone());
    draw(generator) = random::binomial(trials, inv_logit(log_odds), generator);
}

pub(super) fn failures(count: &Expr, trials: &Expr) -> Expr {
    (trials - count).require(
        Domain::NON_NEGATIVE,
        "the number of trials less the successes",
    )
}

pub(super) fn binomial(count: &Expr, trials: &Expr, probability: &Expr) -> Expr {
    let failures = failures(count, trials);
    let plain = || {
        count.weight(probability.ln())
            + failures.weight(probability.ln_1m())
            + trials.ln_choose(count)
    };
    let careful = || careful_binomial(count, &failures, [probability.clone(), 1.0 - probability]);
    by_size(&count.min(&failures), &[count], plain, careful)
}

fn binomial_logit(count: &Expr, trials: &Expr, log_odds: &Expr) -> Expr {
    let failures = failures(count, trials);
    let rarer = count.min(&failures);
    let plain = || {
        if log_odds.len() == 1 || log_odds.is_constant() {
            // The logarithms are not taken row by row, and infinite log odds are safe.
            return count.weight(log_odds.ln_inv_logit())
                + failures.weight((-log_odds).ln_inv_logit())
                + trials.ln_choose(count);
        }
        // Counting the rarer outcome needs one logarithm, and cancels nothing in the likely tail.
        let log_odds = count.le(&failures).select(1.0, -1.0) * log_odds;
        rarer.weight(&log_odds) - trials.weight(log_odds.ln_1p_exp()) + trials.ln_choose(count)
    };
    let careful = || {
        careful_binomial(
            count,
            &failures,
            [log_odds.inv_logit(), (-log_odds).inv_logit()],
        )
    };
    by_size(&rarer, &[count], plain, careful)
}

family! {
    /// Each whole number from `lower` to `upper`, equally likely.
    DiscreteRange(lower: WHOLE, upper: WHOLE) as "discrete_range" on Domain::WHOLE;
    limits = [lower.clone(), upper.clone()];
    density(x) = {
        let size = range_size(lower, upper);
        only_where(at_least(x, lower) * at_least(upper, x), -size.ln()).upholding(&size)
    };
    tail(tail, x) = flat_tail(tail, x - lower + 1.0, upper - x, &range_size(lower, upper));
    draw(generator) = if lower <= upper { lower + ((upper - lower + 1.0) * random::uniform(generator)).floor() } else { f64::NAN };
}

fn range_size(lower: &Expr, upper: &Expr) -> Expr {
    (upper - lower + 1.0).require(Domain::POSITIVE, "the number of values of discrete_range")
}

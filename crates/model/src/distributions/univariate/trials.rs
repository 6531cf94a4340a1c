//! Families of whole numbers between two limits.

use drawmill_math::special::{Tail, inv_logit};

use super::{Family, Univariate, at_least, is_large, only_where, other};
use crate::distributions::random;
use crate::expr::Op;
use crate::{Domain, Expr, ExprError, Generator};

const BINARY: Domain = Domain::PROBABILITY.whole_numbers();
/// A cdf with no closed form adds up this many probabilities at most.
const MAX_SUMMED: f64 = 1e6;

family! {
    /// One trial.
    Bernoulli(probability: PROBABILITY) as "bernoulli" on BINARY;
    density(outcome) = match probability.as_map() {
        Some((Op::Logistic, [log_odds, _])) => bernoulli_logit(outcome, log_odds),
        _ => outcome.weight(probability.ln()) + (1.0 - outcome).weight(probability.ln_1m()),
    };
    tail(tail, outcome) = if tail == Tail::Lower { probability.ln_1m() } else { probability.ln() };
    draw(generator) = f64::from(random::uniform(generator) < probability);
}

family! {
    /// One trial, by its log odds.
    BernoulliLogit(log_odds: NUMBER) as "bernoulli_logit" on BINARY;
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
    density(count) = binomial_logit(count, trials, log_odds);
    tail(tail, count) = (count + 1.0).ln_beta_tail(other(tail), trials - count, log_odds.clone());
    draw(generator) = random::binomial(trials, inv_logit(log_odds), generator);
}

fn failures(count: &Expr, trials: &Expr) -> Expr {
    (trials - count).require(
        Domain::NON_NEGATIVE,
        "the number of trials less the successes",
    )
}

fn binomial(count: &Expr, trials: &Expr, probability: &Expr) -> Expr {
    let failures = failures(count, trials);
    if is_large(trials) {
        let joint = count.ln_poisson(trials * probability)
            + failures.ln_poisson(trials * (1.0 - probability));
        return joint - trials.ln_poisson(trials);
    }
    count.weight(probability.ln()) + failures.weight(probability.ln_1m()) + trials.ln_choose(count)
}

fn binomial_logit(count: &Expr, trials: &Expr, log_odds: &Expr) -> Expr {
    if is_large(trials) {
        return binomial(count, trials, &log_odds.inv_logit());
    }
    // Counting the rarer outcome needs one logarithm, and cancels nothing in the likely tail.
    let failures = failures(count, trials);
    let log_odds = count.le(&failures).select(1.0, -1.0) * log_odds;
    count.min(&failures).weight(&log_odds) - trials.weight(log_odds.ln_1p_exp())
        + trials.ln_choose(count)
}

family! {
    /// A binomial count whose probability is beta.
    BetaBinomial(trials: COUNT, alpha: POSITIVE, beta: POSITIVE) as "beta_binomial" on Domain::COUNT;
    limits = [0.0.into(), trials.clone()];
    density(count) = beta_binomial(count, trials, alpha, beta);
    tail(tail, count) = summed(tail, count, &[trials.clone(), alpha.clone(), beta.clone()], BetaBinomial::FAMILY);
    draw(generator) = random::binomial(trials, random::beta(alpha, beta, generator), generator);
}

/// The terms tend to the binomial's as the shapes grow.
fn beta_binomial(count: &Expr, trials: &Expr, alpha: &Expr, beta: &Expr) -> Expr {
    let (failures, total) = (failures(count, trials), alpha + beta);
    let limit = count.weight((alpha / &total).ln()) + failures.weight((beta / &total).ln());
    let excess = alpha.ln_rising_excess(count) + beta.ln_rising_excess(&failures)
        - total.ln_rising_excess(trials);
    limit + excess + trials.ln_choose(count)
}

family! {
    /// The number of successes among `draws` items taken without replacement.
    Hypergeometric(draws: COUNT, successes: COUNT, failures: COUNT) as "hypergeometric" on Domain::COUNT;
    limits = [(draws - failures).max(0.0), draws.min(successes)];
    density(count) = {
        let inside = at_least(count, &(draws - failures)) * at_least(&draws.min(successes), count);
        let ways = successes.ln_choose(count) + failures.ln_choose(draws - count);
        only_where(inside, ways - (successes + failures).ln_choose(draws))
    };
    tail(tail, count) = summed(tail, count, &[draws.clone(), successes.clone(), failures.clone()], Hypergeometric::FAMILY);
    draw(generator) = hypergeometric(draws, successes, failures, generator);
}

/// Gives each item a uniform and takes the least, narrowing in on the threshold by halves.
fn hypergeometric(
    mut draws: f64,
    mut successes: f64,
    mut failures: f64,
    generator: &mut Generator,
) -> f64 {
    if draws > successes + failures || successes + failures > 2f64.powi(53) {
        return f64::NAN;
    }
    let mut taken = 0.0;
    while draws > 0.0 && draws < successes + failures {
        let [low_successes, low_failures] =
            [successes, failures].map(|items| random::binomial(items, 0.5, generator));
        if low_successes + low_failures > draws {
            (successes, failures) = (low_successes, low_failures);
        } else {
            (taken, draws) = (taken + low_successes, draws - low_successes - low_failures);
            (successes, failures) = (successes - low_successes, failures - low_failures);
        }
    }
    taken + if draws > 0.0 { successes } else { 0.0 }
}

/// A tail as the sum of its probabilities, row by row. No count exceeds the first argument.
fn summed(tail: Tail, count: &Expr, arguments: &[Expr], family: &Family) -> Expr {
    let rows = arguments
        .iter()
        .map(Expr::len)
        .fold(count.len(), usize::max);
    Expr::concat((0..rows).map(|row| {
        let at = |column: &Expr| column.at(row.min(column.len() - 1));
        let (Some(count), Some(most @ ..=MAX_SUMMED)) =
            (at(count).value(), at(&arguments[0]).value())
        else {
            let cause = format!(
                "the cdf of {} needs known counts of at most {MAX_SUMMED}",
                family.name
            );
            return Expr::invalid(ExprError::Other(cause));
        };
        let counts: Expr = (0..=most as u32)
            .filter(|&term| (f64::from(term) <= count) == (tail == Tail::Lower))
            .collect();
        (family.log_density)(&counts, &arguments.iter().map(at).collect::<Vec<_>>()).log_sum_exp()
    }))
}

family! {
    /// Each whole number from `lower` to `upper`, equally likely.
    DiscreteRange(lower: WHOLE, upper: WHOLE) as "discrete_range" on Domain::WHOLE;
    limits = [lower.clone(), upper.clone()];
    density(x) = only_where(at_least(x, lower) * at_least(upper, x), -range_size(lower, upper).ln());
    tail(tail, x) = (if tail == Tail::Lower { x - lower + 1.0 } else { upper - x } / range_size(lower, upper)).ln();
    draw(generator) = if lower <= upper { lower + ((upper - lower + 1.0) * random::uniform(generator)).floor() } else { f64::NAN };
}

fn range_size(lower: &Expr, upper: &Expr) -> Expr {
    (upper - lower + 1.0).require(Domain::POSITIVE, "the number of values of discrete_range")
}

//! Families of counts from urns whose contents change. Most of their tails have to be summed.

use drawmill_math::special::Tail;

use super::bounded::beta_density;
use super::counts::{for_each_count, geometric};
use super::formulas::{at_least, from_tail, only_where};
use super::saddle_point::{by_size, careful_binomial};
use super::trials::{binomial, failures};
use super::{Family, Univariate};
use crate::distributions::random;
use crate::{Domain, Expr, ExprError, Generator};

/// The most probabilities that one tail adds up over all its rows, which bounds the graph's memory.
const MAX_SUMMED: f64 = 1e7;

family! {
    /// A binomial count whose probability is beta.
    BetaBinomial(trials: COUNT, alpha: POSITIVE, beta: POSITIVE) as "beta_binomial" on Domain::COUNT;
    limits = [0.0.into(), trials.clone()];
    density(count) = beta_binomial(count, trials, alpha, beta);
    tail(tail, count) = summed_tail(tail, count, &BetaBinomial::new(trials, alpha, beta));
    draw(generator) = random::binomial(trials, random::beta(alpha, beta, generator), generator);
}

fn beta_binomial(count: &Expr, trials: &Expr, alpha: &Expr, beta: &Expr) -> Expr {
    let (failures, total) = (failures(count, trials), alpha + beta);
    let plain = || {
        ln_multichoose(alpha, count) + ln_multichoose(beta, &failures)
            - ln_multichoose(&total, trials)
    };
    // Likelihood times prior over posterior holds at any probability, and cancels least at the mean.
    let careful = || {
        let (updated_alpha, updated_beta) = (alpha + count, beta + &failures);
        let mean = &updated_alpha / (&total + trials);
        binomial(count, trials, &mean) + beta_density(&mean, alpha, beta)
            - beta_density(&mean, &updated_alpha, &updated_beta)
    };
    by_size(&count.min(&failures), &[count], plain, careful)
}

/// ln(Γ(`kinds` + `count`) / (Γ(`kinds`) `count`!)), which stays small if either argument does.
fn ln_multichoose(kinds: &Expr, count: &Expr) -> Expr {
    for_each_count(count, kinds, |count| match kinds.ln_rising_of_rows(count) {
        Some(rising) => rising - (count + 1.0).ln_gamma(),
        None => count.select(-count.ln() - kinds.ln_beta(count), 0.0),
    })
}

family! {
    /// The failures before so many `successes`, when their probability is beta.
    BetaNegBinomial(successes: POSITIVE, alpha: POSITIVE, beta: POSITIVE) as "beta_neg_binomial" on Domain::COUNT;
    density(count) = {
        let total = alpha + beta + successes;
        let none = alpha.ln_rising(successes) - (alpha + beta).ln_rising(successes);
        ln_multichoose(successes, count) + ln_multichoose(beta, count) - ln_multichoose(&total, count) + none
    };
    tail(tail, count) = {
        let log_cdf = summed(&0.0.into(), count, &BetaNegBinomial::new(successes, alpha, beta));
        from_tail(tail, Tail::Lower, log_cdf.min(0.0))
    };
    draw(generator) = {
        let log_odds = random::ln_gamma(alpha, generator) - random::ln_gamma(beta, generator);
        random::poisson(libm::exp(random::ln_gamma(successes, generator) - log_odds), generator)
    };
}

family! {
    /// The Yule-Simon distribution on 1, 2, …, whose tail falls as the power `shape`.
    YuleSimon(shape: POSITIVE) as "yule_simon" on Domain { lower: 1.0, ..Domain::COUNT };
    density(count) = for_each_count(count, shape, |count| count.ln_beta(shape + 1.0)) + shape.ln();
    tail(tail, count) = from_tail(tail, Tail::Upper, count.ln() + count.ln_beta(shape + 1.0));
    draw(generator) = 1.0 + geometric(libm::exp(-random::exponential(generator) / shape), generator);
}

family! {
    /// The number of successes among `draws` items taken without replacement.
    Hypergeometric(draws: COUNT, successes: COUNT, failures: COUNT) as "hypergeometric" on Domain::COUNT;
    limits = [(draws - failures).max(0.0), draws.min(successes)];
    density(count) = {
        let population = successes + failures;
        let left = (&population - draws).require(Domain::NON_NEGATIVE, "the population of hypergeometric less its draws");
        // Two binomials given their total. Any probability serves, and this one cancels least.
        let chances = [draws / &population, left / &population];
        let term = |taken: &Expr, of: &Expr| careful_binomial(taken, &(of - taken), chances.clone());
        let inside = at_least(count, &(draws - failures)) * at_least(&draws.min(successes), count);
        only_where(inside, term(count, successes) + term(&(draws - count), failures) - term(draws, &population))
    };
    tail(tail, count) = summed_tail(tail, count, &Hypergeometric::new(draws, successes, failures));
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

/// A tail of a bounded `law`. The smaller side has the digits, so both are summed.
fn summed_tail(tail: Tail, count: &Expr, law: &Univariate) -> Expr {
    let [least, greatest] = law.limits();
    let lower = summed(&least, &count.min(&greatest), law);
    let upper = summed(&(count + 1.0).max(&least), &greatest, law);
    lower.lt(&upper).select(
        from_tail(tail, Tail::Lower, lower),
        from_tail(tail, Tail::Upper, upper),
    )
}

/// The log of the sum of the probabilities from `first` to `last`, row by row.
fn summed(first: &Expr, last: &Expr, law: &Univariate) -> Expr {
    let refuse = |limit: &str| {
        let name = law.family.name;
        Expr::invalid(ExprError::Other(format!(
            "the cdf of {name} is a sum of probabilities, so {limit}"
        )))
    };
    let rows = law
        .arguments
        .iter()
        .chain([first, last])
        .map(Expr::len)
        .fold(1, usize::max);
    // An infinite point lies outside the support, where the sum is not used.
    let lengths = last
        .abs()
        .eq(f64::INFINITY)
        .select(0.0, (last - first + 1.0).max(0.0));
    let (first, lengths) = (first.broadcast(rows), lengths.broadcast(rows));
    let (Some(first), Some(lengths)) = (first.values(), lengths.values()) else {
        return refuse("its counts must not depend on a parameter");
    };
    if !(lengths.iter().sum::<f64>() <= MAX_SUMMED) {
        return refuse(&format!(
            "it is limited to {MAX_SUMMED} terms over all rows"
        ));
    }
    Expr::concat((0..rows).map(|row| {
        let counts: Expr = (0..lengths[row] as usize)
            .map(|step| first[row] + step as f64)
            .collect();
        if counts.is_empty() {
            return f64::NEG_INFINITY.into();
        }
        let own: Vec<Expr> = law
            .arguments
            .iter()
            .map(|column| column.at(row.min(column.len() - 1)))
            .collect();
        (law.family.log_density)(&counts, &own).log_sum_exp()
    }))
}

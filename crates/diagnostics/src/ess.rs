//! The effective sample size of half chains, by Geyer's (1992) initial monotone sequence.

use crate::Undefined;
use crate::autocovariance::Autocovariance;
use crate::split::Halves;

/// The effective sample size for the mean, at most N log10 N for N values.
pub(crate) fn effective_size(halves: &Halves) -> Result<f64, Undefined> {
    if halves.length() < 3 {
        return Err(Undefined::TooFewDraws);
    }
    if halves.within == 0.0 {
        return Err(Undefined::Stuck);
    }
    let count = halves.count() as f64;
    // Antithetic chains can drive the estimated time to zero or below.
    Ok(count / autocorrelation_time(halves).max(1.0 / libm::log10(count)))
}

/// Adds autocorrelations in pairs while the pairs stay positive, and never lets a pair grow.
fn autocorrelation_time(halves: &Halves) -> f64 {
    let mut autocovariance = Autocovariance::new(halves);
    let variance = halves.pooled_variance();
    let mut correlation = |lag| 1.0 - (halves.within - autocovariance.at(lag)) / variance;

    let (mut even, mut odd) = (1.0, correlation(1));
    let (mut lag, mut total, mut least_pair) = (0, 0.0, f64::INFINITY);
    while lag + 5 < halves.length() && even + odd > 0.0 {
        least_pair = least_pair.min(even + odd);
        total += least_pair;
        lag += 2;
        (even, odd) = (correlation(lag), correlation(lag + 1));
    }
    if lag == 0 {
        // With no pair to go on, R's posterior package takes half the draws to be effective.
        return 2.0;
    }
    // Ending on an even lag steadies the estimate for antithetic chains.
    let last = if even + odd >= 0.0 {
        even
    } else {
        even.max(0.0)
    };
    2.0 * total - 1.0 + last
}

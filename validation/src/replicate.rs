//! Independent repetitions of a fit.

use drawmill::samplers::ChainRng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::Failure;

/// Calls `fit` in parallel with `count` seeds that `seed` gives. The first failure in their order is
/// reported, so the thread count does not show.
pub(crate) fn replicate<T: Send>(
    count: usize,
    seed: u64,
    fit: impl Fn(u64) -> Result<T, Failure> + Sync,
) -> Result<Vec<T>, Failure> {
    let seeds = ChainRng::seed_from_u64(seed).random_iter().take(count);
    let named = |seed: u64| {
        fit(seed).map_err(|error| format!("the fit with seed {seed} failed: {error}").into())
    };
    let results: Vec<_> = Vec::from_iter(seeds).into_par_iter().map(named).collect();
    results.into_iter().collect()
}

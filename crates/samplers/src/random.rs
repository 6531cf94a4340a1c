//! Random streams, and draws from them that have the same bits on every platform.

use rand::distr::Open01;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// The generator that each chain owns.
pub type ChainRng = rand_xoshiro::Xoshiro256PlusPlus;

/// Where the tail of `rand_distr`'s normal ziggurat begins.
const ZIGGURAT_TAIL: f64 = 3.654152885361008796;

/// The streams of chains 0, 1, 2, ... under `seed`, each 2^128 draws after the one before.
pub fn streams(seed: u64) -> impl Iterator<Item = ChainRng> {
    std::iter::successors(Some(ChainRng::seed_from_u64(seed)), |previous| {
        let mut next = previous.clone();
        next.jump();
        Some(next)
    })
}

/// A standard normal draw.
///
/// `rand_distr` reads the body of the distribution from tables, but computes its tail with the
/// platform's logarithm, whose last bit varies. A draw in the tail is therefore made again.
#[inline]
pub fn standard_normal(rng: &mut ChainRng) -> f64 {
    let draw: f64 = rng.sample(StandardNormal);
    if draw.abs() < ZIGGURAT_TAIL {
        draw
    } else {
        normal_tail(rng).copysign(draw)
    }
}

/// A standard normal draw above [`ZIGGURAT_TAIL`] (Marsaglia 1964).
#[cold]
fn normal_tail(rng: &mut ChainRng) -> f64 {
    loop {
        let uniform: f64 = rng.sample(Open01);
        let draw = (ZIGGURAT_TAIL * ZIGGURAT_TAIL - 2.0 * libm::log(uniform)).sqrt();
        if rng.random::<f64>() * draw < ZIGGURAT_TAIL {
            return draw;
        }
    }
}

/// The source of a kernel's discrete choices.
///
/// A test can implement this to walk every branch of [`Nuts`](crate::Nuts) with its probability.
pub trait Choices {
    /// Returns true with the given probability: always from 1 up, and never for NaN.
    fn coin(&mut self, probability: f64) -> bool;
}

impl Choices for ChainRng {
    #[inline]
    fn coin(&mut self, probability: f64) -> bool {
        self.random::<f64>() < probability
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn neighbouring_seeds_and_chains_share_no_draws() {
        let mut seen = HashSet::new();
        for seed in [0, 1, 2, u64::MAX] {
            for mut rng in streams(seed).take(8) {
                seen.extend((0..100).map(|_| rng.random::<u64>()));
            }
        }
        assert_eq!(seen.len(), 32 * 100);
    }

    #[test]
    fn the_redrawn_tail_has_the_mean_of_a_normal_tail() {
        let mut rng = ChainRng::seed_from_u64(1);
        let count = 200_000;
        let mean = (0..count).map(|_| normal_tail(&mut rng)).sum::<f64>() / f64::from(count);
        let density = libm::exp(-0.5 * ZIGGURAT_TAIL.powi(2)) / std::f64::consts::TAU.sqrt();
        let expected = density / (0.5 * libm::erfc(ZIGGURAT_TAIL / 2f64.sqrt()));
        // The tail's sd is 0.23, so this is six standard errors.
        assert!((mean - expected).abs() < 0.0031, "{mean} for {expected}");
    }
}

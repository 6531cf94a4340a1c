//! Chains with known properties.

use rand::{RngExt, SeedableRng};
use rand_distr::{Distribution, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;

pub type Random = Xoshiro256PlusPlus;
pub type Chains = Vec<Vec<f64>>;

pub fn random() -> Random {
    Random::seed_from_u64(1)
}

/// Four chains of `length` values.
pub fn chains(length: usize, mut next: impl FnMut() -> f64) -> Chains {
    (0..4)
        .map(|_| (0..length).map(|_| next()).collect())
        .collect()
}

pub fn independent(random: &mut Random, length: usize, law: impl Distribution<f64>) -> Chains {
    chains(length, || law.sample(random))
}

/// Standard normal chains whose neighbouring draws have the given correlation.
pub fn autoregressive(random: &mut Random, length: usize, correlation: f64) -> Chains {
    let mut value: f64 = random.sample(StandardNormal);
    chains(length, || {
        let shock: f64 = random.sample(StandardNormal);
        value = correlation * value + (1.0 - correlation * correlation).sqrt() * shock;
        value
    })
}

pub fn mapped(chains: &Chains, map: impl Fn(f64) -> f64) -> Chains {
    let map_chain = |chain: &Vec<f64>| chain.iter().map(|&value| map(value)).collect();
    chains.iter().map(map_chain).collect()
}

#[track_caller]
pub fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    let is_near = (actual - expected).abs() <= tolerance;
    assert!(is_near, "{actual} is not within {tolerance} of {expected}");
}

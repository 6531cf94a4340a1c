//! A seed gives these bits on every platform.
//!
//! The values say nothing about correctness. They change with any change to a kernel or to warm-up,
//! and a difference between two machines is a fault.

use crate::sample::{SAMPLERS, Sample, seeded, using};
use crate::targets::{autoregression, eight_schools, equicorrelated};

/// The evaluations of a run, and the last number that it drew.
fn fingerprint(sample: Sample) -> (u64, f64) {
    let last = sample.chains.last().unwrap().positions.last().unwrap();
    (sample.evaluations, *last)
}

#[test]
fn each_sampler_repeats_its_bits() {
    let of = |sampler| fingerprint(Sample::new(&eight_schools(false), using(sampler), 500));
    let expected = [
        (10376, 0.28564578947963243),
        (18093, 1.0068738129049617),
        (10195, -0.08153834497473153),
        (20466, 1.730786187527732),
    ];
    assert_eq!(SAMPLERS.map(of), expected);
}

#[test]
fn dense_and_low_rank_metrics_repeat_their_bits() {
    let targets = [autoregression(20, 0.9), equicorrelated(90, 0.5)];
    let of = |target| fingerprint(Sample::new(&target, seeded(0), 100));
    let expected = [(2605, -0.05364828386300466), (3685, -0.6118377929204986)];
    assert_eq!(targets.map(of), expected);
}

//! Faults that exact starts catch.

use drawmill::model::MappedDensity;
use drawmill::samplers::{MetropolisHastings, Proposal, RandomWalk};

use super::*;
use crate::kernels::{Lopsided, TUNED};
use crate::targets::conjugate::beta_binomial;
use crate::targets::joint;
use crate::targets::shapes::correlated_normal;
use crate::{Check, Layer, Report};

fn kernel_failures(make: MakeKernel) -> Vec<&'static str> {
    let target = normal();
    failures(trial(make).run(&target, 1))
}

#[test]
fn a_jacobian_that_is_missing_or_half_there_is_caught() {
    fn less_ln_complement(log_odds: f64) -> [f64; 2] {
        [log_odds.exp().ln_1p(), 1.0 / (1.0 + (-log_odds).exp())]
    }
    fn less_both(log_odds: f64) -> [f64; 2] {
        let [value, slope] = less_ln_complement(log_odds);
        [2.0 * value - log_odds, 2.0 * slope - 1.0]
    }
    let target = beta_binomial([2.0, 3.0], 0, 0).unwrap();
    for (term, statistic) in [
        (less_both as fn(_) -> _, "variance"),
        (less_ln_complement, "mean"),
    ] {
        let density = || Altered(target.model.density(), term);
        assert!(failures(trial(NUTS).run_on(&target, density, 1)).contains(&statistic));
    }
    let unaltered = || Altered(target.model.density(), |_| [0.0; 2]);
    assert!(failures(trial(NUTS).run_on(&target, unaltered, 1)).is_empty());
}

/// A mapped density that has only a share of the log Jacobian of its effects.
struct Shortened(MappedDensity, f64);

impl LogDensity for Shortened {
    fn dimension(&self) -> usize {
        self.0.dimension()
    }

    fn log_density(&mut self, position: &[f64]) -> f64 {
        const STEP: f64 = 1e-6;
        let mut here = position.to_vec();
        let mut of_effects = self.0.restore(&mut here);
        // The slopes of the scales' own curves are no part of the fault.
        for scale in 0..position.len() - joint::SIZE {
            let mut beside = position.to_vec();
            beside[scale] += STEP;
            self.0.restore(&mut beside);
            of_effects -= ((beside[scale] - here[scale]) / STEP).ln();
        }
        self.0.log_density(position) - (1.0 - self.1) * of_effects
    }
}

#[test]
fn a_joint_map_with_a_part_of_its_jacobian_missing_is_caught() {
    for build in [joint::chain, joint::process, joint::ridge, joint::spectrum] {
        let target = build().unwrap();
        let trial = Trial {
            kernel: TUNED[0],
            starts: 2000,
            is_headline: false,
            ..trial(NUTS)
        };
        let with = |share| {
            let density = || Shortened(target.map.as_ref().unwrap()(), share);
            failures(trial.run_on(&target, density, 1))
        };
        assert!(with(0.75).contains(&"distribution"));
        assert!(with(1.0).is_empty());
    }
}

#[test]
fn a_dropped_data_row_is_caught() {
    let short = normal_normal(&MEASUREMENTS[..4]).unwrap();
    assert!(failures(trial(NUTS).run_on(&normal(), || short.model.density(), 1)).contains(&"mean"));
}

#[test]
fn an_omitted_hastings_term_is_caught() {
    struct Forgetful;
    impl Proposal for Forgetful {
        fn propose(&mut self, current: &[f64], proposed: &mut [f64], rng: &mut ChainRng) -> f64 {
            Lopsided.propose(current, proposed, rng);
            0.0
        }
    }
    assert!(kernel_failures(&|_| boxed(MetropolisHastings::new(Forgetful))).contains(&"mean"));
    assert!(kernel_failures(&|_| boxed(MetropolisHastings::new(Lopsided))).is_empty());
}

#[test]
fn unrecorded_rejections_are_caught() {
    let failures = kernel_failures(&|_| {
        let mut walk = RandomWalk::new(2.4)?;
        boxed(step(move |density, point, rng| {
            let before = point.position[0];
            while point.position[0] == before {
                walk.step(density, point, rng);
            }
        }))
    });
    assert!(failures.contains(&"variance"));
}

#[test]
fn a_stale_density_is_caught() {
    let failures = kernel_failures(&|_| {
        let mut walk = RandomWalk::new(2.4)?;
        boxed(step(move |density, point, rng| {
            let stale = point.log_density;
            walk.step(density, point, rng);
            point.log_density = stale;
        }))
    });
    assert!(failures.contains(&"variance"));
}

#[test]
fn hamiltonian_steps_that_are_always_accepted_are_caught() {
    let failures = kernel_failures(&|_| {
        boxed(step(|density, point, rng| {
            let mut slope = [0.0];
            density.log_density_and_gradient(&point.position, &mut slope);
            point.position[0] += standard_normal(rng) + 0.5 * slope[0];
        }))
    });
    assert!(failures.contains(&"variance"));
}

/// NUTS in two dimensions, whose momentum is a function of standard normal noise.
struct Launched(Nuts, fn([f64; 2]) -> [f64; 2]);

impl Kernel for Launched {
    fn uses_gradient(&self) -> bool {
        true
    }

    fn step(
        &mut self,
        density: &mut dyn LogDensity,
        point: &mut Point,
        rng: &mut ChainRng,
    ) -> Transition {
        let momentum = self.1([standard_normal(rng), standard_normal(rng)]);
        self.0.step_with(density, point, &momentum, rng).0
    }
}

#[test]
fn momentum_from_the_transposed_factor_is_caught() {
    // With L the factor of the target's correlation, a momentum is the noise divided by L', and
    // whitening multiplies it by L'. Dividing by L instead leaves L' L^-1.
    fn transposed([first, second]: [f64; 2]) -> [f64; 2] {
        let (correlation, remainder) = (0.96, 0.28);
        let divided = (second - correlation * first) / remainder;
        [first + correlation * divided, remainder * divided]
    }
    let target = correlated_normal().unwrap();
    let with = |momentum: fn([f64; 2]) -> [f64; 2]| {
        failures(trial(&|_| boxed(Launched(Nuts::new(0.9)?, momentum))).run(&target, 1))
    };
    assert!(with(transposed).contains(&"variance"));
    assert!(with(|noise| noise).is_empty());
}

#[test]
fn a_kernel_that_returns_its_input_is_caught_and_reported() {
    let target = normal();
    let findings = trial(&|_| boxed(step(|_, _, _| ()))).run(&target, 1);
    let check = Check::new(Layer::ExactStarts, ["a normal", "idle"], 10_000, findings);
    let report = Report::new(Depth::Quick, 1, vec![check]);
    let expected =
        "layer 1, idle on a normal\n    correlation of start and end in mu is 1.0000, outside";
    assert!(
        !report.passed && report.to_string().contains(expected),
        "{report}"
    );
}

#[test]
fn the_advertised_error_in_a_variance_is_caught() {
    let target = normal();
    let trial = Trial {
        kernel: Frozen::new("inflated", 1, &|_| boxed(exact_sampler(1.04))),
        starts: Depth::Quick.headline_starts(),
        ..trial(NUTS)
    };
    let catches = |&seed: &u64| failures(trial.run(&target, seed)).contains(&"variance");
    // At a power of 99.7%, three misses in twenty have a chance of 3e-5.
    assert!((0..20).filter(catches).count() >= 18);
}

#[test]
fn statistics_that_share_a_comparison_catch_the_error_that_they_state() {
    let (target, shared) = (
        normal(),
        Trial {
            is_headline: false,
            ..trial(NUTS)
        },
    );
    let inflation = 1.0 + shared.run(&target, 0).unwrap().power.unwrap().variance;
    let make = |_| boxed(exact_sampler(inflation));
    let trial = Trial {
        kernel: Frozen::new("inflated", 1, &make),
        ..shared
    };
    let catches = |&seed: &u64| failures(trial.run(&target, seed)) == ["distribution"];
    // At a power of 99%, six misses in fifty have a chance of 1e-5.
    assert!((0..50).filter(catches).count() >= 45);
}

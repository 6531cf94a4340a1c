//! Single transitions whose outcomes are known.

use std::f64::consts::FRAC_PI_2;
use std::sync::{Arc, Mutex};

use drawmill_model::LogDensity;
use drawmill_samplers::{
    ChainRng, FrozenChain, Hmc, Kernel, Metric, MetropolisHastings, Mixture, Nuts, Point, Proposal,
    RandomWalk, Refinement, SplitHmc, Stop, Transition, streams,
};

use crate::orbits::Reluctant;
use crate::targets::{Target, normals, unit_normal};

const REPEATS: usize = 2000;

/// Transitions from `start`, each with the first position that it tried and the one where it ended.
fn from_one_start(
    mut kernel: impl Kernel,
    start: f64,
    term: fn(f64) -> (f64, f64),
) -> Vec<(Transition, [f64; 2])> {
    let tried = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&tried);
    let mut target = Target::independent(1, move |_, x| {
        log.lock().unwrap().push(x);
        term(x)
    });
    let start = Point::new(&mut target, &[start], true).unwrap();
    let mut rng = streams(6).next().unwrap();
    let repeat = |_| {
        tried.lock().unwrap().clear();
        let mut point = start.clone();
        let step = kernel.step(&mut target, &mut point, &mut rng);
        (step, [tried.lock().unwrap()[0], point.position[0]])
    };
    (0..REPEATS).map(repeat).collect()
}

fn normal(x: f64) -> (f64, f64) {
    (-0.5 * x * x, -x)
}

/// Asserts that uniform `values` fill a range. They miss its last 1% with a chance of 2e-9.
#[track_caller]
fn assert_spans(values: impl Iterator<Item = f64>, [least, greatest]: [f64; 2]) {
    let shares: Vec<f64> = values.map(|x| (x - least) / (greatest - least)).collect();
    assert!(shares.iter().all(|share| (-1e-3..1.001).contains(share)));
    assert!(shares.iter().any(|&share| share < 0.01) && shares.iter().any(|&share| share > 0.99));
}

#[test]
fn step_sizes_are_jittered_by_the_documented_shares() {
    // On so steep a slope, the first step goes size² slope / 2 whatever the momentum.
    let slope = |x| (1e6 * x, 1e6);
    let size = |(_, [tried, _]): (Transition, [f64; 2])| (tried / 5e5).sqrt();
    let hmc = from_one_start(Hmc::new(0.5, 1).unwrap(), 0.0, slope);
    assert_spans(hmc.into_iter().map(size), [0.425, 0.575]);
    let nuts = Nuts::new(0.5).unwrap().with_max_depth(1).unwrap();
    assert_spans(
        from_one_start(nuts, 0.0, slope).into_iter().map(size),
        [0.35, 0.65],
    );
    // From so far out, split HMC goes to the cosine of its angle.
    let split = from_one_start(SplitHmc::new(3).unwrap(), 1e6, normal);
    assert!(
        split
            .iter()
            .all(|(step, _)| step.step_size == FRAC_PI_2 / 3.0)
    );
    let quarters = split
        .iter()
        .map(|(_, [tried, _])| 3.0 * libm::acos(tried / 1e6) / FRAC_PI_2);
    assert_spans(quarters, [0.85, 1.15]);
}

#[test]
fn hmc_takes_from_half_to_one_and_a_half_times_its_steps() {
    for (hmc, expected) in [
        (Hmc::new(0.1, 6), [3.0, 9.0]),
        (Hmc::new(0.1, 8), [4.0, 12.0]),
    ] {
        let steps = from_one_start(hmc.unwrap(), 0.0, normal);
        assert_spans(
            steps.iter().map(|(step, _)| step.leapfrog_count.into()),
            expected,
        );
    }
}

#[test]
fn one_leapfrog_step_reports_its_own_energy_and_acceptance() {
    let hmc = Hmc::new(1.5, 1).unwrap().with_refinement(Refinement::NONE);
    for (step, [tried, end]) in from_one_start(hmc, 0.0, normal) {
        // From the mode, a step of size h goes to h p and adds h² x² / 8 to the energy p² / 2.
        let rise = -libm::log(step.accept_stat);
        let squared_size = 8.0 * rise / (tried * tried);
        let energy = 0.5 * tried * tried / squared_size + if end == 0.0 { 0.0 } else { rise };
        assert!((1.62..2.98).contains(&squared_size), "{step:?}");
        assert!((step.energy / energy - 1.0).abs() < 1e-6, "{step:?}");
        assert_eq!((step.log_density, step.step_size), (normal(end).0, 1.5));
        assert!(!step.divergent && !step.zero_density);
    }
}

#[test]
fn hmc_reports_a_step_over_an_edge_and_stays() {
    let half_line = |x| (if x < 0.0 { f64::NEG_INFINITY } else { 0.0 }, 0.0);
    for (step, [tried, end]) in from_one_start(Hmc::new(1.0, 1).unwrap(), 0.0, half_line) {
        assert_eq!((step.zero_density, step.divergent), (tried < 0.0, false));
        assert_eq!(
            (step.accept_stat, end),
            (f64::from(tried > 0.0), tried.max(0.0))
        );
    }
}

#[test]
fn hmc_diverges_on_a_long_fall_that_no_single_step_makes() {
    // The steps are of one length, and the ground falls by 100 for each unit.
    let hmc = Hmc::new(1.0, 40).unwrap().with_refinement(Refinement::NONE);
    for (step, [tried, _]) in from_one_start(hmc, 0.0, |x| (-100.0 * x.abs(), 0.0)) {
        let steps_to_ceiling = (10.0 / tried.abs()).floor() as u32 + 1;
        assert!(step.leapfrog_count <= steps_to_ceiling);
        assert_eq!(step.divergent, step.leapfrog_count == steps_to_ceiling);
    }
}

#[test]
fn a_walk_proposes_noise_of_its_step_size() {
    let steps = from_one_start(RandomWalk::new(3.0).unwrap(), 5.0, |_| (0.0, 0.0));
    let squares = steps
        .iter()
        .map(|(_, [tried, _])| ((tried - 5.0) / 3.0).powi(2));
    // Six standard errors of a mean square.
    assert!((squares.sum::<f64>() / REPEATS as f64 - 1.0).abs() < 0.19);
}

/// Always proposes one place, with one log Hastings ratio.
struct Fixed(f64, f64);

impl Proposal for Fixed {
    fn propose(&mut self, _: &[f64], proposed: &mut [f64], _: &mut ChainRng) -> f64 {
        proposed[0] = self.0;
        self.1
    }
}

#[test]
fn metropolis_accepts_by_its_ratio_and_refuses_poles_and_gaps() {
    let term = |x: f64| (if x.is_finite() { -x } else { x }, 0.0);
    for (proposed, log_hastings, chance, flags) in [
        (3.0, 0.5, libm::exp(-1.5), (false, false)),
        (3.0, 2.0, 1.0, (false, false)),
        (0.5, f64::NAN, 0.0, (false, false)),
        (f64::INFINITY, 0.0, 0.0, (true, false)),
        (f64::NEG_INFINITY, 0.0, 0.0, (false, true)),
        (f64::NAN, 0.0, 0.0, (false, true)),
    ] {
        let kernel = MetropolisHastings::new(Fixed(proposed, log_hastings));
        for (step, [_, end]) in from_one_start(kernel, 1.0, term) {
            assert_eq!(
                (step.accept_stat, (step.divergent, step.zero_density)),
                (chance, flags)
            );
            assert_eq!((step.log_density, step.energy), (-end, end));
        }
    }
}

#[test]
fn a_mixture_uses_each_kernel_with_its_probability() {
    let [usual, occasional] = [1.0, 2.0].map(|size| RandomWalk::new(size).unwrap());
    let mixture = Mixture::new(usual, occasional, 0.2).unwrap();
    assert!(!Kernel::uses_gradient(&Box::new(mixture.clone())));
    let steps = from_one_start(mixture, 0.0, normal);
    let count = steps
        .iter()
        .filter(|(step, _)| step.step_size == 2.0)
        .count();
    // Six standard errors of the count.
    assert!(count.abs_diff(400) < 108, "{count}");
}

#[test]
fn a_frozen_chain_knows_its_evaluations_and_its_position() {
    let walk = RandomWalk::new(1.0).unwrap();
    let mut chain = FrozenChain::new(unit_normal(1), Metric::identity(1), walk, &[0.0]).unwrap();
    let mut rng = streams(1).next().unwrap();
    (0..3).for_each(|_| _ = chain.step(&mut rng));
    assert_eq!(chain.evaluations(), 4);
    chain.move_to(&[0.25]).unwrap();
    assert_eq!(chain.position(), [0.25]);
}

/// Why NUTS stops after one step of size 1 from 0, and the leapfrog steps that this took.
fn one_step(mut target: impl LogDensity, momentum: f64, refinement: Refinement) -> (Stop, u32) {
    let nuts = Nuts::new(1.0).unwrap().with_max_depth(1).unwrap();
    let mut point = Point::new(&mut target, &[0.0], true).unwrap();
    let choices = &mut Reluctant::default();
    let mut nuts = nuts.with_refinement(refinement);
    let (step, stop) = nuts.step_with(&mut target, &mut point, &[momentum], choices);
    (stop, step.leapfrog_count)
}

/// Level ground, on which steps go straight, whose height is a function of the place.
fn terraces(height: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Target {
    Target::independent(1, move |_, x| (height(x), 0.0))
}

#[test]
fn a_step_is_halved_until_its_energy_varies_by_at_most_the_tolerance() {
    // From the mode of a normal, a step of size h to x adds h² x² / (8 sd⁴). With an sd of 1 and a
    // momentum of 2, that is 0.5 in one step, and at most 0.096 in two.
    let leapfrogs = |tolerance| {
        one_step(
            normals(&[(0.0, 1.0)]),
            2.0,
            Refinement::new(5, tolerance).unwrap(),
        )
    };
    assert_eq!(leapfrogs(0.5), (Stop::MaxDepth, 1));
    // One step, two halves, and one step back that must be rough as well.
    assert_eq!(leapfrogs(0.1), (Stop::MaxDepth, 4));
    // The step back varies by less than this, so it would not have been halved.
    assert_eq!(leapfrogs(0.45), (Stop::Irreversible, 4));
}

#[test]
fn a_jump_is_crossed_after_four_halvings_unless_it_is_huge_or_one_of_two() {
    let cross = |first: f64, second: f64| {
        let height = move |x| first * f64::from(x > 0.01) + second * f64::from(x > 0.99);
        one_step(terraces(height), 1.0, Refinement::new(6, 2.0).unwrap())
    };
    // A rough try ends at the jump. Forwards that is its first part, and backwards its last.
    let after = |halvings: u32| (Stop::MaxDepth, halvings + (2 << halvings) - 1);
    assert_eq!(cross(-2.0, 0.0), (Stop::MaxDepth, 1));
    assert_eq!(cross(-30.0, 0.0), after(4));
    assert_eq!(cross(30.0, -2.0), after(4));
    assert_eq!(cross(-31.0, 0.0), after(6));
    assert_eq!(cross(-1000.0, 0.0), after(6));
    assert_eq!(cross(-1001.0, 0.0), (Stop::Divergence, 7));
    // Two jumps are rough at levels 4 and 5 only in their last parts, and backwards from the first.
    assert_eq!(
        cross(-5.0, -2.5),
        (Stop::MaxDepth, 4 + 16 + 32 + 64 + 32 + 16 + 4)
    );
}

#[test]
fn a_fall_before_zero_density_tells_a_blow_up_from_an_edge() {
    for (ledge, depth, expected) in [
        (0.0..0.0, 0.0, Stop::ZeroDensity),
        (0.1..0.7, 1001.0, Stop::ZeroDensity),
        (0.1..0.7, 1003.0, Stop::Divergence),
        (0.695..0.7, 1003.0, Stop::Divergence),
    ] {
        // The step starts with an energy of 2, and goes to 2.
        let height = move |x: f64| match x / 2.0 {
            0.7.. => f64::NEG_INFINITY,
            share => -depth * f64::from(ledge.contains(&share)),
        };
        assert_eq!(
            one_step(terraces(height), 2.0, Refinement::NONE),
            (expected, 1)
        );
    }
}

#[test]
fn a_kick_of_divergent_energy_tells_a_blow_up_from_an_edge() {
    // From rest at a height of -500, half a kick gives the energy slope² / 8, which is 1000 at 89.4.
    for (slope, expected) in [(89.0, Stop::ZeroDensity), (90.0, Stop::Divergence)] {
        let height = |x: f64| if x > 1.0 { f64::NAN } else { -500.0 };
        let target = Target::independent(1, move |_, x| (height(x), slope));
        assert_eq!(one_step(target, 0.0, Refinement::NONE), (expected, 1));
    }
}

#[test]
fn the_ground_is_searched_between_the_ends_of_the_step_alone() {
    // The step goes from 5 to 7, over an edge at 6.5. Past 7 lies a pit that it never reaches.
    let mut target = terraces(|x| match x {
        ..6.5 => 0.0,
        6.5..=7.0 => f64::NAN,
        _ => -2000.0,
    });
    let mut point = Point::new(&mut target, &[5.0], true).unwrap();
    let mut nuts = Nuts::new(1.0).unwrap().with_refinement(Refinement::NONE);
    let (_, stop) = nuts.step_with(&mut target, &mut point, &[2.0], &mut Reluctant::default());
    assert_eq!(stop, Stop::ZeroDensity);
}

#[test]
fn an_edge_is_accepted_after_three_halvings() {
    let edge = terraces(|x| if x > 0.01 { f64::NAN } else { 0.0 });
    assert_eq!(
        one_step(edge, 1.0, Refinement::default()),
        (Stop::ZeroDensity, 4)
    );
}

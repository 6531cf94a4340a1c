//! Frozen kernels.

use drawmill_samplers::{
    ChainRng, Error, FrozenChain, Hmc, Kernel, Metric, MetropolisHastings, Mixture, Nuts, Point,
    Proposal, RandomWalk, Refinement, Run, Settings, SplitHmc, Transition, standard_normal,
    streams,
};
use libm::{exp, log};
use rand::RngExt;
use rand::distr::Open01;

use crate::sample::{SAMPLERS, Sample, using};
use crate::targets::{Target, log_gamma, normals, raw_gamma, unit_normal};

pub fn kernels(step: f64) -> Vec<(&'static str, Box<dyn Kernel>)> {
    let (nuts, split) = (Nuts::new(step).unwrap(), SplitHmc::new(2).unwrap());
    let mixture = Mixture::new(split.clone(), nuts.clone(), 0.3).unwrap();
    vec![
        ("walk", Box::new(RandomWalk::new(step).unwrap())),
        ("hmc", Box::new(Hmc::new(step, 3).unwrap())),
        ("split", Box::new(split)),
        ("nuts", Box::new(nuts)),
        ("mixture", Box::new(mixture)),
    ]
}

pub fn metrics() -> [Metric; 3] {
    [
        Metric::diagonal(&[0.5, 1.3]),
        Metric::dense(2, &[1.0, 0.4, 0.4, 0.7]),
        Metric::low_rank(&[0.7, 0.9], &[0.6, -0.8], &[1.6]),
    ]
    .map(|metric| metric.unwrap().centered_at(&[0.5, 1.0]).unwrap())
}

fn transitions(
    target: Target,
    kernel: impl Kernel,
    start: &[f64],
    count: usize,
) -> Vec<Transition> {
    let metric = Metric::identity(start.len());
    let mut chain = FrozenChain::new(target, metric, kernel, start).unwrap();
    let mut rng = streams(1).next().unwrap();
    (0..count).map(|_| chain.step(&mut rng)).collect()
}

#[test]
fn exact_draws_stay_exact_and_move() {
    const STARTS: usize = 10_000;
    // The log of a Gamma(2, 1) variable, and a Gamma(2, 1) variable with its edge at 0.
    let target = Target::independent(2, |index, x| match index {
        0 => (2.0 * x - exp(x), 2.0 - exp(x)),
        _ => (log(x) - x, 1.0 / x - 1.0),
    });
    let gamma =
        |rng: &mut ChainRng| -log(rng.sample::<f64, _>(Open01) * rng.sample::<f64, _>(Open01));
    let cdf = |x: f64| 1.0 - (1.0 + x) * exp(-x);
    let mut rng = streams(2).next().unwrap();
    for (metric, step) in metrics().into_iter().zip([1.5, 0.6, 1.0]) {
        for (name, kernel) in kernels(step) {
            let mut chain =
                FrozenChain::new(target.clone(), metric.clone(), kernel, &[1.0; 2]).unwrap();
            let (mut ranks, mut moved) = ([Vec::new(), Vec::new()], 0);
            for _ in 0..STARTS {
                let start = [log(gamma(&mut rng)), gamma(&mut rng)];
                chain.move_to(&start).unwrap();
                (0..4).for_each(|_| _ = chain.step(&mut rng));
                let end = chain.position();
                moved += usize::from((end[0] - start[0]).abs() > 1e-9);
                ranks[0].push(cdf(exp(end[0])));
                ranks[1].push(cdf(end[1]));
            }
            assert!(moved > STARTS / 2, "{name} moved {moved} times");
            // The Dvoretzky-Kiefer-Wolfowitz bound at a false-alarm rate of 1e-9.
            let bound = (log(2e9) / (2 * STARTS) as f64).sqrt();
            for mut ranks in ranks {
                ranks.sort_by(f64::total_cmp);
                for (index, rank) in ranks.iter().enumerate() {
                    assert!(
                        (rank - index as f64 / STARTS as f64).abs() < bound,
                        "{name}"
                    );
                }
            }
        }
    }
}

#[test]
fn no_u_turn_is_missed_across_a_join() {
    let (mut target, mut rng) = (unit_normal(200), streams(3).next().unwrap());
    let normals = |rng: &mut ChainRng| [(); 200].map(|()| standard_normal(rng));
    let mut point = Point::new(&mut target, &normals(&mut rng), true).unwrap();
    for thousandths in (50..=500).step_by(2) {
        let mut nuts = Nuts::new(f64::from(thousandths) / 1000.0).unwrap();
        for _ in 0..10 {
            let (step, _) = nuts.step_with(&mut target, &mut point, &normals(&mut rng), &mut rng);
            assert!(step.tree_depth <= 7, "{step:?}");
        }
    }
}

/// Draws from Beta(3, 3), the median of five uniforms, wherever the chain is.
#[derive(Clone)]
struct FromPrior;

impl Proposal for FromPrior {
    fn propose(&mut self, current: &[f64], proposed: &mut [f64], rng: &mut ChainRng) -> f64 {
        let mut uniforms: [f64; 5] = rng.random();
        uniforms.sort_by(f64::total_cmp);
        proposed[0] = uniforms[2];
        let log_prior = |p: f64| 2.0 * log(p * (1.0 - p));
        log_prior(current[0]) - log_prior(proposed[0])
    }
}

#[test]
fn a_run_with_a_lopsided_proposal_applies_the_hastings_ratio() {
    let target = Target::independent(1, |_, p| (3.0 * log(p) + 9.0 * log(1.0 - p), f64::NAN));
    let kernel = MetropolisHastings::new(FromPrior);
    let run = Run::with_kernel(&target, Settings::default(), kernel).unwrap();
    let sample = Sample::of(run, &target, 10_000);
    sample.assert_mean(|p| p[0], 2.0 / 7.0, 0.002);
    assert_eq!(sample.tuning.warmup_iterations, 1000);
}

#[test]
fn a_nan_is_a_rejection_and_not_a_divergence() {
    for sampler in SAMPLERS {
        let sample = Sample::new(&raw_gamma(), using(sampler), 5000);
        sample.assert_moments(0, 2.0, 2f64.sqrt());
        sample.assert_mean(|x| f64::from(x[0] <= 0.0), 0.0, 0.0);
        assert!(sample.count(|step| step.zero_density) > 0);
        assert_eq!(sample.divergences(), 0);
    }
}

#[test]
fn a_blow_up_that_overflows_is_a_divergence_and_not_an_edge() {
    // Nearly every step that goes right lands where exp overflows.
    let nuts = Nuts::new(5000.0).unwrap().with_refinement(Refinement::NONE);
    let hmc = Hmc::new(5000.0, 1)
        .unwrap()
        .with_refinement(Refinement::NONE);
    let kernels: [Box<dyn Kernel>; 2] = [Box::new(nuts), Box::new(hmc)];
    for kernel in kernels {
        let steps = transitions(log_gamma(1, 1.0), kernel, &[0.0], 200);
        assert!(steps.iter().all(|step| !step.zero_density));
        assert!(steps.iter().filter(|step| step.divergent).count() > 180);
    }
}

#[test]
fn a_nan_gradient_where_there_is_mass_is_a_divergence() {
    let target = Target::independent(1, |_, x| {
        (-0.5 * x * x, if x > 1.0 { f64::NAN } else { -x })
    });
    let steps = transitions(target, Nuts::new(0.5).unwrap(), &[0.0], 200);
    assert!(steps.iter().any(|step| step.divergent));
    assert!(
        steps
            .iter()
            .all(|step| !step.zero_density && step.energy.is_finite())
    );
}

#[test]
fn refinement_prevents_divergences_that_a_finer_step_can() {
    let divergences = |refinement: Refinement| {
        let nuts = Nuts::new(1.0).unwrap().with_refinement(refinement);
        let steps = transitions(normals(&[(0.0, 0.01)]), nuts, &[0.01], 100);
        steps.iter().filter(|step| step.divergent).count()
    };
    assert_eq!(divergences(Refinement::NONE), 100);
    assert_eq!(divergences(Refinement::default()), 0);
}

#[test]
fn hmc_caps_its_steps() {
    let settings = Settings {
        sampler: drawmill_samplers::Sampler::Hmc,
        warmup: Some(0),
        step_size: Some(1e-9),
        max_depth: 20,
        ..Settings::default()
    };
    let mut run = Run::new(&unit_normal(1), settings).unwrap();
    run.warm_up(&()).unwrap();
    let method = run.tuning().unwrap().method;
    assert_eq!(method, drawmill_samplers::Method::Hmc { steps: 1024 });
}

#[test]
fn hmc_does_not_resonate() {
    // Six steps of size 1 are exactly one period of the leapfrog map.
    let target = unit_normal(1);
    let run = Run::with_kernel(&target, Settings::default(), Hmc::new(1.0, 6).unwrap()).unwrap();
    Sample::of(run, &target, 2000).assert_moments(0, 0.0, 1.0);
}

#[test]
fn split_hmc_never_rejects_on_a_standard_normal() {
    let steps = transitions(unit_normal(50), SplitHmc::new(1).unwrap(), &[1.0; 50], 100);
    assert!(
        steps
            .iter()
            .all(|step| step.accept_stat > 1.0 - 1e-12 && step.leapfrog_count == 1)
    );
}

#[test]
fn unusable_kernels_are_refused() {
    let (nuts, walk) = (Nuts::new(1.0).unwrap(), RandomWalk::new(1.0).unwrap());
    for error in [
        Nuts::new(f64::NAN).err(),
        nuts.clone().with_max_depth(0).err(),
        Hmc::new(0.1, 0).err(),
        Hmc::new(0.0, 1).err(),
        SplitHmc::new(5000).err(),
        RandomWalk::new(-1.0).err(),
        Refinement::new(40, 1.0).err(),
        Mixture::new(nuts.clone(), nuts.clone(), 1.5).err(),
        Mixture::new(nuts.clone(), walk, 0.5).err(),
        FrozenChain::new(unit_normal(2), Metric::identity(1), nuts, &[0.0; 2]).err(),
    ] {
        assert!(
            matches!(error, Some(Error::InvalidSetting { .. })),
            "{error:?}"
        );
    }
}

#[test]
fn nuts_does_not_stick_where_the_density_falls_steeply_to_an_edge() {
    // Steps from here must be refined, and an unrefined step back would leave the support.
    let (spot, nuts) = ([0.0752], Nuts::new(1.026).unwrap());
    let mut chain = FrozenChain::new(raw_gamma(), Metric::identity(1), nuts, &spot).unwrap();
    let mut rng = streams(4).next().unwrap();
    let escapes = (0..10_000).filter(|_| {
        chain.move_to(&spot).unwrap();
        chain.step(&mut rng);
        chain.position() != spot
    });
    let escapes = escapes.count();
    assert!(escapes > 5000, "{escapes}");
}

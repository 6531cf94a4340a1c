//! Tests that the checks can fail, and that they fail a right sampler no more often than they say.
//!
//! Each fault wraps or replaces a part of the engine through its public interfaces. Those that lie
//! deeper are patches in `planted_faults.py`, which also runs these tests by name.

use drawmill::diagnostics::{Variable, summarize};
use drawmill::exact::{Law, Normal};
use drawmill::model::ModelDensity;
use drawmill::samplers::{
    ChainRng, Kernel, MetropolisHastings, Nuts, Point, Proposal, RandomWalk, Transition,
    standard_normal,
};
use drawmill::{LogDensity, Sampler};
use rand::SeedableRng;

use crate::exact_starts::Trial;
use crate::fits::{Fitted, Study};
use crate::kernels::{DEFAULT, Frozen, Lopsided, MakeKernel, boxed};
use crate::level::Level;
use crate::report::Findings;
use crate::targets::Target;
use crate::targets::conjugate::{MEASUREMENTS, beta_binomial, normal_normal};
use crate::targets::shapes::correlated_normal;
use crate::{Check, Depth, Failure, Layer, Report};

const NUTS: MakeKernel = &|_| boxed(Nuts::new(0.9)?);

fn normal() -> Target {
    normal_normal(&MEASUREMENTS).unwrap()
}

fn trial(make: MakeKernel) -> Trial {
    Trial {
        kernel: Frozen::new("planted", 20, make),
        starts: 10_000,
        max_correlation: 0.25,
        level: Level::STRICT,
    }
}

fn study() -> Study {
    Study {
        fits: Depth::Quick.fits(),
        least_efficiency: DEFAULT.least_efficiency,
        level: Level::STRICT,
    }
}

/// The statistics whose comparisons failed.
fn failures(findings: Result<Findings, Failure>) -> Vec<&'static str> {
    let comparisons = findings.unwrap().comparisons.into_iter();
    comparisons
        .filter(|found| !found.passed)
        .map(|found| found.statistic)
        .collect()
}

fn kernel_failures(make: MakeKernel) -> Vec<&'static str> {
    let target = normal();
    failures(trial(make).run(&target, 1))
}

/// The failures when `spoil` alters each of the real sampler's fits.
fn fit_failures(sampler: Sampler, spoil: impl Fn(&mut Fitted) + Sync) -> Vec<&'static str> {
    let target = normal();
    let fit = |seed| {
        let mut fitted = Fitted::new(&target, sampler, seed)?;
        spoil(&mut fitted);
        Ok(fitted)
    };
    failures(
        Study {
            least_efficiency: 0.0,
            ..study()
        }
        .run(&target, fit, 1),
    )
}

/// Alters each chain of the one quantity, and summarises the result.
fn rewrite_chains(fitted: &mut Fitted, rewrite: impl Fn(&mut Vec<f64>)) {
    fitted.draws[0].iter_mut().for_each(rewrite);
    fitted.summary = summarize(&[Variable::parameter("mu", &fitted.draws[0])], &[], 0.95).unwrap();
}

/// A kernel without gradients, written as a closure.
struct Step<F>(F);

impl<F: FnMut(&mut dyn LogDensity, &mut Point, &mut ChainRng)> Kernel for Step<F> {
    fn uses_gradient(&self) -> bool {
        false
    }

    fn step(
        &mut self,
        density: &mut dyn LogDensity,
        point: &mut Point,
        rng: &mut ChainRng,
    ) -> Transition {
        self.0(density, point, rng);
        Transition::default()
    }
}

fn step(rule: impl FnMut(&mut dyn LogDensity, &mut Point, &mut ChainRng)) -> impl Kernel {
    Step(rule)
}

/// A one-dimensional density with a term added to its value and another to its slope.
#[derive(Clone)]
struct Altered(ModelDensity, fn(f64) -> [f64; 2]);

impl LogDensity for Altered {
    fn dimension(&self) -> usize {
        1
    }

    fn log_density(&mut self, position: &[f64]) -> f64 {
        self.0.log_density(position) + self.1(position[0])[0]
    }

    fn log_density_and_gradient(&mut self, position: &[f64], gradient: &mut [f64]) -> Option<f64> {
        let [value, slope] = self.1(position[0]);
        let log_density = self.0.log_density_and_gradient(position, gradient)?;
        gradient[0] += slope;
        Some(log_density + value)
    }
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
}

#[test]
fn a_dropped_data_row_is_caught() {
    let short = normal_normal(&MEASUREMENTS[..4]).unwrap();
    assert!(failures(trial(NUTS).run_on(&normal(), || short.model.density(), 1)).contains(&"mean"));
    let fit = |seed| Fitted::new(&short, Sampler::Auto, seed);
    let expected = [
        "median", "interval", "hdi", "cdf", "mean", "variance", "coverage",
    ];
    assert_eq!(failures(study().run(&normal(), fit, 1)), expected);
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

/// Forgets its start, and draws from a normal density with its variance multiplied by `inflation`.
fn exact_sampler(inflation: f64) -> impl Kernel {
    step(move |density, point, rng| {
        let [at_zero, at_one] = [0.0, 1.0].map(|position| {
            let mut slope = [0.0];
            density.log_density_and_gradient(&[position], &mut slope);
            slope[0]
        });
        let precision = at_zero - at_one;
        point.position[0] =
            at_zero / precision + (inflation / precision).sqrt() * standard_normal(rng);
    })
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
fn a_wrong_gradient_is_caught_by_its_cost() {
    let target = normal();
    let fit = |seed| {
        let density = Altered(target.model.density(), |mu| [0.0, 10.0 * (mu - 10.0)]);
        let fit = drawmill::sample_density(density)
            .seed(seed)
            .draws(200)
            .max_depth(6)
            .run()?;
        let chains = fit
            .chains("x[1]")?
            .into_iter()
            .map(<[f64]>::to_vec)
            .collect();
        let summary = fit.summary().clone();
        let mut fitted = Fitted {
            summary,
            draws: vec![chains],
            evaluations: fit.gradients(),
        };
        rewrite_chains(&mut fitted, |_| ());
        Ok(fitted)
    };
    let findings = Study { fits: 4, ..study() }.run(&target, fit, 1).unwrap();
    let efficiency = &findings.comparisons.last().unwrap().readings[1];
    assert!(
        efficiency.label.starts_with("effective") && !efficiency.passed(),
        "{efficiency:?}"
    );
}

#[test]
fn an_error_that_ignores_autocorrelation_is_caught() {
    let failures = fit_failures(Sampler::Metropolis, |fitted| {
        let draws = (fitted.summary.chains * fitted.summary.draws) as f64;
        let row = &mut fitted.summary.variables[0];
        row.mcse_mean = row.sd / draws.sqrt();
    });
    assert_eq!(failures, ["coverage"]);
}

#[test]
fn a_variance_reported_as_an_sd_is_caught() {
    let square =
        |fitted: &mut Fitted| fitted.summary.variables[0].sd *= fitted.summary.variables[0].sd;
    assert_eq!(fit_failures(Sampler::Auto, square), ["variance"]);
}

#[test]
fn kept_warm_up_draws_are_caught() {
    let approach = |chain: &mut Vec<f64>| chain[..5].copy_from_slice(&[0.0, 2.0, 4.0, 6.0, 8.0]);
    assert!(
        fit_failures(Sampler::Auto, |fitted| rewrite_chains(fitted, approach)).contains(&"cdf")
    );
}

#[test]
fn chains_that_share_a_stream_are_caught() {
    let failures = fit_failures(Sampler::Nuts, |fitted| {
        let first = fitted.draws[0][0].clone();
        rewrite_chains(fitted, |chain| chain.clone_from(&first));
    });
    assert!(failures.contains(&"coverage"));
}

#[test]
fn a_fit_that_ends_in_an_error_fails_its_check() {
    let findings = study().run(&normal(), |_| Err("no start".into()), 1);
    let check = Check::new(Layer::Fits, ["a normal", "broken"], 0, findings);
    assert!(!check.passed && check.error.unwrap().ends_with("failed: no start"));
}

/// How many of `runs` fail the comparison of each statistic.
fn alarms<const N: usize>(
    runs: u64,
    statistics: [&str; N],
    run: impl Fn(u64) -> Result<Findings, Failure>,
) -> [usize; N] {
    let failed: Vec<&str> = (0..runs).flat_map(|seed| failures(run(seed))).collect();
    statistics.map(|statistic| failed.iter().filter(|&&name| name == statistic).count())
}

#[test]
fn exact_starts_raise_false_alarms_at_their_level() {
    let target = normal();
    let kernel = Frozen::new("exact", 1, &|_| boxed(exact_sampler(1.0)));
    let trial = Trial {
        kernel,
        starts: 1000,
        level: Level(0.2),
        ..trial(NUTS)
    };
    let run = |seed| trial.run(&target, seed);
    let [mean, variance, cdf] = alarms(1000, ["mean", "variance", "cdf"], run);
    // 200 are expected, with a standard error of 12.6. The cdf's bound is on the safe side.
    assert!(
        mean.abs_diff(200) < 57 && variance.abs_diff(200) < 57,
        "{mean}, {variance}"
    );
    assert!((50..257).contains(&cdf), "{cdf}");
}

#[test]
fn whole_fits_raise_false_alarms_at_most_at_their_level() {
    let target = normal();
    let law = &target.quantities[0].law;
    let fit = |seed| {
        let mut rng = ChainRng::seed_from_u64(seed);
        let chain: Vec<f64> = (0..500)
            .map(|_| law.mean() + law.sd() * Normal::STANDARD.draw(&mut rng))
            .collect();
        let summary = summarize(&[Variable::parameter("mu", [&chain])], &[], 0.95)?;
        Ok(Fitted {
            summary,
            draws: vec![vec![chain]],
            evaluations: 500,
        })
    };
    let study = Study {
        fits: 50,
        level: Level(0.2),
        ..study()
    };
    let statistics = [
        "mean", "variance", "median", "interval", "hdi", "cdf", "coverage",
    ];
    let counts = alarms(200, statistics, |seed| study.run(&target, fit, seed));
    // At most 40 are expected, with a standard error of 5.7; the moments come near that.
    assert!(
        counts.iter().all(|&count| count < 66) && counts[0] > 10 && counts[1] > 10,
        "{counts:?}"
    );
}

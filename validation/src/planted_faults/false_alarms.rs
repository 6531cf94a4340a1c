//! Exact draws at a loose level, where false alarms can be counted.

use drawmill::diagnostics::{Variable, summarize};
use drawmill::exact::{Law, Normal};
use rand::SeedableRng;

use super::*;
use crate::fits::Fitted;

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
    let statistics = ["mean", "variance", "quantiles", "hdi", "cdf", "coverage"];
    let counts = alarms(200, statistics, |seed| study.run(&target, fit, seed));
    // At most 40 are expected, with a standard error of 5.7; the moments come near that.
    assert!(
        counts.iter().all(|&count| count < 66) && counts[0] > 10 && counts[1] > 10,
        "{counts:?}"
    );
}

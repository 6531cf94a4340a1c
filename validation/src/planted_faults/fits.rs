//! Faults that whole fits catch.

use drawmill::Sampler;
use drawmill::diagnostics::{Variable, summarize};

use super::*;
use crate::fits::Fitted;
use crate::targets::conjugate::beta_binomial;
use crate::{Check, Layer};

/// The failures when `spoil` alters each of the real sampler's fits.
fn fit_failures(sampler: Sampler, spoil: impl Fn(&mut Fitted) + Sync) -> Vec<&'static str> {
    let target = normal();
    let fit = |seed| {
        let mut fitted = Fitted::new(&target.model, &target, sampler, seed)?;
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

#[test]
fn a_dropped_data_row_moves_every_answer() {
    let short = normal_normal(&MEASUREMENTS[..4]).unwrap();
    let fit = |seed| Fitted::new(&short.model, &short, Sampler::Auto, seed);
    let expected = ["quantiles", "hdi", "cdf", "mean", "variance", "coverage"];
    assert_eq!(failures(study().run(&normal(), fit, 1)), expected);
}

#[test]
fn a_set_that_is_not_the_shortest_or_misses_its_mass_is_caught() {
    let skewed = beta_binomial([1.0, 1.0], 1, 10).unwrap();
    let equal_tails = |seed| {
        let mut fitted = Fitted::new(&skewed.model, &skewed, Sampler::Auto, seed)?;
        let row = &mut fitted.summary.variables[0];
        row.hdi = vec![[row.interval[0].next_down(), row.interval[1]]];
        Ok(fitted)
    };
    let study = Study {
        least_efficiency: 0.0,
        ..study()
    };
    let findings = study.run(&skewed, equal_tails, 1).unwrap();
    assert!(!findings.comparisons[1].readings[0].passed());
    let shift = |fitted: &mut Fitted| {
        let piece = &mut fitted.summary.variables[0].hdi[0];
        *piece = piece.map(|end| end + 0.001);
    };
    assert_eq!(fit_failures(Sampler::Auto, shift), ["hdi"]);
}

#[test]
fn an_error_that_is_far_too_large_is_caught() {
    let inflate = |fitted: &mut Fitted| fitted.summary.variables[0].mcse_mean *= 2.5;
    assert_eq!(fit_failures(Sampler::Auto, inflate), ["coverage"]);
}

#[test]
fn a_wrong_gradient_is_caught_by_its_cost() {
    let target = normal();
    let is_efficient = |error: fn(f64) -> [f64; 2]| {
        let fit = |seed| {
            let density = Altered(target.model.density(), error);
            let fit = drawmill::sample_density(density)
                .seed(seed)
                .draws(1000)
                .max_depth(4)
                .run()?;
            let chains = fit.chains("x[1]")?.into_iter().map(<[f64]>::to_vec);
            let mut fitted = Fitted {
                summary: fit.summary().clone(),
                draws: vec![chains.collect()],
                evaluations: fit.gradients(),
            };
            rewrite_chains(&mut fitted, |_| ());
            Ok(fitted)
        };
        let findings = Study { fits: 4, ..study() }.run(&target, fit, 1).unwrap();
        let efficiency = &findings.comparisons.last().unwrap().readings[1];
        assert!(efficiency.label.starts_with("effective"));
        efficiency.passed()
    };
    assert!(is_efficient(|_| [0.0; 2]));
    // This doubles the slope, since the posterior is a normal with the precision 49 / 36.
    assert!(!is_efficient(|mu| [0.0, (10.2592 - mu) * 49.0 / 36.0]));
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

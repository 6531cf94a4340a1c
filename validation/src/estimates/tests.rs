//! The harness on made-up estimates, whose bias and error are known.

use drawmill::exact::{Law, Normal};
use drawmill::samplers::ChainRng;
use rand::SeedableRng;

use super::*;
use crate::Depth;
use crate::planted_faults::failures;

fn study(seed: u64) -> Study {
    Study {
        fits: Depth::Quick.fits(),
        level: Level::STRICT,
        seed,
    }
}

/// Estimates of 0 that are normal about `centre` with an sd of 2, and claim the error `mcse`.
fn normal(study: &Study, bias: Bias, centre: f64, mcse: f64) -> Result<Findings, Failure> {
    study.compare([Truth::new("x", 0.0, bias)], |seed| {
        let estimate = centre + 2.0 * Normal::STANDARD.draw(&mut ChainRng::seed_from_u64(seed));
        Ok([Estimate { estimate, mcse }])
    })
}

#[test]
fn the_stated_bias_and_the_stated_factor_either_way_are_caught() {
    let honest = normal(&study(0), Bias::None, 0.0, 2.0).unwrap();
    let stated = "a bias of 0.82 MCSE, or an MCSE 2.0 times off";
    assert_eq!(honest.detects.as_deref(), Some(stated));
    assert!(failures(Ok(honest)).is_empty());
    for (centre, mcse, statistic) in [
        (1.64, 2.0, "average"),
        (0.0, 1.0, "coverage"),
        (0.0, 4.0, "coverage"),
        (0.0, f64::NAN, "coverage"),
    ] {
        let catches = |&seed: &u64| {
            failures(normal(&study(seed), Bias::None, centre, mcse)).contains(&statistic)
        };
        // The figures are rounded. Even at a power of 98%, sixteen misses in 200 have a chance of 4e-6.
        assert!((0..200).filter(catches).count() >= 185, "{centre}, {mcse}");
    }
}

#[test]
fn an_allowance_widens_the_range_by_its_own_size() {
    let average = |bias| {
        let findings = normal(&study(0), bias, 0.0, 2.0).unwrap();
        findings.comparisons[0].readings[0].clone()
    };
    let plain = average(Bias::None);
    let variance = plain.standard_error.powi(2) * Depth::Quick.fits() as f64;
    for (bias, size) in [(Bias::AtMost(0.25), 0.25), (Bias::Logarithm, variance)] {
        let [least, greatest] = average(bias).allowed;
        assert!((plain.allowed[0] - least - size).abs() < 1e-12);
        assert!((greatest - plain.allowed[1] - size).abs() < 1e-12);
    }
}

//! Modes, maximum likelihood estimates and their standard deviations.
//!
//! These have no Monte Carlo error, but each fit gives other starts. The worst of all fits must be right.

use drawmill::{Error, Fit, Model};

use super::{Case, Study};
use crate::replicate::replicate;
use crate::report::{Findings, Reading};
use crate::targets::conjugate::{MEASUREMENTS, beta_binomial, normal_normal};
use crate::{Comparison, Failure};

/// The share of its size by which a number may miss its closed form.
const TOLERANCE: f64 = 1e-8;
const PEAKS: [&str; 4] = ["mode", "sd at the mode", "MLE", "sd at the MLE"];

pub(super) const CASES: &[Case] = &[
    ("beta-binomial, 437 of 980", |study| {
        // The mode of a Beta is the MLE of its shapes less one.
        let peak = |successes: f64, trials: f64| {
            let share = successes / trials;
            [share, (share * (1.0 - share) / trials).sqrt()]
        };
        let exact = [peak(533.0, 1178.0), peak(437.0, 980.0)].concat();
        let model = beta_binomial([97.0, 103.0], 437, 980)?.model;
        compare(study, &model, &PEAKS, &exact, peaks)
    }),
    ("normal-normal, 5 values", |study| {
        let target = normal_normal(&MEASUREMENTS)?;
        let (law, count) = (&target.quantities[0].law, MEASUREMENTS.len() as f64);
        let mean = MEASUREMENTS.iter().sum::<f64>() / count;
        let exact = [law.mean(), law.sd(), mean, 2.0 / count.sqrt()];
        compare(study, &target.model, &PEAKS, &exact, peaks)
    }),
    ("beta-binomial, 10 of 10", |study| {
        let model = beta_binomial([2.0, 2.0], 10, 10)?.model;
        compare(
            study,
            &model,
            &["mode", "MLE"],
            &[11.0 / 12.0, 1.0],
            |fit| {
                Ok(vec![
                    fit.mode()?.value("theta")?,
                    fit.mle()?.value("theta")?,
                ])
            },
        )
    }),
];

fn peaks(fit: &Fit) -> Result<Vec<f64>, Error> {
    let mut numbers = Vec::new();
    for maximum in [fit.mode()?, fit.mle()?] {
        numbers.extend([maximum.variables[0].value, maximum.normal()?.sd[0]]);
    }
    Ok(numbers)
}

fn compare(
    study: &Study,
    model: &Model,
    names: &[&str],
    exact: &[f64],
    find: fn(&Fit) -> Result<Vec<f64>, Error>,
) -> Result<Findings, Failure> {
    let fits = replicate(study.fits, study.seed, |seed| {
        Ok(find(&drawmill::sample(model).seed(seed).run()?)?)
    })?;
    let compare = |(at, (name, &exact)): (usize, (&&str, &f64))| {
        let found = fits.iter().map(|fit| fit[at]);
        let worst = found.max_by(|a, b| (a - exact).abs().total_cmp(&(b - exact).abs()));
        let allowed = [-1.0, 1.0].map(|side| exact + side * TOLERANCE * exact.abs());
        let reading = Reading {
            exact,
            ..Reading::within(name, worst.unwrap_or(f64::NAN), allowed)
        };
        Comparison::new(Some(name), "worst", vec![reading])
    };
    Ok(Findings {
        comparisons: names.iter().zip(exact).enumerate().map(compare).collect(),
        detects: Some(format!("an error of {TOLERANCE:e} of the value")),
        ..Findings::default()
    })
}

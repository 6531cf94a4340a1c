//! Where the true values fall among a fit's draws.

use drawmill_diagnostics::Convergence;
use drawmill_model::{Expr, Generator, Model};
use rand::RngExt;

use crate::{Error, Fit};

/// The draws that a true value is ranked among, so that a rank is a percentile from 0 to 99.
pub(super) const RANKED: usize = 99;

/// Ranked draws lie at least this many autocorrelation times apart, and so are all but independent.
pub(super) const SPACING: f64 = 2.0;

/// The names and values of the test quantities: each entry of a parameter that can vary, and the
/// log likelihood, without which a fit that ignores the data would pass.
pub(super) fn quantities(model: &Model) -> Result<(Vec<String>, Vec<Expr>), Error> {
    let (mut names, mut values) = (Vec::new(), Vec::new());
    for parameter in &model.parts().parameters {
        let (fixed, mut places) = (parameter.fixed_entries(), Vec::new());
        for (entry, place) in parameter.layout.storage_order().into_iter().enumerate() {
            if fixed.binary_search(&place).is_err() {
                names.push(parameter.layout.entry_name(entry));
                places.push(place);
            }
        }
        if !places.is_empty() {
            values.push(parameter.value.gather(&places));
        }
    }
    let log_likelihood = model.split()?.log_likelihood();
    if !log_likelihood.is_constant() {
        names.push("log likelihood".into());
        values.push(log_likelihood);
    }
    Ok((names, values))
}

/// For each quantity, how many of the thinned draws lie below its value at `truth`.
///
/// # Errors
///
/// Why the fit cannot be used.
pub(super) fn rank(
    model: &Model,
    fit: &Fit,
    truth: &[f64],
    generator: &mut Generator,
) -> Result<Vec<u8>, String> {
    if let Some(problem) = fit.summary().verdict.problems.first() {
        return Err(problem.finding.clone());
    }
    let (names, outputs) = quantities(model).map_err(|error| error.to_string())?;
    let mut executor = model.compile(&outputs).map_err(|error| error.to_string())?;

    // For each quantity, the values in each chain.
    let chains = fit.positions().map_err(|error| error.to_string())?;
    let mut columns = vec![vec![Vec::new(); chains.len()]; names.len()];
    for (chain, positions) in chains.iter().enumerate() {
        if !positions.len().is_multiple_of(truth.len()) {
            return Err("The fit has other parameters than the model.".into());
        }
        for position in positions.chunks_exact(truth.len()) {
            for (column, &value) in columns.iter_mut().zip(executor.run(position)) {
                column[chain].push(value);
            }
        }
    }
    (names.iter().zip(&columns).zip(executor.run(truth)))
        .map(|((name, chains), &truth)| {
            // The ESS of a constant is undefined, and its ranks are ties, which need none.
            let (ess, draws) = (Convergence::of(chains).least_ess(), chains.concat());
            if ess < SPACING * RANKED as f64 || draws.len() < RANKED {
                return Err(format!("The ESS of `{name}` is only {ess:.0}."));
            }
            // An undefined truth would rank below every draw, and pass for a bias.
            if truth.is_nan() {
                return Err(format!("The true value of `{name}` is not a number."));
            }
            Ok(rank_among(&draws, truth, generator))
        })
        .collect()
}

/// The rank among evenly spaced draws, with ties broken at random.
fn rank_among(draws: &[f64], truth: f64, generator: &mut Generator) -> u8 {
    let (mut below, mut ties) = (0_u8, 0_u8);
    for &draw in draws.iter().step_by(draws.len() / RANKED).take(RANKED) {
        below += u8::from(draw < truth);
        ties += u8::from(draw == truth);
    }
    below + generator.random_range(0..=ties)
}

//! The gradient of a logistic regression through the builder, against stanli's fast mode.

use std::hint::black_box;
use std::path::Path;

use anyhow::{Result, ensure};
use drawmill::LogDensity;
use drawmill_benches::{Family, Regression, Spelling, Table, duration, figure};
use drawmill_math::lanes::Instructions;

use crate::clock::seconds_per_call;
use crate::costs::{point, relative_difference};
use crate::stanli::Stanli;

const ROWS: usize = 3000;
/// Batches take 2 to 4 ms, so this is about 2 s in all.
const ROUNDS: usize = 101;
/// Sums over the rows in different orders agree to about 1e-14.
const TOLERANCE: f64 = 1e-10;

pub fn run(stanli: &Path) -> Result<()> {
    let stanli = Stanli::load(stanli)?;
    let regression = Regression::simulate(Family::Logistic, ROWS);
    let model = regression.built()?;
    let position = &point(model.dimension(), 1);
    let mut expected = vec![0.0; position.len()];
    model
        .density()
        .log_density_and_gradient(position, &mut expected);

    let mut names = Vec::new();
    let mut calls = Vec::new();
    for spelling in Spelling::ALL {
        let mut rival = stanli.model(regression.program(spelling), &regression.json())?;
        names.push(format!("stanli, {}", spelling.name()));
        calls.push(checked(position, &expected, move |x, slopes| {
            rival.gradient(x, slopes)
        })?);
    }
    for instructions in with_fused_multiply_add() {
        let mut density = model.density_on(instructions);
        names.push(format!("drawmill's builder, {}", instructions.name()));
        calls.push(checked(position, &expected, move |x, slopes| {
            (density.log_density_and_gradient(x, slopes)).unwrap_or(f64::NAN)
        })?);
    }

    let seconds = seconds_per_call(&mut calls, ROUNDS);
    let fastest_rival = seconds[..Spelling::ALL.len()]
        .iter()
        .copied()
        .fold(f64::NAN, f64::min);
    let row = |(name, &seconds)| [name, duration(seconds), figure(fastest_rival / seconds)];
    let head = [
        "Logistic regression",
        "Gradient",
        "Times as fast as stanli's best",
    ];
    println!(
        "{}",
        Table::whole(&head, names.into_iter().zip(&seconds).map(row))
    );
    println!(
        "\n{ROWS} rows and {} predictors. All gradients agree to {TOLERANCE:e}.",
        Regression::PREDICTORS
    );
    Ok(())
}

/// A call of `evaluate` at `position`, provided that it gives the expected gradient there.
fn checked<'a>(
    position: &'a [f64],
    expected: &[f64],
    mut evaluate: impl FnMut(&[f64], &mut [f64]) -> f64 + 'a,
) -> Result<Box<dyn FnMut() + 'a>> {
    let mut gradient = vec![0.0; position.len()];
    evaluate(position, &mut gradient);
    ensure!(
        relative_difference(&gradient, expected) < TOLERANCE,
        "the gradients differ: {gradient:?} and {expected:?}"
    );
    Ok(Box::new(move || {
        _ = black_box(evaluate(black_box(position), &mut gradient))
    }))
}

/// The sets that current processors have. Older ones are timed only where there is no other.
fn with_fused_multiply_add() -> Vec<Instructions> {
    let mut sets = Instructions::available();
    let best = Instructions::best().name();
    sets.retain(|set| set.name() == best || set.name().starts_with("Avx"));
    sets.retain(|set| !cfg!(disable_dispatch_avx512) || set.name() != "Avx512");
    sets
}

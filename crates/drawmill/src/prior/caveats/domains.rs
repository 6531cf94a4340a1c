//! Priors that put mass where the likelihood is not defined, as on a negative scale.

use std::sync::Arc;

use drawmill_diagnostics::Problem;
use drawmill_model::{Domain, Expr, Model, Statement, Term, TermKind};

use crate::Error;
use crate::evidence::USUAL_ERROR;
use crate::prior::{CHAINS, draw};
use crate::provenance::Purpose;

/// Draws in each chain: enough to show a share that would matter to an evidence.
const DRAWS: usize = 250;

/// Rounding takes a value no further than this out of its domain.
const ROUNDING: f64 = 1e-9;

/// The finding that a part of the prior gives a statement of the `likelihood` an argument that it does not
/// take. No data could come from there, so the evidence would fall short by that part.
pub(crate) fn judge_domains(
    model: &Model,
    likelihood: &[&Term],
    seed: u64,
) -> Result<Option<Problem>, Error> {
    let (mut values, mut checks) = (Vec::<Expr>::new(), Vec::new());
    for (statement, label) in statements(model, likelihood) {
        for argument in statement.distribution.arguments() {
            if let Some((value, domain, what)) = argument.requirement() {
                checks.push((value.len(), domain, what.to_owned(), label.clone()));
                values.push(value.clone());
            }
        }
    }
    if checks.is_empty() {
        return Ok(None);
    }
    // A prior may have an integral and yet be too vague to draw from.
    let Ok(drawn) = draw(model, DRAWS, 1.0, &mut Purpose::Prior.generator(seed)) else {
        return Ok(None);
    };
    let mut executor = model.compile(&values)?;
    let first_broken = |position: &[f64]| {
        let mut outputs = executor.run(position);
        checks.iter().find(|&&(len, domain, ..)| {
            let own = outputs.split_off(..len).unwrap_or_default();
            own.iter().any(|&value| is_outside(domain, value))
        })
    };
    let positions = (drawn.chains.iter()).flat_map(|it| it.chunks_exact(model.dimension().max(1)));
    let broken: Vec<_> = positions.filter_map(first_broken).collect();
    let share = broken.len() as f64 / (CHAINS * DRAWS) as f64;
    let first = broken.first().filter(|_| share > USUAL_ERROR);
    Ok(first.map(|(_, domain, what, label)| {
        Problem::other(
            format!(
                "The likelihood is not defined on about {:.0}% of the prior, which makes the \
                 evidence too low: in {label}, {what} must be {domain}.",
                100.0 * share
            ),
            "Declare bounds that keep it so, such as `<lower=0>` for a scale, or `reject` the rest.",
        )
    }))
}

/// The distributions of data with their labels. Those of mixtures and sums take more work to find.
fn statements(model: &Model, likelihood: &[&Term]) -> Vec<(Statement, Arc<str>)> {
    let is_composite = |term: &&Term| term.statement.is_none() && term.kind != TermKind::Guard;
    if likelihood.iter().any(is_composite)
        && let Ok(found) = model.observations()
    {
        return found
            .into_iter()
            .map(|it| (it.statement, it.label))
            .collect();
    }
    let stated = |term: &&Term| Some((term.statement.clone()?, term.label.clone()));
    likelihood.iter().filter_map(stated).collect()
}

/// Overflow and underflow do not count: the likelihood is all but zero there.
fn is_outside(domain: Domain, value: f64) -> bool {
    value.is_finite() && (value < domain.lower - ROUNDING || value > domain.upper + ROUNDING)
}

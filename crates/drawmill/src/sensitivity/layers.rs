//! Which terms of a prior state beliefs, and which are the layers of a hierarchy.
//!
//! Raising `effect ~ normal(mu, tau)` to a power rescales `tau` inside the model, and every effect
//! responds. That says nothing about the beliefs that were put in, so only the top level is scaled
//! (Kallioinen, Paananen, Bürkner and Vehtari 2023).

use std::collections::HashMap;
use std::sync::Arc;

use drawmill_model::{Expr, Model, Split, Statement, Term, TermKind, gradient, reads};

use crate::Error;

/// At most this many parameters are tried as the scale of a standardised vector.
const MAX_SCALES: usize = 50;
/// A scale with either of these logarithms is as good as zero.
const VANISHED: [f64; 2] = [-100.0, -200.0];
/// A slope that falls to this share has vanished with it, and the likelihood may change by as much.
const NEGLIGIBLE: f64 = 1e-9;

/// The terms that one line of the model adds to the prior.
pub(super) struct Line {
    pub label: Arc<str>,
    pub log_density: Expr,
    /// Whether it is the distribution of a vector given other parameters, in either parameterisation.
    pub is_layer: bool,
}

/// The lines of the prior that depend on parameters. `position` is any draw.
pub(super) fn lines(model: &Model, split: &Split, position: &[f64]) -> Result<Vec<Line>, Error> {
    let parameters = model.parts().parameters.iter();
    let inputs: Vec<Expr> = parameters.map(|parameter| parameter.free.clone()).collect();
    let mut vanishing = None;
    let mut lines = Vec::new();
    for terms in by_label(&model.prior_terms()?) {
        let log_density: Expr = terms.iter().map(|term| term.log_density.sum()).sum();
        let read = reads(std::slice::from_ref(&log_density), &inputs).remove(0);
        let vectors: Vec<usize> = read
            .into_iter()
            .filter(|&at| inputs[at].len() > 1)
            .collect();
        let statements: Option<Vec<&Statement>> =
            terms.iter().map(|term| term.statement.as_ref()).collect();
        let is_layer = match statements {
            _ if vectors.is_empty() => false,
            Some(statements) if statements.iter().all(|own| is_standard(own)) => {
                if vanishing.is_none() {
                    vanishing = Some(vanish_with_a_scale(model, split, &inputs, position)?);
                }
                (vectors.iter()).all(|&at| vanishing.as_ref().is_some_and(|all| all[at]))
            }
            Some(statements) => (statements
                .iter()
                .flat_map(|own| own.distribution.arguments()))
            .any(|argument| !argument.is_constant()),
            None => ties_to_others(&log_density, &vectors, &inputs),
        };
        lines.push(Line {
            label: terms[0].label.clone(),
            log_density,
            is_layer,
        });
    }
    Ok(lines)
}

fn by_label<'a>(prior: &[&'a Term]) -> Vec<Vec<&'a Term>> {
    let (mut groups, mut places) = (Vec::<Vec<&Term>>::new(), HashMap::new());
    for &term in prior {
        if term.kind == TermKind::Density && !term.log_density.is_constant() {
            let place = *places.entry(&term.label).or_insert(groups.len());
            groups.resize_with(groups.len().max(place + 1), Vec::new);
            groups[place].push(term);
        }
    }
    groups
}

/// Whether the distribution has location 0 and scale 1.
fn is_standard(statement: &Statement) -> bool {
    let is_all = |argument: &Expr, value: f64| {
        (argument.values()).is_some_and(|values| values.iter().all(|&own| own == value))
    };
    match &statement.distribution.arguments()[..] {
        [] => true,
        [.., location, scale] => is_all(location, 0.0) && is_all(scale, 1.0),
        _ => false,
    }
}

/// Whether the slope in any of `vectors` depends on another parameter.
fn ties_to_others(log_density: &Expr, vectors: &[usize], inputs: &[Expr]) -> bool {
    let own: Vec<Expr> = vectors.iter().map(|&at| inputs[at].clone()).collect();
    let read = reads(&gradient(log_density, &own), inputs);
    (read.iter().zip(vectors)).any(|(read, own)| read.iter().any(|other| other != own))
}

/// For each parameter, whether the likelihood stops depending on it as a shorter one goes to zero.
/// That marks the `z` of `mu + tau * z`, however the product is written.
fn vanish_with_a_scale(
    model: &Model,
    split: &Split,
    inputs: &[Expr],
    position: &[f64],
) -> Result<Vec<bool>, Error> {
    let likelihood = split.log_likelihood();
    let slopes = gradient(&likelihood, inputs);
    let sizes = slopes.iter().map(|slope| slope.abs().sum());
    let mut executor = model.compile(&sizes.chain([likelihood]).collect::<Vec<_>>())?;
    let usual = executor.run(position).to_vec();
    let starts = inputs.iter().scan(0, |next, input| {
        Some(std::mem::replace(next, *next + input.len()))
    });
    let mut vanishes = vec![false; inputs.len()];
    for (start, scale) in starts.zip(inputs).take(MAX_SCALES) {
        let [small, smaller] = VANISHED.map(|logarithm| {
            let mut position = position.to_vec();
            position[start..start + scale.len()].fill(logarithm);
            executor.run(&position).to_vec()
        });
        let [height, limit] = [&small, &smaller].map(|outputs| outputs[inputs.len()]);
        if (height - limit).abs() <= NEGLIGIBLE * (1.0 + limit.abs()) {
            for (at, input) in inputs.iter().enumerate() {
                vanishes[at] |= input.len() > scale.len() && small[at] < NEGLIGIBLE * usual[at];
            }
        }
    }
    Ok(vanishes)
}

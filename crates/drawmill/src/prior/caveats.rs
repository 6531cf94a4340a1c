//! Priors that may hold a part of the likelihood, which normalising them would cancel.

use std::collections::HashMap;

use drawmill_model::{Caveat, Model, ModelError, Role, Statement, Term};

use super::plan::{Plan, is_reused, locate};
use crate::Error;

/// The labels of the parts of `model` that have this `caveat`.
fn labels(model: &Model, caveat: Caveat) -> impl Iterator<Item = &str> {
    let caveats = model.parts().caveats.iter();
    caveats.filter(move |it| it.0 == caveat).map(|it| &*it.1)
}

fn priors(model: &Model) -> impl Iterator<Item = &Term> {
    (model.parts().terms.iter()).filter(|term| term.role == Role::Prior)
}

/// Those of them that were reached, and added to the prior.
pub(crate) fn priors_with(model: &Model, caveat: Caveat) -> impl Iterator<Item = &str> {
    labels(model, caveat).filter(|&label| priors(model).any(|term| &*term.label == label))
}

fn unclear(place: &str, cause: &str) -> Error {
    let (place, cause) = (place.into(), cause.into());
    ModelError::Unclear { place, cause }.into()
}

/// Refuses a bound that is computed from an outcome, since no other outcome could then be imagined.
pub(crate) fn check_bounds(model: &Model) -> Result<(), Error> {
    let cause = "its bound changes with the outcome; declare the bound that holds before the data \
        are seen, or pass what is to stay fixed as data of its own";
    match labels(model, Caveat::ObservedBound).next() {
        Some(label) => Err(unclear(&format!("the constraint on {label}"), cause)),
        None => Ok(()),
    }
}

/// Refuses such a bound, and a statement with data arguments on an entry that has several priors.
pub(crate) fn check_prior(model: &Model) -> Result<(), Error> {
    check_bounds(model)?;
    let suspects: Vec<&str> = labels(model, Caveat::DataArgument).collect();
    if suspects.is_empty() {
        return Ok(());
    }
    let stated = priors(model).filter_map(|term| Some((&*term.label, term.statement.as_ref()?)));
    let (labels, statements): (Vec<&str>, Vec<&Statement>) = stated.unzip();
    let located = locate(&model.parts().parameters, &statements);
    let entries = |at: usize| {
        let parts = located[at].iter();
        parts.flat_map(|(index, places)| places.iter().map(move |&place| (*index, place)))
    };
    let mut counts: HashMap<(usize, usize), usize> = HashMap::new();
    for entry in (0..labels.len()).flat_map(&entries) {
        *counts.entry(entry).or_default() += 1;
    }
    let is_ambiguous = |&at: &usize| {
        suspects.contains(&labels[at])
            && (is_reused(statements[at]) || entries(at).any(|entry| counts[&entry] > 1))
    };
    let cause = "it has data among its arguments, and is not the only density of its parameter; put \
        the data before the `~` if it is their density, and else give the parameter one prior";
    match (0..labels.len()).find(is_ambiguous) {
        Some(at) => Err(unclear(labels[at], cause)),
        None => Ok(()),
    }
}

/// Refuses a constant that would cancel with the prior's, although it may be an outcome's Jacobian.
pub(crate) fn check_constants(model: &Model) -> Result<(), Error> {
    let cause = "its constant may be the Jacobian of a transformed outcome; if so, add it in the \
        statement of that density, as `target += name_lpdf(...) + constant`, and else remove it, \
        since the prior is normalised for you";
    match priors_with(model, Caveat::PossibleJacobian).next() {
        Some(label) => Err(unclear(label, cause)),
        None => Ok(()),
    }
}

/// Whether the prior is just one built-in statement for each entry, cut by constraints.
pub(crate) fn is_plain(model: &Model) -> bool {
    Plan::new(model, &priors(model).collect::<Vec<_>>()).is_some()
}

//! A point null: the model with some parameters held at given values.

mod priors;
mod text;

use std::fmt::Display;

use drawmill_model::{
    Caveat, Derived, Expr, Layout, LogDensity, Model, Parts, Role, Term, TermKind,
};
use drawmill_samplers::Error::NoStart;
use rand::RngExt;

use super::{Evidence, evidence};
use crate::Error;
use crate::prior::caveats::check_prior;
use crate::prior::plan::locate;
use crate::provenance::Purpose;
use crate::restriction::{Excerpt, Hold, Restriction};
use priors::without_own_priors;

/// The model with parameters held at the values in `null`, such as `theta=0.485`, `beta[2]=0`,
/// `p=[0.5, 0.5]`, `beta=0` for every entry, or `a=0, b=1`.
///
/// The prior of what is held drops out, and the other parameters keep theirs. Normal effects whose
/// scale becomes 0 are held at their mean. What is held is reported as a derived quantity, and what
/// is left of a vector `beta` is the parameter `beta_free`.
///
/// # Errors
///
/// The text names no parameter, a value breaks its constraint, the model has no density there, or its
/// prior cannot be told from its likelihood, or what is held has a prior that cannot be told from the rest.
pub fn null_model(model: &Model, null: &str) -> Result<Model, Error> {
    check_prior(model)?;
    let holds = text::parse(model, null)?;
    let mut model = model.clone();
    let named: Vec<(String, Hold)> = names(&model).zip(holds).collect();
    loop {
        let hold = |name: String| named.iter().find(|it| it.0 == name).map(|it| it.1.clone());
        let holds: Vec<Hold> = names(&model)
            .map(|name| hold(name).unwrap_or_default())
            .collect();
        let Some(effects) = collapsed(&model, &model.prior_terms()?, &holds) else {
            let prior = without_own_priors(&model, &holds, true)?;
            return held(&model, prior, &holds, null);
        };
        let prior = without_own_priors(&model, &effects, false)?;
        model = held(&model, prior, &effects, null)?;
    }
}

/// The [`evidence`] of the [`null_model`], with draws apart from those that `seed` gives `model`.
///
/// # Errors
///
/// As for those two.
pub fn evidence_of_null(model: &Model, null: &str, seed: u64) -> Result<Evidence, Error> {
    let model = null_model(model, null)?;
    let mut density = model.density();
    if model.dimension() == 0 && density.log_density(&[]).is_nan() {
        let cause = density.explain_failure(&[]);
        return Err(undefined(
            null,
            cause.as_deref().unwrap_or("its density is NaN"),
        ));
    }
    evidence(&model, Purpose::Null.generator(seed).random()).map_err(|error| match error {
        Error::Sampler(NoStart { cause, .. }) => undefined(null, cause),
        error => error,
    })
}

fn undefined(null: &str, cause: impl Display) -> Error {
    let null = null.escape_debug();
    Error::Setting(format!(
        "the model is not defined at the null `{null}`: {cause}"
    ))
}

fn names(model: &Model) -> impl Iterator<Item = String> {
    (model.parts().parameters.iter()).map(|parameter| parameter.layout.name.clone())
}

/// The holds that put some normal effects at their mean, if `holds` leave them no spread.
fn collapsed(model: &Model, prior: &[&Term], holds: &[Hold]) -> Option<Vec<Hold>> {
    let parameters = &model.parts().parameters;
    let restriction = Restriction::new(parameters, holds);
    let normals = prior.iter().filter_map(|term| term.statement.as_ref());
    normals
        .filter(|it| it.distribution.name() == "normal")
        .find_map(|statement| {
            let [mean, scale] = &statement.distribution.arguments()[..] else {
                return None;
            };
            let scale = restriction.apply(std::slice::from_ref(scale)).remove(0);
            scale
                .values()
                .filter(|values| values.iter().all(|&it| it == 0.0))?;
            let (index, places) = locate(parameters, &[statement]).remove(0)?;
            let is_plain =
                parameters[index].constraint.rank() == 0 && holds[index].places.is_empty();
            let mut holds = vec![Hold::default(); parameters.len()];
            let values = Some(mean.broadcast(places.len()));
            holds[index] = Hold { places, values };
            is_plain.then_some(holds)
        })
}

/// The model with this `prior`, and with the `holds` in place.
fn held(
    model: &Model,
    mut prior: Vec<Excerpt>,
    holds: &[Hold],
    null: &str,
) -> Result<Model, Error> {
    let Parts {
        parameters,
        derived,
        caveats,
        ..
    } = model.parts();
    let restriction = Restriction::new(parameters, holds);
    let likelihood = model.split()?.likelihood.into_iter();
    prior.extend(likelihood.map(|term| (term.clone(), None)));
    let mut terms = restriction.terms(prior);
    for (name, check) in &restriction.checks {
        terms.push(Term {
            label: format!("the constraint on `{name}`").into(),
            log_density: check.clone(),
            statement: None,
            role: Role::Prior,
            kind: TermKind::Guard,
        });
    }
    let changed = (parameters.iter().zip(holds)).filter(|(_, hold)| !hold.places.is_empty());
    let reported = changed.map(|(it, _)| (&it.layout, &it.value));
    let reported = reported.chain(derived.iter().map(|it| (&it.layout, &it.value)));
    let (layouts, values): (Vec<Layout>, Vec<Expr>) = reported
        .map(|(layout, value)| (layout.clone(), value.clone()))
        .unzip();
    let derived = layouts.into_iter().zip(restriction.apply(&values));
    // The others were settled on the whole model.
    let is_open = |it: &&(Caveat, _)| matches!(it.0, Caveat::Constant | Caveat::PossibleJacobian);
    Model::new(Parts {
        derived: derived
            .map(|(layout, value)| Derived { layout, value })
            .collect(),
        parameters: restriction.parameters,
        terms,
        caveats: caveats.iter().filter(is_open).cloned().collect(),
        ..Parts::default()
    })
    .map_err(|error| undefined(null, error))
}

//! The one constant that the joint prior is divided by: its integral over the declared support.
//!
//! `factors` reads the prior as conditional densities, and `peel` integrates out those with a closed
//! form in `masses`. What is left falls into independent groups: `lines` integrates those of one
//! coordinate, and `sampled` the others.

mod factors;
mod lines;
pub(crate) mod masses;
mod peel;
mod quadrature;
mod sampled;

use drawmill_diagnostics::Estimate;
use drawmill_diagnostics::text::list;
use drawmill_model::{ExprError, Model, ModelError, Parameter};

use crate::Error;
use crate::evidence::Integral;
use crate::provenance::Purpose;
use factors::Factors;
use peel::{Coordinate, peel};

/// The log integral of the prior's terms, with the Jacobians of the declared constraints.
///
/// # Errors
///
/// The prior is improper, or cannot be told from the likelihood.
pub(crate) fn log_mass(model: &Model, seed: u64) -> Result<Integral, Error> {
    let parameters = &model.parts().parameters;
    let factors = Factors::new(parameters, &model.prior_terms()?);
    let peeled = peel(&factors)?;
    if !peeled.flat.is_empty() {
        let cause = "is improper: no statement gives it a prior, and a flat one on an unbounded set \
            has no finite integral; give it a proper prior";
        return Err(improper(parameters, &peeled.flat, cause));
    }
    if !peeled.constant.is_finite() {
        let cause = "it has no mass within the declared constraints; check the bounds, and any \
            constant that is added to it";
        return Err(in_prior(ExprError::Other(cause.into())));
    }
    let mut total = Integral::from(Estimate::exact(peeled.constant));
    let (lines, others): (Vec<_>, Vec<_>) =
        (peeled.groups.into_iter()).partition(|group| group.coordinates.len() == 1);
    total.multiply(lines::integrate(&factors, &lines)?.into());
    let mut generator = Purpose::PriorMass.generator(seed);
    for group in &others {
        total.multiply(sampled::integrate(&factors, group, &mut generator)?);
    }
    Ok(total)
}

fn in_prior(cause: ExprError) -> Error {
    let place = "the prior".into();
    ModelError::Statement { place, cause }.into()
}

/// Refuses the prior of the first of some `coordinates`, and lists the rest. They are in order.
fn improper(parameters: &[Parameter], coordinates: &[Coordinate], cause: &str) -> Error {
    let name = |run: &[Coordinate]| {
        let Parameter { layout, free, .. } = &parameters[run[0].0];
        let entry = layout.storage_order().iter().position(|&at| at == run[0].1);
        match entry.filter(|_| run.len() < free.len() && free.len() == layout.len()) {
            Some(entry) => layout.entry_name(entry),
            None => layout.name.clone(),
        }
    };
    let mut runs = coordinates.chunk_by(|left, right| left.0 == right.0);
    let parameter = runs.next().map(name).unwrap_or_default();
    let others: Vec<String> = runs.map(name).collect();
    let cause = match others.is_empty() {
        true => cause.into(),
        false => format!("{cause}. The same goes for {}", list(&others)),
    };
    Error::ImproperPrior { parameter, cause }
}

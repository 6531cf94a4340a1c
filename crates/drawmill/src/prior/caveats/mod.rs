//! Priors that cannot be normalised as they stand: they may hold a part of the likelihood, or reach
//! past where it is defined.

mod bounds;
mod constants;
mod domains;
mod doubles;

use drawmill_model::{Caveat, Model, ModelError};

use crate::Error;
pub(crate) use bounds::check_bounds;
pub(crate) use constants::judge_constant;
pub(crate) use domains::judge_domains;

/// Refuses a prior whose support or whose shape may come from the likelihood.
pub(crate) fn check_prior(model: &Model) -> Result<(), Error> {
    check_bounds(model)?;
    doubles::check_doubles(model)
}

/// The labels of the parts of `model` that have this `caveat`.
fn labels(model: &Model, caveat: Caveat) -> impl Iterator<Item = &str> {
    let caveats = model.parts().caveats.iter();
    caveats.filter(move |it| it.0 == caveat).map(|it| &*it.1)
}

fn unclear(place: &str, cause: &str) -> Error {
    let (place, cause) = (place.into(), cause.into());
    ModelError::Unclear { place, cause }.into()
}

//! The functions of univariate distributions, on whole columns.

use drawmill_model::distributions::Family;
use drawmill_model::{Distribution as _, Expr};

use super::Form;
use super::arguments::mismatch;
use crate::error::Result;
use crate::value::Value;

/// The function `form` in each row, for the outcome and then the parameters. It is not `Form::Rng`.
pub fn on_columns(family: &'static Family, form: Form, columns: &[Expr]) -> Expr {
    let (outcome, distribution) = (&columns[0], family.with(&columns[1..]));
    match form {
        Form::LogDensity => distribution.log_density(outcome),
        Form::Cdf => distribution.log_cdf(outcome).exp(),
        Form::LogCdf => distribution.log_cdf(outcome),
        Form::LogCcdf => distribution.log_ccdf(outcome),
        Form::Rng => unreachable!("a draw has no outcome"),
    }
}

/// The length that all containers among `arguments` share, if there are any.
pub fn row_count<'a>(arguments: impl IntoIterator<Item = &'a Value>) -> Result<Option<usize>> {
    let mut containers = arguments
        .into_iter()
        .filter(|argument| !argument.shape().is_scalar());
    let Some(first) = containers.next() else {
        return Ok(None);
    };
    match containers.find(|other| other.len() != first.len()) {
        Some(other) => Err(mismatch(
            first,
            other,
            "a distribution's arguments are scalars or have one common length",
        )),
        None => Ok(Some(first.len())),
    }
}

pub(super) fn signatures(family: &Family, form: Form) -> Vec<String> {
    let kind = |whole: bool| if whole { "int" } else { "real" };
    let written = |outcome: Option<bool>, plural: &str, returns: &str| {
        let parameters = family.parameters().iter().map(|(_, domain)| domain.whole);
        let types: Vec<String> = outcome
            .into_iter()
            .chain(parameters)
            .map(|whole| [kind(whole), plural].concat())
            .collect();
        format!("({}) -> {returns}", types.join(", "))
    };
    let outcome = kind(family.is_discrete());
    match form {
        Form::Rng => vec![
            written(None, "", outcome),
            written(None, "s", &format!("array[] {outcome}")),
        ],
        _ => vec![written(Some(family.is_discrete()), "s", "real")],
    }
}

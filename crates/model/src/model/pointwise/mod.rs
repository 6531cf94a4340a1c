//! The log likelihood of each observation.

mod apportion;
mod ledger;
mod rows;

use std::ops::Range;

pub use ledger::Ledger;

use super::{Model, ModelError};
use crate::Expr;

/// A likelihood as one factor for each observation.
#[derive(Clone, Debug)]
pub struct Pointwise {
    /// The observed variables.
    pub variables: Vec<Observed>,
    /// One entry for each of their observations, end to end.
    pub log_likelihood: Expr,
}

/// The observations of one variable, in the order of the data.
#[derive(Clone, Debug, PartialEq)]
pub struct Observed {
    /// The variable's name.
    pub name: String,
    /// The name of each observation, such as `y[17]`. A multivariate one has one name.
    pub names: Vec<String>,
    /// The values that were observed, end to end, if they are known.
    pub values: Option<Vec<f64>>,
}

impl Pointwise {
    /// The name of each observation.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let names = self.variables.iter().flat_map(|variable| &variable.names);
        names.map(String::as_str)
    }

    /// The log likelihoods of some observations, with as little as possible of the work for the others.
    pub fn rows(&self, range: Range<usize>) -> Expr {
        rows::select(&self.log_likelihood, range.collect())
    }
}

impl Model {
    /// The log likelihood of each observation. It is worked out anew at each call.
    ///
    /// # Errors
    ///
    /// A term's role is unclear, or the likelihood is not one factor for each observation.
    pub fn pointwise(&self) -> Result<Pointwise, ModelError> {
        let unstated = "the model was made from bare terms; ask the one that they came from";
        match &self.parts().pointwise {
            Some(itemize) => itemize(),
            None => Err(ModelError::NotPointwise(unstated.into())),
        }
    }
}

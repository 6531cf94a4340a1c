//! Why a model cannot be built or evaluated.

use crate::ExprError;

/// A fault in a model, or in values given for its parameters.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ModelError {
    /// A statement holds an error.
    #[error("in {place}: {cause}")]
    Statement {
        /// The statement.
        place: String,
        /// The error.
        cause: ExprError,
    },
    /// A term may belong to the prior or to the likelihood.
    #[error("cannot tell whether {place} belongs to the prior or to the likelihood: {cause}")]
    Unclear {
        /// The statement.
        place: String,
        /// Why not, and the way out.
        cause: String,
    },
    /// The likelihood does not fall into one factor for each observation.
    #[error("there is no log likelihood for each observation: {0}")]
    NotPointwise(String),
    /// A term of the likelihood is no distribution that can be drawn from.
    #[error("{place} cannot be drawn from: {cause}")]
    NoSampler {
        /// The statement.
        place: String,
        /// Why not.
        cause: String,
    },
    /// The model has [halted](crate::Halt).
    #[error("{0}")]
    Halted(String),
    /// A name cannot be used.
    #[error("the name {name:?} {cause}")]
    Name {
        /// The name.
        name: String,
        /// What is wrong with it.
        cause: &'static str,
    },
    /// A value given for a parameter cannot be used.
    #[error("the value given for `{name}` {cause}")]
    Value {
        /// The parameter.
        name: String,
        /// What is wrong with the value.
        cause: String,
    },
}

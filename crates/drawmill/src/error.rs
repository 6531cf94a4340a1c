//! Everything that can go wrong between a model and an answer.

use std::fmt;

/// Why a model could not be built, sampled or questioned.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The model, or a value given for a parameter, is at fault.
    #[error(transparent)]
    Model(#[from] drawmill_model::ModelError),
    /// A setting is at fault, or the chains could not start or go on.
    #[error(transparent)]
    Sampler(#[from] drawmill_samplers::Error),
    /// A question about the draws is at fault.
    #[error(transparent)]
    Diagnostics(#[from] drawmill_diagnostics::Error),
    /// The draws do not define the quantity that was asked for.
    #[error(transparent)]
    Undefined(#[from] drawmill_diagnostics::Undefined),
    /// A closed form was asked for with arguments that it does not take.
    #[error(transparent)]
    Exact(#[from] drawmill_exact::Error),
    /// A data file is at fault.
    #[error(transparent)]
    Data(#[from] drawmill_formats::DataError),
    /// A Stan program, or its data, is at fault.
    #[error(transparent)]
    Stan(#[from] drawmill_stan::Error),
    /// A run folder, a file of draws or an export could not be read or written.
    #[error(transparent)]
    File(#[from] drawmill_formats::FileError),
    /// An event written as text is at fault.
    #[error(transparent)]
    Event(#[from] crate::EventError),
    /// Nothing has this name.
    #[error("there is no `{name}`; {known}")]
    UnknownName {
        /// The name asked for.
        name: String,
        /// The names that exist, in words.
        known: String,
    },
    /// A draw would hold no number.
    #[error(
        "there is nothing to sample or report; declare a parameter or a generated quantity, and \
         check that its size is not 0"
    )]
    EmptyModel,
    /// Parameters or data cannot be drawn from the model as it is written.
    #[error("cannot simulate {place}: {cause}")]
    CannotSimulate {
        /// The statement or the parameter.
        place: String,
        /// Why not, and the way out.
        cause: String,
    },
    /// A model of new data would not mean what the fitted one did.
    #[error("cannot predict for the new data: {0}")]
    NewData(String),
    /// A question needs more than these draws came with.
    #[error(
        "this needs the {0} of the draws, and they have none; use a run folder that `drawmill \
         sample` saved, or in Rust a fit of a `Model` or `SavedFit::with_model`"
    )]
    Lacks(&'static str),
    /// Saved draws were made with another model or other data.
    #[error("this is not the model that the draws were made with, or its data have changed: {0}")]
    OtherModel(String),
    /// The question has no answer for this model.
    #[error("{0}")]
    NoAnswer(String),
    /// The prior has no finite integral, or none could be found.
    #[error("the prior of `{parameter}` {cause}")]
    ImproperPrior {
        /// The parameter, or an entry of it.
        parameter: String,
        /// What is wrong, and the way out.
        cause: String,
    },
    /// Leave-one-out estimates cannot be made, or cannot be compared.
    #[error("cannot cross-validate: {0}")]
    CannotLeaveOut(String),
    /// A setting is outside its range.
    #[error("{0}")]
    Setting(String),
    /// The processes of an MPI job cannot work together.
    #[error("{0}")]
    Cluster(String),
    /// The caller's code panicked on one data set of a batch.
    #[error("the code for this data set panicked: {0}")]
    Panicked(String),
    /// The system would not start the threads.
    #[error("could not start the threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

impl Error {
    /// Whether the model, the data or a setting is at fault, rather than the machine or the code.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::File(error) => error.is_bad_input(),
            Self::Sampler(drawmill_samplers::Error::Panicked { .. })
            | Self::Panicked(_)
            | Self::Threads(_) => false,
            _ => true,
        }
    }

    /// Whether a run folder is not as it was saved, so that no part of an answer may be passed over for it.
    pub(crate) fn is_of_folder(&self) -> bool {
        matches!(self, Self::File(_) | Self::OtherModel(_))
    }

    pub(crate) fn cannot_simulate(place: impl Into<String>, cause: impl Into<String>) -> Self {
        Self::CannotSimulate {
            place: place.into(),
            cause: cause.into(),
        }
    }

    /// `name` is none of the `known` names and shapes.
    pub(crate) fn unknown<'a>(
        name: &str,
        known: impl Iterator<Item = (&'a str, &'a [usize])>,
    ) -> Self {
        let describe = |(name, shape): (&str, &[usize])| {
            let ranges = shape.iter().map(|size| format!("1..{size}"));
            drawmill_model::indexed(name, ranges)
        };
        let known = drawmill_diagnostics::text::choices(&known.map(describe).collect::<Vec<_>>());
        Self::UnknownName {
            name: name.into(),
            known,
        }
    }
}

/// The message, since that is what `main` and `unwrap` show.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

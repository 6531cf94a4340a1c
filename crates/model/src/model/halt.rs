//! A model's way to end a run, rather than reject one point.

use std::sync::{Arc, OnceLock};

use super::{Model, ModelError};

/// Why a model must not be run any further, as after Stan's `fatal_error`. A clone shares the original.
#[derive(Clone, Debug, Default)]
pub struct Halt(Arc<OnceLock<String>>);

impl Halt {
    /// Halts the model for good. The first cause is kept.
    pub fn raise(&self, cause: String) {
        _ = self.0.set(cause);
    }

    /// Why the model has halted, if it has.
    pub fn cause(&self) -> Option<&str> {
        self.0.get().map(String::as_str)
    }
}

impl Model {
    /// Whether results from this model may still be used.
    ///
    /// # Errors
    ///
    /// An evaluation has reached `fatal_error`, or a loop that does not end.
    pub fn check_running(&self) -> Result<(), ModelError> {
        let cause = self.parts().halt.cause();
        cause.map_or(Ok(()), |cause| Err(ModelError::Halted(cause.into())))
    }
}

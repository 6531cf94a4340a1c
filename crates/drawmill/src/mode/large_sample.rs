//! The mode and the MLE side by side, each with its normal approximation.

use drawmill_diagnostics::text::sentence;
use drawmill_model::Model;
use serde::Serialize;

use super::{Distance, Maximum, NormalApproximation, Outcome};
use crate::{Error, Posterior};

/// Beyond this many coordinates the normal approximation takes a second, and is made only on request.
const MAX_UNASKED: usize = 1000;

/// The posterior mode and the MLE, with what the large-sample theory makes of each.
///
/// It prints as a table and the findings; `{:#}` leaves no row out.
#[derive(Clone, Debug, Serialize)]
pub struct LargeSample {
    /// The posterior mode.
    pub mode: Approximated,
    /// The MLE, unless the notes say why not.
    pub mle: Option<Approximated>,
    /// What is left out, and why.
    pub notes: Vec<String>,
    /// Whether the mode was found, and any draws that a distance rests on passed their verdict.
    pub trustworthy: bool,
}

/// A maximum with its normal approximation.
#[derive(Clone, Debug, Serialize)]
pub struct Approximated {
    /// The maximum.
    #[serde(flatten)]
    pub maximum: Maximum,
    /// The approximation, where it applies.
    pub normal: Option<NormalApproximation>,
    /// How far the draws are from it, if there are any.
    pub distance: Option<Distance>,
}

impl Posterior {
    /// The mode and the MLE, their normal approximations, and how far these draws are from each.
    pub fn large_sample(&self) -> Result<LargeSample, Error> {
        LargeSample::new(self.model()?, Some(self), false)
    }
}

impl LargeSample {
    /// The analysis of `model`, with distances if there are `draws` of it. The normal approximations
    /// of a model with over 1000 coordinates are left out unless `at_any_size` is set.
    ///
    /// # Errors
    ///
    /// As for [`mode`](crate::mode()).
    pub fn new(model: &Model, draws: Option<&Posterior>, at_any_size: bool) -> Result<Self, Error> {
        let (mode, mle) = match draws {
            Some(draws) => (draws.mode()?, draws.mle()),
            None => (super::mode(model)?, super::mle(model)),
        };
        let mut notes = Vec::new();
        let mle = kept(mle, &mut notes);
        let is_wanted = at_any_size || model.dimension() <= MAX_UNASKED;
        if !is_wanted {
            notes.push(format!(
                "With over {MAX_UNASKED} coordinates, the normal approximation is made only on \
                 request: by `--all`, or in Rust by `Maximum::normal`."
            ));
        }
        let mut approximate = |maximum: Maximum| {
            let normal =
                (is_wanted && maximum.outcome == Outcome::Interior).then(|| maximum.normal());
            let normal = normal.and_then(|normal| kept(normal, &mut notes));
            let distance = (draws.zip(normal.as_ref()))
                .and_then(|(draws, normal)| kept(draws.distance_from(normal), &mut notes));
            Approximated {
                maximum,
                normal,
                distance,
            }
        };
        let (mode, mle) = (approximate(mode), mle.map(&mut approximate));
        // A `fatal_error` ends all, and is no reason to leave out just one part.
        model.check_running()?;
        let distances = mle.iter().chain([&mode]).flat_map(|own| &own.distance);
        let draws_failed = distances.filter(|own| !own.trustworthy).count() > 0;
        if draws_failed {
            notes.push("The draws failed their verdict, so do not rely on the distances.".into());
        }
        Ok(Self {
            trustworthy: mode.maximum.is_found() && !draws_failed,
            mode,
            mle,
            notes,
        })
    }
}

/// The value, or else a note of why there is none.
fn kept<T>(result: Result<T, Error>, notes: &mut Vec<String>) -> Option<T> {
    result.map_err(|error| notes.push(sentence(error))).ok()
}

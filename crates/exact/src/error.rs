//! Arguments that define no posterior.

/// Shapes stop here, where a cdf still takes well under a millisecond and keeps nine digits.
const MAX_SHAPE: f64 = 1e12;

/// Why a law or a model could not be made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number is outside its range.
    #[error("{what} is {value:?}, but must be {allowed}")]
    Argument {
        /// Which number.
        what: &'static str,
        /// Its value.
        value: f64,
        /// Its range.
        allowed: &'static str,
    },
    /// The data leave an improper prior improper.
    #[error("the posterior is improper: {0}")]
    Improper(&'static str),
    /// Quadrature cannot describe this density.
    #[error("the density cannot be integrated: {0}")]
    Quadrature(&'static str),
}

pub(crate) fn require(
    holds: bool,
    what: &'static str,
    value: f64,
    allowed: &'static str,
) -> Result<f64, Error> {
    if holds {
        return Ok(value);
    }
    Err(Error::Argument {
        what,
        value,
        allowed,
    })
}

pub(crate) fn finite(what: &'static str, value: f64) -> Result<f64, Error> {
    require(value.is_finite(), what, value, "finite")
}

pub(crate) fn positive(what: &'static str, value: f64) -> Result<f64, Error> {
    require(
        value > 0.0 && value.is_finite(),
        what,
        value,
        "positive and finite",
    )
}

pub(crate) fn shape(what: &'static str, value: f64) -> Result<f64, Error> {
    require(
        value > 0.0 && value <= MAX_SHAPE,
        what,
        value,
        "positive and at most 1e12",
    )
}

pub(crate) fn level(value: f64) -> Result<f64, Error> {
    require(
        value > 0.0 && value < 1.0,
        "the level",
        value,
        "between 0 and 1",
    )
}

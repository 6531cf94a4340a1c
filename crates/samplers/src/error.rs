//! What can go wrong, and the way out.

/// A reason why a sampler cannot be built or cannot go on.
///
/// Chains are numbered from 0 in the fields and from 1 in the messages.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range.
    #[error("{name} is {value}, but it must be {requirement}")]
    InvalidSetting {
        /// The setting at fault.
        name: String,
        /// What was given.
        value: String,
        /// What is allowed.
        requirement: String,
    },

    /// A sampler that follows gradients was given a density without one.
    #[error(
        "this sampler needs a gradient and the density has none; implement \
         `log_density_and_gradient` or use Metropolis"
    )]
    NoGradient,

    /// The log density or its gradient is not finite at a start that the caller gave.
    #[error(
        "chain {} cannot start at the given values; give a start where the density is positive, \
         or leave it out. The cause: {cause}",
        chain + 1
    )]
    BadStart {
        /// The chain that was to start there.
        chain: usize,
        /// The coordinate at fault, if one could be singled out.
        coordinate: Option<usize>,
        /// What is wrong, with names and values.
        cause: String,
    },

    /// No random point had a finite log density and gradient.
    #[error(
        "chain {} found no start in {attempts} random attempts; check the data and the parameters' \
         bounds, or give a start. The cause at the first: {cause}",
        chain + 1
    )]
    NoStart {
        /// The chain that looked.
        chain: usize,
        /// How many points it tried.
        attempts: usize,
        /// What was wrong at the first of them.
        cause: String,
    },

    /// The density does not fall off along a coordinate, so it cannot be normalised.
    #[error(
        "the posterior is improper: `{name}` runs away towards {end} and the density \
         does not fall off there; give it a proper prior"
    )]
    Improper {
        /// The coordinate that runs away.
        coordinate: usize,
        /// Its name.
        name: String,
        /// Where it goes, in words.
        end: String,
    },

    /// The density, or a kernel or observer of the caller's, panicked.
    #[error("chain {} panicked at {place}: {message}", chain + 1)]
    Panicked {
        /// The chain that was running.
        chain: usize,
        /// Where the density was last evaluated.
        position: Vec<f64>,
        /// The first few coordinates of that position, with their names.
        place: String,
        /// The panic's message.
        message: String,
    },

    /// A saved state cannot be continued with this density or kernel.
    #[error("the saved run cannot be resumed: {0}")]
    Mismatch(String),
}

impl Error {
    /// Passes if `holds`, and otherwise names the setting at fault.
    pub(crate) fn require(
        holds: bool,
        name: &str,
        value: impl std::fmt::Display,
        requirement: impl std::fmt::Display,
    ) -> Result<(), Self> {
        if holds {
            return Ok(());
        }
        Err(Self::InvalidSetting {
            name: name.to_owned(),
            value: value.to_string(),
            requirement: requirement.to_string(),
        })
    }

    pub(crate) fn require_positive(name: &str, value: f64) -> Result<(), Self> {
        let holds = value > 0.0 && value.is_finite();
        Self::require(holds, name, value, "positive and finite")
    }

    pub(crate) fn require_length(name: &str, length: usize, expected: usize) -> Result<(), Self> {
        if length == expected {
            return Ok(());
        }
        Self::require(false, &format!("the length of {name}"), length, expected)
    }
}

/// How many coordinates a message spells out.
const NAMED_COORDINATES: usize = 6;

/// The first few coordinates of `position` as `name = value`.
pub(crate) fn describe(density: &dyn drawmill_model::LogDensity, position: &[f64]) -> String {
    let mut parts: Vec<String> = (position.iter().enumerate().take(NAMED_COORDINATES))
        .map(|(index, value)| format!("{} = {value:?}", density.coordinate_name(index)))
        .collect();
    if position.len() > NAMED_COORDINATES {
        parts.push(format!("and {} more", position.len() - NAMED_COORDINATES));
    }
    parts.join(", ")
}

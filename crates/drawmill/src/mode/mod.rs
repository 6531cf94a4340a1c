//! The posterior mode, the maximum likelihood estimate, and the normal approximation at each.

mod climb;
mod corner;
mod curvature;
mod distance;
mod findings;
mod large_sample;
mod limits;
mod normal;
mod search;
mod surface;
mod text;

use std::fmt;

use drawmill_model::{Expr, LogDensity, Model, Role, Term, TermKind};
use serde::Serialize;

pub use distance::Distance;
pub use large_sample::{Approximated, LargeSample};
pub use normal::NormalApproximation;

use crate::{Error, Posterior};
use climb::Climber;
use surface::Surface;

/// The last draws of this many chains are starts.
const MAX_CHAINS: usize = 4;

/// The highest point of the posterior density on the declared scale, so with no Jacobian.
///
/// It needs no draws, and gives the same bits every time.
///
/// ```
/// use drawmill::prelude::*;
///
/// let model = Model::build(|m| {
///     let theta = m.param("theta", Beta::new(2, 2));
///     m.observe("successes", Binomial::new(10, theta), 10);
/// })?;
/// assert!((drawmill::mode(&model)?.value("theta")? - 11.0 / 12.0).abs() < 1e-10);
/// assert_eq!(drawmill::mle(&model)?.value("theta")?, 1.0);
/// # Ok::<(), drawmill::Error>(())
/// ```
///
/// # Errors
///
/// The model has no parameters, or no start has a density. That there is no maximum is not an error:
/// see [`Maximum::outcome`].
pub fn mode(model: &Model) -> Result<Maximum, Error> {
    Maximum::find(model, Objective::Posterior, &[])
}

/// The highest point of the likelihood, within the parameters' declared constraints.
///
/// # Errors
///
/// As for [`mode`], or the likelihood cannot be told from the prior.
pub fn mle(model: &Model) -> Result<Maximum, Error> {
    Maximum::find(model, Objective::Likelihood, &[])
}

/// What is maximised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Objective {
    Posterior,
    Likelihood,
}

/// The result of a search for a mode or an MLE. It prints as a table and its finding.
#[derive(Clone, Debug, Serialize)]
pub struct Maximum {
    /// What kind of maximum there is, if any.
    pub outcome: Outcome,
    /// The same in words, with the way out.
    pub finding: String,
    /// The parameters that the outcome is about, such as those on a bound.
    pub concerns: Vec<String>,
    /// The logarithm of what was maximised, with every constant. Infinite if it is unbounded.
    pub log_density: f64,
    /// The parameters and the derived quantities there.
    pub variables: Vec<Located>,
    /// The other peaks that were found, the highest first.
    pub other_peaks: Vec<Peak>,
    #[serde(skip)]
    objective: Objective,
    #[serde(skip)]
    summit: Summit,
}

/// What a search found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// A smooth peak inside the support.
    Interior,
    /// A peak with some parameters on their bounds.
    OnBound,
    /// A peak where the density has no derivative, or ends.
    Corner,
    /// Several separate peaks are equally high. The values are those of one of them.
    Tied,
    /// A ridge is level, and the values that change along it are NaN.
    NotIdentified,
    /// There is no maximum, since the density levels off as parameters go to infinity.
    AtInfinity,
    /// There is no maximum, since the density grows without limit.
    Unbounded,
    /// No ascent came to rest at the greatest height that was seen.
    NotFound,
}

/// One scalar's value at a maximum.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Located {
    /// Its name, such as `effect[2]`.
    pub name: String,
    /// Its name by the data's labels, such as `effect[Oslo]`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Its value, which is NaN if it has none.
    pub value: f64,
}

/// A local maximum.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Peak {
    /// The height.
    pub log_density: f64,
    /// The value of each of [`Maximum::variables`].
    pub values: Vec<f64>,
}

/// Where the best ascent ended, for the normal approximation.
#[derive(Clone)]
struct Summit {
    climber: Box<Climber>,
    /// How many of the variables are parameters.
    parameters: usize,
}

impl fmt::Debug for Summit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.climber.here.position.fmt(formatter)
    }
}

impl Maximum {
    /// Whether there is one highest point, and it was found.
    pub fn is_found(&self) -> bool {
        matches!(
            self.outcome,
            Outcome::Interior | Outcome::OnBound | Outcome::Corner
        )
    }

    /// The value of the scalar called `name`.
    ///
    /// # Errors
    ///
    /// There is no such scalar, or the outcome leaves it without a value.
    pub fn value(&self, name: &str) -> Result<f64, Error> {
        match self.variables[place(&self.variables, name)?].value {
            value if value.is_nan() => Err(Error::NoAnswer(self.finding.clone())),
            value => Ok(value),
        }
    }

    fn find(model: &Model, objective: Objective, draws: &[&[f64]]) -> Result<Self, Error> {
        if model.dimension() == 0 {
            let cause = "the model has no parameters, so there is nothing to maximise";
            return Err(Error::NoAnswer(cause.into()));
        }
        let surface = Surface::new(model, objective.height(model)?)?;
        let found = search::search(model, &surface, draws);
        model.check_running()?;
        match found {
            Some(found) => Ok(findings::describe(model, objective, found)),
            None => Err(no_start(model)),
        }
    }
}

impl Objective {
    /// The terms to maximise. Guards stay, since they say where the model is defined.
    fn height(self, model: &Model) -> Result<Expr, Error> {
        if self == Self::Likelihood {
            model.split()?;
        }
        let counts = |term: &&Term| match term.kind {
            TermKind::Guard => true,
            TermKind::Jacobian => false,
            TermKind::Density | TermKind::Truncation => {
                self == Self::Posterior || term.role == Role::Likelihood
            }
        };
        let terms = model.parts().terms.iter().filter(counts);
        Ok(terms.map(|term| term.log_density.sum()).sum())
    }

    fn maximum(self) -> &'static str {
        match self {
            Self::Posterior => "mode",
            Self::Likelihood => "MLE",
        }
    }

    fn function(self) -> &'static str {
        match self {
            Self::Posterior => "posterior density",
            Self::Likelihood => "likelihood",
        }
    }
}

impl Located {
    fn title(&self) -> &str {
        self.label.as_ref().unwrap_or(&self.name)
    }
}

impl Posterior {
    /// The [`mode`], with draws among the starts.
    pub fn mode(&self) -> Result<Maximum, Error> {
        self.maximum(Objective::Posterior)
    }

    /// The [`mle`], with draws among the starts.
    pub fn mle(&self) -> Result<Maximum, Error> {
        self.maximum(Objective::Likelihood)
    }

    fn maximum(&self, objective: Objective) -> Result<Maximum, Error> {
        let model = self.model()?;
        let chains = self.positions()?.iter().take(MAX_CHAINS);
        let last = chains.filter_map(|chain| chain.rchunks_exact(model.dimension().max(1)).next());
        Maximum::find(model, objective, &last.collect::<Vec<_>>())
    }
}

fn place(variables: &[Located], name: &str) -> Result<usize, Error> {
    let mut all = variables.iter();
    let place = all.clone().position(|variable| variable.name == name);
    (place.or_else(|| all.position(|variable| variable.title() == name)))
        .ok_or_else(|| Error::unknown(name, variables.iter().map(|own| (&*own.name, &[][..]))))
}

fn no_start(model: &Model) -> Error {
    let origin = vec![0.0; model.dimension()];
    let cause = model.density().explain_failure(&origin);
    Error::NoAnswer(format!(
        "no start has a finite density and gradient{}; declare bounds that match the support of \
         each distribution",
        cause.map_or_else(String::new, |cause| format!(" (at one of them, {cause})"))
    ))
}

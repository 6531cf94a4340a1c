//! What a front end states about a model.

use std::sync::Arc;

use super::{Layout, Parameter};
use crate::{Distribution, Expr, Generator};

/// All that makes a model. The builder and the Stan compiler both fill one in.
#[derive(Default)]
pub struct Parts {
    /// The unknowns, in the order of their free coordinates.
    pub parameters: Vec<Parameter>,
    /// Functions of the parameters to report.
    pub derived: Vec<Derived>,
    /// The summands of the log density, without the parameters' Jacobians.
    pub terms: Vec<Term>,
    /// Quantities that are computed from each draw, perhaps at random.
    pub generated: Option<Box<dyn Generate>>,
    /// The front end's own account of a point that fails, which is preferred to the graph's.
    pub explain: Option<Explain>,
}

/// Why there is no density where the parameters have these values, each in storage order.
pub type Explain = Box<dyn Fn(&[Vec<f64>]) -> Option<String> + Send + Sync>;

/// A named function of the parameters.
#[derive(Clone, Debug)]
pub struct Derived {
    /// Its name and shape.
    pub layout: Layout,
    /// Its entries in storage order.
    pub value: Expr,
}

/// A summand of the log density.
#[derive(Clone)]
pub struct Term {
    /// What messages call it, such as ``the prior of `tau` `` or a source line.
    pub label: Arc<str>,
    /// One entry for each independent observation, or just their sum.
    pub log_density: Expr,
    /// The statement `variate ~ distribution` that it stands for, if it is one.
    pub statement: Option<Statement>,
}

/// A claim that a value follows a distribution.
#[derive(Clone)]
pub struct Statement {
    /// The value: constant for an observation, and a function of parameters for a prior.
    pub variate: Expr,
    /// What it follows.
    pub distribution: Arc<dyn Distribution>,
}

/// A computation on each draw that the graph does not hold, such as Stan's generated quantities.
pub trait Generate: Send + Sync {
    /// The quantities that it gives.
    fn layouts(&self) -> &[Layout];

    /// Fills `output` with those quantities, from a `draw` of the parameters and the derived
    /// quantities. Both list each quantity's entries with the first index fastest.
    ///
    /// # Errors
    ///
    /// A message that names the place and the cause.
    fn generate(
        &self,
        draw: &[f64],
        generator: &mut Generator,
        output: &mut [f64],
    ) -> Result<(), String>;
}

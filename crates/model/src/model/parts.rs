//! What a front end states about a model.

use std::sync::Arc;

use super::{Halt, Layout, ModelError, Observe, Parameter, Pointwise};
use crate::expr::Op;
use crate::{Distribution, Expr, Generator, summands};

/// All that makes a model. The builder and the Stan compiler both fill one in.
#[derive(Default)]
pub struct Parts {
    /// The unknowns, in the order of their free coordinates.
    pub parameters: Vec<Parameter>,
    /// Functions of the parameters to report.
    pub derived: Vec<Derived>,
    /// The summands of the log density, without the parameters' Jacobians.
    pub terms: Vec<Term>,
    /// Where the terms and the generated quantities leave word that no run may go on.
    pub halt: Halt,
    /// Quantities that are computed from each draw, perhaps at random.
    pub generated: Option<Box<dyn Generate>>,
    /// The front end's own account of a point that fails, which is preferred to the graph's.
    pub explain: Option<Explain>,
    /// The front end's way to part the likelihood by observation, which runs only on demand.
    pub pointwise: Option<Itemize>,
    /// Its way to find what each statement about data is of, which also runs only on demand.
    pub observations: Option<Observe>,
    /// Its way to take the prior's sums apart into their densities, likewise on demand.
    pub prior_densities: Option<FindDensities>,
    /// What the front end saw that may make the prior other than it seems.
    pub caveats: Vec<(Caveat, Arc<str>)>,
}

impl Parts {
    /// Each parameter's free coordinates.
    pub fn free(&self) -> Vec<Expr> {
        self.parameters.iter().map(|it| it.free.clone()).collect()
    }

    /// The parameter that a free coordinate belongs to, and its place among that one's.
    pub(crate) fn owner(&self, mut coordinate: usize) -> Option<(&Parameter, usize)> {
        for parameter in &self.parameters {
            match coordinate.checked_sub(parameter.free.len()) {
                Some(rest) => coordinate = rest,
                None => return Some((parameter, coordinate)),
            }
        }
        None
    }

    /// The [free](Self::free) coordinates, each with its share of `position`, if that has the model's dimension.
    pub fn bindings<'a>(&'a self, mut position: &'a [f64]) -> Option<Vec<(&'a Expr, &'a [f64])>> {
        let bindings = (self.parameters.iter())
            .map(|Parameter { free, .. }| Some((free, position.split_off(..free.len())?)))
            .collect::<Option<_>>()?;
        position.is_empty().then_some(bindings)
    }

    /// The entries of each of `columns` at `position`, unless one holds an error or the position does not fit.
    pub fn values_at(&self, columns: &[Expr], position: &[f64]) -> Option<Vec<Vec<f64>>> {
        crate::evaluate(columns, &self.bindings(position)?).ok()
    }
}

/// Why a part of the prior may belong to the likelihood. It comes with the label of that part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Caveat {
    /// A declaration or a prior has a bound that is computed from an outcome.
    ObservedBound,
    /// A declaration constrains a value that is computed from an outcome.
    ObservedValue,
    /// A density of parameters has data among its arguments.
    DataArgument,
    /// A statement adds a constant that is no truncation term.
    Constant,
    /// It does so from data or in a model that transforms an outcome, and so may be that Jacobian.
    PossibleJacobian,
}

/// Gives the log likelihood of each observation, or why that cannot be had.
pub type Itemize = Box<dyn Fn() -> Result<Pointwise, ModelError> + Send + Sync>;

/// Gives the prior's terms but for its guards, with each density that they add up as a term.
pub type FindDensities = Box<dyn Fn() -> Result<Vec<Term>, ModelError> + Send + Sync>;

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
    /// Whether it belongs to the prior or to the likelihood.
    pub role: Role,
    /// What it is there for.
    pub kind: TermKind,
}

impl Term {
    /// Whether it only chooses between zero and negative infinity, and so bounds the support as a guard does.
    pub fn is_wall(&self) -> bool {
        let is_plain = |it: &Expr| matches!(it.value(), Some(0.0 | f64::NEG_INFINITY));
        let is_choice = |part: &Expr| match part.as_map() {
            Some((Op::Select, [_, yes, no])) => is_plain(yes) && is_plain(no),
            _ => false,
        };
        self.statement.is_none() && summands(&self.log_density).iter().all(is_choice)
    }
}

/// What a term is there for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TermKind {
    /// It shapes the density.
    Density,
    /// It is declared to be the log Jacobian of a change of variables.
    Jacobian,
    /// It is a tail probability that normalises a density. Only [`Model::prior_terms`] tells these apart.
    ///
    /// [`Model::prior_terms`]: super::Model::prior_terms
    Truncation,
    /// It is zero, except where it rejects the point.
    Guard,
}

/// The side of Bayes' theorem that a term stands on. Sampling does not need to know.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// A density of parameters, a Jacobian adjustment or a check of a constraint.
    Prior,
    /// A density of data, even one that involves no parameter.
    Likelihood,
    /// It cannot be told: why, and the way out.
    Unclear(Arc<str>),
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

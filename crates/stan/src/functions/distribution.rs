//! Built-in distributions, and the functions that each one gives.

use std::fmt;
use std::sync::Arc;

use drawmill_model::distributions::{Family, STAN_FAMILIES};
use drawmill_model::{Expr, Statement};
use smallvec::SmallVec;

use super::{Stream, multivariate, regression, univariate};
use crate::error::Result;
use crate::value::{Element, Shape, Value, valid};

/// Which of a distribution's functions is called. Constants are always kept, so `_lupdf` is `_lpdf`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    LogDensity,
    Cdf,
    LogCdf,
    LogCcdf,
    Rng,
}

/// A built-in distribution.
#[derive(Clone, Copy)]
pub enum Distribution {
    /// One whose outcome and parameters are scalars, or containers that are taken row by row.
    Univariate(&'static Family),
    Multivariate(&'static Multivariate),
}

/// A distribution with a vector or a matrix among its arguments.
pub struct Multivariate {
    /// The name of the density, such as `dirichlet_lpdf`.
    pub(super) density_name: &'static str,
    pub(super) signatures: &'static [&'static str],
    /// Checks the sizes of the outcome and the parameters, and puts them in the model's terms.
    pub(super) statement: fn(&[Value]) -> Result<Statement>,
    /// Empty if there is no `_rng`.
    pub(super) rng_signatures: &'static [&'static str],
    pub(super) rng: Option<Rng>,
}

pub(super) type Rng = fn(&[Value], &mut Stream) -> Result<Value>;

impl Distribution {
    pub fn all() -> impl Iterator<Item = Self> {
        let multivariate = multivariate::DISTRIBUTIONS
            .iter()
            .chain(regression::DISTRIBUTIONS);
        STAN_FAMILIES
            .iter()
            .map(|&family| Self::Univariate(family))
            .chain(multivariate.map(Self::Multivariate))
    }

    /// The distribution and form that a name such as `normal_lcdf` means.
    pub fn find_function(name: &str) -> Option<(Self, Form)> {
        let (stem, suffix) = name.rsplit_once('_')?;
        if !matches!(suffix, "lpdf" | "lpmf" | "cdf" | "lcdf" | "lccdf" | "rng") {
            return None;
        }
        let distribution = Self::all().find(|distribution| distribution.name() == stem)?;
        distribution
            .forms()
            .find(|(own, _)| *own == suffix)
            .map(|(_, form)| (distribution, form))
    }

    /// The name after `~`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Univariate(family) => family.name(),
            Self::Multivariate(entry) => {
                &entry.density_name[..entry.density_name.len() - "_lpdf".len()]
            }
        }
    }

    pub fn is_discrete(self) -> bool {
        match self {
            Self::Univariate(family) => family.is_discrete(),
            Self::Multivariate(entry) => entry.density_name.ends_with("_lpmf"),
        }
    }

    /// Each function that exists, with its suffix.
    fn forms(self) -> impl Iterator<Item = (&'static str, Form)> {
        let density = if self.is_discrete() { "lpmf" } else { "lpdf" };
        let forms = [
            (density, Form::LogDensity),
            ("rng", Form::Rng),
            ("cdf", Form::Cdf),
            ("lcdf", Form::LogCdf),
            ("lccdf", Form::LogCcdf),
        ];
        forms.into_iter().filter(move |(_, form)| match self {
            Self::Univariate(_) => true,
            Self::Multivariate(entry) => {
                *form == Form::LogDensity || (*form == Form::Rng && entry.rng.is_some())
            }
        })
    }

    pub fn function_names(self) -> impl Iterator<Item = String> {
        self.forms()
            .map(move |(suffix, _)| format!("{}_{suffix}", self.name()))
    }

    pub fn signatures(self, form: Form) -> Vec<String> {
        let listed = match self {
            Self::Univariate(family) => return univariate::signatures(family, form),
            Self::Multivariate(entry) if form == Form::Rng => entry.rng_signatures,
            Self::Multivariate(entry) => entry.signatures,
        };
        listed
            .iter()
            .map(|&signature| signature.to_owned())
            .collect()
    }

    /// The claim that the first argument follows this distribution, with the others as its parameters. An outcome
    /// that several observations share is repeated.
    pub fn statement(self, arguments: &[Value]) -> Result<Statement> {
        match self {
            Self::Multivariate(entry) => (entry.statement)(arguments),
            Self::Univariate(family) => {
                let rows = univariate::row_count(arguments)?.unwrap_or(1);
                Ok(claim(
                    arguments[0].column().broadcast(rows),
                    family.with(&columns(&arguments[1..])),
                ))
            }
        }
    }

    /// The function `form`, which is not `Rng`, for each observation.
    pub fn rows(self, form: Form, arguments: &[Value]) -> Result<Expr> {
        valid(match self {
            Self::Univariate(family) => {
                let rows = univariate::row_count(arguments)?.unwrap_or(1);
                univariate::on_columns(family, form, &columns(arguments)).broadcast(rows)
            }
            Self::Multivariate(entry) => {
                let Statement {
                    variate,
                    distribution,
                } = (entry.statement)(arguments)?;
                distribution.log_density(&variate)
            }
        })
    }

    /// The value of the function `form`, which is not `Rng`, for all observations together.
    pub fn call(self, form: Form, arguments: &[Value]) -> Result<Value> {
        match form {
            Form::Cdf => Value::real(self.rows(Form::LogCdf, arguments)?.sum().exp()),
            _ => Value::real(self.rows(form, arguments)?.sum()),
        }
    }

    /// The value of the `_rng` function.
    pub fn draw(self, arguments: &[Value], stream: &mut Stream) -> Result<Value> {
        match self {
            Self::Multivariate(entry) => {
                entry.rng.expect("the checker found this function")(arguments, stream)
            }
            Self::Univariate(family) => {
                let element = if family.is_discrete() {
                    Element::Int
                } else {
                    Element::Real
                };
                let shape = Shape::new(element, univariate::row_count(arguments)?.as_slice());
                draw_value(family.with(&columns(arguments)), shape, stream)
            }
        }
    }
}

impl fmt::Debug for Distribution {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

fn columns(values: &[Value]) -> SmallVec<Expr, 4> {
    values.iter().map(Value::column).collect()
}

pub(super) fn claim(
    variate: Expr,
    distribution: impl drawmill_model::Distribution + 'static,
) -> Statement {
    Statement {
        variate,
        distribution: Arc::new(distribution),
    }
}

/// A random value of `shape`.
pub(super) fn draw_value(
    distribution: impl drawmill_model::Distribution + 'static,
    shape: Shape,
    stream: &mut Stream,
) -> Result<Value> {
    let entries = stream.draw(distribution, shape.checked_len()?)?;
    Value::new(shape, entries)
}

//! Stating a model in Rust.

mod observed;

use std::panic::Location;
use std::sync::Arc;

use crate::{
    Constraint, Derived, Distribution, Expr, ExprError, Layout, Matrix, Model, ModelError,
    Parameter, Parts, Role, Statement, Term, TermKind,
};
use observed::{Factor, observations, pointwise};

impl Model {
    /// The model that `describe` states.
    ///
    /// ```
    /// use drawmill_model::Model;
    /// use drawmill_model::distributions::{Exponential, Normal};
    ///
    /// let (x, y) = ([1.0, 2.0, 3.0], [2.1, 3.9, 6.2]);
    /// let model = Model::build(|m| {
    ///     let slope = m.param("slope", Normal::new(0, 10));
    ///     let sigma = m.param("sigma", Exponential::new(1));
    ///     m.observe("y", Normal::new(slope * x, sigma), y);
    /// })?;
    /// assert_eq!(model.dimension(), 2);
    /// # Ok::<(), drawmill_model::ModelError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The first mistake in the description, with the statement and the source line that it reached.
    pub fn build(describe: impl FnOnce(&mut Builder)) -> Result<Self, ModelError> {
        let mut builder = Builder {
            parts: Parts::default(),
            factors: Vec::new(),
            error: None,
        };
        describe(&mut builder);
        let factors = Arc::new(builder.factors);
        let shared = factors.clone();
        builder.parts.pointwise = Some(Box::new(move || pointwise(&shared)));
        builder.parts.observations = Some(Box::new(move || observations(&factors)));
        builder.error.map_or_else(|| Self::new(builder.parts), Err)
    }
}

/// What is believed of a parameter before the data. It converts from three things:
///
/// - a [`Distribution`], whose support is then the parameter's;
/// - a [`Constraint`], for a flat prior on that set, to which [`Builder::log_prior`] can add any shape;
/// - a pair of both, such as `(Normal::new(0, 5), Constraint::Ordered)`, for that density on that set.
pub struct Prior {
    distribution: Option<Arc<dyn Distribution>>,
    constraint: Option<Constraint>,
}

impl<D: Distribution + 'static> From<D> for Prior {
    fn from(distribution: D) -> Self {
        Self {
            constraint: distribution.support(),
            distribution: Some(Arc::new(distribution)),
        }
    }
}

impl From<Constraint> for Prior {
    fn from(constraint: Constraint) -> Self {
        Self {
            distribution: None,
            constraint: Some(constraint),
        }
    }
}

impl<D: Distribution + 'static> From<(D, Constraint)> for Prior {
    fn from((distribution, constraint): (D, Constraint)) -> Self {
        Self {
            constraint: distribution.support().map(|_| constraint),
            distribution: Some(Arc::new(distribution)),
        }
    }
}

/// Collects a model's statements. No call fails by itself: [`Model::build`] reports the first mistake.
pub struct Builder {
    parts: Parts,
    factors: Vec<Factor>,
    error: Option<ModelError>,
}

impl Builder {
    /// A parameter with the shape of its prior: a scalar for `Normal::new(0, 1)`, and a vector for
    /// a Dirichlet or for a normal with a vector of means.
    #[track_caller]
    pub fn param(&mut self, name: &str, prior: impl Into<Prior>) -> Expr {
        let prior = prior.into();
        let shape = prior
            .distribution
            .as_ref()
            .map(|distribution| distribution.shape());
        self.declare(name, &shape.unwrap_or_default(), prior)
    }

    /// A vector of `len` parameters. A prior for a scalar applies to each of them.
    #[track_caller]
    pub fn vector(&mut self, name: &str, len: usize, prior: impl Into<Prior>) -> Expr {
        self.declare(name, &[len], prior.into())
    }

    /// A matrix of parameters. A prior for a scalar applies to each entry, and one for a vector to
    /// each column.
    #[track_caller]
    pub fn matrix(
        &mut self,
        name: &str,
        rows: usize,
        columns: usize,
        prior: impl Into<Prior>,
    ) -> Matrix {
        let mut prior = prior.into();
        if let Some(constraint @ Constraint::Simplex) = &mut prior.constraint {
            *constraint = Constraint::ColumnStochastic;
        }
        Matrix::new(rows, columns, self.declare(name, &[rows, columns], prior))
    }

    /// States that `data` were drawn from `distribution`, each row independently. Calls with one
    /// `name` number their observations on from each other.
    #[track_caller]
    pub fn observe(
        &mut self,
        name: &str,
        distribution: impl Distribution + 'static,
        data: impl Into<Expr>,
    ) {
        let part = format!("the observations `{name}`");
        self.state(&part, Role::Likelihood, data.into(), Arc::new(distribution));
        self.name_observations(name);
    }

    /// Adds the sum of `log_density` to the log prior.
    #[track_caller]
    pub fn log_prior(&mut self, name: &str, log_density: impl Into<Expr>) {
        let part = format!("the prior term `{name}`");
        self.add(&part, Role::Prior, log_density.into(), None);
    }

    /// Adds the sum of `log_density` to the log likelihood. Give one entry for each observation.
    #[track_caller]
    pub fn log_likelihood(&mut self, name: &str, log_density: impl Into<Expr>) {
        let part = format!("the likelihood term `{name}`");
        self.add(&part, Role::Likelihood, log_density.into(), None);
        self.name_observations(name);
    }

    /// Reports a scalar or a vector beside the parameters, and returns it.
    #[track_caller]
    pub fn derived(&mut self, name: &str, value: impl Into<Expr>) -> Expr {
        let value = value.into();
        let shape = if value.len() == 1 {
            vec![]
        } else {
            vec![value.len()]
        };
        self.report(name, &shape, &value);
        value
    }

    /// Reports a matrix beside the parameters, and returns it.
    #[track_caller]
    pub fn derived_matrix(&mut self, name: &str, value: Matrix) -> Matrix {
        self.report(name, &[value.rows(), value.columns()], value.entries());
        value
    }

    #[track_caller]
    fn report(&mut self, name: &str, shape: &[usize], value: &Expr) {
        let layout = self.layout(name, shape);
        self.check(&format!("`{name}`"), value);
        self.parts.derived.push(Derived {
            layout,
            value: value.clone(),
        });
    }

    #[track_caller]
    fn declare(&mut self, name: &str, shape: &[usize], prior: Prior) -> Expr {
        let part = format!("the prior of `{name}`");
        let Some(constraint) = prior.constraint else {
            let cause = "a parameter must be continuous; sum a discrete one out with `log_sum_exp`";
            let invalid = Expr::invalid(ExprError::Other(cause.into()));
            self.check(&part, &invalid);
            return invalid;
        };
        let parameter = Parameter::new(self.layout(name, shape), constraint);
        let value = parameter.value.clone();
        self.check(&part, &value);
        self.parts.parameters.push(parameter);
        if let Some(distribution) = prior.distribution {
            self.state(&part, Role::Prior, value.clone(), distribution);
        }
        value
    }

    fn layout(&mut self, name: &str, shape: &[usize]) -> Layout {
        let word = name.starts_with(char::is_alphabetic)
            && name
                .chars()
                .all(|letter| letter.is_alphanumeric() || letter == '_');
        if !word || name.ends_with("__") {
            let cause =
                "must be a letter followed by letters, digits or `_`, and must not end in `__`";
            self.error.get_or_insert(ModelError::Name {
                name: name.into(),
                cause,
            });
        }
        Layout::new(name, &[], shape)
    }

    /// Names the rows of the latest term.
    fn name_observations(&mut self, name: &str) {
        let latest = self.parts.terms.last().cloned();
        self.factors.extend(latest.map(|term| Factor {
            name: name.into(),
            term,
        }));
    }

    #[track_caller]
    fn state(
        &mut self,
        part: &str,
        role: Role,
        variate: Expr,
        distribution: Arc<dyn Distribution>,
    ) {
        let implied: usize = distribution.shape().iter().product();
        // One value would otherwise stand for every row, which is surely not meant.
        let log_density = if variate.len() == 1 && implied != 1 && variate.error().is_none() {
            Expr::invalid(ExprError::Lengths {
                left: 1,
                right: implied,
            })
        } else {
            distribution.log_density(&variate)
        };
        self.add(
            part,
            role,
            log_density,
            Some(Statement {
                variate,
                distribution,
            }),
        );
    }

    #[track_caller]
    fn add(&mut self, part: &str, role: Role, log_density: Expr, statement: Option<Statement>) {
        self.check(part, &log_density);
        self.parts.terms.push(Term {
            label: place(part).into(),
            log_density,
            statement,
            role,
            kind: TermKind::Density,
        });
    }

    #[track_caller]
    fn check(&mut self, part: &str, value: &Expr) {
        if let (None, Some(cause)) = (&self.error, value.error()) {
            self.error = Some(ModelError::Statement {
                place: place(part),
                cause: cause.clone(),
            });
        }
    }
}

#[track_caller]
fn place(part: &str) -> String {
    let caller = Location::caller();
    format!("{part} ({}:{})", caller.file(), caller.line())
}

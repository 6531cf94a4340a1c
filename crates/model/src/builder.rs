//! Stating a model in Rust.

use std::panic::Location;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{
    Claims, Constraint, Derived, Distribution, Expr, ExprError, Layout, Matrix, Model, ModelError,
    Observation, Observed, Outcome, Parameter, Parts, Pointwise, Role, Statement, Term, TermKind,
};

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

/// A term of the likelihood, with the name of its observations.
struct Factor {
    name: String,
    term: Term,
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

/// The factors as statements, each under its name.
fn observations(factors: &[Factor]) -> Result<Vec<Observation>, ModelError> {
    let mut all = Vec::new();
    for Factor { name, term } in factors {
        for mut observation in Claims::default().observations(std::slice::from_ref(term))? {
            observation.outcome = Some(Outcome {
                name: name.clone(),
                ..Outcome::default()
            });
            all.push(observation);
        }
    }
    Ok(all)
}

/// Each row of each factor is an observation.
fn pointwise(factors: &[Factor]) -> Result<Pointwise, ModelError> {
    let (mut groups, mut places) = (Vec::<Vec<&Factor>>::new(), FxHashMap::default());
    for factor in factors {
        let place = *places.entry(&factor.name).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(factor);
    }
    let rows = (groups.iter().flatten()).map(|factor| factor.term.log_density.clone());
    Ok(Pointwise {
        log_likelihood: Expr::concat(rows),
        variables: (groups.iter().map(|group| observed(group))).collect::<Result<_, _>>()?,
    })
}

/// The observations of factors that share a name.
fn observed(factors: &[&Factor]) -> Result<Observed, ModelError> {
    let name = &factors[0].name;
    let stated = factors.iter().filter_map(|it| it.term.statement.as_ref());
    let variates: Vec<Expr> = stated.map(|it| it.variate.clone()).collect();
    if ![0, factors.len()].contains(&variates.len()) {
        return Err(ModelError::NotPointwise(format!(
            "`{name}` has both `observe` and `log_likelihood`; give each observation's whole log \
             likelihood in one call"
        )));
    }
    let names = match factors.iter().map(|it| it.term.log_density.len()).sum() {
        1 => vec![name.clone()],
        count => (1..=count)
            .map(|row: usize| format!("{name}[{row}]"))
            .collect(),
    };
    let variates = (!variates.is_empty()).then(|| Expr::concat(variates));
    Ok(Observed {
        name: name.clone(),
        names,
        values: variates.and_then(|it| it.values().map(<[f64]>::to_vec)),
    })
}

#[track_caller]
fn place(part: &str) -> String {
    let caller = Location::caller();
    format!("{part} ({}:{})", caller.file(), caller.line())
}

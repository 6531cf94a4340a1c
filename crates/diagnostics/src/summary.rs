//! Every statistic of every variable of a run, and the verdict on them.

use std::fmt;
use std::ops::Index;

use serde::Serialize;

use crate::split::is_constant;
use crate::{Bounds, Convergence, Draws, Table, Undefined, Verdict};

/// A range this small beside the values is rounding error, as in the sum of a simplex.
const ROUNDING_RANGE: f64 = 64.0 * f64::EPSILON;
/// A healthy Metropolis chain rejects this many moves in a row about once in a million tries.
const MIN_STUCK_DRAWS: usize = 50;

/// What the verdict expects of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It was sampled, and must move and mix.
    Parameter,
    /// It was computed from the parameters, and may be constant. Its faults are only noted.
    Derived,
    /// It is constant by construction, like a correlation matrix's diagonal, and is not judged.
    Constant,
    /// The source does not say. It counts as a parameter, unless it is constant while others move.
    Unknown,
}

/// One scalar variable to summarise.
#[derive(Clone, Debug)]
pub struct Variable<'a> {
    /// Its name. The entries of an array share the part before `[`, as in `beta[2]`.
    pub name: String,
    /// Its draws in each chain.
    pub chains: Vec<&'a [f64]>,
    /// What the verdict expects of it.
    pub role: Role,
    /// Where its highest-density set may end.
    pub bounds: Bounds,
}

impl<'a> Variable<'a> {
    /// A variable with no bounds.
    pub fn new<C: AsRef<[f64]> + ?Sized + 'a>(
        name: impl Into<String>,
        role: Role,
        chains: impl IntoIterator<Item = &'a C>,
    ) -> Self {
        Self {
            name: name.into(),
            chains: chains.into_iter().map(AsRef::as_ref).collect(),
            role,
            bounds: Bounds::NONE,
        }
    }

    /// A sampled variable with no bounds.
    pub fn parameter<C: AsRef<[f64]> + ?Sized + 'a>(
        name: impl Into<String>,
        chains: impl IntoIterator<Item = &'a C>,
    ) -> Self {
        Self::new(name, Role::Parameter, chains)
    }

    /// The same variable with a declared range.
    pub fn within(self, bounds: Bounds) -> Self {
        Self { bounds, ..self }
    }
}

/// The statistics of one variable. An undefined number is NaN, which JSON shows as `null`.
#[derive(Clone, Debug, Serialize)]
pub struct VariableSummary {
    /// The variable's name.
    pub name: String,
    /// What the table shows in place of the name, such as `effect[Oslo]`. The caller may set it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The posterior mean.
    pub mean: f64,
    /// The posterior standard deviation.
    pub sd: f64,
    /// The posterior median.
    pub median: f64,
    /// The equal-tailed interval.
    pub interval: [f64; 2],
    /// The pieces of the highest-density set.
    pub hdi: Vec<[f64; 2]>,
    /// The Monte Carlo standard error of the mean.
    pub mcse_mean: f64,
    /// The Monte Carlo standard error of the standard deviation.
    pub mcse_sd: f64,
    /// The bulk effective sample size.
    pub ess_bulk: f64,
    /// The tail effective sample size.
    pub ess_tail: f64,
    /// Rank-normalised split R-hat.
    pub rhat: f64,
    /// Why some of the numbers are undefined, if any are.
    #[serde(skip)]
    pub undefined: Option<Undefined>,
    /// What the verdict expected of the variable; never [`Role::Unknown`].
    #[serde(skip)]
    pub role: Role,
    /// The zero-based chains in which the variable stood still for half the draws.
    #[serde(skip)]
    pub stuck_chains: Vec<usize>,
    /// Whether every draw is a whole number.
    #[serde(skip)]
    pub is_integer: bool,
}

impl VariableSummary {
    /// R-hat and the two effective sample sizes.
    pub fn convergence(&self) -> Convergence {
        Convergence {
            rhat: self.rhat,
            ess_bulk: self.ess_bulk,
            ess_tail: self.ess_tail,
        }
    }

    pub(crate) fn new(variable: &Variable, level: f64) -> Self {
        let draws = match Draws::new(&variable.chains) {
            Ok(draws) => draws,
            Err(reason) => return Self::undefined(variable, reason),
        };
        let (least, greatest) = draws.range();
        let is_fixed = greatest - least <= ROUNDING_RANGE * greatest.abs();
        let is_integer = draws.is_integer();
        let (mean, sd, convergence) = (draws.mean(), draws.sd(), draws.convergence());
        let undefined = match convergence.least_ess() {
            ess if ess.is_nan() => draws.ess_bulk().and(draws.ess_tail()).err(),
            _ => None,
        };
        Self {
            name: variable.name.clone(),
            label: None,
            mean: mean.estimate,
            sd: sd.estimate,
            median: draws.order().quantile(0.5),
            interval: draws.interval(level).unwrap_or([f64::NAN; 2]),
            hdi: draws.hdi_given(level, variable.bounds, &convergence),
            mcse_mean: mean.mcse,
            mcse_sd: sd.mcse,
            ess_bulk: convergence.ess_bulk,
            ess_tail: convergence.ess_tail,
            rhat: convergence.rhat,
            undefined,
            role: match variable.role {
                Role::Derived | Role::Unknown if is_fixed => Role::Constant,
                Role::Unknown => Role::Parameter,
                role => role,
            },
            stuck_chains: stuck_chains(&variable.chains, is_integer),
            is_integer,
        }
    }

    fn undefined(variable: &Variable, reason: Undefined) -> Self {
        Self {
            name: variable.name.clone(),
            label: None,
            mean: f64::NAN,
            sd: f64::NAN,
            median: f64::NAN,
            interval: [f64::NAN; 2],
            hdi: Vec::new(),
            mcse_mean: f64::NAN,
            mcse_sd: f64::NAN,
            ess_bulk: f64::NAN,
            ess_tail: f64::NAN,
            rhat: f64::NAN,
            undefined: Some(reason),
            role: match variable.role {
                Role::Unknown => Role::Parameter,
                role => role,
            },
            stuck_chains: Vec::new(),
            is_integer: false,
        }
    }
}

/// A rare discrete outcome can rightly be missing from a chain, so whole numbers are never stuck.
fn stuck_chains(chains: &[&[f64]], is_integer: bool) -> Vec<usize> {
    let is_stuck = |&index: &usize| {
        let (first, second) = chains[index].split_at(chains[index].len() / 2);
        !is_integer && first.len() >= MIN_STUCK_DRAWS && (is_constant(first) || is_constant(second))
    };
    (0..chains.len()).filter(is_stuck).collect()
}

/// The statistics of a run's variables, and whether to trust them.
///
/// It prints as its [`table`](Self::table) and then its verdict; `{:#}` leaves no row out.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// Whether the draws can be trusted, and if not, why.
    #[serde(flatten)]
    pub verdict: Verdict,
    /// The number of chains.
    pub chains: usize,
    /// The number of draws in each chain.
    pub draws: usize,
    /// The number of kept transitions that diverged, if the sampler recorded that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub divergences: Option<usize>,
    /// Each chain's E-BFMI, which is NaN where it is undefined. Empty if no energy was recorded.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ebfmi: Vec<f64>,
    /// The share of the posterior in each credible set.
    pub level: f64,
    /// The variables, in the order in which they were given.
    pub variables: Vec<VariableSummary>,
}

impl Summary {
    /// The variable called `name`, or else the one labelled so.
    pub fn get(&self, name: &str) -> Option<&VariableSummary> {
        let mut rows = self.variables.iter();
        let named = rows.clone().find(|row| row.name == name);
        named.or_else(|| rows.find(|row| row.label.as_deref() == Some(name)))
    }

    /// The table alone, for printing.
    pub fn table(&self) -> Table<'_> {
        Table::new(&self.variables, self.level)
    }
}

/// Panics if there is no such variable; [`Summary::get`] does not.
impl Index<&str> for Summary {
    type Output = VariableSummary;

    fn index(&self, name: &str) -> &VariableSummary {
        let missing = || panic!("the summary has no variable `{name}`");
        self.get(name).unwrap_or_else(missing)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table().fmt(f)?;
        write!(f, "\n\n{}", self.verdict)
    }
}

//! A likelihood as statements that can be drawn from, each with its place in the data.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Model, ModelError, Split, Statement, Term};
use crate::distributions::{Family, Mixture, Univariate};
use crate::expr::{Expr, Kind, Op};

/// A statement about data.
#[derive(Clone)]
pub struct Observation {
    /// What messages call it.
    pub label: Arc<str>,
    /// The observed values, and the distribution that they follow.
    pub statement: Statement,
    /// Which data they are, if the front end can tell.
    pub outcome: Option<Outcome>,
    /// The outcomes whose observed values may have entered the distribution, as a lag does.
    pub given: Arc<[String]>,
    /// How the statement was had from the likelihood.
    pub reading: Reading,
}

/// How a statement about data stands to the likelihood.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// The likelihood is the density of this distribution.
    Stated,
    /// The same, but the distribution is a bare formula, which only a draw can show to be one.
    Implicit,
    /// The likelihood is a power of the density.
    Weighted,
    /// The likelihood is the probability of a tail, which the observed values bound.
    Censored,
}

impl Reading {
    /// Whether the observed values are a plain sample from the distribution.
    pub fn is_sample(self) -> bool {
        matches!(self, Self::Stated | Self::Implicit)
    }
}

/// The part of a variable that a statement is about.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// The variable's name, or one made from it, such as `log_y`.
    pub name: String,
    /// Whether the statement is about a function of the variable's entries.
    pub is_computed: bool,
    /// The variable's shape. `None` if the statements with this name just follow each other.
    pub shape: Option<Vec<usize>>,
    /// For each entry of the variate, its place in that shape with the last index fastest.
    pub places: Vec<usize>,
}

/// Gives a model's observations, or why they cannot be drawn.
pub type Observe = Box<dyn Fn() -> Result<Vec<Observation>, ModelError> + Send + Sync>;

impl Model {
    /// The likelihood as statements that can be drawn from. It is worked out anew at each call.
    ///
    /// # Errors
    ///
    /// A term's role is unclear, or a part of the likelihood is no distribution of data.
    pub fn observations(&self) -> Result<Vec<Observation>, ModelError> {
        match &self.parts().observations {
            Some(observe) => observe(),
            None => Claims::default().observations(&self.parts().terms),
        }
    }
}

/// The statements behind the log densities that a front end has computed, by their addresses.
#[derive(Default)]
pub struct Claims(FxHashMap<usize, Claim>);

struct Claim {
    /// Held so that no other expression takes its address.
    _rows: Expr,
    /// `None` for a density that cannot be drawn from.
    statement: Option<(Statement, Reading)>,
    outcome: Option<Outcome>,
}

type Found = (Statement, Reading, Option<Outcome>);

impl Claims {
    /// Notes that `rows`, which no simplification looks through, are the log likelihood of `statement`.
    pub fn add(
        &mut self,
        rows: &Expr,
        statement: Option<(Statement, Reading)>,
        outcome: Option<Outcome>,
    ) {
        let claim = Claim {
            _rows: rows.clone(),
            statement,
            outcome,
        };
        self.0
            .extend(rows.as_node().map(|node| (Arc::as_ptr(node).addr(), claim)));
    }

    /// The statements that the likelihood among `terms` is the sum of.
    ///
    /// # Errors
    ///
    /// As for [`Model::observations`].
    pub fn observations(&self, terms: &[Term]) -> Result<Vec<Observation>, ModelError> {
        let mut observations = Vec::new();
        for term in Split::new(terms)?.likelihood {
            observations.extend(self.of_term(term).ok_or_else(|| ModelError::NoSampler {
                place: term.label.to_string(),
                cause: "it is not a distribution of data".into(),
            })?);
        }
        Ok(observations)
    }

    /// The statements that one term is the sum of, if it is of nothing else.
    pub fn of_term(&self, term: &Term) -> Option<Vec<Observation>> {
        let mut found = match (&term.statement, self.find(&term.log_density)) {
            (Some(statement), None) => vec![(statement.clone(), Reading::Stated, None)],
            _ => self.summands(&term.log_density)?,
        };
        found.retain(|it| !it.0.variate.is_empty());
        let observation = |(statement, reading, outcome): Found| {
            statement.variate.is_constant().then(|| Observation {
                label: term.label.clone(),
                statement,
                outcome,
                given: Arc::default(),
                reading,
            })
        };
        found.into_iter().map(observation).collect()
    }

    fn find(&self, rows: &Expr) -> Option<&Claim> {
        self.0.get(&Arc::as_ptr(rows.as_node()?).addr())
    }

    /// The statements that `sum` adds up, perhaps with weights, if it holds nothing else but constants.
    fn summands(&self, sum: &Expr) -> Option<Vec<Found>> {
        let (mut waiting, mut found) = (vec![(sum, false)], Vec::new());
        let is_weight = |it: &Expr| {
            it.values()
                .is_some_and(|all| all.iter().all(|&it| it >= 0.0))
        };
        while let Some((part, is_weighted)) = waiting.pop() {
            let is_repeated = |it: &Expr| it.len() != part.len() && !it.is_constant();
            let (statement, reading, outcome) = match (part.kind(), part.arguments()) {
                _ if part.is_constant() => continue,
                _ if let Some(claim) = self.find(part) => {
                    let (statement, reading) = claim.statement.clone()?;
                    (statement, reading, claim.outcome.clone())
                }
                (Some(Kind::Map(_)), parts) if parts.iter().any(is_repeated) => {
                    self.mixture(part)?
                }
                (Some(Kind::Map(Op::Add) | Kind::Sum | Kind::Concat), parts) => {
                    waiting.extend(parts.iter().rev().map(|it| (it, is_weighted)));
                    continue;
                }
                (Some(Kind::Map(Op::Mul)), [weight, rows] | [rows, weight])
                    if is_weight(weight) =>
                {
                    waiting.push((rows, true));
                    continue;
                }
                _ => self.mixture(part)?,
            };
            let reading = match reading {
                Reading::Stated if is_weighted => Reading::Weighted,
                reading => reading,
            };
            found.push((statement, reading, outcome));
            // Only a density that is added more than once can outnumber the claims.
            if found.len() > self.0.len() {
                return None;
            }
        }
        Some(found)
    }

    /// The mixture that `rows` spell out as the log of a sum of weighted densities of the same data.
    fn mixture(&self, rows: &Expr) -> Option<Found> {
        let (mut waiting, mut claims, mut components) = (vec![rows], Vec::new(), Vec::new());
        while let Some(part) = waiting.pop() {
            let (log_weight, claim) = match part.as_map()? {
                (Op::LnAddExp, [left, right, _]) if claims.len() < self.0.len() => {
                    waiting.extend([right, left]);
                    continue;
                }
                (Op::Sub, [density, negated]) => (-negated, self.find(density)?),
                (Op::Add, [left, right]) => match (self.find(left), self.find(right)) {
                    (Some(claim), None) => (right.clone(), claim),
                    (None, Some(claim)) => (left.clone(), claim),
                    _ => return None,
                },
                _ => return None,
            };
            let (statement, Reading::Stated) = claim.statement.as_ref()? else {
                return None;
            };
            components.push((log_weight, univariate(statement)?));
            claims.push((&claim.outcome, &statement.variate));
        }
        let (outcome, variate) = claims[0];
        let is_alike = outcome.is_some() && claims.iter().all(|it| it.0 == outcome);
        let statement = Statement {
            variate: variate.clone(),
            distribution: Arc::new(Mixture::with_log_weights(components)),
        };
        (is_alike && claims.len() > 1 && variate.len() == rows.len())
            .then(|| (statement, Reading::Stated, outcome.clone()))
    }
}

fn univariate(statement: &Statement) -> Option<Univariate> {
    let arguments = statement.distribution.arguments();
    let family = Family::named(statement.distribution.name())?;
    (family.parameters().len() == arguments.len()).then(|| family.with(&arguments))
}

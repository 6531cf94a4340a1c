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
    statement: Option<Statement>,
    outcome: Option<Outcome>,
}

impl Claims {
    /// Notes that `rows`, which no simplification looks through, are the log density of `statement`.
    pub fn add(&mut self, rows: &Expr, statement: Option<Statement>, outcome: Option<Outcome>) {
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
            let stated = match (&term.statement, self.find(&term.log_density)) {
                (Some(statement), None) => Some(vec![(statement.clone(), None)]),
                _ => self.summands(&term.log_density),
            };
            let stated = stated.filter(|all| all.iter().all(|(it, _)| it.variate.is_constant()));
            let stated = stated.ok_or_else(|| ModelError::NoSampler(term.label.to_string()))?;
            let stated = stated.into_iter().filter(|(it, _)| !it.variate.is_empty());
            observations.extend(stated.map(|(statement, outcome)| Observation {
                label: term.label.clone(),
                statement,
                outcome,
                given: Arc::default(),
            }));
        }
        Ok(observations)
    }

    fn find(&self, rows: &Expr) -> Option<&Claim> {
        self.0.get(&Arc::as_ptr(rows.as_node()?).addr())
    }

    /// The statements that `sum` adds up, if it holds nothing else but constants.
    fn summands(&self, sum: &Expr) -> Option<Vec<(Statement, Option<Outcome>)>> {
        let (mut waiting, mut found) = (vec![sum], Vec::new());
        while let Some(part) = waiting.pop() {
            let is_repeated = |it: &Expr| it.len() != part.len() && !it.is_constant();
            match (part.kind(), part.arguments()) {
                _ if part.is_constant() => {}
                _ if let Some(claim) = self.find(part) => {
                    found.push((claim.statement.clone()?, claim.outcome.clone()));
                }
                (Some(Kind::Map(Op::Add)), parts) if parts.iter().any(is_repeated) => return None,
                (Some(Kind::Map(Op::Add) | Kind::Sum | Kind::Concat), parts) => {
                    waiting.extend(parts.iter().rev());
                }
                _ => found.push(self.mixture(part)?),
            }
            // Only a density that is added more than once can outnumber the claims.
            if found.len() > self.0.len() {
                return None;
            }
        }
        Some(found)
    }

    /// The mixture that `rows` spell out as the log of a sum of weighted densities of the same data.
    fn mixture(&self, rows: &Expr) -> Option<(Statement, Option<Outcome>)> {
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
            components.push((log_weight, univariate(claim.statement.as_ref()?)?));
            claims.push(claim);
        }
        let (outcome, variate) = (&claims[0].outcome, &claims[0].statement.as_ref()?.variate);
        let is_alike = outcome.is_some() && claims.iter().all(|it| it.outcome == *outcome);
        let statement = Statement {
            variate: variate.clone(),
            distribution: Arc::new(Mixture::with_log_weights(components)),
        };
        (is_alike && claims.len() > 1 && variate.len() == rows.len())
            .then(|| (statement, outcome.clone()))
    }
}

fn univariate(statement: &Statement) -> Option<Univariate> {
    let arguments = statement.distribution.arguments();
    let family = Family::named(statement.distribution.name())?;
    (family.parameters().len() == arguments.len()).then(|| family.with(&arguments))
}

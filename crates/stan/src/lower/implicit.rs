//! The statements about data, with a distribution made from the formula wherever no built-in one is stated.
//!
//! The formula comes from running the model on an unknown in place of the outcome. An integer that serves as an
//! index cannot be unknown, so there the model runs once for each value.

use std::sync::Arc;

use drawmill_model::distributions::{Implicit, ImplicitRow};
use drawmill_model::{
    Constraint, Expr, ModelError, Observation, Outcome, Pointwise, Reading, Split, Statement, Term,
    Wiring, substitute,
};
use rustc_hash::FxHashMap;

use super::Evaluator;
use super::observe::{Goal, places_by_rows};
use super::prepare::declarations;
use super::replay::Replay;
use super::usage::{Usage, usages};
use crate::check::tree::Slot;
use crate::value::{Element, Value};

/// The rows of one distribution. Their quadratures run side by side, and so many stay in cache.
const BLOCK: usize = 128;
/// The most values for which the model is run one by one.
const MAX_CATEGORIES: usize = 100;

const NOT_BY_ENTRY: &str = "it is not a density of each entry of the data by itself; write it for one entry, in a loop, \
    with `T[ , ]` for any truncation";

/// An observed variable that has no built-in distribution.
struct Unknown {
    name: String,
    label: Arc<str>,
    slot: Slot,
    observed: Value,
    /// Stands for its entries, in storage order.
    entries: Expr,
}

/// The log density of each observation of an [`Unknown`].
struct Formula {
    pointwise: Pointwise,
    /// The first of its rows there.
    start: usize,
    /// The entry that each row is of.
    places: Vec<usize>,
    /// Whether the density of some other variable reads it.
    is_predictor: bool,
}

impl Replay {
    pub fn observations(&self) -> Result<Vec<Observation>, ModelError> {
        let mut run = self.observe(&Goal::Statements)?;
        let usages: FxHashMap<String, Usage> = usages(run.unit).collect();
        let is_given = |name: &&String| usages[*name].is_stated && usages[*name].is_predictor;
        let mut given: Vec<String> = usages.keys().filter(is_given).cloned().collect();
        given.sort();
        let (mut observations, unknowns) = run.stated(&usages)?;
        for unknown in unknowns {
            let is_free = |it: &Usage| !(it.is_predictor || it.is_summarised);
            let formula = self.formula(&unknown).or_else(|refusal| {
                let can_list =
                    unknown.is_discrete() && usages.get(&unknown.name).is_some_and(is_free);
                (can_list.then(|| self.listed(&unknown)).flatten()).ok_or(refusal)
            })?;
            if !formula.is_predictor && !run.has_offspring(unknown.slot) {
                given.retain(|it| *it != unknown.name);
            }
            let is_its = |it: &Outcome| it.name == unknown.name;
            observations.retain(|it| !it.outcome.as_ref().is_some_and(is_its));
            observations.extend(unknown.observations(&formula, &run.ranges(&unknown)));
        }
        let given: Arc<[String]> = given.into();
        (observations.iter_mut()).for_each(|it| it.given = given.clone());
        Ok(observations)
    }

    /// The log likelihoods if `unknown` had these `entries`, and which of them are its own.
    fn supposing(
        &self,
        unknown: &Unknown,
        entries: Expr,
    ) -> Option<(Pointwise, std::ops::Range<usize>)> {
        let value = Value::new(unknown.observed.shape().clone(), entries).ok()?;
        let run = self.observe(&Goal::Supposing(unknown.slot, value)).ok()?;
        let pointwise = run.finish_observing().ok()?;
        let place = (pointwise.variables.iter()).position(|it| it.name == unknown.name)?;
        let start: usize = pointwise.variables[..place]
            .iter()
            .map(|it| it.names.len())
            .sum();
        let end = start + pointwise.variables[place].names.len();
        Some((pointwise, start..end))
    }

    fn formula(&self, unknown: &Unknown) -> Result<Formula, ModelError> {
        let supposed = self.supposing(unknown, unknown.entries.clone());
        let (pointwise, own) = supposed.ok_or_else(|| refusal(&unknown.label, NOT_BY_ENTRY))?;
        let all = &pointwise.log_likelihood;
        let wiring = Wiring::new(
            std::slice::from_ref(&unknown.entries),
            std::slice::from_ref(all),
        );
        let mut is_taken = vec![false; unknown.entries.len()];
        let place = |row| {
            let place = wiring.node(0, row)?;
            (!std::mem::replace(is_taken.get_mut(place)?, true)).then_some(place)
        };
        let places = own
            .clone()
            .map(place)
            .collect::<Option<_>>()
            .ok_or_else(|| {
                let cause = format!(
                    "the density of one entry of `{}` reads others; pass those as data of their own",
                    unknown.name
                );
                refusal(&unknown.label, &cause)
            })?;
        let mut others = (0..all.len()).filter(|row| !own.contains(row));
        Ok(Formula {
            is_predictor: others.any(|row| wiring.node(0, row).is_some()),
            start: own.start,
            places,
            pointwise,
        })
    }

    /// The formula that lists the log probability of each category, from 0 or 1 until the program fails.
    fn listed(&self, unknown: &Unknown) -> Option<Formula> {
        let places = places_by_rows(&unknown.observed);
        let category = |value: usize| {
            let entries = Expr::from(value).broadcast(places.len());
            let (pointwise, own) = self.supposing(unknown, entries)?;
            (own.len() == places.len()).then(|| (value, pointwise.rows(own)))
        };
        let entries = unknown.entries.gather(&places);
        let categories = category(0)
            .into_iter()
            .chain((1..MAX_CATEGORIES).map_while(category));
        let log_likelihood = categories
            .fold(f64::NEG_INFINITY.into(), |others: Expr, (value, rows)| {
                entries.eq(value).select(rows, others)
            });
        (!log_likelihood.is_constant()).then_some(Formula {
            pointwise: Pointwise {
                variables: Vec::new(),
                log_likelihood,
            },
            start: 0,
            places,
            is_predictor: false,
        })
    }
}

impl Evaluator<'_> {
    /// The statements with built-in distributions, and the variables that the other terms are about.
    fn stated(
        &self,
        usages: &FxHashMap<String, Usage>,
    ) -> Result<(Vec<Observation>, Vec<Unknown>), ModelError> {
        let observer = self.observer.as_ref().expect("the run has been observing");
        // Only an outcome that has a density somewhere is censored. Any other bound is a predictor.
        // A weight that may be made from the outcome is part of its density.
        let is_meant = |it: &Observation| {
            let usage = it.outcome.as_ref().and_then(|it| usages.get(&it.name));
            match it.reading {
                Reading::Censored => usage.is_some_and(|it| it.is_stated),
                Reading::Weighted => usage.is_none_or(|it| !it.is_predictor),
                Reading::Stated | Reading::Implicit => true,
            }
        };
        let (mut observations, mut others) = (Vec::new(), Vec::<Vec<Term>>::new());
        for term in Split::new(&self.terms)?.likelihood {
            match observer
                .claims
                .of_term(term)
                .filter(|it| it.iter().all(is_meant))
            {
                Some(own) => observations.extend(own),
                None => match others.iter_mut().find(|it| it[0].label == term.label) {
                    Some(alike) => alike.push(term.clone()),
                    None => others.push(vec![term.clone()]),
                },
            }
        }
        let mut unknowns: Vec<Unknown> = Vec::new();
        for terms in others {
            let label = &terms[0].label;
            let pointwise = observer.ledger.close(&terms);
            let variables = pointwise
                .map_err(|_| refusal(label, NOT_BY_ENTRY))?
                .variables;
            for &(slot, _) in &self.unit.roles.observed {
                let name = self.name(slot);
                if variables.iter().any(|it| it.name == name)
                    && unknowns.iter().all(|it| it.slot != slot)
                {
                    unknowns.push(Unknown {
                        name: name.into(),
                        label: label.clone(),
                        slot,
                        observed: self.global(slot).clone(),
                        entries: Expr::variable(self.global(slot).len()),
                    });
                }
            }
        }
        Ok((observations, unknowns))
    }

    /// Whether another variable is made from the same data, and so kept its value when this one was supposed.
    fn has_offspring(&self, slot: Slot) -> bool {
        let observed = self.unit.roles.observed.iter();
        let own = observed
            .clone()
            .find(|it| it.0 == slot)
            .map_or(0, |it| it.1);
        observed.filter(|it| it.1 & own != 0).count() > 1
    }

    /// The declared bounds and the observed value of each entry, in storage order.
    fn ranges(&mut self, unknown: &Unknown) -> Vec<ImplicitRow> {
        let tree = &self.unit.tree;
        let mut declared = declarations(&tree.data).chain(declarations(&tree.transformed_data));
        let declaration = declared.find(|it| it.slot == unknown.slot);
        let constraint = declaration.map(|it| self.constraint(&it.ty, unknown.observed.shape()));
        let [lower, upper] = match constraint {
            Some(Ok(Constraint::Bounded { lower, upper })) => [lower, upper],
            _ => [f64::NEG_INFINITY, f64::INFINITY].map(Expr::from),
        };
        let at = |column: &Expr, place: usize| {
            let values = column.values().expect("data and their bounds are known");
            values[place.min(values.len() - 1)]
        };
        let observed = unknown.observed.column();
        let range = |place| ImplicitRow {
            lower: at(&lower, place),
            upper: at(&upper, place),
            observed: at(&observed, place),
        };
        (0..observed.len()).map(range).collect()
    }
}

impl Unknown {
    fn is_discrete(&self) -> bool {
        self.observed.shape().element == Element::Int
    }

    fn observations(&self, formula: &Formula, ranges: &[ImplicitRow]) -> Vec<Observation> {
        let mut by_rows = vec![0; ranges.len()];
        for (rank, place) in places_by_rows(&self.observed).into_iter().enumerate() {
            by_rows[place] = rank;
        }
        let new = match self.is_discrete() {
            true => Implicit::discrete,
            false => Implicit::continuous,
        };
        let observation = |(places, start): (&[usize], usize)| {
            let (variate, mut sources) = (Expr::variable(places.len()), vec![0; ranges.len()]);
            (places.iter().zip(0..)).for_each(|(&place, row)| sources[place] = row);
            let rows = formula.pointwise.rows(start..start + places.len());
            let rows = substitute(&[rows], &[(self.entries.clone(), variate.gather(&sources))]);
            let ranges: Vec<ImplicitRow> = places.iter().map(|&place| ranges[place]).collect();
            Observation {
                label: self.label.clone(),
                statement: Statement {
                    variate: ranges.iter().map(|it| it.observed).collect(),
                    distribution: Arc::new(new(&variate, &rows[0], ranges)),
                },
                outcome: Some(Outcome {
                    name: self.name.clone(),
                    is_computed: false,
                    shape: Some(self.observed.shape().sizes.to_vec()),
                    places: places.iter().map(|&place| by_rows[place]).collect(),
                }),
                given: Arc::default(),
                reading: Reading::Implicit,
            }
        };
        let starts = (formula.start..).step_by(BLOCK);
        formula
            .places
            .chunks(BLOCK)
            .zip(starts)
            .map(observation)
            .collect()
    }
}

fn refusal(place: &str, cause: &str) -> ModelError {
    ModelError::NoSampler {
        place: place.into(),
        cause: cause.into(),
    }
}

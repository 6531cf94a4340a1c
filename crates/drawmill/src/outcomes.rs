//! A model's observed variables as columns, and new values for them.

use std::collections::HashMap;
use std::ops::Range;

use drawmill_model::{Expr, Generator, Layout, Model, ModelError, Observation, Reading};
use rand::SeedableRng;

use crate::Error;
use crate::simulator::{Failure, Simulator};

/// What a model observes. The columns are the variables' entries, the first index fastest.
pub(crate) struct Outcomes {
    pub model: Model,
    pub observations: Vec<Observation>,
    pub variables: Vec<Variable>,
    /// For each entry of the variates, end to end, its column.
    columns: Vec<usize>,
    /// By column; NaN for an entry that no statement is about.
    pub observed: Vec<f64>,
}

pub(crate) struct Variable {
    pub layout: Layout,
    pub columns: Range<usize>,
    /// The first observation of it.
    pub source: usize,
    /// Whether it is the data of its name, and not a function of them or unknown.
    pub is_data: bool,
}

/// The statements of a model's likelihood.
pub(crate) fn observations(model: &Model) -> Result<Vec<Observation>, Error> {
    model.observations().map_err(|error| match error {
        ModelError::NoSampler { place, cause } => Error::cannot_simulate(place, cause),
        error => error.into(),
    })
}

impl Outcomes {
    pub fn new(model: &Model, observations: Vec<Observation>) -> Result<Self, Error> {
        let mut outcomes = Self {
            model: model.clone(),
            variables: Vec::new(),
            columns: Vec::new(),
            observed: Vec::new(),
            observations: Vec::new(),
        };
        let mut columns = vec![Vec::new(); observations.len()];
        for members in groups(&observations) {
            let own: Vec<&Observation> = members.iter().map(|&it| &observations[it]).collect();
            let (variable, places) = outcomes.variable(&own, members[0]);
            (outcomes.observed).resize(variable.columns.end, f64::NAN);
            for ((&member, observation), places) in members.iter().zip(own).zip(places) {
                outcomes.record(observation, &variable, &places)?;
                columns[member] = places;
            }
            outcomes.variables.push(variable);
        }
        (outcomes.columns, outcomes.observations) = (columns.concat(), observations);
        Ok(outcomes)
    }

    /// The next variable, and the columns of each of its observations.
    fn variable(&self, own: &[&Observation], source: usize) -> (Variable, Vec<Vec<usize>>) {
        let (outcome, start) = (own[0].outcome.as_ref(), self.observed.len());
        let shape = outcome.and_then(|it| it.shape.clone());
        let unnamed = || format!("outcome_{}", self.variables.len() + 1);
        let name = outcome.map_or_else(unnamed, |it| it.name.clone());
        let mut layout = Layout::new(name, &shape.clone().unwrap_or_else(|| shape_of(own)), &[]);
        layout.integer = (own.iter()).all(|it| it.statement.distribution.support().is_none());
        let mut by_place = vec![0; layout.len()];
        for (column, place) in (start..).zip(layout.storage_order()) {
            by_place[place] = column;
        }
        let mut following = start..;
        let columns = |it: &&Observation| match (&it.outcome, &shape) {
            (Some(outcome), Some(_)) => outcome.places.iter().map(|&at| by_place[at]).collect(),
            _ => following
                .by_ref()
                .take(it.statement.variate.len())
                .collect(),
        };
        let columns = own.iter().map(columns).collect();
        let variable = Variable {
            columns: start..start + layout.len(),
            is_data: outcome.is_some_and(|it| !it.is_computed),
            layout,
            source,
        };
        (variable, columns)
    }

    fn record(
        &mut self,
        observation: &Observation,
        variable: &Variable,
        columns: &[usize],
    ) -> Result<(), Error> {
        let values = observation.statement.variate.values().unwrap_or_default();
        for (&column, &value) in columns.iter().zip(values) {
            if !std::mem::replace(&mut self.observed[column], value).is_nan() {
                let entry = variable.layout.entry_name(column - variable.columns.start);
                let cause = format!("it states `{entry}` a second time; keep one statement for it");
                return Err(Error::cannot_simulate(&*observation.label, cause));
            }
        }
        Ok(())
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.observed.len()
    }

    pub fn replicator(&self) -> Result<Replicator<'_>, Error> {
        let statements = self.observations.iter().map(|it| &it.statement);
        Ok(Replicator {
            simulator: Simulator::new(&self.model, statements)?,
            columns: &self.columns,
            variates: vec![0.0; self.columns.len()],
        })
    }

    /// Refuses a formula that is a distribution at none of these `positions`.
    pub fn check_formulas<'a>(
        &self,
        positions: impl Iterator<Item = &'a [f64]>,
    ) -> Result<(), Error> {
        /// A few, in case one lies where an argument is out of range.
        const TRIES: usize = 5;
        let is_formula = |it: &Observation| it.reading == Reading::Implicit;
        if !self.observations.iter().any(is_formula) {
            return Ok(());
        }
        let (mut replicator, mut values) = (self.replicator()?, self.observed.clone());
        let (mut generator, mut refusal) = (Generator::seed_from_u64(0), Ok(()));
        for position in positions.take(TRIES) {
            match replicator.draw(position, &mut generator, &mut values) {
                Err((index, error)) if is_formula(&self.observations[index]) => {
                    let cause = format!("{error}; keep its constants and declare its bounds");
                    refusal = Err(Error::cannot_simulate(
                        &*self.observations[index].label,
                        cause,
                    ));
                }
                _ => return Ok(()),
            }
        }
        refusal
    }

    /// The first observation of `variable` whose values are no plain sample.
    pub fn indirect(&self, variable: &Variable) -> Option<&Observation> {
        let name = |it: &Observation| it.outcome.as_ref().map(|it| it.name.clone());
        let own = name(&self.observations[variable.source]);
        (self.observations.iter()).find(|it| !it.reading.is_sample() && name(it) == own)
    }

    /// Each observation with the variate that it has among these `values` of the columns.
    pub fn variates(&self, values: &[f64]) -> impl Iterator<Item = (&Observation, Expr)> {
        let mut columns = self.columns.iter();
        self.observations.iter().map(move |it| {
            let own = columns.by_ref().take(it.statement.variate.len());
            (it, own.map(|&column| values[column]).collect())
        })
    }

    /// For each column, the log density at `position` of the observation that holds it, if the columns
    /// have these `values`. NaN where there is none.
    pub fn scores(&self, values: &[f64], position: &[f64]) -> Vec<f64> {
        let density = |(it, variate): (&Observation, Expr)| {
            let rows = it.statement.distribution.log_density(&variate);
            rows.error().map_or(rows.clone(), |_| f64::NAN.into())
        };
        let densities: Vec<Expr> = self.variates(values).map(density).collect();
        let rows = self
            .model
            .parts()
            .values_at(&densities, position)
            .unwrap_or_default();
        let (mut scores, mut columns) = (vec![f64::NAN; self.width()], self.columns.iter());
        for (observation, rows) in self.observations.iter().zip(rows) {
            let len = observation.statement.variate.len();
            for (entry, &column) in columns.by_ref().take(len).enumerate() {
                scores[column] = rows[entry * rows.len() / len];
            }
        }
        scores
    }
}

/// Draws all outcomes of a model. Each thread needs a clone.
#[derive(Clone)]
pub(crate) struct Replicator<'a> {
    simulator: Simulator,
    columns: &'a [usize],
    variates: Vec<f64>,
}

impl Replicator<'_> {
    /// Writes the columns that some statement is about, and leaves the others.
    pub fn draw(
        &mut self,
        position: &[f64],
        generator: &mut Generator,
        values: &mut [f64],
    ) -> Result<(), Failure> {
        let outcome = self.simulator.draw(position, generator, &mut self.variates);
        for (&column, &value) in self.columns.iter().zip(&self.variates) {
            values[column] = value;
        }
        outcome
    }
}

/// The observations of each variable: by its name, or else by the statement in the model's text.
fn groups(observations: &[Observation]) -> Vec<Vec<usize>> {
    let (mut groups, mut places) = (Vec::<Vec<usize>>::new(), HashMap::new());
    for (index, observation) in observations.iter().enumerate() {
        let key = (observation.outcome.as_ref()).map_or(&*observation.label, |it| &it.name);
        let place = *places.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(index);
    }
    groups
}

/// The shape of observations that follow each other, with a column for each that is a vector.
fn shape_of(own: &[&Observation]) -> Vec<usize> {
    let size = |it: &&Observation| {
        let (variate, distribution) = (&it.statement.variate, &it.statement.distribution);
        variate.len() / distribution.log_density(variate).len().max(1)
    };
    let len: usize = own.iter().map(|it| it.statement.variate.len()).sum();
    let first = size(&own[0]).max(1);
    let size = if first > 1 && own.iter().all(|it| size(it) == first) {
        first
    } else {
        1
    };
    [size, len / size]
        .into_iter()
        .filter(|&it| it > 1)
        .collect()
}

/// Whether two results differ by rounding alone, or are both undefined.
pub(crate) fn is_close(left: f64, right: f64) -> bool {
    /// Far above what a change in the order of sums does, and far below any Monte Carlo error.
    const TOLERANCE: f64 = 1e-9;
    left == right
        || (left.is_nan() && right.is_nan())
        || (left - right).abs() <= TOLERANCE * left.abs().min(right.abs()).max(1.0)
}

//! A model made afresh for simulated data, since data are folded into a model's graph.

use std::sync::Arc;

use drawmill_formats::{Array, BoundData, Data};
use drawmill_model::{Expr, Generator, Layout, Model, Parts, Statement, Term, evaluate};
use drawmill_stan::Program;

use super::plan::{Role, observations};
use super::refusal;
use super::simulate::{Rejection, Simulation, Simulator, bindings, persist};
use crate::Error;

/// Simulations that tell apart data variables with equal values. Two equal coins agree in all of
/// them once in a million.
const PILOTS: usize = 20;

const DATA: &str = "the data";

/// The model's own statements, each observation with its simulated variate.
pub(super) fn restate(model: &Model, simulation: &Simulation) -> Result<Model, Rejection> {
    let mut outcomes = simulation.outcomes.iter();
    let restated = |term: &Term| {
        if let Role::Observation(statement) = Role::of(term)
            && let Some(outcome) = outcomes.next()
        {
            let variate = Expr::from(outcome.clone());
            return Term {
                label: term.label.clone(),
                role: term.role.clone(),
                kind: term.kind,
                log_density: statement.distribution.log_density(&variate),
                statement: Some(Statement {
                    variate,
                    distribution: statement.distribution.clone(),
                }),
            };
        }
        term.clone()
    };
    with_terms(model, model.parts().terms.iter().map(restated).collect())
}

/// A model with nothing to report but its parameters.
fn with_terms(model: &Model, terms: Vec<Term>) -> Result<Model, Rejection> {
    let parts = Parts {
        parameters: model.parts().parameters.clone(),
        terms,
        ..Parts::default()
    };
    Model::new(parts).map_err(|error| Rejection::new(DATA, error.to_string()))
}

/// The data variable that one statement of a program reads, perhaps in many passes of a loop.
struct Outcome {
    name: String,
    shape: Vec<usize>,
    /// The statement's terms, by their places among the observations.
    terms: Vec<usize>,
    /// For each entry of their variates, end to end, its place in the variable.
    places: Vec<usize>,
}

impl Outcome {
    fn write(&self, simulation: &Simulation, data: &mut Data) {
        let mut values = vec![0.0; self.places.len()];
        let drawn = (self.terms.iter()).flat_map(|&term| &simulation.outcomes[term]);
        for (&place, &value) in self.places.iter().zip(drawn) {
            values[place] = value;
        }
        let array = Array::new(self.shape.clone(), values).expect("every entry has a place");
        data.insert(&self.name, array);
    }

    /// Whether the statement in `model` has the simulated variates.
    fn is_read_by(&self, model: &Model, simulation: &Simulation) -> bool {
        let stated: Vec<_> = observations(model).collect();
        self.terms.iter().all(|&term| {
            let variate = stated.get(term).and_then(|(_, it)| it.variate.values());
            variate == Some(&simulation.outcomes[term][..])
        })
    }
}

/// Runs a Stan program again with other outcomes.
pub(super) struct Rerun<'a> {
    program: &'a Program,
    /// The seed of the transformed data, which is the same in every run.
    seed: u64,
    data: Data,
    outcomes: Vec<Outcome>,
}

impl<'a> Rerun<'a> {
    /// Finds the data variable of each observation statement.
    pub fn new(
        program: &'a Program,
        bound: &BoundData,
        seed: u64,
        simulator: &Simulator,
        generator: &mut Generator,
    ) -> Result<Self, Error> {
        let mut rerun = Self {
            program,
            seed,
            data: Data::new(),
            outcomes: Vec::new(),
        };
        for (name, array) in bound.iter() {
            rerun.data.insert(name, array.clone());
        }
        for source in sources(simulator.model) {
            let mut candidates = candidates(bound, &source);
            if candidates.len() > 1 {
                candidates = rerun.sift(candidates, simulator, generator)?;
            }
            let Some(outcome) = candidates.into_iter().next() else {
                let cause = "its left side is not the whole of one variable of the data block, in \
                    order; pass the outcome as data, as it is modelled and with one statement";
                return Err(refusal(&*source.label, cause));
            };
            if rerun.outcomes.iter().any(|it| it.name == outcome.name) {
                let cause = format!("it states `{}` a second time; keep one", outcome.name);
                return Err(refusal(&*source.label, cause));
            }
            rerun.outcomes.push(outcome);
        }
        Ok(rerun)
    }

    /// The candidates whose statement follows when they change.
    fn sift(
        &self,
        mut candidates: Vec<Outcome>,
        simulator: &Simulator,
        generator: &mut Generator,
    ) -> Result<Vec<Outcome>, Error> {
        let pilots = (0..PILOTS).map(|_| Ok(persist(|| simulator.attempt(generator))?.0));
        let pilots: Vec<Simulation> = pilots.collect::<Result<_, Error>>()?;
        candidates.retain(|candidate| {
            let trial = |pilot: &Simulation| {
                let model = self.run(std::slice::from_ref(candidate), pilot).ok()?;
                Some(candidate.is_read_by(&model, pilot))
            };
            let mut trials = pilots.iter().filter_map(trial);
            trials.next() == Some(true) && trials.all(|follows| follows)
        });
        Ok(candidates)
    }

    fn run(&self, outcomes: &[Outcome], simulation: &Simulation) -> Result<Model, Rejection> {
        let mut data = self.data.clone();
        for outcome in outcomes {
            outcome.write(simulation, &mut data);
        }
        match self.program.posterior(&data, self.seed) {
            Ok(posterior) => Ok(posterior.model().clone()),
            Err(error) => Err(Rejection::new(DATA, error.message())),
        }
    }

    /// The program's model of the simulated data. Data that the program refuses are drawn again:
    /// choosing among data sets changes none of their posteriors.
    pub fn model(&self, simulation: &Simulation) -> Result<Model, Rejection> {
        let model = self.run(&self.outcomes, simulation)?;
        match model.parts().generated {
            Some(_) => with_terms(&model, model.parts().terms.clone()),
            None => Ok(model),
        }
    }

    /// Sees that `remade` differs from the `original` in its simulated variates and nothing else.
    pub fn verify(
        &self,
        original: &Model,
        remade: &Model,
        simulation: &Simulation,
    ) -> Result<(), Error> {
        let changed = |place: &str| {
            let names: Vec<&str> = self.outcomes.iter().map(|it| &*it.name).collect();
            let cause = format!(
                "it changes with the outcome `{}`, which is also used in a predictor, a prior, a \
                 bound or a condition; pass what is to stay fixed as data of its own",
                names.join("` or `")
            );
            refusal(place, cause)
        };
        if original.dimension() != remade.dimension() {
            return Err(changed("the number of parameters"));
        }
        let [before, after] = [original, remade].map(|it| givens(it, &simulation.position));
        let differs = |&index: &usize| before.get(index) != after.get(index);
        if let Some(index) = (0..before.len().max(after.len())).find(differs) {
            let (place, _) = before.get(index).unwrap_or_else(|| &after[index]);
            return Err(changed(place));
        }
        let mut stated = observations(remade).zip(&simulation.outcomes);
        match stated.find(|((_, it), drawn)| it.variate.values() != Some(&drawn[..])) {
            Some(((term, _), _)) => {
                let cause = "its left side is computed from the data; pass the outcome as data, \
                    as it is modelled";
                Err(refusal(&*term.label, cause))
            }
            None => Ok(()),
        }
    }
}

/// One observation statement of a program's text.
struct Source {
    label: Arc<str>,
    /// Its terms, by their places among the observations.
    terms: Vec<usize>,
    /// Their variates, end to end.
    values: Vec<f64>,
}

fn sources(model: &Model) -> Vec<Source> {
    let mut sources: Vec<Source> = Vec::new();
    for (index, (term, statement)) in observations(model).enumerate() {
        let known = sources.iter().position(|it| it.label == term.label);
        let place = known.unwrap_or_else(|| {
            sources.push(Source {
                label: term.label.clone(),
                terms: Vec::new(),
                values: Vec::new(),
            });
            sources.len() - 1
        });
        sources[place].terms.push(index);
        (sources[place].values).extend(statement.variate.values().unwrap_or_default());
    }
    sources
}

/// The variables that hold the source's values, read by rows or by columns.
fn candidates(bound: &BoundData, source: &Source) -> Vec<Outcome> {
    let mut candidates = Vec::new();
    for (name, array) in bound.iter() {
        if array.values().len() != source.values.len() {
            continue;
        }
        let by_columns = Layout::new(name, array.shape(), &[]).storage_order();
        let mut orders = vec![(0..by_columns.len()).collect(), by_columns];
        orders.dedup();
        for places in orders {
            let values = places.iter().map(|&place| &array.values()[place]);
            if values.eq(&source.values) {
                candidates.push(Outcome {
                    name: name.into(),
                    shape: array.shape().to_vec(),
                    terms: source.terms.clone(),
                    places,
                });
            }
        }
    }
    candidates
}

/// The bits at `position` of all that must not depend on the outcomes, each with its place.
fn givens(model: &Model, position: &[f64]) -> Vec<(String, Vec<u64>)> {
    let (mut places, mut columns) = (Vec::new(), Vec::new());
    for parameter in &model.parts().parameters {
        places.push(format!("`{}`", parameter.layout.name));
        let parts = [parameter.value.clone(), parameter.log_jacobian.clone()];
        columns.push(Expr::concat(parts));
    }
    for term in &model.parts().terms {
        let parts = match Role::of(term) {
            Role::Inert => continue,
            Role::Observation(statement) => statement.distribution.arguments(),
            Role::Check(inputs) => inputs.to_vec(),
            Role::Prior(_) | Role::Other => vec![term.log_density.clone()],
        };
        places.push(term.label.to_string());
        columns.push(Expr::concat(parts));
    }
    let values = evaluate(&columns, &bindings(model, position))
        .expect("a model's terms hold no error and need only its parameters");
    let bits = |column: Vec<f64>| column.into_iter().map(f64::to_bits).collect();
    places
        .into_iter()
        .zip(values.into_iter().map(bits))
        .collect()
}

//! A model made afresh for simulated data, since data are folded into a model's graph.

use drawmill_formats::{Array, Data};
use drawmill_model::{
    Constraint, Expr, Model, Observation, Parts, Role, Statement, Term, TermKind,
};
use drawmill_stan as stan;

use crate::Error;
use crate::outcomes::{Outcomes, is_close, observations};

/// The outcomes that depend on parameters. The posterior is the same whatever the others are.
pub(super) fn informative(model: &Model) -> Result<Outcomes, Error> {
    let mut observations = observations(model)?;
    let is_fixed = |it: &Observation| {
        it.statement
            .distribution
            .arguments()
            .iter()
            .all(Expr::is_constant)
    };
    observations.retain(|it| !is_fixed(it));
    if let Some(it) = observations.iter().find(|it| !it.reading.is_sample()) {
        let cause = "a weighted or censored likelihood does not say how its data arise; calibrate \
            the model without that";
        return Err(Error::cannot_simulate(&*it.label, cause));
    }
    Outcomes::new(model, observations)
}

/// The model's prior, and its observations with these `values` of their columns.
pub(super) fn restate(outcomes: &Outcomes, values: &[f64]) -> Result<Model, Error> {
    let restated = outcomes.variates(values).map(|(observation, variate)| {
        let distribution = observation.statement.distribution.clone();
        Term {
            label: observation.label.clone(),
            log_density: distribution.log_density(&variate),
            statement: Some(Statement {
                variate,
                distribution,
            }),
            role: Role::Likelihood,
            kind: TermKind::Density,
        }
    });
    let prior = outcomes.model.split()?.prior.into_iter().cloned();
    bare(&outcomes.model, prior.chain(restated).collect())
}

/// A model with nothing to report but its parameters.
fn bare(model: &Model, terms: Vec<Term>) -> Result<Model, Error> {
    Ok(Model::new(Parts {
        parameters: model.parts().parameters.clone(),
        terms,
        halt: model.parts().halt.clone(),
        ..Parts::default()
    })?)
}

/// Runs a Stan program again with other outcomes.
pub(super) struct Rerun<'a> {
    stan: &'a stan::Posterior,
    outcomes: &'a Outcomes,
}

impl<'a> Rerun<'a> {
    /// Sees that each outcome is a variable of the data block.
    pub fn new(stan: &'a stan::Posterior, outcomes: &'a Outcomes) -> Result<Self, Error> {
        let mut variables = outcomes.variables.iter();
        match variables.find(|it| !(it.is_data && stan.data().contains(&it.layout.name))) {
            Some(variable) => Err(computed(&outcomes.observations[variable.source])),
            None => Ok(Self { stan, outcomes }),
        }
    }

    /// The program's model of the data with these `values` of the outcomes' columns.
    pub fn model(&self, values: &[f64]) -> Result<Model, stan::Error> {
        let mut data = Data::from(self.stan.data());
        for variable in &self.outcomes.variables {
            let (layout, drawn) = (&variable.layout, &values[variable.columns.clone()]);
            let original = self.stan.data().array(&layout.name);
            let mut entries = original.map(|it| it.values().to_vec()).unwrap_or_default();
            for (place, &value) in layout.storage_order().into_iter().zip(drawn) {
                if !value.is_nan() {
                    entries[place] = value;
                }
            }
            let array = Array::new(layout.shape.clone(), entries);
            data.insert(
                &layout.name,
                array.expect("the outcome has its declared shape"),
            );
        }
        let stan = self.stan.program().posterior(&data, self.stan.seed())?;
        Ok(stan.model().clone())
    }

    /// Sees that `remade` differs from the original in having these `values` and in nothing else, and
    /// takes away its derived and generated quantities.
    pub fn verified(
        &self,
        remade: Model,
        values: &[f64],
        position: &[f64],
    ) -> Result<Model, Error> {
        if self.outcomes.model.dimension() != remade.dimension() {
            return Err(self.changed("the number of parameters"));
        }
        let outcomes = informative(&remade)?;
        let (before, after) = (givens(self.outcomes, position), givens(&outcomes, position));
        let differs = |&index: &usize| before.get(index) != after.get(index);
        if let Some(index) = (0..before.len().max(after.len())).find(differs) {
            let (place, _) = before.get(index).unwrap_or_else(|| &after[index]);
            return Err(self.changed(place));
        }
        let stated = outcomes.observations.iter().map(|it| &it.statement.variate);
        for ((observation, drawn), stated) in self.outcomes.variates(values).zip(stated) {
            let [drawn, stated] = [&drawn, stated].map(|it| it.values().unwrap_or_default());
            if !drawn.iter().zip(stated).all(|(&a, &b)| is_close(a, b)) {
                return Err(computed(observation));
            }
        }
        match remade.parts().generated.is_none() && remade.parts().derived.is_empty() {
            true => Ok(remade),
            false => bare(&remade, remade.parts().terms.clone()),
        }
    }

    fn changed(&self, place: &str) -> Error {
        let names: Vec<&str> = self
            .outcomes
            .variables
            .iter()
            .map(|it| &*it.layout.name)
            .collect();
        let cause = format!(
            "it changes with the outcome `{}`, which is also used in a predictor, a prior, a bound \
             or a condition; pass what is to stay fixed as data of its own",
            names.join("` or `")
        );
        Error::cannot_simulate(place, cause)
    }
}

fn computed(observation: &Observation) -> Error {
    let cause =
        "its left side is computed from the data; pass the outcome as data, as it is modelled";
    Error::cannot_simulate(&*observation.label, cause)
}

/// The bits at `position` of all that must not depend on the outcomes, each with its place.
fn givens(outcomes: &Outcomes, position: &[f64]) -> Vec<(String, Vec<u64>)> {
    let (parts, mut givens) = (outcomes.model.parts(), Vec::new());
    for parameter in &parts.parameters {
        let columns = vec![parameter.value.clone(), parameter.log_jacobian.clone()];
        givens.push((format!("`{}`", parameter.layout.name), columns));
    }
    let is_prior = |term: &&Term| term.role == Role::Prior && !term.log_density.is_constant();
    for term in parts.terms.iter().filter(is_prior) {
        let checked = Constraint::checked_by(&term.log_density);
        let columns = checked.unwrap_or(std::slice::from_ref(&term.log_density));
        givens.push((term.label.to_string(), columns.to_vec()));
    }
    for Observation {
        label, statement, ..
    } in &outcomes.observations
    {
        givens.push((label.to_string(), statement.distribution.arguments()));
    }
    let (places, columns): (Vec<String>, Vec<Vec<Expr>>) = givens.into_iter().unzip();
    let columns: Vec<Expr> = columns.into_iter().map(Expr::concat).collect();
    let values = (parts.values_at(&columns, position))
        .expect("a model's terms hold no error and need only its parameters");
    let bits = |column: Vec<f64>| column.into_iter().map(f64::to_bits).collect();
    places
        .into_iter()
        .zip(values.into_iter().map(bits))
        .collect()
}

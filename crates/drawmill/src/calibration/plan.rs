//! Reading a model as a recipe for parameters and data, or finding why it is none.

use std::collections::HashMap;
use std::mem::{discriminant, replace};

use drawmill_model::{
    Constraint, Expr, Model, Origin, Parameter, Statement, Term, evaluate, origins,
};

use super::refusal;
use crate::Error;

/// What a term of the log density means for a simulation.
pub(super) enum Role<'a> {
    /// It involves no parameter, so the posterior is the same without it.
    Inert,
    Prior(&'a Statement),
    Observation(&'a Statement),
    /// It rejects the points at which these values break a constraint.
    Check(&'a [Expr]),
    Other,
}

impl<'a> Role<'a> {
    pub fn of(term: &'a Term) -> Self {
        let is_fixed = |statement: &Statement| {
            let arguments = statement.distribution.arguments();
            statement.variate.is_empty() || arguments.iter().all(Expr::is_constant)
        };
        match &term.statement {
            Some(statement) if !statement.variate.is_constant() => Self::Prior(statement),
            Some(statement) if !is_fixed(statement) => Self::Observation(statement),
            _ if term.log_density.is_constant() => Self::Inert,
            _ => Constraint::checked_by(&term.log_density).map_or(Self::Other, Self::Check),
        }
    }
}

/// The terms that state data, in order.
pub(super) fn observations(model: &Model) -> impl Iterator<Item = (&Term, &Statement)> {
    let terms = model.parts().terms.iter();
    terms.filter_map(|term| match Role::of(term) {
        Role::Observation(statement) => Some((term, statement)),
        _ => None,
    })
}

/// A prior on some entries of one parameter.
pub(super) struct Piece<'a> {
    pub label: &'a str,
    pub statement: &'a Statement,
    /// For each entry of the variate, its place in the parameter's storage.
    pub entries: Vec<usize>,
}

/// How to draw one parameter.
pub(super) struct Step<'a> {
    /// Its place among the model's parameters.
    pub index: usize,
    pub parameter: &'a Parameter,
    pub pieces: Vec<Piece<'a>>,
    /// The entries that no statement covers, which are uniform between their bounds.
    pub flat: Vec<usize>,
}

/// The steps that draw a model's parameters, each after those that it depends on.
pub(super) fn steps(model: &Model) -> Result<Vec<Step<'_>>, Error> {
    let parameters = model.parts().parameters.iter().enumerate();
    let mut steps: Vec<Step> = parameters
        .map(|(index, parameter)| Step {
            index,
            parameter,
            pieces: Vec::new(),
            flat: Vec::new(),
        })
        .collect();
    assign(&priors(model)?, &mut steps)?;
    steps.retain(|step| !step.parameter.free.is_empty());
    steps.iter_mut().try_for_each(cover)?;
    in_order(steps)
}

/// The statements about parameters, once every term has been found fit to simulate.
fn priors(model: &Model) -> Result<Vec<(&str, &Statement)>, Error> {
    let mut priors = Vec::new();
    for term in &model.parts().terms {
        match Role::of(term) {
            Role::Other => {
                let cause = "it is not one `variate ~ distribution` statement that can be drawn \
                    from; use a built-in distribution, outside any condition on parameters, and \
                    vectorise a truncated one";
                return Err(refusal(&*term.label, cause));
            }
            Role::Prior(statement) | Role::Observation(statement) if is_reused(statement) => {
                let cause = "it states one value several times; give each row its own";
                return Err(refusal(&*term.label, cause));
            }
            Role::Prior(statement) => priors.push((&*term.label, statement)),
            _ => {}
        }
    }
    Ok(priors)
}

fn is_reused(statement: &Statement) -> bool {
    statement.distribution.shape().iter().product::<usize>() > statement.variate.len()
}

/// Gives each prior to the parameter whose entries it states.
fn assign<'a>(priors: &[(&'a str, &'a Statement)], steps: &mut [Step<'a>]) -> Result<(), Error> {
    let values = steps.iter().map(|step| step.parameter.value.clone());
    let variates = priors.iter().map(|(_, prior)| prior.variate.clone());
    let all = origins(&values.chain(variates).collect::<Vec<_>>());
    let (values, variates) = all.split_at(steps.len());

    let mut places: HashMap<Origin, (usize, usize)> = HashMap::new();
    for (index, value) in values.iter().enumerate() {
        let fixed = steps[index].parameter.fixed_entries();
        for (entry, &origin) in value.iter().enumerate() {
            if fixed.binary_search(&entry).is_err() {
                places.entry(origin).or_insert((index, entry));
            }
        }
    }
    for (&(label, statement), variate) in priors.iter().zip(variates) {
        let located = variate.iter().find_map(|origin| places.get(origin));
        let located = located.and_then(|&(index, first)| {
            let parameter = steps[index].parameter;
            let entries = match fills_space(&parameter.constraint) {
                true => (variate.iter())
                    .map(|origin| Some(places.get(origin).filter(|at| at.0 == index)?.1))
                    .collect(),
                false => whole_elements(parameter, &values[index], first, variate),
            };
            Some((index, entries?))
        });
        let Some((index, entries)) = located else {
            let cause = "its left side is not a parameter or a plain part of one; state the prior \
                on the parameter as it is declared";
            return Err(refusal(label, cause));
        };
        if !is_density_on(statement, steps[index].parameter) {
            let cause = "the distribution is not one on the parameter's declared type; use one \
                that is, such as a Dirichlet for a simplex";
            return Err(refusal(label, cause));
        }
        steps[index].pieces.push(Piece {
            label,
            statement,
            entries,
        });
    }
    Ok(())
}

/// Whether the set has volume among all lists of its length, unlike that of the simplexes.
fn fills_space(constraint: &Constraint) -> bool {
    constraint.rank() == 0
        || matches!(
            constraint,
            Constraint::Ordered | Constraint::PositiveOrdered
        )
}

/// The number of entries that the parameter's constraint ties together.
fn element_len(parameter: &Parameter) -> usize {
    let shape = parameter.layout.element_shape();
    match parameter.constraint {
        Constraint::ColumnStochastic => shape[0],
        _ => shape.iter().product(),
    }
}

/// The places of `variate` in `value`, if it is a run of whole elements from the one that holds
/// the entry `first`.
fn whole_elements(
    parameter: &Parameter,
    value: &[Origin],
    first: usize,
    variate: &[Origin],
) -> Option<Vec<usize>> {
    let len = element_len(parameter);
    let start = first - first % len;
    let places = start..start + variate.len();
    (variate.len().is_multiple_of(len) && value.get(places.clone())? == variate)
        .then(|| places.collect())
}

/// Whether the statement's density and the parameter's Jacobian measure volume in the same way.
fn is_density_on(statement: &Statement, parameter: &Parameter) -> bool {
    use Constraint::{ColumnStochastic, Simplex};
    let shape = statement.distribution.shape();
    match (statement.distribution.support(), &parameter.constraint) {
        (None, _) => false,
        (Some(support), declared) if fills_space(declared) => fills_space(&support),
        (Some(Simplex | ColumnStochastic), Simplex | ColumnStochastic) => {
            shape.first() == Some(&element_len(parameter))
        }
        (Some(support), declared) => {
            discriminant(&support) == discriminant(declared)
                && shape == parameter.layout.element_shape()
        }
    }
}

/// The bounds of one entry, if they are constants.
pub(super) fn bounds(parameter: &Parameter, entry: usize) -> Option<(f64, f64)> {
    let Constraint::Bounded { lower, upper } = &parameter.constraint else {
        return None;
    };
    let at = |bound: &Expr| Some(bound.values()?[entry % bound.len()]);
    at(lower).zip(at(upper))
}

/// Sees that each entry has one proper prior.
fn cover(step: &mut Step) -> Result<(), Error> {
    let name = format!("`{}`", step.parameter.layout.name);
    let mut stated = vec![false; step.parameter.value.len()];
    for piece in &step.pieces {
        if (piece.entries.iter()).any(|&entry| replace(&mut stated[entry], true)) {
            let cause = format!("it gives {name} a second prior; keep one for each entry");
            return Err(refusal(piece.label, cause));
        }
    }
    step.flat = (0..stated.len()).filter(|&entry| !stated[entry]).collect();
    let is_proper = |&entry: &usize| {
        bounds(step.parameter, entry).is_some_and(|(lower, upper)| (upper - lower).is_finite())
    };
    if step.flat.iter().all(is_proper) {
        return Ok(());
    }
    let cause = "some or all of it has no prior statement, and a flat prior is improper or cannot \
        be drawn from unless it lies between two constant bounds; give it a proper prior";
    Err(refusal(name, cause))
}

fn in_order(mut waiting: Vec<Step<'_>>) -> Result<Vec<Step<'_>>, Error> {
    let longest = waiting.iter().map(|step| step.parameter.free.len()).max();
    let zeros = vec![0.0; longest.unwrap_or(0)];
    let mut known: Vec<(&Expr, &[f64])> = Vec::new();
    let mut ordered = Vec::new();
    while let Some(first) = waiting.first() {
        let Some(next) = waiting.iter().position(|step| is_ready(step, &known)) else {
            let cause = "its prior or its bounds rest on a parameter that depends on itself, as in \
                a random walk; declare the independent steps as the parameters";
            return Err(refusal(format!("`{}`", first.parameter.layout.name), cause));
        };
        let step = waiting.remove(next);
        let parameter = step.parameter;
        known.push((&parameter.free, &zeros[..parameter.free.len()]));
        ordered.push(step);
    }
    Ok(ordered)
}

/// Whether the step's arguments and bounds need only the `known` parameters.
fn is_ready(step: &Step, known: &[(&Expr, &[f64])]) -> bool {
    let pieces = step.pieces.iter();
    let mut needs: Vec<Expr> = pieces
        .flat_map(|piece| piece.statement.distribution.arguments())
        .collect();
    match &step.parameter.constraint {
        Constraint::Bounded { lower, upper } => needs.extend([lower.clone(), upper.clone()]),
        Constraint::Affine { offset, multiplier } => {
            needs.extend([offset.clone(), multiplier.clone()]);
        }
        _ => {}
    }
    evaluate(&needs, known).is_ok()
}

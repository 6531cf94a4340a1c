//! Reading a prior as a recipe that draws each parameter after those that it depends on.

use std::collections::HashMap;
use std::mem::{discriminant, replace};

use drawmill_model::{
    Constraint, Expr, Model, Origin, Parameter, Statement, Term, TermKind, evaluate, origins,
};

/// A prior on some entries of one parameter.
pub(super) struct Piece<'a> {
    pub statement: &'a Statement,
    /// For each entry of the variate, its place in the parameter's storage.
    pub entries: Vec<usize>,
}

/// How to draw one parameter.
pub(super) struct Step<'a> {
    /// Where its free coordinates start among the model's.
    pub start: usize,
    pub parameter: &'a Parameter,
    pub pieces: Vec<Piece<'a>>,
    /// The entries that no statement covers, which are uniform between their bounds.
    pub flat: Vec<usize>,
}

/// A prior that is a product of proper conditional distributions, restricted by some checks.
pub(super) struct Plan<'a> {
    pub steps: Vec<Step<'a>>,
    /// Terms that are zero where a point is allowed.
    pub checks: Vec<Expr>,
}

impl<'a> Plan<'a> {
    /// The plan for the `prior` terms of `model`, if they have one.
    pub fn new(model: &'a Model, prior: &[&'a Term]) -> Option<Self> {
        let (mut statements, mut checks) = (Vec::new(), Vec::new());
        for term in prior.iter().filter(|term| !term.log_density.is_constant()) {
            match &term.statement {
                Some(statement) if !is_reused(statement) => statements.push(statement),
                None if term.kind == TermKind::Guard => checks.push(term.log_density.clone()),
                _ => return None,
            }
        }
        let parameters = &model.parts().parameters;
        let step = |end: &mut usize, parameter: &'a Parameter| {
            Some(Step {
                start: replace(end, *end + parameter.free.len()),
                parameter,
                pieces: Vec::new(),
                flat: Vec::new(),
            })
        };
        let mut steps: Vec<Step> = parameters.iter().scan(0, step).collect();
        for (&statement, located) in statements.iter().zip(locate(parameters, &statements)) {
            let (index, entries) =
                located.filter(|(index, _)| is_density_on(statement, &parameters[*index]))?;
            steps[index].pieces.push(Piece { statement, entries });
        }
        steps.retain(|step| !step.parameter.free.is_empty());
        steps.iter_mut().try_for_each(cover)?;
        Some(Self {
            steps: in_order(steps)?,
            checks,
        })
    }
}

/// Whether one value is stated several times over.
pub(crate) fn is_reused(statement: &Statement) -> bool {
    statement.distribution.shape().iter().product::<usize>() > statement.variate.len()
}

/// For each statement, the parameter that its variate is a plain part of, and the part's places in
/// that parameter's storage.
pub(crate) fn locate(
    parameters: &[Parameter],
    statements: &[&Statement],
) -> Vec<Option<(usize, Vec<usize>)>> {
    let values = parameters.iter().map(|it| it.value.clone());
    let variates = statements.iter().map(|it| it.variate.clone());
    let all = origins(&values.chain(variates).collect::<Vec<_>>());
    let (values, variates) = all.split_at(parameters.len());

    let mut places: HashMap<Origin, (usize, usize)> = HashMap::new();
    for (index, value) in values.iter().enumerate() {
        let fixed = parameters[index].fixed_entries();
        for (entry, &origin) in value.iter().enumerate() {
            if fixed.binary_search(&entry).is_err() {
                places.entry(origin).or_insert((index, entry));
            }
        }
    }
    let part = |variate: &Vec<Origin>| {
        let &(index, first) = variate.iter().find_map(|origin| places.get(origin))?;
        let parameter = &parameters[index];
        let entries = match fills_space(&parameter.constraint) {
            true => (variate.iter())
                .map(|origin| Some(places.get(origin).filter(|at| at.0 == index)?.1))
                .collect(),
            false => whole_elements(parameter, &values[index], first, variate),
        };
        Some((index, entries?))
    };
    variates.iter().map(part).collect()
}

/// The same for each term, and `None` for one that is no statement.
pub(crate) fn locate_terms(
    parameters: &[Parameter],
    terms: &[&Term],
) -> Vec<Option<(usize, Vec<usize>)>> {
    let stated = terms.iter().filter_map(|term| term.statement.as_ref());
    let mut located = locate(parameters, &stated.collect::<Vec<_>>()).into_iter();
    let part = |term: &&Term| term.statement.as_ref().and_then(|_| located.next()?);
    terms.iter().map(part).collect()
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
pub(crate) fn element_len(parameter: &Parameter) -> usize {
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
pub(crate) fn is_density_on(statement: &Statement, parameter: &Parameter) -> bool {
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
pub(crate) fn bounds(parameter: &Parameter, entry: usize) -> Option<(f64, f64)> {
    let Constraint::Bounded { lower, upper } = &parameter.constraint else {
        return None;
    };
    let at = |bound: &Expr| Some(bound.values()?[entry % bound.len()]);
    at(lower).zip(at(upper))
}

/// Finds the flat entries, unless an entry has two priors or no proper one.
fn cover(step: &mut Step) -> Option<()> {
    let mut stated = vec![false; step.parameter.value.len()];
    let mut entries = step.pieces.iter().flat_map(|piece| &piece.entries);
    if entries.any(|&entry| replace(&mut stated[entry], true)) {
        return None;
    }
    step.flat = (0..stated.len()).filter(|&entry| !stated[entry]).collect();
    let is_proper = |&entry: &usize| {
        bounds(step.parameter, entry).is_some_and(|(lower, upper)| (upper - lower).is_finite())
    };
    step.flat.iter().all(is_proper).then_some(())
}

/// The steps, each after those that it depends on, unless one depends on itself.
fn in_order(mut waiting: Vec<Step<'_>>) -> Option<Vec<Step<'_>>> {
    let longest = waiting.iter().map(|step| step.parameter.free.len()).max();
    let zeros = vec![0.0; longest.unwrap_or(0)];
    let mut known: Vec<(&Expr, &[f64])> = Vec::new();
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let step = waiting.remove(waiting.iter().position(|step| is_ready(step, &known))?);
        let parameter = step.parameter;
        known.push((&parameter.free, &zeros[..parameter.free.len()]));
        ordered.push(step);
    }
    Some(ordered)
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

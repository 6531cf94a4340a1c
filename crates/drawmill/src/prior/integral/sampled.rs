//! A group of several coordinates, from draws of its prior.

use drawmill_diagnostics::{Estimate, ProblemKind};
use drawmill_model::{Generator, LogDensity, Model, Parts, Term, TermKind};
use drawmill_samplers as samplers;
use rand::RngExt;

use super::factors::Factors;
use super::peel::{Coordinate, Group, by_column, peel};
use super::{improper, masses};
use crate::evidence::{Integral, USUAL_ERROR, model_integral};
use crate::prior::ancestral::tally;
use crate::prior::plan::Plan;
use crate::restriction::{Hold, Restriction, others};
use crate::{Error, Fit, sample};

/// The error aimed at, which adds a tenth to that of the posterior's integral.
const ERROR: f64 = 0.5 * USUAL_ERROR;

/// The draws that show whether the guards ever reject, and the most numbers drawn to see how often.
const PILOT_DRAWS: usize = 4000;
const MAX_NUMBERS: usize = 10_000_000;
/// Where the guards keep a smaller share of the draws than this, MCMC is quicker.
const LEAST_SHARE: f64 = 0.05;

/// How far out a density is followed along a line: short of overflow if a coordinate is a logarithm.
const BOUNDED_STEPS: [f64; 3] = [10.0, 100.0, 300.0];
const LINEAR_STEPS: [f64; 3] = [1e3, 1e9, 1e30];
/// A fall in the log density along a line that is taken for rounding.
const LEVEL: f64 = 1e-5;

/// A draw of a logarithm beyond this is about to be held back by overflow.
const OVERFLOWING: f64 = 600.0;

pub(super) fn integrate(
    factors: &Factors,
    group: &Group,
    generator: &mut Generator,
) -> Result<Integral, Error> {
    let model = model_of(factors, group)?;
    if let Some(log_mass) = by_rejection(&model, generator) {
        return Ok(log_mass.into());
    }
    let refuse =
        |coordinates: &[Coordinate], cause: &str| improper(factors.parameters, coordinates, cause);
    let is_linear =
        |&(index, place): &Coordinate| masses::is_linear(&factors.parameters[index], place);
    let linear: Vec<bool> = group.coordinates.iter().map(is_linear).collect();
    if let Some(coordinates) = level_direction(&model, group, &linear) {
        let cause = "is improper: it does not fall off as all of its entries move together; give \
            their level a proper prior, or make them sum to zero";
        return Err(refuse(coordinates, cause));
    }
    let fit = match sample(&model).seed(generator.random()).run() {
        Err(Error::Sampler(samplers::Error::Improper { coordinate, .. })) => {
            let cause =
                "is improper: it runs away when the prior is sampled; give it a proper prior";
            return Err(refuse(&group.coordinates[coordinate..=coordinate], cause));
        }
        fit => fit?,
    };
    if !has_settled(&fit, &linear)? {
        let cause = "is improper or too vague to integrate: draws from the prior alone do not \
            settle; state it with one built-in distribution for each parameter, or narrow it";
        return Err(refuse(&group.coordinates, cause));
    }
    let mut integral = model_integral(&fit, ERROR, generator)?;
    for problem in &mut integral.verdict.problems {
        problem
            .finding
            .insert_str(0, "The prior had to be sampled for its own integral. ");
    }
    Ok(integral)
}

/// The group as a model, whose free coordinates are the group's in their order.
fn model_of(factors: &Factors, group: &Group) -> Result<Model, Error> {
    let kept = by_column(group.coordinates.iter().copied());
    let hold = |(index, parameter): (usize, &drawmill_model::Parameter)| Hold {
        places: match kept.get(&index) {
            Some(_) if parameter.constraint.rank() > 0 => Vec::new(),
            kept => others(kept.map_or(&[], |kept| kept), parameter.layout.len()),
        },
        values: None,
    };
    let holds: Vec<Hold> = factors.parameters.iter().enumerate().map(hold).collect();
    let restriction = Restriction::new(factors.parameters, &holds);
    let excerpt = |(column, rows): (usize, Vec<usize>)| {
        let mut term = factors.columns[column].clone();
        if rows.iter().copied().eq(0..term.log_density.len()) {
            return (term, None);
        }
        if term.statement.is_none() {
            term.log_density = factors.pick(column, &rows);
            return (term, None);
        }
        (term, Some(rows))
    };
    let excerpts = by_column(group.cells.iter().copied())
        .into_iter()
        .map(excerpt);
    Ok(Model::new(Parts {
        terms: restriction.terms(excerpts.collect()),
        parameters: restriction.parameters,
        ..Parts::default()
    })?)
}

/// If only its guards keep the model from a closed form: that, times the share of draws they keep.
fn by_rejection(model: &Model, generator: &mut Generator) -> Option<Estimate> {
    let (guards, statements): (Vec<&Term>, Vec<&Term>) =
        (model.parts().terms.iter()).partition(|term| term.kind == TermKind::Guard);
    let mut factors = Factors::new(&model.parts().parameters, &statements);
    factors.guards.clear();
    let peeled = peel(&factors)
        .ok()
        .filter(|it| it.groups.is_empty() && it.flat.is_empty())?;
    let mut plan = Plan::new(model, &statements)?;
    (plan.checks).extend(guards.iter().map(|guard| guard.log_density.clone()));

    let mut draws = tally(model, &plan, PILOT_DRAWS, generator)?;
    let share = draws.kept as f64 / PILOT_DRAWS as f64;
    // A draw that is out of bounds goes untested, so the two kinds of loss cannot be told apart.
    if share < LEAST_SHARE || (draws.failed > 0 && draws.out_of_bounds > 0) {
        return None;
    }
    if draws.failed > 0 {
        let wanted = (1.0 - share) / (share * ERROR * ERROR);
        let attempts = (wanted as usize).min(MAX_NUMBERS / model.dimension());
        draws = tally(model, &plan, attempts.max(PILOT_DRAWS), generator)?;
    }
    let (kept, failed) = (draws.kept as f64, draws.failed as f64);
    Some(Estimate {
        estimate: peeled.constant - libm::log1p(failed / kept),
        mcse: (failed.max(1.0) / (kept * (kept + failed))).sqrt(),
    })
}

/// The coordinates of one parameter, or of all, if the density never falls as they move together.
fn level_direction<'a>(
    model: &Model,
    group: &'a Group,
    linear: &[bool],
) -> Option<&'a [Coordinate]> {
    let mut density = model.density();
    // No two entries are equal, so that no difference vanishes.
    let origin: Vec<f64> = (0..linear.len())
        .map(|at| 0.5 + 0.25 * libm::sin(at as f64))
        .collect();
    let level = Some(density.log_density(&origin)).filter(|level| level.is_finite())?;
    let mut start = 0;
    let runs = group
        .coordinates
        .chunk_by(|left, right| left.0 == right.0)
        .map(|run| {
            start += run.len();
            start - run.len()..start
        });
    let found = runs.chain(std::iter::once(0..linear.len())).find(|run| {
        let steps = match linear[run.clone()].contains(&false) {
            true => BOUNDED_STEPS,
            false => LINEAR_STEPS,
        };
        let mut holds_up = |step: f64| {
            let mut position = origin.clone();
            position[run.clone()].iter_mut().for_each(|it| *it += step);
            density.log_density(&position) >= level - LEVEL * (1.0 + level.abs())
        };
        [1.0, -1.0]
            .iter()
            .any(|sign| steps.iter().all(|step| holds_up(sign * step)))
    });
    Some(&group.coordinates[found?])
}

/// Whether the chains agree, and not because overflow holds them in.
fn has_settled(fit: &Fit, linear: &[bool]) -> Result<bool, Error> {
    let mut problems = fit.verdict().problems.iter();
    let agree =
        problems.all(|it| matches!(it.kind, ProblemKind::Divergences | ProblemKind::LowEbfmi));
    let coordinates = fit.positions()?.iter().flatten();
    let mut coordinates = coordinates.zip(linear.iter().cycle());
    Ok(agree && coordinates.all(|(free, &is_linear)| is_linear || free.abs() < OVERFLOWING))
}

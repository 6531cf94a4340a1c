//! The groups of one coordinate each, by quadrature.

use std::sync::Arc;

use drawmill_diagnostics::Estimate;
use drawmill_model::{Constraint, Executor, Expr, Parameter, Program, evaluate, optimize};

use super::factors::Factors;
use super::peel::{Group, by_column};
use super::quadrature::{self, Failure};
use super::{improper, in_prior, masses};
use crate::Error;
use crate::restriction::{ANYWHERE, map_bounds, rows_of};

/// How many are integrated in step. Each keeps about 100 kB of points.
const BATCH: usize = 1024;

/// Where a density that ends has surely overflowed: within 1e-11 of a bound, or past any real scale.
const BOUNDED_REACH: f64 = 25.0;
const LINEAR_REACH: f64 = 1e70;

/// The sum of the groups' log integrals.
pub(super) fn integrate(factors: &Factors, groups: &[Group]) -> Result<Estimate, Error> {
    let starts = factors.starts();
    let mut position = vec![ANYWHERE; starts[factors.parameters.len()]];
    let (mut estimate, mut mcse) = (0.0, 0.0);
    for groups in groups.chunks(BATCH) {
        let mut executor = compile(factors, groups)?;
        let coordinates = || groups.iter().map(|group| group.coordinates[0]);
        let reach = |(index, place)| match masses::is_linear(&factors.parameters[index], place) {
            true => LINEAR_REACH,
            false => BOUNDED_REACH,
        };
        let reaches: Vec<f64> = coordinates().map(reach).collect();
        let outcomes = quadrature::integrate(&reaches, &mut |points, heights| {
            for ((index, place), &point) in coordinates().zip(points) {
                position[starts[index] + place] = point;
            }
            heights.copy_from_slice(executor.run(&position));
        });
        for (group, outcome) in groups.iter().zip(outcomes) {
            let (log_mass, error) = outcome.map_err(|failure| refusal(factors, group, failure))?;
            (estimate, mcse) = (estimate + log_mass, mcse + error);
        }
    }
    Ok(Estimate { estimate, mcse })
}

/// A program from the model's free coordinates to each group's log density.
fn compile(factors: &Factors, groups: &[Group]) -> Result<Executor, Error> {
    let cells = (groups.iter().zip(0..)).flat_map(|(group, at)| {
        group
            .cells
            .iter()
            .map(move |&(column, row)| (column, (row, at)))
    });
    let coordinates = (groups.iter().zip(0..))
        .map(|(group, at)| (group.coordinates[0].0, (group.coordinates[0].1, at)));
    let (mut parts, mut owners) = (Vec::new(), Vec::new());
    for (column, cells) in by_column(cells) {
        let (rows, groups): (Vec<usize>, Vec<usize>) = cells.into_iter().unzip();
        parts.push(factors.pick(column, &rows));
        owners.extend(groups);
    }
    for (index, coordinates) in by_column(coordinates) {
        for (place, group) in coordinates {
            parts.push(log_jacobian(&factors.parameters[index], place));
            owners.push(group);
        }
    }
    let heights = optimize(&Expr::concat(parts)).sum_by(&owners, groups.len());
    let program = Program::compile(&factors.variables(), &[heights]).map_err(in_prior)?;
    Ok(Executor::new(Arc::new(program)))
}

/// The share of one coordinate in its parameter's log Jacobian.
fn log_jacobian(parameter: &Parameter, place: usize) -> Expr {
    match parameter.free.len() {
        1 => parameter.log_jacobian.clone(),
        _ => (constraint_at(parameter, place).constrain(&parameter.free.at(place), &[])).1,
    }
}

fn constraint_at(parameter: &Parameter, place: usize) -> Constraint {
    map_bounds(&parameter.constraint, |bound| rows_of(bound, &[place]))
}

fn refusal(factors: &Factors, group: &Group, failure: Failure) -> Error {
    let (index, place) = group.coordinates[0];
    let parameter = &factors.parameters[index];
    let near = |free: f64| {
        let (value, _) = constraint_at(parameter, place).constrain(&free.into(), &[]);
        match evaluate(&[value], &[]).map(|values| values[0][0]) {
            Ok(f64::INFINITY) => "towards infinity".into(),
            Ok(f64::NEG_INFINITY) => "towards minus infinity".into(),
            Ok(value) => format!("near {}", value as f32),
            Err(_) => "at an end of its range".into(),
        }
    };
    let diverges = |free| {
        format!(
            "is improper: its integral diverges {}; give it a proper prior",
            near(free)
        )
    };
    let cause = match failure {
        Failure::Open(sign) => diverges(sign * f64::INFINITY),
        Failure::Pole(free) => diverges(free),
        Failure::Empty => {
            "has no mass that could be found; declare bounds that match where it is not zero".into()
        }
    };
    improper(factors.parameters, &group.coordinates, &cause)
}

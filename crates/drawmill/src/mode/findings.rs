//! From the ends of the ascents to values by name, and to words.

use drawmill_diagnostics::text::list;
use drawmill_model::Model;

use super::climb::{Climber, End, Hold};
use super::search::Found;
use super::{Located, Maximum, Objective, Outcome, Peak, Summit};
use crate::sampling::empty_posterior;

/// A value changes along a ridge if its ends differ by this share of its size, and by the second number.
const CHANGE: (f64, f64) = (1e-5, 1e-8);
/// The bound that a lower bound and a width add up to may be off by this share of either.
const BOUND_ROUNDING: f64 = 2.0 * f64::EPSILON;
const NO_NORMAL: &str = "so the normal approximation does not apply";

pub(super) fn describe(model: &Model, objective: Objective, mut found: Found) -> Maximum {
    let outcome = outcome(&found);
    let parameters = (model.parts().parameters.iter()).map(|parameter| parameter.layout.len());
    let parameters = parameters.sum();
    let top = peak(model, &mut found.best);
    let twins: Vec<Peak> = (found.twins.iter_mut().map(|twin| peak(model, twin))).collect();
    let mut variables = locate(model, &top.values);
    let changing = changing(&top, &twins);
    let concerns = match outcome {
        Outcome::Tied | Outcome::NotIdentified => (variables.iter().zip(&changing))
            .take(parameters)
            .filter(|(_, changes)| **changes)
            .map(|(variable, _)| variable.title().to_owned())
            .collect(),
        _ => names(model, &found.best, &variables),
    };
    let mut finding = finding(outcome, objective, &concerns, &mut found);
    for (variable, changes) in variables.iter_mut().zip(changing) {
        if found.best.end != End::Top || (found.is_ridge && changes) {
            variable.value = f64::NAN;
        }
    }
    let tied = twins
        .into_iter()
        .take(usize::from(outcome == Outcome::Tied));
    let lower: Vec<Peak> = (found.lower.iter_mut().map(|end| peak(model, end))).collect();
    finding += &about_lower_peaks(outcome, &top, &lower);
    Maximum {
        outcome,
        finding,
        concerns,
        log_density: match outcome {
            Outcome::Unbounded => f64::INFINITY,
            _ => top.log_density,
        },
        variables,
        other_peaks: tied.chain(lower).collect(),
        objective,
        summit: Summit {
            climber: Box::new(found.best),
            parameters,
        },
    }
}

fn outcome(found: &Found) -> Outcome {
    match found.best.end {
        End::Pole(_) => Outcome::Unbounded,
        End::Horizon(_) => Outcome::AtInfinity,
        End::Lost => Outcome::NotFound,
        End::Top if found.is_ridge => Outcome::NotIdentified,
        End::Top if !found.twins.is_empty() => Outcome::Tied,
        End::Top if found.best.holds.contains(&Hold::Corner) => Outcome::Corner,
        End::Top if !found.best.walls().is_empty() => Outcome::OnBound,
        End::Top => Outcome::Interior,
    }
}

/// The values at the end of an ascent, with those on a bound exactly there.
fn peak(model: &Model, climber: &mut Climber) -> Peak {
    let walls = climber.walls();
    let mut values = climber.quantities_at(walls.iter().map(|&(at, side, _)| (at, side)));
    for (at, ..) in walls {
        let axis = climber.surface.axes[at];
        let layout = &model.parts().parameters[axis.parameter].layout;
        if let (Some(column), Some(lower), Some(upper)) = (axis.column, layout.lower, layout.upper)
            && upper - values[column] <= BOUND_ROUNDING * upper.abs().max(lower.abs())
        {
            values[column] = upper;
        }
    }
    Peak {
        log_density: climber.here.height,
        values,
    }
}

fn locate(model: &Model, values: &[f64]) -> Vec<Located> {
    let posterior = empty_posterior(model);
    let table = posterior.table();
    let names = (table.variables.iter())
        .flat_map(|variable| variable.element_names().zip(table.labelled_names(variable)));
    let locate = |((name, label), &value): ((String, String), &f64)| Located {
        label: (label != name).then_some(label),
        name,
        value,
    };
    names.zip(values).map(locate).collect()
}

/// Whether each value differs between `top` and any of its `twins`.
fn changing(top: &Peak, twins: &[Peak]) -> Vec<bool> {
    let changes = |(column, value): (usize, &f64)| {
        let least = (CHANGE.0 * value.abs()).max(CHANGE.1);
        (twins.iter()).any(|twin| (twin.values[column] - value).abs() > least)
    };
    top.values.iter().enumerate().map(changes).collect()
}

/// The names of the coordinates that made the ascent end as it did.
fn names(model: &Model, climber: &Climber, variables: &[Located]) -> Vec<String> {
    let held = (0..climber.holds.len()).filter(|&at| climber.holds[at] != Hold::Free);
    let coordinates = match &climber.end {
        End::Pole(at) => vec![*at],
        End::Horizon(runners) => runners.clone(),
        End::Top | End::Lost => held.collect(),
    };
    let name = |at: usize| {
        let axis = climber.surface.axes[at];
        let whole = &model.parts().parameters[axis.parameter].layout.name;
        (axis.column).map_or(&**whole, |column| variables[column].title())
    };
    let mut names: Vec<String> = coordinates.into_iter().map(name).map(Into::into).collect();
    names.dedup();
    names
}

fn finding(
    outcome: Outcome,
    objective: Objective,
    concerns: &[String],
    found: &mut Found,
) -> String {
    let (maximum, function, names) = (objective.maximum(), objective.function(), list(concerns));
    let remedy = match objective {
        Objective::Posterior => "A proper prior on each would settle it.",
        Objective::Likelihood => "Only a prior can settle it.",
    };
    match outcome {
        Outcome::Interior if found.lower.is_empty() => format!(
            "The {maximum} is the only peak of the {function} that {} starts found.",
            found.starts
        ),
        Outcome::Interior => format!("The {maximum} is the highest peak of the {function}."),
        Outcome::OnBound => format!("The {maximum} lies on a bound of {names}, {NO_NORMAL}."),
        Outcome::Corner => {
            format!(
                "The {maximum} lies where the {function} has a corner or an edge in {names}, {NO_NORMAL}."
            )
        }
        Outcome::Tied => format!(
            "The {maximum} is not unique: the {function} is as high at other values of {names}, as \
             when the parts of a mixture change places. A constraint, such as an ordering, picks one."
        ),
        Outcome::NotIdentified => format!(
            "The {maximum} is not identified: the {function} stays at its greatest height over a \
             range of {names}. {remedy}"
        ),
        Outcome::AtInfinity => format!(
            "There is no {maximum}: the {function} keeps rising towards infinite values of {names}, \
             as when a predictor separates the outcomes. {remedy}"
        ),
        Outcome::Unbounded => format!(
            "There is no {maximum}: the {function} grows without limit as {names} {}.",
            destination(&mut found.best)
        ),
        Outcome::NotFound => format!(
            "The {maximum} was not found: no ascent came to rest at the greatest {function} that \
             was seen. It may have corners that involve several parameters, or a narrow curved ridge."
        ),
    }
}

/// Where the coordinate of a pole is going.
fn destination(climber: &mut Climber) -> String {
    let End::Pole(at) = climber.end else {
        return String::new();
    };
    let (axis, side) = (climber.surface.axes[at], climber.here.position[at].signum());
    let mut limit = |column: usize| climber.quantities_at([(at, side)].into_iter())[column];
    match axis.column {
        Some(column) if axis.has_wall(side) => format!("nears {}", limit(column)),
        None if axis.has_wall(side) => "nears a singular matrix".into(),
        _ => "goes to infinity".into(),
    }
}

fn about_lower_peaks(outcome: Outcome, top: &Peak, lower: &[Peak]) -> String {
    match (lower, outcome) {
        ([], _) => String::new(),
        (_, Outcome::Unbounded | Outcome::NotFound) => " It has a local peak elsewhere.".into(),
        ([next, ..], _) => format!(
            " Another peak is lower by {:.3} on the log scale, but may hold as much probability.",
            top.log_density - next.log_density
        ),
    }
}

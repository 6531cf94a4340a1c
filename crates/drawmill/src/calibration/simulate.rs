//! Drawing parameters from the prior, and data given them.
//!
//! The prior is the product of the statements, restricted to where the model has a density. So a
//! draw that breaks a constraint is thrown away whole: drawing only the offender again would give
//! too much weight to the values that it depends on.

use drawmill_model::distributions::random;
use drawmill_model::{Expr, Generator, Model, Statement, evaluate};

use super::plan::{self, Piece, Role, Step};
use super::refusal;
use crate::Error;

/// Enough for a set that holds one draw in 500, and few enough to refuse within seconds.
const ATTEMPTS: usize = 10_000;

/// Tries for each entry under a fixed prior; a half-normal misses them all once in 10^15.
const ROUNDS: usize = 50;

/// Parameters, and data that were drawn given them.
pub(super) struct Simulation {
    /// The parameters' free coordinates.
    pub position: Vec<f64>,
    /// The variate of each observation statement.
    pub outcomes: Vec<Vec<f64>>,
}

/// Why a draw was thrown away.
pub(super) struct Rejection {
    place: String,
    cause: String,
}

impl Rejection {
    pub fn new(place: impl Into<String>, cause: impl Into<String>) -> Self {
        Self {
            place: place.into(),
            cause: cause.into(),
        }
    }
}

/// The first success of `attempt`, and how many failures came before it.
pub(super) fn persist<T>(
    mut attempt: impl FnMut() -> Result<T, Rejection>,
) -> Result<(T, usize), Error> {
    let mut failures = 0;
    loop {
        match attempt() {
            Ok(value) => return Ok((value, failures)),
            Err(_) if failures + 1 < ATTEMPTS => failures += 1,
            Err(Rejection { place, cause }) => {
                let cause = format!(
                    "{ATTEMPTS} draws in a row were not allowed, the last because {cause}; choose \
                     priors and distributions that keep to the declared constraints"
                );
                return Err(refusal(place, cause));
            }
        }
    }
}

/// The values of the model's variables at `position`.
pub(super) fn bindings<'a>(model: &'a Model, position: &'a [f64]) -> Vec<(&'a Expr, &'a [f64])> {
    let mut start = 0;
    let parameters = model.parts().parameters.iter();
    parameters
        .map(|parameter| {
            start += parameter.free.len();
            let coordinates = &position[start - parameter.free.len()..start];
            (&parameter.free, coordinates)
        })
        .collect()
}

/// A model that can be drawn from.
pub(super) struct Simulator<'a> {
    pub model: &'a Model,
    steps: Vec<Step<'a>>,
}

impl<'a> Simulator<'a> {
    pub fn new(model: &'a Model) -> Result<Self, Error> {
        let steps = plan::steps(model)?;
        if steps.is_empty() {
            return Err(refusal("the model", "it has no parameters; declare one"));
        }
        Ok(Self { model, steps })
    }

    /// One try at a joint draw.
    pub fn attempt(&self, generator: &mut Generator) -> Result<Simulation, Rejection> {
        let position = self.prior(generator)?;
        let known = bindings(self.model, &position);
        for term in &self.model.parts().terms {
            let holds = || {
                evaluate(std::slice::from_ref(&term.log_density), &known)
                    .is_ok_and(|values| values[0] == [0.0])
            };
            if matches!(Role::of(term), Role::Check(_)) && !holds() {
                return Err(Rejection::new(&*term.label, "it did not hold"));
            }
        }
        let outcomes = plan::observations(self.model)
            .map(|(term, statement)| draw(&term.label, statement, &known, generator))
            .collect::<Result<_, _>>()?;
        Ok(Simulation { position, outcomes })
    }

    fn prior(&self, generator: &mut Generator) -> Result<Vec<f64>, Rejection> {
        let parameters = &self.model.parts().parameters;
        let mut free: Vec<Vec<f64>> = vec![Vec::new(); parameters.len()];
        for step in &self.steps {
            let known: Vec<(&Expr, &[f64])> = (parameters.iter().zip(&free))
                .filter(|(_, values)| !values.is_empty())
                .map(|(parameter, values)| (&parameter.free, &values[..]))
                .collect();
            free[step.index] = draw_parameter(step, &known, generator)?;
        }
        Ok(free.concat())
    }
}

/// The free coordinates of one parameter.
fn draw_parameter(
    step: &Step,
    known: &[(&Expr, &[f64])],
    generator: &mut Generator,
) -> Result<Vec<f64>, Rejection> {
    let mut values = vec![f64::NAN; step.parameter.value.len()];
    for &entry in &step.flat {
        if let Some((lower, upper)) = plan::bounds(step.parameter, entry) {
            values[entry] = lower + (upper - lower) * random::uniform(generator);
        }
    }
    for piece in &step.pieces {
        draw_piece(step, piece, known, generator, &mut values)?;
    }
    let free = evaluate(&[step.parameter.unconstrain(&values.into())], known);
    let free = free.ok().map(|free| free.concat());
    free.filter(|free| free.iter().all(|coordinate| coordinate.is_finite()))
        .ok_or_else(|| {
            let name = format!("`{}`", step.parameter.layout.name);
            Rejection::new(name, "it broke its constraint")
        })
}

/// Fills the piece's entries of `values`. Where they are independent of each other and of all else,
/// one that is out of bounds is drawn again by itself, which gives the same distribution. Without
/// that, 20 half-normal entries would be in bounds together once in a million tries.
fn draw_piece(
    step: &Step,
    piece: &Piece,
    known: &[(&Expr, &[f64])],
    generator: &mut Generator,
    values: &mut [f64],
) -> Result<(), Rejection> {
    let Statement {
        variate,
        distribution,
    } = piece.statement;
    let stands_alone = distribution.arguments().iter().all(Expr::is_constant)
        && distribution.log_density(variate).len() == variate.len();
    let is_allowed = |entry: usize, value: f64| match plan::bounds(step.parameter, entry) {
        Some((lower, upper)) if stands_alone => lower < value && value < upper,
        _ => true,
    };
    for _ in 0..if stands_alone { ROUNDS } else { 1 } {
        let drawn = draw(piece.label, piece.statement, known, generator)?;
        for (&entry, value) in piece.entries.iter().zip(drawn) {
            if values[entry].is_nan() && is_allowed(entry, value) {
                values[entry] = value;
            }
        }
        if piece.entries.iter().all(|&entry| !values[entry].is_nan()) {
            break;
        }
    }
    Ok(())
}

fn draw(
    label: &str,
    statement: &Statement,
    known: &[(&Expr, &[f64])],
    generator: &mut Generator,
) -> Result<Vec<f64>, Rejection> {
    let mut variate = vec![0.0; statement.variate.len()];
    let drawn = evaluate(&statement.distribution.arguments(), known).and_then(|arguments| {
        let arguments: Vec<&[f64]> = arguments.iter().map(Vec::as_slice).collect();
        (statement.distribution).draw(&arguments, generator, &mut variate)
    });
    match drawn {
        Ok(()) => Ok(variate),
        Err(error) => Err(Rejection::new(label, error.to_string())),
    }
}

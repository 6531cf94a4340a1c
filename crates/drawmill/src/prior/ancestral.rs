//! Independent draws from a prior that has a [`Plan`].
//!
//! A draw that breaks a constraint is thrown away whole: drawing only the offender again would give
//! too much weight to the values that it depends on.

use std::sync::Arc;

use drawmill_model::distributions::random;
use drawmill_model::{Constraint, Executor, Expr, Generator, Model, Program, Statement};

use super::plan::{Plan, Step, bounds};
use crate::simulator::Simulator;

/// Where more draws than this are thrown away for each that is kept, MCMC is quicker.
const MAX_WASTE: usize = 50;

/// The waste is judged as if this many draws had been kept already, so that a slow start is borne.
const HEAD_START: usize = 20;

/// Tries for each entry under a fixed prior; a half-normal misses them all once in 10^15.
const ROUNDS: usize = 50;

/// The free coordinate of a draw that has rounded to its bound. Its exponential is still finite.
const AT_BOUND: f64 = 700.0;

/// `count` positions end to end, unless the constraints reject nearly all draws.
pub(super) fn positions(
    model: &Model,
    plan: &Plan,
    count: usize,
    generator: &mut Generator,
) -> Option<Vec<f64>> {
    let steps = plan.steps.iter().map(|step| Compiled::new(model, step));
    let mut steps: Vec<Compiled> = steps.collect::<Option<_>>()?;
    let mut checks = model.compile(&plan.checks).ok()?;
    let (mut position, mut kept) = (vec![0.0; model.dimension()], Vec::new());
    let mut wasted = 0;
    for index in 0..count {
        while !(steps.iter_mut().all(|it| it.draw(&mut position, generator))
            && checks.run(&position).iter().all(|&check| check == 0.0))
        {
            wasted += 1;
            if wasted > MAX_WASTE * (index + HEAD_START) {
                return None;
            }
        }
        kept.extend_from_slice(&position);
    }
    Some(kept)
}

/// A step, ready to be taken many times.
struct Compiled<'a> {
    step: &'a Step<'a>,
    simulator: Simulator,
    /// For each value that the simulator draws, its entry and the range outside which it is drawn
    /// again by itself.
    targets: Vec<(usize, Option<(f64, f64)>)>,
    /// From the model's position and then the parameter's value, to the parameter's coordinates.
    unconstrain: Executor,
    drawn: Vec<f64>,
    input: Vec<f64>,
}

impl<'a> Compiled<'a> {
    fn new(model: &Model, step: &'a Step<'a>) -> Option<Self> {
        let parameter = step.parameter;
        let mut targets = Vec::new();
        for piece in &step.pieces {
            let is_alone = stands_alone(piece.statement);
            let target = |&entry| (entry, bounds(parameter, entry).filter(|_| is_alone));
            targets.extend(piece.entries.iter().map(target));
        }
        let value = Expr::variable(parameter.value.len());
        let free = [parameter.unconstrain(&value)];
        let parameters = model.parts().parameters.iter();
        let inputs: Vec<Expr> = parameters
            .map(|it| it.free.clone())
            .chain([value])
            .collect();
        let statements = step.pieces.iter().map(|piece| piece.statement);
        Some(Self {
            step,
            simulator: Simulator::new(model, statements).ok()?,
            unconstrain: Executor::new(Arc::new(Program::compile(&inputs, &free).ok()?)),
            drawn: vec![0.0; targets.len()],
            input: vec![0.0; model.dimension() + parameter.value.len()],
            targets,
        })
    }

    /// Draws the parameter into `position`, and says whether it keeps to its constraint.
    fn draw(&mut self, position: &mut [f64], generator: &mut Generator) -> bool {
        let parameter = self.step.parameter;
        let (known, value) = self.input.split_at_mut(position.len());
        known.copy_from_slice(position);
        value.fill(f64::NAN);
        for &entry in &self.step.flat {
            if let Some((lower, upper)) = bounds(parameter, entry) {
                value[entry] = lower + (upper - lower) * random::uniform(generator);
            }
        }
        for _ in 0..ROUNDS {
            if !value.iter().any(|entry| entry.is_nan()) {
                break;
            }
            if (self.simulator.draw(position, generator, &mut self.drawn)).is_err() {
                return false;
            }
            for (&(entry, range), &drawn) in self.targets.iter().zip(&self.drawn) {
                let is_allowed =
                    range.is_none_or(|(lower, upper)| (lower..=upper).contains(&drawn));
                if is_allowed && value[entry].is_nan() {
                    value[entry] = drawn;
                }
            }
        }
        // Rejecting what rounds to a bound would lose a third of a Beta(0.01, 0.01).
        let has_bounds = matches!(parameter.constraint, Constraint::Bounded { .. });
        let own = &mut position[self.step.start..][..parameter.free.len()];
        for (own, &free) in own.iter_mut().zip(self.unconstrain.run(&self.input)) {
            *own = match free {
                _ if free.is_infinite() && has_bounds => AT_BOUND.copysign(free),
                _ => free,
            };
        }
        own.iter().all(|free| free.is_finite())
    }
}

/// Whether the entries are independent of each other and of all else. Then one that is out of bounds
/// can be drawn again by itself. Without that, 20 half-normal entries would be in bounds together
/// once in a million tries.
fn stands_alone(statement: &Statement) -> bool {
    let (variate, distribution) = (&statement.variate, &statement.distribution);
    distribution.arguments().iter().all(Expr::is_constant)
        && distribution.log_density(variate).len() == variate.len()
}

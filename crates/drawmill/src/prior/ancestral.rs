//! Independent draws from a prior that has a [`Plan`].
//!
//! A draw that breaks a constraint is thrown away whole: drawing only the offender again would give
//! too much weight to the values that it depends on.

use std::sync::Arc;

use drawmill_diagnostics::Problem;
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
    let (mut recipe, mut kept, mut wasted) = (Recipe::new(model, plan)?, Vec::new(), 0);
    for index in 0..count {
        while recipe.attempt(generator).is_err() {
            wasted += 1;
            if wasted > MAX_WASTE * (index + HEAD_START) {
                return None;
            }
        }
        kept.extend_from_slice(&recipe.position);
    }
    Some(kept)
}

/// The first parameter with draws among the `chains` that stand for values too large to hold.
pub(super) fn overflow(model: &Model, chains: &[Vec<f64>]) -> Option<Problem> {
    let mut start = 0;
    let parameter = model.parts().parameters.iter().find(|parameter| {
        let (own, width) = (start, model.dimension());
        start += parameter.free.len();
        (0..parameter.free.len()).any(|entry| {
            let is_open = |(lower, upper): (f64, f64)| (upper - lower).is_infinite();
            let mut draws = chains
                .iter()
                .flat_map(|it| it.iter().skip(own + entry).step_by(width));
            bounds(parameter, entry).is_some_and(is_open) && draws.any(|&free| free == AT_BOUND)
        })
    })?;
    Some(Problem::other(
        format!(
            "The prior of `{}` reaches past the largest number, so its draws are cut off there.",
            parameter.layout.name
        ),
        "Give it a less vague prior.",
    ))
}

/// How many attempts at a draw ended in each way.
#[derive(Default)]
pub(super) struct Tally {
    pub kept: usize,
    pub out_of_bounds: usize,
    pub failed: usize,
}

pub(super) fn tally(
    model: &Model,
    plan: &Plan,
    attempts: usize,
    generator: &mut Generator,
) -> Option<Tally> {
    let (mut recipe, mut tally) = (Recipe::new(model, plan)?, Tally::default());
    for _ in 0..attempts {
        match recipe.attempt(generator) {
            Ok(()) => tally.kept += 1,
            Err(Miss::OutOfBounds) => tally.out_of_bounds += 1,
            Err(Miss::Failed) => tally.failed += 1,
        }
    }
    Some(tally)
}

/// Why a draw is thrown away.
enum Miss {
    /// A parameter broke its own constraint.
    OutOfBounds,
    /// An argument was not valid, or a check rejected the draw.
    Failed,
}

/// A plan, ready to be followed many times.
struct Recipe<'a> {
    steps: Vec<Compiled<'a>>,
    checks: Executor,
    /// The latest draw.
    position: Vec<f64>,
}

impl<'a> Recipe<'a> {
    fn new(model: &Model, plan: &'a Plan<'a>) -> Option<Self> {
        let steps = plan.steps.iter().map(|step| Compiled::new(model, step));
        Some(Self {
            steps: steps.collect::<Option<_>>()?,
            checks: model.compile(&plan.checks).ok()?,
            position: vec![0.0; model.dimension()],
        })
    }

    fn attempt(&mut self, generator: &mut Generator) -> Result<(), Miss> {
        for step in &mut self.steps {
            step.draw(&mut self.position, generator)?;
        }
        let holds = self.checks.run(&self.position).iter().all(|&it| it == 0.0);
        holds.then_some(()).ok_or(Miss::Failed)
    }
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

    /// Draws the parameter into `position`.
    fn draw(&mut self, position: &mut [f64], generator: &mut Generator) -> Result<(), Miss> {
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
                return Err(Miss::Failed);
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
        let is_inside = own.iter().all(|free| free.is_finite());
        is_inside.then_some(()).ok_or(Miss::OutOfBounds)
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

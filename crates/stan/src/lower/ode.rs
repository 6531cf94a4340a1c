//! Ordinary differential equations. The system's function is run once, on an unknown time and state.

use drawmill_model::{Expr, Ode as System};

use super::Evaluator;
use super::dynamic::Decisions;
use super::expression::Items;
use super::item::{Item, known};
use crate::check::tree::{Callee, Expression, Ode, Solver};
use crate::error::{Error, ErrorKind, Result};
use crate::source::Span;
use crate::value::Value;

/// Stan's default relative tolerance, absolute tolerance and most steps, by the solver that the program names.
const RUNGE_KUTTA_CONTROLS: [f64; 3] = [1e-6, 1e-6, 1e6];
const MULTISTEP_CONTROLS: [f64; 3] = [1e-10, 1e-10, 1e8];
/// The least work of compiling and solving a system, in entries of arithmetic.
const SOLVER_COST: usize = 50_000;
/// The least work of one of its steps.
const STEP_COST: usize = 128;

impl<'p> Evaluator<'p> {
    pub(super) fn solve_ode(&mut self, span: Span, ode: &'p Ode) -> Result<Item> {
        let mut items = Items::new();
        let leading = [&ode.initial_state, &ode.initial_time, &ode.times];
        for expression in leading.into_iter().chain(&ode.arguments) {
            items.push(self.evaluate(expression)?);
        }
        let values = items
            .into_iter()
            .map(Item::into_uniform)
            .collect::<Result<Vec<_>>>()?;
        let [initial_state, initial_time, times, arguments @ ..] = &values[..] else {
            unreachable!("three were evaluated")
        };

        let (time, state) = (Expr::variable(1), Expr::variable(initial_state.len()));
        let leading = [
            Value::Real(time.clone()),
            Value::new(initial_state.shape().clone(), state.clone())?,
        ];
        let slope = self.slope(
            span,
            ode,
            leading.into_iter().chain(arguments.iter().cloned()),
        )?;
        let system = self.configured(System::from_slope(&time, &state, &slope), ode)?;
        let solution = system.solve(
            initial_state.column(),
            initial_time.column(),
            times.column(),
        );
        let taken = system.steps_until_solved();
        if taken >= System::MAX_TOTAL_STEPS {
            return Err(overrun());
        }
        if let Some(halt) = &self.halt {
            system.halt_on_overruns(
                halt.clone(),
                overrun().at(span).into_cause(&self.unit.source),
            );
        }
        self.spend(SOLVER_COST + STEP_COST * taken + solution.entries().len())?;
        let shape = initial_state.shape().array(times.len());
        let solution = Item::Uniform(Value::new(shape, solution.into_entries())?);
        self.check(span, &solution);
        Ok(solution)
    }

    /// `system` with the method and the controls that the program asks for.
    fn configured(&mut self, mut system: System, ode: &'p Ode) -> Result<System> {
        if ode.solver == Solver::Bdf {
            system = system.stiff();
        }
        if self.is_tracing() {
            system = system.without_gradient();
        }
        let [relative, absolute, steps] = match (&ode.controls, ode.solver) {
            (Some([relative, absolute, steps]), _) => [
                self.control(relative)?,
                self.control(absolute)?,
                self.control(steps)?,
            ],
            (None, Solver::Adams | Solver::Bdf) => MULTISTEP_CONTROLS,
            (None, Solver::RungeKutta) => RUNGE_KUTTA_CONTROLS,
        };
        Ok(system
            .tolerances(relative, absolute)
            .max_steps(steps as usize))
    }

    /// The system's derivative. Where the function rejects it is not finite, which stops the solver.
    fn slope(
        &mut self,
        span: Span,
        ode: &'p Ode,
        arguments: impl Iterator<Item = Value>,
    ) -> Result<Expr> {
        let arguments: Items = arguments.map(Item::Uniform).collect();
        let states = arguments[1].len();
        let scopes = std::mem::replace(&mut self.scopes, vec![super::Scope::root()]);
        let decisions = std::mem::replace(&mut self.decisions, Decisions::Free);
        let (terms, stream) = (self.terms.len(), self.stream.take());
        let (checks, alarms) = (self.checks.len(), self.alarms.len());
        let slope = self.apply(span, Callee::User(ode.function), arguments);
        (self.scopes, self.decisions, self.stream) = (scopes, decisions, stream);
        let slopes = slope.iter().flat_map(Item::as_uniform).map(Value::column);
        self.settle_checks(checks, &slopes.collect::<Vec<_>>());
        self.alarms.truncate(alarms);
        let rejections: Expr = self
            .terms
            .drain(terms..)
            .map(|term| term.log_density.sum())
            .sum();

        let slope = slope.map_err(|error| match error.is_not_known() {
            true => Error::new(ErrorKind::Unsupported, "the course of this system's function depends on the time or the state")
                .note("it may have `if` and `?:` on them, but no `while`, recursion, index or size that depends on them")
                .help("write a `for` loop with an `if` inside"),
            false => error,
        })?;
        if slope.len() != states {
            let message = format!(
                "the system's function returns {} derivatives for {states} states",
                slope.len()
            );
            return Err(Error::new(ErrorKind::Size, message)
                .help("return one for each entry of the initial state"));
        }
        Ok(slope.into_uniform()?.column() + rejections)
    }

    fn control(&mut self, control: &'p Expression) -> Result<f64> {
        let value = self.evaluate(control)?.into_uniform()?.column();
        match known(&value)? {
            &[number] if number > 0.0 && number.is_finite() => Ok(number),
            _ => Err(Error::new(
                ErrorKind::Domain,
                format!("this is {value:?}, but must be positive and finite"),
            )
            .at(control.span)
            .help("the usual tolerances are 1e-6, and the usual limit is 1e6 steps")),
        }
    }
}

fn overrun() -> Error {
    let message = format!(
        "the ODE solver is past its limit of {} steps in one solution",
        System::MAX_TOTAL_STEPS
    );
    Error::new(ErrorKind::Limit, message)
        .help("check the times, loosen the tolerances, or use a stiff solver such as `ode_bdf`")
}

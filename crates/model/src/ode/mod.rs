//! Ordinary differential equations, with forward sensitivities.

mod capture;
mod dormand_prince;
mod effort;
mod integrate;
mod radau;
mod solution;
mod system;

use std::sync::Arc;

use crate::matrix::invalid;
use crate::{Domain, Expr, Halt, Matrix};

use effort::Effort;
use integrate::{Control, Tolerances};

/// Errors this small are far below what a posterior can show, and still cheap.
const DEFAULT_TOLERANCES: Tolerances = Tolerances {
    relative: 1e-8,
    absolute: 1e-10,
};
/// A point that needs more steps than this between two times is hopelessly far from the data.
const DEFAULT_MAX_STEPS: usize = 100_000;

/// The system dy/dt = f(t, y), where f may use any other expressions, parameters included.
///
/// The gradient of a solution is integrated along with it, to the same tolerances. Where the
/// solver fails, the point is rejected. The default method is Dormand and Prince's explicit one of
/// order 5; see [`stiff`](Self::stiff) for the other. The size of the state times the number of
/// states and parameters that f uses may be at most four million.
///
/// ```
/// use drawmill_model::{Expr, Ode};
///
/// let rate = Expr::from(0.5);
/// let decay = Ode::new(1, |_, amount| -&rate * amount);
/// let amounts = decay.solve(10.0, 0.0, [1.0, 2.0]);
/// assert!((amounts.at(0, 1).value().unwrap() - 10.0 / 1f64.exp()).abs() < 1e-7);
/// ```
#[derive(Clone, Debug)]
pub struct Ode {
    time: Expr,
    state: Expr,
    slope: Expr,
    control: Control,
    has_gradient: bool,
    effort: Arc<Effort>,
}

impl Ode {
    /// A solution fails after this many steps in all, whatever [`max_steps`](Self::max_steps) is. They take
    /// about a second for a small system, and a fit needs many thousands of solutions.
    pub const MAX_TOTAL_STEPS: usize = 5_000_000;

    /// The system of `size` equations whose right-hand side `slope` gives from the time and the
    /// state. It is called once.
    pub fn new(size: usize, slope: impl FnOnce(&Expr, &Expr) -> Expr) -> Self {
        let (time, state) = (Expr::variable(1), Expr::variable(size));
        Self::from_slope(&time, &state, &slope(&time, &state))
    }

    /// The system whose right-hand side is `slope`, in terms of a `time` and a `state` that come from
    /// [`Expr::variable`].
    pub fn from_slope(time: &Expr, state: &Expr, slope: &Expr) -> Self {
        let control = Control {
            stiff: false,
            tolerances: DEFAULT_TOLERANCES,
            max_steps: DEFAULT_MAX_STEPS,
        };
        Self {
            time: time.clone(),
            state: state.clone(),
            slope: slope.clone(),
            control,
            has_gradient: true,
            effort: Arc::default(),
        }
    }

    /// Uses the implicit Radau IIA method of order 5, for systems with very different time scales.
    #[must_use]
    pub fn stiff(mut self) -> Self {
        self.control.stiff = true;
        self
    }

    /// Integrates the state alone, which is faster where no gradient will be asked for.
    #[must_use]
    pub fn without_gradient(mut self) -> Self {
        self.has_gradient = false;
        self
    }

    /// Keeps each step's error in each entry y below `absolute + relative * |y|`. The defaults are
    /// 1e-8 relative and 1e-10 absolute.
    #[must_use]
    pub fn tolerances(mut self, relative: f64, absolute: f64) -> Self {
        self.control.tolerances = Tolerances { relative, absolute };
        self
    }

    /// Fails after this many steps from one of the times to the next. The default is 100,000.
    #[must_use]
    pub fn max_steps(mut self, steps: usize) -> Self {
        self.control.max_steps = steps;
        self
    }

    /// Has the model halt with this `cause` if points keep reaching [`MAX_TOTAL_STEPS`](Self::MAX_TOTAL_STEPS),
    /// since each takes long. Otherwise they are only rejected.
    pub fn halt_on_overruns(&self, halt: Halt, cause: String) {
        _ = self.effort.halt.set((halt, cause));
    }

    /// The steps that have been taken on this system, up to the end of its first solution.
    pub fn steps_until_solved(&self) -> usize {
        self.effort.steps()
    }

    /// The state at each of `times`, one column for each, given the `initial` state at the time
    /// `start`. The times must not decrease or come before the start. All three may depend on
    /// parameters.
    pub fn solve(
        &self,
        initial: impl Into<Expr>,
        start: impl Into<Expr>,
        times: impl Into<Expr>,
    ) -> Matrix {
        let initial = initial
            .into()
            .require(Domain::FINITE, "the initial state of an ODE");
        let start = start
            .into()
            .broadcast(1)
            .require(Domain::FINITE, "the initial time of an ODE");
        let times = times.into().require(Domain::FINITE, "a time of an ODE");
        let Tolerances { relative, absolute } = self.control.tolerances;
        let tolerances = [
            (relative, "the relative tolerance of an ODE"),
            (absolute, "the absolute tolerance of an ODE"),
        ]
        .map(|(tolerance, what)| Expr::from(tolerance).require(Domain::POSITIVE, what));

        let mut given = [&self.state, &self.slope, &initial, &start, &times]
            .into_iter()
            .chain(&tolerances);
        if let Some(faulty) = given.find(|given| given.error().is_some()) {
            return faulty.into();
        }
        let size = self.state.len();
        for (what, len) in [
            ("right-hand side", self.slope.len()),
            ("initial state", initial.len()),
        ] {
            if len != size {
                return invalid(format!(
                    "the {what} of an ODE has {len} entries, but its state has {size}"
                ))
                .into();
            }
        }
        if size == 0 || times.is_empty() {
            return Matrix::new(size, times.len(), 0.0);
        }
        Matrix::new(
            size,
            times.len(),
            solution::solution(self, &initial, &start, &times),
        )
    }
}

//! The compiled right-hand side, extended to the sensitivities.
//!
//! An extended state is the state y and then one column s for each direction in which the inputs
//! can change. With J = ∂f/∂y, each follows ds/dt = J s, plus ∂f/∂θ if its direction is a parameter θ.
//! Those directions come first.

use std::sync::Arc;

use super::capture::Closure;
use crate::{Executor, Expr, ExprError, Program, gradient};

/// The most derivatives of a right-hand side. They are dense, and are all computed at each step.
const MAX_DERIVATIVES: usize = 4_000_000;

/// From the time, the state and the parameters to f, and then perhaps each of its entries' gradients
/// in the state and the parameters.
pub(super) struct Equations {
    program: Arc<Program>,
    pub size: usize,
    pub parameters: usize,
}

impl Equations {
    pub fn compile(
        time: &Expr,
        state: &Expr,
        slope: &Closure,
        with_derivatives: bool,
    ) -> Result<Self, ExprError> {
        let inputs = [&[time.clone(), state.clone()][..], &slope.stand_ins].concat();
        let (size, parameters) = (
            state.len(),
            slope.stand_ins.iter().map(Expr::len).sum::<usize>(),
        );
        let mut outputs = vec![slope.body.clone()];
        if with_derivatives {
            if size.saturating_mul(size + parameters) > MAX_DERIVATIVES {
                return Err(ExprError::Other(format!(
                    "an ODE of {size} states and {parameters} parameters is past the limit of {MAX_DERIVATIVES} derivatives"
                )));
            }
            outputs.extend((0..size).flat_map(|row| gradient(&slope.body.at(row), &inputs[1..])));
        }
        Ok(Self {
            program: Arc::new(Program::compile(&inputs, &outputs)?),
            size,
            parameters,
        })
    }
}

/// The equations on one thread, at given values of the parameters.
pub(super) struct System {
    executor: Executor,
    input: Vec<f64>,
    size: usize,
}

impl System {
    pub fn new(equations: &Equations) -> Self {
        let Equations {
            program,
            size,
            parameters,
        } = equations;
        Self {
            executor: Executor::new(program.clone()),
            input: vec![0.0; 1 + size + parameters],
            size: *size,
        }
    }

    /// The number of equations, without the sensitivities.
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn set_parameters(&mut self, values: &[f64]) {
        self.input[1 + self.size..].copy_from_slice(values);
    }

    /// Writes the rate of change of a state, which may be extended, and returns the rows of J.
    pub fn slope(
        &mut self,
        time: f64,
        state: &[f64],
        slope: &mut [f64],
    ) -> impl Iterator<Item = &[f64]> {
        let (size, row_len) = (self.size, self.input.len() - 1);
        self.input[0] = time;
        self.input[1..=size].copy_from_slice(&state[..size]);
        let (rates, derivatives) = self.executor.run(&self.input).split_at(size);
        slope[..size].copy_from_slice(rates);
        let (columns, targets) = (&state[size..], &mut slope[size..]);
        // Most systems are small, and with their size known the loops unroll.
        match size {
            1 => propagate(1, row_len, derivatives, columns, targets),
            2 => propagate(2, row_len, derivatives, columns, targets),
            3 => propagate(3, row_len, derivatives, columns, targets),
            4 => propagate(4, row_len, derivatives, columns, targets),
            _ => propagate(size, row_len, derivatives, columns, targets),
        }
        (0..size).map(move |row| &derivatives[row * row_len..][..size])
    }
}

/// Writes the rate of change of each of the `sensitivities`, from the rows of `derivatives`.
#[inline(always)]
fn propagate(
    size: usize,
    row_len: usize,
    derivatives: &[f64],
    sensitivities: &[f64],
    rates: &mut [f64],
) {
    let columns = sensitivities
        .chunks_exact(size)
        .zip(rates.chunks_exact_mut(size));
    for (direction, (sensitivity, rates)) in columns.enumerate() {
        for (row, rate) in rates.iter_mut().enumerate() {
            let (jacobian, forcing) = derivatives[row * row_len..][..row_len].split_at(size);
            let mut total = forcing.get(direction).copied().unwrap_or(0.0);
            for (&change, derivative) in sensitivity.iter().zip(jacobian) {
                // A state that does not change may sit where f has no slope, as at the root of 0.
                total += if change == 0.0 {
                    0.0
                } else {
                    change * derivative
                };
            }
            *rate = total;
        }
    }
}

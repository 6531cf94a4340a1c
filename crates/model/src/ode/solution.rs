//! An ODE's solution as a node of the graph.

use std::sync::Arc;

use super::Ode;
use super::capture::Closure;
use super::effort::Effort;
use super::integrate::{Control, Integrator};
use super::system::{Equations, System};
use crate::matrix::invalid;
use crate::{Expr, Matrix, Operation, Scratch};

/// The states at `times`, end to end. The arguments hold no errors and are not empty.
pub(super) fn solution(ode: &Ode, initial: &Expr, start: &Expr, times: &Expr) -> Expr {
    let slope = Closure::new(&ode.slope, [&ode.time, &ode.state]);
    let parameters = Expr::concat(slope.captured.iter().cloned());
    let free_states: Vec<usize> = (0..initial.len())
        .filter(|&row| ode.has_gradient && !initial.at(row).is_constant())
        .collect();
    let free_start = ode.has_gradient && !start.is_constant();
    let free_parameters = parameters.len() * usize::from(ode.has_gradient);
    let free = Expr::concat([
        parameters.slice(0..free_parameters),
        initial.gather(&free_states),
        start.slice(0..usize::from(free_start)),
    ]);

    let equations = match Equations::compile(
        &ode.time,
        &ode.state,
        &slope,
        ode.control.stiff || !free.is_empty(),
    ) {
        Ok(equations) => equations,
        Err(error) => return Expr::invalid(error),
    };
    let len = initial.len() * times.len();
    let blocks = 1 + free.len() + usize::from(!times.is_constant());
    let integral = Integral {
        equations,
        control: ode.control,
        effort: ode.effort.clone(),
        free_parameters,
        free_states,
        free_start,
    };
    let integral = Expr::apply(
        integral,
        &[parameters, initial.clone(), start.clone(), times.clone()],
        len.saturating_mul(blocks),
    );
    if !ode.has_gradient {
        return integral.slice(0..len);
    }
    Expr::apply(States, &[integral, free, times.clone()], len)
}

/// From the parameters, the initial state, the start and the times, to blocks of one shape: the
/// states, their sensitivity in each free direction, and their slopes if there is room for them.
struct Integral {
    equations: Equations,
    control: Control,
    effort: Arc<Effort>,
    /// How many of the parameters have a sensitivity: all, or none.
    free_parameters: usize,
    /// The entries of the initial state that depend on parameters.
    free_states: Vec<usize>,
    free_start: bool,
}

impl Integral {
    fn extended_len(&self) -> usize {
        let directions =
            self.free_parameters + self.free_states.len() + usize::from(self.free_start);
        self.equations.size * (1 + directions)
    }

    fn initialize(&self, integrator: &mut Integrator, initial: &[f64], start: f64) {
        let (state, sensitivities) = integrator.state.split_at_mut(initial.len());
        state.copy_from_slice(initial);
        sensitivities.fill(0.0);
        let mut columns = sensitivities
            .chunks_exact_mut(initial.len())
            .skip(self.free_parameters);
        for (&row, column) in self.free_states.iter().zip(&mut columns) {
            column[row] = 1.0;
        }
        // To start later is to start from a little way back along the solution.
        if let Some(column) = columns.next() {
            let _ = integrator.system.slope(start, initial, column);
            column.iter_mut().for_each(|entry| *entry = -*entry);
        }
    }
}

impl Operation for Integral {
    fn name(&self) -> &str {
        "the ODE solver failed"
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        scratch: &mut Scratch,
    ) -> Result<(), &'static str> {
        let (parameters, initial, start, times) = (inputs[0], inputs[1], inputs[2][0], inputs[3]);
        let integrator = scratch.get_or_insert_with(|| {
            Integrator::new(
                System::new(&self.equations),
                self.extended_len(),
                self.control,
            )
        });
        integrator.system.set_parameters(parameters);
        self.initialize(integrator, initial, start);

        let size = initial.len();
        let (blocks, slopes) = output.split_at_mut(self.extended_len() * times.len());
        let outcome = integrator.run(start, times, self.effort.allowance(), |index, state| {
            for (block, column) in state.chunks_exact(size).enumerate() {
                blocks[(block * times.len() + index) * size..][..size].copy_from_slice(column);
            }
        });
        self.effort.record(integrator.steps, outcome.is_ok());
        outcome?;
        for ((slope, state), &time) in slopes
            .chunks_exact_mut(size)
            .zip(blocks.chunks_exact(size))
            .zip(times)
        {
            let _ = integrator.system.slope(time, state, slope);
        }
        Ok(())
    }

    fn pull_back(&self, inputs: &[Expr], _: &Expr, _: &Expr) -> Vec<Expr> {
        vec![invalid("the solution of an ODE has no second derivative".into()); inputs.len()]
    }
}

/// The first block of an [`Integral`], whose other blocks are its derivatives in the other inputs:
/// the free directions and the times.
struct States;

impl Operation for States {
    fn name(&self) -> &str {
        "ODE solution"
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        _: &mut Scratch,
    ) -> Result<(), &'static str> {
        output.copy_from_slice(&inputs[0][..output.len()]);
        Ok(())
    }

    fn pull_back(&self, inputs: &[Expr], _: &Expr, adjoint: &Expr) -> Vec<Expr> {
        let (integral, directions, times, len) =
            (&inputs[0], inputs[1].len(), &inputs[2], adjoint.len());
        let end = len * (1 + directions);
        let sensitivities = Matrix::new(len, directions, integral.slice(len..end));
        let of_times = match times.is_constant() {
            true => 0.0.into(),
            false => Matrix::new(
                len / times.len(),
                times.len(),
                adjoint.weight(integral.slice(end..end + len)),
            )
            .column_sums(),
        };
        vec![
            0.0.into(),
            sensitivities
                .transpose_times(&adjoint.into())
                .into_entries(),
            of_times,
        ]
    }
}

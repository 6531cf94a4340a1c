//! The generated quantities as a compiled program.
//!
//! The block is recorded once, as the model is, with the draw and the generator's state as its unknowns. The program
//! only tells that a draw has failed. The interpreter then runs that draw again to say why.

use std::sync::{Arc, Mutex, PoisonError};

use drawmill_model::{Executor, Expr, Generator, Program, optimize};

use super::generate::Generated;
use super::prepare::declarations;
use super::{attempt, limits};
use crate::functions::{STATE_LEN, Stream, generator_in, state_of};

/// From a state and the inputs to the sum of all checks, the next state and the quantities.
pub struct Trace {
    program: Arc<Program>,
    /// The place in a draw of each entry of the inputs.
    places: Vec<usize>,
    /// Executors that no thread is using, each with room for its input.
    idle: Mutex<Vec<(Executor, Vec<f64>)>>,
}

impl Trace {
    /// `None` if the block is best interpreted.
    pub(super) fn new(block: &Generated) -> Option<Self> {
        let (unit, statements) = (&block.unit, &block.unit.tree.generated_quantities[..]);
        if !block.settings.traces || unit.can_print {
            return None;
        }
        let state = Expr::variable(STATE_LEN);
        let (mut inputs, mut places) = (vec![state.clone()], Vec::new());
        let stream = Stream::Traced {
            state,
            mask: 1.0.into(),
        };
        let start = block.evaluator(stream, &mut |own| {
            let input = Expr::variable(own.len());
            places.extend_from_slice(own);
            inputs.push(input.clone());
            input
        });
        let mut start = start.ok()?;
        start.settings.max_operations = limits::MAX_TRACED_OPERATIONS;
        let mut end = attempt::lower(unit, &start, &block.halt, None).ok()?;
        end.settle_all_checks();

        let Some(Stream::Traced { state, .. }) = &end.stream else {
            return None;
        };
        let checks = Expr::concat(end.terms.iter().map(|term| term.log_density.clone()));
        let quantities = declarations(statements)
            .flat_map(|declaration| end.global(declaration.slot).leaves())
            .zip(&block.orders)
            .map(|(value, order)| value.column().gather(order));
        let output = Expr::concat([checks.sum(), state.clone()].into_iter().chain(quantities));
        drop(end);
        Some(Self {
            program: Arc::new(Program::compile(&inputs, &[optimize(&output)]).ok()?),
            places,
            idle: Mutex::default(),
        })
    }

    /// Fills `output` and advances `generator`, or else says that the draw may have failed and changes neither.
    pub fn run(&self, draw: &[f64], generator: &mut Generator, output: &mut [f64]) -> bool {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let (mut executor, mut input) =
            spare.unwrap_or_else(|| (Executor::new(self.program.clone()), Vec::new()));
        input.clear();
        input.extend(state_of(generator));
        input.extend(self.places.iter().map(|&place| draw[place]));

        let (head, quantities) = executor.run(&input).split_at(1 + STATE_LEN);
        let advanced = generator_in(&head[1..]).filter(|_| head[0] == 0.0);
        let has_succeeded = advanced.is_some();
        if let Some(advanced) = advanced {
            *generator = advanced;
            output.copy_from_slice(quantities);
        }
        idle().push((executor, input));
        has_succeeded
    }
}

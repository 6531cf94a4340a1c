//! Expressions compiled for many evaluations.

use std::sync::Arc;

use crate::graph::Listing;
use crate::{Expr, ExprError, evaluate};

/// Instructions that compute outputs from inputs. Threads share one, each with an [`Executor`].
pub struct Program {
    inputs: Vec<Expr>,
    outputs: Vec<Expr>,
}

impl Program {
    /// Compiles `outputs` as functions of `inputs`, which come from [`Expr::variable`].
    ///
    /// # Errors
    ///
    /// An output holds an error, or depends on another variable.
    pub fn compile(inputs: &[Expr], outputs: &[Expr]) -> Result<Self, ExprError> {
        let mut listing = Listing::default();
        for output in outputs {
            listing.add(output);
        }
        listing.check()?;
        Ok(Self {
            inputs: inputs.to_vec(),
            outputs: outputs.to_vec(),
        })
    }
}

/// The memory that one thread needs to run a [`Program`].
#[derive(Clone)]
pub struct Executor {
    program: Arc<Program>,
    output: Vec<f64>,
}

impl Executor {
    /// Allocates all that `program` needs.
    pub fn new(program: Arc<Program>) -> Self {
        Self {
            program,
            output: Vec::new(),
        }
    }

    /// The outputs end to end, from the inputs end to end.
    pub fn run(&mut self, mut input: &[f64]) -> &[f64] {
        let inputs = self.program.inputs.iter();
        let bindings: Vec<_> = inputs
            .map(|variable| (variable, input.split_off(..variable.len()).unwrap()))
            .collect();
        self.output = evaluate(&self.program.outputs, &bindings).unwrap().concat();
        &self.output
    }
}

//! Expressions compiled for many evaluations.
//!
//! Compiling has three steps: `task` lists the work and fuses neighbours, `schedule` groups the
//! operations on columns of one length into blocks, and `emit` gives every value an address. The
//! executor then takes each block's rows a tile at a time through all of its instructions, so that
//! the value and the gradient are computed while the rows sit in the first-level cache.
//!
//! A block with much work is `divided` into `parts`, which a `crew` of threads and the processes of
//! a `cluster` share among them.

pub mod cluster;
mod crew;
mod divided;
mod emit;
mod executor;
mod instruction;
mod memory;
mod parts;
mod schedule;
mod task;
mod tile;

pub use executor::Executor;

use crate::expr::{Expr, ExprError, Kind};
use crate::graph::Listing;
use instruction::Step;
use memory::Memory;

/// Instructions that compute outputs from inputs. Threads share one, each with an [`Executor`].
pub struct Program {
    steps: Vec<Step>,
    memory: Memory,
    input_len: usize,
    output: std::ops::Range<usize>,
    /// How many steps keep scratch memory of their own.
    scratches: usize,
    cost: usize,
}

impl Program {
    /// Compiles `outputs` as functions of `inputs`, which come from [`Expr::variable`].
    ///
    /// # Errors
    ///
    /// An output holds an error or depends on another variable, or the values do not fit 32 GB.
    pub fn compile(inputs: &[Expr], outputs: &[Expr]) -> Result<Self, ExprError> {
        if !inputs
            .iter()
            .all(|input| input.is_empty() || matches!(input.kind(), Some(Kind::Variable(_))))
        {
            return Err(ExprError::Other(
                "an input of a program is not a variable".into(),
            ));
        }
        let mut listing = Listing::default();
        let inputs: Vec<usize> = inputs.iter().map(|input| listing.add(input)).collect();
        let outputs: Vec<usize> = outputs.iter().map(|output| listing.add(output)).collect();
        let tasks = task::list(&listing, &inputs, &outputs)?;
        let order = schedule::order(&tasks);
        emit::program(&tasks, &order, &inputs)
    }

    /// Roughly how many scalar operations one run takes. It depends on the graph alone, so choices
    /// that rest on it are the same on every machine.
    pub fn cost(&self) -> usize {
        self.cost
    }

    /// The most threads that can work on one run. It too depends on the graph alone.
    pub fn parts(&self) -> usize {
        let parts = |step: &Step| match step {
            Step::Divided { block, .. } => block.parts.len(),
            _ => 1,
        };
        self.steps.iter().map(parts).fold(1, usize::max)
    }
}

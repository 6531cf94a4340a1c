//! The limits that turn an endless program into an error.

use super::Evaluator;
use super::item::Item;
use crate::error::{Error, ErrorKind, Result};
use crate::value::Value;

/// The most steps in one run of a block: some tens of seconds. A statement is a step, and so is an operation on
/// [`ENTRIES_PER_STEP`] entries.
pub const MAX_STEPS: usize = 1_000_000_000;
const ENTRIES_PER_STEP: usize = 4;
/// The most operations on parameters that may be recorded: a recurrence of 20 for each of a million rows.
const MAX_OPERATIONS: usize = 20_000_000;
/// The deepest nesting of calls, statements and operators together: some 3,000 calls of a short function.
const MAX_NESTING: usize = 20_000;
/// The nesting that any thread's stack can take, with one more function at the parser's limit on top.
const SHALLOW_NESTING: usize = 200;
/// Room for [`MAX_NESTING`] in an unoptimised build. Only the part that is used takes memory.
const DEEP_STACK_BYTES: usize = 256 << 20;

/// What a run has used so far.
#[derive(Default)]
pub struct Budget {
    steps: usize,
    operations: usize,
    pub nesting: usize,
    has_deep_stack: bool,
}

impl Evaluator<'_> {
    /// Counts one step, and the work on `entries` entries.
    #[inline]
    pub(super) fn spend(&mut self, entries: usize) -> Result<()> {
        self.budget.steps += 1 + entries / ENTRIES_PER_STEP;
        if self.budget.steps <= self.settings.max_steps {
            return Ok(());
        }
        let message = format!(
            "the program is still running after {} steps",
            self.settings.max_steps
        );
        Err(Error::new(ErrorKind::Limit, message).help("check that each loop ends"))
    }

    /// Counts the work of an operation that gave `item`.
    #[inline]
    pub(super) fn account(&mut self, item: Item) -> Result<Item> {
        match &item {
            Item::Uniform(value @ (Value::Int(_) | Value::Real(_))) => {
                self.record(usize::from(!value.is_known()))?
            }
            Item::Uniform(value) => self
                .spend(value.len())
                .and_then(|()| self.record(usize::from(!value.is_known())))?,
            Item::Varying(varying) => self.spend(varying.entries.len() * self.scope().count)?,
        }
        Ok(item)
    }

    /// Counts `operations` that stay in the graph.
    #[inline]
    pub(super) fn record(&mut self, operations: usize) -> Result<()> {
        self.budget.operations += operations;
        if self.budget.operations <= MAX_OPERATIONS {
            return Ok(());
        }
        let message =
            format!("the model takes more than {MAX_OPERATIONS} separate operations on parameters");
        Err(Error::new(ErrorKind::Limit, message).help(
            "a loop whose iterations do not depend on each other counts once, however long it is",
        ))
    }

    /// Runs something that may recurse, on a stack that is deep enough.
    #[inline]
    pub(super) fn deeper<T: Send>(
        &mut self,
        run: impl FnOnce(&mut Self) -> Result<T> + Send,
    ) -> Result<T> {
        self.budget.nesting += 1;
        let result = match self.budget.nesting {
            MAX_NESTING.. => Err(too_deep()),
            SHALLOW_NESTING.. if !self.budget.has_deep_stack => self.on_deep_stack(run),
            _ => run(self),
        };
        self.budget.nesting -= 1;
        result
    }

    #[cold]
    fn on_deep_stack<T: Send>(
        &mut self,
        run: impl FnOnce(&mut Self) -> Result<T> + Send,
    ) -> Result<T> {
        self.budget.has_deep_stack = true;
        let result = std::thread::scope(|scope| {
            let builder = std::thread::Builder::new().stack_size(DEEP_STACK_BYTES);
            let thread = builder
                .spawn_scoped(scope, || run(self))
                .map_err(|_| too_deep())?;
            thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        self.budget.has_deep_stack = false;
        result
    }
}

fn too_deep() -> Error {
    Error::new(ErrorKind::Limit, "function calls are nested too deeply")
        .note(format!(
            "calls, statements and operators may nest {MAX_NESTING} levels in all"
        ))
        .help("check that the recursion ends, or write it as a loop")
}

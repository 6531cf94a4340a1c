//! The limits that turn an endless program into an error.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Evaluator;
use super::item::Item;
use crate::check::tree::{Constraint, SizedType, Structure};
use crate::error::{Error, ErrorKind, Result};
use crate::value::{Shape, Value};

/// The most steps in one run of a block: five to ten seconds. A statement or an operator is a step, and so is
/// arithmetic on [`ENTRIES_PER_STEP`] entries.
pub const MAX_STEPS: usize = 250_000_000 / crate::LIMIT_DIVISOR;
/// The most steps in what is interpreted at each evaluation: under a second.
pub const MAX_STEPS_AT_A_POINT: usize = 15_000_000 / crate::LIMIT_DIVISOR;
const ENTRIES_PER_STEP: usize = 16;
/// What it takes to call a function at all, in entries of arithmetic.
pub const CALL_COST: usize = 64;
/// What a function such as `exp` or `lgamma` takes for one entry, in entries of arithmetic.
pub const FUNCTION_COST: usize = 8;
/// Calls this deep come from recursion. They count for more, so that one that multiplies is soon refused.
const DEEP_CALLS: usize = 16;
const DEEP_CALL_COST: usize = 800;
/// Dense kernels do this many multiplications in the time of other arithmetic on one entry.
const PRODUCTS_PER_ENTRY: usize = 64;
/// What it takes to start a thread, in entries of arithmetic.
const THREAD_COST: usize = 40_000;
/// The most turns of one `while` loop, which tells an endless one sooner than the steps do.
const MAX_TURNS: usize = 20_000_000;
/// A `for` loop's pace is measured over this fraction of the steps, and may not lead to this multiple of them.
const RUNAWAY_FRACTION: usize = 20;
const RUNAWAY_MULTIPLE: usize = 4;
/// A pace tells nothing of later turns if it is under this percentage of the one before, as in a sieve.
const STEADY_PERCENT: usize = 90;
/// The most columns of a covariance or correlation parameter, which then has half a million free coordinates.
const MAX_COVARIANCE_SIZE: usize = 1000;
/// Each statement that must be interpreted at each evaluation makes preparation start again.
pub const MAX_INTERPRETED_STATEMENTS: usize = 500;
/// The most operations on parameters that may be recorded, which take about 1 GB.
pub const MAX_OPERATIONS: usize = 8_000_000;
/// Generated quantities with more would take seconds to compile, so their largest statements are interpreted.
pub const MAX_TRACED_OPERATIONS: usize = 1_000_000;
/// The most entries in all variables but the data together: 1 GiB.
const MAX_HELD_ENTRIES: usize = 1 << 27;
/// Those are counted whenever so many more have been declared, which then costs more than the count.
const RECOUNT_ENTRIES: usize = 1 << 20;
/// The most entries in one draw. The usual 4000 draws of that size take 500 GB.
const MAX_DRAW_ENTRIES: usize = 1 << 24;
/// The deepest nesting of calls, statements and operators together: some 3,000 calls of a short function.
const MAX_NESTING: usize = 20_000;
/// The nesting that any thread's stack can take, with one more function at the parser's limit on top.
const SHALLOW_NESTING: usize = 200;
/// Room for [`MAX_NESTING`] in an unoptimised build. Only the part that is used takes memory.
const DEEP_STACK_BYTES: usize = 256 << 20;

/// The steps of the run and the turns of a loop when its pace was last measured, and that pace.
pub struct Pace {
    steps: usize,
    done: usize,
    per_turn: Option<usize>,
}

/// What a run has used so far.
#[derive(Clone, Default)]
pub struct Budget {
    steps: usize,
    operations: usize,
    /// The entries that were declared since all variables were last counted.
    uncounted_entries: usize,
    draw_entries: usize,
    pub nesting: usize,
    has_deep_stack: bool,
}

impl Budget {
    /// Enters an operator or a call. The next statement answers for the step.
    #[inline]
    pub fn descend(&mut self) {
        self.steps += 1;
        self.nesting += 1;
    }

    /// What still counts once the graph is thrown away.
    pub fn for_next_attempt(&self) -> Self {
        Self {
            steps: self.steps,
            draw_entries: self.draw_entries,
            ..Self::default()
        }
    }
}

/// The work of a matrix product or a factorisation with these three sizes, in entries of arithmetic.
pub fn product_cost(rows: usize, inner: usize, columns: usize) -> usize {
    rows.saturating_mul(inner).saturating_mul(columns) / PRODUCTS_PER_ENTRY
}

/// The work of a call to the program's own function inside so many others, in entries of arithmetic.
#[inline]
pub fn call_cost(depth: usize) -> usize {
    if depth < DEEP_CALLS {
        CALL_COST
    } else {
        DEEP_CALL_COST
    }
}

/// Fails if a parameter's constraint would take minutes of algebra for each transition.
pub fn allow_parameter(ty: &SizedType, shape: &Shape) -> Result<()> {
    use Structure::{CholeskyFactorCorr, CholeskyFactorCov, CorrMatrix, CovMatrix};
    match (&ty.constraint, shape.sizes.last()) {
        (
            Constraint::Structure(CovMatrix | CorrMatrix | CholeskyFactorCov | CholeskyFactorCorr),
            Some(&size),
        ) if size > MAX_COVARIANCE_SIZE => {
            let message = format!(
                "this parameter has {size} columns, which is past the limit of {MAX_COVARIANCE_SIZE} for a covariance or a correlation"
            );
            Err(Error::new(ErrorKind::Limit, message)
                .help("its size should be the number of variables, and not of observations"))
        }
        _ => Ok(()),
    }
}

/// Fails if a `while` loop may not take its turn of this number.
#[inline]
pub fn allow_turn(turn: usize) -> Result<()> {
    if turn < MAX_TURNS {
        return Ok(());
    }
    let message = format!("this loop is past its limit of {MAX_TURNS} turns");
    Err(Error::new(ErrorKind::Limit, message).help("check that it ends, or write a `for` loop"))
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
            "this takes the program past its limit of {} steps",
            self.settings.max_steps
        );
        Err(Error::new(ErrorKind::Limit, message).help("check the sizes, and that each loop ends"))
    }

    /// The pace of a loop that begins now.
    pub(super) fn pace(&self) -> Pace {
        Pace {
            steps: self.budget.steps,
            done: 0,
            per_turn: None,
        }
    }

    /// Whether a loop that has `done` some of its `turns` keeps a pace that leads far past the limit.
    #[inline]
    pub(super) fn is_runaway(&self, pace: &mut Pace, done: usize, turns: usize) -> bool {
        let (used, limit) = (self.budget.steps - pace.steps, self.settings.max_steps);
        if used <= limit / RUNAWAY_FRACTION {
            return false;
        }
        let per_turn = used / (done - pace.done).max(1);
        (pace.steps, pace.done) = (self.budget.steps, done);
        let before = pace.per_turn.replace(per_turn);
        before.is_some_and(|before| 100 * per_turn >= STEADY_PERCENT * before)
            && per_turn.saturating_mul(turns) / RUNAWAY_MULTIPLE > limit
    }

    #[cold]
    pub(super) fn runaway(&self, turns: usize) -> Error {
        let message = format!(
            "the {turns} turns of this loop would take the program far past its limit of {} steps",
            self.settings.max_steps
        );
        Error::new(ErrorKind::Limit, message)
            .help("check its bounds, and those of any loop inside it")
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
            Item::Varying(_) => {
                self.spend(item.len() * (CALL_COST + self.scope().count))?;
                self.record(item.entries().filter(|entry| !entry.is_constant()).count())?;
            }
        }
        Ok(item)
    }

    /// The most entries that one of `items` has over all lanes.
    pub(super) fn entries_in(&self, items: &[Item]) -> usize {
        let entries = |item: &Item| match item {
            Item::Uniform(value) => value.len(),
            Item::Varying(_) => item.len() * self.scope().count,
        };
        items.iter().map(entries).max().unwrap_or(0)
    }

    /// Counts a variable of so many `entries`, which has just been declared.
    pub(super) fn hold(&mut self, entries: usize) -> Result<()> {
        self.budget.uncounted_entries += entries;
        if self.budget.uncounted_entries < RECOUNT_ENTRIES {
            return Ok(());
        }
        self.budget.uncounted_entries = 0;
        // The data take the first slots, and an argument shares its entries with the caller.
        let (data, mut seen) = (self.unit.tree.data.len(), FxHashSet::default());
        let mut held = 0;
        for (address, variable) in self.variables.iter().enumerate() {
            let entries = match &variable.item {
                Item::Uniform(Value::Container(own)) if !seen.insert(Arc::as_ptr(own)) => 0,
                Item::Uniform(value) => value.total_len(),
                item => item.len() * self.scopes.get(variable.owner).map_or(1, |own| own.count),
            };
            held += if address < data { 0 } else { entries };
        }
        if held <= MAX_HELD_ENTRIES {
            return Ok(());
        }
        let message = format!(
            "with this variable the program holds {held} entries, which is past the limit of {MAX_HELD_ENTRIES}"
        );
        Err(Error::new(ErrorKind::Limit, message).help("check the sizes"))
    }

    /// Counts so many more `entries` in each draw.
    pub(super) fn report_entries(&mut self, entries: usize) -> Result<()> {
        self.budget.draw_entries += entries;
        if self.budget.draw_entries <= MAX_DRAW_ENTRIES {
            return Ok(());
        }
        let message = format!(
            "with this variable a draw has {} entries, which is past the limit of {MAX_DRAW_ENTRIES}",
            self.budget.draw_entries
        );
        Err(Error::new(ErrorKind::Limit, message)
            .help("check the sizes, and declare what need not be reported inside braces"))
    }

    /// Counts `operations` that stay in the graph.
    #[inline]
    pub(super) fn record(&mut self, operations: usize) -> Result<()> {
        self.budget.operations += operations;
        let limit = self.settings.max_operations;
        if self.budget.operations <= limit {
            return Ok(());
        }
        let message =
            format!("the model takes more than {limit} separate operations on parameters");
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
        self.spend(THREAD_COST)?;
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

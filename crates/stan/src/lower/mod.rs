//! The evaluator, which runs a checked program as far as the data allow and records the rest.
//!
//! Integers are known, and reals are [`Expr`]s, which fold when they are constant. So one evaluator runs the
//! transformed data, and builds the graphs of the model and of the generated quantities (`trace`).
//!
//! A loop runs once for all its iterations where it can, each iteration being one *lane* of every column (`lanes`,
//! `dependence`, `classes`). In a recurrence, whatever stands outside the chain still does (`lookahead`). A condition
//! on data splits the lanes, and one on parameters runs both sides under a *mask* (`branch`). A statement whose very
//! course depends on parameters runs anew at each evaluation (`dynamic`).

mod attempt;
mod branch;
mod builtin;
mod call;
mod checks;
mod choice;
mod claims;
mod classes;
mod constraint;
mod data;
mod declare;
mod deferred;
mod dependence;
mod distribution;
mod dynamic;
mod effects;
mod expression;
mod generate;
mod implicit;
mod item;
mod lanes;
mod limits;
mod lookahead;
mod loops;
mod new_data;
mod numbers;
mod observe;
mod ode;
mod operators;
mod outputs;
mod prepare;
mod prior_densities;
mod privacy;
mod read;
mod replay;
mod report;
mod roles;
mod scope;
mod selection;
mod statement;
mod store;
mod summaries;
mod term;
#[cfg(test)]
mod tests;
mod trace;
mod truncated_by_hand;
mod truncation;
mod usage;
mod walk;
mod warnings;
mod write;

use std::sync::Arc;

use drawmill_model::{Expr, PriorMarks, Term};
use rustc_hash::{FxHashMap, FxHashSet};

pub use new_data::NewData;
pub use prepare::{Prepared, prepare};

use crate::check::tree::{Program, Report, Slot, Statement, StatementKind};
use crate::functions::Stream;
use crate::source::{Source, Span};
use crate::value::Value;

use call::ActiveCall;
use checks::Check;
use dynamic::Decisions;
use effects::LoopPlan;
use item::Item;
use limits::Budget;
use lookahead::Lookahead;
use observe::Observer;
use privacy::Privacy;
use roles::Roles;
use scope::Scope;
use summaries::Summaries;

/// A checked program, with what every run of it needs.
pub struct Unit {
    pub source: Source,
    tree: Program,
    plans: FxHashMap<Span, LoopPlan>,
    roles: Roles,
    /// Whether the model or a function holds a `fatal_error`.
    can_stop: bool,
    /// Whether the generated quantities or a function hold a `print`, which must run once on each draw.
    can_print: bool,
}

impl Unit {
    pub fn declares_data(&self, name: &str) -> bool {
        let Self { tree, .. } = self;
        prepare::declarations(&tree.data).any(|it| *tree.variables[it.slot].name == *name)
    }

    pub fn new(source: Source, mut tree: Program) -> Self {
        // A size that depends on parameters defers the braces around it, so the model block gets its own.
        if let (Some(first), Some(last)) = (tree.model.first(), tree.model.last()) {
            let span = first.span.to(last.span);
            let kind = StatementKind::Block(std::mem::take(&mut tree.model));
            tree.model.push(Statement { kind, span });
        }
        let bodies = || tree.functions.iter().map(|function| &function.body);
        let model = tree.transformed_parameters.iter().chain(&tree.model);
        Self {
            can_stop: report::holds(bodies().chain(model), Report::FatalError),
            can_print: report::holds(bodies().chain(&tree.generated_quantities), Report::Print),
            plans: effects::plan_loops(&tree),
            roles: Roles::new(&source, &tree),
            source,
            tree,
        }
    }
}

/// How a program is run.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Whether loops may run as lanes. Tests turn it off to compare.
    pub lanes: bool,
    /// Whether the generated quantities may be compiled. Tests turn it off to compare.
    pub traces: bool,
    pub max_steps: usize,
    pub max_operations: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            lanes: true,
            traces: true,
            max_steps: limits::MAX_STEPS,
            max_operations: limits::MAX_OPERATIONS,
        }
    }
}

#[derive(Clone)]
struct Variable {
    item: Item,
    /// The depth of the scope in which it was declared, whose lanes it has.
    owner: usize,
    /// Present while it stands in for a variable from outside that scope's loop.
    privacy: Option<Box<Privacy>>,
}

impl Default for Variable {
    fn default() -> Self {
        Self {
            item: Item::Uniform(Value::Int(0)),
            owner: 0,
            privacy: None,
        }
    }
}

/// The state of one run.
struct Evaluator<'p> {
    unit: &'p Unit,
    settings: Settings,
    budget: Budget,
    /// The program's frame, and then one for each active call. A variable's address is its place here.
    variables: Vec<Variable>,
    /// The address of the running frame's first slot.
    base: usize,
    calls: Vec<ActiveCall>,
    scopes: Vec<Scope>,

    terms: Vec<Term>,
    /// The sum of so many terms and of all that came before them, for `target()`.
    target: (usize, Expr),
    /// The `reject` that is on its way to becoming a term.
    rejection: Option<Span>,
    /// Present in the run that parts the likelihood by observation.
    observer: Option<Box<Observer>>,
    /// Present in the run that parts the prior by density.
    prior_marks: Option<Box<PriorMarks>>,
    /// Present in a run for new data, and in the run on the original data that precedes it.
    summaries: Option<Summaries>,
    checks: Vec<Check>,
    /// Each is zero unless a `fatal_error` may be reached.
    alarms: Vec<Expr>,

    labels: FxHashMap<Span, Arc<str>>,
    stream: Option<Stream>,
    /// The lines that `print` has written, if they are kept for later and not sent at once.
    printed: Option<String>,
    /// Present while a graph is being recorded, whose operations may end the run later.
    halt: Option<drawmill_model::Halt>,
    decisions: Decisions,

    /// The innermost long loop that is running one iteration at a time.
    lookahead: Option<Box<Lookahead<'p>>>,
    /// The innermost loop that is running as lanes.
    enclosing_loop: Span,
    /// Loops that could not run as lanes, each with the loop that then enclosed it.
    failed_attempts: FxHashSet<(Span, Span)>,
    /// The depth of the loop that the error now on its way out belongs to.
    blamed: Option<usize>,
    /// If that error is of sizes that differ, some lanes of the innermost loop, each with its size.
    uneven_sizes: Vec<(usize, usize)>,
}

impl<'p> Evaluator<'p> {
    fn new(unit: &'p Unit, settings: Settings) -> Self {
        Self {
            unit,
            settings,
            budget: Budget::default(),
            variables: vec![Variable::default(); unit.tree.variables.len()],
            base: 0,
            calls: Vec::new(),
            scopes: vec![Scope::root()],
            terms: Vec::new(),
            target: Default::default(),
            rejection: None,
            observer: None,
            prior_marks: None,
            summaries: None,
            labels: FxHashMap::default(),
            checks: Vec::new(),
            alarms: Vec::new(),
            stream: None,
            printed: None,
            halt: None,
            decisions: Decisions::Free,
            enclosing_loop: Span::default(),
            failed_attempts: FxHashSet::default(),
            blamed: None,
            uneven_sizes: Vec::new(),
            lookahead: None,
        }
    }

    /// Whether this is the one run that records the generated quantities.
    #[inline]
    fn is_tracing(&self) -> bool {
        matches!(self.stream, Some(Stream::Traced { .. }))
    }

    /// Starts the life of the variable at `address`, in the running scope.
    #[inline]
    fn define(&mut self, address: usize, item: Item) {
        self.variables[address] = Variable {
            item,
            owner: self.depth(),
            privacy: None,
        };
    }

    /// The value of a variable outside all lanes. In the program's own frame, a slot is an address.
    #[inline]
    fn global(&self, address: usize) -> &Value {
        self.variables[address]
            .item
            .as_uniform()
            .expect("a variable with one lane is uniform")
    }

    /// The name of a variable of the running frame.
    fn name(&self, slot: Slot) -> &'p str {
        let tree = &self.unit.tree;
        &self.calls.last().map_or(&tree.variables, |call| {
            &tree.functions[call.function].variables
        })[slot]
            .name
    }
}

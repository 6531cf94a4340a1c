//! What a statement reads and writes, found from its text alone.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lookahead::{Foreseeable, foreseeable};
use super::walk::{Node, walk};
use crate::check::tree::{
    BinaryOperator, Call, Callee, Expression, ExpressionKind, FunctionId, Index, Place, Program,
    Slot, Statement, StatementKind, Step,
};
use crate::functions::Form;
use crate::source::Span;

/// The variables of the enclosing frame that some statements use.
#[derive(Default)]
pub struct Effects {
    /// How often each is mentioned in an expression.
    pub reads: BTreeMap<Slot, usize>,
    pub writes: BTreeSet<Slot>,
    pub calls: BTreeSet<FunctionId>,
    pub reads_target: bool,
}

impl Effects {
    /// The effects on variables that are declared before `statements`.
    pub fn of(statements: &[Statement]) -> Self {
        let (mut effects, mut declared) = (Self::default(), Vec::new());
        for statement in statements {
            walk(Node::Statement(statement), &mut |node| match node {
                Node::Place(place) => drop(effects.writes.insert(place.slot)),
                Node::Call(&Call {
                    callee: Callee::User(function),
                    ..
                }) => drop(effects.calls.insert(function)),
                Node::Call(_) => {}
                Node::Expression(expression) => match expression.kind {
                    ExpressionKind::Variable(slot) => *effects.reads.entry(slot).or_default() += 1,
                    ExpressionKind::Target => effects.reads_target = true,
                    _ => {}
                },
                Node::Statement(statement) => declared.extend(declared_by(statement)),
            });
        }
        for slot in declared {
            effects.reads.remove(&slot);
            effects.writes.remove(&slot);
        }
        effects
    }
}

fn declared_by(statement: &Statement) -> Option<Slot> {
    match &statement.kind {
        StatementKind::Declare(declaration) => Some(declaration.slot),
        StatementKind::For { variable, .. } | StatementKind::ForEach { variable, .. } => {
            Some(*variable)
        }
        _ => None,
    }
}

/// How a loop uses a variable that is declared outside it and written inside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// It is only added to, so the order of the iterations does not matter.
    Sum,
    /// Each iteration seems to write entries of its own.
    Shared,
    /// Each iteration seems to use it as working space.
    Private,
}

/// What is known about a loop before it runs. The guesses in [`Usage`] are checked as it runs.
#[derive(Debug, Default)]
pub struct LoopPlan {
    pub written: Vec<(Slot, Usage)>,
    pub breaks: bool,
    pub returns: bool,
    pub draws: bool,
    pub foreseeable: Foreseeable,
}

/// The plan of each loop in `program`, by its place in the source.
pub fn plan_loops(program: &Program) -> FxHashMap<Span, LoopPlan> {
    let bodies = program.functions.iter().map(|function| &function.body);
    let blocks = [
        &program.transformed_data,
        &program.transformed_parameters,
        &program.model,
        &program.generated_quantities,
    ];
    let mut plans = FxHashMap::default();
    for statement in bodies.chain(blocks.into_iter().flatten()) {
        walk(Node::Statement(statement), &mut |node| {
            if let Node::Statement(statement) = node
                && let StatementKind::For { body, .. }
                | StatementKind::ForEach { body, .. }
                | StatementKind::While { body, .. } = &statement.kind
            {
                plans.insert(statement.span, LoopPlan::new(program, statement, body));
            }
        });
    }
    plans
}

/// A tally of the assignments to one variable.
#[derive(Default)]
struct Assignments {
    all: usize,
    additions: usize,
    whole: bool,
    by_iteration: bool,
}

impl LoopPlan {
    fn new(program: &Program, statement: &Statement, body: &Statement) -> Self {
        let (mut returns, mut draws) = (false, false);
        let mut tallies: BTreeMap<Slot, Assignments> = BTreeMap::new();
        let mut varying: BTreeSet<Slot> = declared_by(statement).into_iter().collect();
        walk(Node::Statement(body), &mut |node| match node {
            Node::Statement(statement) => {
                varying.extend(defined_from(statement, &varying));
                returns |= matches!(statement.kind, StatementKind::Return(_));
                if let StatementKind::Assign { place, value } = &statement.kind {
                    tallies.entry(place.slot).or_default().additions +=
                        usize::from(addends(place, value).is_some());
                }
            }
            Node::Place(place) => {
                let tally = tallies.entry(place.slot).or_default();
                tally.all += 1;
                tally.whole |= place.steps.is_empty();
                tally.by_iteration |= mentions(node, &varying);
            }
            Node::Call(call) => {
                draws |= match call.callee {
                    Callee::Distribution(_, form) => form == Form::Rng,
                    Callee::User(function) => program.functions[function].name.ends_with("_rng"),
                    Callee::Builtin(_) => false,
                }
            }
            _ => {}
        });
        let effects = Effects::of(std::slice::from_ref(body));
        let usage = |slot: Slot| match &tallies[&slot] {
            tally
                if tally.additions == tally.all && effects.reads.get(&slot) == Some(&tally.all) =>
            {
                Usage::Sum
            }
            tally if tally.by_iteration && !tally.whole => Usage::Shared,
            _ => Usage::Private,
        };
        let written = effects
            .writes
            .iter()
            .map(|&slot| (slot, usage(slot)))
            .collect();
        let breaks = breaks(body);
        let foreseeable = match statement.kind {
            StatementKind::For { variable, .. } if !breaks && !returns => {
                foreseeable(program, variable, body, &effects)
            }
            _ => Foreseeable::default(),
        };
        Self {
            written,
            breaks,
            returns,
            draws,
            foreseeable,
        }
    }
}

/// The variable that `statement` defines from one of `sources`.
fn defined_from(statement: &Statement, sources: &BTreeSet<Slot>) -> Option<Slot> {
    let (slot, value) = match &statement.kind {
        StatementKind::Declare(declaration) => (declaration.slot, declaration.initial.as_ref()?),
        StatementKind::Assign { place, value } => (place.slot, value),
        StatementKind::For {
            variable, lower, ..
        } => (*variable, lower),
        StatementKind::ForEach {
            variable,
            container,
            ..
        } => (*variable, container),
        _ => return None,
    };
    mentions(Node::Expression(value), sources).then_some(slot)
}

fn mentions(node: Node, slots: &BTreeSet<Slot>) -> bool {
    let mut found = false;
    walk(node, &mut |node| {
        if let Node::Expression(Expression {
            kind: ExpressionKind::Variable(slot),
            ..
        }) = node
        {
            found |= slots.contains(slot);
        }
    });
    found
}

fn breaks(statement: &Statement) -> bool {
    match &statement.kind {
        StatementKind::Break => true,
        StatementKind::Block(statements) => statements.iter().any(breaks),
        StatementKind::If {
            then, otherwise, ..
        } => breaks(then) || otherwise.as_deref().is_some_and(breaks),
        _ => false,
    }
}

/// Terms with the `Add` or `Subtract` that stands before each.
pub type Addends<'p> = SmallVec<(BinaryOperator, &'p Expression), 2>;

/// What `place = value` adds to `place`, if it reads `place + a - b` or `a + place`.
pub fn addends<'p>(place: &Place, mut value: &'p Expression) -> Option<Addends<'p>> {
    let mut terms = Addends::new();
    while let ExpressionKind::Binary(
        operator @ (BinaryOperator::Add | BinaryOperator::Subtract),
        operands,
    ) = &value.kind
    {
        let [left, right] = &**operands;
        if *operator == BinaryOperator::Add && names(right, place) {
            terms.insert(0, (*operator, left));
            return Some(terms);
        }
        terms.insert(0, (*operator, right));
        if names(left, place) {
            return Some(terms);
        }
        value = left;
    }
    None
}

fn names(expression: &Expression, place: &Place) -> bool {
    match (&expression.kind, &place.steps[..]) {
        (ExpressionKind::Variable(slot), []) => *slot == place.slot,
        (ExpressionKind::Index(container, left), [Step::Index(right)]) => {
            matches!(container.kind, ExpressionKind::Variable(slot) if slot == place.slot)
                && same_indices(left, right)
        }
        _ => false,
    }
}

fn same_indices(left: &[Index], right: &[Index]) -> bool {
    let same_end = |left: &Option<Expression>, right: &Option<Expression>| match (left, right) {
        (Some(left), Some(right)) => same(left, right),
        _ => left.is_none() && right.is_none(),
    };
    // A list of indices may repeat one, and then only the last addition to that entry counts.
    left.len() == right.len()
        && left.iter().zip(right).all(|pair| match pair {
            (Index::Single(left), Index::Single(right)) => same(left, right),
            (Index::Range(a, b), Index::Range(c, d)) => same_end(a, c) && same_end(b, d),
            _ => false,
        })
}

/// Whether two integer expressions surely have one value.
fn same(left: &Expression, right: &Expression) -> bool {
    use ExpressionKind::{Binary, Index, Int, Variable};
    match (&left.kind, &right.kind) {
        (Int(left), Int(right)) => left == right,
        (Variable(left), Variable(right)) => left == right,
        (Binary(a, left), Binary(b, right)) => {
            a == b && same(&left[0], &right[0]) && same(&left[1], &right[1])
        }
        (Index(a, left), Index(b, right)) => same(a, b) && same_indices(left, right),
        _ => false,
    }
}

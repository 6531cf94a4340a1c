//! In a recurrence, the expressions that do not take part in it.
//!
//! A loop that runs one iteration at a time still computes such an expression for all iterations at once, as one
//! column, the first time that it comes to it. Only the true chain of dependence is left as scalars.

use std::collections::BTreeSet;

use drawmill_model::Expr;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Evaluator;
use super::effects::{Effects, LoopPlan};
use super::item::Item;
use super::loops::Loop;
use super::walk::{Node, walk};
use crate::check::tree::{
    BinaryOperator, Call, Callee, Expression, ExpressionKind, Index, Program, Slot, Statement,
    StatementKind, Type,
};
use crate::error::Result;
use crate::functions::Form;
use crate::source::Span;
use crate::value::Value;

/// The expressions of a loop that every iteration evaluates, and that read nothing which the loop writes. Each comes
/// with the counters of inner loops that it reads.
pub type Foreseeable = FxHashMap<Span, Counters>;
type Counters = SmallVec<Slot, 2>;

/// The columns of a loop that is running one iteration at a time.
pub struct Lookahead<'p> {
    this_loop: Loop<'p>,
    foreseeable: &'p Foreseeable,
    base: usize,
    /// By expression and the values of the counters. `None` if it has no form in lanes.
    columns: FxHashMap<(Span, SmallVec<i32, 2>), Option<Expr>>,
}

struct Search<'a> {
    program: &'a Program,
    counter: Slot,
    /// The variables that keep their value throughout the loop.
    fixed: BTreeSet<Slot>,
    inner_counters: BTreeSet<Slot>,
    found: Foreseeable,
}

/// What an expression that could be foreseen reads.
#[derive(Default)]
struct Reads {
    counter: bool,
    inner_counters: Counters,
}

/// The foreseeable expressions in the `body` of a loop over `counter`.
pub fn foreseeable(
    program: &Program,
    counter: Slot,
    body: &Statement,
    effects: &Effects,
) -> Foreseeable {
    let fixed = effects
        .reads
        .keys()
        .filter(|slot| !effects.writes.contains(slot))
        .copied()
        .collect();
    let mut search = Search {
        program,
        counter,
        fixed,
        inner_counters: BTreeSet::new(),
        found: Foreseeable::default(),
    };
    search.statement(body);
    search.found
}

impl Search<'_> {
    /// Searches a statement, and says whether it always runs to its end.
    fn statement(&mut self, statement: &Statement) -> bool {
        match &statement.kind {
            StatementKind::Block(statements) => {
                return statements.iter().all(|inner| self.statement(inner));
            }
            StatementKind::Declare(declaration) => self.parts(&declaration.initial),
            StatementKind::Assign { value, .. } | StatementKind::Target(value) => {
                self.parts([value])
            }
            StatementKind::Tilde { call, .. } => self.parts(&call.arguments),
            StatementKind::For {
                variable,
                lower,
                upper,
                body,
            } if !can_leave(body) => {
                if [lower, upper]
                    .iter()
                    .all(|bound| self.expression(bound).is_some_and(|reads| !reads.counter))
                {
                    self.inner_counters.insert(*variable);
                    self.statement(body);
                }
            }
            _ => return !can_leave(statement),
        }
        true
    }

    /// Searches expressions that are parts of something which cannot be foreseen.
    fn parts<'e>(&mut self, parts: impl IntoIterator<Item = &'e Expression>) {
        for part in parts {
            let reads = self.expression(part);
            self.keep(part, reads);
        }
    }

    fn keep(&mut self, expression: &Expression, reads: Option<Reads>) {
        if let Some(reads) = reads.filter(|reads| reads.counter && is_worth_foreseeing(expression))
        {
            self.found.insert(expression.span, reads.inner_counters);
        }
    }

    /// What the expression reads, if all of it can be foreseen. Else its largest parts that can are kept.
    fn expression(&mut self, expression: &Expression) -> Option<Reads> {
        let (parts, is_pure): (Vec<&Expression>, bool) = match &expression.kind {
            ExpressionKind::Int(_) | ExpressionKind::Real(_) => return Some(Reads::default()),
            ExpressionKind::Variable(slot) => {
                let inner_counters: Counters =
                    self.inner_counters.get(slot).copied().into_iter().collect();
                let is_foreseen = self.fixed.contains(slot) || !inner_counters.is_empty();
                return is_foreseen.then_some(Reads {
                    counter: *slot == self.counter,
                    inner_counters,
                });
            }
            ExpressionKind::Binary(BinaryOperator::And | BinaryOperator::Or, _) => return None,
            ExpressionKind::Binary(_, operands) => (operands.iter().collect(), true),
            ExpressionKind::Promote(operand) | ExpressionKind::Unary(_, operand) => {
                (vec![operand], true)
            }
            ExpressionKind::Index(container, indices) => (
                indices
                    .iter()
                    .flat_map(Index::expressions)
                    .chain([&**container])
                    .collect(),
                true,
            ),
            ExpressionKind::Call(call) => (call.arguments.iter().collect(), self.is_pure(call)),
            _ => return None,
        };
        let reads: Vec<Option<Reads>> = parts.iter().map(|part| self.expression(part)).collect();
        if !is_pure || reads.iter().any(Option::is_none) {
            parts
                .into_iter()
                .zip(reads)
                .for_each(|(part, reads)| self.keep(part, reads));
            return None;
        }
        let mut all = Reads::default();
        for reads in reads.into_iter().flatten() {
            all.counter |= reads.counter;
            all.inner_counters.extend(reads.inner_counters);
        }
        all.inner_counters.sort_unstable();
        all.inner_counters.dedup();
        Some(all)
    }

    fn is_pure(&self, call: &Call) -> bool {
        match call.callee {
            Callee::Builtin(_) => true,
            Callee::Distribution(_, form) => form != Form::Rng,
            Callee::User(function) => {
                let name = &self.program.functions[function].name;
                !["_rng", "_lp", "_jacobian"]
                    .iter()
                    .any(|suffix| name.ends_with(suffix))
            }
        }
    }
}

#[inline]
fn is_worth_foreseeing(expression: &Expression) -> bool {
    matches!(
        expression.kind,
        ExpressionKind::Binary(..) | ExpressionKind::Call(_)
    ) && expression.ty == Type::REAL
}

/// Whether `statement` holds a `break`, a `continue` or a `return`.
fn can_leave(statement: &Statement) -> bool {
    let mut found = false;
    walk(Node::Statement(statement), &mut |node| {
        if let Node::Statement(Statement { kind, .. }) = node {
            found |= matches!(
                kind,
                StatementKind::Break | StatementKind::Continue | StatementKind::Return(_)
            );
        }
    });
    found
}

impl<'p> Evaluator<'p> {
    /// Runs the iterations of `this_loop` with its foreseeable expressions as columns.
    pub(super) fn looking_ahead<T>(
        &mut self,
        this_loop: &Loop<'p>,
        plan: &'p LoopPlan,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let own = (!plan.foreseeable.is_empty()).then(|| {
            let (this_loop, foreseeable) = (this_loop.clone(), &plan.foreseeable);
            Box::new(Lookahead {
                this_loop,
                foreseeable,
                base: self.base,
                columns: FxHashMap::default(),
            })
        });
        let outer = std::mem::replace(&mut self.lookahead, own);
        let result = run(self);
        self.lookahead = outer;
        result
    }

    /// The value of `expression` in this iteration, if it is one of a column for all of them.
    #[inline]
    pub(super) fn foreseen(&mut self, expression: &'p Expression) -> Option<Item> {
        let lookahead = self.lookahead.as_ref()?;
        if !is_worth_foreseeing(expression) || lookahead.base != self.base || self.in_lanes() {
            return None;
        }
        let counters = lookahead.foreseeable.get(&expression.span)?;
        let mut lookahead = self.lookahead.take()?;
        let entry = self.foresee(&mut lookahead, expression, counters);
        self.lookahead = Some(lookahead);
        entry
            .ok()
            .flatten()
            .map(|entry| Item::Uniform(Value::Real(entry)))
    }

    fn foresee(
        &mut self,
        lookahead: &mut Lookahead<'p>,
        expression: &'p Expression,
        counters: &Counters,
    ) -> Result<Option<Expr>> {
        let this_loop = &lookahead.this_loop;
        let counters = counters
            .iter()
            .map(|slot| self.variables[self.base + slot].item.int());
        let address = self.base + this_loop.variable;
        let step = i64::from(self.variables[address].item.int()?)
            - this_loop.first.value().unwrap_or_default() as i64;
        let column = lookahead
            .columns
            .entry((expression.span, counters.collect::<Result<_>>()?))
            .or_insert_with(|| {
                let counter = self.variables[address].clone();
                let column = self.in_all_iterations(this_loop, &LoopPlan::default(), |this| {
                    this.column(expression)
                });
                self.variables[address] = counter;
                column.ok().flatten()
            });
        Ok(column
            .as_ref()
            .map(|column| column.at((step as usize).min(column.len() - 1))))
    }
}

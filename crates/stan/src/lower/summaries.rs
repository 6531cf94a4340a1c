//! Summaries of the original rows, kept for a run on other rows.
//!
//! In `(x - mean(x)) / sd(x)` the mean and the sd are part of what was fitted. So a run on new data takes each
//! reduction over rows from the original run. So it does each real of the transformed data that has no rows, and the
//! number of rows wherever that serves as a real, as in `sum(x) / N`. This is a guess at what the program means, which
//! its user must test by running it on both sets of rows together.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::Evaluator;
use super::builtin::SIZE_QUERIES;
use super::item::{Item, no_lane_form};
use super::prepare::declarations;
use crate::check::tree::{Call, Callee, Expression, ExpressionKind, Slot, Statement, Type};
use crate::error::Result;
use crate::functions::{Builtin, Kind};
use crate::source::Span;
use crate::value::{Element, Value};

/// What the original run found.
#[derive(Clone, Default)]
pub struct Tape {
    /// By the call's first argument, each result in turn.
    reductions: FxHashMap<Span, Vec<Value>>,
    /// By an `int` that becomes a real, its one value if it always came from the number of rows.
    counts: FxHashMap<Span, Option<f64>>,
    /// By a statement at the top of the transformed data and a variable, its value after that.
    variables: FxHashMap<(usize, Slot), Value>,
}

/// One run that fills a tape or plays it. Its clones are the same run.
#[derive(Clone)]
pub struct Summaries(Arc<Mutex<State>>);

struct State {
    tape: Tape,
    is_recording: bool,
    /// The sizes that count rows, each with its value in this run.
    rows: Vec<(String, usize)>,
    /// How often each reduction has been played.
    turns: FxHashMap<Span, usize>,
}

impl Summaries {
    /// A run that plays `tape`, or records one if there is none.
    pub fn new(tape: Option<&Tape>, rows: Vec<(String, usize)>) -> Self {
        Self(Arc::new(Mutex::new(State {
            is_recording: tape.is_none(),
            tape: tape.cloned().unwrap_or_default(),
            rows,
            turns: FxHashMap::default(),
        })))
    }

    pub fn tape(&self) -> Tape {
        self.state().tape.clone()
    }

    pub(super) fn counts_rows(&self, name: &str) -> bool {
        self.state().rows.iter().any(|(size, _)| size == name)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The result of a call on `items`, if it is a reduction of data over rows.
    pub(super) fn reduce(
        &self,
        builtin: &Builtin,
        site: Span,
        items: &[Item],
    ) -> Result<Option<Item>> {
        let state = &mut *self.state();
        let is_known = |item: &Item| match item {
            Item::Uniform(value) => value.is_known(),
            item => item.entries().all(|entry| entry.is_constant()),
        };
        let is_played = state.tape.reductions.contains_key(&site);
        if !((state.is_recording || is_played)
            && (items.iter()).any(|item| !item.is_tuple() && state.has_rows(&item.shape().sizes))
            && items.iter().all(is_known))
        {
            return Ok(None);
        }
        // A loop over columns must take them one at a time, whatever their length.
        let values = super::builtin::all_uniform(items).ok_or_else(no_lane_form)?;
        let results = state.tape.reductions.entry(site).or_default();
        let turn = state.turns.entry(site).or_default();
        if state.is_recording {
            results.push(builtin.call(&values)?);
        }
        // A loop over rows repeats the same calls once or for each row, as its length decides.
        let result = results[*turn % results.len()].clone();
        *turn += 1;
        Ok(Some(Item::Uniform(result)))
    }
}

impl State {
    fn has_rows(&self, sizes: &[usize]) -> bool {
        self.rows.iter().any(|(_, count)| sizes.contains(count))
    }
}

/// Whether the call makes one number of a container's entries.
pub fn is_reduction(builtin: &Builtin, arguments: &[Expression], ty: &Type) -> bool {
    matches!(builtin.kind, Kind::General(_))
        && ty.is_scalar()
        && arguments.first().is_some_and(|first| !first.ty.is_scalar())
        && !SIZE_QUERIES.contains(&builtin.name)
}

impl<'p> Evaluator<'p> {
    /// What `operand` was in the original run, if it is made from the number of rows.
    #[inline]
    pub(super) fn original_count(&mut self, operand: &'p Expression) -> Result<Option<f64>> {
        let Some(summaries) = self.summaries.clone().filter(|_| operand.ty == Type::INT) else {
            return Ok(None);
        };
        let value = match self.reads_row_count(operand, &summaries)? {
            true => self.column(operand)?.value(),
            false => None,
        };
        let state = &mut *summaries.state();
        if state.is_recording {
            let kept = state.tape.counts.entry(operand.span).or_insert(value);
            kept.take_if(|it| Some(*it) != value);
            return Ok(None);
        }
        Ok(value.and(state.tape.counts.get(&operand.span).copied().flatten()))
    }

    /// Whether an `int` is arithmetic on literals and on variables or sizes that equal the number of rows.
    fn reads_row_count(&mut self, int: &'p Expression, summaries: &Summaries) -> Result<bool> {
        match &int.kind {
            ExpressionKind::Binary(_, operands) if operands[0].ty == Type::INT => {
                let is_fixed = |it: &Expression| matches!(it.kind, ExpressionKind::Int(_));
                let mut varying = operands.iter().filter(|it| !is_fixed(it)).peekable();
                let mut is_count = varying.peek().is_some();
                for operand in varying {
                    is_count = is_count && self.reads_row_count(operand, summaries)?;
                }
                return Ok(is_count);
            }
            ExpressionKind::Variable(_) => {}
            ExpressionKind::Call(Call {
                callee: Callee::Builtin(builtin),
                ..
            }) if SIZE_QUERIES.contains(&builtin.name) => {}
            _ => return Ok(false),
        }
        let value = self.column(int)?.value();
        Ok(value.is_some_and(|it| it >= 0.0 && summaries.state().has_rows(&[it as usize])))
    }

    /// Runs the transformed data, and checks their variables.
    pub(super) fn transform_data(&mut self, block: &'p [Statement]) -> Result<()> {
        let Some(summaries) = self.summaries.clone() else {
            return self.run_block(block);
        };
        for (index, statement) in block.iter().enumerate() {
            self.execute(statement)?;
            let state = &mut *summaries.state();
            for slot in declarations(&block[..=index]).map(|it| it.slot) {
                let (key, value) = ((index, slot), self.global(slot));
                if matches!(value, Value::Tuple(_)) || value.shape().element == Element::Int {
                    continue;
                }
                if state.is_recording && !state.has_rows(&value.shape().sizes) {
                    state.tape.variables.insert(key, value.clone());
                } else if let Some(kept) = state.tape.variables.get(&key)
                    && kept.shape() == value.shape()
                {
                    self.define(slot, Item::Uniform(kept.clone()));
                }
            }
        }
        declarations(block).try_for_each(|declaration| self.check_variable(declaration))
    }
}

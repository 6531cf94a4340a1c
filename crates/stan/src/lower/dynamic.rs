//! Statements whose course depends on parameters, such as a `while` that runs until something converges.
//!
//! Such a statement becomes one [operation](super::deferred), between the variables that it uses and those that it
//! writes.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use drawmill_model::{Expr, Halt, Term};

use super::deferred::{Deferred, Forward};
use super::effects::Effects;
use super::item::Item;
use super::{Evaluator, Unit};
use crate::check::tree::{Slot, Statement, StatementKind};
use crate::error::{Error, Result};
use crate::functions::{STATE_LEN, Stream};
use crate::source::Span;
use crate::value::Value;

/// What becomes of each integer that is computed from reals.
pub enum Decisions {
    Free,
    Recorded(Vec<Item>),
    Replayed(std::vec::IntoIter<Item>),
}

/// Names a statement of a program that is kept alive. Its span would not do, since `real a, b;` is two statements.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StatementId {
    pub span: Span,
    address: usize,
}

impl StatementId {
    pub fn of(statement: &Statement) -> Self {
        Self {
            span: statement.span,
            address: std::ptr::from_ref(statement).addr(),
        }
    }
}

impl<'p> Evaluator<'p> {
    /// An integer that `compute` gets from reals.
    #[inline]
    pub(super) fn decide(
        &mut self,
        compute: impl FnOnce(&mut Self) -> Result<Item>,
    ) -> Result<Item> {
        if let Decisions::Replayed(decisions) = &mut self.decisions {
            return decisions.next().ok_or_else(Error::not_known);
        }
        let item = compute(self)?;
        if let Decisions::Recorded(decisions) = &mut self.decisions {
            decisions.push(item.clone());
        }
        Ok(item)
    }

    /// Records `statement`, which is in no loop or condition, as one operation.
    pub(super) fn defer(
        &mut self,
        unit: &Arc<Unit>,
        statement: &'p Statement,
        halt: &Halt,
    ) -> Result<()> {
        let effects = Effects::of(std::slice::from_ref(statement));
        let mut written: Vec<Slot> = effects.writes.iter().copied().collect();
        if let StatementKind::Declare(declaration) = &statement.kind {
            let unassigned = self.unassigned(&declaration.ty, &[])?;
            self.define(declaration.slot, Item::Uniform(unassigned));
            written.push(declaration.slot);
        }
        let used = self.values_used(&effects);
        let inputs = self.inputs(&used, &effects)?;
        let len = written
            .iter()
            .flat_map(|&slot| self.global(slot).leaves())
            .map(Value::len)
            .sum::<usize>()
            + 1
            + if self.is_tracing() { STATE_LEN } else { 0 };
        let deferred = Deferred {
            unit: unit.clone(),
            statement: StatementId::of(statement),
            used,
            written: written.clone(),
            is_generated: self.is_tracing(),
            overruns: AtomicUsize::new(0),
            halt: halt.clone(),
        };
        let output = Expr::apply(Forward(Arc::new(deferred)), &inputs, len);

        let start = self.take_results(&written, &output)?;
        if let Some(Stream::Traced { state, .. }) = &mut self.stream {
            *state = output.slice(start + 1..len);
        } else if unit.can_stop {
            self.alarms.push(output.at(start).ne(output.at(start)));
        }
        let label = self.label(statement.span);
        let (role, kind) = unit.roles.of_all_in(statement.span);
        self.terms.push(Term {
            label,
            log_density: output.at(start),
            statement: None,
            role,
            kind,
        });
        Ok(())
    }

    /// Each variable that is read or written, with its present value.
    fn values_used(&self, effects: &Effects) -> Vec<(Slot, Value)> {
        let mut used: Vec<Slot> = effects
            .writes
            .iter()
            .chain(effects.reads.keys())
            .copied()
            .collect();
        used.sort_unstable();
        used.dedup();
        used.into_iter()
            .map(|slot| (slot, self.global(slot).clone()))
            .collect()
    }

    /// The inputs that [`Deferred::used`] describes.
    fn inputs(&mut self, used: &[(Slot, Value)], effects: &Effects) -> Result<Vec<Expr>> {
        let mut inputs: Vec<Expr> = used
            .iter()
            .flat_map(|(_, value)| value.leaves())
            .map(|leaf| match leaf.is_known() {
                true => Expr::default(),
                false => leaf.column(),
            })
            .collect();
        let adds_to_target = effects
            .calls
            .iter()
            .any(|&function| self.unit.tree.functions[function].name.ends_with("_lp"));
        inputs.push(match &self.stream {
            Some(Stream::Traced { state, .. }) => state.clone(),
            _ if effects.reads_target || adds_to_target => self.target()?,
            _ => Expr::default(),
        });
        Ok(inputs)
    }

    /// Gives the `written` variables the first entries of `output`, and returns how many those are.
    fn take_results(&mut self, written: &[Slot], output: &Expr) -> Result<usize> {
        let mut start = 0;
        for &slot in written {
            let value = self.global(slot).map_leaves(&mut |leaf| {
                start += leaf.len();
                Value::new(
                    leaf.shape().clone(),
                    output.slice(start - leaf.len()..start),
                )
            })?;
            self.define(slot, Item::Uniform(value));
        }
        Ok(start)
    }
}

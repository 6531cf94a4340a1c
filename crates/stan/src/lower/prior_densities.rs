//! The densities that the prior adds up, from a second run of the model that marks each where it is computed.

use std::sync::Arc;

use drawmill_model::{Caveat, Role, Term, TermKind};
use rustc_hash::FxHashSet;

use super::Evaluator;
use super::item::Item;
use super::roles::distribution_of;
use crate::check::tree::Call;
use crate::error::Result;
use crate::functions::Form;
use crate::source::Span;
use crate::value::Element;

impl<'p> Evaluator<'p> {
    /// The value of a call of a user's function or a distribution's, marked if it is a density of parameters or may
    /// normalise one.
    pub(super) fn marked_call(&mut self, span: Span, call: &'p Call) -> Result<Item> {
        let arguments = self.evaluate_all(&call.arguments)?;
        let count = |this: &Self| this.prior_marks.as_ref().map(|marks| marks.count());
        let before = count(self);
        let value = self.apply(span, call.callee, arguments.clone())?;
        let kind = match distribution_of(&self.unit.tree, call.callee) {
            // A user's function that computes other densities is known by those.
            _ if count(self) != before => return Ok(value),
            Some((_, Form::LogDensity)) if !is_known(&arguments[0]) => TermKind::Density,
            Some((_, Form::LogCdf | Form::LogCcdf)) if is_known(&arguments[0]) => {
                TermKind::Truncation
            }
            _ => return Ok(value),
        };
        if is_known(&value) {
            return Ok(value);
        }
        let statement = self.statement_of(call.callee, &arguments)?;
        let stated = statement.map(|(it, _)| (it.distribution.log_density(&it.variate), Some(it)));
        let (log_density, statement) = stated
            .filter(|(rows, _)| !self.in_lanes() || rows.len() == self.scope().count)
            .unwrap_or_else(|| (value.entry(0), None));
        let density = Term {
            label: self.label(span),
            log_density,
            statement,
            role: Role::Prior,
            kind,
        };
        let rows = self.prior_marks.get_or_insert_default().mark(density);
        Item::scalar(
            Element::Real,
            if self.in_lanes() { rows } else { rows.sum() },
        )
    }

    /// The prior that the run has stated, but for its guards.
    pub(super) fn prior_densities(&mut self) -> Vec<Term> {
        let caveats = self.unit.roles.caveats.iter();
        let suspects = caveats.filter(|(caveat, _)| *caveat == Caveat::DataArgument);
        let suspects: FxHashSet<Arc<str>> = suspects.map(|&(_, span)| self.label(span)).collect();
        let marks = self.prior_marks.take().unwrap_or_default();
        marks.close(&self.terms, |label| suspects.contains(label))
    }
}

fn is_known(item: &Item) -> bool {
    match item.as_uniform() {
        Some(value) => value.is_known(),
        None => item.entries().all(|entry| entry.is_constant()),
    }
}

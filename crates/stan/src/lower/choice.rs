//! Indices that depend on a draw, as when the likeliest states of a hidden Markov model are traced back.

use drawmill_model::Domain;

use super::Evaluator;
use super::item::Item;
use super::selection::{Subscript, SubscriptKind};
use crate::error::{Error, Result};
use crate::value::Element;

/// Choosing among more entries than this costs more than interpreting the statement.
const MAX_CHOICES: usize = 32;

impl Evaluator<'_> {
    /// What `read` gives for `subscripts` into a value of `sizes`. An unknown index is tried with each of its values.
    pub(super) fn choose(
        &mut self,
        sizes: &[usize],
        subscripts: &mut [Subscript],
        read: &impl Fn(&mut Self, &[Subscript]) -> Result<Item>,
    ) -> Result<Item> {
        let unknown = |(dimension, subscript): (usize, &Subscript)| match &subscript.kind {
            SubscriptKind::Single(index) if !index.is_constant() => {
                Some((dimension, index.clone()))
            }
            _ => None,
        };
        let Some((dimension, index)) = subscripts.iter().enumerate().find_map(unknown) else {
            return read(self, subscripts);
        };
        let size = sizes[dimension];
        if size > MAX_CHOICES {
            return Err(Error::not_known());
        }
        let checked = index.require(Domain::between(1.0, size as f64), "this index");
        let span = subscripts[dimension].span;
        self.check(span, &Item::scalar(Element::Int, checked)?);
        let mut chosen = None;
        for choice in 1..=size {
            subscripts[dimension].kind = SubscriptKind::Single(choice.into());
            let own = self.choose(sizes, subscripts, read)?;
            chosen = Some(match chosen {
                Some(other) => self.account(self.select(&index.eq(choice), &own, &other)?)?,
                None => own,
            });
        }
        subscripts[dimension].kind = SubscriptKind::Single(index);
        chosen.ok_or_else(Error::not_known)
    }
}

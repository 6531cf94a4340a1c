//! A short way through scalar code where all is known, as in a recurrence in the transformed data.

use drawmill_model::Expr;
use smallvec::SmallVec;

use super::Evaluator;
use super::item::Item;
use super::selection::{place_of, position};
use crate::check::tree::{Base, BinaryOperator, Expression, ExpressionKind, Index, Place, Step};
use crate::error::{Error, Result};
use crate::functions::Stream;
use crate::functions::operators::{on_ints, on_reals};
use crate::value::{Element, Value};

impl<'p> Evaluator<'p> {
    /// Whether every scalar is one known number. Only the blocks in which all is known have a live stream.
    #[inline]
    pub(super) fn is_numeric(&self) -> bool {
        matches!(self.stream, Some(Stream::Live(_))) && self.depth() == 0
    }

    /// The value of an `int` or a `real`.
    #[inline]
    pub(super) fn number(&mut self, scalar: &'p Expression) -> Result<f64> {
        match scalar.kind {
            ExpressionKind::Int(number) => Ok(number.into()),
            ExpressionKind::Real(number) => Ok(number),
            ExpressionKind::Variable(slot) => number_in(&self.variables[self.base + slot].item),
            _ => self.compound_number(scalar),
        }
    }

    fn compound_number(&mut self, scalar: &'p Expression) -> Result<f64> {
        if let Some(item) = self.foreseen(scalar) {
            return number_in(&item);
        }
        self.budget.descend();
        let number = match &scalar.kind {
            ExpressionKind::Promote(operand) if self.summaries.is_none() => self.number(operand),
            ExpressionKind::Binary(operator, operands)
                if operands.iter().all(|operand| operand.ty.is_scalar()) =>
            {
                self.arithmetic(*operator, operands)
            }
            ExpressionKind::Index(container, indices)
                if let ExpressionKind::Variable(slot) = container.kind =>
            {
                let address = self.base + slot;
                self.entry_place(address, indices)
                    .and_then(|place| known_number(&self.global(address).at(place)))
            }
            _ => self
                .evaluate_compound(scalar)
                .and_then(|item| number_in(&item)),
        };
        self.budget.nesting -= 1;
        number.map_err(|error| error.at(scalar.span))
    }

    fn arithmetic(
        &mut self,
        operator: BinaryOperator,
        [left, right]: &'p [Expression; 2],
    ) -> Result<f64> {
        let (on_integers, left) = (left.ty.base == Base::Int, self.number(left)?);
        let right = match operator {
            BinaryOperator::And if left == 0.0 => return Ok(0.0),
            BinaryOperator::Or if left != 0.0 => return Ok(1.0),
            _ => self.number(right)?,
        };
        Ok(match operator {
            _ if on_integers => on_ints(operator, left as i32, right as i32)?.into(),
            BinaryOperator::Add => left + right,
            BinaryOperator::Subtract => left - right,
            BinaryOperator::Multiply => left * right,
            BinaryOperator::Divide => left / right,
            BinaryOperator::Less => (left < right).into(),
            BinaryOperator::Greater => (left > right).into(),
            _ => known_number(&on_reals(operator, &left.into(), &right.into()))?,
        })
    }

    /// The place of the one entry that `indices` name in the variable at `address`.
    fn entry_place(&mut self, address: usize, indices: &'p [Index]) -> Result<usize> {
        let mut positions = SmallVec::<usize, 4>::new();
        for (dimension, index) in indices.iter().enumerate() {
            let Index::Single(index) = index else {
                unreachable!("only single indices give a scalar")
            };
            let number = self.number(index)? as i64;
            let size = self.global(address).shape().sizes[dimension];
            positions.push(position(number, size).map_err(|error| error.at(index.span))?);
        }
        Ok(place_of(self.global(address).shape(), &positions))
    }

    /// Assigns a scalar, unless the place is in a tuple. Says whether it did.
    pub(super) fn assign_number(
        &mut self,
        place: &'p Place,
        value: &'p Expression,
    ) -> Result<bool> {
        let address = self.base + place.slot;
        match &place.steps[..] {
            [] => self.variables[address].item = self.number_item(value)?,
            [Step::Index(indices)] => {
                let (number, place) = (self.number(value)?, self.entry_place(address, indices)?);
                if let Item::Uniform(whole) = &mut self.variables[address].item
                    && let Some(storage) = whole.storage_mut()
                {
                    storage.set(place, &number.into());
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    #[inline]
    pub(super) fn number_item(&mut self, scalar: &'p Expression) -> Result<Item> {
        let element = if scalar.ty.base == Base::Int {
            Element::Int
        } else {
            Element::Real
        };
        Ok(Item::Uniform(Value::scalar(
            element,
            self.number(scalar)?.into(),
        )))
    }
}

#[inline]
fn number_in(item: &Item) -> Result<f64> {
    match item {
        Item::Uniform(Value::Int(number)) => Ok((*number).into()),
        Item::Uniform(Value::Real(entry)) => known_number(entry),
        _ => Err(Error::not_known()),
    }
}

#[inline]
fn known_number(entry: &Expr) -> Result<f64> {
    entry.value().ok_or_else(Error::not_known)
}

//! Evaluating one expression.

use drawmill_model::Expr;
use smallvec::SmallVec;

use super::Evaluator;
use super::item::{Item, no_lane_form};
use crate::check::tree::{Base, BinaryOperator, Expression, ExpressionKind, Type};
use crate::error::{Error, ErrorKind, Result};
use crate::value::{Element, FEW_ENTRIES, Shape, Value};

pub type Items = SmallVec<Item, 4>;

impl<'p> Evaluator<'p> {
    #[inline]
    pub(super) fn evaluate(&mut self, expression: &'p Expression) -> Result<Item> {
        match expression.kind {
            ExpressionKind::Int(number) => Ok(Item::Uniform(Value::Int(number))),
            ExpressionKind::Real(number) => Ok(Item::Uniform(Value::Real(number.into()))),
            ExpressionKind::Variable(slot) => self.read(self.base + slot),
            _ if self.is_numeric() && expression.ty.is_scalar() => self.number_item(expression),
            _ => self
                .foreseen(expression)
                .map_or_else(|| self.evaluate_compound(expression), Ok),
        }
    }

    pub(super) fn evaluate_compound(&mut self, expression: &'p Expression) -> Result<Item> {
        self.budget.descend();
        let item = match &expression.kind {
            ExpressionKind::Int(_) | ExpressionKind::Real(_) | ExpressionKind::Variable(_) => {
                self.evaluate(expression)
            }
            ExpressionKind::Promote(operand) => self.promote(operand, &expression.ty),
            ExpressionKind::Unary(operator, operand) => self.unary(*operator, operand),
            ExpressionKind::Binary(BinaryOperator::Subtract, operands)
                if self.seeks_statements() =>
            {
                self.observed_difference(operands, &expression.ty)
            }
            ExpressionKind::Binary(operator, operands) => {
                self.binary(*operator, operands, &expression.ty)
            }
            ExpressionKind::Conditional(parts) => self.conditional(parts),
            ExpressionKind::Call(call) => self.call(expression, call),
            ExpressionKind::Index(container, indices) => self.indexed(container, indices),
            ExpressionKind::Field(tuple, field) => self.field(tuple, *field),
            ExpressionKind::Array(elements) => self.array(elements),
            ExpressionKind::Row(parts) => self.row(parts),
            ExpressionKind::Tuple(fields) => self.tuple(fields),
            ExpressionKind::Target => self.target().and_then(Value::real).map(Item::Uniform),
            ExpressionKind::ReduceSum(sum) => self.reduce_sum(expression.span, sum),
            ExpressionKind::Ode(ode) => self.solve_ode(expression.span, ode),
        };
        self.budget.nesting -= 1;
        item.map_err(|error| error.at(expression.span))
    }

    pub(super) fn evaluate_all(&mut self, expressions: &'p [Expression]) -> Result<Items> {
        let mut items = Items::new();
        for expression in expressions {
            items.push(self.evaluate(expression)?);
        }
        Ok(items)
    }

    fn promote(&mut self, operand: &'p Expression, ty: &Type) -> Result<Item> {
        if let Some(count) = self.original_count(operand)? {
            return Value::real(count).map(Item::Uniform);
        }
        Ok(match self.evaluate(operand)? {
            Item::Uniform(value) => Item::Uniform(promoted(value, ty)?),
            Item::Varying(mut varying) => {
                varying.shape = varying.shape.promoted();
                Item::Varying(varying)
            }
        })
    }

    fn conditional(&mut self, [condition, yes, no]: &'p [Expression; 3]) -> Result<Item> {
        let condition = self.column(condition)?;
        self.branch(&condition, |this, holds| {
            this.evaluate(if holds { yes } else { no })
        })
    }

    fn field(&mut self, tuple: &'p Expression, field: usize) -> Result<Item> {
        match self.evaluate(tuple)? {
            Item::Uniform(Value::Tuple(fields)) => Ok(Item::Uniform(fields[field].clone())),
            _ => unreachable!("the checker allows only a tuple here"),
        }
    }

    fn tuple(&mut self, fields: &'p [Expression]) -> Result<Item> {
        let fields = self
            .evaluate_all(fields)?
            .into_iter()
            .map(Item::into_uniform);
        Ok(Item::Uniform(Value::Tuple(fields.collect::<Result<_>>()?)))
    }

    fn array(&mut self, elements: &'p [Expression]) -> Result<Item> {
        let elements = self.evaluate_all(elements)?;
        self.array_of(&elements)
    }

    fn array_of(&self, elements: &[Item]) -> Result<Item> {
        let Item::Uniform(Value::Tuple(first)) = &elements[0] else {
            return self.join(elements[0].shape().array(elements.len()), elements);
        };
        let field = |field: usize| {
            let part = |element: &Item| match element {
                Item::Uniform(Value::Tuple(fields)) => Ok(Item::Uniform(fields[field].clone())),
                _ => Err(no_lane_form()),
            };
            self.array_of(&elements.iter().map(part).collect::<Result<Items>>()?)?
                .into_uniform()
        };
        Ok(Item::Uniform(Value::Tuple(
            (0..first.len()).map(field).collect::<Result<_>>()?,
        )))
    }

    fn row(&mut self, parts: &'p [Expression]) -> Result<Item> {
        let parts = self.evaluate_all(parts)?;
        match parts
            .first()
            .map(Item::shape)
            .filter(|shape| !shape.is_scalar())
        {
            None => self.join(Shape::new(Element::RowVector, &[parts.len()]), &parts),
            Some(row) => self.transpose(self.join(
                Shape::new(Element::Matrix, &[row.len(), parts.len()]),
                &parts,
            )?),
        }
    }

    /// The value of `shape` whose entries are those of `parts`, end to end.
    fn join(&self, shape: Shape, parts: &[Item]) -> Result<Item> {
        if let Some(odd) = parts
            .iter()
            .find(|part| part.shape().sizes != parts[0].shape().sizes)
        {
            let message = format!(
                "`{}` and `{}` cannot be in one container",
                parts[0].shape(),
                odd.shape()
            );
            return Err(Error::new(ErrorKind::Size, message).help("all parts need the same sizes"));
        }
        match parts
            .iter()
            .map(Item::as_uniform)
            .collect::<Option<Vec<_>>>()
        {
            Some(values) if shape.checked_len()? > FEW_ENTRIES => {
                return Value::new(shape, Expr::concat(values.into_iter().map(Value::column)))
                    .map(Item::Uniform);
            }
            Some(_) => {}
            None => self.allow_width(shape.len())?,
        }
        Item::from_columns(shape, parts.iter().flat_map(Item::entries).collect())
    }

    /// The same entries in another shape.
    pub(super) fn reshape(&self, item: Item, shape: Shape) -> Result<Item> {
        match item {
            Item::Uniform(value) if !value.is_patched() => {
                Value::new(shape, value.column()).map(Item::Uniform)
            }
            item => Item::from_columns(shape, item.entries().collect()),
        }
    }
}

fn promoted(value: Value, ty: &Type) -> Result<Value> {
    match (&value, &ty.base) {
        (Value::Tuple(fields), Base::Tuple(types)) => {
            let fields = fields
                .iter()
                .zip(&**types)
                .map(|(field, ty)| promoted(field.clone(), ty));
            fields.collect::<Result<_>>().map(Value::Tuple)
        }
        (Value::Int(number), Base::Real) => Ok(Value::Real((*number).into())),
        (Value::Container(_), Base::Real) => Value::new(value.shape().promoted(), value.column()),
        _ => Ok(value),
    }
}

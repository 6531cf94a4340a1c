//! Checking assignments.

use super::expression::{all_single, coerce};
use super::scope::{Checker, Context};
use super::tree::{
    BinaryOperator, Expression, ExpressionKind, Place, Role, Slot, StatementKind, Step,
};
use super::{operator, type_error};
use crate::error::Result;
use crate::source::Span;
use crate::syntax::ast;

impl<'a> Checker<'a> {
    pub(super) fn assignment(
        &self,
        target: &ast::Expression<'a>,
        operator: Option<BinaryOperator>,
        value: &ast::Expression<'a>,
    ) -> Result<StatementKind> {
        let target = self.expression(target)?;
        let mut value = self.expression(value)?;
        if let Some(operator) = operator {
            let span = target.span.to(value.span);
            value = operator::binary(operator, target.clone(), value, span)?;
        }
        let value = coerce(value, &target.ty)?;
        match target.kind {
            ExpressionKind::Tuple(targets) => {
                let places = targets
                    .into_iter()
                    .map(|target| self.place(target))
                    .collect::<Result<_>>()?;
                Ok(StatementKind::Unpack { places, value })
            }
            _ => Ok(StatementKind::Assign {
                place: self.place(target)?,
                value,
            }),
        }
    }

    fn place(&self, mut target: Expression) -> Result<Place> {
        let span = target.span;
        let mut steps = Vec::new();
        loop {
            target = match target.kind {
                ExpressionKind::Variable(slot) => {
                    self.check_assignable(slot, target.span)?;
                    steps.reverse();
                    return Ok(Place { slot, steps, span });
                }
                ExpressionKind::Field(tuple, field) => {
                    steps.push(Step::Field(field));
                    *tuple
                }
                ExpressionKind::Index(container, indices)
                    if steps.is_empty() || all_single(&indices) =>
                {
                    steps.push(Step::Index(indices));
                    *container
                }
                ExpressionKind::Index(..) => {
                    return Err(type_error(
                        span,
                        "a slice cannot be indexed again on the left of an assignment",
                    )
                    .help("put all indices in one pair of brackets"));
                }
                _ => {
                    return Err(type_error(span, "this cannot be assigned to").help(
                        "the left side is a variable, a part of one, or a flat tuple of those",
                    ));
                }
            };
        }
    }

    fn check_assignable(&self, slot: Slot, span: Span) -> Result<()> {
        let variable = &self.variables[slot];
        let what = match (variable.role, self.context) {
            (Role::Local, _) => return Ok(()),
            (Role::Global(own), Context::Block(block)) if own == block => return Ok(()),
            (Role::Global(own), _) => format!("belongs to the `{}` block", own.name()),
            (Role::Loop, _) => "is a loop variable".to_owned(),
            (Role::Argument, _) => "is an argument".to_owned(),
        };
        Err(type_error(
            span,
            format!("`{}` {what} and cannot be assigned here", variable.name),
        )
        .context(variable.span, "declared here")
        .help("copy it to a new variable and change that"))
    }
}

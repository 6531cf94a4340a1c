//! Typing expressions.

use super::scope::{Checker, Effect};
use super::tree::{Base, Expression, ExpressionKind, Index, Type};
use super::{operator, type_error};
use crate::error::{Error, Result};
use crate::source::Span;
use crate::syntax::ast::{self, ExpressionKind as Parsed};

impl<'a> Checker<'a> {
    pub(super) fn expression(&self, parsed: &ast::Expression<'a>) -> Result<Expression> {
        let span = parsed.span;
        match &parsed.kind {
            Parsed::Int(value) => Ok(typed(ExpressionKind::Int(*value), Type::INT, span, true)),
            Parsed::Real(value) => Ok(typed(ExpressionKind::Real(*value), Type::REAL, span, true)),
            Parsed::Variable(name) => self.variable(name, span),
            Parsed::Unary(operator, operand) => {
                operator::unary(*operator, self.expression(operand)?, span)
            }
            Parsed::Binary(operator, operands) => operator::binary(
                *operator,
                self.expression(&operands[0])?,
                self.expression(&operands[1])?,
                span,
            ),
            Parsed::Conditional(parts) => self.conditional(parts, span),
            Parsed::Call(call) => self.call_expression(call, span),
            Parsed::Index(operand, indices) => {
                self.indexed(self.expression(operand)?, indices, span)
            }
            Parsed::Field(operand, number) => field(self.expression(operand)?, *number, span),
            Parsed::Array(items) => array(self.expressions(items)?, span),
            Parsed::Row(items) => row(self.expressions(items)?, span),
            Parsed::Tuple(items) => self.expressions(items).map(|fields| tuple(fields, span)),
            Parsed::Target => {
                self.permit(Effect::UseTarget, "target()", span)?;
                Ok(typed(ExpressionKind::Target, Type::REAL, span, false))
            }
        }
    }

    pub(super) fn expressions(&self, parsed: &[ast::Expression<'a>]) -> Result<Vec<Expression>> {
        let mut checked = Vec::with_capacity(parsed.len());
        for expression in parsed {
            checked.push(self.expression(expression)?);
        }
        Ok(checked)
    }

    /// An expression that must have, or promote to, the type `expected`.
    pub(super) fn expression_of(
        &self,
        parsed: &ast::Expression<'a>,
        expected: &Type,
    ) -> Result<Expression> {
        coerce(self.expression(parsed)?, expected)
    }

    pub(super) fn condition(&self, parsed: &ast::Expression<'a>) -> Result<Expression> {
        operator::truth(self.expression(parsed)?)
    }

    fn variable(&self, name: &str, span: Span) -> Result<Expression> {
        let slot = self.lookup(name, span)?;
        let variable = &self.variables[slot];
        Ok(typed(
            ExpressionKind::Variable(slot),
            variable.ty.clone(),
            span,
            variable.data_only || self.all_data(),
        ))
    }

    fn conditional(
        &self,
        [condition, then, otherwise]: &[ast::Expression<'a>; 3],
        span: Span,
    ) -> Result<Expression> {
        let condition = self.condition(condition)?;
        let (then, otherwise) = (self.expression(then)?, self.expression(otherwise)?);
        let ty = common_type(&then.ty, &otherwise, "both branches")?;
        let parts = Box::new([condition, promote(then, &ty), promote(otherwise, &ty)]);
        let data_only = all_data(&*parts);
        Ok(typed(
            ExpressionKind::Conditional(parts),
            ty,
            span,
            data_only,
        ))
    }

    fn indexed(
        &self,
        operand: Expression,
        parsed: &[ast::Index<ast::Expression<'a>>],
        span: Span,
    ) -> Result<Expression> {
        let indices = parsed
            .iter()
            .map(|index| self.index(index))
            .collect::<Result<Vec<_>>>()?;
        let ty = indexed_type(&operand.ty, &indices)
            .ok_or_else(|| too_many_indices(&operand, indices.len(), span))?;
        let data_only = operand.data_only;
        let kind = match operand.kind {
            ExpressionKind::Index(inner, mut first) if all_single(&first) => {
                first.extend(indices);
                ExpressionKind::Index(inner, first)
            }
            _ => ExpressionKind::Index(Box::new(operand), indices),
        };
        Ok(typed(kind, ty, span, data_only))
    }

    fn index(&self, parsed: &ast::Index<ast::Expression<'a>>) -> Result<Index> {
        match parsed {
            ast::Index::Single(index) | ast::Index::Multiple(index) => {
                let index = self.expression(index)?;
                match (&index.ty.base, index.ty.dimensions) {
                    (Base::Int, 0) => Ok(Index::Single(index)),
                    (Base::Int, 1) => Ok(Index::Multiple(index)),
                    _ => Err(type_error(
                        index.span,
                        format!("an index cannot have type `{}`", index.ty),
                    )
                    .help("an index is an `int`, an `array[] int` or a range")),
                }
            }
            ast::Index::Range(lower, upper) => {
                let end = |end: &Option<_>| {
                    end.as_ref()
                        .map(|end| self.expression_of(end, &Type::INT))
                        .transpose()
                };
                Ok(Index::Range(end(lower)?, end(upper)?))
            }
        }
    }
}

pub fn typed(kind: ExpressionKind, ty: Type, span: Span, data_only: bool) -> Expression {
    Expression {
        data_only: data_only || !ty.holds_reals(),
        kind,
        ty,
        span,
    }
}

pub fn all_data(expressions: &[Expression]) -> bool {
    expressions.iter().all(|expression| expression.data_only)
}

pub fn all_single(indices: &[Index]) -> bool {
    indices
        .iter()
        .all(|index| matches!(index, Index::Single(_)))
}

/// `expression` as a `target`, to which its type is known to promote.
pub fn promote(expression: Expression, target: &Type) -> Expression {
    if expression.ty == *target {
        return expression;
    }
    let (span, data_only) = (expression.span, expression.data_only);
    let kind = match expression.kind {
        ExpressionKind::Int(value) => ExpressionKind::Real(f64::from(value)),
        _ => ExpressionKind::Promote(Box::new(expression)),
    };
    typed(kind, target.clone(), span, data_only)
}

/// `expression` as a `target`, or the error that it is none.
pub fn coerce(expression: Expression, target: &Type) -> Result<Expression> {
    match expression.ty.promotions_to(target) {
        Some(_) => Ok(promote(expression, target)),
        None => Err(mismatch(&expression.ty, target, expression.span)),
    }
}

#[cold]
fn mismatch(found: &Type, expected: &Type, span: Span) -> Error {
    use Base::{Int, Matrix, Real, RowVector, Vector};
    let error = type_error(span, format!("expected `{expected}`, found `{found}`"));
    let help = match (
        &found.base,
        found.dimensions,
        &expected.base,
        expected.dimensions,
    ) {
        (Real, _, Int, _) => {
            "a real never becomes an integer by itself: change a declaration, or use `to_int` on data"
        }
        (Vector, 0, RowVector, 0) | (RowVector, 0, Vector, 0) => "transpose it with `'`",
        (Int | Real, 0, Vector, 0) => "`rep_vector(x, N)` fills a vector with one value",
        (Int | Real, 0, Matrix, 0) => "`rep_matrix(x, M, N)` fills a matrix with one value",
        (Int | Real, 1, Vector, 0) | (Matrix, 0, Vector, 0) => "convert it with `to_vector`",
        (Int | Real, 1, RowVector, 0) => "convert it with `to_row_vector`",
        (Int | Real, 2, Matrix, 0) | (Vector | RowVector, 0, Matrix, 0) => {
            "convert it with `to_matrix`"
        }
        (Vector | RowVector, 0, Real, 1) => "convert it with `to_array_1d`",
        _ if expected.is_scalar() => {
            "pick one entry with an index, or reduce with a function such as `sum`"
        }
        _ => "change the declaration or the value so that the two types agree",
    };
    error.help(help)
}

fn common_type(so_far: &Type, next: &Expression, parts: &str) -> Result<Type> {
    so_far.join(&next.ty).ok_or_else(|| {
        type_error(
            next.span,
            format!("expected `{so_far}`, found `{}`", next.ty),
        )
        .help(format!("{parts} need the same type"))
    })
}

fn indexed_type(operand: &Type, indices: &[Index]) -> Option<Type> {
    let is_single = |index: &Index| matches!(index, Index::Single(_));
    let (of_array, of_element) = indices.split_at(indices.len().min(operand.dimensions));
    let base = match (&operand.base, of_element) {
        (base, []) => base.clone(),
        (Base::Vector | Base::RowVector, [Index::Single(_)]) => Base::Real,
        (base @ (Base::Vector | Base::RowVector), [_]) => base.clone(),
        (Base::Matrix, [rows, columns @ ..]) if columns.len() < 2 => {
            match (is_single(rows), columns.first().is_some_and(is_single)) {
                (true, true) => Base::Real,
                (true, false) => Base::RowVector,
                (false, true) => Base::Vector,
                (false, false) => Base::Matrix,
            }
        }
        _ => return None,
    };
    Some(
        Type::of(base)
            .array(operand.dimensions - of_array.iter().filter(|index| is_single(index)).count()),
    )
}

#[cold]
fn too_many_indices(operand: &Expression, given: usize, span: Span) -> Error {
    let most = operand.ty.dimensions
        + match operand.ty.base {
            Base::Matrix => 2,
            Base::Vector | Base::RowVector => 1,
            _ => 0,
        };
    type_error(span, format!("too many indices for type `{}`", operand.ty))
        .label(format!("{given} given, and it takes at most {most}"))
        .help("remove an index, or declare the variable with more dimensions")
}

fn field(operand: Expression, number: usize, span: Span) -> Result<Expression> {
    let (Base::Tuple(fields), 0) = (&operand.ty.base, operand.ty.dimensions) else {
        return Err(
            type_error(span, format!("type `{}` has no fields", operand.ty))
                .help("only a tuple has; index anything else with `[]`"),
        );
    };
    let Some(ty) = fields.get(number.wrapping_sub(1)).cloned() else {
        return Err(
            type_error(span, format!("type `{}` has no such field", operand.ty)).help(format!(
                "its fields are numbered from 1 to {}",
                fields.len()
            )),
        );
    };
    let data_only = operand.data_only;
    Ok(typed(
        ExpressionKind::Field(Box::new(operand), number - 1),
        ty,
        span,
        data_only,
    ))
}

fn array(items: Vec<Expression>, span: Span) -> Result<Expression> {
    let element = items.iter().try_fold(items[0].ty.clone(), |ty, item| {
        common_type(&ty, item, "all elements")
    })?;
    let data_only = all_data(&items);
    let items = items
        .into_iter()
        .map(|item| promote(item, &element))
        .collect();
    Ok(typed(
        ExpressionKind::Array(items),
        element.array(1),
        span,
        data_only,
    ))
}

fn row(items: Vec<Expression>, span: Span) -> Result<Expression> {
    let (element, ty) = match items.first() {
        Some(first) if !first.ty.is_scalar() => (Type::ROW_VECTOR, Type::MATRIX),
        _ => (Type::REAL, Type::ROW_VECTOR),
    };
    let data_only = all_data(&items);
    let items = items
        .into_iter()
        .map(|item| coerce(item, &element))
        .collect::<Result<_>>()?;
    Ok(typed(ExpressionKind::Row(items), ty, span, data_only))
}

fn tuple(fields: Vec<Expression>, span: Span) -> Expression {
    let ty = Type::of(Base::Tuple(
        fields.iter().map(|field| field.ty.clone()).collect(),
    ));
    let data_only = all_data(&fields);
    typed(ExpressionKind::Tuple(fields), ty, span, data_only)
}

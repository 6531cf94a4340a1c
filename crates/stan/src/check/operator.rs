//! Typing operators.

use super::expression::{all_data, promote, typed};
use super::signature::broadcast;
use super::tree::{Base, BinaryOperator, Expression, ExpressionKind, Type, UnaryOperator};
use super::type_error;
use crate::error::{Error, Result};
use crate::source::Span;

/// A scalar as a condition. Before Stan 2.34 a real could be one, and it counts as true unless it is zero.
pub fn truth(condition: Expression) -> Result<Expression> {
    let span = condition.span;
    if condition.ty == Type::INT {
        Ok(condition)
    } else if condition.ty == Type::REAL {
        binary(
            BinaryOperator::NotEqual,
            condition,
            typed(ExpressionKind::Real(0.0), Type::REAL, span, true),
            span,
        )
    } else {
        Err(type_error(
            span,
            format!("a condition cannot have type `{}`", condition.ty),
        )
        .help("test one entry at a time, in a loop"))
    }
}

pub fn unary(operator: UnaryOperator, operand: Expression, span: Span) -> Result<Expression> {
    let operand = if operator == UnaryOperator::Not {
        truth(operand)?
    } else {
        operand
    };
    let ty = match (operator, &operand.ty.base, operand.ty.dimensions) {
        (UnaryOperator::Transpose, Base::Vector, 0) => Type::ROW_VECTOR,
        (UnaryOperator::Transpose, Base::RowVector, 0) => Type::VECTOR,
        (UnaryOperator::Transpose, Base::Matrix, 0) => Type::MATRIX,
        (UnaryOperator::Transpose, ..) | (_, Base::Tuple(_), _) => {
            return Err(type_error(
                span,
                format!("`{}` does not apply to `{}`", operator.symbol(), operand.ty),
            )
            .help("it applies to vectors, row vectors and matrices"));
        }
        _ => operand.ty.clone(),
    };
    let data_only = operand.data_only;
    let kind = match (operator, &operand.kind) {
        (UnaryOperator::Negate, ExpressionKind::Int(value)) => ExpressionKind::Int(-value),
        (UnaryOperator::Negate, ExpressionKind::Real(value)) => ExpressionKind::Real(-value),
        _ => ExpressionKind::Unary(operator, Box::new(operand)),
    };
    Ok(typed(kind, ty, span, data_only))
}

pub fn binary(
    operator: BinaryOperator,
    left: Expression,
    right: Expression,
    span: Span,
) -> Result<Expression> {
    use BinaryOperator::{And, ElementPower, Or, Power};
    let (operands, ty) = if matches!(operator, And | Or) {
        ([truth(left)?, truth(right)?], Type::INT)
    } else if left.ty == Type::INT && right.ty == Type::INT && takes_ints(operator) {
        ([left, right], Type::INT)
    } else {
        let (left_type, right_type) = (left.ty.promoted(), right.ty.promoted());
        let ty = match operator {
            ElementPower => broadcast(&[left_type.clone(), right_type.clone()]),
            Power if !left_type.is_scalar() || !right_type.is_scalar() => None,
            _ if left_type.dimensions + right_type.dimensions > 0 => None,
            _ => real_result(operator, &left_type.base, &right_type.base).map(Type::of),
        };
        let ty = ty.ok_or_else(|| no_operator(operator, &left.ty, &right.ty, span))?;
        ([promote(left, &left_type), promote(right, &right_type)], ty)
    };
    let data_only = all_data(&operands);
    Ok(typed(
        ExpressionKind::Binary(operator, Box::new(operands)),
        ty,
        span,
        data_only,
    ))
}

fn takes_ints(operator: BinaryOperator) -> bool {
    !matches!(
        operator,
        BinaryOperator::Power | BinaryOperator::ElementPower | BinaryOperator::LeftDivide
    )
}

fn real_result(operator: BinaryOperator, left: &Base, right: &Base) -> Option<Base> {
    use Base::{Int, Matrix, Real, RowVector, Tuple, Vector};
    use BinaryOperator::*;
    Some(match (operator, left, right) {
        (_, Tuple(_), _) | (_, _, Tuple(_)) => return None,
        (Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual, Real, Real) => Int,
        (Power, Real, Real) => Real,
        (Add | Subtract | Multiply | ElementMultiply | ElementDivide | Divide, shape, Real)
        | (Add | Subtract | Multiply | ElementMultiply | ElementDivide, Real, shape) => {
            shape.clone()
        }
        (Add | Subtract | ElementMultiply | ElementDivide, ..) if left == right => left.clone(),
        (Multiply, RowVector, Vector) => Real,
        (Multiply, Vector, RowVector) | (Multiply | Divide | LeftDivide, Matrix, Matrix) => Matrix,
        (Multiply | Divide, RowVector, Matrix) => RowVector,
        (Multiply | LeftDivide, Matrix, Vector) => Vector,
        _ => return None,
    })
}

#[cold]
fn no_operator(operator: BinaryOperator, left: &Type, right: &Type, span: Span) -> Error {
    use Base::{Int, Real, RowVector, Vector};
    use BinaryOperator::*;
    let help = match (operator, &left.base, &right.base) {
        (Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual, ..) => {
            "compare one entry at a time, in a loop"
        }
        (Modulo | IntegerDivide, ..) => "it takes two integers; for reals there are `fmod` and `/`",
        (Power, ..) => "write `.^` to raise each entry to a power",
        _ if left.dimensions + right.dimensions > 0 => {
            "arrays have no arithmetic: declare a `vector`, or convert with `to_vector`"
        }
        (Multiply, Vector, Vector) | (Multiply, RowVector, RowVector) => {
            "write `.*` to multiply entry by entry, or `dot_product` for the sum of those products"
        }
        (Divide, Int | Real, _) | (Divide, Vector, Vector) | (Divide, RowVector, RowVector) => {
            "write `./` to divide entry by entry"
        }
        _ => "the shapes must fit; `'` transposes",
    };
    type_error(
        span,
        format!(
            "`{}` does not apply to `{left}` and `{right}`",
            operator.symbol()
        ),
    )
    .help(help)
}

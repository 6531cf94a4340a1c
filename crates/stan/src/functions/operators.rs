//! Stan's operators.

use drawmill_model::{Domain, Expr};

use super::arguments::{
    INT_RANGE, check_fit, check_room, common_shape, from_matrix, like, matrix, square,
};
use crate::error::{Error, ErrorKind, Result};
use crate::syntax::ast::{BinaryOperator, UnaryOperator};
use crate::value::{Element, Value};

/// A prefix or postfix operator on any type that it takes.
pub fn unary(operator: UnaryOperator, operand: &Value) -> Result<Value> {
    match (operator, operand) {
        (UnaryOperator::Negate, Value::Int(number)) => {
            on_ints(BinaryOperator::Subtract, 0, *number).map(Value::Int)
        }
        (UnaryOperator::Negate, _) => like(operand, -operand.column()),
        (UnaryOperator::Not, _) => Ok(Value::scalar(Element::Int, operand.column().eq(0.0))),
        (UnaryOperator::Transpose, _) => transpose(operand),
    }
}

pub(super) fn transpose(operand: &Value) -> Result<Value> {
    match operand.shape().element {
        Element::Vector => Value::row_vector(operand.column()),
        Element::RowVector => Value::vector(operand.column()),
        _ => from_matrix(Element::Matrix, matrix(operand).transpose()),
    }
}

/// An infix operator on any types that it takes. An `int` that depends on parameters looks like a `real` here, so
/// it needs [`on_int_columns`].
pub fn binary(operator: BinaryOperator, left: &Value, right: &Value) -> Result<Value> {
    use BinaryOperator::{
        Divide, Equal, Greater, GreaterOrEqual, LeftDivide, Less, LessOrEqual, Multiply, NotEqual,
    };
    match (operator, left, right) {
        (_, Value::Int(left), Value::Int(right)) => {
            on_ints(operator, *left, *right).map(Value::Int)
        }
        (Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual, ..) => {
            Ok(Value::scalar(
                Element::Int,
                on_reals(operator, &left.column(), &right.column()),
            ))
        }
        (_, Value::Real(left), Value::Real(right)) => Value::real(on_reals(operator, left, right)),
        (Multiply, Value::Container(_), Value::Container(_)) => multiply(left, right),
        (Divide, _, Value::Container(_)) => divide_right(left, right),
        (LeftDivide, ..) => divide_left(left, right),
        _ => {
            let shape = common_shape(operator.symbol(), &[left.clone(), right.clone()])?;
            Value::new(shape, on_reals(operator, &left.column(), &right.column()))
        }
    }
}

/// An operator on reals, row by row. Truth is 1 or 0.
pub fn on_reals(operator: BinaryOperator, left: &Expr, right: &Expr) -> Expr {
    use BinaryOperator::*;
    match operator {
        Add => left + right,
        Subtract => left - right,
        Multiply | ElementMultiply => left * right,
        Divide | ElementDivide => left / right,
        LeftDivide => right / left,
        IntegerDivide => (left / right).trunc(),
        Modulo => left.fmod(right),
        Power | ElementPower => left.pow(right),
        Equal => left.eq(right),
        NotEqual => left.ne(right),
        Less => left.lt(right),
        LessOrEqual => left.le(right),
        Greater => left.gt(right),
        GreaterOrEqual => left.ge(right),
        And => left.select(right.ne(0.0), 0.0),
        Or => left.select(1.0, right.ne(0.0)),
    }
}

/// An operator on integers that are held as reals, row by row. It agrees with [`on_ints`].
pub fn on_int_columns(operator: BinaryOperator, left: &Expr, right: &Expr) -> Expr {
    use BinaryOperator::{Divide, ElementDivide, IntegerDivide, Modulo};
    let result = match operator {
        Divide | ElementDivide | IntegerDivide | Modulo => {
            let divisor = right.abs().require(
                Domain::between(1.0, f64::MAX),
                "the size of an integer divisor",
            );
            on_reals(
                if operator == Modulo {
                    Modulo
                } else {
                    IntegerDivide
                },
                left,
                &(divisor * right.sign()),
            )
        }
        _ => on_reals(operator, left, right),
    };
    result.require(INT_RANGE, "this integer")
}

/// An operator on integers. Division rounds towards zero, and overflow is an error.
pub fn on_ints(operator: BinaryOperator, left: i32, right: i32) -> Result<i32> {
    use BinaryOperator::*;
    let result = match operator {
        Add => left.checked_add(right),
        Subtract => left.checked_sub(right),
        Multiply | ElementMultiply => left.checked_mul(right),
        Divide | ElementDivide | IntegerDivide => left.checked_div(right),
        Modulo => left.checked_rem(right),
        Equal => Some((left == right).into()),
        NotEqual => Some((left != right).into()),
        Less => Some((left < right).into()),
        LessOrEqual => Some((left <= right).into()),
        Greater => Some((left > right).into()),
        GreaterOrEqual => Some((left >= right).into()),
        And => Some((left != 0 && right != 0).into()),
        Or => Some((left != 0 || right != 0).into()),
        Power | ElementPower | LeftDivide => {
            unreachable!("the checker promotes these operands to reals")
        }
    };
    result.ok_or_else(|| {
        let (problem, help) = match right {
            0 => ("divides by zero", "test the divisor first"),
            _ => (
                "does not fit an `int`",
                "make one side a real, for example by multiplying by 1.0",
            ),
        };
        Error::new(
            ErrorKind::Domain,
            format!("{left} {} {right} {problem}", operator.symbol()),
        )
        .help(help)
    })
}

/// The product of two of vector, row vector and matrix.
pub(super) fn multiply(left: &Value, right: &Value) -> Result<Value> {
    let ((rows, inner), (right_rows, columns)) = (
        left.shape().rows_and_columns(),
        right.shape().rows_and_columns(),
    );
    check_fit(
        inner == right_rows,
        left,
        right,
        "a product needs as many columns on the left as rows on the right",
    )?;
    check_room(rows, columns)?;
    let element = match (left.shape().element, right.shape().element) {
        (Element::RowVector, Element::Vector) => {
            return Value::real(left.column().dot(right.column()));
        }
        (Element::RowVector, _) => Element::RowVector,
        (_, Element::Vector) => Element::Vector,
        _ => Element::Matrix,
    };
    from_matrix(element, &matrix(left) * &matrix(right))
}

/// `divisor \ dividend`.
pub(super) fn divide_left(divisor: &Value, dividend: &Value) -> Result<Value> {
    solve_left(divisor, dividend, |divisor, dividend| {
        divisor.solve(dividend)
    })
}

/// `dividend / divisor`, for a matrix divisor.
pub(super) fn divide_right(dividend: &Value, divisor: &Value) -> Result<Value> {
    solve_right(dividend, divisor, |dividend, divisor| {
        divisor.transpose().solve(dividend.transpose()).transpose()
    })
}

type Solver = fn(drawmill_model::Matrix, drawmill_model::Matrix) -> drawmill_model::Matrix;

/// The solution X of `divisor * X = dividend`.
pub(super) fn solve_left(divisor: &Value, dividend: &Value, solve: Solver) -> Result<Value> {
    let (left, right) = (square(divisor)?, matrix(dividend));
    check_fit(
        left.rows() == right.rows(),
        divisor,
        dividend,
        "both need the same number of rows",
    )?;
    like(dividend, solve(left, right).into_entries())
}

/// The solution X of `X * divisor = dividend`.
pub(super) fn solve_right(dividend: &Value, divisor: &Value, solve: Solver) -> Result<Value> {
    let (left, right) = (matrix(dividend), square(divisor)?);
    check_fit(
        left.columns() == right.columns(),
        dividend,
        divisor,
        "both need the same number of columns",
    )?;
    like(dividend, solve(left, right).into_entries())
}

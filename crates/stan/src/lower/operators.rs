//! Operators, on values that may vary by lane.

use drawmill_model::{Domain, Expr, Matrix};

use super::Evaluator;
use super::item::{Item, known, no_lane_form};
use super::limits::{CALL_COST, product_cost};
use super::scope::allow_area;
use super::selection::{SubscriptKind, position};
use crate::check::tree::{
    Base, BinaryOperator, Expression, ExpressionKind, Index, Type, UnaryOperator,
};
use crate::error::Result;
use crate::functions::operators::{self, on_int_columns, on_ints, on_reals};
use crate::value::{Element, Shape, Value, valid};

/// All rows of a data matrix are multiplied, and the wanted products picked, if that is at most this many times
/// the work. It saves a copy of the matrix.
const SPARE_ROWS_RATIO: usize = 2;

impl<'p> Evaluator<'p> {
    pub(super) fn unary(
        &mut self,
        operator: UnaryOperator,
        operand: &'p Expression,
    ) -> Result<Item> {
        let item = self.evaluate(operand)?;
        let result = match (operator, &item) {
            (UnaryOperator::Transpose, _) => self.transpose(item),
            (_, Item::Uniform(value)) => operators::unary(operator, value).map(Item::Uniform),
            (UnaryOperator::Not, _) => Item::scalar(Element::Int, item.entry(0).eq(0.0)),
            (UnaryOperator::Negate, _) => {
                let is_int = item.shape().element == Element::Int;
                let negate = |entry: Expr| {
                    if is_int {
                        check_ints(0.0 - entry)
                    } else {
                        Ok(-entry)
                    }
                };
                Item::from_columns(
                    item.shape().clone(),
                    item.entries().map(negate).collect::<Result<_>>()?,
                )
            }
        };
        self.account(result?)
    }

    pub(super) fn transpose(&self, item: Item) -> Result<Item> {
        let (rows, columns) = item.shape().rows_and_columns();
        match (item.shape().element, &item) {
            (Element::Vector, _) => self.reshape(item, Shape::new(Element::RowVector, &[rows])),
            (Element::RowVector, _) => self.reshape(item, Shape::new(Element::Vector, &[columns])),
            (_, Item::Uniform(value)) if !value.is_patched() => {
                operators::unary(UnaryOperator::Transpose, value).map(Item::Uniform)
            }
            _ => {
                let entries = (0..rows * columns)
                    .map(|place| item.entry(place / columns + place % columns * rows));
                Item::from_columns(
                    Shape::new(Element::Matrix, &[columns, rows]),
                    entries.collect(),
                )
            }
        }
    }

    pub(super) fn binary(
        &mut self,
        operator: BinaryOperator,
        [left, right]: &'p [Expression; 2],
        ty: &Type,
    ) -> Result<Item> {
        if matches!(operator, BinaryOperator::And | BinaryOperator::Or) {
            return self.logical(operator == BinaryOperator::Or, left, right);
        }
        if left.ty.is_scalar() && right.ty.is_scalar() {
            return self.scalar_binary(operator, left, right, ty);
        }
        if operator == BinaryOperator::Multiply
            && right.ty == Type::VECTOR
            && let Some(product) = self.row_product(left, right)?
        {
            return Ok(product);
        }
        let operands = [self.evaluate(left)?, self.evaluate(right)?];
        let result = match &operands {
            [Item::Uniform(left), Item::Uniform(right)] => {
                self.spend(cost(operator, left.shape(), right.shape()))?;
                operators::binary(operator, left, right).map(Item::Uniform)
            }
            _ => self.binary_in_lanes(operator, &operands),
        };
        self.account(result?)
    }

    /// `||` if `deciding` is true and else `&&`. The right side runs only where the left does not decide.
    fn logical(
        &mut self,
        deciding: bool,
        left: &'p Expression,
        right: &'p Expression,
    ) -> Result<Item> {
        let left = self.column(left)?;
        self.branch(&left, |this, truth| match truth == deciding {
            true => Ok(Item::Uniform(Value::Int(deciding.into()))),
            false => Item::scalar(Element::Int, this.column(right)?.select(1.0, 0.0)),
        })
    }

    #[inline]
    fn scalar_binary(
        &mut self,
        operator: BinaryOperator,
        left: &'p Expression,
        right: &'p Expression,
        ty: &Type,
    ) -> Result<Item> {
        let (on_integers, gives_integer) = (left.ty.base == Base::Int, ty.base == Base::Int);
        let span = left.span.to(right.span);
        let (left, right) = (self.column(left)?, self.column(right)?);
        let result = match (left.value(), right.value()) {
            (Some(left), Some(right)) if on_integers => {
                return Ok(Item::Uniform(Value::Int(on_ints(
                    operator,
                    left as i32,
                    right as i32,
                )?)));
            }
            _ if on_integers => Item::scalar(Element::Int, on_int_columns(operator, &left, &right))
                .inspect(|result| self.check(span, result)),
            _ if gives_integer => {
                self.decide(|_| Item::scalar(Element::Int, on_reals(operator, &left, &right)))
            }
            _ => Item::scalar(Element::Real, on_reals(operator, &left, &right)),
        };
        self.account(result?)
    }

    fn binary_in_lanes(&mut self, operator: BinaryOperator, operands: &[Item; 2]) -> Result<Item> {
        let [left, right] = operands;
        match (
            operator,
            left.shape().is_scalar() || right.shape().is_scalar(),
        ) {
            (BinaryOperator::Multiply, false) => self.product(left, right),
            (BinaryOperator::Divide | BinaryOperator::LeftDivide, false) => self
                .lane_by_lane(operands, |_, values| {
                    operators::binary(operator, &values[0], &values[1])
                }),
            _ => self.map_entries(operands, false, |columns| {
                on_reals(operator, &columns[0], &columns[1])
            }),
        }
    }

    fn product(&self, left: &Item, right: &Item) -> Result<Item> {
        let ((rows, inner), (right_rows, columns)) = (
            left.shape().rows_and_columns(),
            right.shape().rows_and_columns(),
        );
        if inner != right_rows {
            return Err(no_lane_form());
        }
        self.allow_width((rows * columns).max(inner))?;
        allow_area(rows * inner * columns, self.scope().count)?;
        let shape = match (left.shape().element, right.shape().element) {
            (Element::RowVector, Element::Vector) => Shape::new(Element::Real, &[]),
            (Element::RowVector, _) => Shape::new(Element::RowVector, &[columns]),
            (_, Element::Vector) => Shape::new(Element::Vector, &[rows]),
            _ => Shape::new(Element::Matrix, &[rows, columns]),
        };
        let entry = |place: usize| {
            let row = (0..inner).map(|step| left.entry(place % rows + step * rows));
            dot(
                row.collect(),
                (0..inner)
                    .map(|step| right.entry(step + place / rows * inner))
                    .collect(),
            )
        };
        Item::from_columns(shape, (0..rows * columns).map(entry).collect())
    }

    /// The dot product of `row` and `vector` in lanes, if `row` is written `X[n]` for a matrix `X` that they share.
    pub(super) fn row_product(
        &mut self,
        row: &'p Expression,
        vector: &'p Expression,
    ) -> Result<Option<Item>> {
        let (address, indices) = match &row.kind {
            ExpressionKind::Index(matrix, indices)
                if self.in_lanes() && matrix.ty == Type::MATRIX =>
            {
                match (&matrix.kind, &indices[..]) {
                    (
                        ExpressionKind::Variable(slot),
                        [Index::Single(_)] | [Index::Single(_), Index::Range(None, None)],
                    ) => (self.base + slot, indices),
                    _ => return Ok(None),
                }
            }
            _ => return Ok(None),
        };
        let (subscripts, vector) = (self.subscripts(indices)?, self.evaluate(vector)?);
        let (rows, columns) = self.variables[address].item.shape().rows_and_columns();
        if vector.len() != columns {
            return Err(no_lane_form());
        }
        let product = match (&self.variables[address].item, &subscripts[0].kind, &vector) {
            (Item::Uniform(matrix), SubscriptKind::Single(index), Item::Uniform(vector))
                if rows <= SPARE_ROWS_RATIO * index.len() && !self.is_watched(address) =>
            {
                let wanted = known(index)?
                    .iter()
                    .map(|&index| position(index as i64, rows));
                (&Matrix::new(rows, columns, matrix.column()) * &vector.column())
                    .gather(&wanted.collect::<Result<Vec<_>>>()?)
            }
            _ => match (self.subscript_variable(address, &subscripts)?, vector) {
                (Item::Uniform(row), Item::Uniform(vector)) => row.column().dot(vector.column()),
                (row, vector) => dot(row.entries().collect(), vector.entries().collect()),
            },
        };
        self.spend(columns * product.len())?;
        Item::scalar(Element::Real, product).map(Some)
    }
}

/// The work of an operator on containers beyond that of writing its result, in entries of arithmetic.
fn cost(operator: BinaryOperator, left: &Shape, right: &Shape) -> usize {
    use BinaryOperator::{Divide, LeftDivide, Multiply};
    let ((rows, inner), (_, columns)) = (left.rows_and_columns(), right.rows_and_columns());
    CALL_COST
        + match operator {
            _ if left.is_scalar() || right.is_scalar() => 0,
            Multiply => product_cost(rows, inner, columns).max(left.len()),
            LeftDivide => product_cost(rows, inner, inner.max(columns)),
            Divide => product_cost(rows.max(inner), inner, columns),
            _ => 0,
        }
}

/// The sum of products of columns over lanes. Data times scalars becomes one matrix product.
pub fn dot(left: Vec<Expr>, right: Vec<Expr>) -> Expr {
    for (data, weights) in [(&left, &right), (&right, &left)] {
        let lanes = data.first().map_or(0, Expr::len);
        let is_data = lanes > 1
            && data
                .iter()
                .all(|column| column.is_constant() && column.len() == lanes);
        if is_data
            && weights.iter().all(|weight| weight.len() == 1)
            && !weights.iter().all(Expr::is_constant)
        {
            let matrix = Matrix::new(lanes, data.len(), Expr::concat(data.iter().cloned()));
            return &matrix * &Expr::concat(weights.iter().cloned());
        }
    }
    left.iter()
        .zip(&right)
        .map(|(left, right)| left * right)
        .sum()
}

/// Whole numbers, checked to fit an `int`.
pub fn check_ints(column: Expr) -> Result<Expr> {
    valid(column.require(
        Domain::between(i32::MIN.into(), i32::MAX.into()),
        "this integer",
    ))
}

//! Built-in functions, on values that may vary by lane.

use drawmill_model::Expr;
use smallvec::SmallVec;

use super::Evaluator;
use super::item::{Item, known, no_lane_form};
use super::limits::{CALL_COST, FUNCTION_COST, product_cost};
use super::operators::{check_ints, dot};
use super::selection::{Subscript, SubscriptKind};
use super::summaries::is_reduction;
use crate::check::tree::{Expression, ExpressionKind, Type};
use crate::error::Result;
use crate::functions::{Builtin, Kind, Rejects};
use crate::source::Span;
use crate::value::{Element, Shape, Value};

pub type Values = SmallVec<Value, 4>;

/// Functions that look at sizes and at no entry.
pub const SIZE_QUERIES: [&str; 5] = ["size", "rows", "cols", "num_elements", "dims"];

/// Functions whose result holds only their arguments' entries and zeros, in places that sizes and integers decide.
const REARRANGEMENTS: [&str; 24] = [
    "append_array",
    "append_col",
    "append_row",
    "block",
    "col",
    "diag_matrix",
    "diagonal",
    "head",
    "rep_array",
    "rep_matrix",
    "rep_row_vector",
    "rep_vector",
    "reverse",
    "row",
    "sub_col",
    "sub_row",
    "symmetrize_from_lower_tri",
    "tail",
    "to_array_1d",
    "to_array_2d",
    "to_matrix",
    "to_row_vector",
    "to_vector",
    "transpose",
];

/// Functions whose last argument is the size of their result.
const SIZED_BY_LAST: [&str; 8] = [
    "head",
    "rep_array",
    "rep_row_vector",
    "rep_vector",
    "segment",
    "sub_col",
    "sub_row",
    "tail",
];

/// Whether a function only moves its arguments' entries about.
pub fn is_rearrangement(name: &str) -> bool {
    name == "segment" || REARRANGEMENTS.contains(&name)
}

/// The values of `items`, if none varies.
pub fn all_uniform(items: &[Item]) -> Option<Values> {
    items
        .iter()
        .map(|item| item.as_uniform().cloned())
        .collect()
}

impl<'p> Evaluator<'p> {
    pub(super) fn call_builtin(
        &mut self,
        builtin: &Builtin,
        arguments: &'p [Expression],
        Expression { ty, span, .. }: &Expression,
    ) -> Result<Item> {
        if self.in_lanes()
            && let Some(item) = self.without_reading(builtin, arguments)?
        {
            return Ok(item);
        }
        let items = self.evaluate_all(arguments)?;
        if let Some(summaries) = &self.summaries
            && is_reduction(builtin, arguments, ty)
            && let Some(item) = summaries.reduce(builtin, arguments[0].span, &items)?
        {
            return Ok(item);
        }
        let apply = |this: &mut Self| match all_uniform(&items) {
            Some(values) => {
                this.spend(cost(builtin, &values, ty))?;
                builtin.call(&values).map(Item::Uniform)
            }
            None => this.builtin_in_lanes(builtin, &items, arguments),
        };
        let result =
            match ty.holds_ints() && arguments.iter().any(|argument| argument.ty.holds_reals()) {
                true => self.decide(apply),
                false => apply(self),
            }?;
        if builtin.rejects != Rejects::Never {
            self.check_builtin(*span, builtin, &items, &result)?;
        }
        self.account(result)
    }

    /// The calls that need no copy of their first argument in each lane.
    fn without_reading(
        &mut self,
        builtin: &Builtin,
        arguments: &'p [Expression],
    ) -> Result<Option<Item>> {
        match arguments {
            [row, vector] if builtin.name == "dot_product" => self.row_product(row, vector),
            [argument] if SIZE_QUERIES.contains(&builtin.name) => {
                let item = match argument.kind {
                    ExpressionKind::Variable(slot)
                        if !self.variables[self.base + slot].item.is_tuple() =>
                    {
                        Item::Uniform(blank(&self.variables[self.base + slot].item)?)
                    }
                    _ => self.evaluate(argument)?,
                };
                let value = item
                    .as_uniform()
                    .cloned()
                    .map_or_else(|| blank(&item), Ok)?;
                Ok(Some(Item::Uniform(builtin.call(&[value])?)))
            }
            _ => Ok(None),
        }
    }

    fn builtin_in_lanes(
        &mut self,
        builtin: &Builtin,
        items: &[Item],
        arguments: &[Expression],
    ) -> Result<Item> {
        if let Some(size) = items
            .last()
            .filter(|_| SIZED_BY_LAST.contains(&builtin.name))
        {
            self.require_common(&size.entry(0))?;
        }
        let found = match builtin.kind {
            Kind::Elementwise(apply) => return self.map_entries(items, false, apply),
            Kind::ElementwiseInt(apply) => return self.map_entries(items, true, apply),
            Kind::General(_) if builtin.name == "segment" => self.segment(items)?,
            Kind::General(_) if REARRANGEMENTS.contains(&builtin.name) => {
                self.rearrange(builtin, items, arguments)?
            }
            Kind::General(_) => self.reduce(builtin.name, items)?,
        };
        found.map_or_else(
            || self.lane_by_lane(items, |_, values| builtin.call(values)),
            Ok,
        )
    }

    /// Applies a function of columns to each entry. A scalar stands for every entry.
    pub(super) fn map_entries(
        &self,
        items: &[Item],
        gives_ints: bool,
        apply: impl Fn(&[Expr]) -> Expr,
    ) -> Result<Item> {
        let containers = || {
            items
                .iter()
                .map(Item::shape)
                .filter(|shape| !shape.is_scalar())
        };
        let widest = containers()
            .max_by_key(|shape| shape.element.rank())
            .unwrap_or(items[0].shape());
        if containers().any(|shape| shape.sizes != widest.sizes) {
            return Err(no_lane_form());
        }
        self.allow_width(widest.len())?;
        let entry = |place| {
            apply(
                &items
                    .iter()
                    .map(|item| item.entry(place))
                    .collect::<SmallVec<Expr, 4>>(),
            )
        };
        let shape = if gives_ints {
            Shape::new(Element::Int, &widest.sizes)
        } else {
            widest.promoted()
        };
        Item::from_columns(shape, (0..widest.len()).map(entry).collect())
    }

    /// A segment of one length, whose start may vary, is a range.
    fn segment(&self, items: &[Item]) -> Result<Option<Item>> {
        let (first, len) = (items[1].entry(0), items[2].int()?);
        let kind = SubscriptKind::Range(Some(first.clone()), Some(first + len - 1.0));
        (len > 0)
            .then(|| {
                self.subscript(
                    &items[0],
                    &[Subscript {
                        kind,
                        span: Span::default(),
                    }],
                )
            })
            .transpose()
    }

    /// Calls the function once on the numbers of the entries, to learn where each goes.
    fn rearrange(
        &self,
        builtin: &Builtin,
        items: &[Item],
        arguments: &[Expression],
    ) -> Result<Option<Item>> {
        let (mut sources, mut numbered) = (vec![Expr::default()], Values::new());
        for (position, (item, argument)) in items.iter().zip(arguments).enumerate() {
            if position > 0 && argument.ty == Type::INT {
                let Ok(number) = item.int() else {
                    return Ok(None);
                };
                numbered.push(Value::Int(number));
            } else if item.is_tuple() || self.allow_width(item.len()).is_err() {
                return Ok(None);
            } else {
                numbered.push(Value::new(
                    item.shape().clone(),
                    (sources.len()..sources.len() + item.len()).collect(),
                )?);
                sources.extend(item.entries());
            }
        }
        let result = builtin.call(&numbered)?;
        self.allow_width(result.len())?;
        let columns = known(&result.column())?
            .iter()
            .map(|&number| sources[number as usize].clone())
            .collect();
        Item::from_columns(result.shape().clone(), columns).map(Some)
    }

    /// The common functions of a short vector, written on columns.
    fn reduce(&self, name: &str, items: &[Item]) -> Result<Option<Item>> {
        let (shape, len) = (items[0].shape(), items[0].len());
        if len == 0 || shape.is_scalar() || items.iter().any(|item| item.len() != len) {
            return Ok(None);
        }
        self.allow_width(len)?;
        let entries = || items[0].entries();
        let fold = |combine: fn(Expr, Expr) -> Expr| entries().reduce(combine).unwrap_or_default();
        let each = |columns: Vec<Expr>| Item::from_columns(shape.clone(), columns).map(Some);
        let scalar = match (name, items) {
            ("sum", [_]) => fold(|total, entry| total + entry),
            ("prod", [_]) => fold(|product, entry| product * entry),
            ("mean", [_]) => fold(|total, entry| total + entry) / len,
            ("min", [_]) => fold(|least, entry| least.min(entry)),
            ("max", [_]) => fold(|greatest, entry| greatest.max(entry)),
            ("log_sum_exp", [_]) => log_sum_exp(entries().collect()),
            ("dot_self", [_]) => entries().map(|entry| entry.square()).sum(),
            ("dot_product", [_, other]) => dot(entries().collect(), other.entries().collect()),
            ("softmax" | "log_softmax", [_]) if shape.sizes.len() == 1 => {
                let total = log_sum_exp(entries().collect());
                let share = |entry: Expr| {
                    if name == "softmax" {
                        (entry - &total).exp()
                    } else {
                        entry - &total
                    }
                };
                return each(entries().map(share).collect());
            }
            ("cumulative_sum", [_]) if shape.element != Element::Int => {
                let add = |total: &mut Expr, entry| {
                    *total += entry;
                    Some(total.clone())
                };
                return each(entries().scan(Expr::default(), add).collect());
            }
            _ => return Ok(None),
        };
        match shape.element {
            Element::Int => Item::scalar(Element::Int, check_ints(scalar)?),
            _ => Item::scalar(Element::Real, scalar),
        }
        .map(Some)
    }

    /// Calls `apply` for each lane in turn, and stacks the results.
    pub(super) fn lane_by_lane(
        &mut self,
        items: &[Item],
        mut apply: impl FnMut(&mut Self, &[Value]) -> Result<Value>,
    ) -> Result<Item> {
        let mut results: Vec<Value> = Vec::new();
        for lane in 0..self.scope().count {
            let values = items
                .iter()
                .map(|item| item.lane(lane))
                .collect::<Result<Values>>()?;
            self.spend(CALL_COST + values.iter().map(Value::len).sum::<usize>())?;
            let result = apply(self, &values)?;
            if matches!(result, Value::Tuple(_))
                || results
                    .first()
                    .is_some_and(|first| first.shape() != result.shape())
            {
                return Err(no_lane_form());
            }
            self.allow_width(result.len())?;
            self.record(usize::from(!result.is_known()))?;
            results.push(result);
        }
        let column = |place| Expr::concat(results.iter().map(|result| result.at(place)));
        Item::from_columns(
            results[0].shape().clone(),
            (0..results[0].len()).map(column).collect(),
        )
    }
}

/// The work of a call beyond that of writing its result, in entries of arithmetic.
fn cost(builtin: &Builtin, arguments: &[Value], ty: &Type) -> usize {
    let reads_all = ty.is_scalar() && !SIZE_QUERIES.contains(&builtin.name);
    let own = |argument: &Value| match argument.shape().rows_and_columns() {
        _ if matches!(builtin.kind, Kind::Elementwise(_)) && argument.is_known() => {
            argument.len() * FUNCTION_COST
        }
        (rows, columns) if rows.min(columns) > 1 && builtin.is_cubic() => {
            product_cost(rows, columns, rows.min(columns))
        }
        _ => argument.len() * usize::from(reads_all),
    };
    CALL_COST + arguments.iter().map(own).sum::<usize>()
}

/// Zeros in the shape of `item`, which take no memory.
fn blank(item: &Item) -> Result<Value> {
    Value::new(item.shape().clone(), Expr::default())
}

/// The logarithm of the sum of the exponentials of some columns, lane by lane.
pub fn log_sum_exp(columns: Vec<Expr>) -> Expr {
    columns
        .into_iter()
        .reduce(|total, column| total.ln_add_exp(column))
        .unwrap_or(f64::NEG_INFINITY.into())
}

//! Sorting, ranks and quantiles.

use drawmill_model::{Domain, Expr};

use super::arguments::{known, like, non_empty, places};
use super::{Builtin, general};
use crate::error::Result;
use crate::value::Value;

const SORT: &[&str] = &["(V) -> V", "(array[] S) -> array[] S"];
const INDICES: &[&str] = &["(vector|row_vector|array[] real) -> array[] int"];
const QUANTILE: &[&str] = &[
    "(vector|row_vector|array[] real, real) -> real",
    "(vector|row_vector|array[] real, array[] real) -> array[] real",
];

#[rustfmt::skip]
pub const FUNCTIONS: &[Builtin] = &[
    general("sort_asc", SORT, |x| like(&x[0], sortable(&x[0]).sort())).checked(),
    general("sort_desc", SORT, |x| like(&x[0], sortable(&x[0]).sort().reverse())).checked(),
    general("sort_indices_asc", INDICES, |x| sort_indices(sortable(&x[0]))),
    general("sort_indices_desc", INDICES, |x| sort_indices(-sortable(&x[0]))),
    general("rank", &["(vector|row_vector|array[] real, int) -> int"], |x| rank(&x[0], x[1].int()?)),
    general("quantile", QUANTILE, |x| quantile(&x[0], &x[1])),
];

fn sortable(value: &Value) -> Expr {
    value.column().require(Domain::NUMBER, "a value to sort")
}

/// Equal values keep their order.
fn sort_indices(column: Expr) -> Result<Value> {
    // Adding zero makes -0 and 0 equal under `total_cmp`.
    let values: Vec<f64> = known(column)?.iter().map(|value| value + 0.0).collect();
    let mut order: Vec<usize> = (1..=values.len()).collect();
    order.sort_by(|&left, &right| values[left - 1].total_cmp(&values[right - 1]));
    Value::int_array(order.into())
}

fn rank(values: &Value, index: i32) -> Result<Value> {
    let chosen = values.at(places(index.into(), 1, values.len())?.start);
    Ok(Value::scalar(
        crate::value::Element::Int,
        values.column().lt(chosen).sum(),
    ))
}

/// Linear interpolation between order statistics: type 7 of Hyndman and Fan (1996).
fn quantile(values: &Value, probabilities: &Value) -> Result<Value> {
    let last = non_empty(values)?.len() - 1;
    let sorted = known(sortable(values).sort())?;
    let at = |probability: &f64| {
        let position = probability * last as f64;
        let (below, fraction) = (position as usize, position.fract());
        match fraction {
            0.0 => sorted[below],
            _ => (1.0 - fraction) * sorted[below] + fraction * sorted[below + 1],
        }
    };
    let wanted = known(
        probabilities
            .column()
            .require(Domain::PROBABILITY, "the probability of a quantile"),
    )?;
    like(probabilities, wanted.iter().map(at).collect())
}

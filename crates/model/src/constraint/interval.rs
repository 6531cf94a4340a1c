//! Bounds, offsets and multipliers, which act on each entry alone.

use crate::expr::{in_row, number};
use crate::matrix::invalid;
use crate::{Domain, Expr};

pub(super) fn bounded(free: &Expr, lower: &Expr, upper: &Expr) -> (Expr, Expr) {
    if let Some(error) = bad_bounds(lower, upper) {
        return (error, 0.0.into());
    }
    let value = by_sides(lower, upper, |sides| match sides {
        (true, true) => between(free, lower, upper),
        (true, false) => lower + free.exp(),
        (false, true) => upper - free.exp(),
        (false, false) => free.clone(),
    });
    let log_slopes = by_sides(lower, upper, |sides| match sides {
        // ln s + ln(1 - s) for s = inv_logit(u), with one logarithm.
        (true, true) => (upper - lower).ln() + (free - 2.0 * free.ln_1p_exp()),
        (false, false) => 0.0.into(),
        _ => free.clone(),
    });
    (value, log_slopes.sum())
}

pub(super) fn free_of_bounded(value: &Expr, lower: &Expr, upper: &Expr) -> Expr {
    by_sides(lower, upper, |sides| match sides {
        (true, true) => (value - lower).ln() - (upper - value).ln(),
        (true, false) => (value - lower).ln(),
        (false, true) => (upper - value).ln(),
        (false, false) => value.clone(),
    })
}

pub(super) fn affine(free: &Expr, offset: &Expr, multiplier: &Expr) -> (Expr, Expr) {
    let multiplier = multiplier.require(Domain::POSITIVE, "the multiplier");
    let value = offset.require(Domain::FINITE, "the offset") + &multiplier * free;
    (value, multiplier.ln().broadcast(free.len()).sum())
}

fn between(free: &Expr, lower: &Expr, upper: &Expr) -> Expr {
    let width = upper - lower;
    let (from_below, from_above) = (
        lower + &width * free.inv_logit(),
        upper - &width * (-free).inv_logit(),
    );
    // A value must not round past its bound, and next to a bound of zero it keeps all its digits.
    match (lower.value(), upper.value()) {
        (Some(0.0), _) => from_below,
        (_, Some(0.0)) => from_above,
        (Some(lower), Some(upper)) if lower + (upper - lower) <= upper => from_below,
        _ => free.gt(0.0).select(from_above, from_below),
    }
}

/// For each entry, the `case` that says whether it has a lower bound and whether an upper one.
fn by_sides(lower: &Expr, upper: &Expr, case: impl Fn((bool, bool)) -> Expr) -> Expr {
    let choose = |condition: &Expr, branch: &dyn Fn(bool) -> Expr| match condition.value() {
        Some(known) => branch(known != 0.0),
        None => condition.select(branch(true), branch(false)),
    };
    let (has_lower, has_upper) = (lower.ne(f64::NEG_INFINITY), upper.ne(f64::INFINITY));
    choose(&has_lower, &|below| {
        choose(&has_upper, &|above| case((below, above)))
    })
}

/// The error, if a bound holds one or constant bounds leave no room.
fn bad_bounds(lower: &Expr, upper: &Expr) -> Option<Expr> {
    let in_order = lower.lt(upper);
    if in_order.error().is_some() {
        return Some(in_order);
    }
    let row = in_order.values()?.iter().position(|&holds| holds == 0.0)?;
    let at = |bound: &Expr| Some(number(bound.at(row % bound.len()).value()?));
    let place = in_row((in_order.len() > 1).then_some(row));
    Some(invalid(format!(
        "the lower bound {} is not below the upper bound {}{place}",
        at(lower)?,
        at(upper)?
    )))
}

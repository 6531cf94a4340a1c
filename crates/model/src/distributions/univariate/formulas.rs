//! Pieces of densities and tails that several families share.

use drawmill_math::special::Tail;

use crate::Expr;

/// (x - location) / scale, with the division done once where that is possible.
pub(super) fn standardized(x: &Expr, location: &Expr, scale: &Expr) -> Expr {
    let offset = x - location;
    let hoisted = scale.len() < offset.len() || (scale.is_constant() && !offset.is_constant());
    if hoisted {
        offset * (1.0 / scale)
    } else {
        offset / scale
    }
}

/// `z` as the lower tail of a symmetric distribution sees it.
pub(super) fn mirrored(tail: Tail, z: Expr) -> Expr {
    if tail == Tail::Lower { z } else { -z }
}

/// The log of the `wanted` tail, from the log of the `known` one.
pub(super) fn from_tail(wanted: Tail, known: Tail, log_known: Expr) -> Expr {
    if wanted == known {
        log_known
    } else {
        log_known.ln_1m_exp()
    }
}

/// A tail of a flat distribution, from the amounts `below` and `above` a point that make up `size`.
pub(super) fn flat_tail(tail: Tail, below: Expr, above: Expr, size: &Expr) -> Expr {
    let (inside, outside) = if tail == Tail::Lower {
        (below, above)
    } else {
        (above, below)
    };
    inside
        .lt(&outside)
        .select((&inside / size).ln(), (outside / size).ln_1m())
}

/// A tail of the distribution whose cumulative hazard has this logarithm.
pub(super) fn hazard_tail(tail: Tail, log_hazard: Expr) -> Expr {
    /// Below this the cdf equals the cumulative hazard, which would soon underflow.
    const LINEAR_BELOW: f64 = -40.0;
    let log_ccdf = -log_hazard.exp();
    match tail {
        Tail::Lower => log_hazard
            .lt(LINEAR_BELOW)
            .select(&log_hazard, log_ccdf.ln_1m_exp()),
        Tail::Upper => log_ccdf,
    }
}

/// Negative infinity for data at an `edge` where the terms of a density are opposite infinities.
/// A parameter needs no test, since NaN rejects the point as well.
pub(super) fn vanishing_at(edge: f64, x: &Expr, log_density: Expr) -> Expr {
    match x.values() {
        Some(values) if values.contains(&edge) => only_where(x.ne(edge), log_density),
        _ => log_density,
    }
}

pub(super) fn other(tail: Tail) -> Tail {
    if tail == Tail::Lower {
        Tail::Upper
    } else {
        Tail::Lower
    }
}

/// Negative infinity where `inside` is zero.
pub(super) fn only_where(inside: Expr, log_density: Expr) -> Expr {
    inside.select(log_density, f64::NEG_INFINITY)
}

/// 1 where `lower` ≤ x, with no work if that is sure.
pub(super) fn at_least(x: &Expr, lower: &Expr) -> Expr {
    if lower.range().1 <= x.range().0 {
        1.0.into()
    } else {
        x.ge(lower)
    }
}

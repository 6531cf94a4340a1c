//! Choosing a diagonal, low-rank or dense metric by held-out Fisher divergence against cost.

use drawmill_math::dense::cholesky;

use super::axes::Axes;
use super::standardized::Standardized;
use super::window::Window;
use crate::cost::{Costs, MATRIX_ENTRY};
use crate::linalg::{outer_sum, project};
use crate::metric::Mixing;
use crate::{Metric, MetricKind};

/// A diagonal metric with less divergence than this leaves nothing worth looking for.
const NEGLIGIBLE_DIVERGENCE: f64 = 0.05;

/// Training points for each dimension of a dense fit, and for each direction of a low-rank one,
/// which must also find its directions.
const POINTS_NEEDED: (f64, usize) = (1.5, 3);

/// The most directions searched when the whole space cannot be.
const MAX_SUBSPACE: usize = 64;

/// Fewer points than this cannot be divided into some to fit and some to judge.
const MIN_POINTS: usize = 8;

/// A metric and how well it does.
pub(super) struct Fit {
    pub metric: Metric,
    /// The mean of `|z + grad_z|^2` on points that the mixing was not fitted to.
    pub divergence: f64,
    /// The number of directions searched, if the search paid off; otherwise 0.
    pub searched: usize,
    /// Whether more points would probably give a better metric.
    pub starved: bool,
}

/// What may be spent on a fit.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub costs: Costs,
    pub operations: f64,
    /// Directions that are searched whatever that costs, because they paid off before.
    pub searched: usize,
}

/// The metric that promises the cheapest draws, or `None` if the points tell nothing.
pub(super) fn fit(window: &Window, previous: &Metric, budget: Budget) -> Option<Fit> {
    let points = Standardized::new(window, previous)?;
    let diagonal = Fit {
        metric: Metric::from_parts(points.scales.clone(), Mixing::None),
        divergence: points.divergence(),
        searched: 0,
        starved: false,
    };
    let dimension = window.dimension;
    let promising = dimension > 1 && diagonal.divergence > NEGLIGIBLE_DIVERGENCE;
    let size = search_size(dimension, points.held_out, budget);
    let mixed = (promising && size > 0 && window.len() >= MIN_POINTS)
        .then(|| fit_mixing(points, size, diagonal.divergence, budget))
        .flatten();
    let fit = mixed.unwrap_or(diagonal);
    let metric = window.center(fit.metric)?;
    Some(Fit {
        divergence: fit.divergence + window.offset(&metric),
        metric,
        ..fit
    })
}

/// How many directions `points` training points and the budget allow a fit to search.
fn search_size(dimension: usize, points: usize, budget: Budget) -> usize {
    let affordable = |size: usize| {
        let (points, width) = (points as f64, size as f64);
        let passes = if size < dimension { 14.0 } else { 0.0 };
        let entries = points * width * (passes * dimension as f64 + 6.0 * width);
        // Two fits of two eigendecompositions each.
        let operations = MATRIX_ENTRY * entries + 30.0 * width * width * width;
        size <= budget.searched || operations <= budget.operations
    };
    if points as f64 >= POINTS_NEEDED.0 * dimension as f64 && affordable(dimension) {
        return dimension;
    }
    let most = (points / POINTS_NEEDED.1)
        .min(MAX_SUBSPACE)
        .min(dimension / 2);
    (1..=most).rev().find(|&size| affordable(size)).unwrap_or(0)
}

/// The best metric with mixing among `size` directions, if it beats the diagonal one.
fn fit_mixing(mut points: Standardized, size: usize, diagonal: f64, budget: Budget) -> Option<Fit> {
    let dimension = points.scales.len();
    let basis = (size < dimension).then(|| points.find_subspace(size));
    let (unmixed, allowed) = (points.divergence(), size);
    let (size, positions, gradients) = match &basis {
        Some(basis) if basis.is_empty() => return None,
        Some(basis) => (
            basis.len() / dimension,
            project(dimension, &points.positions, basis),
            project(dimension, &points.gradients, basis),
        ),
        None => (dimension, points.positions, points.gradients),
    };
    let split = points.held_out * size;
    let trained = Axes::fit(size, &positions[..split], &gradients[..split])?;
    let gains = trained.gains(&positions[split..], &gradients[split..]);
    let (kind, divergence) = choose_kind(&gains, dimension, unmixed, diagonal, budget.costs)?;
    let axes = Axes::fit(size, &positions, &gradients).unwrap_or(trained);
    // A search that ran out of directions before it reached its limit has no use for more points.
    let starved = matches!(kind, MetricKind::LowRank(rank) if 2 * rank > allowed)
        && search_size(dimension, 2 * points.held_out, budget) > allowed;
    Some(Fit {
        metric: Metric::from_parts(points.scales, mixing(axes, kind, basis, dimension)?),
        divergence,
        searched: size,
        starved,
    })
}

/// The cheapest way to use the leading axes and the divergence that it leaves, or `None` if that
/// is the diagonal metric. `unmixed` is the divergence to which `gains` apply.
fn choose_kind(
    gains: &[f64],
    dimension: usize,
    unmixed: f64,
    diagonal: f64,
    costs: Costs,
) -> Option<(MetricKind, f64)> {
    // Steps a draw go as the square root of the divergence if it lies in one direction, and as the
    // fourth root if it is spread over many.
    let cost = |kind: MetricKind, divergence: f64, unused: &[f64]| {
        let worst = unused.iter().copied().fold(0.0, f64::max);
        ((1.0 + divergence) * (1.0 + worst)).sqrt().sqrt() * costs.step(kind)
    };
    let (mut best, mut least) = (None, cost(MetricKind::Diagonal, diagonal, gains));
    let mut divergence = unmixed;
    for (index, gain) in gains.iter().enumerate() {
        divergence = (divergence - gain).max(0.0);
        let kind = match index + 1 {
            rank if rank == dimension => MetricKind::Dense,
            rank => MetricKind::LowRank(rank),
        };
        let candidate = cost(kind, divergence, &gains[index + 1..]);
        if candidate < least {
            (best, least) = (Some((kind, divergence)), candidate);
        }
    }
    best
}

fn mixing(axes: Axes, kind: MetricKind, basis: Option<Vec<f64>>, length: usize) -> Option<Mixing> {
    let MetricKind::LowRank(rank) = kind else {
        let variance = |row: usize| axes.stretches[row] * axes.stretches[row];
        let mut factor = outer_sum(length, &axes.directions, variance);
        return cholesky(&mut factor, length).then_some(Mixing::Dense { factor });
    };
    Some(Mixing::LowRank {
        directions: match basis {
            Some(basis) => axes.lift(rank, &basis, length),
            None => axes.directions[..rank * length].to_vec(),
        },
        stretches: axes.stretches[..rank].to_vec(),
    })
}

//! The recent points of all chains, pooled for fitting a metric.

use drawmill_math::vector::{axpy, dot};

use super::history::History;
use crate::Metric;

/// Stretches of chain agree if the variance of their means, beyond chance, is at most this share
/// of the variance within them. It is an R-hat of 1.18: enough to fit a metric, not to infer.
const DISAGREEMENT: f64 = 0.4;

/// Rows of one length, each less the mean of its own chain.
///
/// Centring by chain keeps the distance between separate modes out of the metric.
pub(super) struct Centered {
    pub rows: Vec<f64>,
    /// Each chain's mean, one after another.
    means: Vec<f64>,
    dimension: usize,
}

impl Centered {
    fn new<'a>(dimension: usize, groups: impl Iterator<Item = &'a [f64]>) -> Self {
        let (mut rows, mut means) = (Vec::new(), Vec::new());
        for group in groups.filter(|group| !group.is_empty()) {
            // Working from the first row makes a constant column come out as exactly 0.
            let first = &group[..dimension];
            let filled = rows.len();
            rows.extend_from_slice(group);
            let rows = &mut rows[filled..];
            subtract_from_each(rows, first);
            let mut mean = mean_row(dimension, rows);
            subtract_from_each(rows, &mean);
            axpy(1.0, first, &mut mean);
            means.append(&mut mean);
        }
        Self {
            rows,
            means,
            dimension,
        }
    }

    /// The mean over all chains.
    pub fn mean(&self) -> Vec<f64> {
        mean_row(self.dimension, &self.means)
    }

    /// The variance of each column within chains.
    pub fn variances(&self) -> Vec<f64> {
        mean_squares(self.dimension, &self.rows)
    }

    /// Whether the groups' means agree in every column.
    fn agrees(&self) -> bool {
        let between = Self::new(self.dimension, std::iter::once(&self.means[..])).variances();
        let groups = (self.means.len() / self.dimension) as f64;
        let chance = self.means.len() as f64 / self.rows.len() as f64;
        let allowed = (DISAGREEMENT + chance) * (groups - 1.0) / groups;
        (between.iter().zip(self.variances())).all(|(between, within)| *between <= allowed * within)
    }
}

/// The points that a metric is fitted to.
pub(super) struct Window {
    pub dimension: usize,
    pub positions: Centered,
    pub gradients: Centered,
}

impl Window {
    pub fn new(dimension: usize, histories: &[&History]) -> Self {
        let positions = histories.iter().map(|history| &history.positions[..]);
        let gradients = histories.iter().map(|history| &history.gradients[..]);
        Self {
            dimension,
            positions: Centered::new(dimension, positions),
            gradients: Centered::new(dimension, gradients),
        }
    }

    pub fn len(&self) -> usize {
        self.positions.rows.len() / self.dimension
    }

    /// Centres `metric` where a normal posterior would have its mode, `mean(x) + L L' mean(g)`, or
    /// at `mean(x)` if that correction is too large to believe.
    pub fn center(&self, metric: Metric) -> Option<Metric> {
        let mut center = self.positions.mean();
        let metric = metric.centered_at(&center).ok()?;
        let mut shift = vec![0.0; self.dimension];
        metric.whiten_gradient(&mut self.gradients.mean(), &mut shift);
        if dot(&shift, &shift) <= self.dimension as f64 {
            metric.restore(&shift, &mut center);
        }
        metric.centered_at(&center).ok()
    }

    /// The part of the Fisher divergence from `metric` that is due to the chains' means.
    pub fn offset(&self, metric: &Metric) -> f64 {
        fisher_divergence(metric, &self.positions.means, &self.gradients.means)
    }
}

/// The mean of `|z + grad_z|^2` over rows of positions and gradients, which is 0 for a posterior
/// that `metric` makes standard normal.
pub(super) fn fisher_divergence(metric: &Metric, positions: &[f64], gradients: &[f64]) -> f64 {
    let dimension = metric.dimension();
    let (mut row, mut residual) = (vec![0.0; dimension], vec![0.0; dimension]);
    let rows = (positions.chunks_exact(dimension)).zip(gradients.chunks_exact(dimension));
    let squares = rows.map(|(position, gradient)| {
        row.copy_from_slice(gradient);
        metric.whiten_gradient(&mut row, &mut residual);
        row.copy_from_slice(position);
        metric.whiten(&mut row);
        axpy(1.0, &row, &mut residual);
        dot(&residual, &residual)
    });
    squares.sum::<f64>() / (positions.len() / dimension) as f64
}

/// Whether both halves of every chain agree on the log density and on each coordinate.
pub(super) fn chains_agree(dimension: usize, histories: &[&History]) -> bool {
    let agrees = |width: usize, column: fn(&History) -> &[f64]| {
        let halves = histories.iter().flat_map(|history| {
            let (early, late) = column(history).split_at(history.len() / 2 * width);
            [early, late]
        });
        Centered::new(width, halves).agrees()
    };
    agrees(1, |history| &history.log_densities) && agrees(dimension, |history| &history.positions)
}

/// Whether the log density before each chain's `recent` last points was at another level.
pub(super) fn has_drifted(histories: &[&History], recent: usize) -> bool {
    let (mut older, mut newer) = (Vec::new(), Vec::new());
    for history in histories {
        let (early, late) = (history.log_densities).split_at(history.len().saturating_sub(recent));
        older.extend_from_slice(early);
        newer.extend_from_slice(late);
    }
    let newer = Centered::new(1, std::iter::once(&newer[..]));
    let gap = mean_row(1, &older)[0] - newer.mean()[0];
    gap * gap > newer.variances()[0]
}

fn subtract_from_each(rows: &mut [f64], row: &[f64]) {
    for target in rows.chunks_exact_mut(row.len()) {
        axpy(-1.0, row, target);
    }
}

fn mean_row(dimension: usize, rows: &[f64]) -> Vec<f64> {
    let mut mean = vec![0.0; dimension];
    let weight = dimension as f64 / rows.len() as f64;
    for row in rows.chunks_exact(dimension) {
        axpy(weight, row, &mut mean);
    }
    mean
}

/// The mean square of each column.
pub(super) fn mean_squares(dimension: usize, rows: &[f64]) -> Vec<f64> {
    let mut squares = vec![0.0; dimension];
    let weight = dimension as f64 / rows.len() as f64;
    for row in rows.chunks_exact(dimension) {
        for (square, entry) in squares.iter_mut().zip(row) {
            *square += weight * entry * entry;
        }
    }
    squares
}

//! Fitting a metric to positions alone, where gradients are missing or mislead.

use super::window::Window;
use crate::Metric;
use crate::linalg::outer_sum;

/// Above this dimension, a covariance matrix needs more draws than warm-up makes.
const MAX_DENSE_DIMENSION: usize = 100;

/// Points, for each coordinate of a dense metric, that the previous metric is worth.
const PRIOR_POINTS: f64 = 2.0;

/// The covariance within chains, shrunk towards the shape of the previous metric.
///
/// Shrinking towards the diagonal instead would forget a strong correlation at every fit.
pub(super) fn fit(window: &Window, previous: &Metric) -> Option<Metric> {
    let dimension = window.dimension;
    let dense = (2..=MAX_DENSE_DIMENSION).contains(&dimension);
    let points = window.len() as f64;
    let prior = PRIOR_POINTS * if dense { dimension as f64 } else { 1.0 };
    let weight = points / (points + prior);
    let prior_weight = (1.0 - weight) * spread(window, previous);
    let blend = |sample: Vec<f64>, previous: Vec<f64>| {
        let pairs = sample.into_iter().zip(previous);
        pairs.map(|(sample, previous)| weight * sample + prior_weight * previous)
    };
    let metric = if dense {
        let sample = outer_sum(dimension, &window.positions.rows, |_| 1.0 / points);
        let covariance: Vec<f64> = blend(sample, previous.covariance()).collect();
        Metric::dense(dimension, &covariance)
    } else {
        let variances = blend(window.positions.variances(), previous.variances());
        Metric::diagonal(&variances.map(f64::sqrt).collect::<Vec<_>>())
    };
    metric.ok()?.centered_at(&window.positions.mean()).ok()
}

/// The median variance of the points in the coordinates that `metric` whitens.
fn spread(window: &Window, metric: &Metric) -> f64 {
    let mut rows = window.positions.rows.clone();
    for row in rows.chunks_exact_mut(window.dimension) {
        metric.whiten_offset(row);
    }
    let mut variances = super::window::mean_squares(window.dimension, &rows);
    variances.sort_by(f64::total_cmp);
    variances[(window.dimension - 1) / 2]
}

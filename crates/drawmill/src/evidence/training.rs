//! Fitting a proposal to draws that it will not be used on.
//!
//! A sample covariance of n draws in d dimensions is off by about d² / 4n in the log density, which
//! is fatal from about 50 dimensions on. So a larger model also tries no correlations at all, and
//! those of its curvature, with means and spreads that its gradients sharpen. Held-out draws choose.

use drawmill_math::dense::{Sizes, View, multiply};
use drawmill_model::LogDensity;
use rayon::prelude::*;

use super::proposal::{Frame, Margin, Mixing, Proposal};

/// A sample covariance that is off by less than this has no rival worth its cost, in up to so many dimensions.
/// In more, a nearly normal posterior has rivals that are far better, and more draws must not lose them.
const NEGLIGIBLE_MISFIT: f64 = 0.02;
const FEW_DIMENSIONS: usize = 8;

/// Draws beyond this many a dimension, and beyond the least, add more to the time than to the fit.
const ENOUGH_DRAWS: (usize, usize) = (20, 4000);

/// One draw in this many is held out to choose by.
const HELD_OUT: usize = 4;

/// Past this, a dense matrix takes longer than sampling did.
const MAX_DENSE: usize = 1500;

/// The step of the differences that give the curvature, in standard deviations.
const STEP: f64 = 1e-3;

/// Skewness counts if it is this many standard errors from zero. Draws beyond [`CLIP`] standard
/// deviations count as there, so that one outlier does not decide it.
const SKEW_THRESHOLD: f64 = 3.0;
const CLIP: f64 = 4.0;

/// The points in one piece of parallel work.
pub(super) const BATCH: usize = 128;

/// `None` if a coordinate does not vary.
pub(super) fn fit<D: LogDensity + Clone>(density: &D, chains: &[&[f64]]) -> Option<Proposal> {
    let dimension = density.dimension();
    let all = || {
        chains
            .iter()
            .flat_map(|chain| chain.chunks_exact(dimension))
    };
    let stride = all()
        .count()
        .div_ceil((ENOUGH_DRAWS.0 * dimension).max(ENOUGH_DRAWS.1));
    let points: Vec<f64> = all().step_by(stride).flatten().copied().collect();
    let count = points.len() / dimension;
    let usual_misfit = (dimension * (dimension + 3)) as f64 / (4 * count) as f64;
    if dimension > FEW_DIMENSIONS || usual_misfit > NEGLIGIBLE_MISFIT {
        return best_candidate(density, &points);
    }
    let plain = scaled(&points, dimension)?;
    let mixing = covariance(&plain, &points);
    Some(proposals(Frame { mixing, ..plain }, &points, None).remove(0))
}

fn best_candidate<D: LogDensity + Clone>(density: &D, points: &[f64]) -> Option<Proposal> {
    let dimension = density.dimension();
    let count = points.len() / dimension;
    let (training, held_out) = points.split_at((count - count / HELD_OUT) * dimension);
    let plain = scaled(training, dimension)?;
    let gradients = gradients(density, training);
    let mut mixings = vec![None];
    if dimension <= MAX_DENSE {
        let of_gradients = gradients.as_ref().and_then(|_| curvature(density, &plain));
        mixings.extend(
            [covariance(&plain, training), of_gradients]
                .into_iter()
                .flatten()
                .map(Some),
        );
    }
    let heights = in_parallel(density, held_out, |density, point| {
        Some([density.log_density(point)])
    })?;
    let candidates = mixings.into_par_iter().flat_map_iter(|mixing| {
        let frame = Frame {
            mixing,
            ..plain.clone()
        };
        let candidates = proposals(frame, training, gradients.as_deref()).into_iter();
        candidates.map(|it| (misfit(&it, held_out, &heights), it))
    });
    let candidates = candidates.collect::<Vec<_>>().into_iter();
    Some(
        candidates
            .min_by(|left, right| left.0.total_cmp(&right.0))?
            .1,
    )
}

/// The mean absolute deviation of the log ratio of the density to the proposal.
fn misfit(proposal: &Proposal, points: &[f64], heights: &[f64]) -> f64 {
    let normals = proposal.normals(points);
    let ratios = normals.chunks_exact(proposal.dimension()).zip(heights);
    let ratios: Vec<f64> = ratios
        .map(|(it, height)| height - proposal.log_density(it))
        .collect();
    let mean = ratios.iter().sum::<f64>() / ratios.len() as f64;
    // NaN, of either sign, becomes the worst of all.
    (ratios.iter().map(|ratio| (ratio - mean).abs()).sum::<f64>()).min(f64::INFINITY)
}

/// The frame of the points' means and standard deviations.
fn scaled(points: &[f64], dimension: usize) -> Option<Frame> {
    let (centre, scales) = moments(points, dimension);
    let varies = scales.iter().all(|scale| scale.is_normal());
    let mixing = None;
    varies.then_some(Frame {
        centre,
        scales,
        mixing,
    })
}

fn covariance(plain: &Frame, points: &[f64]) -> Option<Mixing> {
    let size = plain.dimension();
    let depth = Some(points.len() / size).filter(|&count| size > 1 && count > 2 * size)?;
    let (inner, mut matrix) = (plain.enter(points), vec![0.0; size * size]);
    let (view, sizes) = (
        View::new(&inner, size),
        Sizes {
            depth,
            ..Sizes::square(size)
        },
    );
    multiply(sizes, view, view.transposed(), &mut matrix);
    matrix.iter_mut().for_each(|entry| *entry /= depth as f64);
    Mixing::of_covariance(matrix, size)
}

/// The correlations of the normal that bends as the density does at the mean.
fn curvature<D: LogDensity + Clone>(density: &D, plain: &Frame) -> Option<Mixing> {
    let size = plain.dimension();
    let slopes = |step: f64| {
        let mut probes = plain.centre.repeat(size);
        for (probe, scale) in probes.iter_mut().step_by(size + 1).zip(&plain.scales) {
            *probe += step * scale;
        }
        Some(plain.pull_back(&gradients(density, &probes)?))
    };
    let differences = slopes(-STEP)?.into_iter().zip(slopes(STEP)?);
    let precision = differences.map(|(before, after)| (before - after) / (2.0 * STEP));
    Mixing::of_precision(precision.collect(), size)
}

/// The proposal in `frame` that has the points' moments and, given gradients, a sharper one.
fn proposals(frame: Frame, points: &[f64], gradients: Option<&[f64]>) -> Vec<Proposal> {
    let (dimension, inner) = (frame.dimension(), frame.enter(points));
    let (means, sds) = moments(&inner, dimension);
    let standard = |axis: usize, place: usize| (inner[place] - means[axis]) / sds[axis];
    let cubes = averages(inner.len(), dimension, |axis, place| {
        let clipped = standard(axis, place).clamp(-CLIP, CLIP);
        clipped * clipped * clipped
    });
    let least = SKEW_THRESHOLD * (6.0 * dimension as f64 / inner.len() as f64).sqrt();
    let skewness = |axis: usize| {
        if cubes[axis].abs() > least {
            cubes[axis]
        } else {
            0.0
        }
    };
    let plain = |axis: usize| Margin::new(means[axis], sds[axis], skewness(axis));
    let mut margins: Vec<Vec<Margin>> = vec![(0..dimension).map(plain).collect()];
    if let Some(slopes) = gradients.map(|gradients| frame.pull_back(gradients)) {
        // A gradient has mean 0 and covariance -1 with its coordinate. Where the density is nearly
        // normal, what the sample's moments lack is what those two lack.
        let drifts = averages(inner.len(), dimension, |_, place| slopes[place]);
        let pulls = averages(inner.len(), dimension, |axis, at| {
            -slopes[at] * standard(axis, at)
        });
        let sharpened = |axis: usize| match sds[axis] / pulls[axis] {
            variance if variance > 0.0 && variance.is_finite() => Margin::new(
                means[axis] + variance * drifts[axis],
                variance.sqrt(),
                skewness(axis),
            ),
            _ => plain(axis),
        };
        margins.push((0..dimension).map(sharpened).collect());
    }
    (margins
        .into_iter()
        .map(|it| Proposal::new(frame.clone(), it)))
    .collect()
}

/// Each coordinate's mean and standard deviation.
fn moments(points: &[f64], dimension: usize) -> (Vec<f64>, Vec<f64>) {
    let means = averages(points.len(), dimension, |_, place| points[place]);
    let variances = averages(points.len(), dimension, |axis, place| {
        (points[place] - means[axis]) * (points[place] - means[axis])
    });
    (means, variances.into_iter().map(f64::sqrt).collect())
}

/// For each axis, the mean of `term` over its places among `len` coordinates of points.
fn averages(len: usize, dimension: usize, term: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    let mut sums = vec![0.0; dimension];
    for start in (0..len).step_by(dimension) {
        (sums.iter_mut().enumerate()).for_each(|(axis, sum)| *sum += term(axis, start + axis));
    }
    sums.iter()
        .map(|sum| sum / (len / dimension) as f64)
        .collect()
}

/// `None` if the density has no gradient, or one that is not finite.
fn gradients<D: LogDensity + Clone>(density: &D, points: &[f64]) -> Option<Vec<f64>> {
    in_parallel(density, points, |density, point| {
        let mut gradient = vec![0.0; point.len()];
        density.log_density_and_gradient(point, &mut gradient)?;
        gradient
            .iter()
            .all(|slope| slope.is_finite())
            .then_some(gradient)
    })
}

/// The numbers that `work` gives at each point, end to end.
fn in_parallel<D: LogDensity + Clone, T: AsRef<[f64]>>(
    density: &D,
    points: &[f64],
    work: impl Fn(&mut D, &[f64]) -> Option<T> + Sync,
) -> Option<Vec<f64>> {
    let dimension = density.dimension();
    let batch = |density: &mut D, points: &[f64]| {
        let mut results = Vec::new();
        for point in points.chunks_exact(dimension) {
            results.extend_from_slice(work(density, point)?.as_ref());
        }
        Some(results)
    };
    let batches = points
        .par_chunks(BATCH * dimension)
        .map_with(density.clone(), batch);
    Some(batches.collect::<Option<Vec<_>>>()?.concat())
}

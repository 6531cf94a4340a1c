//! The quantiles of a density on a line, from a few of its values.

use drawmill_math::special::normal_quantile;

/// A walk ends when the log density has fallen by this, which is 3.7 standard deviations of a normal.
const DEPTH: f64 = 7.0;

/// It aims at steps of this many standard deviations, and gives up after this many.
const STRIDE: f64 = 0.5;
const MAX_STEPS: usize = 40;

/// A point on the curve from a standard normal variable to one with the density.
pub(super) struct Knot {
    /// The normal variable.
    pub score: f64,
    pub position: f64,
    /// The derivative of the position in the score.
    pub slope: f64,
    /// The probability that it stands for.
    pub mass: f64,
}

/// A position and the log density there.
type Height = (f64, f64);

/// Knots for a density that peaks near `peak`, where its scale is about `scale`. There are none if
/// it does not fall off on both sides.
pub(super) fn knots(
    mut log_density: impl FnMut(f64) -> f64,
    peak: f64,
    scale: f64,
) -> Option<Vec<Knot>> {
    let top = log_density(peak);
    let mut relative = |position: f64| log_density(position) - top;
    let mut heights = walk(&mut relative, peak, -STRIDE * scale)?;
    heights.reverse();
    heights.push((peak, 0.0));
    heights.extend(walk(&mut relative, peak, STRIDE * scale)?);

    let masses: Vec<f64> = (heights.windows(2))
        .map(|pair| mass_between(pair[0], pair[1]))
        .collect();
    let last = heights.len() - 1;
    let mut below = mass_beyond(heights[1], heights[0]);
    let total = below + masses.iter().sum::<f64>() + mass_beyond(heights[last - 1], heights[last]);
    let knot = |(masses, &(position, height)): (&[f64], &Height)| {
        below += masses[0];
        let score = normal_quantile(below / total);
        let normal = libm::exp(-0.5 * score * score) / std::f64::consts::TAU.sqrt();
        Knot {
            score,
            position,
            slope: normal * total / libm::exp(height),
            mass: masses[0].midpoint(masses[1]) / total,
        }
    };
    Some(masses.windows(2).zip(&heights[1..]).map(knot).collect())
}

/// Steps away from the `peak`, where the log density is 0, down to [`DEPTH`].
fn walk(log_density: &mut impl FnMut(f64) -> f64, peak: f64, mut step: f64) -> Option<Vec<Height>> {
    let deviations = |height: f64| (-2.0 * height.min(0.0)).sqrt();
    let (mut heights, mut last) = (Vec::new(), (peak, 0.0));
    for _ in 0..MAX_STEPS {
        let position = last.0 + step;
        let height = log_density(position);
        let stride = (deviations(height) - deviations(last.1)).abs();
        if !height.is_finite() || stride > 2.0 * STRIDE {
            step *= 0.4;
            continue;
        }
        last = (position, height);
        heights.push(last);
        if height < -DEPTH {
            return Some(heights);
        }
        step *= (STRIDE / stride).min(2.0);
    }
    None
}

/// With the log density taken as straight between two points.
fn mass_between(from: Height, to: Height) -> f64 {
    let rise = to.1 - from.1;
    let mean = if rise == 0.0 {
        1.0
    } else {
        libm::expm1(rise) / rise
    };
    (to.0 - from.0) * libm::exp(from.1) * mean
}

/// With the log density taken to go straight on from `inner` through `outer`.
fn mass_beyond(inner: Height, outer: Height) -> f64 {
    libm::exp(outer.1) * (outer.0 - inner.0).abs() / (inner.1 - outer.1)
}

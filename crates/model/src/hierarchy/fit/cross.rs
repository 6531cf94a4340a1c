//! How the sites' posterior means follow the other coordinates, such as a regression's coefficients.

use drawmill_math::vector::{axpy, dot};

use super::smoothed::Smoothed;
use crate::hierarchy::CrossTerm;

/// The coordinates that are followed at most. Each costs as much a gradient as a column of data.
const MAX_FOLLOWED: usize = 32;

/// The step of a difference, as a share of the coordinate's scale.
const STEP: f64 = 1e-4;

/// Conjugate gradients end after this many iterations, or when the squared residual has fallen to
/// this share. One iteration is exact for a single site with independent entries.
const MAX_ITERATIONS: usize = 12;
const TOLERANCE: f64 = 1e-4;

/// A term is kept if one standard deviation of its coordinate moves the site this far, squared.
const WORTH_FOLLOWING: f64 = 0.2;

/// The derivative of the sites' conditional peak in one other coordinate.
pub(super) struct Response {
    coordinate: usize,
    anchor: f64,
    /// In the mapped coordinates.
    pub shifts: Vec<f64>,
    /// The coordinate's variance, given the others that no site holds.
    variance: f64,
}

impl Response {
    /// Whether it moves the site at `coordinates` far enough to be followed.
    pub fn matters(&self, coordinates: &[usize]) -> bool {
        let shifts = coordinates.iter().map(|&at| self.shifts[at]);
        self.variance * shifts.map(|shift| shift * shift).sum::<f64>() > WORTH_FOLLOWING
    }

    /// A small step in the coordinate, and where it takes the `peak`.
    pub fn step(&self, peak: &[f64]) -> (f64, Vec<f64>) {
        let (step, mut moved) = (STEP * self.variance.sqrt(), peak.to_vec());
        axpy(step, &self.shifts, &mut moved);
        moved[self.coordinate] += step;
        (step, moved)
    }

    /// The term for a site whose pulls have these `slopes`, if they are finite.
    pub fn term(&self, slopes: Vec<f64>) -> Option<CrossTerm> {
        slopes
            .iter()
            .all(|slope| slope.is_finite())
            .then_some(CrossTerm {
                coordinate: self.coordinate,
                anchor: self.anchor,
                slopes,
            })
    }
}

/// The responses to the `followed` coordinates at the `peak`, or none if there are too many.
pub(super) fn responses(
    density: &mut Smoothed,
    peak: &[f64],
    scales: &[f64],
    followed: &[usize],
) -> Vec<Response> {
    if followed.len() > MAX_FOLLOWED {
        return Vec::new();
    }
    let mut gradient = vec![0.0; peak.len()];
    density.evaluate(peak, &mut gradient);
    let mut curvature = Curvature {
        density,
        peak,
        gradient,
    };
    let respond = |&coordinate: &usize| curvature.respond(coordinate, scales[coordinate]);
    followed.iter().filter_map(respond).collect()
}

/// Minus the Hessian at the peak, by differences of the gradient.
struct Curvature<'a> {
    density: &'a mut Smoothed,
    peak: &'a [f64],
    gradient: Vec<f64>,
}

impl Curvature<'_> {
    fn times(&mut self, direction: &[f64], step: f64) -> Vec<f64> {
        let mut position = self.peak.to_vec();
        axpy(step, direction, &mut position);
        let mut product = vec![0.0; position.len()];
        self.density.evaluate(&position, &mut product);
        for (entry, before) in product.iter_mut().zip(&self.gradient) {
            *entry = (before - *entry) / step;
        }
        product
    }

    fn within_sites(&self, mut vector: Vec<f64>) -> Vec<f64> {
        for (entry, &sign) in vector.iter_mut().zip(&self.density.signs) {
            *entry = if sign == 0.0 { 0.0 } else { *entry };
        }
        vector
    }

    fn respond(&mut self, coordinate: usize, scale: f64) -> Option<Response> {
        let mut direction = vec![0.0; self.peak.len()];
        direction[coordinate] = 1.0;
        let column = self.times(&direction, STEP * scale);
        let own = column[coordinate];
        let force = self.within_sites(column.into_iter().map(|entry| -entry).collect());
        if !(dot(&force, &force) > TOLERANCE * own.abs()) {
            return None;
        }
        let shifts = self.solve(&force)?;
        // A coordinate that the sites can make up for entirely is left with no curvature.
        let left = (own - dot(&force, &shifts)).max(TOLERANCE * own);
        Some(Response {
            coordinate,
            anchor: self.peak[coordinate],
            shifts,
            variance: 1.0 / left,
        })
    }

    /// Conjugate gradients in the sites' coordinates, where the map has left the curvature near one.
    fn solve(&mut self, force: &[f64]) -> Option<Vec<f64>> {
        let (mut residual, mut direction) = (force.to_vec(), force.to_vec());
        let (mut solution, mut size) = (vec![0.0; force.len()], dot(force, force));
        for _ in 0..MAX_ITERATIONS {
            let product = self.times(&direction, STEP / dot(&direction, &direction).sqrt());
            let product = self.within_sites(product);
            let length = size / dot(&direction, &product);
            if !(length > 0.0 && length.is_finite()) {
                return None;
            }
            axpy(length, &direction, &mut solution);
            axpy(-length, &product, &mut residual);
            let previous = std::mem::replace(&mut size, dot(&residual, &residual));
            if size <= TOLERANCE * dot(force, force) {
                break;
            }
            for (entry, residual) in direction.iter_mut().zip(&residual) {
                *entry = residual + size / previous * *entry;
            }
        }
        Some(solution)
    }
}

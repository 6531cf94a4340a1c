//! Second derivatives by differences of the gradient, and the Newton step that they give.

use drawmill_math::dense::{cholesky, divide_by_lower, divide_by_lower_transposed};
use drawmill_math::vector::{axpy, dot};

use super::climb::Climber;

/// A central difference over this share of a coordinate's reach errs by about 1e-9.
const DIFFERENCE: f64 = 1e-4;
/// A difference spans at least this share of the coordinate itself, so that it is not rounded away.
const LEAST_DIFFERENCE: f64 = 16.0 * f64::EPSILON;
/// Up to this many coordinates, a step takes the whole matrix. Beyond, it takes only products with it.
const MAX_DENSE: usize = 100;
/// Without the matrix, its diagonal comes from this many products. Coordinates that share one
/// disturb each other only as far as they are correlated.
const DIAGONAL_PRODUCTS: usize = 32;
/// What is added to a unit diagonal, so that a flat direction takes no step.
const LEAST_DAMPING: f64 = 1e-12;
/// A matrix that needs more is not finite.
const GREATEST_DAMPING: f64 = 1e12;
/// Conjugate gradients end after this many products, or at this relative or this absolute residual.
const CONJUGATE_LIMITS: (usize, f64, f64) = (250, 1e-4, 1e-11);
/// No coordinate's own slope moves it by more than this, or than its own size, in one step.
const STRIDE: f64 = 2.0;

impl Climber {
    /// The distance over which coordinate `at` matters: its conditional standard deviation, unless
    /// the density is so flat there that its size says more.
    pub(super) fn reach(&self, at: usize) -> f64 {
        self.scales[at].min(match self.surface.axes[at].is_constrained() {
            true => 1.0,
            false => self.here.position[at].abs().max(1.0),
        })
    }

    /// How far a difference in coordinate `at` looks to each side. Adding it does not round.
    pub(super) fn spacing(&self, at: usize) -> f64 {
        let size = self.here.position[at].abs();
        (size + (DIFFERENCE * self.reach(at)).max(LEAST_DIFFERENCE * size)) - size
    }

    /// The Newton step in the coordinates that are not held, turned uphill where the density is not
    /// concave. It renews the scales, and is `None` if a difference met a point with no density.
    pub(super) fn newton_step(&mut self) -> Option<Vec<f64>> {
        let free = self.free();
        let in_units = match free.len() {
            0 => Vec::new(),
            1..=MAX_DENSE => self.dense_step(&free)?,
            _ => self.conjugate_step(&free)?,
        };
        let mut step = vec![0.0; self.scales.len()];
        for (&at, length) in free.iter().zip(in_units) {
            step[at] = length * self.unit(at);
        }
        step.iter().all(|entry| entry.is_finite()).then_some(step)
    }

    /// The negative Hessian in the coordinates `free`, each in its [`unit`](Self::unit), with a
    /// diagonal of ones. Only the lower triangle is meant.
    pub(super) fn information(&mut self, free: &[usize]) -> Option<Vec<f64>> {
        let size = free.len();
        let spacings: Vec<f64> = free.iter().map(|&at| self.spacing(at)).collect();
        let mut matrix = Vec::with_capacity(size * size);
        for (&at, &spacing) in free.iter().zip(&spacings) {
            let fall = self.fall(free, [(at, spacing)].into_iter())?;
            matrix.extend(fall.iter().map(|entry| entry / spacing));
        }
        for (index, &at) in free.iter().enumerate() {
            self.rescale(at, matrix[index * (size + 1)]);
        }
        let units: Vec<f64> = free.iter().map(|&at| self.unit(at)).collect();
        for column in 0..size {
            matrix[column * (size + 1)] = 1.0;
            for row in column + 1..size {
                // Of two estimates of one entry, that from the relatively wider difference rounds less.
                let is_wider = spacings[column] * units[row] >= spacings[row] * units[column];
                let (own, mirrored) = (row + column * size, column + row * size);
                let entry = matrix[if is_wider { own } else { mirrored }];
                matrix[own] = entry * units[row] * units[column];
            }
        }
        Some(matrix)
    }

    /// The coordinate's scale, or zero if nothing depends on it.
    pub(super) fn unit(&self, at: usize) -> f64 {
        Some(self.scales[at])
            .filter(|scale| scale.is_finite())
            .unwrap_or(0.0)
    }

    fn rescale(&mut self, at: usize, curvature: f64) {
        let stride = self.here.position[at].abs().max(STRIDE);
        let least = self.here.gradient[at].abs() / stride;
        self.scales[at] = 1.0 / curvature.abs().max(least).sqrt();
    }

    fn slopes_in_units(&self, free: &[usize]) -> Vec<f64> {
        let slope = |&at: &usize| self.here.gradient[at] * self.unit(at);
        free.iter().map(slope).collect()
    }

    /// The negative Hessian times a small `shift`, in the coordinates `free`.
    fn fall(
        &mut self,
        free: &[usize],
        shift: impl Iterator<Item = (usize, f64)> + Clone,
    ) -> Option<Vec<f64>> {
        let mut fall = vec![0.0; free.len()];
        for side in [-1.0, 1.0] {
            let mut position = self.here.position.clone();
            (shift.clone()).for_each(|(at, length)| position[at] += side * length);
            let (height, gradient) = self.surface.evaluate(&position);
            for (entry, &at) in fall.iter_mut().zip(free) {
                *entry -= 0.5 * side * gradient[at];
            }
            if !(height.is_finite() && fall.iter().all(|entry| entry.is_finite())) {
                return None;
            }
        }
        Some(fall)
    }

    /// Damps the matrix until it is positive definite, as Levenberg did.
    fn dense_step(&mut self, free: &[usize]) -> Option<Vec<f64>> {
        let (matrix, size) = (self.information(free)?, free.len());
        let dampings = std::iter::successors(Some(LEAST_DAMPING), |damping| Some(10.0 * damping));
        let mut dampings = dampings.take_while(|&damping| damping < GREATEST_DAMPING);
        let factor = dampings.find_map(|damping| {
            let mut damped = matrix.clone();
            (damped.iter_mut().step_by(size + 1)).for_each(|entry| *entry += damping);
            cholesky(&mut damped, size).then_some(damped)
        })?;
        let mut step = self.slopes_in_units(free);
        divide_by_lower_transposed(&mut step, &factor, size);
        divide_by_lower(&mut step, &factor, size);
        Some(step)
    }

    /// Conjugate gradients, which stop at the first direction that does not curve downwards
    /// (Nocedal and Wright, *Numerical Optimization*, algorithm 7.1).
    fn conjugate_step(&mut self, free: &[usize]) -> Option<Vec<f64>> {
        let (products, relative, absolute) = CONJUGATE_LIMITS;
        let dampings = self.measure_diagonal(free)?;
        let mut residual = self.slopes_in_units(free);
        let (mut step, mut direction) = (vec![0.0; free.len()], residual.clone());
        let mut squares = dot(&residual, &residual);
        let enough = (relative * squares.sqrt()).max(absolute);
        for iteration in 0..products {
            if squares.sqrt() <= enough {
                break;
            }
            let mut product = self.product(free, &direction)?;
            for ((entry, damping), length) in product.iter_mut().zip(&dampings).zip(&direction) {
                *entry += damping * length;
            }
            let curvature = dot(&direction, &product);
            if !(curvature > 0.0) {
                return Some(if iteration == 0 { direction } else { step });
            }
            axpy(squares / curvature, &direction, &mut step);
            axpy(-squares / curvature, &product, &mut residual);
            let before = std::mem::replace(&mut squares, dot(&residual, &residual));
            for (entry, residual) in direction.iter_mut().zip(&residual) {
                *entry = residual + squares / before * *entry;
            }
        }
        Some(step)
    }

    /// Renews the scales, and returns what each diagonal entry then lacks of one.
    fn measure_diagonal(&mut self, free: &[usize]) -> Option<Vec<f64>> {
        let mut dampings = vec![0.0; free.len()];
        for first in 0..DIAGONAL_PRODUCTS {
            let group = (first..free.len()).step_by(DIAGONAL_PRODUCTS);
            // Mixed signs keep the neighbours' effects from adding up.
            let sign = |index: usize| [1.0, -1.0][index.count_ones() as usize % 2];
            let shift = |index: usize| (free[index], sign(index) * self.spacing(free[index]));
            let shifts: Vec<(usize, f64)> = group.clone().map(shift).collect();
            let fall = self.fall(free, shifts.iter().copied())?;
            for (index, (at, length)) in group.zip(shifts) {
                let curvature = fall[index] / length;
                self.rescale(at, curvature);
                dampings[index] = 1.0 - curvature * self.unit(at) * self.unit(at) + LEAST_DAMPING;
            }
        }
        Some(dampings)
    }

    /// The negative Hessian times `direction`, all in units.
    fn product(&mut self, free: &[usize], direction: &[f64]) -> Option<Vec<f64>> {
        let lengths = free.iter().zip(direction);
        let shifts: Vec<(usize, f64)> =
            (lengths.map(|(&at, length)| (at, length * self.unit(at)))).collect();
        let in_spacings = |&(at, length): &(usize, f64)| length.abs() / self.spacing(at);
        let excess = shifts.iter().map(in_spacings).fold(0.0, f64::max);
        let fall = self.fall(free, shifts.iter().map(|&(at, shift)| (at, shift / excess)))?;
        let in_units = |(fall, &at): (&f64, &usize)| fall * excess * self.unit(at);
        Some(fall.iter().zip(free).map(in_units).collect())
    }
}

//! A monotone curve that makes a skewed coordinate nearly standard normal.
//!
//! Once the funnel is gone, what slows a sampler is the logarithm of the scale itself, whose
//! posterior has a long tail towards zero.

use serde::{Deserialize, Serialize};

use super::profile::Knot;
use crate::Expr;

/// Neither end of the curve is flatter than this share of its middle, since that would stretch a
/// tail which the fit never saw.
const LEAST_SLOPE: f64 = 0.25;

/// A coordinate is left alone unless the log of the curve's slope has a standard deviation above this.
const WORTH_WARPING: f64 = 0.1;

/// Sweeps of coordinate descent on four weights, which is plenty for two digits.
const SWEEPS: usize = 100;

/// Steps of the inverse at most. Newton's method takes about six.
const MAX_STEPS: usize = 200;

/// `u = offset + weights · (p, p², -1/p, -1/p²)`, where `p - 1/p = x` and `p > 0`.
///
/// Each end is a line or a parabola. A parabola turns an exponential tail into a normal one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Warp {
    pub coordinate: usize,
    offset: f64,
    weights: [f64; 4],
}

/// The four functions of `x`, and their slopes times a common divisor.
struct Basis {
    values: [Expr; 4],
    slopes: [Expr; 4],
    divisor: Expr,
}

impl Basis {
    fn at(x: &Expr) -> Self {
        let divisor = (x.square() + 4.0).sqrt();
        let (rising, falling) = (0.5 * (&divisor + x), 0.5 * (&divisor - x));
        let squares = [rising.square(), falling.square()];
        Self {
            values: [rising.clone(), squares[0].clone(), -&falling, -&squares[1]],
            slopes: [rising, 2.0 * &squares[0], falling, 2.0 * &squares[1]],
            divisor,
        }
    }
}

impl Warp {
    /// The curve through `knots`, unless it is nearly straight.
    pub fn fit(coordinate: usize, knots: &[Knot]) -> Option<Self> {
        let column = |part: fn(&Knot) -> f64| knots.iter().map(part).collect::<Expr>();
        let (x, slope) = (column(|knot| knot.score), column(|knot| knot.slope));
        let mass = column(|knot| knot.mass);
        let mean = |values: &Expr| (values.dot(&mass) / mass.sum()).value();
        let log_slope = slope.ln();
        let variance = mean(&(&log_slope - mean(&log_slope)?).square())?;
        if !(variance > WORTH_WARPING * WORTH_WARPING) {
            return None;
        }
        // The relative error of the slope is what bends the density. Tails count for more than
        // their mass, because that is where a sampler is slow.
        let (basis, emphasis) = (Basis::at(&x), mass.sqrt().sqrt());
        let factor = &emphasis / &slope / &basis.divisor;
        let least = LEAST_SLOPE * libm::exp(mean(&log_slope)?);
        let columns = basis.slopes.map(|slope| slope * &factor);
        let mut warp = Self {
            coordinate,
            offset: 0.0,
            weights: least_squares(&columns, &emphasis, [least, 0.0, least, 0.0])?,
        };
        warp.offset = mean(&(column(|knot| knot.position) - warp.apply(&x).0))?;
        warp.is_valid().then_some(warp)
    }

    /// Whether it takes the whole line onto the whole line.
    pub fn is_valid(&self) -> bool {
        let allowed = |weight: &f64| weight.is_finite() && *weight >= 0.0;
        self.offset.is_finite()
            && self.weights.iter().all(allowed)
            && self.weights[0].min(self.weights[2]) > 0.0
    }

    /// The model's coordinate at `x`, and its slope in `x`.
    pub fn apply(&self, x: &Expr) -> (Expr, Expr) {
        let basis = Basis::at(x);
        let combine = |functions: [Expr; 4]| -> Expr {
            let terms = self.weights.into_iter().zip(functions);
            terms
                .map(|(weight, term)| Expr::from(weight).weight(term))
                .sum()
        };
        let slope = combine(basis.slopes) / basis.divisor;
        (combine(basis.values) + self.offset, slope)
    }

    /// The `x` of each of the model's coordinates `u`, by Newton's method inside a shrinking bracket.
    pub fn invert(&self, u: &[f64]) -> Option<Vec<f64>> {
        let mut x = vec![0.0_f64; u.len()];
        let mut brackets = vec![[f64::NEG_INFINITY, f64::INFINITY]; u.len()];
        for _ in 0..MAX_STEPS {
            let (value, slope) = self.apply(&Expr::from(&x));
            let steps = (Expr::from(u) - value) / slope;
            let mut is_settled = true;
            for ((x, bracket), &step) in x.iter_mut().zip(&mut brackets).zip(steps.values()?) {
                let is_small = step.abs() <= 1e-9 * (1.0 + x.abs());
                bracket[usize::from(!(step > 0.0))] = *x;
                *x += step;
                if !(is_small || (bracket[0] < *x && *x < bracket[1])) {
                    *x = bracket[0].midpoint(bracket[1]);
                }
                is_settled &= is_small;
            }
            if is_settled {
                return Some(x);
            }
        }
        None
    }
}

/// The weights, none below its `least`, with which `columns` come nearest to `target`.
fn least_squares(columns: &[Expr; 4], target: &Expr, least: [f64; 4]) -> Option<[f64; 4]> {
    let (mut gram, mut aims) = ([[0.0; 4]; 4], [0.0; 4]);
    for (row, column) in columns.iter().enumerate() {
        aims[row] = column.dot(target).value()?;
        for (entry, other) in gram[row].iter_mut().zip(columns) {
            *entry = column.dot(other).value()?;
        }
    }
    let mut weights = least;
    for row in (0..4).cycle().take(4 * SWEEPS) {
        let reached: f64 = gram[row].iter().zip(weights).map(|(a, b)| a * b).sum();
        weights[row] = (weights[row] + (aims[row] - reached) / gram[row][row]).max(least[row]);
    }
    Some(weights)
}

#[cfg(test)]
mod tests {
    use super::super::profile::knots;
    use super::*;

    #[test]
    fn the_logarithm_of_an_exponential_becomes_nearly_standard_normal() {
        let log_density = |u: f64| u - libm::exp(u);
        let warp = Warp::fit(0, &knots(log_density, 0.0, 1.0).unwrap()).unwrap();
        for x in [-3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0] {
            let below = drawmill_math::special::normal_cdf(x);
            let found = warp.invert(&[libm::log(-libm::log1p(-below))]).unwrap()[0];
            assert!((found - x).abs() < 0.15, "{x} went to {found}");
        }
    }

    #[test]
    fn a_normal_coordinate_and_an_improper_one_are_left_alone() {
        let normal = knots(|u| -50.0 * u * u, 0.01, 1.0).unwrap();
        assert_eq!(Warp::fit(0, &normal), None);
        assert!(knots(|u| -libm::exp(u), 0.0, 1.0).is_none());
    }
}

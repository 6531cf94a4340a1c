//! The function that a fit climbs.

use super::trial::Trial;
use crate::LogDensity;

/// The mean of the mapped log density at two points, one standard deviation either side in every
/// site's coordinates.
///
/// Its peak estimates that of the other parameters' marginal posterior. The plain density's peak
/// can lie where the effects explain all the data and a noise scale vanishes.
pub(super) struct Smoothed {
    pub trial: Trial,
    /// 1 or -1 for each coordinate of a site, and 0 for any other.
    pub signs: Vec<f64>,
    position: Vec<f64>,
    gradient: Vec<f64>,
}

impl Smoothed {
    pub fn new(trial: Trial, signs: Vec<f64>) -> Self {
        Self {
            trial,
            position: signs.clone(),
            gradient: signs.clone(),
            signs,
        }
    }

    pub fn evaluate(&mut self, centre: &[f64], gradient: &mut [f64]) -> f64 {
        gradient.fill(0.0);
        let mut total = 0.0;
        for side in [1.0, -1.0] {
            self.position.copy_from_slice(centre);
            drawmill_math::vector::axpy(side, &self.signs, &mut self.position);
            total += 0.5 * self.trial.evaluate(&self.position, &mut self.gradient);
            drawmill_math::vector::axpy(0.5, &self.gradient, gradient);
        }
        total
    }
}

impl LogDensity for Smoothed {
    fn dimension(&self) -> usize {
        self.signs.len()
    }

    fn log_density(&mut self, position: &[f64]) -> f64 {
        self.evaluate(position, &mut vec![0.0; position.len()])
    }

    fn log_density_and_gradient(&mut self, position: &[f64], gradient: &mut [f64]) -> Option<f64> {
        Some(self.evaluate(position, gradient))
    }
}

//! Telling whether a saved state was made with the density that it is given.

use super::state::Stage;
use super::{Probe, Run};
use crate::{Error, Metric, Point};

/// Another release may add the same terms in another order.
const TOLERANCE: f64 = 1e-9;

/// The share of a coordinate that a change of metric may have rounded away.
const ROUNDING: f64 = 8.0 * f64::EPSILON;

impl Run<'_> {
    /// Sees that the density has the saved value where the chains stand. The evaluations that this
    /// takes are not counted as the run's.
    ///
    /// # Errors
    ///
    /// It has another value at every chain, or it panicked.
    pub fn check_density(&mut self) -> Result<(), Error> {
        let identity = Metric::identity(self.state.dimension);
        let metric = match &self.state.stage {
            Stage::Starting => &identity,
            Stage::Warming(warmup) => &warmup.metric,
            Stage::Sampling(tuning) => &tuning.metric,
        };
        let mut verdict = Ok(());
        let chains = self.state.chains.iter().zip(&mut self.workers).enumerate();
        for (index, (chain, worker)) in chains.filter(|(_, (chain, _))| chain.start.is_some()) {
            let point = &chain.point;
            let other =
                worker.guard(index, |worker| Ok(worker.probe.other_value(metric, point)))?;
            let Some(found) = other else {
                return Ok(());
            };
            verdict = verdict.and(Err(Error::Mismatch(format!(
                "its log density where chain {} stands is {}, and this one's is {found}; give it \
                 the model and the data that it began with",
                index + 1,
                point.log_density
            ))));
        }
        verdict
    }
}

impl Probe<'_> {
    /// The log density at `point`, unless that is the one that the point holds.
    fn other_value(&mut self, metric: &Metric, point: &Point) -> Option<f64> {
        let (position, saved) = (&mut self.workspace.position, point.log_density);
        metric.restore(&point.position, position);
        let mut gradient = vec![0.0; position.len()];
        let with_gradient = (self.density).log_density_and_gradient(position, &mut gradient);
        let changes = (gradient.iter().zip(&*position)).map(|(slope, value)| (slope * value).abs());
        let rounding: f64 = changes.filter(|change| change.is_finite()).sum();
        let allowed = TOLERANCE * saved.abs().max(1.0) + ROUNDING * rounding;
        let differs = |found: &f64| !((found - saved).abs() <= allowed);
        match with_gradient {
            Some(found) if !differs(&found) => None,
            _ => Some(self.density.log_density(position)).filter(differs),
        }
    }
}

//! The interface between a posterior and the samplers.

/// The logarithm of a density on `dimension` real coordinates, up to a constant.
///
/// Each chain works on its own clone, so an implementation may keep scratch space in `self` and
/// should share large data behind an `Arc` or a reference. Return negative infinity where the
/// density is zero; the samplers reject a step to such a point, and one to a NaN as well.
///
/// ```
/// use drawmill_model::LogDensity;
///
/// #[derive(Clone)]
/// struct StandardNormal;
///
/// impl LogDensity for StandardNormal {
///     fn dimension(&self) -> usize {
///         1
///     }
///
///     fn log_density(&mut self, position: &[f64]) -> f64 {
///         -0.5 * position[0] * position[0]
///     }
///
///     fn log_density_and_gradient(&mut self, position: &[f64], gradient: &mut [f64]) -> Option<f64> {
///         gradient[0] = -position[0];
///         Some(self.log_density(position))
///     }
/// }
/// ```
pub trait LogDensity: Send {
    /// The number of coordinates.
    fn dimension(&self) -> usize;

    /// The log density at `position`.
    fn log_density(&mut self, position: &[f64]) -> f64;

    /// Writes the gradient at `position` and returns the log density there.
    ///
    /// The default returns `None`, which means that this density has no gradient anywhere. It can
    /// still be sampled with Metropolis.
    fn log_density_and_gradient(&mut self, position: &[f64], gradient: &mut [f64]) -> Option<f64> {
        let _ = (position, gradient);
        None
    }

    /// Whether the density is expected to have a single mode. That only saves the samplers a search
    /// for better starts: each chain still has its own, and chains that disagree still show it.
    fn has_one_mode(&self) -> bool {
        false
    }

    /// What summaries and errors call the coordinate at the zero-based `index`.
    fn coordinate_name(&self, index: usize) -> String {
        format!("x[{}]", index + 1)
    }

    /// What that quantity nears as the coordinate goes to `limit`, which is infinite. `None` if that is no one number.
    fn coordinate_end(&self, index: usize, limit: f64) -> Option<f64> {
        let _ = index;
        Some(limit)
    }

    /// Why the log density or its gradient is not finite at `position`, if the density can tell.
    fn explain_failure(&mut self, position: &[f64]) -> Option<String> {
        let _ = position;
        None
    }
}

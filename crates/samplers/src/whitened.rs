//! A density seen through a coordinate map.

use drawmill_model::LogDensity;

use crate::Metric;
use crate::run::Nans;

/// The buffers and the counter behind a [`Whitened`] density.
#[derive(Clone, Debug)]
pub(crate) struct Workspace {
    /// Where the density was last evaluated, in its own coordinates.
    pub position: Vec<f64>,
    gradient: Vec<f64>,
    pub evaluations: u64,
    /// `None` unless they are looked for.
    pub nans: Option<Nans>,
}

impl Workspace {
    pub fn new(dimension: usize) -> Self {
        Self {
            position: vec![0.0; dimension],
            gradient: vec![0.0; dimension],
            evaluations: 0,
            nans: None,
        }
    }
}

/// A density as a function of whitened coordinates, which is all that a kernel sees.
///
/// The map is affine, so its Jacobian is a constant and is left out. Every evaluation of a run
/// passes through here and is counted.
pub(crate) struct Whitened<'a> {
    pub density: &'a mut dyn LogDensity,
    pub metric: &'a Metric,
    pub workspace: &'a mut Workspace,
}

impl Whitened<'_> {
    #[inline]
    fn visit(&mut self, whitened: &[f64]) {
        self.metric.restore(whitened, &mut self.workspace.position);
    }
}

impl LogDensity for Whitened<'_> {
    fn dimension(&self) -> usize {
        self.metric.dimension()
    }

    fn log_density(&mut self, position: &[f64]) -> f64 {
        self.visit(position);
        self.workspace.evaluations += 1;
        let log_density = self.density.log_density(&self.workspace.position);
        if let Some(nans) = &mut self.workspace.nans {
            nans.look_at(&self.workspace.position, log_density, &[]);
        }
        log_density
    }

    fn log_density_and_gradient(&mut self, position: &[f64], gradient: &mut [f64]) -> Option<f64> {
        self.visit(position);
        let workspace = &mut *self.workspace;
        let log_density = self
            .density
            .log_density_and_gradient(&workspace.position, &mut workspace.gradient)?;
        workspace.evaluations += 1;
        if let Some(nans) = &mut workspace.nans {
            nans.look_at(&workspace.position, log_density, &workspace.gradient);
        }
        self.metric
            .whiten_gradient(&mut workspace.gradient, gradient);
        Some(log_density)
    }

    fn coordinate_end(&self, index: usize, limit: f64) -> Option<f64> {
        self.density.coordinate_end(index, limit)
    }

    fn coordinate_name(&self, index: usize) -> String {
        self.density.coordinate_name(index)
    }

    fn explain_failure(&mut self, position: &[f64]) -> Option<String> {
        self.visit(position);
        self.density.explain_failure(&self.workspace.position)
    }
}

//! Setting up a run, in new coordinates if the model is a hierarchy that gains by them.

use drawmill_diagnostics::{ProblemKind, Verdict};
use drawmill_model::{Hierarchy, HierarchyMap, MappedDensity, Model};
use drawmill_samplers::{Error, Observer, Outcome, Phase, Point, Progress, Run, Settings, ascend};

use crate::provenance::Purpose;

/// A run that is ready to warm up, and what went before it.
pub(super) struct Launch<'a> {
    pub run: Run<'a>,
    /// The run's coordinates, unless they are the model's own.
    pub mapped: Option<(HierarchyMap, MappedDensity)>,
    pub hierarchy: Option<Hierarchy>,
    /// The evaluations of the density that the run does not know of.
    pub evaluations: u64,
    pub outcome: Outcome,
}

impl<'a> From<Run<'a>> for Launch<'a> {
    fn from(run: Run<'a>) -> Self {
        Self {
            run,
            mapped: None,
            hierarchy: None,
            evaluations: 0,
            outcome: Outcome::Complete,
        }
    }
}

impl Launch<'_> {
    /// Moves a run of a built-in sampler on `model` to mapped coordinates, if they help.
    ///
    /// The chains first start and climb in the model's own. Starts drawn in mapped coordinates would
    /// all lie in the one mode that the map was fitted to, and far from it the map is a hindrance.
    pub fn reparameterize(&mut self, model: &Model, observer: &dyn Observer) -> Result<(), Error> {
        self.hierarchy = Hierarchy::of(model);
        // With no warm-up nothing is tuned, and a given step is meant for the model's coordinates.
        if self.hierarchy.is_none() || self.run.settings().warmup == Some(0) {
            return Ok(());
        }
        let Some(points) = self.run.approach(observer)? else {
            self.outcome = Outcome::Cancelled;
            return Ok(());
        };
        if let Some((map, mut density)) = self.fit(&points, observer)
            && let Some(starts) = self.starts(&points, &mut density)
        {
            let settings = Settings {
                starts,
                gradient_cost: Some(density.gradient_cost() as f64),
                ..self.run.settings().clone()
            };
            self.evaluations += self.run.evaluations();
            self.run = Run::new(&density, settings)?;
            self.mapped = Some((map, density));
        }
        Ok(())
    }

    fn fit(
        &mut self,
        points: &[Point],
        observer: &dyn Observer,
    ) -> Option<(HierarchyMap, MappedDensity)> {
        let hierarchy = self.hierarchy.as_ref()?;
        let highest =
            (points.iter()).max_by(|left, right| left.log_density.total_cmp(&right.log_density))?;
        let mut generator = Purpose::HierarchyMap.generator(self.run.settings().seed);
        let progress = Progress {
            chain: 0,
            phase: Phase::Warmup,
            iteration: 0,
        };
        let (map, evaluations) = hierarchy.fit(
            &highest.position,
            &mut generator,
            &mut |density, position, scales| {
                if observer.observe(progress).is_break() {
                    self.outcome = Outcome::Cancelled;
                    return None;
                }
                Some(ascend(density, position, scales))
            },
        );
        self.evaluations += evaluations;
        let density = hierarchy.density(map.as_ref()?)?;
        Some((map?, density))
    }

    /// The `points` in mapped coordinates, if a chain can stand at each.
    fn starts(
        &mut self,
        points: &[Point],
        density: &mut MappedDensity,
    ) -> Option<Vec<Vec<Option<f64>>>> {
        let start = |point: &Point| {
            let position = density.map(&point.position)?;
            self.evaluations += 1;
            let point = Point::new(density, &position, true).ok()?;
            (point.is_finite()).then(|| position.into_iter().map(Some).collect())
        };
        points.iter().map(start).collect()
    }

    /// Names the funnel, if divergences gather at an extreme of the scale of some effects.
    pub fn place_divergences(&self, verdict: &mut Verdict) -> Option<()> {
        let mut problems = verdict.problems.iter_mut();
        let problem = problems.find(|problem| problem.kind == ProblemKind::Divergences)?;
        let entry = problem.variables.first()?;
        let name = entry.split('[').next()?;
        let (effect, place) = self.hierarchy.as_ref()?.scaled_by(name)?;
        problem.finding += &format!(" `{effect}` narrows with `{name}`, in {place}.");
        Some(())
    }
}

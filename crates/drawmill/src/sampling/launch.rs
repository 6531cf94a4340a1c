//! Setting up a run, in new coordinates if the model is a hierarchy that gains by them.

use drawmill_diagnostics::{ProblemKind, Verdict};
use drawmill_model::{Hierarchy, HierarchyMap, MappedDensity};
use drawmill_samplers::{Observer, Outcome, Phase, Point, Progress, Run, Settings};
use serde::{Deserialize, Serialize};

use super::ascents::Ascent;
use super::starts::Starts;
use crate::Error;
use crate::provenance::Purpose;

/// A run, and what went before it.
pub(super) struct Launch<'a> {
    pub run: Run<'a>,
    /// The run's coordinates, unless they are the model's own.
    pub mapped: Option<(HierarchyMap, MappedDensity)>,
    /// `None` if the model is no hierarchy, or the caller's kernel must see its own coordinates.
    pub hierarchy: Option<Hierarchy>,
    pub approach: Approach,
}

/// How far the choice of coordinates has come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Approach {
    pub is_over: bool,
    /// The evaluations of the density that the run does not know of.
    pub evaluations: u64,
    /// Those of a fit that is under way.
    pub ascents: Vec<Ascent>,
}

/// Called wherever a checkpoint could be made.
type Keep<'k, 'a> = dyn FnMut(&mut Launch<'a>) -> Result<(), Error> + 'k;

impl<'a> Launch<'a> {
    pub fn new(run: Run<'a>, hierarchy: Option<Hierarchy>) -> Self {
        Self {
            run,
            mapped: None,
            hierarchy,
            approach: Approach::default(),
        }
    }

    /// All evaluations of the density so far.
    pub fn gradients(&self) -> u64 {
        self.approach.evaluations + self.run.evaluations()
    }

    /// Moves the run to mapped coordinates, if they help.
    ///
    /// The chains first start and climb in the model's own. Starts drawn in mapped coordinates would
    /// all lie in the one mode that the map was fitted to, and far from it the map is a hindrance.
    pub fn reparameterize(
        &mut self,
        observer: &dyn Observer,
        keep: &mut Keep<'_, 'a>,
    ) -> Result<Outcome, Error> {
        // With no warm-up nothing is tuned, and a given step is meant for the model's coordinates.
        let is_wanted = self.run.settings().warmup != Some(0) && self.run.is_starting();
        let Some(hierarchy) = (self.hierarchy).take_if(|_| is_wanted && !self.approach.is_over)
        else {
            return Ok(Outcome::Complete);
        };
        let outcome = self.choose_coordinates(&hierarchy, observer, keep);
        self.hierarchy = Some(hierarchy);
        outcome
    }

    fn choose_coordinates(
        &mut self,
        hierarchy: &Hierarchy,
        observer: &dyn Observer,
        keep: &mut Keep<'_, 'a>,
    ) -> Result<Outcome, Error> {
        let points = loop {
            keep(self)?;
            match self.run.approach(observer)? {
                Some(points) => break points,
                None if self.run.is_paused() => {}
                None => return Ok(Outcome::Cancelled),
            }
        };
        let map = self.fit(hierarchy, &points, observer, keep)?;
        if !self.approach.is_over {
            return Ok(Outcome::Cancelled);
        }
        if let Some(map) = map
            && let Some(mut density) = hierarchy.density(&map)
            && let Some(starts) = self.starts(&points, &mut density)
        {
            let settings = Settings {
                starts,
                gradient_cost: Some(density.gradient_cost() as f64),
                ..self.run.settings().clone()
            };
            self.approach.evaluations += self.run.evaluations();
            self.run = Run::new(&density, settings)?;
            self.mapped = Some((map, density));
        }
        Ok(Outcome::Complete)
    }

    /// Ends the approach, unless the observer cancels it.
    fn fit(
        &mut self,
        hierarchy: &Hierarchy,
        points: &[Point],
        observer: &dyn Observer,
        keep: &mut Keep<'_, 'a>,
    ) -> Result<Option<HierarchyMap>, Error> {
        let highest = (points.iter())
            .max_by(|left, right| left.log_density.total_cmp(&right.log_density))
            .expect("a run has a chain");
        let mut generator = Purpose::HierarchyMap.generator(self.run.settings().seed);
        let progress = Progress {
            chain: 0,
            phase: Phase::Warmup,
            iteration: 0,
        };
        let replayed: u64 = self.approach.ascents.iter().map(Ascent::gradients).sum();
        let (mut rounds, mut is_going) = (0.., Ok(true));
        let (map, evaluations) = hierarchy.fit(
            &highest.position,
            &mut generator,
            &mut |density, position, scales| {
                if let Some(ascent) = self.approach.ascents.get(rounds.next()?) {
                    ascent.replay(position, scales);
                    return Some(ascent.gain());
                }
                let ascent = Ascent::make(density, position, scales);
                let gain = ascent.gain();
                self.approach.ascents.push(ascent);
                is_going = keep(self).map(|()| observer.observe(progress).is_continue());
                matches!(is_going, Ok(true)).then_some(gain)
            },
        );
        if is_going? {
            self.approach = Approach {
                is_over: true,
                evaluations: replayed + evaluations,
                ascents: Vec::new(),
            };
        }
        Ok(map)
    }

    /// The `points` in mapped coordinates, if a chain can stand at each.
    fn starts(
        &mut self,
        points: &[Point],
        density: &mut MappedDensity,
    ) -> Option<Vec<Vec<Option<f64>>>> {
        let settings = self.run.settings();
        let mut generator = Purpose::HierarchyMap.generator(settings.seed);
        generator.jump();
        let mut starts = Starts::new(density, generator);
        let start = |point: &Point| {
            let position = match settings.starts.is_empty() {
                true => starts.after(&point.position),
                false => starts.at(&point.position),
            };
            Some(position?.into_iter().map(Some).collect())
        };
        let chosen = points.iter().map(start).collect();
        self.approach.evaluations += starts.evaluations;
        chosen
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

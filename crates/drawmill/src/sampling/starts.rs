//! Where chains start in a hierarchy's mapped coordinates.
//!
//! A climb in the model's own coordinates often ends deep in a funnel, which takes hundreds of
//! iterations to leave. So a chain starts near the map's peak instead, unless its own point leads up
//! to another mode that could matter.

use drawmill_model::{Generator, MappedDensity};
use drawmill_samplers::{Point, Settings, Summit};

use crate::provenance::Purpose;

/// Chooses the starts, and counts the gradients that this takes.
pub(super) struct Starts<'a> {
    density: &'a mut MappedDensity,
    generator: Generator,
    /// Whether the caller chose where the chains began.
    are_given: bool,
    /// The top of the mode that the map was fitted to, once it has been climbed.
    peak: Option<Summit>,
    /// The highest top of any other mode, if that is higher.
    higher: Option<Summit>,
    pub evaluations: u64,
}

impl<'a> Starts<'a> {
    pub fn new(density: &'a mut MappedDensity, settings: &Settings) -> Self {
        let mut generator = Purpose::HierarchyMap.generator(settings.seed);
        generator.jump();
        Self {
            density,
            generator,
            are_given: !settings.starts.is_empty(),
            peak: None,
            higher: None,
            evaluations: 0,
        }
    }

    /// Each of `points` in mapped coordinates, or a random point near the peak if that loses no mode.
    /// There are none unless a chain can stand at each.
    pub fn for_all(&mut self, points: &[Point]) -> Option<Vec<Vec<Option<f64>>>> {
        let start = |point: &Point| {
            let mapped = self.density.map(&point.position)?;
            let reached = self.stand(&mapped)?.position;
            let instead = (!self.are_given).then(|| self.instead_of(&reached));
            let position = instead.flatten().unwrap_or(reached);
            Some(position.into_iter().map(Some).collect())
        };
        points.iter().map(start).collect()
    }

    /// Where one of those points led that is higher than the map's peak, in the model's own coordinates.
    pub fn higher_peak(&mut self) -> Option<Vec<f64>> {
        let mut position = self.higher.as_ref()?.position().to_vec();
        self.density.restore(&mut position);
        Some(position)
    }

    fn instead_of(&mut self, reached: &[f64]) -> Option<Vec<f64>> {
        let scattered = self.density.scattered(reached, &mut self.generator);
        self.stand(&scattered)?;
        if self.peak.is_none() {
            self.peak = self.climb(&scattered);
        }
        let own = self.climb(reached)?;
        let peak = self.peak.as_ref()?;
        if peak.stands_for(&own) {
            return Some(scattered);
        }
        if own.is_above(self.higher.as_ref().unwrap_or(peak)) {
            self.higher = Some(own);
        }
        None
    }

    fn climb(&mut self, from: &[f64]) -> Option<Summit> {
        let (summit, evaluations) = Summit::above(self.density, from);
        self.evaluations += u64::from(evaluations);
        summit
    }

    fn stand(&mut self, position: &[f64]) -> Option<Point> {
        self.evaluations += 1;
        Point::finite(self.density, position)
    }
}

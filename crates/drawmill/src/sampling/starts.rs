//! Where chains start in a hierarchy's mapped coordinates.
//!
//! A climb in the model's own coordinates often ends deep in a funnel, which takes hundreds of
//! iterations to leave. So a chain starts near the map's peak instead, unless its own point leads up
//! to another mode that could matter.

use drawmill_model::{Generator, MappedDensity};
use drawmill_samplers::{Point, Summit};

/// Chooses the starts, and counts the gradients that this takes.
pub(super) struct Starts<'a> {
    density: &'a mut MappedDensity,
    generator: Generator,
    /// The top of the mode that the map was fitted to, once it has been climbed.
    peak: Option<Summit>,
    pub evaluations: u64,
}

impl<'a> Starts<'a> {
    pub fn new(density: &'a mut MappedDensity, generator: Generator) -> Self {
        Self {
            density,
            generator,
            peak: None,
            evaluations: 0,
        }
    }

    /// The mapped coordinates of `position`, if a chain can stand there.
    pub fn at(&mut self, position: &[f64]) -> Option<Vec<f64>> {
        let mapped = self.density.map(position)?;
        self.stand(&mapped).map(|point| point.position)
    }

    /// The same, or a random point near the peak if that loses no mode. A point that has no mapped
    /// coordinates, such as a long chain that explodes, is in none that matters.
    pub fn after(&mut self, position: &[f64]) -> Option<Vec<f64>> {
        let Some(reached) = self.at(position) else {
            let scattered = self.density.scattered(position, &mut self.generator);
            return self.stand(&scattered).map(|point| point.position);
        };
        Some(self.instead_of(&reached).unwrap_or(reached))
    }

    fn instead_of(&mut self, reached: &[f64]) -> Option<Vec<f64>> {
        let scattered = self.density.scattered(reached, &mut self.generator);
        self.stand(&scattered)?;
        if self.peak.is_none() {
            self.peak = self.climb(&scattered);
        }
        let own = self.climb(reached)?;
        self.peak.as_ref()?.stands_for(&own).then_some(scattered)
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

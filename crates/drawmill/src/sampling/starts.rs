//! Where chains start in a hierarchy's mapped coordinates.
//!
//! A climb in the model's own coordinates often ends deep in a funnel, which takes hundreds of
//! iterations to leave. So a chain starts near the map's peak instead, unless its own point leads up
//! to another mode that could matter.

use drawmill_model::{Generator, LogDensity, MappedDensity};
use drawmill_samplers::{Point, ascend, is_negligible};

use super::ascents::Counted;

/// Ascents at most, and the gain in log density below which one is the last.
const MAX_ASCENTS: usize = 3;
const LEVEL: f64 = 1.0;

/// Two peaks are one if no coordinate differs by more than this many of its scales.
const SAME_PEAK: f64 = 3.0;

/// Chooses the starts, and counts the gradients that this takes.
pub(super) struct Starts<'a> {
    density: &'a mut MappedDensity,
    generator: Generator,
    /// The top of the mode that the map was fitted to, once it has been climbed.
    peak: Option<Peak>,
    pub evaluations: u64,
}

struct Peak {
    point: Point,
    scales: Vec<f64>,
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

    /// The same, or a random point near the peak if that loses no mode.
    pub fn after(&mut self, position: &[f64]) -> Option<Vec<f64>> {
        let reached = self.at(position)?;
        Some(self.instead_of(&reached).unwrap_or(reached))
    }

    fn instead_of(&mut self, reached: &[f64]) -> Option<Vec<f64>> {
        let scattered = self.density.scattered(reached, &mut self.generator);
        self.stand(&scattered)?;
        if self.peak.is_none() {
            self.peak = self.climb(&scattered);
        }
        let (own, peak) = (self.climb(reached)?.point, self.peak.as_ref()?);
        let ends = own.position.iter().zip(&peak.point.position);
        let is_same = (ends.zip(&peak.scales))
            .all(|((own, other), scale)| (own - other).abs() <= SAME_PEAK * scale);
        (is_same || is_negligible(own.log_density, peak.point.log_density, reached.len()))
            .then_some(scattered)
    }

    fn climb(&mut self, from: &[f64]) -> Option<Peak> {
        let (mut position, mut scales) = (from.to_vec(), vec![1.0; self.density.dimension()]);
        let mut counted = Counted(self.density, 0);
        for _ in 0..MAX_ASCENTS {
            if ascend(&mut counted, &mut position, &mut scales) < LEVEL {
                break;
            }
        }
        self.evaluations += u64::from(counted.1);
        let point = self.stand(&position)?;
        Some(Peak { point, scales })
    }

    fn stand(&mut self, position: &[f64]) -> Option<Point> {
        self.evaluations += 1;
        (Point::new(self.density, position, true).ok()).filter(Point::is_finite)
    }
}

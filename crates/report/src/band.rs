//! The error of a cdf, inside the band that it may not leave.

use crate::Html;
use crate::axis::reach;
use crate::frame::{Frame, Ink, marker, path};

/// The space beyond the band or the largest error.
const HEADROOM: f64 = 1.15;
/// More would hide the line. Past this, only failures are marked, one for each stretch of points.
const MAX_MARKERS: usize = 30;
const PERCENT: f64 = 100.0;

/// The sampled cdf at one exact quantile.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BandPoint {
    /// The exact cdf.
    pub probability: f64,
    /// The sampled cdf less the exact one.
    pub error: f64,
    /// The least and the greatest error that pass.
    pub allowed: [f64; 2],
}

/// A sampled cdf less the exact one, against the exact one.
#[derive(Clone, Copy, Debug)]
pub struct ErrorBand<'a> {
    /// The variable, which the horizontal axis names.
    pub variable: &'a str,
    /// In ascending order of probability.
    pub points: &'a [BandPoint],
}

impl ErrorBand<'_> {
    /// The plot, as inline SVG. Points outside the band are crosses.
    pub fn draw(&self) -> Html {
        let points = || self.points.iter();
        let values = points().flat_map(|point| [point.error, point.allowed[0], point.allowed[1]]);
        let limit = HEADROOM * PERCENT * reach(values);
        let mut frame = Frame::new([0.0, 1.0], [-limit, limit]);
        let edge = |side: usize| {
            points().map(move |point| [point.probability, PERCENT * point.allowed[side]])
        };
        let band = frame.through(edge(0).chain(edge(1).rev()));
        frame.series("Allowed band", Ink::Area("band"), &band);
        frame.add(path("zero", &frame.through([[0.0, 0.0], [1.0, 0.0]])));
        let line = frame.through(points().map(|point| [point.probability, PERCENT * point.error]));
        frame.series("Sampled − exact cdf", Ink::Line("sampled"), &line);
        let stretch = self.points.len().div_ceil(MAX_MARKERS).max(1);
        for points in self.points.chunks(stretch) {
            let fails = |at: &&BandPoint| !(at.allowed[0]..=at.allowed[1]).contains(&at.error);
            let failure = points.iter().find(fails);
            if let Some(point) = failure.or(points.first().filter(|_| stretch == 1)) {
                let (x, y) = (
                    frame.x.place(point.probability),
                    frame.y.place(PERCENT * point.error),
                );
                frame.add(marker([x, y], failure.is_none()));
            }
        }
        let description = format!("The error in the cdf of {}, and its band", self.variable);
        let x_title = format!("Exact cdf of {}", self.variable);
        frame.finish(&description, [&x_title, "Error (percentage points)"])
    }
}

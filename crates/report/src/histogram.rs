//! A density over a histogram of draws.

use crate::Html;
use crate::axis::reach;
use crate::frame::{Frame, Ink};

/// The space above the tallest shape.
const HEADROOM: f64 = 1.05;
/// A density may be unbounded, so it is followed only to this multiple of the tallest bar.
const MAX_PEAK: f64 = 1.5;

/// Draws in bins of equal width, under the density that they should have.
#[derive(Clone, Copy, Debug)]
pub struct Histogram<'a> {
    /// The variable, which labels the horizontal axis.
    pub variable: &'a str,
    /// From the start of the first bin to the end of the last.
    pub range: [f64; 2],
    /// The draws in each bin.
    pub counts: &'a [usize],
    /// All the draws, with those outside the range, so that the bars are on the density's scale.
    pub draws: usize,
    /// Values in ascending order, each with the exact density there.
    pub density: &'a [[f64; 2]],
}

impl Histogram<'_> {
    /// The plot, as inline SVG.
    pub fn draw(&self) -> Html {
        let width = (self.range[1] - self.range[0]) / self.counts.len() as f64;
        let height = |&count: &usize| count as f64 / (self.draws as f64 * width);
        let tallest = reach(self.counts.iter().map(height));
        let peak = reach(self.density.iter().map(|&[_, density]| density));
        let top = match tallest > 0.0 {
            true => peak.clamp(tallest, MAX_PEAK * tallest),
            false => peak,
        };
        let mut frame = Frame::new(self.range, [0.0, HEADROOM * top]);
        let bar = |(bin, count): (usize, &usize)| {
            let edge = |bin: usize| frame.x.place(self.range[0] + bin as f64 * width);
            let (floor, roof) = (frame.y.place(0.0), frame.y.place(height(count)));
            format!("M{} {floor}V{roof}H{}V{floor}z", edge(bin), edge(bin + 1))
        };
        let bars: String = self.counts.iter().enumerate().map(bar).collect();
        frame.series("Draws", Ink::Area("bars"), &bars);
        let curve = frame.through(self.density.iter().copied());
        frame.series("Exact density", Ink::Line("exact"), &curve);
        let description = format!("The exact density of {} over its draws", self.variable);
        frame.finish(&description, [self.variable, "Density"])
    }
}

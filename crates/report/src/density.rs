//! Densities: a posterior with its credible set and its prior, and data among their replicates.

use crate::Html;
use crate::axis::reach;
use crate::panel::{HEIGHT, Panel, TITLE_WIDTH};

/// The space above the tallest curve.
const HEADROOM: f64 = 1.05;
/// Another curve is followed only to this multiple of the main one's height.
const MAX_PEAK: f64 = 2.0;

/// Values in ascending order, each with the density there. Two points at one value make a step.
pub type Curve = Vec<[f64; 2]>;

/// A posterior density.
#[derive(Clone, Copy, Debug)]
pub struct Density<'a> {
    /// The variable, which labels the horizontal axis.
    pub variable: &'a str,
    /// The density, over the whole range of the plot.
    pub curve: &'a Curve,
    /// The pieces of the credible set, which are shaded.
    pub set: &'a [[f64; 2]],
    /// The prior's density over that range.
    pub prior: Option<&'a Curve>,
}

impl Density<'_> {
    /// The plot, as inline SVG.
    pub fn draw(&self) -> Html {
        let mut panel = panel(self.curve, self.prior);
        for &[from, to] in self.set {
            let inside = self.curve.iter().filter(|[x, _]| from < *x && *x < to);
            let edge = |x: f64| [x, self.height_at(x)];
            let outline = [[from, 0.0], edge(from)].into_iter().chain(inside.copied());
            panel.line("set", outline.chain([edge(to), [to, 0.0]]));
        }
        (self.prior.iter()).for_each(|prior| panel.line("prior", prior.iter().copied()));
        panel.line("sampled", self.curve.iter().copied());
        let description = format!("The posterior density of {}", self.variable);
        panel.finish(&description, [self.variable, "Density"])
    }

    fn height_at(&self, value: f64) -> f64 {
        let next = self.curve.partition_point(|[x, _]| *x < value);
        match (self.curve.get(next.wrapping_sub(1)), self.curve.get(next)) {
            (Some([x0, y0]), Some([x1, y1])) => y0 + (y1 - y0) * (value - x0) / (x1 - x0),
            (Some([_, y]), None) | (None, Some([_, y])) => *y,
            (None, None) => 0.0,
        }
    }
}

/// The density of observed values, over those of data sets that the model replicated.
#[derive(Clone, Copy, Debug)]
pub struct Replicates<'a> {
    /// The outcome, which labels the horizontal axis.
    pub variable: &'a str,
    /// The density of the data, over the whole range of the plot.
    pub observed: &'a Curve,
    /// That of each replicate.
    pub replicates: &'a [Curve],
}

impl Replicates<'_> {
    /// The plot, as inline SVG.
    pub fn draw(&self) -> Html {
        let mut panel = panel(self.observed, self.replicates);
        (self.replicates.iter()).for_each(|own| panel.line("replicate", own.iter().copied()));
        panel.line("exact", self.observed.iter().copied());
        let description = format!(
            "The density of {} in the data and in replicates",
            self.variable
        );
        panel.finish(&description, [self.variable, "Density"])
    }
}

fn panel<'a>(main: &Curve, others: impl IntoIterator<Item = &'a Curve>) -> Panel {
    let peak = |curve: &Curve| reach(curve.iter().map(|[_, density]| *density));
    let top = reach(others.into_iter().map(peak)).clamp(peak(main), MAX_PEAK * peak(main));
    let range = [main.first(), main.last()].map(|end| end.map_or(f64::NAN, |[x, _]| *x));
    Panel::bare(range, [0.0, HEADROOM * top], [TITLE_WIDTH, HEIGHT])
}

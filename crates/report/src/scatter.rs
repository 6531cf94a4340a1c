//! Two variables against each other.

use crate::Html;
use crate::panel::{Panel, span};

/// Path data for a cross about the current point.
pub(crate) const CROSS: &str = "m-2.5 -2.5l5 5m0 -5l-5 5";
const HEIGHT: f64 = 190.0;
/// More dots and crosses than these only darken the cloud.
const MAX_POINTS: [usize; 2] = [1500, 200];

/// A cloud of draws, thinned evenly, with the divergent ones marked.
#[derive(Clone, Copy, Debug)]
pub struct Pairs<'a> {
    /// The variables on the horizontal and on the vertical axis.
    pub variables: [&'a str; 2],
    /// Every draw.
    pub draws: &'a [[f64; 2]],
    /// Those whose transition diverged.
    pub divergences: &'a [[f64; 2]],
}

impl Pairs<'_> {
    /// The plot, as inline SVG.
    pub fn draw(&self) -> Html {
        let thinned = |points: &[[f64; 2]], most: usize| -> Vec<[f64; 2]> {
            let every = points.len().div_ceil(most).max(1);
            points.iter().step_by(every).copied().collect()
        };
        let dots = thinned(self.draws, MAX_POINTS[0]);
        let crosses = thinned(self.divergences, MAX_POINTS[1]);
        let [x, y] = [0, 1].map(|axis| span(dots.iter().chain(&crosses).map(|own| own[axis])));
        let mut panel = Panel::ruled(x, y, HEIGHT);
        // The dots of one path do not darken each other, so they are laid down in several.
        for layer in dots.chunks(MAX_POINTS[0] / 10) {
            panel.marks("cloud", "h0", layer.iter().copied());
        }
        panel.marks("divergent", CROSS, crosses);
        let [first, second] = self.variables;
        panel.finish(
            &format!("The draws of {second} against {first}"),
            self.variables,
        )
    }
}

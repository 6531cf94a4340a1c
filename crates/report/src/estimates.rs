//! Exact against sampled values, with each error drawn in units of its MCSE.

use crate::axis::{Axis, reach, signed};
use crate::frame::{marker, path, ruler, svg};
use crate::{Html, table};

const WIDTH: f64 = 400.0;
const ENDS: [f64; 2] = [12.0, 388.0];
const ROW_HEIGHT: f64 = 22.0;
const RULER_HEIGHT: f64 = 44.0;
/// The space beyond the widest allowed range.
const HEADROOM: f64 = 1.1;
/// Where there is no MCSE to set the digits.
const PLAIN_DECIMALS: usize = 4;
/// A double holds no more.
const MAX_DECIMALS: f64 = 17.0;

/// A sampled number beside the exact one.
#[derive(Clone, Copy, Debug)]
pub struct Estimate<'a> {
    /// What the number is.
    pub label: &'a str,
    /// Its true value.
    pub exact: f64,
    /// What the sampler gave.
    pub sampled: f64,
    /// The Monte Carlo standard error of `sampled`.
    pub mcse: f64,
    /// The least and the greatest value that pass.
    pub allowed: [f64; 2],
}

impl Estimate<'_> {
    fn in_mcse(&self, value: f64) -> f64 {
        // An interval that ends on a bound is exact in every fit, and has an MCSE of 0.
        match value == self.exact {
            true => 0.0,
            false => (value - self.exact) / self.mcse,
        }
    }

    /// Values go to the second digit of the MCSE, so that the error can be checked by eye.
    fn row(&self, axis: &Axis) -> Vec<Html> {
        let decimals = match 1.0 - self.mcse.log10().floor() {
            place if place.is_finite() => place.min(MAX_DECIMALS) as usize,
            _ => PLAIN_DECIMALS,
        };
        let error = signed(self.in_mcse(self.sampled), 1);
        let mut cells = vec![Html::text(self.label)];
        let values = [self.exact, self.sampled, self.mcse];
        cells.extend(values.map(|value| Html::text(signed(value, decimals))));
        cells.extend([Html::text(&error), self.strip(axis, &error)]);
        cells
    }

    fn strip(&self, axis: &Axis, error: &str) -> Html {
        let place = |value| axis.place(self.in_mcse(value));
        let [left, right] = self.allowed.map(place);
        let passed = (self.allowed[0]..=self.allowed[1]).contains(&self.sampled);
        let content = path("band", &format!("M{left} 5H{right}v12H{left}z"))
            + path("zero", &format!("M{} 0v{ROW_HEIGHT}", axis.place(0.0)))
            + marker([place(self.sampled), ROW_HEIGHT / 2.0], passed);
        let side = if passed { "inside" } else { "outside" };
        let description = format!("{error} MCSE, {side} the allowed range");
        svg("strip", [WIDTH, ROW_HEIGHT], &description, content)
    }
}

/// A table of `estimates`, whose last column plots each error inside its allowed range.
pub fn estimates_table(estimates: &[Estimate]) -> Html {
    let ends = |estimate: &Estimate| estimate.allowed.map(|end| estimate.in_mcse(end));
    let limit = HEADROOM * reach(estimates.iter().flat_map(ends)).max(1.0);
    let axis = Axis::new([-limit, limit], ENDS);
    let title = "Sampled − exact, in MCSE";
    let titles = ["Statistic", "Exact", "Sampled", "MCSE", "Error / MCSE", ""];
    let mut last = vec![Html::default(); titles.len() - 1];
    let scale = ruler(&axis, ENDS, 1.0, title);
    last.push(svg("strip", [WIDTH, RULER_HEIGHT], title, scale));
    let rows = estimates.iter().map(|estimate| estimate.row(&axis));
    table(&titles, rows.chain([last])).styled("div", "estimates")
}

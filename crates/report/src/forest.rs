//! The credible intervals of many entries, on one scale.

use crate::Html;
use crate::frame::label;
use crate::panel::{Panel, TITLE_WIDTH, shortened, span, text_width};

const ROW_HEIGHT: f64 = 16.0;
/// A panel is at least as high as this many rows, and holds at most so many.
const PANEL_ROWS: [usize; 2] = [5, 30];
/// More entries than this lose their labels, and are drawn side by side in the order of their medians.
pub const MAX_LABELLED: usize = 3 * PANEL_ROWS[1];
/// Of those there is room for this many, which are spread evenly over that order.
const MAX_SORTED: usize = 130;
const MAX_LABEL_WIDTH: f64 = 124.0;
const SORTED_HEIGHT: f64 = 190.0;

/// One entry of a [`Forest`].
#[derive(Clone, Debug, PartialEq)]
pub struct Interval {
    /// Its index or its label.
    pub label: String,
    /// The median.
    pub median: f64,
    /// The central half of the distribution.
    pub inner: [f64; 2],
    /// The credible interval.
    pub outer: [f64; 2],
    /// An observed value to mark beside it.
    pub observed: Option<f64>,
}

/// The entries of one variable.
#[derive(Clone, Copy, Debug)]
pub struct Forest<'a> {
    /// The variable, which labels the axis of values.
    pub variable: &'a str,
    /// The entries in their own order.
    pub intervals: &'a [Interval],
}

impl Forest<'_> {
    /// One to three plots, as inline SVG.
    pub fn draw(&self) -> Html {
        let ends = |own: &Interval| own.outer.into_iter().chain(own.observed);
        let range = span(self.intervals.iter().flat_map(ends));
        let count = self.intervals.len();
        if count > MAX_LABELLED {
            return self.sorted(range);
        }
        let rows = count.div_ceil(count.div_ceil(PANEL_ROWS[1]).max(1)).max(1);
        let panels = self.intervals.chunks(rows);
        panels
            .map(|intervals| self.labelled(intervals, rows, range))
            .collect()
    }

    fn labelled(&self, intervals: &[Interval], rows: usize, range: [f64; 2]) -> Html {
        let widths = self.intervals.iter().map(|own| text_width(&own.label));
        let left = TITLE_WIDTH + widths.fold(0.0, f64::max).min(MAX_LABEL_WIDTH);
        let height = ROW_HEIGHT * rows.max(PANEL_ROWS[0]) as f64;
        let mut panel = Panel::bare(range, [0.0, rows as f64], [left, height]);
        if range[0] < 0.0 && 0.0 < range[1] {
            panel.line("level", [[0.0, 0.0], [0.0, rows as f64]]);
        }
        let middle = |row: usize| (rows - row) as f64 - 0.5;
        for (row, interval) in intervals.iter().enumerate() {
            let at = [left - 5.0, panel.y.place(middle(row)) + 4.0];
            // The whole label shows on hovering.
            let text = label("end", at, &shortened(&interval.label, MAX_LABEL_WIDTH));
            panel.add((Html::text(&interval.label).inside("title") + text).inside("g"));
            draw_interval(&mut panel, interval, "", |value| [value, middle(row)]);
        }
        panel.finish(&self.description(), [self.variable, "Entry"])
    }

    fn sorted(&self, range: [f64; 2]) -> Html {
        let mut intervals: Vec<&Interval> = self.intervals.iter().collect();
        intervals.sort_by(|a, b| a.median.total_cmp(&b.median));
        let (last, shown) = (intervals.len() - 1, intervals.len().min(MAX_SORTED));
        let mut panel = Panel::ruled(span([1.0, (last + 1) as f64]), range, SORTED_HEIGHT);
        for rank in (0..shown).map(|index| index * last / (shown - 1)) {
            draw_interval(&mut panel, intervals[rank], " thin", |value| {
                [(rank + 1) as f64, value]
            });
        }
        panel.finish(
            &self.description(),
            ["Entries, by their median", self.variable],
        )
    }

    fn description(&self) -> String {
        format!(
            "The median and the intervals of each entry of {}",
            self.variable
        )
    }
}

fn draw_interval(panel: &mut Panel, own: &Interval, style: &str, place: impl Fn(f64) -> [f64; 2]) {
    panel.line(&format!("outer{style}"), own.outer.map(&place));
    panel.line(&format!("inner{style}"), own.inner.map(&place));
    panel.marks(&format!("median{style}"), "h0", [place(own.median)]);
    if let Some(value) = own.observed {
        panel.marks("observed", "m0 -5l4 5l-4 5l-4 -5z", [place(value)]);
    }
}

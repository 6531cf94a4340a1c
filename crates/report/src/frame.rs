//! What every plot has: two labelled axes, a legend, and shapes between them.

use crate::Html;
use crate::axis::Axis;

const SIZE: [f64; 2] = [496.0, 250.0];
const LEFT: f64 = 78.0;
const RIGHT: f64 = 478.0;
const TOP: f64 = 28.0;
const BOTTOM: f64 = 206.0;
/// Half the width of a digit, and how far a tick's label may reach past the end of its axis.
const HALF_DIGIT: f64 = 3.6;
const MAX_OVERHANG: f64 = 18.0;
/// From one entry of the legend to the next.
const LEGEND_STEP: f64 = 200.0;

/// How a series is drawn: as an area or a line, in a class of the style sheet.
#[derive(Clone, Copy)]
pub(crate) enum Ink {
    Area(&'static str),
    Line(&'static str),
}

pub(crate) struct Frame {
    pub x: Axis,
    pub y: Axis,
    shapes: Html,
    legend_entries: usize,
}

impl Frame {
    pub fn new(x: [f64; 2], y: [f64; 2]) -> Self {
        let (x, y) = (Axis::new(x, [LEFT, RIGHT]), Axis::new(y, [BOTTOM, TOP]));
        let line = |(at, _): &(f64, String)| format!("M{LEFT} {at}H{RIGHT}");
        let grid: String = y.ticks().iter().map(line).collect();
        Self {
            x,
            y,
            shapes: path("grid", &grid),
            legend_entries: 0,
        }
    }

    pub fn add(&mut self, shape: Html) {
        self.shapes.0 += &shape.0;
    }

    pub fn through(&self, points: impl IntoIterator<Item = [f64; 2]>) -> String {
        through([&self.x, &self.y], points)
    }

    /// Draws a series, and names it in the legend.
    pub fn series(&mut self, name: &str, ink: Ink, data: &str) {
        let left = LEFT + LEGEND_STEP * self.legend_entries as f64;
        let (class, swatch) = match ink {
            Ink::Area(class) => (class, format!("M{left} 7h18v10h-18z")),
            Ink::Line(class) => (class, format!("M{left} 12h18")),
        };
        self.legend_entries += 1;
        self.add(path(class, data) + path(class, &swatch));
        self.add(label("start", [left + 24.0, 16.0], name));
    }

    pub fn finish(self, description: &str, [x_title, y_title]: [&str; 2]) -> Html {
        let y_ticks = self.y.ticks().into_iter();
        let y_ticks = y_ticks.map(|(at, text)| label("end", [LEFT - 7.0, at + 4.0], &text));
        let y_title = label("title", [-TOP.midpoint(BOTTOM), 14.0], y_title);
        let content = self.shapes
            + ruler(&self.x, [LEFT, RIGHT], BOTTOM, x_title)
            + y_ticks.collect()
            + y_title.inside_with("g", &[("transform", "rotate(-90)")]);
        svg("plot", SIZE, description, content)
    }
}

/// Path data through `points`, leaving out those that are undefined.
pub(crate) fn through(axes: [&Axis; 2], points: impl IntoIterator<Item = [f64; 2]>) -> String {
    let defined = points
        .into_iter()
        .filter(|[x, y]| !x.is_nan() && !y.is_nan());
    let step = |(index, [x, y]): (usize, [f64; 2])| {
        let command = if index == 0 { 'M' } else { 'L' };
        format!("{command}{} {}", axes[0].place(x), axes[1].place(y))
    };
    defined.enumerate().map(step).collect()
}

/// A horizontal axis with its ticks and title, which take 42 pixels below `height`.
pub(crate) fn ruler(axis: &Axis, [left, right]: [f64; 2], height: f64, title: &str) -> Html {
    let ticks = axis.ticks();
    let marks: String = ticks
        .iter()
        .map(|(at, _)| format!("M{at} {height}v4"))
        .collect();
    let labels = ticks.iter().map(|(at, text)| {
        // A long label at an end of the axis moves inwards, to stay on the plot.
        let overhang = (HALF_DIGIT * text.chars().count() as f64 - MAX_OVERHANG).max(0.0);
        let middle = at.max(left + overhang).min(right - overhang);
        label("middle", [middle, height + 18.0], text)
    });
    path("axis", &format!("M{left} {height}H{right}{marks}"))
        + labels.collect()
        + label("title", [left.midpoint(right), height + 37.0], title)
}

pub(crate) fn svg(
    class: &str,
    [width, height]: [f64; 2],
    description: &str,
    content: Html,
) -> Html {
    let view = format!("0 0 {width} {height}");
    let attributes = [
        ("class", class),
        ("viewBox", &view),
        ("role", "img"),
        ("aria-label", description),
    ];
    content.inside_with("svg", &attributes)
}

pub(crate) fn path(class: &str, data: &str) -> Html {
    Html(format!("<path class=\"{class}\" d=\"{data}\"/>"))
}

/// A dot for a value that passes, and a cross for one that fails.
pub(crate) fn marker([x, y]: [f64; 2], passed: bool) -> Html {
    match passed {
        true => Html(format!(
            "<circle class=\"dot\" cx=\"{x}\" cy=\"{y}\" r=\"3.5\"/>"
        )),
        false => path("cross", &format!("M{x} {y}m-4 -4l8 8m0 -8l-8 8")),
    }
}

pub(crate) fn label(class: &str, [x, y]: [f64; 2], text: &str) -> Html {
    let text = Html::text(text);
    Html(format!(
        "<text class=\"{class}\" x=\"{x:.1}\" y=\"{y:.1}\">{text}</text>"
    ))
}

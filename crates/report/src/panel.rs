//! A small plot, of which three fit a row of the page and one a phone.

use crate::Html;
use crate::axis::Axis;
use crate::frame::{label, path, ruler, svg, through};

pub(crate) const WIDTH: f64 = 320.0;
/// The usual height between the axes.
pub(crate) const HEIGHT: f64 = 124.0;
const TOP: f64 = 8.0;
/// Room for half of the last tick's label.
const RIGHT_MARGIN: f64 = 24.0;
const RULER_HEIGHT: f64 = 44.0;
/// Room for the title of the vertical axis.
pub(crate) const TITLE_WIDTH: f64 = 26.0;

pub(crate) struct Panel {
    pub x: Axis,
    pub y: Axis,
    left: f64,
    height: f64,
    shapes: Html,
}

impl Panel {
    /// A panel with no ticks on its vertical axis, and `left` pixels beside it.
    pub fn bare(x: [f64; 2], y: [f64; 2], [left, height]: [f64; 2]) -> Self {
        Self {
            x: Axis::new(x, [left, WIDTH - RIGHT_MARGIN]).uncrowded(),
            y: Axis::new(y, [TOP + height, TOP]),
            left,
            height,
            shapes: Html::default(),
        }
    }

    /// A panel with ticks and lines across it.
    pub fn ruled(x: [f64; 2], y: [f64; 2], height: f64) -> Self {
        let ticks = Axis::new(y, [TOP + height, TOP]).ticks();
        let widest = ticks.iter().map(|(_, text)| text_width(text));
        let left = TITLE_WIDTH + widest.fold(0.0, f64::max).min(WIDTH / 2.0);
        let mut panel = Self::bare(x, y, [left, height]);
        for (at, text) in ticks {
            panel.add(path(
                "grid",
                &format!("M{left} {at}H{}", WIDTH - RIGHT_MARGIN),
            ));
            panel.add(label("end", [left - 5.0, at + 4.0], &text));
        }
        panel
    }

    pub fn add(&mut self, shape: Html) {
        self.shapes.0 += &shape.0;
    }

    /// A path of the style sheet's `class` through `points`.
    pub fn line(&mut self, class: &str, points: impl IntoIterator<Item = [f64; 2]>) {
        self.add(path(class, &through([&self.x, &self.y], points)));
    }

    /// One path with the `mark`, given as relative path data, at each of `points`.
    pub fn marks(&mut self, class: &str, mark: &str, points: impl IntoIterator<Item = [f64; 2]>) {
        let place = |[x, y]: [f64; 2]| format!("M{} {}{mark}", self.x.place(x), self.y.place(y));
        let finite = (points.into_iter()).filter(|[x, y]| x.is_finite() && y.is_finite());
        let data: String = finite.map(place).collect();
        self.add(path(class, &data));
    }

    pub fn finish(self, description: &str, [x_title, y_title]: [&str; 2]) -> Html {
        let (right, bottom) = (WIDTH - RIGHT_MARGIN, TOP + self.height);
        let size = [WIDTH, bottom + RULER_HEIGHT];
        let room = 2.0 * (WIDTH - self.left.midpoint(right));
        let middle = TOP.midpoint(bottom);
        let y_title = label("title", [-middle, 13.0], &shortened(y_title, 2.0 * middle));
        let content = self.shapes
            + ruler(
                &self.x,
                [self.left, right],
                bottom,
                &shortened(x_title, room),
            )
            + y_title.inside_with("g", &[("transform", "rotate(-90)")]);
        svg("plot", size, description, content)
    }
}

/// At least the pixels that `text` takes in the common fonts.
pub(crate) fn text_width(text: &str) -> f64 {
    let width = |letter: char| match letter {
        'i' | 'j' | 'l' | 't' | 'f' | 'r' | '.' | ',' | '[' | ']' | ' ' | '\'' => 5.0,
        'm' | 'w' | 'M' | 'W' | '@' | '%' => 13.0,
        'a'..='z' | '0'..='9' | '_' | '-' => 8.0,
        _ if letter.is_ascii() || letter == '−' => 10.5,
        _ => 14.0,
    };
    text.chars().map(width).sum()
}

/// `text`, with its middle left out if it is wider than `room`. Names differ most at their ends.
pub(crate) fn shortened(text: &str, room: f64) -> String {
    if text_width(text) <= room {
        return text.into();
    }
    let half = |letters: &mut dyn Iterator<Item = char>| -> Vec<char> {
        let mut left = (room - text_width("…")) / 2.0;
        let fits = |letter: &char| {
            left -= text_width(letter.encode_utf8(&mut [0; 4]));
            left >= 0.0
        };
        letters.take_while(fits).collect()
    };
    let (start, end) = (half(&mut text.chars()), half(&mut text.chars().rev()));
    (start.into_iter().chain(['…']).chain(end.into_iter().rev())).collect()
}

/// The least and the greatest of the finite `values`, with a little room beyond each.
pub(crate) fn span(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    const ROOM: f64 = 0.04;
    let widen = |[least, greatest]: [f64; 2], value: f64| [least.min(value), greatest.max(value)];
    let finite = values.into_iter().filter(|value| value.is_finite());
    let [least, greatest] = finite.fold([f64::INFINITY, f64::NEG_INFINITY], widen);
    let room = match greatest > least {
        true => ROOM * (greatest - least),
        false => ROOM * least.abs().max(1.0),
    };
    [least - room, greatest + room]
}

/// What a mark in the small plots stands for.
#[derive(Clone, Copy, Debug)]
pub enum Key {
    /// The curve of a [`Density`](crate::Density).
    Density,
    /// Its credible set.
    Set,
    /// Its prior.
    Prior,
    /// Observed data.
    Observed,
    /// Replicated data.
    Replicate,
    /// The chain with this zero-based number.
    Chain(usize),
    /// A divergent transition.
    Divergence,
}

/// A line that names the marks of the plots below it.
pub fn legend(entries: impl IntoIterator<Item = (Key, String)>) -> Html {
    const LINE: &str = "M0 5h20";
    let entry = |(key, name): (Key, String)| {
        let mark = match key {
            Key::Density => path("sampled", LINE),
            Key::Set => path("set", "M0 0h20v10h-20z"),
            Key::Prior => path("prior", LINE),
            Key::Observed => path("exact", LINE),
            Key::Replicate => path("replicate bold", LINE),
            Key::Chain(chain) => path(&format!("chain{chain} bars"), "M0 0h20v10h-20z"),
            Key::Divergence => path("divergent", &format!("M12 5{}", crate::scatter::CROSS)),
        };
        // A path of one line has no height of its own.
        let extent = path("", "M0 0L20 10");
        (svg("key", [20.0, 10.0], &name, extent + mark) + Html::text(&name)).inside("span")
    };
    entries
        .into_iter()
        .map(entry)
        .collect::<Html>()
        .styled("p", "legend")
}

//! Markup in which text stays text.

use std::fmt::{self, Display, Formatter};
use std::ops::Add;

const STYLE: &str = include_str!("style.css");
/// The browser itself then refuses scripts and every request.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// A piece of a page. Pieces join with `+` or `collect`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Html(pub(crate) String);

impl Html {
    /// Text that shows as it is written.
    pub fn text(text: impl Display) -> Self {
        let mut escaped = String::new();
        for character in text.to_string().chars() {
            match character {
                '&' => escaped.push_str("&amp;"),
                '<' => escaped.push_str("&lt;"),
                '>' => escaped.push_str("&gt;"),
                '"' => escaped.push_str("&quot;"),
                '\'' => escaped.push_str("&#39;"),
                other => escaped.push(other),
            }
        }
        Self(escaped)
    }

    /// This piece as the content of an element.
    pub fn inside(self, tag: &'static str) -> Self {
        self.inside_with(tag, &[])
    }

    /// The same with attributes, whose values are escaped.
    pub fn inside_with(self, tag: &'static str, attributes: &[(&'static str, &str)]) -> Self {
        let attributes: String = attributes
            .iter()
            .map(|(name, value)| format!(" {name}=\"{}\"", Self::text(value)))
            .collect();
        Self(format!("<{tag}{attributes}>{self}</{tag}>"))
    }

    /// The same with a class of the page's style sheet.
    pub fn styled(self, tag: &'static str, class: &'static str) -> Self {
        self.inside_with(tag, &[("class", class)])
    }

    /// A tick or a cross, with its word.
    pub fn outcome(passed: bool) -> Self {
        match passed {
            true => Self::text("✓ pass").styled("span", "pass"),
            false => Self::text("✗ FAIL").styled("span", "fail"),
        }
    }
}

impl Display for Html {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Add for Html {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + &other.0)
    }
}

impl FromIterator<Html> for Html {
    fn from_iter<I: IntoIterator<Item = Self>>(pieces: I) -> Self {
        pieces.into_iter().fold(Self::default(), Add::add)
    }
}

/// A table whose first column is aligned left and the others right. It scrolls on a narrow screen.
pub fn table(titles: &[&str], rows: impl IntoIterator<Item = Vec<Html>>) -> Html {
    let titles = titles.iter().map(|title| Html::text(title).inside("th"));
    let row = |cells: Vec<Html>| {
        let cells = cells.into_iter().map(|cell| cell.inside("td"));
        cells.collect::<Html>().inside("tr")
    };
    let head = titles.collect::<Html>().inside("tr").inside("thead");
    let body = rows.into_iter().map(row).collect::<Html>().inside("tbody");
    (head + body).inside("table").styled("div", "scroll")
}

/// A whole file, with the style sheet that the plots need.
pub fn page(title: &str, body: Html) -> String {
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{}</title>\n<style>\n{STYLE}</style>\n</head>\n\
         <body><main>{body}</main></body>\n</html>\n",
        Html::text(title)
    )
}

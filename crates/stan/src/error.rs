//! The one error type of the crate, and how it is shown.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

use crate::source::{Location, Source, Span};

/// A result whose failure is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read.
    File,
    /// The text is not Stan.
    Syntax,
    /// A name or a type is wrong, or a statement is in the wrong block.
    Type,
    /// The program is valid Stan, but uses something that drawmill does not run.
    Unsupported,
    /// A stated limit of size, nesting or work was passed.
    Limit,
    /// The data do not fit their declarations.
    Data,
    /// Sizes do not match, or an index is out of range.
    Size,
    /// A value is outside the domain of a function, or the program called `reject`.
    Domain,
    /// The program called `fatal_error`.
    Fatal,
}

/// A fault in a Stan program or its data. It prints with the source line, a caret and a suggestion.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    /// The place at fault comes first.
    marks: Vec<Mark>,
    notes: Vec<String>,
    help: Option<String>,
}

#[derive(Clone, Debug)]
struct Mark {
    span: Span,
    primary: bool,
    label: Option<String>,
    excerpt: Option<Excerpt>,
}

/// A copy of the marked lines, so that the error outlives the source.
#[derive(Clone, Debug)]
struct Excerpt {
    location: Location,
    /// Where the lines were.
    span: Span,
    lines: String,
    marked: Range<usize>,
}

impl Error {
    /// An error with no place yet. The message is one lower-case clause with no full stop.
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            marks: Vec::new(),
            notes: Vec::new(),
            help: None,
        }))
    }

    /// Puts the caret under `span`, unless an inner expression has already claimed it.
    pub(crate) fn at(mut self, span: Span) -> Self {
        if self.primary().is_none() {
            self.0.marks.insert(
                0,
                Mark {
                    span,
                    primary: true,
                    label: None,
                    excerpt: None,
                },
            );
        }
        self
    }

    /// Writes a few words beside the caret. Call it after [`Error::at`].
    pub(crate) fn label(mut self, label: impl Into<String>) -> Self {
        if let Some(mark) = self.0.marks.first_mut() {
            mark.label = Some(label.into());
        }
        self
    }

    /// Marks a second place that explains the first, such as a declaration or a call.
    pub(crate) fn context(mut self, span: Span, label: impl Into<String>) -> Self {
        self.0.marks.push(Mark {
            span,
            primary: false,
            label: Some(label.into()),
            excerpt: None,
        });
        self
    }

    /// Adds a fact under the source lines.
    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }

    /// Says the way out.
    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Suggests the candidate that is spelt most like `name`, if one is close.
    pub(crate) fn did_you_mean<S: AsRef<str>>(
        self,
        name: &str,
        candidates: impl IntoIterator<Item = S>,
    ) -> Self {
        match closest(name, candidates) {
            Some(candidate) => self.help(format!("did you mean `{}`?", candidate.as_ref())),
            None => self,
        }
    }

    /// Copies the marked lines out of `source`. Every error passes through this on its way to the user.
    pub(crate) fn with_source(mut self, source: &Source) -> Self {
        for mark in self
            .0
            .marks
            .iter_mut()
            .filter(|mark| mark.excerpt.is_none())
        {
            let lines = source.lines_around(mark.span);
            let offset = |at: u32| (at.min(lines.end) - lines.start) as usize;
            mark.excerpt = Some(Excerpt {
                location: source.location(mark.span),
                span: lines,
                lines: source.snippet(lines).to_owned(),
                marked: offset(mark.span.start)..offset(mark.span.end),
            });
        }
        self
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause in one line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The way out, where one is known.
    pub fn suggestion(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The place at fault.
    pub fn location(&self) -> Option<&Location> {
        Some(&self.primary()?.excerpt.as_ref()?.location)
    }

    /// The full report, starting with `error:`, with or without terminal colours.
    pub fn render(&self, colour: bool) -> String {
        let title = Level::ERROR.primary_title(&self.0.message);
        let notes = self
            .0
            .notes
            .iter()
            .map(|note| Level::NOTE.message(printable(note)));
        let help = self
            .0
            .help
            .iter()
            .map(|help| Level::HELP.message(printable(help)));
        let group = Group::with_title(title)
            .elements(
                self.0
                    .marks
                    .chunk_by(Mark::shares_lines)
                    .filter_map(snippet),
            )
            .elements(notes.chain(help));
        let renderer = if colour {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        renderer.render(&[group])
    }

    fn primary(&self) -> Option<&Mark> {
        self.0.marks.first().filter(|mark| mark.primary)
    }
}

impl Mark {
    fn shares_lines(&self, other: &Mark) -> bool {
        self.excerpt
            .as_ref()
            .zip(other.excerpt.as_ref())
            .is_some_and(|(own, other)| own.span == other.span)
    }

    fn annotation(&self) -> Option<Annotation<'_>> {
        let kind = if self.primary {
            AnnotationKind::Primary
        } else {
            AnnotationKind::Context
        };
        Some(
            kind.span(self.excerpt.as_ref()?.marked.clone())
                .label(self.label.as_deref()),
        )
    }
}

/// The lines that `marks` share, with each of them drawn in.
fn snippet(marks: &[Mark]) -> Option<Snippet<'_, Annotation<'_>>> {
    let excerpt = marks.first()?.excerpt.as_ref()?;
    let lines = Snippet::source(&excerpt.lines).path(excerpt.location.path.to_string_lossy());
    Some(
        lines
            .line_start(excerpt.location.line)
            .annotations(marks.iter().filter_map(Mark::annotation)),
    )
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.render(false))
    }
}

impl std::error::Error for Error {}

/// The renderer passes notes through as they are, and a note may quote the user's text.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

/// The nearest candidate within one edit for every three letters, whatever the letter case.
fn closest<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    /// Comparing costs the product of the lengths, and nobody mistypes a longer name.
    const LONGEST_NAME: usize = 100;
    if name.len() > LONGEST_NAME {
        return None;
    }
    let allowed = name.len() / 3;
    let name = name.to_lowercase();
    candidates
        .into_iter()
        .filter(|candidate| candidate.as_ref().len().abs_diff(name.len()) <= allowed)
        .map(|candidate| {
            (
                strsim::osa_distance(&name, &candidate.as_ref().to_lowercase()),
                candidate,
            )
        })
        .filter(|(distance, _)| *distance <= allowed)
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, candidate)| candidate)
}

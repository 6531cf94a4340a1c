//! The text of a program with its includes spliced in, and the map from places in it back to files and lines.

use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};

/// The most text that a program may have, includes counted. Large generated programs reach 100 kB.
pub const MAX_SOURCE_BYTES: usize = 4 << 20;

/// A range of bytes in [`Source::text`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

impl Span {
    /// The span of a range of bytes. [`MAX_SOURCE_BYTES`] keeps every offset within 32 bits.
    pub fn new(range: std::ops::Range<usize>) -> Self {
        Self {
            start: range.start as u32,
            end: range.end as u32,
        }
    }

    /// From the start of this span to the end of a later one.
    pub fn to(self, last: Span) -> Span {
        Span {
            start: self.start,
            end: last.end.max(self.end),
        }
    }

    /// The empty span just after this one.
    pub fn after(self) -> Span {
        Span {
            start: self.end,
            end: self.end,
        }
    }

    /// The bytes as a range for slicing.
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A place in a file, counted from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The file, as the user named it.
    pub path: PathBuf,
    /// The line in that file.
    pub line: usize,
    /// The character in that line.
    pub column: usize,
}

/// A run of whole lines that came from one file.
#[derive(Clone, Debug)]
struct Segment {
    /// The index of its first line in the spliced text.
    first_line: usize,
    path: PathBuf,
    /// The number of that line in its own file.
    line_in_file: usize,
}

/// A program's text. Every `#include` is replaced by its file, so the text stands alone.
#[derive(Clone, Debug, Default)]
pub struct Source {
    text: String,
    line_starts: Vec<u32>,
    segments: Vec<Segment>,
}

impl Source {
    /// Appends `text`, which starts on line `line_in_file` of `path`, on a fresh line.
    pub(crate) fn append(&mut self, path: &Path, line_in_file: usize, text: &str) -> Result<()> {
        if self.text.len() + text.len() > MAX_SOURCE_BYTES {
            return Err(too_large(path));
        }
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
        let start = self.text.len();
        if self.line_starts.last() != Some(&(start as u32)) {
            self.line_starts.push(start as u32);
        }
        self.segments.push(Segment {
            first_line: self.line_starts.len() - 1,
            path: path.to_owned(),
            line_in_file,
        });
        let line_starts = text
            .match_indices('\n')
            .map(|(at, _)| (start + at + 1) as u32);
        self.line_starts.extend(line_starts);
        self.text.push_str(text);
        Ok(())
    }

    /// Overwrites a span within one line with spaces, so that no other span moves.
    pub(crate) fn blank(&mut self, span: Span) {
        self.text
            .replace_range(span.range(), &" ".repeat(span.range().len()));
    }

    /// The file of the first line.
    pub fn first_path(&self) -> &Path {
        (self.segments.first()).map_or(Path::new(""), |segment| &segment.path)
    }

    /// The whole program.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text under a span.
    pub fn snippet(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    /// The file, line and column at which a span starts.
    pub fn location(&self, span: Span) -> Location {
        let line = self.line_index(span.start);
        let segment = &self.segments[self.segments.partition_point(|s| s.first_line <= line) - 1];
        let before = &self.text[self.line_starts[line] as usize..span.start as usize];
        Location {
            path: segment.path.clone(),
            line: segment.line_in_file + line - segment.first_line,
            column: before.chars().count() + 1,
        }
    }

    /// The whole lines that a span touches, as far as they come from the file in which it starts.
    pub(crate) fn lines_around(&self, span: Span) -> Span {
        let first = self.line_index(span.start);
        let next_segment = self.segments.iter().find(|s| s.first_line > first);
        let past =
            (self.line_index(span.end) + 1).min(next_segment.map_or(usize::MAX, |s| s.first_line));
        let end = self
            .line_starts
            .get(past)
            .map_or(self.text.len() as u32, |next| next - 1);
        Span {
            start: self.line_starts[first],
            end,
        }
    }

    fn line_index(&self, offset: u32) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }
}

/// The refusal of a program over [`MAX_SOURCE_BYTES`].
pub(crate) fn too_large(path: &Path) -> Error {
    let message = format!(
        "`{}` takes the program past the limit of {} MiB of source",
        path.display(),
        MAX_SOURCE_BYTES >> 20
    );
    Error::new(ErrorKind::Limit, message).help("pass tables of numbers as data, not as source text")
}

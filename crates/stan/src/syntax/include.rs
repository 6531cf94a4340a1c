//! Reading a program and splicing in its `#include` files.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use logos::Logos;

use super::lexer::Token;
use super::types::list;
use crate::error::{Error, ErrorKind, Result};
use crate::source::{MAX_SOURCE_BYTES, Source, Span, too_large};

/// The longest chain of files that include each other. Real programs use 2 or 3.
const MAX_INCLUDE_DEPTH: usize = 32;
/// Empty files that each include the next one twice would stay under every other limit for ever.
const MAX_INCLUDES: usize = 1000;

/// Reads the program at `path`. Includes are sought beside the including file, then in `directories`, then beside
/// the program.
pub fn load_file(path: &Path, directories: &[PathBuf]) -> Result<Source> {
    load_text(path, &read(path)?, directories)
}

/// As [`load_file`], for a program whose text is already at hand.
pub fn load_text(path: &Path, text: &str, directories: &[PathBuf]) -> Result<Source> {
    let mut loader = Loader {
        source: Source::default(),
        program: path,
        directories,
        open: Vec::new(),
        includes: 0,
    };
    match loader.splice(path, text) {
        Ok(()) => Ok(loader.source),
        Err(error) => Err(error.with_source(&loader.source)),
    }
}

fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| {
            file.take(MAX_SOURCE_BYTES as u64 + 1)
                .read_to_end(&mut bytes)
        })
        .map_err(|cause| {
            Error::new(
                ErrorKind::File,
                format!("cannot read `{}`: {cause}", path.display()),
            )
        })?;
    if bytes.starts_with(&[0xff, 0xfe]) || bytes.starts_with(&[0xfe, 0xff]) {
        let message = format!("`{}` is UTF-16 text", path.display());
        return Err(Error::new(ErrorKind::File, message).help("save it as UTF-8"));
    }
    // Stan allows any 8-bit encoding in comments, and nothing but ASCII in code.
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

struct Loader<'a> {
    source: Source,
    program: &'a Path,
    directories: &'a [PathBuf],
    /// The included files that are being spliced now.
    open: Vec<PathBuf>,
    includes: usize,
}

impl Loader<'_> {
    fn splice(&mut self, path: &Path, text: &str) -> Result<()> {
        if text.len() > MAX_SOURCE_BYTES {
            return Err(too_large(path));
        }
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let (mut done, mut line) = (0, 1);
        for directive in directives(text) {
            let through = &text[done..directive.end];
            self.source.append(path, line, through)?;
            let end = self.source.text().len();
            let span = Span::new(end - directive.len()..end);
            self.include(path, &text[directive.clone()])
                .map_err(|error| error.at(span))?;
            self.source.blank(span);
            line += through.matches('\n').count();
            done = directive.end;
        }
        self.source.append(path, line, &text[done..])
    }

    fn include(&mut self, from: &Path, directive: &str) -> Result<()> {
        let name = directive["#include".len()..]
            .trim()
            .trim_matches(['"', '\'', '<', '>']);
        let path = self.find(from, name)?;
        let identity = path.canonicalize().unwrap_or_else(|_| path.clone());
        if self.open.contains(&identity) {
            return Err(
                Error::new(ErrorKind::Syntax, format!("`{name}` includes itself"))
                    .help("remove one `#include` from the cycle"),
            );
        }
        self.includes += 1;
        if self.open.len() == MAX_INCLUDE_DEPTH || self.includes > MAX_INCLUDES {
            let message = format!(
                "includes are limited to {MAX_INCLUDES} in all and a depth of {MAX_INCLUDE_DEPTH}"
            );
            return Err(Error::new(ErrorKind::Limit, message).help("merge some of the files"));
        }
        self.open.push(identity);
        self.splice(&path, &read(&path)?)?;
        self.open.pop();
        Ok(())
    }

    fn find(&self, from: &Path, name: &str) -> Result<PathBuf> {
        if name.is_empty() {
            return Err(
                Error::new(ErrorKind::Syntax, "`#include` needs a file name")
                    .help("write `#include other.stan` on one line"),
            );
        }
        let directories = self.directories.iter().map(PathBuf::as_path);
        let mut candidates: Vec<PathBuf> = (from.parent().into_iter())
            .chain(directories)
            .chain(self.program.parent())
            .map(|directory| directory.join(name))
            .collect();
        candidates.dedup();
        candidates
            .iter()
            .find(|candidate| candidate.is_file())
            .cloned()
            .ok_or_else(|| {
                Error::new(
                    ErrorKind::File,
                    format!("cannot find the included file `{name}`"),
                )
                .note(format!(
                    "tried {}",
                    list(candidates.iter().map(|path| path.display()))
                ))
                .help("put the file beside the program, or give its path from there")
            })
    }
}

/// The `#include` directives outside comments and strings.
fn directives(text: &str) -> Vec<Range<usize>> {
    if !text.contains("#include") {
        return Vec::new();
    }
    let tokens = Token::lexer(text).spanned();
    tokens
        .filter(|(token, _)| *token == Ok(Token::Include))
        .map(|(_, range)| range)
        .collect()
}

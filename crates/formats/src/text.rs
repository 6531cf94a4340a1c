//! Turns the bytes of a file into UTF-8 with one kind of line end.

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// Reads `bytes` as their byte-order mark says, and as they are if they have none.
pub(crate) fn decoded(bytes: impl Read) -> impl Read {
    let mut decoder = DecodeReaderBytesBuilder::new();
    LineFeeds {
        inner: decoder.utf8_passthru(true).strip_bom(true).build(bytes),
        after_return: false,
    }
}

/// Replaces CRLF and CR by LF, so that line numbers in messages agree with an editor's.
struct LineFeeds<R> {
    inner: R,
    after_return: bool,
}

impl<R> LineFeeds<R> {
    /// Rewrites `buffer` in place and returns its new length.
    fn rewrite(&mut self, buffer: &mut [u8]) -> usize {
        if !self.after_return && !buffer.contains(&b'\r') {
            return buffer.len();
        }
        let mut length = 0;
        for position in 0..buffer.len() {
            let byte = buffer[position];
            if !(self.after_return && byte == b'\n') {
                buffer[length] = if byte == b'\r' { b'\n' } else { byte };
                length += 1;
            }
            self.after_return = byte == b'\r';
        }
        length
    }
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.inner.read(buffer)?;
            let length = self.rewrite(&mut buffer[..count]);
            if length > 0 || count == 0 {
                return Ok(length);
            }
        }
    }
}

/// A message quotes this many characters of a user's text, to stay on a line or two.
const EXCERPT_LENGTH: usize = 40;

/// The start of a user's text, with control characters escaped so that it is safe to print.
pub(crate) fn excerpt(text: &str) -> String {
    let mut shown = String::new();
    for (count, character) in text.chars().enumerate() {
        if count == EXCERPT_LENGTH {
            shown.push_str("...");
            break;
        } else if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// A message lists this many items and counts the rest.
pub(crate) const LISTED_ITEMS: usize = 12;

/// Joins the first few of `total` items with commas.
pub(crate) fn listing(items: impl IntoIterator<Item = impl ToString>, total: usize) -> String {
    let items = items.into_iter().take(LISTED_ITEMS);
    let shown: Vec<String> = items.map(|item| item.to_string()).collect();
    match total.saturating_sub(shown.len()) {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

//! A cursor over the text of an event. Labels may hold any character, so what a character means
//! depends on where the parser is, and there is no separate pass into tokens.

use std::ops::Range;

use super::EventError;

pub(super) struct Scanner<'a> {
    text: &'a str,
    position: usize,
}

/// What stands between the brackets, or between two commas in them.
pub(super) struct Index<'a> {
    pub text: &'a str,
    pub is_quoted: bool,
    pub span: Range<usize>,
}

fn is_word_part(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, position: 0 }
    }

    fn rest(&self) -> &'a str {
        self.text[self.position..].trim_start()
    }

    /// Where the next symbol starts.
    pub fn start(&self) -> usize {
        self.text.len() - self.rest().len()
    }

    /// From `start` to the end of the last symbol taken.
    pub fn since(&self, start: usize) -> Range<usize> {
        start..self.position.max(start)
    }

    pub fn is_done(&self) -> bool {
        self.rest().is_empty()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken = &self.rest()[..length];
        self.position = self.start() + length;
        taken
    }

    /// Takes `symbol` if it comes next. A word matches in any case, but only as a whole.
    pub fn eat(&mut self, symbol: &str) -> bool {
        let is_next = (self.rest().split_at_checked(symbol.len())).is_some_and(|(next, after)| {
            next.eq_ignore_ascii_case(symbol)
                && !(symbol.starts_with(is_word_part) && after.starts_with(is_word_part))
        });
        if is_next {
            self.take(symbol.len());
        }
        is_next
    }

    pub fn expect(&mut self, symbol: &str) -> Result<(), EventError> {
        match self.eat(symbol) {
            true => Ok(()),
            false => Err(self.unexpected(&format!("`{symbol}`"))),
        }
    }

    pub fn number(&mut self) -> Option<f64> {
        let rest = self.rest();
        if !rest.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            return None;
        }
        let is_exponent_sign =
            |at: usize, c| matches!(c, '+' | '-') && rest[..at].ends_with(['e', 'E']);
        let ends =
            |&(at, c): &(usize, char)| !(is_word_part(c) || c == '.' || is_exponent_sign(at, c));
        let length = rest
            .char_indices()
            .find(ends)
            .map_or(rest.len(), |(at, _)| at);
        let value = rest[..length].parse().ok()?;
        self.take(length);
        Some(value)
    }

    /// A name may have dots and colons in it, as in the header of a Stan CSV file.
    pub fn name(&mut self) -> Option<&'a str> {
        let rest = self.rest();
        let length = rest.find(|c| !(is_word_part(c) || c == '.' || c == ':'));
        (rest.starts_with(|c: char| c.is_alphabetic() || c == '_'))
            .then(|| self.take(length.unwrap_or(rest.len())))
    }

    pub fn index(&mut self) -> Result<Index<'a>, EventError> {
        let (start, rest) = (self.start(), self.rest());
        let quote = rest.chars().next().filter(|c| matches!(c, '"' | '\''));
        let text = match quote.map(|quote| rest[1..].find(quote)) {
            Some(Some(length)) => &self.take(length + 2)[1..=length],
            Some(None) => return Err(self.error(start..start + 1, "this quote is never closed")),
            None => match rest[..rest.find([',', ']']).unwrap_or(rest.len())].trim_end() {
                "" => return Err(self.unexpected("an index or a label")),
                bare => self.take(bare.len()),
            },
        };
        Ok(Index {
            text,
            is_quoted: quote.is_some(),
            span: self.since(start),
        })
    }

    pub fn unexpected(&self, wanted: &str) -> EventError {
        let start = self.start();
        match self.rest().chars().next() {
            None => self.error(
                start..start,
                format!("expected {wanted}, but the event ends"),
            ),
            Some(next) => self.error(
                start..start + next.len_utf8(),
                format!("expected {wanted} here"),
            ),
        }
    }

    pub fn error(&self, span: Range<usize>, cause: impl Into<String>) -> EventError {
        EventError {
            event: self.text.to_owned(),
            span,
            cause: cause.into(),
        }
    }
}

//! The cursor over tokens that all parts of the grammar share.

use super::ast::Name;
use super::declaration::is_type_word;
use super::lexer::{Token, tokenize};
use crate::error::{Error, ErrorKind, Result};
use crate::source::Span;

/// How deeply brackets, blocks and `else if` may nest. Real programs stay under 20, and this fits a small stack.
const MAX_NESTING: usize = 200;

/// Words that name no variable or function, besides the names of types.
const KEYWORDS: [&str; 21] = [
    "break",
    "continue",
    "data",
    "else",
    "fatal_error",
    "for",
    "functions",
    "generated",
    "if",
    "in",
    "jacobian",
    "model",
    "parameters",
    "print",
    "profile",
    "quantities",
    "reject",
    "return",
    "target",
    "void",
    "while",
];

pub struct Parser<'s> {
    text: &'s str,
    tokens: Vec<(Token, Span)>,
    position: usize,
    nesting: usize,
}

impl<'s> Parser<'s> {
    pub fn new(text: &'s str) -> Result<Self> {
        Ok(Self {
            text,
            tokens: tokenize(text)?,
            position: 0,
            nesting: 0,
        })
    }

    pub fn peek(&self) -> Token {
        self.tokens[self.position].0
    }

    /// The token after the next one.
    pub fn peek_second(&self) -> Token {
        self.tokens
            .get(self.position + 1)
            .map_or(Token::End, |(token, _)| *token)
    }

    /// All tokens that have not been taken.
    pub fn upcoming(&self) -> impl Iterator<Item = Token> {
        self.tokens[self.position..].iter().map(|(token, _)| *token)
    }

    /// The span of the next token.
    pub fn span(&self) -> Span {
        self.tokens[self.position].1
    }

    /// The text of the next token.
    pub fn word(&self) -> &'s str {
        self.snippet(self.span())
    }

    pub fn snippet(&self, span: Span) -> &'s str {
        &self.text[span.range()]
    }

    /// The span of the last token taken.
    pub fn previous(&self) -> Span {
        self.tokens[self.position.saturating_sub(1)].1
    }

    /// From `start` to the last token taken.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.previous())
    }

    /// Takes the next token. The end is never passed.
    pub fn advance(&mut self) -> Span {
        let span = self.span();
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        span
    }

    pub fn eat(&mut self, token: Token) -> bool {
        let found = self.peek() == token;
        if found {
            self.advance();
        }
        found
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.word() == word && self.eat(Token::Word)
    }

    /// Takes `token`, which the error calls `description`.
    pub fn expect(&mut self, token: Token, description: &str) -> Result<Span> {
        if self.peek() == token {
            Ok(self.advance())
        } else {
            Err(self.expected(description))
        }
    }

    /// Takes the bracket that matches the one at `opening`.
    pub fn close(&mut self, opening: Span) -> Result<()> {
        let (token, closing) = match self.snippet(opening) {
            "(" => (Token::CloseParen, "`)`"),
            "[" => (Token::CloseBracket, "`]`"),
            "<" => (Token::Greater, "`>`"),
            _ => (Token::CloseBrace, "`}`"),
        };
        if self.eat(token) {
            return Ok(());
        }
        Err(self
            .expected(closing)
            .context(opening, "opened here")
            .help(format!(
                "add the {closing}, or a comma or an operator that is missing before this point"
            )))
    }

    /// Takes a semicolon. A missing one is reported where it belongs, not at the next statement.
    pub fn semicolon(&mut self) -> Result<()> {
        if self.eat(Token::Semicolon) {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::Syntax,
            format!("expected `;`, found {}", self.found()),
        )
        .at(self.previous().after())
        .help("add `;` to end the statement"))
    }

    /// Takes the name of a variable or a function.
    pub fn name(&mut self) -> Result<Name<'s>> {
        let text = self.word();
        let span = self.expect(Token::Word, "a name")?;
        if is_reserved(text) || text.ends_with("__") {
            return Err(Error::new(
                ErrorKind::Syntax,
                format!("`{text}` is reserved and cannot be a name"),
            )
            .at(span)
            .help("choose another name"));
        }
        Ok(Name { text, span })
    }

    /// One or more items with commas between them.
    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(Token::Comma) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Runs `inner` one level down. Every cycle in the grammar passes through here.
    pub fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING {
            return Err(self.too_deep());
        }
        self.nesting += 1;
        let result = inner(self);
        self.nesting -= 1;
        result
    }

    #[cold]
    fn too_deep(&self) -> Error {
        Error::new(
            ErrorKind::Limit,
            format!("nesting passes the limit of {MAX_NESTING} levels"),
        )
        .at(self.span())
        .help("move the inner part into a variable or a function")
    }

    #[cold]
    pub fn expected(&self, description: &str) -> Error {
        Error::new(
            ErrorKind::Syntax,
            format!("expected {description}, found {}", self.found()),
        )
        .at(self.span())
    }

    fn found(&self) -> String {
        match self.peek() {
            Token::End => "the end of the program".to_owned(),
            _ => format!("`{}`", self.word()),
        }
    }
}

pub fn is_reserved(word: &str) -> bool {
    KEYWORDS.contains(&word) || is_type_word(word)
}

/// The refusal of every complex type and literal.
pub fn complex_numbers(span: Span) -> Error {
    Error::new(ErrorKind::Unsupported, "complex numbers are not supported")
        .at(span)
        .help("keep the real and imaginary parts in separate variables")
}

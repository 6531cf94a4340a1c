//! From text to tokens. Keywords are ordinary words here, and the parser tells them apart.

use logos::{FilterResult, Lexer, Logos};

use crate::error::{Error, ErrorKind, Result};
use crate::source::Span;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\f]+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
pub enum Token {
    #[regex("[a-zA-Z][a-zA-Z0-9_]*")]
    Word,
    #[regex("[0-9]+(_[0-9]+)*")]
    Int,
    #[regex(r"[0-9]+(_[0-9]+)*\.([0-9]+(_[0-9]+)*)?([eE][+-]?[0-9]+)?")]
    #[regex(r"\.?[0-9]+(_[0-9]+)*[eE][+-]?[0-9]+")]
    Real,
    /// `.5` is a real or a tuple's field, depending on what comes before.
    #[regex(r"\.[0-9]+(_[0-9]+)*")]
    DotDigits,
    #[regex(r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?i")]
    Imaginary,
    #[regex(r#""[^"\n]*""#)]
    Text,
    #[regex(r#"#include[ \t]*("[^"\n]*"|<[^>\n]*>|[^ \t\r\n"<][^ \t\r\n]*)?"#)]
    Include,
    #[token("#", skip_line)]
    OldComment,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token(",")]
    Comma,
    #[token(";")]
    Semicolon,
    #[token(":")]
    Colon,
    #[token("?")]
    Question,
    #[token("|")]
    Bar,
    #[token("~")]
    Tilde,
    #[token("!")]
    Bang,
    #[token("'")]
    Quote,
    #[token("||")]
    Or,
    #[token("&&")]
    And,
    #[token("==")]
    Equal,
    #[token("!=")]
    NotEqual,
    #[token("<")]
    Less,
    #[token("<=")]
    LessOrEqual,
    #[token(">")]
    Greater,
    #[token(">=")]
    GreaterOrEqual,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*")]
    Star,
    #[token("/")]
    Slash,
    #[token("%")]
    Percent,
    #[token("%/%")]
    IntegerDivide,
    #[token("\\")]
    Backslash,
    #[token(".*")]
    DotStar,
    #[token("./")]
    DotSlash,
    #[token("^")]
    Hat,
    #[token(".^")]
    DotHat,
    #[token("=")]
    Assign,
    #[token("+=")]
    PlusAssign,
    #[token("-=")]
    MinusAssign,
    #[token("*=")]
    StarAssign,
    #[token("/=")]
    SlashAssign,
    #[token(".*=")]
    DotStarAssign,
    #[token("./=")]
    DotSlashAssign,
    /// Closed comments are skipped, so this is one that runs to the end of the text.
    #[token("/*", skip_comment)]
    UnclosedComment,
    End,
}

fn skip_comment(lexer: &mut Lexer<Token>) -> FilterResult<(), ()> {
    let rest = lexer.remainder();
    let end = rest.find("*/");
    lexer.bump(end.map_or(rest.len(), |end| end + 2));
    end.map_or(FilterResult::Emit(()), |_| FilterResult::Skip)
}

fn skip_line(lexer: &mut Lexer<Token>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find('\n').unwrap_or(rest.len()));
}

/// All tokens of `text`, ending with [`Token::End`].
pub fn tokenize(text: &str) -> Result<Vec<(Token, Span)>> {
    let mut tokens = Vec::with_capacity(text.len() / 3);
    for (token, range) in Token::lexer(text).spanned() {
        match token {
            Ok(Token::OldComment | Token::UnclosedComment) | Err(()) => {
                return Err(not_a_token(text, range.start));
            }
            Ok(token) => tokens.push((token, Span::new(range))),
        }
    }
    let end = tokens
        .last()
        .map_or(Span::default(), |(_, span)| span.after());
    tokens.push((Token::End, end));
    Ok(tokens)
}

fn not_a_token(text: &str, start: usize) -> Error {
    let character = text[start..].chars().next().unwrap_or_default();
    let unexpected = || format!("unexpected character `{}`", character.escape_debug());
    let (message, help) = match character {
        '#' => (
            "`#` no longer starts a comment".to_owned(),
            "start the comment with `//`",
        ),
        '/' => (
            "this comment is never closed".to_owned(),
            "end it with `*/`",
        ),
        '"' => (
            "this string is never closed".to_owned(),
            "end it with `\"` on the same line",
        ),
        '&' => (unexpected(), "write `&&` for a logical and"),
        '.' | '_' => (
            unexpected(),
            "a name starts with a letter and holds only letters, digits and `_`",
        ),
        _ => (
            unexpected(),
            "outside comments and strings, Stan uses ASCII letters, digits and operators",
        ),
    };
    Error::new(ErrorKind::Syntax, message)
        .at(Span::new(start..start + character.len_utf8()))
        .help(help)
}

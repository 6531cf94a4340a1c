//! The grammar of statements.

use super::ast::{
    BinaryOperator, Expression, ExpressionKind, Printable, Report, Statement, StatementKind,
};
use super::declaration::is_type_word;
use super::lexer::Token;
use super::parser::Parser;
use crate::error::{Error, ErrorKind, Result};
use crate::source::Span;

impl<'s> Parser<'s> {
    pub(super) fn statement(&mut self) -> Result<Statement<'s>> {
        let start = self.span();
        let kind = self.nested(|parser| match parser.word() {
            "{" if !parser.at_array_outcome() => {
                parser.braced(Self::statement).map(StatementKind::Block)
            }
            "if" => parser.conditional(),
            "while" => parser.while_loop(),
            "for" => parser.for_loop(),
            "profile" => parser.profile(),
            word if is_type_word(word) => parser.declaration(),
            _ => parser.simple_statement(),
        })?;
        Ok(Statement {
            kind,
            span: self.since(start),
        })
    }

    /// Whether the `{` at hand starts a statement such as `{a, b} ~ normal(0, 1)`, and not a block. A block holds a
    /// semicolon or empty braces, and an array holds neither.
    fn at_array_outcome(&self) -> bool {
        let mut depth = 0;
        for (token, next) in self.upcoming().zip(self.upcoming().skip(1)) {
            match (token, next) {
                (Token::Semicolon, _) | (Token::OpenBrace, Token::CloseBrace) => return false,
                (Token::OpenBrace, _) => depth += 1,
                (Token::CloseBrace, _) if depth == 1 => {
                    return matches!(next, Token::Tilde | Token::OpenBracket);
                }
                (Token::CloseBrace, _) => depth -= 1,
                _ => {}
            }
        }
        false
    }

    fn body(&mut self) -> Result<Box<Statement<'s>>> {
        self.statement().map(Box::new)
    }

    /// A keyword and the condition in brackets after it.
    fn condition(&mut self) -> Result<Expression<'s>> {
        self.advance();
        let opening = self.expect(Token::OpenParen, "`(`")?;
        let condition = self.expression()?;
        if self.peek() == Token::Assign {
            return Err(self.expected("`)`").help("write `==` to compare"));
        }
        self.close(opening)?;
        Ok(condition)
    }

    fn conditional(&mut self) -> Result<StatementKind<'s>> {
        let condition = self.condition()?;
        let then = self.body()?;
        let otherwise = if self.eat_word("else") {
            Some(self.body()?)
        } else {
            None
        };
        Ok(StatementKind::If {
            condition,
            then,
            otherwise,
        })
    }

    fn while_loop(&mut self) -> Result<StatementKind<'s>> {
        Ok(StatementKind::While {
            condition: self.condition()?,
            body: self.body()?,
        })
    }

    fn for_loop(&mut self) -> Result<StatementKind<'s>> {
        let help = |error: Error| error.help("a loop is written `for (n in 1:N)`");
        self.advance();
        let opening = self.expect(Token::OpenParen, "`(`").map_err(help)?;
        let variable = self.name().map_err(help)?;
        if !self.eat_word("in") {
            return Err(help(self.expected("`in`")));
        }
        let over = self.expression()?;
        let upper = if self.eat(Token::Colon) {
            Some(self.expression()?)
        } else {
            None
        };
        self.close(opening)?;
        Ok(StatementKind::For {
            variable,
            over,
            upper,
            body: self.body()?,
        })
    }

    fn profile(&mut self) -> Result<StatementKind<'s>> {
        self.advance();
        let opening = self.expect(Token::OpenParen, "`(`")?;
        self.expect(Token::Text, "the profile's name in quotes")?;
        self.close(opening)?;
        self.braced(Self::statement).map(StatementKind::Block)
    }

    /// A statement that ends in a semicolon.
    fn simple_statement(&mut self) -> Result<StatementKind<'s>> {
        let kind = match self.word() {
            ";" => StatementKind::Block(Vec::new()),
            "target" if self.peek_second() != Token::OpenParen => {
                StatementKind::Target(self.increment()?)
            }
            "jacobian" => StatementKind::Jacobian(self.increment()?),
            "print" => self.report(Report::Print)?,
            "reject" => self.report(Report::Reject)?,
            "fatal_error" => self.report(Report::FatalError)?,
            _ if self.eat_word("break") => StatementKind::Break,
            _ if self.eat_word("continue") => StatementKind::Continue,
            _ if self.eat_word("return") => match self.peek() {
                Token::Semicolon => StatementKind::Return(None),
                _ => StatementKind::Return(Some(self.expression()?)),
            },
            _ if self.peek() == Token::Word && self.peek_second() == Token::Word => {
                return Err(self.unknown_type());
            }
            _ => self.expression_statement()?,
        };
        self.semicolon()?;
        Ok(kind)
    }

    fn increment(&mut self) -> Result<Expression<'s>> {
        let word = self.word();
        self.advance();
        self.expect(Token::PlusAssign, "`+=`")
            .map_err(|error| error.help(format!("`{word}` can only be added to")))?;
        self.expression()
    }

    fn report(&mut self, report: Report) -> Result<StatementKind<'s>> {
        self.advance();
        let opening = self.expect(Token::OpenParen, "`(`")?;
        let pieces = self.separated(|parser| {
            let word = parser.word();
            match parser.eat(Token::Text) {
                true => Ok(Printable::Text(word.trim_matches('"').to_owned())),
                false => parser.expression().map(Printable::Value),
            }
        })?;
        self.close(opening)?;
        Ok(StatementKind::Report(report, pieces))
    }

    /// An assignment, a distribution statement or a call.
    fn expression_statement(&mut self) -> Result<StatementKind<'s>> {
        let left = self.expression()?;
        let operator = match self.peek() {
            Token::Assign => None,
            Token::PlusAssign => Some(BinaryOperator::Add),
            Token::MinusAssign => Some(BinaryOperator::Subtract),
            Token::StarAssign => Some(BinaryOperator::Multiply),
            Token::SlashAssign => Some(BinaryOperator::Divide),
            Token::DotStarAssign => Some(BinaryOperator::ElementMultiply),
            Token::DotSlashAssign => Some(BinaryOperator::ElementDivide),
            Token::Tilde => return self.tilde(left),
            _ => match left.kind {
                ExpressionKind::Call(call) => return Ok(StatementKind::Call(*call)),
                _ => return Err(self.not_a_statement(left.span)),
            },
        };
        self.advance();
        Ok(StatementKind::Assign {
            target: left,
            operator,
            value: self.expression()?,
        })
    }

    fn tilde(&mut self, outcome: Expression<'s>) -> Result<StatementKind<'s>> {
        self.advance();
        let mut call = self.call()?;
        call.arguments.insert(0, outcome);
        if self.peek_second() != Token::OpenBracket || !self.eat_word("T") {
            return Ok(StatementKind::Tilde {
                call,
                truncation: None,
            });
        }
        let opening = self.advance();
        let lower = self.optional_expression()?;
        self.expect(Token::Comma, "`,`").map_err(|error| {
            error.help("truncation is written `T[lower, upper]`, `T[lower, ]` or `T[, upper]`")
        })?;
        let upper = self.optional_expression()?;
        self.close(opening)?;
        Ok(StatementKind::Tilde {
            call,
            truncation: Some(Box::new([lower, upper])),
        })
    }

    /// The old assignment `x <- y` parses as the comparison `x < -y`, and so ends up here.
    fn not_a_statement(&self, expression: Span) -> Error {
        match self.snippet(expression).find("<-") {
            Some(offset) => {
                let start = expression.start as usize + offset;
                Error::new(ErrorKind::Syntax, "`<-` no longer assigns")
                    .at(Span::new(start..start + 2))
                    .help("write `=`")
            }
            None => self
                .expected("`=` or `~`")
                .help("an expression alone is not a statement"),
        }
    }
}

//! The grammar of expressions, by precedence climbing.

use super::ast::{BinaryOperator, Call, Expression, ExpressionKind, Index, Name, UnaryOperator};
use super::lexer::Token;
use super::parser::{Parser, complex_numbers, is_reserved};
use crate::error::{Error, ErrorKind, Result};
use crate::source::Span;

/// The tallest expression, such as a sum of that many terms. Later passes recurse this deeply.
const MAX_HEIGHT: usize = 500;

/// How tightly `+` binds. A bound between `<` and `>` holds nothing looser.
const SUM: u8 = 5;
/// How tightly prefix operators bind: only powers and postfixes come first.
const PREFIX: u8 = 8;

/// An infix operator and how tightly it binds.
fn infix(token: Token) -> Option<(BinaryOperator, u8)> {
    Some(match token {
        Token::Or => (BinaryOperator::Or, 1),
        Token::And => (BinaryOperator::And, 2),
        Token::Equal => (BinaryOperator::Equal, 3),
        Token::NotEqual => (BinaryOperator::NotEqual, 3),
        Token::Less => (BinaryOperator::Less, 4),
        Token::LessOrEqual => (BinaryOperator::LessOrEqual, 4),
        Token::Greater => (BinaryOperator::Greater, 4),
        Token::GreaterOrEqual => (BinaryOperator::GreaterOrEqual, 4),
        Token::Plus => (BinaryOperator::Add, SUM),
        Token::Minus => (BinaryOperator::Subtract, SUM),
        Token::Star => (BinaryOperator::Multiply, 6),
        Token::Slash => (BinaryOperator::Divide, 6),
        Token::Percent => (BinaryOperator::Modulo, 6),
        Token::DotStar => (BinaryOperator::ElementMultiply, 6),
        Token::DotSlash => (BinaryOperator::ElementDivide, 6),
        Token::Backslash => (BinaryOperator::LeftDivide, 7),
        Token::IntegerDivide => (BinaryOperator::IntegerDivide, 7),
        Token::Hat => (BinaryOperator::Power, PREFIX),
        Token::DotHat => (BinaryOperator::ElementPower, PREFIX),
        _ => return None,
    })
}

impl<'s> Parser<'s> {
    pub(super) fn expression(&mut self) -> Result<Expression<'s>> {
        let start = self.span();
        let condition = self.operators(0)?;
        if !self.eat(Token::Question) {
            return Ok(condition);
        }
        let then = self.nested(Self::expression)?;
        self.expect(Token::Colon, "`:`")?;
        let otherwise = self.nested(Self::expression)?;
        self.node(
            ExpressionKind::Conditional(Box::new([condition, then, otherwise])),
            start,
        )
    }

    /// An expression with no comparison, logic or conditional outside brackets.
    pub(super) fn arithmetic(&mut self) -> Result<Expression<'s>> {
        self.operators(SUM)
    }

    /// An expression whose operators bind at least as tightly as `loosest`.
    fn operators(&mut self, loosest: u8) -> Result<Expression<'s>> {
        self.nested(|parser| {
            let start = parser.span();
            let mut left = parser.prefixed()?;
            while let Some((operator, binding)) =
                infix(parser.peek()).filter(|(_, binding)| *binding >= loosest)
            {
                parser.advance();
                // Powers alone group from the right.
                let right = parser.operators((binding + 1).min(PREFIX))?;
                left = parser.node(
                    ExpressionKind::Binary(operator, Box::new([left, right])),
                    start,
                )?;
            }
            Ok(left)
        })
    }

    fn prefixed(&mut self) -> Result<Expression<'s>> {
        let operator = match self.peek() {
            Token::Minus => Some(UnaryOperator::Negate),
            Token::Bang => Some(UnaryOperator::Not),
            Token::Plus => None,
            _ => return self.postfixed(),
        };
        let start = self.advance();
        let operand = self.operators(PREFIX)?;
        match operator {
            Some(operator) => self.node(ExpressionKind::Unary(operator, Box::new(operand)), start),
            None => Ok(operand),
        }
    }

    fn postfixed(&mut self) -> Result<Expression<'s>> {
        let start = self.span();
        let mut operand = self.primary()?;
        loop {
            let kind = match self.peek() {
                Token::OpenBracket => ExpressionKind::Index(Box::new(operand), self.indices()?),
                Token::Quote => {
                    self.advance();
                    ExpressionKind::Unary(UnaryOperator::Transpose, Box::new(operand))
                }
                Token::DotDigits => {
                    let field = self.word()[1..].parse().unwrap_or(usize::MAX);
                    self.advance();
                    ExpressionKind::Field(Box::new(operand), field)
                }
                _ => return Ok(operand),
            };
            operand = self.node(kind, start)?;
        }
    }

    fn indices(&mut self) -> Result<Vec<Index<Expression<'s>>>> {
        let opening = self.advance();
        let indices = self.separated(|parser| {
            let lower = parser.optional_expression()?;
            Ok(match (lower, parser.eat(Token::Colon)) {
                (Some(index), false) => Index::Single(index),
                (None, false) => Index::Range(None, None),
                (lower, true) => Index::Range(lower, parser.optional_expression()?),
            })
        })?;
        self.close(opening)?;
        Ok(indices)
    }

    /// An expression between square brackets, where it may be left out.
    pub(super) fn optional_expression(&mut self) -> Result<Option<Expression<'s>>> {
        match self.peek() {
            Token::Colon | Token::Comma | Token::CloseBracket => Ok(None),
            _ => self.expression().map(Some),
        }
    }

    fn primary(&mut self) -> Result<Expression<'s>> {
        let start = self.span();
        let kind = match self.peek() {
            Token::Word => self.variable_or_call()?,
            Token::Int | Token::Real | Token::DotDigits => self.number()?,
            Token::OpenParen => return self.parenthesised(),
            Token::OpenBrace | Token::OpenBracket => self.container()?,
            Token::Imaginary => return Err(complex_numbers(start)),
            _ => return Err(self.expected("an expression")),
        };
        self.node(kind, start)
    }

    fn number(&mut self) -> Result<ExpressionKind<'s>> {
        let digits = self.word().replace('_', "");
        let (kind, help) = match self.peek() {
            Token::Int => (
                digits.parse().ok().map(ExpressionKind::Int),
                "an `int` is at most 2147483647; add `.0` to make this a real",
            ),
            _ => (
                digits
                    .parse()
                    .ok()
                    .filter(|x: &f64| x.is_finite())
                    .map(ExpressionKind::Real),
                "a `real` is at most 1.8e308; write `positive_infinity()` for infinity",
            ),
        };
        let span = self.advance();
        kind.ok_or_else(|| {
            Error::new(ErrorKind::Syntax, "this number is too large")
                .at(span)
                .help(help)
        })
    }

    fn parenthesised(&mut self) -> Result<Expression<'s>> {
        let opening = self.advance();
        let first = self.expression()?;
        if !self.eat(Token::Comma) {
            self.close(opening)?;
            return Ok(first);
        }
        let mut fields = vec![first];
        fields.extend(self.list_until(Token::CloseParen)?);
        self.close(opening)?;
        self.node(ExpressionKind::Tuple(fields), opening)
    }

    fn container(&mut self) -> Result<ExpressionKind<'s>> {
        let is_array = self.peek() == Token::OpenBrace;
        let opening = self.advance();
        let kind = match is_array {
            true => ExpressionKind::Array(self.separated(Self::expression)?),
            false => ExpressionKind::Row(self.list_until(Token::CloseBracket)?),
        };
        self.close(opening)?;
        Ok(kind)
    }

    fn list_until(&mut self, closing: Token) -> Result<Vec<Expression<'s>>> {
        if self.peek() == closing {
            Ok(Vec::new())
        } else {
            self.separated(Self::expression)
        }
    }

    fn variable_or_call(&mut self) -> Result<ExpressionKind<'s>> {
        let word = self.word();
        let called = self.peek_second() == Token::OpenParen;
        if word == "target" && called {
            self.advance();
            let opening = self.advance();
            self.close(opening)?;
            Ok(ExpressionKind::Target)
        } else if is_reserved(word) {
            Err(self.expected("an expression"))
        } else if called {
            Ok(ExpressionKind::Call(Box::new(self.call()?)))
        } else {
            self.advance();
            Ok(ExpressionKind::Variable(word))
        }
    }

    pub(super) fn call(&mut self) -> Result<Call<'s>> {
        let name = Name {
            text: self.word(),
            span: self.expect(Token::Word, "the name of a distribution")?,
        };
        let opening = self.expect(Token::OpenParen, "`(`")?;
        let mut arguments = self.list_until(Token::CloseParen)?;
        let conditioned = arguments.len() == 1 && self.eat(Token::Bar);
        if conditioned {
            arguments.extend(self.list_until(Token::CloseParen)?);
        }
        self.close(opening)?;
        Ok(Call {
            name,
            arguments,
            conditioned,
        })
    }

    /// The expression that runs from `start` to the last token taken.
    fn node(&self, kind: ExpressionKind<'s>, start: Span) -> Result<Expression<'s>> {
        let (span, height) = (self.since(start), 1 + tallest_child(&kind));
        if height > MAX_HEIGHT {
            return Err(Error::new(
                ErrorKind::Limit,
                format!("this expression passes the limit of {MAX_HEIGHT} chained operations"),
            )
            .at(self.previous())
            .help("split it over several statements, or use a loop or a vector"));
        }
        Ok(Expression { kind, span, height })
    }
}

fn tallest_child(kind: &ExpressionKind) -> usize {
    let tallest =
        |children: &[Expression]| children.iter().map(|child| child.height).max().unwrap_or(0);
    match kind {
        ExpressionKind::Int(_)
        | ExpressionKind::Real(_)
        | ExpressionKind::Variable(_)
        | ExpressionKind::Target => 0,
        ExpressionKind::Unary(_, operand) | ExpressionKind::Field(operand, _) => operand.height,
        ExpressionKind::Binary(_, operands) => tallest(&**operands),
        ExpressionKind::Conditional(parts) => tallest(&**parts),
        ExpressionKind::Call(call) => tallest(&call.arguments),
        ExpressionKind::Array(items)
        | ExpressionKind::Row(items)
        | ExpressionKind::Tuple(items) => tallest(items),
        ExpressionKind::Index(operand, indices) => indices
            .iter()
            .flat_map(Index::expressions)
            .map(|index| index.height)
            .fold(operand.height, usize::max),
    }
}

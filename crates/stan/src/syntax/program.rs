//! The grammar of blocks and function definitions.

use super::ast::{Block, Function, Parameter, Program};
use super::lexer::Token;
use super::parser::Parser;
use super::types::list;
use crate::error::{Error, ErrorKind, Result};

/// Parses a whole program.
pub fn parse(text: &str) -> Result<Program<'_>> {
    let mut parser = Parser::new(text)?;
    let mut program = Program::default();
    let mut last = None;
    while parser.peek() != Token::End {
        let block = parser.block_name(last)?;
        last = Some(block);
        if block == Block::Functions {
            program.functions = parser.braced(Parser::function)?;
        } else {
            program
                .blocks
                .push((block, parser.braced(Parser::statement)?));
        }
    }
    Ok(program)
}

impl<'s> Parser<'s> {
    fn block_name(&mut self, last: Option<Block>) -> Result<Block> {
        let start = self.span();
        let mut words = Vec::new();
        while self.peek() == Token::Word && words.len() < 2 {
            words.push(self.word());
            self.advance();
        }
        let names = Block::ALL.map(Block::name);
        let order = || {
            format!(
                "the blocks are {}, each at most once and in that order",
                list(names)
            )
        };
        if words.is_empty() {
            return Err(self.expected("the name of a block").help(order()));
        }
        let name = words.join(" ");
        let error = |message: String| {
            Error::new(ErrorKind::Syntax, message)
                .at(self.since(start))
                .help(order())
        };
        match (
            Block::ALL.into_iter().find(|block| block.name() == name),
            last,
        ) {
            (None, _) => Err(error(format!("`{name}` is not a block")).did_you_mean(&name, names)),
            (Some(block), Some(last)) if block <= last => Err(error(format!(
                "the `{name}` block cannot follow the `{}` block",
                last.name()
            ))),
            (Some(block), _) => Ok(block),
        }
    }

    /// Any number of items between braces.
    pub(super) fn braced<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let opening = self.expect(Token::OpenBrace, "`{`")?;
        let mut items = Vec::new();
        while !self.eat(Token::CloseBrace) {
            if self.peek() == Token::End || self.at_block_name() {
                return Err(self
                    .expected("`}`")
                    .context(opening, "opened here")
                    .help("add the missing `}`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn at_block_name(&self) -> bool {
        match self.peek_second() {
            Token::OpenBrace => matches!(self.word(), "data" | "parameters" | "model"),
            Token::Word => matches!(self.word(), "transformed" | "generated"),
            _ => false,
        }
    }

    fn function(&mut self) -> Result<Function<'s>> {
        let returns = if self.eat_word("void") {
            None
        } else {
            Some(self.unsized_type()?)
        };
        let name = self.name()?;
        let opening = self.expect(Token::OpenParen, "`(`")?;
        let parameters = match self.peek() {
            Token::CloseParen => Vec::new(),
            _ => self.separated(Self::parameter)?,
        };
        self.close(opening)?;
        let body = if self.eat(Token::Semicolon) {
            None
        } else {
            Some(self.statement()?)
        };
        Ok(Function {
            name,
            returns,
            parameters,
            body,
        })
    }

    fn parameter(&mut self) -> Result<Parameter<'s>> {
        let data_only = self.eat_word("data");
        Ok(Parameter {
            ty: self.unsized_type()?,
            name: self.name()?,
            data_only,
        })
    }
}

//! From a syntax tree to a checked program.

mod assignment;
mod call;
mod declaration;
mod expression;
mod function;
mod higher_order;
mod library;
mod operator;
mod scope;
mod signature;
mod statement;
#[cfg(test)]
mod tests;
pub mod tree;
mod unknown;

use crate::error::{Error, ErrorKind, Result};
use crate::source::{Source, Span};
use crate::syntax::{self, ast};
use function::UserFunctions;
use scope::{Checker, Context};
use tree::{Block, Program};

/// Parses and checks a program.
pub fn check(source: &Source) -> Result<Program> {
    syntax::parse(source.text())
        .and_then(|parsed| check_program(&parsed))
        .map_err(|error| error.with_source(source))
}

fn check_program(parsed: &ast::Program) -> Result<Program> {
    let functions = UserFunctions::collect(&parsed.functions)?;
    let mut program = Program {
        functions: functions.check_bodies()?,
        ..Program::default()
    };
    let mut checker = Checker::new(&functions, Context::Block(Block::Data));
    for (block, statements) in &parsed.blocks {
        let checked = checker.program_block(*block, statements)?;
        match block {
            Block::Functions => {}
            Block::Data => program.data = checked,
            Block::TransformedData => program.transformed_data = checked,
            Block::Parameters => program.parameters = checked,
            Block::TransformedParameters => program.transformed_parameters = checked,
            Block::Model => program.model = checked,
            Block::GeneratedQuantities => program.generated_quantities = checked,
        }
    }
    program.variables = checker.variables;
    Ok(program)
}

fn type_error(span: Span, message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Type, message).at(span)
}

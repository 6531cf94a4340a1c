//! From text to a syntax tree.

pub mod ast;
mod declaration;
mod expression;
mod include;
mod lexer;
mod parser;
mod program;
mod statement;
pub mod types;

pub use include::{load_file, load_text};
pub use program::parse;

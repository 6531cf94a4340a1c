//! A program as it was written: names are not yet resolved and nothing has a type.

use super::types::{SizedType, Type};
use crate::source::Span;

/// A name with its place.
#[derive(Clone, Copy, Debug)]
pub struct Name<'s> {
    pub text: &'s str,
    pub span: Span,
}

/// The blocks of a program, in the order in which they must appear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Block {
    Functions,
    Data,
    TransformedData,
    Parameters,
    TransformedParameters,
    Model,
    GeneratedQuantities,
}

impl Block {
    pub const ALL: [Block; 7] = [
        Block::Functions,
        Block::Data,
        Block::TransformedData,
        Block::Parameters,
        Block::TransformedParameters,
        Block::Model,
        Block::GeneratedQuantities,
    ];

    /// The words that open the block.
    pub fn name(self) -> &'static str {
        match self {
            Block::Functions => "functions",
            Block::Data => "data",
            Block::TransformedData => "transformed data",
            Block::Parameters => "parameters",
            Block::TransformedParameters => "transformed parameters",
            Block::Model => "model",
            Block::GeneratedQuantities => "generated quantities",
        }
    }
}

#[derive(Debug, Default)]
pub struct Program<'s> {
    pub functions: Vec<Function<'s>>,
    pub blocks: Vec<(Block, Vec<Statement<'s>>)>,
}

#[derive(Debug)]
pub struct Function<'s> {
    pub name: Name<'s>,
    /// `None` for `void`.
    pub returns: Option<Type>,
    pub parameters: Vec<Parameter<'s>>,
    /// `None` in a forward declaration.
    pub body: Option<Statement<'s>>,
}

#[derive(Debug)]
pub struct Parameter<'s> {
    pub name: Name<'s>,
    pub ty: Type,
    pub data_only: bool,
}

#[derive(Debug)]
pub struct Statement<'s> {
    pub kind: StatementKind<'s>,
    pub span: Span,
}

#[derive(Debug)]
pub enum StatementKind<'s> {
    /// One type, and each name with its initial value.
    Declare(
        Box<SizedType<Expression<'s>>>,
        Vec<(Name<'s>, Option<Expression<'s>>)>,
    ),
    Assign {
        target: Expression<'s>,
        operator: Option<BinaryOperator>,
        value: Expression<'s>,
    },
    /// The outcome is the call's first argument.
    Tilde {
        call: Call<'s>,
        truncation: Option<Box<[Option<Expression<'s>>; 2]>>,
    },
    Target(Expression<'s>),
    Jacobian(Expression<'s>),
    Call(Call<'s>),
    If {
        condition: Expression<'s>,
        then: Box<Statement<'s>>,
        otherwise: Option<Box<Statement<'s>>>,
    },
    While {
        condition: Expression<'s>,
        body: Box<Statement<'s>>,
    },
    /// With no `upper`, a loop over the elements of `over`.
    For {
        variable: Name<'s>,
        over: Expression<'s>,
        upper: Option<Expression<'s>>,
        body: Box<Statement<'s>>,
    },
    Block(Vec<Statement<'s>>),
    Break,
    Continue,
    Return(Option<Expression<'s>>),
    Report(Report, Vec<Printable<Expression<'s>>>),
}

/// The statements that put a message together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Report {
    Print,
    Reject,
    FatalError,
}

/// One piece of a message.
#[derive(Clone, Debug)]
pub enum Printable<E> {
    Text(String),
    Value(E),
}

#[derive(Clone, Debug)]
pub struct Expression<'s> {
    pub kind: ExpressionKind<'s>,
    pub span: Span,
    /// The most nodes on a path from here to a leaf.
    pub height: usize,
}

#[derive(Clone, Debug)]
pub enum ExpressionKind<'s> {
    Int(i32),
    Real(f64),
    Variable(&'s str),
    Unary(UnaryOperator, Box<Expression<'s>>),
    Binary(BinaryOperator, Box<[Expression<'s>; 2]>),
    Conditional(Box<[Expression<'s>; 3]>),
    Call(Box<Call<'s>>),
    Index(Box<Expression<'s>>, Vec<Index<Expression<'s>>>),
    /// A tuple's field, counted from 1.
    Field(Box<Expression<'s>>, usize),
    Array(Vec<Expression<'s>>),
    Row(Vec<Expression<'s>>),
    Tuple(Vec<Expression<'s>>),
    Target,
}

#[derive(Clone, Debug)]
pub struct Call<'s> {
    pub name: Name<'s>,
    pub arguments: Vec<Expression<'s>>,
    /// Whether a `|` follows the first argument.
    pub conditioned: bool,
}

/// One position between square brackets. All count from 1.
#[derive(Clone, Debug)]
pub enum Index<E> {
    /// An `int`, which drops the dimension.
    Single(E),
    /// An `array[] int`. Only the checker can tell it from a single index.
    Multiple(E),
    /// `lower:upper`, both included. A missing end is the dimension's own.
    Range(Option<E>, Option<E>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    Negate,
    Not,
    Transpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOperator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    ElementMultiply,
    ElementDivide,
    LeftDivide,
    IntegerDivide,
    Power,
    ElementPower,
}

impl UnaryOperator {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Negate => "-",
            Self::Not => "!",
            Self::Transpose => "'",
        }
    }
}

impl BinaryOperator {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Or => "||",
            Self::And => "&&",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Modulo => "%",
            Self::ElementMultiply => ".*",
            Self::ElementDivide => "./",
            Self::LeftDivide => "\\",
            Self::IntegerDivide => "%/%",
            Self::Power => "^",
            Self::ElementPower => ".^",
        }
    }
}

impl<E> Index<E> {
    /// The expressions that are written in this position.
    pub fn expressions(&self) -> impl Iterator<Item = &E> {
        let (first, second) = match self {
            Index::Single(index) | Index::Multiple(index) => (Some(index), None),
            Index::Range(lower, upper) => (lower.as_ref(), upper.as_ref()),
        };
        first.into_iter().chain(second)
    }
}

//! A checked program: every expression has a type, every name is resolved, and every promotion is written out.

use crate::functions::{Builtin, Distribution, Form};
use crate::source::Span;
pub use crate::syntax::ast::{BinaryOperator, Block, Report, UnaryOperator};
pub use crate::syntax::types::{Base, Structure, Type};
use crate::syntax::{ast, types};

pub type SizedType = types::SizedType<Expression>;
pub type Element = types::Element<Expression>;
pub type Constraint = types::Constraint<Expression>;
pub type Index = ast::Index<Expression>;
pub type Printable = ast::Printable<Expression>;

/// A variable's position in its frame: [`Function::variables`] inside a function, else [`Program::variables`].
/// Every declaration has a slot of its own.
pub type Slot = usize;

/// A position in [`Program::functions`].
pub type FunctionId = usize;

/// A whole program. A block that was left out is empty.
#[derive(Debug, Default)]
pub struct Program {
    pub functions: Vec<Function>,
    /// The one frame that all blocks share, their local variables included.
    pub variables: Vec<Variable>,
    /// Declarations only.
    pub data: Vec<Statement>,
    pub transformed_data: Vec<Statement>,
    /// Declarations only.
    pub parameters: Vec<Statement>,
    pub transformed_parameters: Vec<Statement>,
    pub model: Vec<Statement>,
    pub generated_quantities: Vec<Statement>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    /// The name in the declaration.
    pub span: Span,
    pub role: Role,
    /// Whether Stan lets it be passed to a `data` argument. Integers always may be.
    pub data_only: bool,
}

/// Where a variable comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Declared at the top of a block other than `model`, and visible in the blocks after it.
    Global(Block),
    Local,
    Loop,
    Argument,
}

/// A user's function. Every path through one that returns a value ends in `return`, `reject` or `fatal_error`.
#[derive(Debug)]
pub struct Function {
    pub name: String,
    /// The arguments take the first slots.
    pub variables: Vec<Variable>,
    pub body: Statement,
}

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StatementKind {
    Declare(Box<Declaration>),
    /// The value has the place's type. `x += e` arrives as `x = x + e`.
    Assign {
        place: Place,
        value: Expression,
    },
    /// `(a, b) = value`. Each field of the value has its place's type.
    Unpack {
        places: Vec<Place>,
        value: Expression,
    },
    /// `y ~ d(...)`, as a call of the density with `y` first.
    Tilde {
        call: Call,
        truncation: Option<Box<Truncation>>,
    },
    /// `target += e`, where `e` holds reals in any container but a tuple.
    Target(Expression),
    /// `jacobian += e`, with `e` as for `target`.
    Jacobian(Expression),
    /// A call of a `void` function.
    Call(Call),
    /// Conditions here and elsewhere have type `int`.
    If {
        condition: Expression,
        then: Box<Statement>,
        otherwise: Option<Box<Statement>>,
    },
    While {
        condition: Expression,
        body: Box<Statement>,
    },
    For {
        variable: Slot,
        lower: Expression,
        upper: Expression,
        body: Box<Statement>,
    },
    /// A loop over an array's first dimension, or the entries of a vector or (by columns) a matrix.
    ForEach {
        variable: Slot,
        container: Expression,
        body: Box<Statement>,
    },
    /// Braces, a `profile` or a lone semicolon.
    Block(Vec<Statement>),
    Break,
    Continue,
    Return(Option<Expression>),
    Report(Report, Vec<Printable>),
}

#[derive(Debug)]
pub struct Declaration {
    pub slot: Slot,
    pub ty: SizedType,
    pub initial: Option<Expression>,
}

/// The left side of an assignment.
#[derive(Debug)]
pub struct Place {
    pub slot: Slot,
    /// Two `Index` steps are never adjacent, and only the last step has ranges or multiple indices.
    pub steps: Vec<Step>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Step {
    Index(Vec<Index>),
    /// A tuple's field, counted from 0.
    Field(usize),
}

/// `T[lower, upper]`. The bounds are `int` for a mass function and `real` for a density.
///
/// The two functions take a bound and then the same arguments as the density.
#[derive(Debug)]
pub struct Truncation {
    pub lower: Option<Expression>,
    pub upper: Option<Expression>,
    /// Present if there is an upper bound.
    pub lcdf: Option<Callee>,
    /// Present if there is a lower bound alone.
    pub lccdf: Option<Callee>,
}

#[derive(Clone, Debug)]
pub struct Expression {
    pub kind: ExpressionKind,
    pub ty: Type,
    pub span: Span,
    /// Whether Stan lets it be passed to a `data` argument. All integers may be, even `theta > 0`.
    pub data_only: bool,
}

#[derive(Clone, Debug)]
pub enum ExpressionKind {
    Int(i32),
    Real(f64),
    Variable(Slot),
    /// The operand with integers turned to reals wherever this expression's type has reals.
    Promote(Box<Expression>),
    Unary(UnaryOperator, Box<Expression>),
    /// Either both operands are `int` or neither holds integers; those of `^` and `.^` never do.
    /// `&&` and `||` take `int`s and must skip the right operand when the left decides.
    Binary(BinaryOperator, Box<[Expression; 2]>),
    /// Condition, then two branches of this expression's type.
    Conditional(Box<[Expression; 3]>),
    Call(Call),
    /// `x[i][j]` arrives as `x[i, j]` when `i` is a single index.
    Index(Box<Expression>, Vec<Index>),
    /// A tuple's field, counted from 0.
    Field(Box<Expression>, usize),
    /// `{a, b}`: at least one element, all of one type.
    Array(Vec<Expression>),
    /// `[a, b]`: reals that make a row vector, or row vectors that make a matrix.
    Row(Vec<Expression>),
    Tuple(Vec<Expression>),
    /// `target()`.
    Target,
    ReduceSum(Box<ReduceSum>),
    Ode(Box<Ode>),
}

/// A call whose arguments have exactly the types that the callee takes.
#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Callee,
    pub arguments: Vec<Expression>,
}

#[derive(Clone, Copy, Debug)]
pub enum Callee {
    /// A call of `foo_lupdf` resolves to `foo_lpdf`.
    User(FunctionId),
    Builtin(&'static Builtin),
    Distribution(Distribution, Form),
}

/// `reduce_sum(function, sliced, grainsize, shared...)`, which equals `function(sliced, 1, size(sliced), shared...)`.
#[derive(Clone, Debug)]
pub struct ReduceSum {
    pub function: FunctionId,
    pub sliced: Expression,
    pub grainsize: Expression,
    pub shared: Vec<Expression>,
}

/// The kind of ODE solver that a program names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Solver {
    RungeKutta,
    Adams,
    /// For stiff systems.
    Bdf,
}

/// A call of an ODE solver, whose system is `function(time, state, arguments...)`.
///
/// The state is a `vector` and the result an `array[] vector`, or for `integrate_ode_*` an `array[] real` and an
/// `array[,] real`.
#[derive(Clone, Debug)]
pub struct Ode {
    pub function: FunctionId,
    pub solver: Solver,
    pub initial_state: Expression,
    pub initial_time: Expression,
    pub times: Expression,
    /// Relative tolerance, absolute tolerance and the most steps, all as reals.
    pub controls: Option<[Expression; 3]>,
    pub arguments: Vec<Expression>,
}

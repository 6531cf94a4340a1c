//! Log densities, distributions and automatic differentiation for drawmill.

mod builder;
mod column;
mod constraint;
mod density;
pub mod distributions;
mod expr;
mod gradient_check;
mod graph;
mod hierarchy;
mod matrix;
mod model;
mod ode;
mod optimize;
mod program;
mod special;

pub use builder::{Builder, Prior};
pub use constraint::Constraint;
pub use density::LogDensity;
pub use distributions::{Distribution, Generator};
pub use expr::{Domain, Expr, ExprError, MAX_LEN, Number, Operation, Scratch, Special, number};
pub use gradient_check::{GradientError, check_gradient};
pub use graph::{
    Origin, Wiring, evaluate, explain, gradient, origins, reads, shows_in, substitute, summands,
};
pub use hierarchy::{Ascend, Hierarchy, HierarchyMap, MappedDensity};
pub use matrix::{Eigen, GpKernel, Matrix, Qr};
pub use model::{
    Caveat, Claims, FindDensities, Observation, Observe, Outcome, PriorMarks, Reading, indexed,
};
pub use model::{
    Constrainer, Derived, Explain, Generate, Halt, Itemize, Layout, Ledger, Model, ModelDensity,
    ModelError, Observed, Parameter, Parts, Pointwise, Role, Split, Statement, Term, TermKind,
};
pub use ode::Ode;
pub use optimize::{optimize, value_and_gradient};
pub use program::{Executor, Program, cluster};

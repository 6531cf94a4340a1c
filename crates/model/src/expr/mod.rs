//! Expressions: the values that a model is written in.

mod convert;
mod elementwise;
mod error;
mod fold;
pub(crate) mod formula;
mod node;
mod op;
mod operation;
mod operators;
mod reduce;
mod require;
mod simplify;
mod structure;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub use convert::Number;
pub use error::{ExprError, number};
pub use op::Special;
pub use operation::{Operation, Scratch};
pub use require::Domain;

pub(crate) use error::in_row;
pub(crate) use node::{Indices, Kind, Node};
pub(crate) use op::Op;

/// The most entries that one expression may have, so that an index fits 32 bits.
pub const MAX_LEN: usize = 1 << 30;

/// A column of real numbers that may depend on parameters.
///
/// Arithmetic works entry by entry, and an expression of length one stands for any length. Numbers,
/// slices, arrays and `Vec`s convert to expressions. Whatever depends on constants alone is
/// computed at once; the rest is recorded, to be differentiated and compiled when the model is
/// built. A clone shares the original, so it is cheap.
///
/// A mistake, such as adding columns of different lengths, does not panic. It gives an expression
/// that holds an [`error`](Self::error), which passes through all later arithmetic.
///
/// ```
/// use drawmill_model::Expr;
///
/// let x = Expr::from([1.0, 2.0, 3.0]);
/// assert_eq!((2.0 * &x + 1.0).values(), Some(&[3.0, 5.0, 7.0][..]));
/// assert_eq!(x.square().sum().value(), Some(14.0));
/// assert!((x + [1.0, 2.0]).error().is_some());
/// ```
#[derive(Clone)]
pub struct Expr(Repr);

#[derive(Clone)]
enum Repr {
    Scalar(f64),
    Node(Arc<Node>),
}

impl Expr {
    /// A new unknown of `len` entries, distinct from every other.
    pub fn variable(len: usize) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        match len {
            0 => Self::empty(),
            _ => Self::node(
                Kind::Variable(NEXT.fetch_add(1, Ordering::Relaxed)),
                [],
                len,
            ),
        }
    }

    /// The column with no entries.
    pub fn empty() -> Self {
        Self::constant(Vec::new())
    }

    /// An expression that holds an error.
    pub fn invalid(error: ExprError) -> Self {
        Self::node(Kind::Invalid(Box::new(error)), [], 1)
    }

    /// The number of entries.
    #[inline]
    pub fn len(&self) -> usize {
        match &self.0 {
            Repr::Scalar(_) => 1,
            Repr::Node(node) => node.len,
        }
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number, if this is a constant with one entry.
    #[inline]
    pub fn value(&self) -> Option<f64> {
        match self.0 {
            Repr::Scalar(value) => Some(value),
            Repr::Node(_) => None,
        }
    }

    /// The entries, if they are constant.
    #[inline]
    pub fn values(&self) -> Option<&[f64]> {
        match &self.0 {
            Repr::Scalar(value) => Some(std::slice::from_ref(value)),
            Repr::Node(node) => match &node.kind {
                Kind::Constant(values) => Some(values),
                _ => None,
            },
        }
    }

    /// Whether the entries are known now, and so depend on no parameter.
    #[inline]
    pub fn is_constant(&self) -> bool {
        self.values().is_some()
    }

    /// The first mistake made on the way to this expression.
    #[inline]
    pub fn error(&self) -> Option<&ExprError> {
        match self.kind() {
            Some(Kind::Invalid(error)) => Some(error),
            _ => None,
        }
    }

    /// Whether one is a clone of the other, or both are the same number.
    pub fn is_same(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Repr::Scalar(left), Repr::Scalar(right)) => left.to_bits() == right.to_bits(),
            (Repr::Node(left), Repr::Node(right)) => Arc::ptr_eq(left, right),
            _ => false,
        }
    }

    pub(crate) fn constant(values: Vec<f64>) -> Self {
        match *values {
            [value] => Self(Repr::Scalar(value)),
            _ => {
                let len = values.len();
                Self::node(Kind::Constant(values.into()), [], len)
            }
        }
    }

    /// Records a node as it is given, with no folding.
    fn node(kind: Kind, arguments: impl IntoIterator<Item = Self>, len: usize) -> Self {
        if len > MAX_LEN {
            return Self::invalid(ExprError::TooLong { len });
        }
        let arguments = arguments.into_iter().collect();
        Self(Repr::Node(Arc::new(Node {
            kind,
            arguments,
            len,
        })))
    }

    #[inline]
    pub(crate) fn as_node(&self) -> Option<&Arc<Node>> {
        match &self.0 {
            Repr::Scalar(_) => None,
            Repr::Node(node) => Some(node),
        }
    }

    /// What computes this expression, unless it is a plain number.
    #[inline]
    pub(crate) fn kind(&self) -> Option<&Kind> {
        self.as_node().map(|node| &node.kind)
    }

    #[inline]
    pub(crate) fn arguments(&self) -> &[Self] {
        self.as_node().map_or(&[], |node| &node.arguments)
    }

    /// The elementwise operation that computes this expression, and its arguments.
    #[inline]
    pub(crate) fn as_map(&self) -> Option<(Op, &[Self])> {
        match self.kind()? {
            Kind::Map(op) => Some((*op, self.arguments())),
            _ => None,
        }
    }
}

impl Default for Expr {
    fn default() -> Self {
        Self(Repr::Scalar(0.0))
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.values(), self.kind()) {
            (Some([value]), _) => value.fmt(formatter),
            (None, Some(kind)) => write!(formatter, "{} of length {}", kind.name(), self.len()),
            (values, _) => values.unwrap_or_default().fmt(formatter),
        }
    }
}

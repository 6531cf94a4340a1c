//! The few kinds of node that expressions are made of.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smallvec::SmallVec;

use super::require::Requirement;
use super::{Expr, ExprError, Op, Operation, Repr};

/// Zero-based positions in a column.
pub(crate) type Indices = Arc<[u32]>;

pub(crate) struct Node {
    pub kind: Kind,
    pub arguments: SmallVec<Expr, 3>,
    pub len: usize,
}

pub(crate) enum Kind {
    /// Known entries, of any length but one.
    Constant(Box<[f64]>),
    /// An unknown, by its serial number.
    Variable(u64),
    /// An elementwise operation. Each argument has the node's length or length one.
    Map(Op),
    /// The first argument where it lies between the other two, and NaN elsewhere.
    Require(Box<Requirement>),
    /// One value, repeated.
    Broadcast,
    /// Consecutive entries from a start.
    Slice(usize),
    /// The arguments end to end.
    Concat,
    /// `result[i] = argument[indices[i]]`.
    Gather(Indices),
    /// `result[indices[i]] += argument[i]`.
    Scatter(Indices),
    /// The sum of the entries.
    Sum,
    /// A constant column-major matrix times a vector.
    Product,
    /// The transpose of a constant column-major matrix times a vector.
    TransposedProduct,
    /// Anything that works on whole columns.
    Operation(Arc<dyn Operation>),
    Invalid(Box<ExprError>),
}

impl Kind {
    pub fn name(&self) -> &str {
        match self {
            Self::Constant(_) => "constant",
            Self::Variable(_) => "parameter",
            Self::Map(op) => op.name(),
            Self::Require(_) => "check",
            Self::Broadcast => "repeat",
            Self::Slice(_) => "slice",
            Self::Concat => "concatenation",
            Self::Gather(_) => "indexing",
            Self::Scatter(_) => "sum by group",
            Self::Sum => "sum",
            Self::Product | Self::TransposedProduct => "matrix product",
            Self::Operation(operation) => operation.name(),
            Self::Invalid(_) => "error",
        }
    }
}

/// Two kinds are equal when they compute the same from the same arguments.
impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Constant(left), Self::Constant(right)) => {
                let bits = |value: &f64| value.to_bits();
                left.iter().map(bits).eq(right.iter().map(bits))
            }
            (Self::Variable(left), Self::Variable(right)) => left == right,
            (Self::Map(left), Self::Map(right)) => left == right,
            (Self::Slice(left), Self::Slice(right)) => left == right,
            (Self::Gather(left), Self::Gather(right))
            | (Self::Scatter(left), Self::Scatter(right)) => left == right,
            (Self::Operation(left), Self::Operation(right)) => match left.key() {
                Some(key) => right.key() == Some(key) && left.name() == right.name(),
                None => Arc::ptr_eq(left, right),
            },
            (Self::Invalid(_), Self::Invalid(_)) => std::ptr::eq(self, other),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Eq for Kind {}

impl Hash for Kind {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Self::Constant(values) => {
                // Whole numbers differ in their top bits alone, which a multiplicative hash loses.
                let mixed = |value: &f64| value.to_bits() ^ (value.to_bits() >> 32);
                values.iter().for_each(|value| mixed(value).hash(state));
            }
            Self::Variable(serial) => serial.hash(state),
            Self::Map(op) => op.hash(state),
            Self::Slice(start) => start.hash(state),
            Self::Gather(indices) | Self::Scatter(indices) => indices.hash(state),
            Self::Operation(operation) => match operation.key() {
                Some(key) => key.hash(state),
                None => Arc::as_ptr(operation).cast::<()>().hash(state),
            },
            _ => {}
        }
    }
}

/// A recurrence is a chain of millions of nodes, which a recursive drop could not descend.
impl Drop for Node {
    fn drop(&mut self) {
        let mut pending = std::mem::take(&mut self.arguments);
        while let Some(expr) = pending.pop() {
            if let Repr::Node(node) = expr.0
                && let Some(mut node) = Arc::into_inner(node)
            {
                pending.extend(node.arguments.drain(..));
            }
        }
    }
}

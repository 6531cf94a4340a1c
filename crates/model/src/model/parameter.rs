//! A parameter: free coordinates, and the constrained value that they map to.

use super::Layout;
use crate::{Constraint, Expr};

/// An unknown of a model.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its name and shape.
    pub layout: Layout,
    /// The set that each element of the array lies in.
    pub constraint: Constraint,
    /// The coordinates that samplers move in.
    pub free: Expr,
    /// Its entries in storage order. They hold an error if the constraint does not fit the shape.
    pub value: Expr,
    /// The log Jacobian of the map from `free` to `value`.
    pub log_jacobian: Expr,
}

impl Parameter {
    /// A new parameter. A bound is one value, or one for each entry in storage order. Constant bounds
    /// are copied into the layout.
    ///
    /// A constraint on vectors or matrices makes the last sizes those of the elements, and all the
    /// others the array's.
    pub fn new(mut layout: Layout, constraint: Constraint) -> Self {
        if constraint.rank() > 0 {
            layout.array_rank = layout.shape.len().saturating_sub(constraint.rank());
        }
        let (lower, upper) = constraint.limits();
        layout.lower = lower.is_finite().then_some(lower).or(layout.lower);
        layout.upper = upper.is_finite().then_some(upper).or(layout.upper);
        let free = Expr::variable(constraint.free_len(&layout.shape));
        let (value, log_jacobian) = constraint.constrain(&free, &layout.shape);
        Self {
            layout,
            constraint,
            free,
            value,
            log_jacobian,
        }
    }

    /// The free coordinates of a constant `value` in storage order. They depend on other parameters
    /// if the bounds do. A value that breaks the constraint gives an error or entries that are not
    /// finite.
    pub fn unconstrain(&self, value: &Expr) -> Expr {
        self.constraint.unconstrain(value, &self.layout.shape)
    }

    /// The places in storage of the entries that the constraint fixes, such as the diagonal of a
    /// correlation matrix.
    pub fn fixed_entries(&self) -> Vec<usize> {
        self.constraint.fixed_entries(&self.layout.shape)
    }
}

//! Linear maps that tie each effect of a site to those before it.

use crate::column::recurrence;
use crate::{Expr, Matrix};

/// A third-order random walk of 200 steps grows by a tenth of this.
const MAX_GROWTH: f64 = 1.5e7;

/// A lower triangular matrix `T`, which turns independent innovations into effects.
#[derive(Clone)]
pub(super) enum Tie {
    /// `x[t] = slopes[t] x[t - 1] + innovations[t]`, with a slope for each entry and zero first.
    Chain(Expr),
    /// A Cholesky factor, as of a Gaussian process.
    Lower(Matrix),
}

impl Tie {
    /// All that it is made from.
    pub fn entries(&self) -> &Expr {
        match self {
            Self::Chain(slopes) => slopes,
            Self::Lower(matrix) => matrix.entries(),
        }
    }

    /// The same kind of tie, from other entries.
    pub fn with_entries(&self, entries: Expr) -> Self {
        match self {
            Self::Chain(_) => Self::Chain(entries),
            Self::Lower(matrix) => Self::Lower(matrix.map(|_| entries)),
        }
    }

    /// `T x`, where one value stands for all. Here and below, no tie stands for the identity.
    pub fn apply(tie: Option<&Self>, x: Expr) -> Expr {
        match tie.filter(|_| x.value() != Some(0.0)) {
            None => x,
            Some(Self::Chain(slopes)) => recurrence(slopes, &x.broadcast(slopes.len()), false),
            Some(Self::Lower(matrix)) => matrix * x.broadcast(matrix.rows()),
        }
    }

    /// `T⁻¹ x`.
    pub fn undo(tie: Option<&Self>, x: Expr) -> Expr {
        match tie.filter(|_| x.value() != Some(0.0)) {
            None => x,
            Some(Self::Chain(slopes)) => &x - slopes * previous(&x.broadcast(slopes.len())),
            Some(Self::Lower(matrix)) => matrix
                .solve_lower(x.broadcast(matrix.rows()))
                .into_entries(),
        }
    }

    /// `T⁻ᵀ x`.
    pub fn undo_transposed(tie: Option<&Self>, x: Expr) -> Expr {
        match tie {
            None => x,
            Some(Self::Chain(slopes)) => &x - following(&(slopes * &x)),
            Some(Self::Lower(matrix)) => solve_transposed(matrix, &x),
        }
    }

    /// Whether it is made of numbers that magnify innovations so much that the effects lose their digits.
    pub fn explodes(&self) -> bool {
        let sums = Self::apply(Some(self), 1.0.into());
        let mut magnitudes = [&sums, self.entries()]
            .into_iter()
            .filter_map(Expr::values)
            .flatten();
        magnitudes.any(|magnitude| !(magnitude.abs() < MAX_GROWTH))
    }

    pub fn log_determinant(&self) -> Expr {
        match self {
            Self::Chain(_) => 0.0.into(),
            Self::Lower(matrix) => matrix.diagonal().abs().ln().sum(),
        }
    }
}

/// `L⁻ᵀ x`.
pub(super) fn solve_transposed(lower: &Matrix, x: &Expr) -> Expr {
    let row = Matrix::new(1, lower.rows(), x);
    row.divide_by_lower(lower).into_entries()
}

/// For each entry the one before it, or zero.
pub(super) fn previous(x: &Expr) -> Expr {
    Expr::concat([0.0.into(), x.slice(0..x.len() - 1)])
}

/// For each entry the one after it, or zero.
pub(super) fn following(x: &Expr) -> Expr {
    Expr::concat([x.slice(1..x.len()), 0.0.into()])
}

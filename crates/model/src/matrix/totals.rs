//! Sums along rows and columns.

use super::{Matrix, places};
use crate::Expr;
use crate::column::Peaks;

/// Up to this many terms are combined two at a time, which needs no pass to find the largest.
const PAIRWISE_TERMS: usize = 4;

impl Matrix {
    /// The sum of the diagonal.
    pub fn trace(&self) -> Expr {
        self.diagonal().sum()
    }

    /// The sum of each row.
    pub fn row_sums(&self) -> Expr {
        match self.columns {
            1..=PAIRWISE_TERMS => (0..self.columns).map(|column| self.column(column)).sum(),
            _ => self.sums_by(self.rows, |(row, _)| row),
        }
    }

    /// The sum of each column.
    pub fn column_sums(&self) -> Expr {
        match self.rows {
            1..=PAIRWISE_TERMS if self.columns > 1 => (0..self.rows).map(|row| self.row(row)).sum(),
            _ => self.sums_by(self.columns, |(_, column)| column),
        }
    }

    /// [`Expr::log_sum_exp`] of each column.
    pub fn column_log_sum_exp(&self) -> Expr {
        if self.error().is_some() {
            return self.entries.clone();
        }
        if self.rows <= PAIRWISE_TERMS {
            let total = (0..self.rows)
                .map(|row| self.row(row))
                .reduce(|total, row| total.ln_add_exp(row));
            return total
                .unwrap_or(f64::NEG_INFINITY.into())
                .broadcast(self.columns);
        }
        let (lowered, peaks) = self.without_peaks();
        lowered.map(Expr::exp).column_sums().ln() + peaks
    }

    /// [`Expr::log_softmax`] of each column.
    pub fn column_log_softmax(&self) -> Self {
        if self.entries.is_empty() {
            return self.clone();
        }
        // With the peak taken out first, a large common offset costs no digits.
        let lowered = self.without_peaks().0;
        &lowered - self.per_column(&lowered.map(Expr::exp).column_sums().ln())
    }

    /// The matrix less the largest entry of each column, and those entries. They count as constants
    /// in a gradient, so what is computed must not depend on how much was taken out.
    pub fn without_peaks(&self) -> (Self, Expr) {
        let peaks = Expr::apply(Peaks, std::slice::from_ref(&self.entries), self.columns);
        (self - self.per_column(&peaks), peaks)
    }

    fn sums_by(&self, groups: usize, group: impl Fn((usize, usize)) -> usize) -> Expr {
        if groups == 1 {
            return self.entries.sum();
        }
        let indices: Vec<usize> = places(self.rows, self.columns).map(group).collect();
        self.entries.sum_by(&indices, groups)
    }
}

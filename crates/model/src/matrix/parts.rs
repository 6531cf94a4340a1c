//! Taking matrices apart and joining them. Rows and columns are counted from zero.

use std::ops::Range;

use super::Matrix;
use crate::{Expr, ExprError};

impl Matrix {
    /// One entry.
    pub fn at(&self, row: usize, column: usize) -> Expr {
        self.outside([row], [column])
            .unwrap_or_else(|| self.entries.at(row + column * self.rows))
    }

    /// The entries of one row.
    pub fn row(&self, row: usize) -> Expr {
        self.block(row..row.saturating_add(1), 0..self.columns)
            .entries
    }

    /// The entries of one column.
    pub fn column(&self, column: usize) -> Expr {
        self.outside([], [column]).unwrap_or_else(|| {
            self.entries
                .slice(column * self.rows..(column + 1) * self.rows)
        })
    }

    /// Consecutive rows and columns.
    pub fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Self {
        if let Some(error) = self.outside(rows.clone().last(), columns.clone().last()) {
            return error.into();
        }
        Self::gathered(&self.entries, rows.len(), columns.len(), |row, column| {
            rows.start + row + (columns.start + column) * self.rows
        })
    }

    /// Any rows and columns, in any order and with repeats.
    pub fn pick(&self, rows: &[usize], columns: &[usize]) -> Self {
        if let Some(error) = self.outside(rows.iter().copied(), columns.iter().copied()) {
            return error.into();
        }
        Self::gathered(&self.entries, rows.len(), columns.len(), |row, column| {
            rows[row] + columns[column] * self.rows
        })
    }

    /// The transpose.
    pub fn transpose(&self) -> Self {
        if self.rows == 1 || self.columns == 1 {
            return Self::new(self.columns, self.rows, &self.entries);
        }
        Self::gathered(&self.entries, self.columns, self.rows, |row, column| {
            column + row * self.rows
        })
    }

    /// The entries whose row is their column.
    pub fn diagonal(&self) -> Expr {
        Self::gathered(&self.entries, self.rows.min(self.columns), 1, |row, _| {
            row * (self.rows + 1)
        })
        .entries
    }

    /// This matrix with zeros above its diagonal.
    pub fn lower_triangle(&self) -> Self {
        let mask = Self::numbers(self.rows, self.columns, |row, column| {
            f64::from(row >= column)
        });
        self.map(|entries| mask.entries.weight(entries))
    }

    /// The symmetric matrix that has this one's lower triangle.
    pub fn symmetric_from_lower(&self) -> Self {
        self.if_square("a symmetric matrix", |size| {
            Self::gathered(&self.entries, size, size, |row, column| {
                row.max(column) + row.min(column) * size
            })
        })
    }

    /// This matrix with one number, or one for each place, added to its diagonal.
    pub fn add_diagonal(&self, addend: impl Into<Expr>) -> Self {
        let size = self.rows.min(self.columns);
        let places: Vec<usize> = (0..size).map(|index| index * (self.rows + 1)).collect();
        self.map(|entries| entries + addend.into().sum_by(&places, self.rows * self.columns))
    }

    /// This matrix with the columns of `other` after its own.
    pub fn beside(&self, other: impl Into<Self>) -> Self {
        let other = other.into();
        if self.rows != other.rows {
            return self.mismatch("stand beside", &other);
        }
        let entries = Expr::concat([self.entries.clone(), other.entries]);
        Self::new(self.rows, self.columns + other.columns, entries)
    }

    /// This matrix with the rows of `other` below its own.
    pub fn above(&self, other: impl Into<Self>) -> Self {
        let other = other.into();
        if self.columns != other.columns {
            return self.mismatch("stand above", &other);
        }
        let both = Expr::concat([self.entries.clone(), other.entries]);
        Self::gathered(
            &both,
            self.rows + other.rows,
            self.columns,
            |row, column| match row.checked_sub(self.rows) {
                None => row + column * self.rows,
                Some(row) => self.rows * self.columns + row + column * other.rows,
            },
        )
    }

    /// A matrix of this shape with one of `values` along each row.
    pub(crate) fn per_row(&self, values: &Expr) -> Self {
        let values = values.broadcast(self.rows);
        Self::gathered(&values, self.rows, self.columns, |row, _| row)
    }

    /// A matrix of this shape with one of `values` down each column.
    pub(crate) fn per_column(&self, values: &Expr) -> Self {
        let values = values.broadcast(self.columns);
        Self::gathered(&values, self.rows, self.columns, |_, column| column)
    }

    /// The error that this matrix holds, or that of the first index past its edge.
    fn outside(
        &self,
        rows: impl IntoIterator<Item = usize>,
        columns: impl IntoIterator<Item = usize>,
    ) -> Option<Expr> {
        if self.error().is_some() {
            return Some(self.entries.clone());
        }
        let rows = rows.into_iter().map(|index| (index, self.rows));
        let columns = columns.into_iter().map(|index| (index, self.columns));
        let (index, len) = rows.chain(columns).find(|(index, len)| index >= len)?;
        Some(Expr::invalid(ExprError::Index { index, len }))
    }
}

//! Division by a lower triangular matrix, of which only the lower triangle is read.

use drawmill_math::dense;

use super::product::{SMALL, TALL};
use super::{Matrix, unless_constant};
use crate::{Expr, Operation, Scratch};

impl Matrix {
    /// L⁻¹ B, where this matrix is L.
    pub fn solve_lower(&self, right_side: impl Into<Self>) -> Self {
        let right_side = right_side.into();
        self.if_solvable(&right_side, || {
            right_side
                .transpose()
                .divide_by_lower_transposed(self)
                .transpose()
        })
    }

    /// B L⁻¹, where this matrix is B.
    pub fn divide_by_lower(&self, lower: &Self) -> Self {
        self.divide(lower, false)
    }

    /// B L⁻ᵀ, where this matrix is B.
    pub fn divide_by_lower_transposed(&self, lower: &Self) -> Self {
        self.divide(lower, true)
    }

    /// `solution`, if this matrix and `right_side` make a square system.
    pub(super) fn if_solvable(&self, right_side: &Self, solution: impl FnOnce() -> Self) -> Self {
        self.if_square("a linear system", |size| match right_side.rows == size {
            true => solution(),
            false => self.mismatch("divide", right_side),
        })
    }

    fn divide(&self, lower: &Self, transposed: bool) -> Self {
        lower.if_square("a triangular system", |size| {
            if self.columns != size {
                return lower.mismatch("divide", self);
            }
            let inputs = [self.entries.clone(), lower.entries.clone()];
            let by_columns = size <= 2 || (self.rows >= TALL && size * size <= SMALL);
            if by_columns && size > 0 && !inputs.iter().all(Expr::is_constant) {
                return self.substitute(lower, transposed);
            }
            self.map(|_| Expr::apply(Divide { size, transposed }, &inputs, self.rows * size))
        })
    }

    /// Division as operations on scalars.
    pub(super) fn substitute_by_row(&self, lower: &Self, transposed: bool) -> Self {
        let row = |row| Self::new(1, self.columns, self.row(row)).substitute(lower, transposed);
        Self::from_rows((0..self.rows).map(|index| row(index).entries))
    }

    /// Division as operations on whole columns.
    fn substitute(&self, lower: &Self, transposed: bool) -> Self {
        let mut columns: Vec<Expr> = (0..self.columns)
            .map(|column| self.column(column))
            .collect();
        let place = |step: usize| {
            if transposed {
                step
            } else {
                self.columns - 1 - step
            }
        };
        for step in 0..self.columns {
            let index = place(step);
            for known in (0..step).map(place) {
                let share = &columns[known] * lower.at(index.max(known), index.min(known));
                columns[index] -= share;
            }
            columns[index] *= 1.0 / lower.at(index, index);
        }
        Self::from_columns(columns)
    }
}

/// B L⁻¹ or B L⁻ᵀ, from B and L.
struct Divide {
    size: usize,
    transposed: bool,
}

impl Operation for Divide {
    fn name(&self) -> &str {
        "triangular solve"
    }

    fn key(&self) -> Option<[usize; 4]> {
        Some([self.size, self.transposed.into(), 0, 0])
    }

    fn unrolled(&self, inputs: &[Expr]) -> Option<Expr> {
        let [dividend, lower] = [0, 1].map(|input| Matrix::of_width(self.size, &inputs[input]));
        Some(dividend.substitute_by_row(&lower, self.transposed).entries)
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        _: &mut Scratch,
    ) -> Result<(), &'static str> {
        output.copy_from_slice(inputs[0]);
        match self.transposed {
            true => dense::divide_by_lower_transposed(output, inputs[1], self.size),
            false => dense::divide_by_lower(output, inputs[1], self.size),
        }
        Ok(())
    }

    fn pull_back(&self, inputs: &[Expr], output: &Expr, adjoint: &Expr) -> Vec<Expr> {
        let shaped = |entries: &Expr| Matrix::of_width(self.size, entries);
        let of_dividend = shaped(adjoint).divide(&shaped(&inputs[1]), !self.transposed);
        let of_lower = unless_constant(&inputs[1], || match self.transposed {
            true => -of_dividend
                .transpose_times(&shaped(output))
                .lower_triangle(),
            false => -shaped(output)
                .transpose_times(&of_dividend)
                .lower_triangle(),
        });
        vec![of_dividend.entries, of_lower]
    }
}

//! Symmetric positive definite matrices.
//!
//! Such a matrix can change only symmetrically, so a gradient in it need not be symmetric itself.

use drawmill_math::dense;

use super::{Matrix, places, unless_constant};
use crate::expr::Kind;
use crate::{Expr, Operation, Scratch};

/// How far mirrored entries may differ: Stan's tolerance, but relative where the entries are large.
const ASYMMETRY: f64 = 1e-8;

const CHOLESKY: &str = "Cholesky factor";

impl Matrix {
    /// The lower triangular L for which this matrix is L Lᵀ. A matrix that is not symmetric and
    /// positive definite is an error if it is constant, and otherwise rejects the point.
    pub fn cholesky(&self) -> Self {
        self.if_square("a Cholesky factor", |size| {
            self.map(|entries| {
                Expr::apply(
                    Cholesky { size },
                    std::slice::from_ref(entries),
                    size * size,
                )
            })
        })
    }

    /// The matrix that this one is the [`cholesky`](Self::cholesky) factor of, if it was made so.
    pub(crate) fn unfactored(&self) -> Option<Self> {
        let Kind::Operation(operation) = self.entries.kind()? else {
            return None;
        };
        (operation.name() == CHOLESKY && self.rows == self.columns)
            .then(|| self.map(|factor| factor.arguments()[0].clone()))
    }

    /// A⁻¹ B, where this matrix is A and is symmetric and positive definite.
    pub fn solve_spd(&self, right_side: impl Into<Self>) -> Self {
        let right_side = right_side.into();
        self.if_solvable(&right_side, || {
            right_side
                .transpose()
                .divide_spd(self, &self.cholesky())
                .transpose()
        })
    }

    /// The inverse of a symmetric positive definite matrix.
    pub fn inverse_spd(&self) -> Self {
        self.if_square("an inverse", |size| {
            Self::identity(size)
                .divide_spd(self, &self.cholesky())
                .symmetric_from_lower()
        })
    }

    /// The log determinant of a symmetric positive definite matrix.
    pub fn log_determinant_spd(&self) -> Expr {
        self.log_determinant_from(&self.cholesky())
    }

    /// The log determinant, given this matrix's Cholesky `factor`.
    pub(crate) fn log_determinant_from(&self, factor: &Self) -> Expr {
        Expr::apply(
            LogDeterminant { size: self.rows },
            &[self.entries.clone(), factor.entries.clone()],
            1,
        )
    }

    /// B A⁻¹, where this matrix is B and `factor` is the Cholesky factor of the `divisor` A.
    pub(crate) fn divide_spd(&self, divisor: &Self, factor: &Self) -> Self {
        let inputs = [self, divisor, factor].map(|matrix| matrix.entries.clone());
        self.map(|entries| Expr::apply(Divide { size: divisor.rows }, &inputs, entries.len()))
    }

    /// The test of [`is_symmetric`] on one pair of entries, as 1 or 0.
    fn is_mirrored(&self, row: usize, column: usize) -> Expr {
        let (below, above) = (self.at(row, column), self.at(column, row));
        let scale = (self.at(row, row) * self.at(column, column)).abs().sqrt();
        (&below - above)
            .abs()
            .le(ASYMMETRY * scale.max(below.abs()).max(1.0))
    }
}

/// Whether a square matrix equals its transpose but for rounding. One that holds NaN does not.
pub(crate) fn is_symmetric(matrix: &[f64], size: usize) -> bool {
    (0..size).all(|column| {
        (column + 1..size).all(|row| {
            let (below, above) = (matrix[row + column * size], matrix[column + row * size]);
            let scale = || {
                (matrix[row * (size + 1)] * matrix[column * (size + 1)])
                    .abs()
                    .sqrt()
            };
            below == above || (below - above).abs() <= ASYMMETRY * scale().max(below.abs()).max(1.0)
        })
    })
}

struct Cholesky {
    size: usize,
}

impl Operation for Cholesky {
    fn keeps_nan(&self) -> bool {
        true
    }

    fn name(&self) -> &str {
        CHOLESKY
    }

    fn key(&self) -> Option<[usize; 4]> {
        Some([self.size, 0, 0, 0])
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        _: &mut Scratch,
    ) -> Result<(), &'static str> {
        if !is_symmetric(inputs[0], self.size) {
            return Err("the matrix is not symmetric");
        }
        output.copy_from_slice(inputs[0]);
        match dense::cholesky(output, self.size) {
            true => Ok(()),
            false => Err("the matrix is not positive definite"),
        }
    }

    fn unrolled(&self, inputs: &[Expr]) -> Option<Expr> {
        let (size, matrix) = (self.size, Matrix::of_width(self.size, &inputs[0]));
        let (mut factor, mut is_valid) = (vec![Expr::default(); size * size], Expr::from(1.0));
        for (row, column) in places(size, size).filter(|(row, column)| row >= column) {
            let known = |inner| &factor[row + inner * size] * &factor[column + inner * size];
            let rest = matrix.at(row, column) - (0..column).map(known).sum::<Expr>();
            factor[row + column * size] = if row == column {
                is_valid *= rest.gt(0.0);
                rest.sqrt()
            } else {
                is_valid *= matrix.is_mirrored(row, column);
                rest / &factor[column * (size + 1)]
            };
        }
        let fault = is_valid.select(0.0, f64::NAN);
        Some(Expr::concat(factor.iter().map(|entry| entry + &fault)))
    }

    /// L⁻ᵀ Φ(Lᵀ G)ᵀ L⁻¹, where Φ takes the lower triangle and half the diagonal (Murray 2016).
    fn pull_back(&self, _: &[Expr], output: &Expr, adjoint: &Expr) -> Vec<Expr> {
        let square = |entries: &Expr| Matrix::new(self.size, self.size, entries);
        let share = |row, column| 0.5 * (f64::from(row >= column) + f64::from(row > column));
        let (lower, shares) = (square(output), Matrix::numbers(self.size, self.size, share));
        let middle = lower
            .transpose_times(&square(adjoint))
            .map(|entries| shares.entries.weight(entries));
        vec![
            middle
                .divide_by_lower(&lower)
                .transpose()
                .divide_by_lower(&lower)
                .entries,
        ]
    }
}

/// B A⁻¹ from B, A and the factor of A. The derivative goes straight to A, which costs far less than
/// going through the factor.
struct Divide {
    size: usize,
}

impl Operation for Divide {
    fn name(&self) -> &str {
        "positive definite solve"
    }

    fn key(&self) -> Option<[usize; 4]> {
        Some([self.size, 0, 0, 0])
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        _: &mut Scratch,
    ) -> Result<(), &'static str> {
        output.copy_from_slice(inputs[0]);
        dense::divide_by_lower_transposed(output, inputs[2], self.size);
        dense::divide_by_lower(output, inputs[2], self.size);
        Ok(())
    }

    fn unrolled(&self, inputs: &[Expr]) -> Option<Expr> {
        let [dividend, factor] = [0, 2].map(|input| Matrix::of_width(self.size, &inputs[input]));
        let halfway = dividend.substitute_by_row(&factor, true);
        Some(halfway.substitute_by_row(&factor, false).entries)
    }

    fn pull_back(&self, inputs: &[Expr], output: &Expr, adjoint: &Expr) -> Vec<Expr> {
        let shaped = |entries: &Expr| Matrix::of_width(self.size, entries);
        let of_dividend = shaped(adjoint).divide_spd(&shaped(&inputs[1]), &shaped(&inputs[2]));
        let of_divisor =
            unless_constant(&inputs[1], || -shaped(output).transpose_times(&of_dividend));
        vec![of_dividend.entries, of_divisor, 0.0.into()]
    }
}

/// ln det A from A and its factor. Here too the derivative goes straight to A.
struct LogDeterminant {
    size: usize,
}

impl Operation for LogDeterminant {
    fn name(&self) -> &str {
        "log determinant from a factor"
    }

    fn key(&self) -> Option<[usize; 4]> {
        Some([self.size, 0, 0, 0])
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        _: &mut Scratch,
    ) -> Result<(), &'static str> {
        let diagonal = inputs[1].iter().step_by(self.size + 1);
        output[0] = diagonal.fold(0.0, |total, &entry| total + 2.0 * libm::log(entry));
        Ok(())
    }

    fn unrolled(&self, inputs: &[Expr]) -> Option<Expr> {
        let logarithm = |index| inputs[1].at(index * (self.size + 1)).ln();
        Some(2.0 * (0..self.size).map(logarithm).sum::<Expr>())
    }

    fn pull_back(&self, inputs: &[Expr], _: &Expr, adjoint: &Expr) -> Vec<Expr> {
        let square = |entries: &Expr| Matrix::new(self.size, self.size, entries);
        let inverse =
            Matrix::identity(self.size).divide_spd(&square(&inputs[0]), &square(&inputs[1]));
        vec![adjoint.weight(inverse.entries), 0.0.into()]
    }
}

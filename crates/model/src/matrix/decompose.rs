//! The QR and symmetric eigenvalue decompositions.

use drawmill_math::dense;

use super::{Matrix, invalid, is_symmetric};
use crate::{Expr, Operation, Scratch};

/// The factors of A = Q R.
#[derive(Clone, Debug)]
pub struct Qr {
    /// Q, whose columns are orthonormal.
    pub orthogonal: Matrix,
    /// R, which is upper triangular with no negative entry on its diagonal.
    pub triangular: Matrix,
}

/// The eigenvalues and eigenvectors of a symmetric matrix.
#[derive(Clone, Debug)]
pub struct Eigen {
    /// The eigenvalues in ascending order.
    pub values: Expr,
    /// For each a column of unit length, whose entry of largest magnitude is positive.
    pub vectors: Matrix,
}

impl Matrix {
    /// The QR decomposition in which Q is square. It has a gradient only if this matrix has no more
    /// rows than columns, so prefer [`thin_qr`](Self::thin_qr).
    pub fn qr(&self) -> Qr {
        self.qr_keeping(self.rows)
    }

    /// The QR decomposition in which Q has no more columns than this matrix.
    pub fn thin_qr(&self) -> Qr {
        self.qr_keeping(self.rows.min(self.columns))
    }

    /// The eigenvalues and eigenvectors of a symmetric matrix.
    pub fn symmetric_eigen(&self) -> Eigen {
        let both = self.if_square("an eigendecomposition", |size| {
            Expr::apply(
                Spectrum { size },
                std::slice::from_ref(&self.entries),
                size * (size + 1),
            )
        });
        Spectrum { size: self.rows }.split(&both)
    }

    fn qr_keeping(&self, kept: usize) -> Qr {
        let operation = Householder {
            rows: self.rows,
            columns: self.columns,
            kept,
        };
        let len = self.rows.saturating_mul(kept + self.columns);
        operation.split(&Expr::apply(
            operation,
            std::slice::from_ref(&self.entries),
            len,
        ))
    }
}

/// The `kept` leading columns of Q, and then R with as many rows as the input.
#[derive(Clone, Copy)]
struct Householder {
    rows: usize,
    columns: usize,
    kept: usize,
}

impl Householder {
    fn split(self, both: &Expr) -> Qr {
        let Self {
            rows,
            columns,
            kept,
        } = self;
        Qr {
            orthogonal: Matrix::gathered(both, rows, kept, |row, column| row + column * rows),
            triangular: Matrix::gathered(both, kept, columns, |row, column| {
                row + (kept + column) * rows
            }),
        }
    }
}

impl Operation for Householder {
    fn name(&self) -> &str {
        "QR decomposition"
    }

    fn key(&self) -> Option<[usize; 4]> {
        Some([self.rows, self.columns, self.kept, 0])
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        scratch: &mut Scratch,
    ) -> Result<(), &'static str> {
        let (orthogonal, triangular) = output.split_at_mut(self.rows * self.kept);
        triangular.copy_from_slice(inputs[0]);
        let work = scratch.get_or_insert_with(|| vec![0.0; self.rows]);
        dense::qr(triangular, self.rows, orthogonal, work);
        Ok(())
    }

    /// For the leading square part U of R, (Q̄ + Q sym(U Ūᵀ - Q̄ᵀ Q)) U⁻ᵀ, where sym mirrors the
    /// lower triangle. The rest of R is Qᵀ times the rest of A.
    fn pull_back(&self, inputs: &[Expr], output: &Expr, adjoint: &Expr) -> Vec<Expr> {
        let Self {
            rows,
            columns,
            kept,
        } = *self;
        if kept > columns {
            let cause =
                "the full QR decomposition of a tall matrix has no gradient; use the thin one";
            return vec![invalid(cause.into())];
        }
        let (value, adjoint) = (self.split(output), self.split(adjoint));
        let (q, upper) = (value.orthogonal, value.triangular.block(0..kept, 0..kept));
        let of_rest = adjoint.triangular.block(0..kept, kept..columns);
        let rest = Matrix::new(rows, columns, &inputs[0]).block(0..rows, kept..columns);
        let of_q = adjoint.orthogonal + rest.times_transpose(&of_rest);
        let of_upper = adjoint.triangular.block(0..kept, 0..kept);
        let middle = upper.times_transpose(&of_upper) - of_q.transpose_times(&q);
        let leading =
            (of_q + &q * middle.symmetric_from_lower()).divide_by_lower(&upper.transpose());
        vec![leading.beside(q * of_rest).entries]
    }
}

/// The eigenvalues, and then the eigenvectors.
struct Spectrum {
    size: usize,
}

impl Spectrum {
    fn split(&self, both: &Expr) -> Eigen {
        let size = self.size;
        Eigen {
            values: Matrix::gathered(both, size, 1, |row, _| row).entries,
            vectors: Matrix::gathered(both, size, size, |row, column| row + (column + 1) * size),
        }
    }
}

impl Operation for Spectrum {
    fn name(&self) -> &str {
        "eigendecomposition"
    }

    fn key(&self) -> Option<[usize; 4]> {
        Some([self.size, 0, 0, 0])
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        scratch: &mut Scratch,
    ) -> Result<(), &'static str> {
        if !is_symmetric(inputs[0], self.size) {
            return Err("the matrix is not symmetric");
        }
        let room = scratch.get_or_insert_with(|| vec![0.0; self.size * (self.size + 2)]);
        let (matrix, work) = room.split_at_mut(inputs[0].len());
        matrix.copy_from_slice(inputs[0]);
        let (values, vectors) = output.split_at_mut(self.size);
        match dense::symmetric_eigen(matrix, values, vectors, work) {
            true => Ok(()),
            false => Err("the matrix is not finite"),
        }
    }

    /// V (diag(λ̄) + F ∘ Vᵀ V̄) Vᵀ, where F holds 1 / (λⱼ - λᵢ) off its diagonal (Giles 2008).
    fn pull_back(&self, _: &[Expr], output: &Expr, adjoint: &Expr) -> Vec<Expr> {
        let (Eigen { values, vectors }, adjoint) = (self.split(output), self.split(adjoint));
        let gaps = vectors.per_column(&values) - vectors.per_row(&values);
        let mixing = vectors.transpose_times(&adjoint.vectors);
        let mixing = mixing.zip_with(&gaps, |mixing, gaps| {
            Matrix::identity(self.size)
                .entries
                .select(0.0, mixing.weight(1.0 / gaps))
        });
        vec![
            (&vectors * mixing.add_diagonal(adjoint.values))
                .times_transpose(&vectors)
                .entries,
        ]
    }
}

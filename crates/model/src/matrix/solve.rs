//! General square matrices: linear systems, determinants and the exponential.

use drawmill_math::dense::{self, Lu};

use super::{Matrix, unless_constant};
use crate::{Expr, Operation, Scratch};

impl Matrix {
    /// A⁻¹ B, where this matrix is A. A singular matrix is an error if both are constant, and
    /// otherwise rejects the point.
    pub fn solve(&self, right_side: impl Into<Self>) -> Self {
        let right_side = right_side.into();
        self.if_solvable(&right_side, || {
            let inputs = [self.entries.clone(), right_side.entries.clone()];
            right_side.map(|entries| Expr::apply(Solve { size: self.rows }, &inputs, entries.len()))
        })
    }

    /// The inverse.
    pub fn inverse(&self) -> Self {
        self.if_square("an inverse", |size| self.solve(Self::identity(size)))
    }

    /// The determinant.
    pub fn determinant(&self) -> Expr {
        self.determinant_as(false)
    }

    /// The logarithm of the absolute value of the determinant.
    pub fn log_determinant(&self) -> Expr {
        self.determinant_as(true)
    }

    fn determinant_as(&self, logarithm: bool) -> Expr {
        let inputs = std::slice::from_ref(&self.entries);
        self.if_square("a determinant", |size| match (size, logarithm) {
            (0, false) => 1.0.into(),
            (0, true) => 0.0.into(),
            _ => Expr::apply(Determinant { size, logarithm }, inputs, 1),
        })
    }

    /// The matrix exponential, Σ Aᵏ / k!.
    pub fn exponential(&self) -> Self {
        self.if_square("the matrix exponential", |size| {
            self.map(|entries| {
                Expr::apply(
                    Exponential { size },
                    std::slice::from_ref(entries),
                    size * size,
                )
            })
        })
    }
}

struct Solve {
    size: usize,
}

impl Operation for Solve {
    fn name(&self) -> &str {
        "linear solve"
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
        let factors = scratch.get_or_insert_with(|| Lu::new(self.size));
        if !factors.factor(|matrix| matrix.copy_from_slice(inputs[0])) {
            return Err("the matrix is singular");
        }
        output.copy_from_slice(inputs[1]);
        factors.solve(output);
        Ok(())
    }

    fn pull_back(&self, inputs: &[Expr], output: &Expr, adjoint: &Expr) -> Vec<Expr> {
        let shaped = |entries: &Expr| Matrix::new(self.size, entries.len() / self.size, entries);
        let of_right_side = shaped(&inputs[0]).transpose().solve(shaped(adjoint));
        let of_matrix = unless_constant(&inputs[0], || {
            -of_right_side.times_transpose(&shaped(output))
        });
        vec![of_matrix, of_right_side.entries]
    }
}

struct Determinant {
    size: usize,
    logarithm: bool,
}

impl Operation for Determinant {
    fn name(&self) -> &str {
        "determinant"
    }

    fn key(&self) -> Option<[usize; 4]> {
        Some([self.size, self.logarithm.into(), 0, 0])
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        scratch: &mut Scratch,
    ) -> Result<(), &'static str> {
        let factors = scratch.get_or_insert_with(|| Lu::new(self.size));
        let regular = factors.factor(|matrix| matrix.copy_from_slice(inputs[0]));
        output[0] = match (regular, self.logarithm) {
            (true, true) => factors
                .determinant_factors()
                .map(|factor| libm::log(factor.abs()))
                .sum(),
            (true, false) => factors.determinant_factors().product(),
            (false, true) => f64::NEG_INFINITY,
            (false, false) => 0.0,
        };
        Ok(())
    }

    fn pull_back(&self, inputs: &[Expr], output: &Expr, adjoint: &Expr) -> Vec<Expr> {
        let inverse = Matrix::new(self.size, self.size, &inputs[0])
            .transpose()
            .inverse();
        let weight = if self.logarithm {
            adjoint.clone()
        } else {
            adjoint * output
        };
        vec![weight * inverse.entries]
    }
}

struct Exponential {
    size: usize,
}

impl Operation for Exponential {
    fn name(&self) -> &str {
        "matrix exponential"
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
        let (work, factors) =
            scratch.get_or_insert_with(|| (vec![0.0; 5 * output.len()], Lu::new(self.size)));
        match dense::exponential(inputs[0], self.size, output, work, factors) {
            true => Ok(()),
            false => Err("the matrix is not finite"),
        }
    }

    /// The upper right block of exp [Aᵀ G; 0 Aᵀ] (Higham 2008, equation 3.16). That is linear in G,
    /// which is scaled so that its size does not decide how often the matrix is squared.
    fn pull_back(&self, inputs: &[Expr], _: &Expr, adjoint: &Expr) -> Vec<Expr> {
        let size = self.size;
        let square = |entries: Expr| Matrix::new(size, size, entries);
        let (flipped, scale) = (square(inputs[0].clone()).transpose(), adjoint.abs().sum());
        let scale = scale.gt(0.0).select(&scale, 1.0);
        let blocks = flipped
            .beside(square(adjoint / &scale))
            .above(square(0.0.into()).beside(&flipped));
        vec![blocks.exponential().block(0..size, size..2 * size).entries * scale]
    }
}

//! The posterior of effects that the likelihood ties together, each with a prior width of its own.
//!
//! Their precision is `A = H + diag(1 / widths²)`, of which only the diagonal varies. With `U Uᵀ = A⁻¹`
//! and `U` upper triangular they are `U (Uᵀ pulls + z)`. The gradient in that diagonal then takes one
//! pass over `U`, where that of a general factorisation takes several matrix products.

use drawmill_math::dense::inverse_factor;
use drawmill_math::vector::{add_rows, axpy, dot_rows};

use super::whitening::whiten;
use crate::{Expr, Matrix, Operation, Scratch};

/// Added to each squared width, so that the precision and its derivative stay finite.
const LEAST_VARIANCE: f64 = 1e-60;

pub(super) struct Dense {
    /// The entries of `A` off its diagonal, and those on it.
    couplings: Matrix,
    diagonal: Expr,
    pulls: Expr,
    /// The sign of each width, and one over its magnitude.
    signs: Expr,
    magnitudes: Expr,
}

impl Dense {
    pub fn new(couplings: &Matrix, [widths, curvatures, pulls]: [&Expr; 3]) -> Self {
        let precisions = 1.0 / (widths.square() + LEAST_VARIANCE);
        let magnitudes = precisions.sqrt();
        Self {
            couplings: couplings.clone(),
            diagonal: curvatures + precisions,
            pulls: pulls.broadcast(couplings.rows()),
            signs: widths.lt(0.0).select(-1.0, 1.0),
            magnitudes,
        }
    }

    pub fn forward(&self, mapped: &Expr) -> (Expr, Expr) {
        let size = mapped.len();
        let inputs = [self.couplings.entries().clone(), self.diagonal.clone()];
        let factor = Expr::apply(Factor { size }, &inputs, size * (size + 1));
        let inputs = [
            &self.diagonal,
            &self.pulls,
            &(mapped * &self.signs),
            &factor,
        ]
        .map(Expr::clone);
        let both = Expr::apply(Effects, &inputs, 2 * size);
        let shrinkage = both.slice(size..2 * size) * &self.magnitudes;
        let standardized = both.slice(0..size) * &self.magnitudes * &self.signs;
        (standardized, shrinkage.ln().sum())
    }

    pub fn backward(&self, standardized: &Expr) -> Expr {
        let lower = self.couplings.add_diagonal(&self.diagonal).cholesky();
        let effects = standardized * &self.signs / &self.magnitudes;
        whiten(&lower, &self.pulls, &effects) * &self.signs
    }
}

/// `U` and then a column of working space, from the couplings and the diagonal. No gradient passes
/// through it.
struct Factor {
    size: usize,
}

impl Operation for Factor {
    fn name(&self) -> &str {
        "inverse factor"
    }

    fn key(&self) -> Option<[usize; 4]> {
        Some([0; 4])
    }

    fn cost_of_entry(&self) -> Option<usize> {
        Some(self.size / 4)
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        _: &mut Scratch,
    ) -> Result<(), &'static str> {
        let (matrix, work) = output.split_at_mut(inputs[0].len());
        matrix.copy_from_slice(inputs[0]);
        for (entry, &diagonal) in matrix.iter_mut().step_by(work.len() + 1).zip(inputs[1]) {
            *entry = diagonal;
        }
        match inverse_factor(matrix, work) {
            true => Ok(()),
            false => Err("the matrix is not positive definite"),
        }
    }

    fn pull_back(&self, _: &[Expr], _: &Expr, _: &Expr) -> Vec<Expr> {
        vec![0.0.into(); 2]
    }
}

/// The effects and then the diagonal of `U`, from the diagonal of `A`, the pulls, `z` and `U`.
struct Effects;

impl Operation for Effects {
    fn name(&self) -> &str {
        "tied effects"
    }

    fn key(&self) -> Option<[usize; 4]> {
        Some([0; 4])
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        _: &mut Scratch,
    ) -> Result<(), &'static str> {
        let (pulls, mapped, size) = (inputs[1], inputs[2], output.len() / 2);
        let (upper, (effects, rest)) = (&inputs[3][..size * size], output.split_at_mut(size));
        dot_rows(upper, pulls, rest);
        axpy(1.0, mapped, rest);
        effects.fill(0.0);
        add_rows(upper, rest, effects);
        for (entry, &diagonal) in rest.iter_mut().zip(upper.iter().step_by(size + 1)) {
            *entry = diagonal;
        }
        Ok(())
    }

    fn pull_back(&self, inputs: &[Expr], output: &Expr, adjoint: &Expr) -> Vec<Expr> {
        let size = inputs[2].len();
        let inputs = [&inputs[2], &inputs[3], output, adjoint].map(Expr::clone);
        let slopes = Expr::apply(Slopes, &inputs, 4 * size);
        let parts = (0..3).map(|part| slopes.slice(part * size..(part + 1) * size));
        parts.chain([0.0.into()]).collect()
    }
}

/// The gradients of [`Effects`] in its first three inputs and then a column of working space, from
/// `z`, `U`, its output and the adjoint of that.
struct Slopes;

impl Operation for Slopes {
    fn name(&self) -> &str {
        "slopes of tied effects"
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        _: &mut Scratch,
    ) -> Result<(), &'static str> {
        let (mapped, size) = (inputs[0], inputs[0].len());
        let upper = &inputs[1][..size * size];
        let (of_effects, of_pivots) = inputs[3].split_at(size);
        output.fill(0.0);
        let (of_diagonal, rest) = output.split_at_mut(size);
        let (of_pulls, rest) = rest.split_at_mut(size);
        let (of_mapped, noise) = rest.split_at_mut(size);
        dot_rows(upper, of_effects, of_mapped);
        // A change in `A` moves `U` by `-U Φ(Uᵀ dA U)`, where Φ keeps the upper triangle and half
        // the diagonal (Murray 2016).
        for (index, column) in upper.chunks_exact(size).enumerate() {
            let (own, slope) = (mapped[index], of_mapped[index]);
            let square = 0.5 * (own * slope + of_pivots[index] * column[index]);
            let rows = column[..=index].iter().zip(&mut *of_diagonal);
            for ((&entry, total), (of_pull, noise)) in
                rows.zip(of_pulls.iter_mut().zip(&mut *noise))
            {
                *total -= entry * (own * *of_pull + square * entry);
                *of_pull += entry * slope;
                *noise += entry * own;
            }
        }
        let centres = inputs[2].iter().zip(noise).map(|(all, noise)| all - *noise);
        for ((total, of_pull), centre) in of_diagonal.iter_mut().zip(of_pulls).zip(centres) {
            *total -= *of_pull * centre;
        }
        Ok(())
    }

    fn pull_back(&self, inputs: &[Expr], _: &Expr, _: &Expr) -> Vec<Expr> {
        let message = "a map of tied effects has no second derivative";
        vec![crate::matrix::invalid(message.into()); inputs.len()]
    }
}

//! The distribution on correlation matrices of Lewandowski, Kurowicka and Joe (2009).

use super::{check_squares, count_in, fill, known, observations, valid};
use crate::distributions::{PlainUse, random};
use crate::{Constraint, Distribution, Domain, Expr, ExprError, Generator, Matrix};

/// The LKJ distribution, whose density is proportional to det(Ω)^(η - 1) for a correlation matrix Ω.
/// The concentration η = 1 makes it uniform, and larger ones favour weak correlations.
#[derive(Clone, Debug)]
pub struct Lkj {
    size: usize,
    concentration: Expr,
    on_factors: bool,
}

impl Lkj {
    /// On correlation matrices of `size` rows.
    pub fn new(size: usize, concentration: impl Into<Expr>) -> Self {
        Self {
            size,
            concentration: concentration.into(),
            on_factors: false,
        }
    }

    /// On the lower Cholesky factors of such matrices.
    pub fn cholesky(size: usize, concentration: impl Into<Expr>) -> Self {
        Self {
            on_factors: true,
            ..Self::new(size, concentration)
        }
    }

    fn checked(&self, concentration: &Expr) -> Expr {
        concentration.broadcast(1).require(
            Domain::POSITIVE,
            format!("the concentration of {}", self.name()),
        )
    }

    fn constraint(&self) -> Constraint {
        if self.on_factors {
            Constraint::CholeskyCorrelation
        } else {
            Constraint::Correlation
        }
    }

    fn terms(&self, variate: &Expr) -> Result<Expr, ExprError> {
        let (size, eta) = (self.size, self.checked(&self.concentration));
        let matrices = observations(variate, size.saturating_mul(size), self.name());
        let verdict = valid(check_squares(
            self.constraint(),
            &matrices,
            size,
            &format!("the value of {}", self.name()),
        ))?;

        // Equation 16 of the paper, shortened by the duplication formula for the beta function.
        let later: Expr = (1..size).collect();
        let normalizer = later.dot((&eta + 0.5 * (&later - 1.0)).ln_beta(0.5));
        let kernel = if self.on_factors {
            // The first diagonal entry is one. The others' powers include the Jacobian of L Lᵀ.
            let diagonals =
                Matrix::gathered(variate, later.len(), matrices.columns(), |row, matrix| {
                    (row + 1) * (size + 1) + matrix * size * size
                });
            let powers = diagonals.per_row(&(later.reverse() + (2.0 * &eta - 3.0)));
            powers
                .zip_with(&diagonals, |powers, diagonals| {
                    powers.weight(diagonals.ln())
                })
                .column_sums()
        } else {
            let log_determinant =
                |index| Matrix::new(size, size, matrices.column(index)).log_determinant_spd();
            (&eta - 1.0) * Expr::concat((0..matrices.columns()).map(log_determinant))
        };
        Ok(kernel + (verdict - normalizer))
    }
}

impl Distribution for Lkj {
    fn name(&self) -> &str {
        if self.on_factors {
            "lkj_corr_cholesky"
        } else {
            "lkj_corr"
        }
    }

    fn arguments(&self) -> Vec<Expr> {
        vec![self.concentration.clone()]
    }

    fn shape(&self) -> Vec<usize> {
        vec![self.size, self.size]
    }

    fn support(&self) -> Option<Constraint> {
        Some(self.constraint())
    }

    fn log_density(&self, variate: &Expr) -> Expr {
        self.terms(variate).unwrap_or_else(Expr::invalid)
    }

    fn plain_uses(&self) -> &'static [PlainUse] {
        &[PlainUse::Scale]
    }

    /// The partial correlations are independent symmetric betas on (-1, 1), and the constraint's free
    /// coordinates are half their log odds.
    fn draw(
        &self,
        arguments: &[&[f64]],
        generator: &mut Generator,
        variate: &mut [f64],
    ) -> Result<(), ExprError> {
        let (size, eta) = (self.size, known(&self.checked(&arguments[0].into()))?[0]);
        let count = count_in(variate, size.saturating_mul(size));
        let mut free = Vec::new();
        for outer in (0..count).flat_map(|_| 0..size) {
            // The coordinates of a factor go row by row, and those of a matrix column by column.
            for inner in if self.on_factors {
                0..outer
            } else {
                outer + 1..size
            } {
                let shape = eta + 0.5 * (size - 2 - inner.min(outer)) as f64;
                free.push(
                    0.5 * (random::ln_gamma(shape, generator) - random::ln_gamma(shape, generator)),
                );
            }
        }
        fill(
            variate,
            &self
                .constraint()
                .constrain(&free.into(), &[count, size, size])
                .0,
        )
    }
}

//! The Wishart and inverse Wishart distributions.

use std::f64::consts::{LN_2, PI};

use super::{count_in, factor_of, fill, known, like, observations, valid};
use crate::distributions::{PlainUse, random};
use crate::{Constraint, Distribution, Domain, Expr, ExprError, Generator, Matrix};

/// The Wishart and inverse Wishart distributions on covariance matrices, or on their lower Cholesky
/// factors. For matrices of K rows, the degrees of freedom ν must be above K - 1.
#[derive(Clone, Debug)]
pub struct Wishart {
    degrees: Expr,
    scale: Matrix,
    inverse: bool,
    /// Whether the value and the scale are both given as factors.
    on_factors: bool,
}

impl Wishart {
    /// The Wishart distribution, with mean ν times the `scale` matrix.
    pub fn new(degrees: impl Into<Expr>, scale: impl Into<Matrix>) -> Self {
        Self {
            degrees: degrees.into(),
            scale: scale.into(),
            inverse: false,
            on_factors: false,
        }
    }

    /// The distribution of a Wishart matrix's factor, given the factor of the scale matrix.
    pub fn cholesky(degrees: impl Into<Expr>, scale_factor: impl Into<Matrix>) -> Self {
        Self {
            on_factors: true,
            ..Self::new(degrees, scale_factor)
        }
    }

    /// The inverse Wishart distribution, with mean the `scale` matrix over ν - K - 1.
    pub fn inverse(degrees: impl Into<Expr>, scale: impl Into<Matrix>) -> Self {
        Self {
            inverse: true,
            ..Self::new(degrees, scale)
        }
    }

    /// The distribution of an inverse Wishart matrix's factor, given the factor of the scale matrix.
    pub fn inverse_cholesky(degrees: impl Into<Expr>, scale_factor: impl Into<Matrix>) -> Self {
        Self {
            inverse: true,
            ..Self::cholesky(degrees, scale_factor)
        }
    }

    /// ν - K + 1 to ν, which are the degrees of freedom in Bartlett's decomposition.
    fn ladder(&self, degrees: &Expr) -> Result<Expr, ExprError> {
        let size = self.scale.rows();
        let what = format!(
            "the excess of the degrees of freedom of {} over {}",
            self.name(),
            size as f64 - 1.0
        );
        let least = (degrees.broadcast(1) - (size as f64 - 1.0)).require(Domain::POSITIVE, what);
        valid(least + (0..size).collect::<Expr>())
    }

    fn factor(&self, matrix: &Matrix, part: &str) -> Result<(Matrix, Expr), ExprError> {
        factor_of(
            matrix,
            self.on_factors,
            &format!("the {part} of {}", self.name()),
        )
    }

    fn terms(&self, variate: &Expr) -> Result<Expr, ExprError> {
        let (scale, scale_verdict) = self.factor(&self.scale, "scale")?;
        let (size, degrees) = (scale.rows(), &self.degrees);
        let rows = size as f64;
        let log_gamma = (0.5 * self.ladder(degrees)?).ln_gamma().sum()
            + 0.25 * rows * (rows - 1.0) * libm::log(PI);
        let signed = if self.inverse {
            -degrees
        } else {
            degrees.clone()
        };
        let mut constant = scale_verdict
            - log_gamma
            - 0.5 * rows * LN_2 * degrees
            - &signed * scale.diagonal().ln().sum();
        let mut powers = signed - (rows + 1.0);
        if self.on_factors {
            // The Jacobian of L Lᵀ.
            constant += rows * LN_2;
            powers += (1..=size).rev().collect::<Expr>();
        }
        let matrices = observations(variate, size * size, self.name());
        let term = |index| {
            let (value, verdict) =
                self.factor(&Matrix::new(size, size, matrices.column(index)), "value")?;
            let ratio = if self.inverse {
                value.solve_lower(&scale)
            } else {
                scale.solve_lower(&value)
            };
            Ok(powers.dot(value.diagonal().ln()) - 0.5 * ratio.entries().square().sum() + verdict)
        };
        let terms: Result<Vec<Expr>, ExprError> = (0..matrices.columns()).map(term).collect();
        Ok(Expr::concat(terms?) + constant)
    }
}

/// A lower triangle of normal draws, with chi draws of the given `degrees` on its diagonal.
fn bartlett(degrees: &[f64], generator: &mut Generator) -> Matrix {
    Matrix::from_fn(degrees.len(), degrees.len(), |row, column| {
        match row.cmp(&column) {
            std::cmp::Ordering::Less => 0.0,
            std::cmp::Ordering::Equal => {
                libm::exp(0.5 * (LN_2 + random::ln_gamma(0.5 * degrees[row], generator)))
            }
            std::cmp::Ordering::Greater => random::normal(generator),
        }
    })
}

impl Distribution for Wishart {
    fn name(&self) -> &str {
        match (self.inverse, self.on_factors) {
            (false, false) => "wishart",
            (false, true) => "wishart_cholesky",
            (true, false) => "inv_wishart",
            (true, true) => "inv_wishart_cholesky",
        }
    }

    fn arguments(&self) -> Vec<Expr> {
        vec![self.degrees.clone(), self.scale.entries().clone()]
    }

    fn shape(&self) -> Vec<usize> {
        vec![self.scale.rows(); 2]
    }

    fn support(&self) -> Option<Constraint> {
        Some(if self.on_factors {
            Constraint::CholeskyCovariance
        } else {
            Constraint::Covariance
        })
    }

    fn log_density(&self, variate: &Expr) -> Expr {
        self.terms(variate).unwrap_or_else(Expr::invalid)
    }

    fn plain_uses(&self) -> &'static [PlainUse] {
        if self.on_factors {
            &[]
        } else {
            &[PlainUse::Scale]
        }
    }

    /// A standard Wishart matrix is B Bᵀ for a triangle with falling degrees, and Bᵀ B with rising ones.
    fn draw(
        &self,
        arguments: &[&[f64]],
        generator: &mut Generator,
        variate: &mut [f64],
    ) -> Result<(), ExprError> {
        let scale = self.factor(&like(&self.scale, arguments[1]), "scale")?.0;
        let rising = self.ladder(&arguments[0].into())?;
        let ladder = if self.inverse {
            rising
        } else {
            rising.reverse()
        };
        let degrees = known(&ladder)?;
        let draws = (0..count_in(variate, arguments[1].len())).map(|_| {
            let triangle = bartlett(degrees, generator);
            let factor = if self.inverse {
                scale.divide_by_lower(&triangle)
            } else {
                &scale * triangle
            };
            if self.on_factors {
                factor
            } else {
                factor.tcrossprod()
            }
            .into_entries()
        });
        let draws = Expr::concat(draws);
        fill(variate, &draws)
    }
}

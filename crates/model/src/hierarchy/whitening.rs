//! The normal posterior of a site's standardised coordinates, under a stand-in for its likelihood.

use super::chain::Chain;
use super::chart::Conditional;
use super::dense::Dense;
use super::spread::Spread;
use super::tie::{Tie, solve_transposed};
use crate::{Expr, Matrix};

/// The share of its diagonal that is added to a precision matrix, so that rounding leaves it positive.
const JITTER: f64 = 1e-12;

/// A stand-in for a site's log likelihood: `-θᵀ H θ / 2 + pull · θ` for the effects `θ`.
#[derive(Clone, Default)]
pub(super) struct Quadratic {
    /// The diagonal of `H`, unless it has axes.
    pub curvature: Expr,
    pub pull: Expr,
    pub coupling: Option<Coupling>,
}

/// The rest of an `H` that is not diagonal.
#[derive(Clone)]
pub(super) enum Coupling {
    /// Its eigenvectors, whose eigenvalues are the curvatures. If all effects have one prior width,
    /// the posterior has these axes too.
    Axes(Matrix),
    /// Its entries, with zeros on the diagonal.
    Entries(Matrix),
}

impl Quadratic {
    /// `H θ`.
    pub fn curving(&self, effects: &Expr) -> Expr {
        match &self.coupling {
            None => self.curvature.weight(effects),
            Some(Coupling::Axes(axes)) => axes * self.curvature.weight(rotate(axes, effects)),
            Some(Coupling::Entries(entries)) => {
                &self.curvature * effects + entries * effects.broadcast(entries.rows())
            }
        }
    }

    /// The gradient at `effects`.
    fn slope(&self, effects: &Expr) -> Expr {
        match effects.value() {
            Some(0.0) => self.pull.clone(),
            _ => &self.pull - self.curving(effects),
        }
    }
}

/// A map from standard normal coordinates onto that posterior.
pub(super) enum Whitening {
    Separate(Separate),
    /// The entries are separate along these axes.
    Rotated(Matrix, Separate),
    Dense(Dense),
    /// The Cholesky factor of the precision, and the tilt.
    Lower(Matrix, Expr),
    Chain(Chain),
}

/// Independent normals with these precisions, about `tilt` times their variances.
pub(super) struct Separate {
    pub tilt: Expr,
    pub precision: Expr,
}

impl Whitening {
    pub fn new(prior: &Conditional, likelihood: &Quadratic) -> Self {
        let (
            Spread {
                mean,
                drift,
                width,
                tie,
            },
            sharpness,
        ) = (&prior.effects, &prior.sharpness);
        let (curvature, slope) = (&likelihood.curvature, likelihood.slope(mean));
        let separate = |slope: &Expr| Separate {
            tilt: times(slope, &(width * sharpness)),
            precision: 1.0 + times(curvature, &(width.square() * sharpness)),
        };
        // In units of the data's scale, the curvature is fixed.
        let [drift, width, scaled] = [drift, width, &slope].map(|column| column * sharpness.sqrt());
        match (tie, &likelihood.coupling) {
            (Some(Tie::Chain(slopes)), _) => {
                Self::Chain(Chain::new(slopes, [&drift, &width, curvature, &scaled]))
            }
            (Some(Tie::Lower(lower)), _) => {
                let [widths, roots, scaled] =
                    [width, curvature.sqrt(), scaled].map(|it| it.broadcast(lower.rows()));
                let factor = lower.scale_columns(widths);
                let seen = factor.scale_rows(roots).crossprod();
                let precision = seen.add_diagonal(1.0 + JITTER * seen.diagonal());
                Self::Lower(precision.cholesky(), rotate(&factor, &scaled))
            }
            (None, Some(Coupling::Entries(entries))) => {
                Self::Dense(Dense::new(entries, [&width, curvature, &scaled]))
            }
            (None, Some(Coupling::Axes(axes))) => {
                let rotated = Quadratic {
                    curvature: curvature.clone(),
                    pull: rotate(axes, &likelihood.pull),
                    coupling: None,
                };
                Self::Rotated(axes.clone(), separate(&rotated.slope(&rotate(axes, mean))))
            }
            (None, None) => Self::Separate(separate(&slope)),
        }
    }

    /// The standardised coordinates, and the log Jacobian.
    pub fn forward(&self, mapped: &Expr) -> (Expr, Expr) {
        match self {
            Self::Separate(separate) => separate.forward(mapped),
            Self::Rotated(axes, separate) => {
                let (rotated, log_spread) = separate.forward(mapped);
                (axes * rotated, log_spread)
            }
            Self::Dense(dense) => dense.forward(mapped),
            Self::Lower(lower, tilt) => {
                let shifted = mapped + lower.solve_lower(tilt).into_entries();
                (
                    solve_transposed(lower, &shifted),
                    -lower.diagonal().ln().sum(),
                )
            }
            Self::Chain(chain) => chain.forward(mapped),
        }
    }

    /// The mapped coordinates.
    pub fn backward(&self, standardized: &Expr) -> Expr {
        match self {
            Self::Separate(separate) => separate.backward(standardized),
            Self::Rotated(axes, separate) => separate.backward(&rotate(axes, standardized)),
            Self::Dense(dense) => dense.backward(standardized),
            Self::Lower(lower, tilt) => whiten(lower, tilt, standardized),
            Self::Chain(chain) => chain.backward(standardized),
        }
    }
}

impl Separate {
    /// A root of the inverse, which the derivative of the precision's logarithm shares.
    fn spread(&self) -> Expr {
        (1.0 / &self.precision).sqrt()
    }

    pub fn forward(&self, mapped: &Expr) -> (Expr, Expr) {
        let spread = self.spread();
        (
            (mapped + times(&self.tilt, &spread)) * spread,
            -0.5 * self.precision.ln().broadcast(mapped.len()).sum(),
        )
    }

    pub fn backward(&self, standardized: &Expr) -> Expr {
        let spread = self.spread();
        standardized / &spread - times(&self.tilt, &spread)
    }
}

/// `Lᵀ x - L⁻¹ tilt`, which is standard normal if `x` has the precision `L Lᵀ` and that tilt.
pub(super) fn whiten(lower: &Matrix, tilt: &Expr, x: &Expr) -> Expr {
    rotate(lower, x) - lower.solve_lower(tilt).into_entries()
}

/// `Aᵀ x`.
fn rotate(matrix: &Matrix, x: &Expr) -> Expr {
    match x.value() {
        Some(0.0) => x.clone(),
        _ => (matrix.transpose_times(&x.broadcast(matrix.rows()).into())).into_entries(),
    }
}

/// A product that vanishes from the graph if `left` is known to be zero.
fn times(left: &Expr, right: &Expr) -> Expr {
    match left.values() {
        Some(values) if values.iter().all(|&value| value == 0.0) => 0.0.into(),
        _ => left * right,
    }
}

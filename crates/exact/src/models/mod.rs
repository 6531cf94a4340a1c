//! Conjugate models.
//!
//! Where log-gamma functions would cancel, the evidence comes from Bayes's theorem at the posterior
//! mean: prior times likelihood over posterior.

mod binomial;
mod left_out;
mod normal;
mod poisson;
mod regression;

pub use binomial::{BetaBinomial, DirichletMultinomial};
pub use normal::{NormalInverseGamma, NormalNormal};
pub use poisson::GammaPoisson;
pub use regression::LinearRegression;

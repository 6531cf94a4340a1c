//! Closed-form posteriors of conjugate models, and quadrature for one parameter under any prior.
//!
//! This crate shares no code with the rest of drawmill, so it can serve as the truth that the
//! samplers are checked against. Each model gives its posterior as a [`Law`].
//!
//! ```
//! use drawmill_exact::{Beta, BetaBinomial, Law};
//!
//! // 437 girls in 980 births, under a uniform prior.
//! let births = BetaBinomial::new(Beta::new(1.0, 1.0)?, 437, 980)?;
//! let posterior = births.posterior();
//! assert!((posterior.cdf(0.485) - 0.992825988561).abs() < 1e-11);
//! assert!((births.log_evidence() + 981f64.ln()).abs() < 1e-11);
//! println!("{:?}", posterior.hdi(0.95)?);
//! # Ok::<(), drawmill_exact::Error>(())
//! ```

mod error;
mod law;
mod laws;
mod models;
mod special;

pub use error::Error;
pub use law::Law;
pub use laws::{Beta, Gamma, InverseGamma, Normal, Quadrature, StudentT};
pub use models::{
    BetaBinomial, DirichletMultinomial, GammaPoisson, LinearRegression, NormalInverseGamma,
    NormalNormal,
};

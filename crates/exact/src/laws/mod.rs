//! The distributions that posteriors take.

mod beta;
mod gamma;
mod normal;
mod quadrature;
mod student_t;

pub use beta::Beta;
pub use gamma::{Gamma, InverseGamma};
pub use normal::Normal;
pub use quadrature::Quadrature;
pub use student_t::StudentT;

/// The log density at a bound near which the density is `factor` times distance^(`shape` - 1).
fn log_density_at_bound(shape: f64, factor: f64) -> f64 {
    if shape == 1.0 {
        factor.ln()
    } else {
        f64::INFINITY.copysign(1.0 - shape)
    }
}

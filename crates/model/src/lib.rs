//! Log densities, distributions and automatic differentiation for drawmill.

mod density;

pub use density::LogDensity;

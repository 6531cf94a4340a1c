//! Dense matrix kernels on column-major slices.
//!
//! None allocates, and each adds in an order that depends on the sizes alone. A slice of the wrong
//! length is the caller's mistake, and may panic.

mod eigen;
mod exponential;
mod lu;
mod product;
mod qr;
#[cfg(test)]
mod tests;
mod triangular;

pub use eigen::symmetric_eigen;
pub use exponential::exponential;
pub use lu::Lu;
pub use product::{Sizes, View, multiply};
pub use qr::qr;
pub use triangular::{cholesky, divide_by_lower, divide_by_lower_transposed, inverse_factor};

/// Overwrites a matrix of `rows` rows with ones on the diagonal and zeros elsewhere.
fn set_identity(matrix: &mut [f64], rows: usize) {
    matrix.fill(0.0);
    for one in matrix.iter_mut().step_by(rows + 1).take(rows) {
        *one = 1.0;
    }
}

/// The largest absolute value, or NaN if there is one.
fn largest_magnitude(values: &[f64]) -> f64 {
    // The bit patterns of magnitudes are in their order, with NaN above infinity.
    let bits = values.iter().map(|value| value.abs().to_bits());
    f64::from_bits(bits.max().unwrap_or(0))
}

//! The exact posteriors against values computed with mpmath.

mod laws;
mod models;

/// The expected values have twelve digits unless a test says otherwise.
#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    assert_within(actual, expected, 1e-11);
}

#[track_caller]
fn assert_within(actual: f64, expected: f64, share: f64) {
    let is_close = (actual - expected).abs() <= share * expected.abs();
    assert!(is_close, "{actual:e} is not {expected:e}");
}

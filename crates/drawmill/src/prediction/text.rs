//! Numbers in the text of a prediction.

use drawmill_diagnostics::Estimate;
use drawmill_diagnostics::text::Precision;

/// An estimate with its error, or alone if the draws agree on it, as they do on a quantile of counts.
pub(super) fn estimate(value: Estimate) -> String {
    match value.mcse > 0.0 {
        true => value.to_string(),
        false => number(value.estimate, f64::NAN),
    }
}

/// A number to three digits of `spread`, or to four of its own without one. Whole numbers stay whole.
pub(super) fn number(value: f64, spread: f64) -> String {
    match value.fract() == 0.0 && value.abs() < f64::from(i32::MAX) {
        true => Precision::decimals(0).show(value),
        false => Precision::resolving(spread, 3, value).show(value),
    }
}

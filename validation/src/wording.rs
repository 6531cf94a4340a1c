//! Failures and numbers in words, for the text and the page alike.

use crate::{Check, Comparison, Reading};

/// A broken engine fails hundreds of readings, and the first few tell the story.
pub(crate) const MAX_FAILURES: usize = 20;

/// Each fault of `check`, under a line that says where it is.
pub(crate) fn failures(check: &Check) -> Vec<String> {
    let subject = check.analysis.unwrap_or(&check.sampler);
    let place = format!("layer {}, {subject} on {}", check.layer as u8, check.target);
    let placed = |fault| format!("{place}\n    {fault}");
    faults(check).into_iter().map(placed).collect()
}

/// Why `check` could not be made, or else the first wrong reading of each comparison that failed.
pub(crate) fn faults(check: &Check) -> Vec<String> {
    let describe = |comparison: &Comparison| {
        let reading = comparison.readings.iter().find(|found| !found.passed())?;
        let quantity = (comparison.quantity.as_ref())
            .filter(|_| check.analysis.is_none())
            .map_or_else(String::new, |name| format!("{name}: "));
        let [sampled, least, greatest] = [reading.sampled, reading.allowed[0], reading.allowed[1]]
            .map(|value| show(reading, value, 2));
        let label = &reading.label;
        Some(format!(
            "{quantity}{label} is {sampled}, outside {least} to {greatest}"
        ))
    };
    let comparisons = check.comparisons.iter().filter_map(describe);
    check.error.clone().into_iter().chain(comparisons).collect()
}

/// `value` to as many `digits` of the reading's standard error, or else to four decimals.
pub(crate) fn show(reading: &Reading, value: f64, digits: u8) -> String {
    let place = f64::from(digits - 1) - reading.standard_error.log10().floor();
    format!(
        "{value:.*}",
        if place.is_finite() { place as usize } else { 4 }
    )
}

/// `value` to two significant digits.
pub(crate) fn two_digits(value: f64) -> String {
    format!(
        "{value:.*}",
        (1.0 - value.log10().floor()).min(12.0) as usize
    )
}

//! The plain statistics of independent values.

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// With one less than the count as its divisor.
pub(crate) fn central_moment(values: &[f64], power: i32) -> f64 {
    let centre = mean(values);
    let terms = values.iter().map(|value| (value - centre).powi(power));
    terms.sum::<f64>() / (values.len() - 1) as f64
}

pub(crate) fn variance(values: &[f64]) -> f64 {
    central_moment(values, 2)
}

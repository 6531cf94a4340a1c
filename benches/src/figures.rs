//! Averages, and numbers to three digits. A missing figure is NaN, and prints as a dash.

/// The median, or NaN if there are no values.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    match values.len() {
        0 => f64::NAN,
        count => values[(count - 1) / 2].midpoint(values[count / 2]),
    }
}

/// The geometric mean, which is 0 if any value is, and NaN if there are none.
pub fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

/// A positive number to three significant digits, such as `0.0123` or `1,230,000`.
pub fn figure(value: f64) -> String {
    if value.is_nan() {
        return "-".into();
    }
    if value == 0.0 || value.is_infinite() {
        return value.to_string();
    }
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    let decimals = (2.0 - rounded.log10().floor()).max(0.0) as usize;
    let mut text = format!("{rounded:.decimals$}");
    if decimals == 0 {
        for place in (1..text.len()).rev().skip(2).step_by(3) {
            text.insert(place, ',');
        }
    }
    text
}

/// A time in the unit that suits it.
pub fn duration(seconds: f64) -> String {
    in_units(seconds * 1e9, ["ns", "µs", "ms", "s"])
}

/// An amount of memory in the unit that suits it.
pub fn bytes(count: f64) -> String {
    in_units(count, ["B", "kB", "MB", "GB"])
}

/// Each unit is a thousand of the one before.
fn in_units(value: f64, units: [&str; 4]) -> String {
    if value.is_nan() {
        return figure(value);
    }
    let power = ((value.log10() / 3.0) as usize).min(units.len() - 1);
    format!(
        "{} {}",
        figure(value / 1e3_f64.powi(power as i32)),
        units[power]
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_three_digits() {
        let values = [0.012345, 9.996, 123.4, 999.7, 1234567.0, 0.0, f64::NAN];
        let expected = ["0.0123", "10.0", "123", "1,000", "1,230,000", "0", "-"];
        assert_eq!(values.map(figure), expected);
        assert_eq!(
            [5.2e-8, 0.0048, 1500.0].map(duration),
            ["52.0 ns", "4.80 ms", "1,500 s"]
        );
    }

    #[test]
    fn a_score_of_zero_counts_in_both_averages() {
        assert_eq!(median(vec![8.0, 0.0, 2.0, 4.0]), 3.0);
        assert_eq!(geometric_mean(&[8.0, 0.0]), 0.0);
        assert!((geometric_mean(&[8.0, 2.0]) - 4.0).abs() < 1e-15);
    }
}

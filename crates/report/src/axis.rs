//! From values to pixels, and round numbers to mark on the way.

use std::ops::RangeInclusive;

/// An axis has at most this many steps between ticks, so that long labels do not touch.
const MAX_STEPS: f64 = 6.0;
/// The pixels of a digit, and those between two labels.
const LABEL_ROOM: [f64; 2] = [7.0, 10.0];
/// Steps outside these powers of ten are written with an exponent, if that is shorter.
const PLAIN_POWERS: RangeInclusive<i32> = -4..=4;

/// A linear scale.
#[derive(Clone, Copy)]
pub(crate) struct Axis {
    range: [f64; 2],
    pixels: [f64; 2],
    steps: f64,
}

impl Axis {
    /// A range that is empty or not finite becomes 0 to 1.
    pub fn new(range: [f64; 2], pixels: [f64; 2]) -> Self {
        let width = range[1] - range[0];
        let is_usable = width.is_normal() && width > 0.0;
        let range = if is_usable { range } else { [0.0, 1.0] };
        Self {
            range,
            pixels,
            steps: MAX_STEPS,
        }
    }

    /// The same with no more ticks than their labels leave room for side by side.
    pub fn uncrowded(mut self) -> Self {
        let is_crowded = |ticks: Vec<(f64, String)>| {
            let width = |text: &str| LABEL_ROOM[0] * text.chars().count() as f64 + LABEL_ROOM[1];
            ticks
                .windows(2)
                .any(|pair| pair[1].0 - pair[0].0 < width(&pair[1].1))
        };
        while self.steps > 1.0 && is_crowded(self.ticks()) {
            self.steps -= 1.0;
        }
        self
    }

    /// The pixel of `value`, to one decimal. Values off the scale, and NaN, land on its ends.
    pub fn place(&self, value: f64) -> f64 {
        let share = (value - self.range[0]) / (self.range[1] - self.range[0]);
        let share = if share > 0.0 { share.min(1.0) } else { 0.0 };
        let pixel = self.pixels[0] + share * (self.pixels[1] - self.pixels[0]);
        (10.0 * pixel).round() / 10.0
    }

    /// The pixels and labels of the multiples of 1, 2 or 5 times a power of ten.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let least_step = (self.range[1] - self.range[0]) / self.steps;
        let power = least_step.log10().floor() as i32;
        let size = |(digit, power): (f64, i32)| digit * 10f64.powi(power);
        let (digit, power) = [(1.0, power), (2.0, power), (5.0, power)]
            .into_iter()
            .find(|&step| size(step) >= least_step)
            .unwrap_or((1.0, power + 1));
        let step = size((digit, power));
        let first = (self.range[0] / step).ceil();
        (0..=MAX_STEPS as usize)
            .map(|index| (first + index as f64) * step)
            .filter(|&value| value <= self.range[1] + 1e-9 * step)
            .map(|value| (self.place(value), tick_label(value, power)))
            .collect()
    }
}

/// A multiple of ten to the `power`.
fn tick_label(value: f64, power: i32) -> String {
    let plain = signed(value, (-power).max(0) as usize);
    if PLAIN_POWERS.contains(&power) {
        return plain;
    }
    let decimals = (value.abs().log10() + 1e-9).floor() - f64::from(power);
    let short = match value {
        0.0 => "0".to_owned(),
        _ => format!("{value:.*e}", decimals as usize).replace('-', "−"),
    };
    if short.chars().count() < plain.chars().count() {
        short
    } else {
        plain
    }
}

/// `value` with a true minus sign, and none on a zero.
pub(crate) fn signed(value: f64, decimals: usize) -> String {
    let digits = format!("{:.decimals$}", value.abs());
    let is_zero = digits.chars().all(|digit| matches!(digit, '0' | '.'));
    match value < 0.0 && !is_zero {
        true => format!("−{digits}"),
        false => digits,
    }
}

/// The greatest size among the finite `values`, or 0.
pub(crate) fn reach(values: impl IntoIterator<Item = f64>) -> f64 {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.map(f64::abs).fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(range: [f64; 2]) -> String {
        let ticks = Axis::new(range, [0.0, 100.0]).ticks().into_iter();
        ticks.map(|(_, label)| label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_and_have_the_digits_that_tell_them_apart() {
        assert_eq!(labels([0.0, 1.0]), "0.0 0.2 0.4 0.6 0.8 1.0");
        assert_eq!(labels([-13.0, 13.0]), "−10 −5 0 5 10");
        assert_eq!(labels([-0.4, 4.0]), "0 1 2 3 4");
        assert_eq!(labels([4.9997, 5.0004]), "4.9998 5.0000 5.0002 5.0004");
        assert_eq!(labels([-6e-9, 1.2e-8]), "−5e−9 0 5e−9 1.0e−8");
        assert_eq!(labels([1e9, 3.1e9]), "1.0e9 1.5e9 2.0e9 2.5e9 3.0e9");
    }

    #[test]
    fn an_unusable_range_becomes_the_unit_interval() {
        for range in [[2.0, 2.0], [1.0, 0.0], [0.0, f64::INFINITY], [f64::NAN; 2]] {
            assert_eq!(labels(range), labels([0.0, 1.0]));
        }
    }

    #[test]
    fn values_off_the_scale_land_on_its_ends() {
        let axis = Axis::new([0.0, 4.0], [200.0, 0.0]);
        let places = [1.0, -1.0, f64::INFINITY, f64::NAN].map(|value| axis.place(value));
        assert_eq!(places, [150.0, 200.0, 0.0, 200.0]);
    }
}

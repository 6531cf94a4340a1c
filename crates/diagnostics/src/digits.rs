//! How many digits of a number are worth printing.

/// Numbers from here up, and those that need more decimals than this, take an exponent.
const MAX_PLAIN_MAGNITUDE: f64 = 1e7;
const MAX_PLAIN_DECIMALS: i32 = 7;
/// Digits for a number that comes with no measure of its spread.
const LONE_DIGITS: i32 = 4;
/// What stands for an undefined number.
pub(crate) const UNDEFINED: &str = "-";

/// A decimal place to which related numbers are all rounded.
#[derive(Clone, Copy, Debug)]
pub struct Precision {
    /// Negative for tens, hundreds and so on.
    decimals: i32,
    has_exponent: bool,
}

impl Precision {
    /// A fixed number of decimals.
    pub fn decimals(decimals: usize) -> Self {
        Self {
            decimals: decimals as i32,
            has_exponent: false,
        }
    }

    /// The place that shows `digits` digits of `spread`, for numbers about as large as `typical`.
    pub fn resolving(spread: f64, digits: i32, typical: f64) -> Self {
        let decimals = match (exponent(spread), exponent(typical)) {
            (Some(spread), _) => digits - 1 - spread,
            (None, Some(typical)) => LONE_DIGITS - 1 - typical,
            (None, None) => 0,
        };
        let magnitude = typical.abs().max(spread);
        let is_huge = magnitude >= MAX_PLAIN_MAGNITUDE && decimals < 0;
        let is_tiny = magnitude < 0.01 && decimals > MAX_PLAIN_DECIMALS;
        Self {
            decimals,
            has_exponent: is_huge || is_tiny,
        }
    }

    /// `value` rounded to this place, or a dash if it is NaN.
    pub fn show(self, value: f64) -> String {
        if value.is_nan() {
            return UNDEFINED.to_owned();
        }
        match exponent(value) {
            Some(exponent) if self.has_exponent => {
                let decimals = (exponent + self.decimals).clamp(0, 16) as usize;
                format!("{value:.decimals$e}")
            }
            None if self.has_exponent => value.to_string(),
            _ => {
                let text = format!("{value:.*}", self.decimals.clamp(0, 20) as usize);
                let is_zero = text.bytes().all(|byte| b"-0.".contains(&byte));
                text[usize::from(is_zero && text.starts_with('-'))..].to_owned()
            }
        }
    }

    /// Like [`Precision::show`], but an error too small for this place keeps its first digit,
    /// since a zero would claim an exact answer.
    pub fn show_error(self, error: f64) -> String {
        let decimals = exponent(error).map_or(self.decimals, |first| self.decimals.max(-first));
        Self { decimals, ..self }.show(error)
    }
}

fn exponent(value: f64) -> Option<i32> {
    (value.is_finite() && value != 0.0).then(|| libm::log10(value.abs()).floor() as i32)
}

/// A probability as a percentage with no needless digits, such as `2.5%`.
pub fn percent(probability: f64) -> String {
    format!("{}%", (probability * 1e10).round() / 1e8)
}

/// R-hat to three decimals, rounded up so that a failing value never looks like a passing one.
pub(crate) fn show_rhat(rhat: f64) -> String {
    Precision::decimals(3).show((rhat * 1000.0).ceil() / 1000.0)
}

/// An effective sample size as a whole number, rounded down for the same reason.
pub(crate) fn show_ess(ess: f64) -> String {
    Precision::decimals(0).show(ess.floor())
}

/// A user's name for a variable, with nothing in it that a terminal would act on.
pub fn printable(name: &str) -> String {
    name.replace(char::is_control, "\u{fffd}")
}

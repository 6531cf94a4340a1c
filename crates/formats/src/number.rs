//! Writes numbers so that reading them gives the same bits back.

/// How a format spells the values that have no digits.
pub(crate) struct Spelling {
    nan: &'static str,
    infinity: &'static str,
    negative_infinity: &'static str,
}

/// The spelling that R, NumPy and Stan's readers all take.
pub(crate) const CSV: Spelling = Spelling {
    nan: "NaN",
    infinity: "Inf",
    negative_infinity: "-Inf",
};

/// Stan's JSON quotes them, since JSON itself has no such values.
pub(crate) const JSON: Spelling = Spelling {
    nan: "\"NaN\"",
    infinity: "\"Inf\"",
    negative_infinity: "\"-Inf\"",
};

/// Appends the shortest digits that identify `value`. Whole numbers get no decimal point, which
/// is how readers of Stan's formats recognise integers.
pub(crate) fn push_number(text: &mut Vec<u8>, value: f64, spelling: &Spelling) {
    // Flags, depths and small counts make up much of a file of draws.
    let digit = value as u8;
    if digit < 10 && f64::from(digit).to_bits() == value.to_bits() {
        return text.push(b'0' + digit);
    }
    let mut buffer = zmij::Buffer::new();
    let digits = if value.is_finite() {
        let digits = buffer.format_finite(value);
        digits.strip_suffix(".0").unwrap_or(digits)
    } else if value.is_nan() {
        spelling.nan
    } else if value > 0.0 {
        spelling.infinity
    } else {
        spelling.negative_infinity
    };
    text.extend_from_slice(digits.as_bytes());
}

/// Appends one line of a CSV file. There must be at least one value.
pub(crate) fn push_row(text: &mut Vec<u8>, values: impl Iterator<Item = f64>) {
    for value in values {
        push_number(text, value, &CSV);
        text.push(b',');
    }
    text.pop();
    text.push(b'\n');
}

//! Evidences, Bayes factors and doubts about them, in figures and words.

use std::fmt;

use drawmill_diagnostics::text::{Precision, indented};
use drawmill_diagnostics::{Estimate, Verdict};

/// A paragraph for each problem and note.
pub(super) fn write_doubts(formatter: &mut fmt::Formatter<'_>, verdict: &Verdict) -> fmt::Result {
    if !verdict.passed() {
        formatter.write_str("\n\nVerdict: FAIL. Do not rely on these figures.")?;
    }
    for (mark, list) in [("-", &verdict.problems), ("Note:", &verdict.notes)] {
        for problem in list {
            write!(
                formatter,
                "\n{}",
                indented(&format!("  {mark} {problem}"), 4)
            )?;
        }
    }
    Ok(())
}

/// An estimate with its error, or to six digits if its error lies beyond them.
pub(super) fn shown(estimate: Estimate) -> String {
    let Estimate {
        estimate: value,
        mcse,
    } = estimate;
    match mcse <= 1e-7 * value.abs().min(1.0) || !value.is_finite() {
        true => Precision::resolving(value.abs().min(1.0), 6, value).show(value),
        false => estimate.to_string(),
    }
}

/// How strongly a Bayes factor of at least one speaks, on the scale of Kass and Raftery (1995).
fn strength(factor: f64) -> &'static str {
    match factor {
        ..3.0 => "which is too little to tell them apart",
        ..20.0 => "which is moderate evidence",
        ..150.0 => "which is strong evidence",
        _ => "which is very strong evidence",
    }
}

/// A sentence on a log Bayes factor for `first` against `second`.
pub(super) fn in_words(first: &str, second: &str, log_factor: Estimate) -> String {
    let (better, worse) = if log_factor.estimate < 0.0 {
        (second, first)
    } else {
        (first, second)
    };
    let size = log_factor.estimate.abs();
    let times = match libm::exp(size) {
        _ if size.is_nan() => {
            return format!("The Bayes factor of {first} and {second} is undefined.");
        }
        _ if size.is_infinite() => return format!("The data rule out {worse}."),
        _ if size <= 2.0 * log_factor.mcse => {
            return format!(
                "The data support {first} and {second} equally, within the Monte Carlo error."
            );
        }
        factor @ ..10.0 => format!("{factor:.2}"),
        factor @ ..1e6 => format!("{factor:.0}"),
        _ => format!("about 10^{:.0}", size / std::f64::consts::LN_10),
    };
    format!(
        "The data are {times} times as probable under {better} as under {worse}, {}.",
        strength(libm::exp(size))
    )
}

//! The log evidence, against the bridgesampling package.

use crate::{Question, write_numbers};

pub const QUESTION: Question = Question {
    name: "evidence",
    script: include_str!("evidence.R"),
    skipped: &[],
    export: |fit, folder| {
        write_numbers(&folder.join("draws.bin"), fit.positions()?.iter().flatten())
    },
    answer: |fit| Ok(fit.evidence_within(f64::INFINITY)?.log_evidence),
    // Right answers are this far apart about once in a million.
    tolerance: |ours, theirs| 5.0 * ours.hypot(theirs),
};

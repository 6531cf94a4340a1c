//! `drawmill demo`: three fits of real data, each beside an answer that owes nothing to sampling.

mod births;
mod histograms;
mod wages;

use std::fmt;

use drawmill::{BesideExact, Fit};
use serde_json::json;

use crate::outcome::{Failure, Report};

/// One model, fitted and written up.
struct Section {
    name: &'static str,
    text: String,
    fit: Fit,
    comparisons: Vec<BesideExact>,
}

pub fn run(seed: u64, json: bool) -> Result<Report, Failure> {
    let sections = [
        births::uniform(seed)?,
        births::logit_normal(seed)?,
        wages::student_t(seed)?,
    ];
    let passed = sections.iter().all(|section| section.fit.passed());
    if json {
        let describe = |section: &Section| json!({"name": section.name, "fit": section.fit.overview(), "comparisons": section.comparisons});
        let fits = sections.each_ref().map(describe);
        return Ok(Report::json(
            &json!({"passed": passed, "seed": seed, "fits": fits}),
            passed,
        ));
    }
    let numbered = sections
        .iter()
        .zip(1..)
        .map(|(section, number)| format!("{number}. {section}\n\n"));
    let text = numbered.collect::<String>()
        + &format!(
            "Repeat these draws with `drawmill demo --seed {seed}`. `drawmill validate` puts the\n"
        )
        + "samplers to a far harder test, and `drawmill sample --help` starts you on your own model.";
    Ok(Report { text, passed })
}

impl fmt::Display for Section {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (summary, seconds) = (self.fit.summary(), self.fit.seconds());
        let milliseconds = 1000.0 * (seconds.warmup + seconds.sampling);
        let (chains, draws) = (summary.chains, summary.draws);
        let body = format!(
            "{}\n\n{chains} chains of {draws} draws took {milliseconds:.1} ms, warm-up included.\n{}",
            self.text, summary.verdict
        );
        // All but the heading stands under the heading's first word.
        for (index, line) in body.lines().enumerate() {
            match (index, line) {
                (0, _) => formatter.write_str(line)?,
                (_, "") => writeln!(formatter)?,
                _ => write!(formatter, "\n   {line}")?,
            }
        }
        Ok(())
    }
}

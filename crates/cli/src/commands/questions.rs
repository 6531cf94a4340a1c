//! What `sample` and `summary` share: events, and the form of the answer.

use std::path::Path;

use clap::Args;
use drawmill::{Estimate, Event, EventError, Overview, Posterior, Probability};
use serde::Serialize;

use crate::arguments::share;
use crate::outcome::{Report, note};

#[derive(Debug, Args)]
#[command(next_help_heading = "Summary")]
pub struct Questions {
    /// The share of the posterior in each credible set
    #[arg(long, value_name = "SHARE", default_value = "0.95", value_parser = share)]
    pub level: f64,
    /// Estimate the probability of an event, such as '0 < beta[2] < 1'; repeat for several
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    pub prob: Vec<String>,
    /// Show every row of a long table
    #[arg(long)]
    pub all: bool,
}

#[derive(Serialize)]
struct Answer<'a> {
    #[serde(flatten)]
    overview: &'a Overview,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<String>,
}

impl Questions {
    pub fn events(
        &self,
        parse: impl Fn(&str) -> Result<Event, EventError>,
    ) -> Result<Vec<Event>, EventError> {
        self.prob.iter().map(|text| parse(text)).collect()
    }

    /// `saved` is the folder that this command wrote, if it wrote one.
    pub fn report(&self, overview: &Overview, saved: Option<&Path>, json: bool) -> Report {
        let passed = overview.summary.verdict.passed();
        let output = saved.map(|path| path.display().to_string());
        if json {
            return Report::json(&Answer { overview, output }, passed);
        }
        let mut text = match self.all {
            true => format!("{}\n\n{overview:#}\n", headline(overview)),
            false => format!("{}\n\n{overview}\n", headline(overview)),
        };
        if let Some(output) = output {
            text += &format!("\nSaved to {output}\n");
        }
        Report { text, passed }
    }
}

/// An event that is undefined in some draws costs only its own answer, not the summary.
pub fn probabilities(events: &[Event], posterior: &Posterior) -> Vec<Probability> {
    let answer = |event: &Event| Probability {
        event: event.text().to_owned(),
        estimate: event
            .probability(posterior.table())
            .unwrap_or_else(|error| {
                note(error);
                Estimate {
                    estimate: f64::NAN,
                    mcse: f64::NAN,
                }
            }),
    };
    events.iter().map(answer).collect()
}

fn headline(overview: &Overview) -> String {
    let count = |count: usize, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let (chains, draws) = (overview.summary.chains, overview.summary.draws);
    let mut parts = vec![format!(
        "{} of {}",
        count(chains, "chain"),
        count(draws, "draw")
    )];
    parts.extend(overview.seed.map(|seed| format!("seed {seed}")));
    parts.extend(
        overview
            .gradients
            .map(|gradients| count(gradients as usize, "evaluation")),
    );
    parts.extend(overview.seconds.map(|seconds| match seconds.total() {
        total @ ..1.0 => format!("{:.1} ms", 1000.0 * total),
        total => format!("{total:.1} s"),
    }));
    parts.extend((!overview.complete).then(|| "incomplete".to_owned()));
    parts.join(", ")
}

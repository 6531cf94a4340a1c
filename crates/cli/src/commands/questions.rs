//! What `sample` and `summary` share: events, and the form of the answer.

use std::path::Path;

use clap::Args;
use drawmill::diagnostics::text::{count, run_size};
use drawmill::{Estimate, Event, EventError, Odds, Overview, Posterior, Probability, Regions};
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
    /// Estimate the odds of an event, or of 'A versus B' for two; repeat for several
    #[arg(long, value_name = "REGIONS", allow_hyphen_values = true)]
    pub odds: Vec<String>,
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
    pub fn parse(
        &self,
        parse: impl Fn(&str) -> Result<Event, EventError>,
    ) -> Result<Asked, EventError> {
        let regions = self.odds.iter().map(|text| Regions::parse(text, &parse));
        Ok(Asked {
            events: (self.prob.iter().map(|text| parse(text))).collect::<Result<_, _>>()?,
            regions: regions.collect::<Result<_, _>>()?,
        })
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

/// The events and regions of [`Questions`], once they have been understood.
pub struct Asked {
    events: Vec<Event>,
    regions: Vec<Regions>,
}

impl Asked {
    pub fn answer(&self, posterior: &Posterior) -> (Vec<Probability>, Vec<Odds>) {
        let probability = |event: &Event| Probability {
            event: event.text().to_owned(),
            estimate: posterior.probability_for(event).unwrap_or_else(undefined),
        };
        let odds = |regions: &Regions| {
            (regions.odds(posterior)).unwrap_or_else(|error| regions.with(undefined(error)))
        };
        (
            self.events.iter().map(probability).collect(),
            self.regions.iter().map(odds).collect(),
        )
    }
}

/// An event that is undefined in some draws costs only its own answer, not the summary.
fn undefined(error: impl std::fmt::Display) -> Estimate {
    note(error);
    Estimate::UNDEFINED
}

fn headline(overview: &Overview) -> String {
    let mut parts = vec![run_size(overview.summary.chains, overview.summary.draws)];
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

//! The `mode` command.

use clap::Args;
use drawmill::LargeSample;

use super::subject::Subjects;
use crate::outcome::{Failure, Report, note};

const EXAMPLES: &str = "\
Examples:
  drawmill mode model.stan --data data.csv
  drawmill mode model.stan --data data.csv --no-draws --json
  drawmill mode runs/model-1";

#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    subjects: Subjects,
    /// Do not sample, and so do not say how far the posterior is from normal
    #[arg(long)]
    no_draws: bool,
    /// Show every row, and make the normal approximation even with over 1000 parameters
    #[arg(long)]
    all: bool,
}

pub fn run(arguments: &Arguments, json: bool) -> Result<Report, Failure> {
    let subject = arguments.subjects.one()?;
    let model = subject.model()?;
    let draws = (!arguments.no_draws)
        .then(|| subject.posterior())
        .and_then(|draws| {
            let explain = |failure| {
                note(format_args!(
                    "there are no draws to compare with: {failure}"
                ))
            };
            draws.map_err(explain).ok()
        });
    let answer = LargeSample::new(model, draws, arguments.all)?;
    Ok(Report::of_all(
        &answer,
        arguments.all,
        answer.trustworthy,
        json,
    ))
}

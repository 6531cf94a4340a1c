//! The `summary` command.

use std::path::PathBuf;

use clap::Args;
use drawmill::{Event, SavedFit};

use super::questions::Questions;
use super::subject::open;
use crate::outcome::{Failure, Report};

const EXAMPLES: &str = "\
Examples:
  drawmill summary runs/model-1 --level 0.9
  drawmill summary runs/model-1 --prob 'effect[Oslo] == max(effect)'
  drawmill summary runs/model-1 --odds 'beta < -0.1 versus beta > 0.1'
  drawmill summary runs/model-1 runs/model-2
  drawmill summary output_1.csv output_2.csv output_3.csv output_4.csv";

#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A run folder, several of one model with different seeds, or one Stan CSV file for each chain
    #[arg(value_name = "DIR | CHAIN.csv", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    questions: Questions,
}

pub fn run(arguments: &Arguments, json: bool) -> Result<Report, Failure> {
    report(&open(&arguments.paths)?, &arguments.questions, json)
}

pub fn report(fit: &SavedFit, questions: &Questions, json: bool) -> Result<Report, Failure> {
    let asked = questions.parse(|text| Event::parse(text, fit.outline()))?;
    let mut overview = fit.overview(questions.level)?;
    (overview.probabilities, overview.odds) = asked.answer(fit);
    Ok(questions.report(&overview, None, json))
}

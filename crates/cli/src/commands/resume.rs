//! The `resume` command.

use std::path::PathBuf;

use clap::Args;
use drawmill::SavedFit;

use super::questions::Questions;
use super::running::Running;
use super::summary;
use crate::interrupt;
use crate::outcome::{Failure, Report, note};

const EXAMPLES: &str = "\
Examples:
  drawmill resume runs/model-1
  drawmill resume runs/model-1 --draws 10000
  drawmill resume runs/model-1 --target-ess 10000 --json";

#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A run folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    questions: Questions,
}

pub fn run(arguments: &Arguments, json: bool) -> Result<Report, Failure> {
    let Arguments {
        folder,
        running,
        questions,
    } = arguments;
    running.start_threads()?;
    // A run whose draws cannot be summarised goes on below, which mends what can be mended.
    if !running.changes_a_run()
        && SavedFit::is_run(folder)
        && let Some(saved) = SavedFit::open(folder).ok().filter(SavedFit::is_complete)
        && let Ok(report) = summary::report(&saved, questions, json)
    {
        note("the run has ended already; --draws or --target-ess makes it longer");
        return Ok(report);
    }
    let sampling = drawmill::resume(folder)?.level(questions.level);
    let asked = questions.parse(|text| sampling.event(text))?;
    interrupt::defer();
    let fit = running.run(sampling, folder)?;
    let mut overview = fit.overview();
    (overview.probabilities, overview.odds) = asked.answer(&fit);
    Ok(questions.report(&overview, Some(folder), json))
}

//! The `loo` command.

use clap::Args;
use drawmill::{Loo, LooComparison};

use super::subject::Subjects;
use crate::outcome::{Failure, Report};

const EXAMPLES: &str = "\
Examples:
  drawmill loo runs/model-1
  drawmill loo model.stan --data data.csv
  drawmill loo normal.stan student.stan --data data.csv    rank models of the same observations";

#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    subjects: Subjects,
}

pub fn run(arguments: &Arguments, json: bool) -> Result<Report, Failure> {
    let (subjects, mut models) = (arguments.subjects.load()?, Vec::new());
    // A run that was saved without a program may still hold a `log_lik`.
    for model in subjects.iter().filter_map(|subject| subject.model().ok()) {
        Loo::check(model)?;
    }
    for subject in subjects {
        let loo = subject.posterior()?.loo()?;
        models.push((subject.name, loo));
    }
    if let [(_, loo)] = &models[..] {
        return Ok(Report::of(loo, loo.trustworthy, json));
    }
    let comparison = LooComparison::new(models)?;
    Ok(Report::of(&comparison, comparison.trustworthy, json))
}

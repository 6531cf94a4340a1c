//! The `predict` command.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use drawmill::formats::FileError;
use drawmill::stan::Program;
use drawmill::{Data, Event};

use super::questions::Questions;
use super::subject::Subjects;
use crate::arguments::count;
use crate::outcome::{Failure, Report};

const EXAMPLES: &str = "\
Examples:
  drawmill predict runs/model-1                      Replicate the data, and check the fit
  drawmill predict model.stan --data d.csv --prior   What the priors expect
  drawmill predict runs/model-1 --new new.csv --prob 'y[1] > y[2]' --output draws.csv
  drawmill predict runs/model-1 --new trials=10";

/// The entries of each outcome that the table shows, unless all are asked for.
const SHOWN: usize = 12;

#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    subjects: Subjects,
    /// Average over the prior, and not the posterior
    #[arg(long)]
    prior: bool,
    /// A file of new rows, which needs no outcomes, or a new value; repeat for several
    #[arg(long, value_name = "FILE | NAME=VALUE")]
    new: Vec<PathBuf>,
    /// The most draws in a chain [default: all, up to 50 million values]
    #[arg(long, value_name = "N", value_parser = count)]
    draws: Option<NonZeroUsize>,
    /// A new CSV file for the predictive draws, one in each row
    #[arg(long, value_name = "PATH.csv")]
    output: Option<PathBuf>,
    #[command(flatten)]
    questions: Questions,
}

pub fn run(arguments: &Arguments, json: bool) -> Result<Report, Failure> {
    if let Some(path) = arguments.output.as_ref().filter(|path| path.exists()) {
        return Err(FileError::Exists(path.clone()).into());
    }
    let (subject, questions) = (arguments.subjects.one()?, &arguments.questions);
    let stan = subject.stan()?;
    let new = read_new(
        &arguments.new,
        arguments.subjects.options.empty(),
        stan.program(),
    )?;
    let mut predicting = match arguments.prior {
        true => drawmill::predict_prior_stan(stan).seed(stan.seed()),
        false => drawmill::predict(subject.posterior()?),
    };
    if let Some(seed) = arguments.subjects.seed.given() {
        predicting = predicting.seed(seed);
    }
    if let Some(draws) = arguments.draws {
        predicting = predicting.draws(draws.get());
    }
    if !arguments.new.is_empty() {
        predicting = predicting.new_data(&new);
    }
    let prediction = predicting.run()?;
    let asked = questions.parse(|text| Event::parse(text, prediction.table()))?;
    let shown = if json || questions.all {
        usize::MAX
    } else {
        SHOWN
    };
    let mut summary = prediction.summary_of_first(shown, questions.level)?;
    (summary.probabilities, summary.odds) = asked.answer(&prediction);
    if let Some(path) = &arguments.output {
        prediction.export_table(path)?;
    }
    Ok(Report::of(&summary, summary.verdict.passed(), json))
}

fn read_new(sources: &[PathBuf], mut data: Data, program: &Program) -> Result<Data, Failure> {
    for source in sources {
        let is_value = |text: &&str| text.contains('=') && !Path::new(text).exists();
        let Some(assignment) = source.to_str().filter(is_value) else {
            data.read(source)?;
            continue;
        };
        if let Err(mut error) = data.assign(assignment).map(drop) {
            error.place.source = error.place.source.replacen("--set", "--new", 1);
            match column_of_labels(assignment) {
                // A table may have columns to spare, but a typed name that nothing uses is a slip.
                Some((name, _)) if !program.declares_data(name) => {
                    data.assign(&format!("{name}=0"))?
                }
                Some((_, column)) => data.read_bytes(error.place.source, column)?,
                None => return Err(error.into()),
            };
        }
    }
    Ok(data)
}

/// `town=Oslo` or `town=[Oslo,Bergen]` as a name and a table, whose text is coded like any other's.
fn column_of_labels(assignment: &str) -> Option<(&str, String)> {
    let (name, labels) = assignment.split_once('=')?;
    let cells = std::iter::once(name).chain(labels.split(','));
    let line = |cell: &str| format!("\"{}\"\n", cell.trim_matches([' ', '[', ']', '"', '\'']));
    let is_text = labels.contains(char::is_alphabetic) && !name.trim().is_empty();
    is_text.then(|| (name.trim(), cells.map(line).collect()))
}

//! The `evidence` command.

use std::collections::BTreeSet;
use std::fmt;

use clap::Args;
use drawmill::{Comparison, Error, Event, Evidence, RegionTest, Regions};
use serde::Serialize;

use super::subject::{Subject, Subjects};
use crate::outcome::{Failure, Report, note};

const EXAMPLES: &str = "\
Examples:
  drawmill evidence model.stan --data data.csv
  drawmill evidence linear.stan quadratic.stan --data data.csv --prior-probabilities 0.8,0.2
  drawmill evidence runs/model-1 --null theta=0.485
  drawmill evidence model.stan --data data.csv --null 'beta[2]=0' --odds 'beta[2] > 0'";

#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    subjects: Subjects,
    /// Add the model with a parameter held at a value, such as theta=0.5, 'beta[2]=0' or
    /// 'p=[0.5,0.5]'; repeat to hold several in the one null
    #[arg(long, value_name = "NAME=VALUE")]
    null: Vec<String>,
    /// Each model's probability before the data, with the null's last [default: equal]
    #[arg(long, value_name = "P,...", value_delimiter = ',')]
    prior_probabilities: Vec<f64>,
    /// Give the odds and the Bayes factor of an event, or of 'A versus B', in the first model;
    /// repeat for several
    #[arg(long, value_name = "REGIONS", allow_hyphen_values = true)]
    odds: Vec<String>,
}

#[derive(Serialize)]
struct Answer {
    #[serde(flatten)]
    comparison: Comparison,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    odds: Vec<RegionTest>,
    /// That of the programs, or of the runs if they share one.
    seed: Option<u64>,
}

pub fn run(arguments: &Arguments, json: bool) -> Result<Report, Failure> {
    let subjects = arguments.subjects.load()?;
    // A slip in the arguments should cost no sampling.
    let null = arguments.null.join(", ");
    let parent = (!arguments.null.is_empty())
        .then(|| parent(&subjects, &null))
        .transpose()?;
    let count = subjects.len() + usize::from(parent.is_some());
    let priors = Comparison::prior_probabilities(&arguments.prior_probabilities, count)?;
    let model = subjects[0].model()?;
    for text in &arguments.odds {
        Regions::parse(text, |event| Event::for_model(event, model))?;
    }

    let mut models = Vec::new();
    for subject in &subjects {
        let evidence = evidence(subject);
        if evidence.is_err() && subjects.len() > 1 {
            note(format_args!(
                "`{}` has no evidence",
                subject.name.escape_debug()
            ));
        }
        models.push((subject.name.clone(), evidence?));
    }
    if let Some(parent) = parent {
        let evidence = drawmill::evidence_of_null(parent.model()?, &null, parent.stan()?.seed())?;
        models.push((format!("{} with {null}", parent.name), evidence));
    }
    let test = |text: &String| Ok(subjects[0].posterior()?.test_regions(text)?);
    let answer = Answer {
        comparison: Comparison::new(models, &priors)?,
        odds: arguments
            .odds
            .iter()
            .map(test)
            .collect::<Result<_, Failure>>()?,
        seed: seed(&subjects),
    };
    Ok(Report::of(
        &answer,
        answer.comparison.is_trustworthy(),
        json,
    ))
}

/// The first subject that has the parameters of the `null`.
fn parent<'a>(subjects: &'a [Subject], null: &str) -> Result<&'a Subject, Failure> {
    let mut unknown = None;
    for subject in subjects {
        match drawmill::null_model(subject.model()?, null) {
            Ok(_) => return Ok(subject),
            Err(error @ Error::UnknownName { .. }) => unknown = unknown.or(Some(error)),
            Err(error) => return Err(error.into()),
        }
    }
    Err(unknown.expect("clap requires a subject").into())
}

fn evidence(subject: &Subject) -> Result<Evidence, Failure> {
    Ok(match subject.saved() {
        Some(run) => run.evidence()?,
        None => drawmill::evidence(subject.model()?, subject.stan()?.seed())?,
    })
}

fn seed(subjects: &[Subject]) -> Option<u64> {
    let seed = |subject: &Subject| Some(subject.stan().ok()?.seed());
    let programs = subjects.iter().find(|subject| subject.saved().is_none());
    let seeds: BTreeSet<Option<u64>> = subjects.iter().map(seed).collect();
    programs
        .or(subjects.first().filter(|_| seeds.len() == 1))
        .and_then(seed)
}

impl fmt::Display for Answer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(seed) = self.seed {
            writeln!(formatter, "Bridge sampling, seed {seed}\n")?;
        }
        write!(formatter, "{}", self.comparison)?;
        (self.odds.iter()).try_for_each(|test| write!(formatter, "\n\n{test}"))
    }
}

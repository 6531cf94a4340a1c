//! The `sensitivity` command.

use std::path::Path;

use clap::Args;
use drawmill::{Candidate, Data, Error, Model};

use super::subject::Subjects;
use crate::arguments::share;
use crate::outcome::{Failure, Report, note};

const EXAMPLES: &str = "\
With one program or run, it finds by power-scaling where the prior matters. With several, or with
--vary, it fits each prior and sets the answers side by side.

Examples:
  drawmill sensitivity runs/model-1
  drawmill sensitivity vague.stan sceptical.stan --data data.csv --prob 'beta > 0'
  drawmill sensitivity model.stan --data data.csv --vary weight=2,20,200 --null theta=0.485
  drawmill sensitivity model.stan --data data.csv --vary a=1,10 --vary b=1,30";

#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    subjects: Subjects,
    /// Fit once for each value of a data variable; repeat for variables that move together
    #[arg(long, value_name = "NAME=VALUE,...", value_parser = Variation::parse)]
    vary: Vec<Variation>,
    /// Add the Bayes factor for this point null against each prior
    #[arg(long, value_name = "NAME=VALUE")]
    null: Option<String>,
    /// Add the probability of an event under each prior, such as 'beta > 0'; repeat for several
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    prob: Vec<String>,
    /// Add the odds of an event, or of 'A versus B' for two, under each prior; repeat for several
    #[arg(long, value_name = "REGIONS", allow_hyphen_values = true)]
    odds: Vec<String>,
    /// The share of the posterior in each interval
    #[arg(long, value_name = "SHARE", default_value = "0.95", value_parser = share)]
    level: f64,
    /// Show every row of a long table
    #[arg(long)]
    all: bool,
}

/// The assignments `NAME=VALUE` that one `--vary` stands for.
#[derive(Clone, Debug)]
struct Variation(Vec<String>);

impl Variation {
    /// A comma inside brackets belongs to its value.
    fn parse(text: &str) -> Result<Self, &'static str> {
        let usage = "expected a name and two values or more, such as weight=2,20,200";
        let (name, values) = text.split_once('=').ok_or(usage)?;
        let mut depth = 0;
        let values = values.split(|letter| {
            depth += i32::from(letter == '[') - i32::from(letter == ']');
            letter == ',' && depth == 0
        });
        let assign = |value: &str| format!("{}={}", name.trim(), value.trim());
        let assignments: Vec<String> = values.map(assign).collect();
        (assignments.len() > 1)
            .then_some(Self(assignments))
            .ok_or(usage)
    }
}

pub fn run(arguments: &Arguments, json: bool) -> Result<Report, Failure> {
    let subjects = &arguments.subjects;
    if !arguments.vary.is_empty() {
        let seed = subjects.seed.or_random();
        let priors = arguments.varied(seed)?.into_iter();
        return arguments.compare(priors.map(|(name, model)| (name, model.into())), seed, json);
    }
    if subjects.paths.len() > 1 {
        let subjects = subjects.load()?;
        let draws = (subjects.iter()).map(|own| Ok((own.name.clone(), own.posterior()?.into())));
        return arguments.compare(draws.collect::<Result<Vec<_>, Failure>>()?, 0, json);
    }
    if arguments.null.is_some() || !(arguments.prob.is_empty() && arguments.odds.is_empty()) {
        let cause =
            "`--prob`, `--odds` and `--null` compare priors, so give several programs or `--vary`";
        return Err(Error::Setting(cause.into()).into());
    }
    let scaling = subjects.one()?.posterior()?.power_scaling()?;
    Ok(Report::of_all(
        &scaling,
        arguments.all,
        scaling.trustworthy,
        json,
    ))
}

impl Arguments {
    fn compare<'a>(
        &self,
        priors: impl IntoIterator<Item = (String, Candidate<'a>)>,
        seed: u64,
        json: bool,
    ) -> Result<Report, Failure> {
        let Self {
            level, prob, all, ..
        } = self;
        let comparing = drawmill::compare_priors(priors).seed(seed).level(*level);
        let comparing = prob.iter().fold(comparing, |own, event| own.event(event));
        let comparing = self
            .odds
            .iter()
            .fold(comparing, |own, regions| own.odds(regions));
        let table = self
            .null
            .iter()
            .fold(comparing, |own, null| own.null(null))
            .run()?;
        Ok(Report::of_all(&table, *all, table.trustworthy, json))
    }

    /// The model for each position in the lists of values.
    fn varied(&self, seed: u64) -> Result<Vec<(String, Model)>, Failure> {
        let count = self.vary[0].0.len();
        let path = match &self.subjects.paths[..] {
            _ if self.vary.iter().any(|variation| variation.0.len() != count) => {
                Err("the variables of `--vary` move together, so give each as many values")
            }
            [path] => Ok(path),
            _ => Err("`--vary` takes one program or run"),
        };
        let (program, data) = self.source(path.map_err(|cause| Error::Setting(cause.into()))?)?;
        let mut names = self
            .vary
            .iter()
            .filter_map(|own| own.0[0].split('=').next());
        if let Some(name) = names.find(|name| !program.declares_data(name)) {
            let cause =
                format!("`--vary` takes a variable of the data block, and `{name}` is none");
            return Err(Error::Setting(cause).into());
        }
        let prior = |at: usize| {
            let assignments: Vec<&str> = self.vary.iter().map(|own| &*own.0[at]).collect();
            let mut data = data.clone();
            (assignments.iter()).try_for_each(|assignment| data.assign(assignment).map(drop))?;
            let stan = program.posterior(&data, seed)?;
            stan.data()
                .notes()
                .iter()
                .filter(|_| at == 0)
                .for_each(note);
            Ok((assignments.join(" "), stan.model().clone()))
        };
        (0..count).map(prior).collect()
    }

    fn source(&self, path: &Path) -> Result<(drawmill::stan::Program, Data), Failure> {
        let options = &self.subjects.options;
        if !path.is_dir() {
            return Ok((options.program(path)?, options.data()?));
        }
        let subject = self.subjects.one()?;
        let stan = subject.stan()?;
        Ok((stan.program().clone(), Data::from(stan.data())))
    }
}

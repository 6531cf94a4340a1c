//! The `log-density` command.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use drawmill::{Data, Point};
use serde_json::json;

use super::inputs::Inputs;
use crate::outcome::{Failure, Report, note};

const EXAMPLES: &str = "\
Example:
  echo '{\"mu\": 0.5, \"sigma\": 2}' > point.json
  drawmill log-density model.stan --data data.csv --at point.json";

#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// The value of every parameter by name, on its declared scale
    #[arg(long, value_name = "PARAMETERS.json")]
    at: PathBuf,
    /// The seed of any random numbers in the transformed data block
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
}

pub fn run(arguments: &Arguments) -> Result<Report, Failure> {
    let began = Instant::now();
    let stan = arguments.inputs.load(arguments.seed)?;
    let prepare = began.elapsed().as_secs_f64();
    let evaluation = Point::new(stan.model(), &Data::from_file(&arguments.at)?)?.evaluate()?;
    evaluation.failure.iter().for_each(note);
    let mut answer = json!(evaluation);
    answer["seconds"] = json!({"prepare": prepare});
    Ok(Report::json(&answer, true))
}

//! The `calibrate` command.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;

use clap::Args;

use super::subject::Subjects;
use crate::arguments::count;
use crate::interrupt;
use crate::outcome::{Failure, Report};
use crate::progress::Counter;

const EXAMPLES: &str = "\
Examples:
  drawmill calibrate model.stan --data data.json
  drawmill calibrate runs/model-1
  drawmill calibrate model.stan --set N=20 --set y=0 --simulations 5000 --seed 1 --json";

#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    subjects: Subjects,
    /// The number of data sets to simulate and fit; more detect a smaller bias
    #[arg(long, value_name = "N", default_value = "1000", value_parser = count)]
    simulations: NonZeroUsize,
}

pub fn run(arguments: &Arguments, json: bool) -> Result<Report, Failure> {
    let subject = arguments.subjects.one()?;
    let stan = subject.stan()?;
    let seed = arguments.subjects.seed.given().unwrap_or(stan.seed());
    let counter = Counter::new("simulations", arguments.simulations.get());
    let calibrating = drawmill::calibrate_stan(stan)
        .simulations(arguments.simulations.get())
        .seed(seed)
        .on_progress(|_| {
            counter.advance();
            match interrupt::has_happened() {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        });
    interrupt::defer();
    let calibration = calibrating.run()?;
    Ok(Report::of(&calibration, calibration.passed(), json))
}

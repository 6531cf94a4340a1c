//! The `drawmill` command: arguments in, text out.

mod arguments;
mod cluster;
mod commands;
mod demo;
mod interrupt;
mod memory;
mod outcome;
mod progress;

use std::process::ExitCode;

use clap::Parser;

use arguments::{Arguments, Command};

fn main() -> ExitCode {
    cluster::lead(run)
}

fn run() -> ExitCode {
    let Arguments { command, json } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(usage) => return outcome::finish_with_usage(&usage),
    };
    interrupt::install();
    let outcome = match command {
        Command::Demo(seed) => demo::run(seed.or_random(), json),
        Command::Sample(arguments) => commands::sample::run(&arguments, json),
        Command::Resume(arguments) => commands::resume::run(&arguments, json),
        Command::Summary(arguments) => commands::summary::run(&arguments, json),
        Command::Mode(arguments) => commands::mode::run(&arguments, json),
        Command::Evidence(arguments) => commands::evidence::run(&arguments, json),
        Command::Loo(arguments) => commands::loo::run(&arguments, json),
        Command::Report(arguments) => commands::report::run(&arguments, json),
        Command::Sensitivity(arguments) => commands::sensitivity::run(&arguments, json),
        Command::Exact(arguments) => commands::exact::run(&arguments, json),
        Command::LogDensity(arguments) => commands::log_density::run(&arguments),
        Command::Export(arguments) => commands::export::run(&arguments, json),
        Command::Predict(arguments) => commands::predict::run(&arguments, json),
        Command::Validate(arguments) => commands::validate::run(&arguments, json),
        Command::Calibrate(arguments) => commands::calibrate::run(&arguments, json),
    };
    outcome::finish(outcome, json)
}

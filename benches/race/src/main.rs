//! drawmill against other samplers. `benches/README.md` gives the method.

mod clock;
mod costs;
mod database;
mod densities;
mod entrant;
mod gradient;
mod install;
mod nuts;
mod plot;
mod posteriors;
mod process;
mod report;
mod score;
mod standing;
mod stanli;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Every entrant runs this many chains on this many threads.
const CHAINS: usize = 4;
const THREADS: usize = 2;

/// Compares drawmill with nuts-rs and stanli
#[derive(Parser)]
struct Arguments {
    /// A Python that has stanli [default: install it under target/race]
    #[arg(long, global = true)]
    python: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// The gradient of a logistic regression through the builder, against stanli's
    Gradient,
    /// Effective samples per second on posteriordb, against the best of four rivals
    Posteriors(posteriors::Options),
    /// How often a default run passes its verdict, and is right, on each posterior with reference draws
    Reliability(posteriors::Reliability),
    /// Draw the results of two races on posteriordb
    Plot(plot::Options),
    /// The processor time to prepare each posterior and to take its gradient, beside stanli's
    Costs(database::Selection),
    /// Effective samples per second on hand-written densities, against nuts-rs
    Densities {
        /// The number of seeds
        #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
        seeds: u32,
    },
    #[command(hide = true)]
    Worker,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let stanli = || install::stanli_library(arguments.python.as_deref());
    match &arguments.command {
        Command::Gradient => gradient::run(&stanli()?),
        Command::Posteriors(options) => posteriors::run(options, &stanli()?),
        Command::Reliability(options) => posteriors::reliability(options),
        Command::Plot(options) => plot::run(options),
        Command::Costs(selection) => costs::run(selection, &stanli()?),
        Command::Densities { seeds } => densities::run(*seeds),
        Command::Worker => process::serve(),
    }
}

//! The list of commands, and the arguments that several share.

use std::num::NonZeroUsize;

use clap::{Args, Parser, Subcommand};

use crate::commands;

const OVERVIEW: &str = "\
Examples:
  drawmill demo
  drawmill sample model.stan --data data.csv
  drawmill summary runs/model-1 --prob 'beta > 0'
  drawmill evidence runs/model-1 --null beta=0
  drawmill report runs/model-1
  drawmill export runs/model-1 --zarr fit.zarr

Exit codes:
  0    done, and trustworthy
  1    a failure that is not the input's fault, such as a full disk
  2    bad input
  3    it ran, but the verdict or a validation check failed; the draws are still saved
  130  interrupted; the draws so far are saved, and `drawmill resume` goes on";

/// Fast MCMC for Bayesian models, validated against exact posteriors
#[derive(Debug, Parser)]
#[command(name = "drawmill", version, after_help = OVERVIEW, max_term_width = 100)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON object and nothing else
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Fit three models to real data, with the exact answers beside the sampled ones
    Demo(Seed),
    /// Draw from the posterior of a Stan program, save the draws and summarise them
    Sample(commands::sample::Arguments),
    /// Go on with a run that was stopped or killed, or make one longer
    Resume(commands::resume::Arguments),
    /// Summarise a saved run, or CmdStan's CSV files
    Summary(commands::summary::Arguments),
    /// Write a saved run for ArviZ or for R's posterior package
    Export(commands::export::Arguments),
    /// Draw new data from the posterior or the prior, and compare them with the observed
    Predict(commands::predict::Arguments),
    /// Estimate marginal likelihoods, and weigh models or a point null against each other
    Evidence(commands::evidence::Arguments),
    /// Estimate how well models predict each observation from the others, and rank them
    Loo(commands::loo::Arguments),
    /// Find the posterior mode and the MLE, with their normal approximations
    Mode(commands::mode::Arguments),
    /// Show how the answer moves with the prior
    Sensitivity(commands::sensitivity::Arguments),
    /// Write one HTML page on a fit: its verdict, summary and plots
    Report(commands::report::Arguments),
    /// Give the closed-form analysis of a proportion or a normal mean
    Exact(commands::exact::Arguments),
    /// Evaluate the log density and its gradient at one point
    LogDensity(commands::log_density::Arguments),
    /// Check that fits of a Stan program recover parameters simulated from its prior
    Calibrate(commands::calibrate::Arguments),
    /// Check the samplers against exact posteriors
    Validate(commands::validate::Arguments),
}

#[derive(Debug, Args)]
pub struct Seed {
    /// The same seed gives the same draws [default: drawn at random, and printed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Seed {
    pub fn given(&self) -> Option<u64> {
        self.seed
    }

    pub fn or_random(&self) -> u64 {
        self.seed.unwrap_or_else(drawmill::random_seed)
    }
}

pub fn share(text: &str) -> Result<f64, &'static str> {
    let share = text
        .parse()
        .ok()
        .filter(|&share| share > 0.0 && share < 1.0);
    share.ok_or("expected a number between 0 and 1, such as 0.95")
}

pub fn count(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse()
        .or(Err("expected a whole number of at least 1"))
}

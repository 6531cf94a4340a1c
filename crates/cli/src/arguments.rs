//! The command line, and its help.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum, value_parser};

/// More threads than this is surely a mistake, and each takes memory for its stack.
const MAX_THREADS: i64 = 1024;

const OVERVIEW: &str = "\
Examples:
  drawmill demo
  drawmill sample model.stan --data data.csv
  drawmill summary runs/model-1 --prob 'beta > 0'
  drawmill export runs/model-1 --zarr fit.zarr

Exit codes:
  0    done, and trustworthy
  1    a failure that is not the input's fault, such as a full disk
  2    bad input
  3    it ran, but the verdict or a validation check failed; the draws are still saved
  130  interrupted; the draws so far are saved";

const SAMPLE_EXAMPLES: &str = "\
Examples:
  drawmill sample model.stan --data data.json
  drawmill sample model.stan --data survey.csv --set prior_sd=2.5 --missing drop
  drawmill sample model.stan --data data.csv --prob 'beta[1] > 0 and sigma < 2'
  drawmill sample model.stan --data data.csv --seed 1 --target-ess 10000 --output fit --json";

const SUMMARY_EXAMPLES: &str = "\
Examples:
  drawmill summary runs/model-1 --level 0.9
  drawmill summary runs/model-1 --prob 'effect[Oslo] == max(effect)'
  drawmill summary output_1.csv output_2.csv output_3.csv output_4.csv";

const LOG_DENSITY_EXAMPLES: &str = "\
Example:
  echo '{\"mu\": 0.5, \"sigma\": 2}' > point.json
  drawmill log-density model.stan --data data.csv --at point.json";

const EXPORT_EXAMPLES: &str = "\
Examples:
  drawmill export runs/model-1 --zarr fit.zarr    Python: arviz.from_zarr(\"fit.zarr\")
  drawmill export runs/model-1 --table fit.csv    R: read.csv(\"fit.csv\", check.names = FALSE)";

const VALIDATE_EXAMPLES: &str = "\
Examples:
  drawmill validate
  drawmill validate --output report
  drawmill validate --depth full --seed 7 --json";

const CALIBRATE_EXAMPLES: &str = "\
Examples:
  drawmill calibrate model.stan --data data.json
  drawmill calibrate model.stan --set N=20 --set y=0 --simulations 5000 --seed 1 --json";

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
    #[command(after_help = SAMPLE_EXAMPLES)]
    Sample(Sample),
    /// Summarise a saved run, or CmdStan's CSV files
    #[command(after_help = SUMMARY_EXAMPLES)]
    Summary(Summary),
    /// Evaluate the log density and its gradient at one point
    #[command(after_help = LOG_DENSITY_EXAMPLES)]
    LogDensity(LogDensity),
    /// Write a saved run for ArviZ or for R's posterior package
    #[command(after_help = EXPORT_EXAMPLES)]
    Export(Export),
    /// Check the samplers against exact posteriors
    #[command(after_help = VALIDATE_EXAMPLES)]
    Validate(Validate),
    /// Check that fits of a Stan program recover parameters simulated from its prior
    #[command(after_help = CALIBRATE_EXAMPLES)]
    Calibrate(Calibrate),
}

#[derive(Debug, Args)]
pub struct Seed {
    /// The same seed gives the same draws [default: drawn at random, and printed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Seed {
    /// A drawn seed is short enough to type, and survives JSON readers that know only doubles.
    pub fn or_random(&self) -> u64 {
        self.seed.unwrap_or_else(|| rand::random::<u32>().into())
    }
}

#[derive(Debug, Args)]
pub struct Inputs {
    /// The Stan program
    #[arg(value_name = "MODEL.stan")]
    pub model: PathBuf,
    /// A Stan JSON, CSV or TSV file; repeat for several
    #[arg(long, value_name = "FILE", help_heading = "Data")]
    pub data: Vec<PathBuf>,
    /// One value, in place of any in the files, such as N=10 or 'y=[1,2]'; repeat for several
    #[arg(long, value_name = "NAME=VALUE", help_heading = "Data")]
    pub set: Vec<String>,
    /// What to do with a table's rows that have an empty or NA cell in a column in use
    #[arg(
        long,
        value_name = "ACTION",
        default_value = "refuse",
        help_heading = "Data"
    )]
    pub missing: Missing,
    /// A folder to search for #include files, after the program's own; repeat for several
    #[arg(long, value_name = "DIR")]
    pub include_path: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Missing {
    Refuse,
    Drop,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Summary")]
pub struct Questions {
    /// The share of the posterior in each credible set
    #[arg(long, value_name = "SHARE", default_value = "0.95", value_parser = share)]
    pub level: f64,
    /// Estimate the probability of an event, such as '0 < beta[2] < 1'; repeat for several
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    pub prob: Vec<String>,
    /// Show every row of a long table
    #[arg(long)]
    pub all: bool,
}

#[derive(Debug, Args)]
pub struct Sample {
    #[command(flatten)]
    pub inputs: Inputs,
    /// A new or empty folder for the run [default: runs/MODEL-1, runs/MODEL-2, ...]
    #[arg(long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub seed: Seed,
    #[command(flatten)]
    pub sampling: Sampling,
    #[command(flatten)]
    pub questions: Questions,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Sampling")]
pub struct Sampling {
    /// The number of chains
    #[arg(long, value_name = "N", default_value = "4", value_parser = count)]
    pub chains: NonZeroUsize,
    /// The number of threads, which never changes the draws [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=MAX_THREADS))]
    pub threads: Option<u16>,
    /// Warm up for exactly N iterations [default: until the tuning has settled]
    #[arg(long, value_name = "N")]
    pub warmup: Option<usize>,
    /// Keep exactly N draws a chain [default: 1000, and more while R-hat or ESS falls short]
    #[arg(long, value_name = "N", value_parser = count)]
    pub draws: Option<NonZeroUsize>,
    /// Draw until every parameter has this effective sample size
    #[arg(long, value_name = "N", value_parser = count, conflicts_with = "draws")]
    pub target_ess: Option<NonZeroUsize>,
    /// Starting values by name, for some or all of the parameters
    #[arg(long, value_name = "FILE")]
    pub init: Option<PathBuf>,
    /// The kernel; auto picks the fastest for the posterior's shape
    #[arg(long, value_name = "NAME", default_value = "auto", ignore_case = true)]
    pub sampler: Sampler,
    /// The mean acceptance to tune for; a higher one gives a finer step [default: 0.8, and more if
    /// warm-up needs it]
    #[arg(long, visible_alias = "adapt-delta", value_name = "SHARE", value_parser = share)]
    pub target_acceptance: Option<f64>,
    /// Let NUTS take up to 2^N - 1 steps a transition [default: 10]
    #[arg(long, visible_alias = "max-treedepth", value_name = "N")]
    pub max_depth: Option<u32>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Sampler {
    Auto,
    Nuts,
    Hmc,
    Metropolis,
}

#[derive(Debug, Args)]
pub struct Summary {
    /// A run folder, or one Stan CSV file for each chain
    #[arg(value_name = "DIR | CHAIN.csv", required = true)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub questions: Questions,
}

#[derive(Debug, Args)]
pub struct LogDensity {
    #[command(flatten)]
    pub inputs: Inputs,
    /// The value of every parameter by name, on its declared scale
    #[arg(long, value_name = "PARAMETERS.json")]
    pub at: PathBuf,
    /// The seed of any random numbers in the transformed data block
    #[arg(long, value_name = "N", default_value = "0")]
    pub seed: u64,
}

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("format").required(true).multiple(true))]
pub struct Export {
    /// A run folder, or one Stan CSV file for each chain
    #[arg(value_name = "DIR | CHAIN.csv", required = true)]
    pub paths: Vec<PathBuf>,
    /// A new Zarr store, for ArviZ
    #[arg(long, value_name = "PATH", group = "format")]
    pub zarr: Option<PathBuf>,
    /// A new CSV file with all chains, for R's posterior package
    #[arg(long, value_name = "PATH.csv", group = "format")]
    pub table: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Validate {
    /// How small an error to look for; full takes minutes
    #[arg(long, default_value = "quick")]
    pub depth: Depth,
    /// A folder in which to save validation.json and validation.html, a page of plots
    #[arg(long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub seed: Seed,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Depth {
    Quick,
    Full,
}

#[derive(Debug, Args)]
pub struct Calibrate {
    #[command(flatten)]
    pub inputs: Inputs,
    /// The number of data sets to simulate and fit; more detect a smaller bias
    #[arg(long, value_name = "N", default_value = "1000", value_parser = count)]
    pub simulations: NonZeroUsize,
    #[command(flatten)]
    pub seed: Seed,
}

fn share(text: &str) -> Result<f64, &'static str> {
    let share = text
        .parse()
        .ok()
        .filter(|&share| share > 0.0 && share < 1.0);
    share.ok_or("expected a number between 0 and 1, such as 0.95")
}

fn count(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse()
        .or(Err("expected a whole number of at least 1"))
}

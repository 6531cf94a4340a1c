//! The `sample` command.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::{Args, ValueEnum, value_parser};
use drawmill::{Data, Event, Fit, Model, Point, RunFolder, Source};

use super::inputs::Inputs;
use super::questions::Questions;
use crate::arguments::{Seed, count, share};
use crate::interrupt;
use crate::outcome::{Failure, Report, note};
use crate::progress::Board;

/// The folder that holds numbered runs.
const RUNS: &str = "runs";

/// The length that the progress bars expect unless `--draws` says otherwise.
const USUAL_DRAWS: usize = 1000;

/// More threads than this is surely a mistake, and each takes memory for its stack.
const MAX_THREADS: i64 = 1024;

const EXAMPLES: &str = "\
Examples:
  drawmill sample model.stan --data data.json
  drawmill sample model.stan --data survey.csv --set prior_sd=2.5 --missing drop
  drawmill sample model.stan --data data.csv --prob 'beta[1] > 0 and sigma < 2'
  drawmill sample model.stan --data data.csv --seed 1 --target-ess 10000 --output fit --json";

#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// A new or empty folder for the run [default: runs/MODEL-1, runs/MODEL-2, ...]
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    seed: Seed,
    #[command(flatten)]
    sampling: Sampling,
    #[command(flatten)]
    questions: Questions,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Sampling")]
struct Sampling {
    /// The number of chains
    #[arg(long, value_name = "N", default_value = "4", value_parser = count)]
    chains: NonZeroUsize,
    /// The number of threads, which never changes the draws [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=MAX_THREADS))]
    threads: Option<u16>,
    /// Warm up for exactly N iterations [default: until the tuning has settled]
    #[arg(long, value_name = "N")]
    warmup: Option<usize>,
    /// Keep exactly N draws a chain [default: 1000, and more while R-hat or ESS falls short]
    #[arg(long, value_name = "N", value_parser = count)]
    draws: Option<NonZeroUsize>,
    /// Draw until every parameter has this effective sample size
    #[arg(long, value_name = "N", value_parser = count, conflicts_with = "draws")]
    target_ess: Option<NonZeroUsize>,
    /// Starting values by name, for some or all of the parameters
    #[arg(long, value_name = "FILE")]
    init: Option<PathBuf>,
    /// The kernel; auto picks the fastest for the posterior's shape
    #[arg(long, value_name = "NAME", default_value = "auto", ignore_case = true)]
    sampler: Sampler,
    /// The mean acceptance to tune for; a higher one gives a finer step [default: 0.8, and more if
    /// warm-up needs it]
    #[arg(long, visible_alias = "adapt-delta", value_name = "SHARE", value_parser = share)]
    target_acceptance: Option<f64>,
    /// Let NUTS take up to 2^N - 1 steps a transition [default: 10]
    #[arg(long, visible_alias = "max-treedepth", value_name = "N")]
    max_depth: Option<u32>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Sampler {
    Auto,
    Nuts,
    Hmc,
    Metropolis,
}

pub fn run(arguments: &Arguments, json: bool) -> Result<Report, Failure> {
    let began = Instant::now();
    // The threads start while the program is read, and serve the saving as well as the chains.
    let threads = arguments.sampling.threads.map_or(0, usize::from);
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build_global()?;
    let seed = arguments.seed.or_random();
    let stan = arguments.inputs.load(seed)?;
    let model = stan.model();
    let asked = (arguments.questions).parse(|text| Event::for_model(text, model))?;
    let start = arguments.sampling.init.as_deref();
    let start = start.map(|path| read_start(path, model)).transpose()?;
    let name = arguments.inputs.model.file_stem().unwrap_or_default();
    let name = name.to_string_lossy();

    interrupt::defer();
    let folder = match &arguments.output {
        Some(path) => RunFolder::create(path)?,
        None => RunFolder::numbered(RUNS, &name)?,
    };
    let loading = began.elapsed().as_secs_f64();
    let fit = fit(model, arguments, seed, start)?;
    let source = Source {
        name: &name,
        program: Some(stan.program().text()),
        data: Some(stan.data()),
        seconds: loading,
    };
    let saved = fit.save_with(folder, source)?;

    let mut overview = fit.overview();
    overview.dropped_rows = Some(stan.data().dropped_rows()).filter(|&rows| rows > 0);
    (overview.probabilities, overview.odds) = asked.answer(&fit);
    if let Some(seconds) = &mut overview.seconds {
        seconds.prepare += loading;
        seconds.finish += began.elapsed().as_secs_f64() - seconds.total();
    }
    Ok(arguments.questions.report(&overview, Some(&saved), json))
}

fn read_start(path: &Path, model: &Model) -> Result<Vec<Option<f64>>, Failure> {
    let point = Point::new(model, &Data::from_file(path)?)?;
    let absent: Vec<&str> = point.absent().collect();
    if !absent.is_empty() {
        let (path, names) = (path.display(), absent.join("`, `"));
        note(format_args!(
            "{path} has no value for `{names}`, so those start at random"
        ));
    }
    Ok(point.position()?)
}

fn fit(
    model: &Model,
    arguments: &Arguments,
    seed: u64,
    start: Option<Vec<Option<f64>>>,
) -> Result<Fit, Failure> {
    let options = &arguments.sampling;
    let draws = options.draws.map(usize::from);
    let board = Board::new(
        options.chains.get(),
        options.warmup,
        draws.unwrap_or(USUAL_DRAWS),
    );
    let mut sampling = drawmill::sample(model)
        .seed(seed)
        .chains(options.chains.get())
        .level(arguments.questions.level)
        .sampler(match options.sampler {
            Sampler::Auto => drawmill::Sampler::Auto,
            Sampler::Nuts => drawmill::Sampler::Nuts,
            Sampler::Hmc => drawmill::Sampler::Hmc,
            Sampler::Metropolis => drawmill::Sampler::Metropolis,
        })
        .on_progress(|progress| {
            board.record(progress);
            match interrupt::has_happened() {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        });
    if let Some(iterations) = options.warmup {
        sampling = sampling.warmup(iterations);
    }
    if let Some(draws) = draws {
        sampling = sampling.draws(draws);
    }
    if let Some(ess) = options.target_ess {
        sampling = sampling.target_ess(ess.get() as f64);
    }
    if let Some(acceptance) = options.target_acceptance {
        sampling = sampling.target_acceptance(acceptance);
    }
    if let Some(depth) = options.max_depth {
        sampling = sampling.max_depth(depth);
    }
    if let Some(position) = start {
        sampling = sampling.start(position);
    }
    Ok(board.show_during(|| sampling.run())?)
}

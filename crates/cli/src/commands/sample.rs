//! The `sample` command.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::{Args, ValueEnum};
use drawmill::model::ModelDensity;
use drawmill::{Data, Model, Point, RunFolder, Source};

use super::inputs::Inputs;
use super::questions::Questions;
use super::running::Running;
use crate::arguments::{Seed, count, share};
use crate::interrupt;
use crate::outcome::{Failure, Report, note};

/// The folder that holds numbered runs.
const RUNS: &str = "runs";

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
    running: Running,
    #[command(flatten)]
    questions: Questions,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Sampling")]
struct Sampling {
    /// The number of chains
    #[arg(long, value_name = "N", default_value = "4", value_parser = count)]
    chains: NonZeroUsize,
    /// Warm up for exactly N iterations [default: until the tuning has settled]
    #[arg(long, value_name = "N")]
    warmup: Option<usize>,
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
    let (running, questions) = (&arguments.running, &arguments.questions);
    running.start_threads()?;
    let name = arguments.inputs.model.file_stem().unwrap_or_default();
    let name = name.to_string_lossy();
    let seed = arguments.seed.or_random();
    let stan = arguments.inputs.load(seed)?;
    let sampling = drawmill::sample_stan(&stan)
        .seed(seed)
        .level(questions.level);
    let asked = questions.parse(|text| sampling.event(text))?;
    let sampling = arguments.sampling.apply(sampling, stan.model())?;

    interrupt::defer();
    let folder = match &arguments.output {
        Some(path) => RunFolder::create(path)?,
        None => RunFolder::numbered(RUNS, &name)?,
    };
    let path = folder.path().to_owned();
    let source = Source {
        name: &name,
        program: Some(stan.program().text()),
        data: Some(stan.data()),
        seconds: began.elapsed().as_secs_f64(),
    };
    let fit = running.run(sampling.save_in(folder, source), &path)?;

    let mut overview = fit.overview();
    (overview.probabilities, overview.odds) = asked.answer(&fit);
    if let Some(seconds) = &mut overview.seconds {
        seconds.finish += began.elapsed().as_secs_f64() - seconds.total();
    }
    Ok(questions.report(&overview, Some(&path), json))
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

impl Sampling {
    fn apply<'a>(
        &self,
        sampling: drawmill::Sampling<'a, ModelDensity>,
        model: &Model,
    ) -> Result<drawmill::Sampling<'a, ModelDensity>, Failure> {
        let mut sampling = sampling
            .chains(self.chains.get())
            .sampler(match self.sampler {
                Sampler::Auto => drawmill::Sampler::Auto,
                Sampler::Nuts => drawmill::Sampler::Nuts,
                Sampler::Hmc => drawmill::Sampler::Hmc,
                Sampler::Metropolis => drawmill::Sampler::Metropolis,
            });
        if let Some(iterations) = self.warmup {
            sampling = sampling.warmup(iterations);
        }
        if let Some(acceptance) = self.target_acceptance {
            sampling = sampling.target_acceptance(acceptance);
        }
        if let Some(depth) = self.max_depth {
            sampling = sampling.max_depth(depth);
        }
        if let Some(path) = &self.init {
            sampling = sampling.start(read_start(path, model)?);
        }
        Ok(sampling)
    }
}

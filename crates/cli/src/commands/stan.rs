//! The commands that run a Stan program: `sample`, `log-density` and `calibrate`.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Instant;

use drawmill::stan::{self, Program};
use drawmill::{Data, Event, Fit, Model, Point, RunFolder, Source};
use serde_json::json;

use super::questions::probabilities;
use crate::arguments::{Calibrate, Inputs, LogDensity, Missing, Sample, Sampler};
use crate::interrupt;
use crate::outcome::{Failure, Report, note};
use crate::progress::Board;

/// The folder that holds numbered runs.
const RUNS: &str = "runs";

/// The length that the progress bars expect unless `--draws` says otherwise.
const USUAL_DRAWS: usize = 1000;

pub fn sample(arguments: &Sample, json: bool) -> Result<Report, Failure> {
    let began = Instant::now();
    // The threads start while the program is read, and serve the saving as well as the chains.
    let threads = arguments.sampling.threads.map_or(0, usize::from);
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build_global()?;
    let seed = arguments.seed.or_random();
    let (program, stan) = load(&arguments.inputs, seed)?;
    let model = stan.model();
    let events = (arguments.questions).events(|text| Event::for_model(text, model))?;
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
    let fit = run(model, arguments, seed, start)?;
    let source = Source {
        name: &name,
        program: Some(program.text()),
        data: Some(stan.data()),
        seconds: loading,
    };
    let saved = fit.save_with(folder, source)?;

    let mut overview = fit.overview();
    overview.dropped_rows = Some(stan.data().dropped_rows()).filter(|&rows| rows > 0);
    overview.probabilities = probabilities(&events, &fit);
    if let Some(seconds) = &mut overview.seconds {
        seconds.prepare += loading;
        seconds.finish += began.elapsed().as_secs_f64() - seconds.total();
    }
    Ok(arguments.questions.report(&overview, Some(&saved), json))
}

pub fn log_density(arguments: &LogDensity) -> Result<Report, Failure> {
    let began = Instant::now();
    let (_, stan) = load(&arguments.inputs, arguments.seed)?;
    let prepare = began.elapsed().as_secs_f64();
    let evaluation = Point::new(stan.model(), &Data::from_file(&arguments.at)?)?.evaluate()?;
    evaluation.failure.iter().for_each(note);
    let mut answer = json!(evaluation);
    answer["seconds"] = json!({"prepare": prepare});
    Ok(Report::json(&answer, true))
}

pub fn calibrate(arguments: &Calibrate, json: bool) -> Result<Report, Failure> {
    let seed = arguments.seed.or_random();
    let (program, data) = read(&arguments.inputs)?;
    bind(&program, &data, seed)?;
    let calibration = drawmill::calibrate_stan(&program, &data)
        .simulations(arguments.simulations.get())
        .seed(seed)
        .run()?;
    let mut report = Report::json(&calibration, calibration.passed());
    if !json {
        report.text = calibration.to_string();
    }
    Ok(report)
}

/// `seed` serves any random numbers in the transformed data.
fn load(inputs: &Inputs, seed: u64) -> Result<(Program, stan::Posterior), Failure> {
    let (program, data) = read(inputs)?;
    let stan = bind(&program, &data, seed)?;
    Ok((program, stan))
}

fn read(inputs: &Inputs) -> Result<(Program, Data), Failure> {
    let program = Program::from_file_with_includes(&inputs.model, &inputs.include_path)?;
    let mut data = Data::new();
    for path in &inputs.data {
        data.read(path)?;
    }
    for assignment in &inputs.set {
        data.assign(assignment)?;
    }
    data.on_missing(match inputs.missing {
        Missing::Refuse => drawmill::Missing::Refuse,
        Missing::Drop => drawmill::Missing::Drop,
    });
    Ok((program, data))
}

/// Gives the program its data, and tells the user how they were read.
fn bind(program: &Program, data: &Data, seed: u64) -> Result<stan::Posterior, Failure> {
    let stan = program.posterior(data, seed)?;
    stan.data().notes().iter().for_each(note);
    Ok(stan)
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

fn run(
    model: &Model,
    arguments: &Sample,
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

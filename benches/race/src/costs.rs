//! What it costs to prepare each posterior and to take its gradient, in processor time.

use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use drawmill::LogDensity;
use drawmill_benches::{Table, duration, figure, geometric_mean};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::clock::{processor_seconds, seconds_per_call, set_alarm};
use crate::database::{Files, Selection};
use crate::entrant::load_model;
use crate::process::{self, Channel, Worker, headline};
use crate::stanli::Stanli;

/// Enough batches for a median to shrug off an interruption or two.
const ROUNDS: usize = 7;
/// A worker that takes longer than this, on the wall clock, is stuck.
const LIMIT_SECONDS: f64 = 60.0;
/// Points this near the origin seldom overflow a recurrence or stiffen an equation.
const POINT_RADIUS: f64 = 0.5;
/// As many points as Stan tries for a start.
const MAX_POINTS: usize = 100;

/// Times one posterior.
#[derive(Serialize, Deserialize)]
pub struct Job {
    files: Files,
    /// stanli's library, or none to time drawmill.
    stanli: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Cost {
    /// Seconds from the two files to a model, in a new process.
    preparation: f64,
    /// Seconds for a gradient.
    seconds: f64,
    gradient: Vec<f64>,
}

impl Job {
    pub fn work(self, channel: &mut Channel) -> Result<()> {
        set_alarm(LIMIT_SECONDS);
        let stanli = self.stanli.as_deref().map(Stanli::load).transpose()?;
        let began = processor_seconds();
        let cost = if let Some(stanli) = stanli {
            let program = fs::read_to_string(&self.files.program)?;
            let mut model = stanli.model(&program, &fs::read_to_string(&self.files.data)?)?;
            measure(began, model.dimension(), |x, slopes| {
                model.gradient(x, slopes)
            })
        } else {
            let mut density = load_model(&self.files)?.1.model().density();
            measure(began, density.dimension(), |x, slopes| {
                (density.log_density_and_gradient(x, slopes)).unwrap_or(f64::NAN)
            })
        };
        channel.send(&cost?)
    }
}

fn measure(
    began: f64,
    dimension: usize,
    mut evaluate: impl FnMut(&[f64], &mut [f64]) -> f64,
) -> Result<Cost> {
    let preparation = processor_seconds() - began;
    let mut gradient = vec![0.0; dimension];
    let position = (0..MAX_POINTS as u64)
        .map(|seed| point(dimension, seed))
        .find(|x| evaluate(x, &mut gradient).is_finite() && gradient.iter().all(|g| g.is_finite()))
        .context("no point has a finite gradient")?;
    let call = || _ = black_box(evaluate(black_box(&position), &mut gradient));
    let seconds = seconds_per_call(&mut [Box::new(call)], ROUNDS)[0];
    Ok(Cost {
        preparation,
        seconds,
        gradient,
    })
}

/// A random point near the origin.
pub fn point(dimension: usize, seed: u64) -> Vec<f64> {
    let mut generator = StdRng::seed_from_u64(seed);
    let coordinate = |_| generator.random_range(-POINT_RADIUS..POINT_RADIUS);
    (0..dimension).map(coordinate).collect()
}

/// The distance between two gradients, relative to the length of the second.
pub fn relative_difference(ours: &[f64], theirs: &[f64]) -> f64 {
    if ours.len() != theirs.len() {
        return f64::INFINITY;
    }
    let differences = ours.iter().zip(theirs).map(|(ours, theirs)| ours - theirs);
    differences.fold(0.0, f64::hypot) / theirs.iter().copied().fold(0.0, f64::hypot)
}

/// Prints a row for each posterior as soon as it is timed.
pub fn run(selection: &Selection, stanli: &Path) -> Result<()> {
    let posteriors = selection.posteriors()?;
    let folder = tempfile::tempdir()?;
    let width = posteriors
        .iter()
        .map(|posterior| posterior.name.len())
        .max();
    let table = Table::new(
        width.unwrap_or(0),
        &[
            "Posterior",
            "Dimension",
            "Preparation",
            "stanli's",
            "Gradient",
            "stanli's",
            "Times as fast",
            "Difference",
        ],
    );
    println!("{}", table.head());
    let mut ratios = Vec::new();
    for posterior in posteriors {
        let files = posterior.files(folder.path())?;
        let [ours, theirs] = [None, Some(stanli.into())].map(|stanli| {
            let files = files.clone();
            Worker::start(&process::Job::Cost(Job { files, stanli }), 1)?
                .talk(Channel::receive::<Cost>)
        });
        if let (Ok(ours), Ok(theirs)) = (&ours, &theirs) {
            ratios.push(theirs.seconds / ours.seconds);
        }
        println!("{}", table.row(&cells(posterior.name, &ours, &theirs)));
    }
    println!(
        "\nOur gradient is {} times as fast as stanli's, in geometric mean over {} posteriors.",
        figure(geometric_mean(&ratios)),
        ratios.len()
    );
    Ok(())
}

fn cells(name: String, ours: &Result<Cost>, theirs: &Result<Cost>) -> [String; 8] {
    let time = |cost: &Result<Cost>, part: fn(&Cost) -> f64| {
        duration(cost.as_ref().map_or(f64::NAN, part))
    };
    let (ratio, remark) = match (ours, theirs) {
        (Ok(ours), Ok(theirs)) => (
            theirs.seconds / ours.seconds,
            format!(
                "{:.0e}",
                relative_difference(&ours.gradient, &theirs.gradient)
            ),
        ),
        (Err(error), _) => (f64::NAN, format!("drawmill failed: {}", headline(error))),
        (_, Err(error)) => (f64::NAN, format!("stanli failed: {}", headline(error))),
    };
    let either = ours.as_ref().or(theirs.as_ref());
    [
        name,
        either.map_or(String::new(), |cost| cost.gradient.len().to_string()),
        time(ours, |cost| cost.preparation),
        time(theirs, |cost| cost.preparation),
        time(ours, |cost| cost.seconds),
        time(theirs, |cost| cost.seconds),
        figure(ratio),
        remark,
    ]
}

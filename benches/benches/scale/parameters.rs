//! A hierarchy with 100,000 parameters, saved to a folder: the time per gradient, and the memory at
//! two numbers of draws.

use std::error::Error;
use std::time::Instant;

use drawmill::Data;
use drawmill::stan::{self, Program};
use drawmill_benches::{Table, bytes, duration, figure};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::with_peak;

const GROUPS: [usize; 2] = [10_000, 100_000];
const DRAWS: [usize; 2] = [125, 500];
const ROWS_PER_GROUP: usize = 4;
const PROGRAM: &str = include_str!("../../models/many_groups.stan");

const HEAD: [&str; 9] = [
    "Parameters",
    "Draws",
    "Preparing",
    "Warm-up",
    "Sampling",
    "Diagnosing",
    "Gradients",
    "Per gradient",
    "Peak memory",
];

pub fn run() -> Result<(), Box<dyn Error>> {
    let mut table = Vec::new();
    for groups in GROUPS {
        for draws in DRAWS {
            let (row, peak) = with_peak(|| measure(groups, draws));
            let mut row = row?;
            row[HEAD.len() - 1] = bytes(peak);
            table.push(row);
        }
    }
    println!("## parameters\n\n{}\n", Table::whole(&HEAD, table));
    Ok(())
}

/// Four chains on all cores. The time per gradient is that of warm-up and sampling, writing included.
fn measure(groups: usize, draws: usize) -> Result<[String; HEAD.len()], Box<dyn Error>> {
    let (folder, began) = (tempfile::tempdir()?, Instant::now());
    let stan = simulate(groups)?;
    let loading = began.elapsed().as_secs_f64();
    let fit = (drawmill::sample_stan(&stan).seed(1).draws(draws))
        .csv_variables(["mu", "tau", "sigma"])
        .save_to(folder.path())
        .run()?;
    let (seconds, gradients) = (fit.seconds(), fit.gradients() as f64);
    Ok([
        figure(stan.model().dimension() as f64),
        figure(draws as f64),
        duration(loading + seconds.prepare),
        duration(seconds.warmup),
        duration(seconds.sampling),
        duration(seconds.finish),
        figure(gradients),
        duration((seconds.warmup + seconds.sampling) / gradients),
        String::new(),
    ])
}

fn simulate(groups: usize) -> Result<stan::Posterior, stan::Error> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut normal = || random.sample::<f64, _>(StandardNormal);
    let effects: Vec<f64> = (0..groups).map(|_| 1.0 + 0.7 * normal()).collect();
    let rows = || (0..groups * ROWS_PER_GROUP).map(|row| row % groups);
    let mut data = Data::new();
    data.insert("J", groups as f64)
        .insert("N", rows().len() as f64)
        .insert(
            "group",
            rows().map(|group| (group + 1) as f64).collect::<Vec<_>>(),
        )
        .insert(
            "y",
            rows()
                .map(|group| effects[group] + normal())
                .collect::<Vec<_>>(),
        );
    Program::from_text("many_groups.stan", PROGRAM)?.posterior(&data, 0)
}

//! Ten thousand small regressions through one Stan program.

use std::error::Error;
use std::time::Instant;

use drawmill::Data;
use drawmill::stan::Program;
use drawmill_benches::{Table, bytes, duration, figure};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::with_peak;

const SIZES: [usize; 2] = [1000, 10_000];
const ROWS: usize = 30;

const PROGRAM: &str = "
data { int N; vector[N] x; vector[N] y; }
parameters { real alpha; real beta; real<lower=0> sigma; }
model {
  [alpha, beta] ~ normal(0, 5);
  sigma ~ exponential(1);
  y ~ normal(alpha + beta * x, sigma);
}";

pub fn run() -> Result<(), Box<dyn Error>> {
    let program = Program::from_text("line.stan", PROGRAM)?;
    let head = [
        "Data sets",
        "Passed",
        "Time",
        "Per fit",
        "Per gradient",
        "Peak memory",
    ];
    let mut table = Vec::new();
    for count in SIZES {
        let mut generator = Xoshiro256PlusPlus::seed_from_u64(1);
        let data_sets = (0..count).map(move |_| simulate(&mut generator));
        let batch = drawmill::sample_each(data_sets, |data| program.model(&data)).seed(1);
        let began = Instant::now();
        let (results, peak) = with_peak(|| batch.run(|fit| Ok((fit.passed(), fit.gradients()))));
        let seconds = began.elapsed().as_secs_f64();
        let results: Vec<(bool, u64)> = results.into_iter().collect::<Result<_, _>>()?;
        let gradients: u64 = results.iter().map(|(_, gradients)| gradients).sum();
        table.push([
            figure(count as f64),
            results
                .iter()
                .filter(|(passed, _)| *passed)
                .count()
                .to_string(),
            duration(seconds),
            duration(seconds / count as f64),
            duration(seconds / gradients as f64),
            bytes(peak),
        ]);
    }
    println!("## batch\n\n{}\n", Table::whole(&head, table));
    Ok(())
}

fn simulate(generator: &mut Xoshiro256PlusPlus) -> Data {
    let mut normal = || generator.sample::<f64, _>(StandardNormal);
    let (intercept, slope) = (normal(), normal());
    let x: Vec<f64> = (0..ROWS).map(|_| normal()).collect();
    let y: Vec<f64> = x.iter().map(|x| intercept + slope * x + normal()).collect();
    let mut data = Data::new();
    data.insert("x", x).insert("y", y);
    data
}

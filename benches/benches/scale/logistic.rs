//! A logistic regression with 20 predictors, and the time that its gradient takes.

use std::error::Error;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use drawmill::model::ModelError;
use drawmill::prelude::*;
use drawmill_benches::median;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::ThreadPoolBuilder;

pub const COLUMNS: usize = 20;

/// Gradients in a timing.
const REPEATS: usize = 51;

pub struct Logistic {
    /// Column after column.
    predictors: Vec<f64>,
    outcomes: Vec<u8>,
}

impl Logistic {
    pub fn simulate(rows: usize) -> Self {
        let mut generator = Xoshiro256PlusPlus::seed_from_u64(1);
        let normals = (0..rows * COLUMNS).map(|_| generator.sample(StandardNormal));
        let predictors: Vec<f64> = normals.collect();
        let outcome = |row: usize| {
            let effect =
                |column: usize| predictors[column * rows + row] * 0.3 * (column as f64).cos();
            let linear: f64 = (0..COLUMNS).map(effect).sum();
            generator.random_bool(1.0 / (1.0 + (-linear).exp())).into()
        };
        let outcomes = (0..rows).map(outcome).collect();
        Self {
            predictors,
            outcomes,
        }
    }

    /// The model from the builder, which copies the data.
    pub fn built(&self) -> Result<Model, ModelError> {
        let x = Matrix::new(self.outcomes.len(), COLUMNS, &self.predictors);
        Model::build(|m| {
            let alpha = m.param("alpha", Normal::new(0, 2.5));
            let beta = m.vector("beta", COLUMNS, Normal::new(0, 2.5));
            m.observe("y", BernoulliLogit::new(alpha + &x * &beta), &self.outcomes);
        })
    }

    pub fn write_json(&self, path: &Path) -> Result<(), Box<dyn Error>> {
        let (mut file, rows) = (BufWriter::new(File::create(path)?), self.outcomes.len());
        write!(
            file,
            r#"{{"N": {rows}, "K": {COLUMNS}, "y": {:?}, "x": "#,
            self.outcomes
        )?;
        for row in 0..rows {
            write!(
                file,
                "{}[{}]",
                if row == 0 { '[' } else { ',' },
                self.row(row)
            )?;
        }
        writeln!(file, "]}}")?;
        Ok(file.flush()?)
    }

    pub fn write_csv(&self, path: &Path) -> Result<(), Box<dyn Error>> {
        let mut file = BufWriter::new(File::create(path)?);
        let names: String = (1..=COLUMNS).map(|column| format!(",x.{column}")).collect();
        writeln!(file, "y{names}")?;
        for (row, outcome) in self.outcomes.iter().enumerate() {
            writeln!(file, "{outcome},{}", self.row(row))?;
        }
        Ok(file.flush()?)
    }

    fn row(&self, row: usize) -> String {
        let entries = self.predictors[row..].iter().step_by(self.outcomes.len());
        entries.map(f64::to_string).collect::<Vec<_>>().join(",")
    }
}

/// The median seconds of one chain's gradient on `threads` threads, and that gradient.
pub fn time_gradient(model: &Model, threads: usize) -> Result<(f64, Vec<f64>), Box<dyn Error>> {
    let position = vec![0.1; model.dimension()];
    let (mut density, mut gradient) = (model.density(), position.clone());
    let time = |_| {
        let began = Instant::now();
        density.log_density_and_gradient(&position, &mut gradient);
        began.elapsed().as_secs_f64()
    };
    let pool = ThreadPoolBuilder::new().num_threads(threads).build()?;
    Ok((
        pool.install(|| median((0..REPEATS).map(time).collect())),
        gradient,
    ))
}

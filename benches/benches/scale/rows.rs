//! A million rows: the time to prepare, the gradient on one thread and on two, and the memory.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use drawmill::stan::Program;
use drawmill::{Data, Model};
use drawmill_benches::{Table, bytes, duration, figure};

use crate::logistic::{COLUMNS, Logistic, time_gradient};
use crate::with_peak;

const SIZES: [usize; 2] = [100_000, 1_000_000];
const LOOP: &str = include_str!("../../models/logistic_loop.stan");
const GLM: &str = include_str!("../../models/logistic_glm.stan");

const HEAD: [&str; 8] = [
    "Stated as",
    "Rows",
    "Preparing",
    "Gradient",
    "On 2 threads",
    "Gain",
    "Peak memory",
    "Over the data",
];

pub fn run() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let [json, csv] = ["data.json", "data.csv"].map(|name| folder.path().join(name));
    let mut table = Vec::new();
    for rows in SIZES {
        let data = Logistic::simulate(rows);
        data.write_json(&json)?;
        data.write_csv(&csv)?;
        drop(data);
        table.push(measure("builder", rows, || {
            let data = Logistic::simulate(rows);
            let began = Instant::now();
            Ok((data.built()?, began, data))
        })?);
        table.push(measure("loop, JSON", rows, || load(LOOP, &json))?);
        table.push(measure("GLM call, CSV", rows, || load(GLM, &csv))?);
    }
    println!("## rows\n\n{}\n", Table::whole(&HEAD, table));
    Ok(())
}

/// A model, when the work on it began, and the data that its caller would still hold.
type Prepared<D> = Result<(Model, Instant, D), Box<dyn Error>>;

fn load(program: &str, data: &Path) -> Prepared<drawmill::stan::Posterior> {
    let began = Instant::now();
    let stan =
        Program::from_text("logistic.stan", program)?.posterior(&Data::from_file(data)?, 0)?;
    Ok((stan.model().clone(), began, stan))
}

/// The memory is that of reading, preparing and a short run of four chains.
fn measure<D>(
    name: &str,
    rows: usize,
    prepare: impl FnOnce() -> Prepared<D>,
) -> Result<[String; 8], Box<dyn Error>> {
    let (prepared, peak) = with_peak(|| {
        let (model, began, _data) = prepare()?;
        let preparing = began.elapsed().as_secs_f64();
        drawmill::sample(&model)
            .seed(1)
            .warmup(0)
            .draws(4)
            .max_depth(2)
            .run()?;
        Ok::<_, Box<dyn Error>>((model, preparing))
    });
    let (model, preparing) = prepared?;
    let ((one, gradient), (two, again)) = (time_gradient(&model, 1)?, time_gradient(&model, 2)?);
    if gradient != again {
        return Err("two threads gave another gradient than one".into());
    }
    Ok([
        name.into(),
        figure(rows as f64),
        duration(preparing),
        duration(one),
        duration(two),
        format!("{:.2}x", one / two),
        bytes(peak),
        format!("{:.2}x", peak / (rows * COLUMNS * size_of::<f64>()) as f64),
    ])
}

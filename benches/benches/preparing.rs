//! The time and the memory from a Stan program and its data to a first gradient.
//!
//! This is a target of its own because counting allocations would slow the other benchmarks.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use drawmill::stan::Program;
use drawmill::{Data, LogDensity};
use drawmill_benches::{Family, Regression, Spelling, Table, bytes, duration, is_selected, median};
use peak_alloc::PeakAlloc;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const SIZES: [usize; 2] = [100_000, 1_000_000];
const REPEATS: usize = 3;

fn main() -> Result<(), Box<dyn Error>> {
    if !is_selected("preparing") {
        return Ok(());
    }
    let head = ["Regression", "Rows", "Stated as", "Time", "Peak memory"];
    let mut rows = Vec::new();
    for family in Family::ALL {
        for size in SIZES {
            let regression = Regression::simulate(family, size);
            let data = regression.data();
            for spelling in [Spelling::Loop, Spelling::Vector] {
                let held = HEAP.current_usage();
                HEAP.reset_peak_usage();
                let times = (0..REPEATS).map(|_| prepare(regression.program(spelling), &data));
                let time = median(times.collect::<Result<_, _>>()?);
                rows.push([
                    family.name().into(),
                    size.to_string(),
                    spelling.name().into(),
                    duration(time),
                    bytes((HEAP.peak_usage() - held) as f64),
                ]);
            }
        }
    }
    println!("## preparing\n\n{}\n", Table::whole(&head, rows));
    Ok(())
}

/// The seconds that it takes.
fn prepare(program: &str, data: &Data) -> Result<f64, Box<dyn Error>> {
    let began = Instant::now();
    let model = Program::from_text("regression.stan", program)?.model(data)?;
    let position = vec![0.1; model.dimension()];
    let mut density = model.density();
    black_box(density.log_density_and_gradient(&position, &mut position.clone()));
    Ok(began.elapsed().as_secs_f64())
}

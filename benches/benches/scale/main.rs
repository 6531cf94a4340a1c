//! Large jobs, each at its size and at a tenth of it.

mod batch;
mod logistic;
mod parameters;
mod reduction;
mod rows;

use std::error::Error;

use drawmill::Cluster;
use drawmill_benches::is_selected;
use peak_alloc::PeakAlloc;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

type Benchmark = fn() -> Result<(), Box<dyn Error>>;

fn main() -> Result<(), Box<dyn Error>> {
    match Cluster::join()? {
        None => return Ok(()),
        Some(cluster) if cluster.ranks() > 1 => return reduction::run(cluster),
        Some(_) => {}
    }
    let benchmarks: &[(&str, Benchmark)] = &[
        ("rows", rows::run),
        ("batch", batch::run),
        ("parameters", parameters::run),
    ];
    let mut selected = benchmarks.iter().filter(|(name, _)| is_selected(name));
    selected.try_for_each(|(_, run)| run())
}

/// The result of `work`, and the most heap that it took at once, in bytes.
fn with_peak<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let held = HEAP.current_usage();
    HEAP.reset_peak_usage();
    (work(), (HEAP.peak_usage() - held) as f64)
}

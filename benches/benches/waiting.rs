//! What a user waits for before and after sampling, each at a size and at a tenth of it. The
//! throughput should be the same at both.

use std::cell::LazyCell;
use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{
    BatchSize, BenchmarkGroup, BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group,
    criterion_main,
};
use drawmill::model::Generator;
use drawmill::prelude::*;
use drawmill::stan::Program;
use drawmill::{Data, Fit, SavedFit};
use drawmill_benches::{Family, Regression, Spelling};
use rand::SeedableRng;

const CSV_ROWS: usize = 1_000_000;
const GENERATED_ROWS: usize = 10_000;
/// Each has 4 chains of this many draws.
const DIAGNOSED_VARIABLES: usize = 10_000;
const SAVED_VARIABLES: usize = 1000;
const DRAWS: usize = 1000;

/// Runs `bench` on `size` units and on a tenth of them.
fn at_two_sizes(
    criterion: &mut Criterion,
    name: &str,
    size: usize,
    bench: impl Fn(&mut BenchmarkGroup<WallTime>, usize),
) {
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat);
    for size in [size / 10, size] {
        group.throughput(Throughput::Elements(size as u64));
        bench(&mut group, size);
    }
}

fn read_csv(criterion: &mut Criterion) {
    at_two_sizes(criterion, "csv", CSV_ROWS, |group, rows| {
        // Inputs are made on first use, so that a filter skips them too.
        let file = LazyCell::new(|| {
            let file = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
            std::fs::write(&file, Regression::simulate(Family::Logistic, rows).csv()).unwrap();
            file
        });
        group.bench_function(BenchmarkId::new("read rows", rows), |bencher| {
            let (path, names) = (file.path(), ["y", "x1", "x2", "x3", "x4", "x5", "x6", "x7"]);
            bencher.iter(|| Data::from_file(path).unwrap().columns(names).unwrap());
        });
    });
}

/// One draw of a pointwise log likelihood and of replicated data.
fn generate(criterion: &mut Criterion) {
    at_two_sizes(
        criterion,
        "generated quantities",
        GENERATED_ROWS,
        |group, rows| {
            let model = LazyCell::new(|| {
                let regression = Regression::simulate(Family::Linear, rows);
                let block = include_str!("../models/linear_generated.stan");
                let text = [regression.program(Spelling::Vector), block].concat();
                let program = Program::from_text("regression.stan", &text).unwrap();
                program.model(&regression.data()).unwrap()
            });
            group.bench_function(BenchmarkId::new("one draw of rows", rows), |bencher| {
                let (mut constrainer, mut generator) =
                    (model.constrainer(), Generator::seed_from_u64(1));
                let position = vec![0.1; model.dimension()];
                let mut draw = vec![0.0; model.layouts().map(|layout| layout.len()).sum()];
                bencher.iter(|| {
                    constrainer
                        .draw(&position, &mut generator, &mut draw)
                        .unwrap()
                });
            });
        },
    );
}

fn fit_of_normals(variables: usize) -> Fit {
    let model = Model::build(|m| _ = m.vector("z", variables, Normal::new(0, 1))).unwrap();
    drawmill::sample(&model).seed(1).draws(DRAWS).run().unwrap()
}

fn diagnose(criterion: &mut Criterion) {
    at_two_sizes(
        criterion,
        "diagnostics",
        DIAGNOSED_VARIABLES,
        |group, variables| {
            let fit = LazyCell::new(|| fit_of_normals(variables));
            group.bench_function(
                BenchmarkId::new("summarise variables", variables),
                |bencher| {
                    let fit = &*fit;
                    bencher.iter(|| fit.summarize(0.95).unwrap());
                },
            );
        },
    );
}

fn write_and_read_draws(criterion: &mut Criterion) {
    at_two_sizes(
        criterion,
        "run folder",
        SAVED_VARIABLES,
        |group, variables| {
            let fit = LazyCell::new(|| fit_of_normals(variables));
            let folder = || tempfile::tempdir().unwrap();
            group.bench_function(BenchmarkId::new("write variables", variables), |bencher| {
                let fit = &*fit;
                let save = |folder: &mut tempfile::TempDir| fit.save(folder.path()).unwrap();
                bencher.iter_batched_ref(folder, save, BatchSize::PerIteration);
            });
            let saved = LazyCell::new(|| {
                let folder = folder();
                fit.save(folder.path()).unwrap();
                folder
            });
            group.bench_function(BenchmarkId::new("read variables", variables), |bencher| {
                let path = saved.path();
                bencher.iter(|| SavedFit::open(path).unwrap());
            });
        },
    );
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(2))
        .nresamples(10_000);
    targets = read_csv, generate, diagnose, write_and_read_draws
}
criterion_main!(benches);

//! One gradient of each regression, stated in four ways. The ways should cost about the same.

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use drawmill::LogDensity;
use drawmill_benches::{Family, Regression};

const ROWS: usize = 3000;

fn four_ways(criterion: &mut Criterion) {
    for family in Family::ALL {
        let regression = Regression::simulate(family, ROWS);
        let mut group = criterion.benchmark_group(format!("gradient/{}", family.name()));
        group.throughput(Throughput::Elements(1));
        for (way, model) in regression.four_ways().expect("the models are valid") {
            let mut density = model.density();
            let position = vec![0.1; model.dimension()];
            let mut gradient = position.clone();
            group.bench_function(way, |bencher| {
                bencher
                    .iter(|| density.log_density_and_gradient(black_box(&position), &mut gradient));
            });
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(800))
        .nresamples(10_000);
    targets = four_ways
}
criterion_main!(benches);

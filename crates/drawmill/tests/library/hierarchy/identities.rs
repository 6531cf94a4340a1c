//! What holds of any change of variables, however well it fits.

use drawmill::model::{Hierarchy, HierarchyMap, MappedDensity};
use drawmill::prelude::*;
use drawmill::samplers::{standard_normal, streams};
use nalgebra::DMatrix;

pub fn map_of(model: &Model) -> Option<HierarchyMap> {
    let fit = drawmill::sample(model).seed(1).warmup(1).draws(1).run();
    fit.unwrap().hierarchy_map().cloned()
}

pub fn mapped(model: &Model) -> MappedDensity {
    let map = map_of(model).expect("a map");
    Hierarchy::of(model).unwrap().density(&map).unwrap()
}

pub fn points(model: &Model) -> Vec<Vec<f64>> {
    let point = |mut rng| {
        let coordinate = |_| 0.5 * standard_normal(&mut rng);
        (0..model.dimension()).map(coordinate).collect()
    };
    streams(7).take(5).map(point).collect()
}

pub fn restored(density: &mut MappedDensity, point: &[f64]) -> (Vec<f64>, f64) {
    let mut position = point.to_vec();
    let log_jacobian = density.restore(&mut position);
    (position, log_jacobian)
}

/// The slopes of the model's coordinates in the mapped ones, from differences.
pub fn jacobian(density: &mut MappedDensity, point: &[f64]) -> DMatrix<f64> {
    const STEP: f64 = 1e-5;
    DMatrix::from_fn(point.len(), point.len(), |row, column| {
        let [above, below] = [STEP, -STEP].map(|step| {
            let mut moved = point.to_vec();
            moved[column] += step;
            restored(density, &moved).0[row]
        });
        (above - below) / (2.0 * STEP)
    })
}

pub fn assert_jacobian_is_the_determinant(name: &str, model: &Model, density: &mut MappedDensity) {
    for point in points(model) {
        // Eigenvectors may make a reflection, and so may a negative factor.
        let volume = jacobian(density, &point).determinant().abs();
        let error = volume.ln() - restored(density, &point).1;
        assert!(error.abs() < 1e-6, "{name}: {error}");
    }
}

pub fn assert_density_has_the_jacobian(name: &str, model: &Model, density: &mut MappedDensity) {
    for point in points(model) {
        let (position, log_jacobian) = restored(density, &point);
        let expected = model.density().log_density(&position) + log_jacobian;
        let error = density.log_density(&point) / expected - 1.0;
        assert!(error.abs() < 1e-12, "{name}: {error}");
        drawmill::check_gradient(density, &point).expect(name);
    }
}

pub fn assert_inverse_undoes_the_map(name: &str, model: &Model, density: &mut MappedDensity) {
    for point in points(model) {
        let position = restored(density, &point).0;
        let near = |(left, right): (&f64, &f64)| (left - right).abs() < 1e-10;
        for back in [density.map(&position), density.map_all(&position)] {
            assert!(back.expect(name).iter().zip(&point).all(near), "{name}");
        }
    }
    assert_eq!(density.map(&[0.0]), None);
}

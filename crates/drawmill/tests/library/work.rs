//! The work that default fits take, which guards their speed with no stopwatch.

use drawmill::prelude::*;
use drawmill::sample;

use crate::hierarchy::models::{self, build};

/// Predictors whose scales are twelve orders of magnitude apart, and an outcome near a billion.
fn raw_units() -> (Model, [Expr; 3]) {
    let wave = |rate: f64| -> Expr {
        (0..200)
            .map(|row| rate * f64::from(row))
            .collect::<Expr>()
            .sin()
    };
    let (rooms, area) = (4.0 + wave(0.7), 3e12 + 1e12 * wave(1.9));
    let price = 1e8 * &rooms + 1e-4 * &area + 2e7 * wave(4.3);
    let model = build(|m| {
        let (a, b) = (
            m.param("a", Constraint::Real),
            m.param("b", Constraint::Real),
        );
        let sigma = m.param("log_sigma", Constraint::Real).exp();
        m.observe("price", Normal::new(a * &rooms + b * &area, sigma), &price);
    });
    (model, [rooms, area, price])
}

#[test]
fn a_regression_in_raw_units_is_right_by_default() {
    let (model, [rooms, area, price]) = raw_units();
    // Under flat priors the posterior means are the least-squares estimates.
    let determinant = rooms.dot(&rooms) * area.dot(&area) - rooms.dot(&area).square();
    let estimate = |own: &Expr, other: &Expr| {
        let product = own.dot(&price) * other.dot(other) - other.dot(&price) * own.dot(other);
        (product / &determinant).value().unwrap()
    };
    let truths = [
        ("a", estimate(&rooms, &area)),
        ("b", estimate(&area, &rooms)),
    ];
    models::assert_right_by_default(&model, |fit| {
        let mean = |name| fit.draws(name).unwrap().mean();
        (truths.iter()).all(|&(name, truth)| models::agrees(mean(name), truth))
    });
}

/// Any change to a kernel, to warm-up or to a pass moves these counts. If none has grown much, run
/// the test with `DRAWMILL_RECORD=1` to keep the new ones.
#[test]
fn the_gradients_of_a_fit_and_the_operations_of_a_gradient_are_as_recorded() {
    let models = [("raw units", raw_units().0), ("spline", models::spline())];
    let line = |(name, model): (&str, Model)| {
        let fit = sample(&model).seed(1).run().unwrap();
        let (gradients, operations) = (fit.gradients(), model.gradient_cost());
        format!("{name}: {gradients} gradients of {operations} operations\n")
    };
    let found: String = models
        .into_iter()
        .chain(models::mappable())
        .map(line)
        .collect();
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/library/work.txt");
    if std::env::var_os("DRAWMILL_RECORD").is_some() {
        std::fs::write(path, &found).unwrap();
    }
    assert_eq!(found, std::fs::read_to_string(path).unwrap());
}

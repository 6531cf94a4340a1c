//! Whole programs, from text to log density and draws.

mod checks;
mod conditions;
mod data;
mod densities;
mod failures;
mod generated;
mod language;
mod loops;
mod random_programs;
mod roles;
mod traces;

use std::cell::Cell;

use drawmill_formats::Data;
use drawmill_model::{Generator, LogDensity, Model};
use rand::SeedableRng;

use crate::{Error, Program};

/// Made-up data for the statements under test: `N` rows in `J` groups.
const ROWS: &str = "
    int N = 40; int J = 5;
    vector[N] x; matrix[N, 3] X; array[N] int g; array[N] int y;
    for (n in 1:N) {
      x[n] = sin(n); g[n] = (n * n + n %/% 3) % J + 1; y[n] = (7 * n) % 4;
      for (k in 1:3) X[n, k] = cos(n * k);
    }";
const PARAMETERS: &str = "real a; real b; vector[3] beta; vector[5] u;";
const POINTS: [[f64; 10]; 3] = [
    [
        0.31, -0.72, 0.53, -1.14, 0.95, 0.26, -0.47, 1.38, -0.89, 0.61,
    ],
    [
        -0.63, 0.44, -0.25, 0.86, 0.17, -1.28, 0.79, 0.11, 0.52, -0.33,
    ],
    [
        1.21, 1.57, 0.13, 0.39, -0.65, 0.91, 0.07, -0.23, -1.49, 1.05,
    ],
];

thread_local! {
    /// How many statements this thread has interpreted.
    pub static EXECUTED: Cell<usize> = const { Cell::new(0) };
}

fn program(text: &str) -> Program {
    Program::from_text("test.stan", text).unwrap_or_else(|error| panic!("{error}"))
}

fn json(text: &str) -> Data {
    let mut data = Data::new();
    data.read_bytes("test.json", text.as_bytes()).unwrap();
    data
}

fn try_model(text: &str, data: &Data, lanes: bool) -> Result<Model, Error> {
    let mut program = program(text);
    program.settings.lanes = lanes;
    program.model(data)
}

fn model(text: &str) -> Model {
    try_model(text, &Data::new(), true).unwrap_or_else(|error| panic!("{error}"))
}

/// A model whose generated quantities are not compiled.
fn interpreted(text: &str) -> Model {
    let mut program = program(text);
    program.settings.traces = false;
    program.model(&Data::new()).unwrap()
}

fn failure(text: &str) -> Error {
    try_model(text, &Data::new(), true).unwrap_err()
}

fn density(model: &Model, position: &[f64]) -> (f64, Vec<f64>) {
    let mut gradient = vec![0.0; position.len()];
    let value = model
        .density()
        .log_density_and_gradient(position, &mut gradient)
        .unwrap();
    (value, gradient)
}

fn try_draw(model: &Model, position: &[f64], seed: u64) -> Result<Vec<f64>, String> {
    let mut draw = vec![0.0; model.layouts().map(|layout| layout.len()).sum()];
    model
        .constrainer()
        .draw(position, &mut Generator::seed_from_u64(seed), &mut draw)
        .map(|()| draw)
}

/// The generated quantities of a program with no parameters.
fn generated(functions: &str, statements: &str) -> Vec<f64> {
    let model = model(&format!(
        "functions {{ {functions} }} generated quantities {{ {statements} }}"
    ));
    try_draw(&model, &[], 1).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64, what: &str) {
    let is_close =
        found == expected || (found - expected).abs() <= tolerance * expected.abs().max(1.0);
    assert!(is_close, "{found} is not {expected} in {what}");
}

/// The log density that `statements` give when the parameters are data: plain arithmetic, one iteration at a time.
fn on_numbers(functions: &str, statements: &str) -> impl Fn(&[f64]) -> f64 + use<> {
    let text = format!(
        "functions {{ {functions} }} data {{ {PARAMETERS} }} transformed data {{ {ROWS} }} model {{ {statements} }}"
    );
    let mut program = program(&text);
    program.settings.lanes = false;
    move |point| {
        let mut data = Data::new();
        data.insert("a", point[0])
            .insert("b", point[1])
            .insert("beta", point[2..5].to_vec())
            .insert("u", point[5..].to_vec());
        match program.model(&data) {
            Ok(model) => density(&model, &[]).0,
            Err(error) if error.rejects() => f64::NEG_INFINITY,
            Err(error) => panic!("{error}"),
        }
    }
}

/// Checks the graph of a model block, with lanes and without, against [`on_numbers`]. Returns the one with lanes.
#[track_caller]
fn agreed(functions: &str, statements: &str) -> Model {
    const STEP: f64 = 1e-6;
    let text = format!(
        "functions {{ {functions} }} transformed data {{ {ROWS} }} parameters {{ {PARAMETERS} }} model {{ {statements} }}"
    );
    let [unrolled, laned] = [false, true].map(|lanes| {
        try_model(&text, &Data::new(), lanes)
            .unwrap_or_else(|error| panic!("{error}\n{statements}"))
    });
    let truth = on_numbers(functions, statements);
    let mut finite = 0;
    for point in POINTS {
        let (expected, (plain, slopes), (fast, fast_slopes)) = (
            truth(&point),
            density(&unrolled, &point),
            density(&laned, &point),
        );
        if expected == f64::NEG_INFINITY {
            assert!(
                !plain.is_finite() && !fast.is_finite(),
                "a point is not rejected in {statements}"
            );
            continue;
        }
        finite += 1;
        assert_close(plain, expected, 1e-11, statements);
        assert_close(fast, expected, 1e-11, statements);
        slopes
            .iter()
            .zip(fast_slopes)
            .for_each(|(&plain, fast)| assert_close(fast, plain, 1e-10, statements));
        let direction = |index: usize| 1.0 + index as f64 / 7.0;
        let moved = |step: f64| {
            truth(&std::array::from_fn::<_, 10, _>(|index| {
                point[index] + step * direction(index)
            }))
        };
        let slope = slopes
            .iter()
            .enumerate()
            .map(|(index, slope)| slope * direction(index))
            .sum();
        assert_close(
            slope,
            (moved(STEP) - moved(-STEP)) / (2.0 * STEP),
            1e-6 * expected.abs().max(1.0),
            statements,
        );
    }
    assert!(finite > 0, "every point is rejected in {statements}");
    laned
}

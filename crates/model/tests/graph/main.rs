//! Expressions, their gradients and the compiled executor, against each other.

mod algebra;
mod cases;
mod folding;
mod linear_chains;
mod messages;
mod parts;
mod random;
mod recurrences;
mod rejection;
mod scale;
mod univariate;

use std::sync::Arc;

use drawmill_math::lanes::Instructions;
use drawmill_model::{Executor, Expr, Program, evaluate, gradient};

/// The sum of `function` at `point`, and then its gradient, from the compiled executor. On the way
/// it checks that all instruction sets give the same bits, twice, and that the plain evaluator agrees.
fn compiled(function: &dyn Fn(&Expr) -> Expr, point: &[f64]) -> Vec<f64> {
    let inputs = [Expr::variable(point.len())];
    let value = function(&inputs[0]).sum();
    let outputs = [value.clone(), gradient(&value, &inputs).remove(0)];
    let program = Arc::new(Program::compile(&inputs, &outputs).unwrap());
    let result = Executor::new(program.clone()).run(point).to_vec();

    let bits = |values: &[f64]| {
        values
            .iter()
            .map(|value| value.to_bits())
            .collect::<Vec<_>>()
    };
    for instructions in Instructions::available() {
        let mut executor = Executor::on(program.clone(), instructions);
        executor.run(&vec![f64::NAN; point.len()]);
        assert_eq!(
            bits(executor.run(point)),
            bits(&result),
            "on {}",
            instructions.name()
        );
    }
    let plain = evaluate(&outputs, &[(&inputs[0], point)]).unwrap().concat();
    assert_close(&result, &plain, 1e-11);
    result
}

/// Also checks the value against constant folding, and the gradient against its differences.
fn check(function: &dyn Fn(&Expr) -> Expr, point: &[f64]) {
    let result = compiled(function, point);
    let folded = |point: &[f64]| function(&point.into()).sum().value().unwrap();
    assert_close(&result[..1], &[folded(point)], 1e-10);
    for coordinate in (0..point.len()).step_by(point.len().div_ceil(12)) {
        let at = |step: f64| {
            let mut moved = point.to_vec();
            moved[coordinate] += step;
            folded(&moved)
        };
        let slope = (8.0 * (at(1e-4) - at(-1e-4)) - (at(2e-4) - at(-2e-4))) / 12e-4;
        let tolerance = 1e-7 * (1.0 + slope.abs()) + 1e-10 * result[0].abs();
        let got = result[coordinate + 1];
        assert!(
            (got - slope).abs() <= tolerance,
            "slope {coordinate}: {got}, not {slope}"
        );
    }
}

fn assert_close(got: &[f64], want: &[f64], tolerance: f64) {
    assert_eq!(got.len(), want.len());
    let scale = want
        .iter()
        .fold(1.0, |scale: f64, value| scale.max(value.abs()));
    for (index, (got, want)) in got.iter().zip(want).enumerate() {
        assert!(
            (got - want).abs() <= tolerance * scale,
            "entry {index}: {got}, not {want}"
        );
    }
}

/// Irregular numbers between 0.1 and 0.9.
fn spread(len: usize) -> Vec<f64> {
    (1..=len)
        .map(|index| 0.1 + 0.8 * (index as f64 * 0.618_033_988_75).fract())
        .collect()
}

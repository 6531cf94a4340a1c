//! Large graphs need neither a deep stack nor quadratic work.

use drawmill_model::{Expr, Program, gradient};

use crate::compiled;

#[test]
fn a_long_recurrence_builds_runs_and_drops() {
    let function = |x: &Expr| (0..100_000).fold(x.at(0), |state, _| 0.5 * state + x.at(1));
    assert_eq!(compiled(&function, &[1.0, 3.0]), [6.0, 0.0, 2.0]);
}

#[test]
fn many_small_gathers_cost_in_proportion_to_their_number() {
    let cost = |len: usize| {
        let x = [Expr::variable(2 * len)];
        let value: Expr = (0..len)
            .map(|row| x[0].gather(&[row + len, row]).square().sum())
            .sum();
        Program::compile(&x, &gradient(&value, &x)).unwrap().cost()
    };
    assert!(cost(2000) <= 11 * cost(200));
}

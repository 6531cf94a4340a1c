//! Optimised expressions equal the originals, and cost what they should.

use drawmill_model::{Expr, Matrix, Program, gradient, optimize, substitute};

use crate::{assert_close, compiled, spread};

const ROWS: usize = 600;

fn groups(count: usize, salt: usize) -> Vec<usize> {
    (0..ROWS)
        .map(|row| (row * row + salt * row / 7) % count)
        .collect()
}

/// A column of distinct values.
fn column(salt: usize) -> Expr {
    spread(ROWS)
        .into_iter()
        .map(|value| (value * (salt + 2) as f64).sin())
        .collect()
}

fn levels(count: usize, salt: usize) -> Expr {
    groups(count, salt).into()
}

fn design(columns: [Expr; 3]) -> Matrix {
    Matrix::new(ROWS, 3, Expr::concat(columns))
}

fn cost(function: &dyn Fn(&Expr) -> Expr) -> usize {
    let x = [Expr::variable(12)];
    let value = function(&x[0]).sum();
    Program::compile(&x, &[gradient(&value, &x).remove(0), value])
        .unwrap()
        .cost()
}

/// A name, how many times cheaper folding must make it, and a function of twelve unknowns.
type Case = (&'static str, usize, fn(&Expr) -> Expr);

const CASES: &[Case] = &[
    ("a mean", 50, |x| ((column(0) - x.at(0)) / x.at(1)).square()),
    ("a regression term by term", 20, |x| {
        (column(0) - (x.at(0) + x.at(1).exp() * column(1) - column(2) * x.at(2))).square()
    }),
    ("a weighted regression on a matrix", 20, |x| {
        let mean = &design([column(1), column(2), levels(2, 1)]) * x.slice(1..4) + x.at(0);
        ((column(0) - mean) / (2.0 + column(3)) * x.at(4)).square()
    }),
    ("collinear and empty columns", 20, |x| {
        (column(0) - &design([column(1), 3.0 * column(1), 0.0 * column(1)]) * x.slice(0..3))
            .square()
    }),
    ("varying intercepts and slopes", 5, |x| {
        let by_group = |start: usize| x.slice(start..start + 5).gather(&groups(5, 1));
        (column(0)
            - x.at(10)
            - by_group(0)
            - x.at(11) * by_group(5) * levels(2, 3)
            - x.at(3) * column(1))
        .square()
    }),
    ("crossed groups", 4, |x| {
        (column(0) - x.slice(0..5).gather(&groups(5, 1)) - x.slice(5..9).gather(&groups(4, 2)))
            .square()
    }),
    ("a scale for each group", 4, |x| {
        let by_group = |start: usize| x.slice(start..start + 5).gather(&groups(5, 1));
        ((column(0) - by_group(0)) / by_group(5).exp()).square()
    }),
    ("repeated rows", 5, |x| {
        let mean = &design([levels(2, 1), levels(3, 2), levels(2, 5)]) * x.slice(0..3);
        ((mean + x.slice(3..6).gather(&groups(3, 1))) * (levels(2, 4) - 0.5)).ln_1p_exp()
    }),
    ("repeated rows that are also read one by one", 2, |x| {
        let rate = (x.at(0) * levels(3, 1) + x.at(1)).exp();
        rate.ln_1p().sum()
            + rate.at(7)
                * rate
                    .sum_by(&groups(4, 1), 4)
                    .gather(&groups(4, 2))
                    .dot(levels(2, 1))
                    .ln()
    }),
    ("distinct rows", 1, |x| (x.at(0) * column(0)).exp()),
    ("squares of a nonlinear mean", 1, |x| {
        (column(0) - (x.at(0) * column(1)).exp()).square()
    }),
];

#[test]
fn folding_keeps_the_value_and_the_gradient_and_cuts_the_cost() {
    for (name, gain, function) in CASES {
        println!("{name}");
        let folded = |x: &Expr| optimize(&function(x).sum());
        assert_close(
            &compiled(&folded, &spread(12)),
            &compiled(function, &spread(12)),
            1e-12,
        );
        let (before, after) = (cost(function), cost(&folded));
        assert!(after * gain <= before, "{before} became {after}");
    }
}

#[test]
fn a_folded_sum_of_squares_keeps_its_digits_far_from_the_origin() {
    let noise: Expr = (0..ROWS)
        .map(|row| [1.0, -1.0, -1.0, 1.0][row % 4])
        .collect();
    let year: Expr = (0..ROWS).map(|row| 1e6 + row as f64).collect();
    let y = 1e9 + 3.0 * &year + noise;
    let folded = |x: &Expr| optimize(&(&y - x.at(0) - x.at(1) * &year).square().sum());
    let program = [Expr::variable(2)];
    let value =
        drawmill_model::evaluate(&[folded(&program[0])], &[(&program[0], &[1e9, 3.0])]).unwrap();
    assert_close(&value[0], &[ROWS as f64], 1e-7);
}

#[test]
fn substituting_numbers_folds_every_kind_of_node() {
    for (_, _, function) in CASES {
        let x = Expr::variable(12);
        let value = substitute(&[function(&x).sum()], &[(x, spread(12).into())]);
        assert_close(
            value[0].values().unwrap(),
            &compiled(function, &spread(12))[..1],
            1e-12,
        );
    }
}

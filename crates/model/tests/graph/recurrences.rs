//! Batching the scalar operations of unrolled loops changes nothing but rounding.

use std::sync::Arc;

use drawmill_model::{Domain, Executor, Expr, Matrix, Program, value_and_gradient};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{assert_close, compiled, spread};

const STEPS: usize = 60;

fn batched(function: &dyn Fn(&Expr) -> Expr, point: &[f64]) -> Vec<f64> {
    let x = [Expr::variable(point.len())];
    let program = Program::compile(&x, &value_and_gradient(&function(&x[0]), &x)).unwrap();
    Executor::new(Arc::new(program)).run(point).to_vec()
}

/// A loop whose body is drawn at random, with some values carried from turn to turn.
fn random_loop(x: &Expr, seed: u64) -> Expr {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let body: Vec<[usize; 3]> = (0..8)
        .map(|line| [7, 6 + line, 6 + line].map(|bound| rng.random_range(0..bound)))
        .collect();
    let (mut carried, mut total, mut kept) = ([x.at(0), x.at(1)], Expr::default(), Vec::new());
    for (turn, datum) in spread(STEPS).into_iter().enumerate() {
        let mut values = [
            &carried[..],
            &[x.at(2), x.at(3).exp(), x.at(turn), datum.into()],
        ]
        .concat();
        for &[operation, a, b] in &body {
            let (a, b) = (&values[a], &values[b]);
            values.push(match operation {
                0 => 0.5 * (a + b),
                1 => 0.5 * a - 0.4 * b,
                2 => (a * b).inv_logit(),
                3 => a.ln_add_exp(b) / 2.0,
                4 => {
                    (1.0 + a.square())
                        .require(Domain::between(0.5, 1e9), "a")
                        .ln()
                        - 0.1 * b
                }
                5 => Expr::concat([a.clone(), b.clone()]).inv_logit().sum(),
                _ => a.lt(b).select(a, -b),
            });
        }
        carried = [values[13].inv_logit(), values[10].inv_logit()];
        total = total + &values[12] - &values[7];
        kept.push(values[11].clone());
    }
    total + Expr::concat(kept).square().sum() + &carried[0]
}

#[test]
fn random_loops_keep_their_value_and_gradient() {
    for seed in 0..150 {
        println!("seed {seed}");
        let function = |x: &Expr| random_loop(x, seed);
        assert_close(
            &batched(&function, &spread(STEPS)),
            &compiled(&function, &spread(STEPS)),
            1e-12,
        );
    }
}

#[test]
fn many_short_recurrences_side_by_side_keep_theirs() {
    let unit = |x: &Expr, unit: usize| {
        (0..9).fold(x.at(unit), |state, _| {
            (state * x.at(0) - x.at(1)).inv_logit()
        })
    };
    let function = |x: &Expr| (0..STEPS).map(|index| unit(x, index).ln()).sum();
    assert_close(
        &batched(&function, &spread(STEPS)),
        &compiled(&function, &spread(STEPS)),
        1e-12,
    );
}

#[test]
fn checks_with_different_bounds_stay_apart() {
    let check = |x: &Expr, row: usize| {
        x.at(row)
            .require(Domain::between(row as f64, row as f64 + 1.0), "x")
            .exp()
            .sqrt()
    };
    let function = |x: &Expr| (0..STEPS).map(|row| check(x, row)).sum();
    let mut point: Vec<f64> = (0..STEPS).map(|row| row as f64 + 0.5).collect();
    assert!(batched(&function, &point)[0].is_finite());
    point[30] = 0.5;
    assert!(batched(&function, &point)[0].is_nan());
}

/// A state and its covariance, carried through products of each form, functions and a check.
fn filter(x: &Expr, size: usize) -> Expr {
    let step = Matrix::new(size, size, x.slice(0..size * size) / size as f64);
    let fixed = Matrix::new(size, size, Expr::from(spread(size * size)) / size as f64);
    let (mut state, mut covariance) = (x.slice(20..20 + size), Matrix::identity(size));
    let mut total = Expr::default();
    for datum in spread(STEPS) {
        let gain = (&covariance * &state).inv_logit();
        let row = Matrix::new(1, size, &gain) * &fixed;
        state = &fixed * (&state - datum * &gain) + row.entries();
        covariance = &step * covariance * step.transpose() + 0.1 * Matrix::from(&gain).tcrossprod();
        let positive = gain.require(Domain::between(0.0, 1.0), "gain");
        total = total + positive.ln().sum() + covariance.crossprod().at(0, size - 1) + state.at(1);
    }
    total
}

#[test]
fn recurrences_on_small_matrices_keep_theirs() {
    for size in 2..=4 {
        let function = |x: &Expr| filter(x, size);
        let point = spread(STEPS);
        assert_close(
            &batched(&function, &point),
            &compiled(&function, &point),
            1e-12,
        );
    }
}

/// A normal density and a solve in each turn, under a covariance that is valid while `x[1]` is 0
/// and `x[2]` is positive.
fn factorised(x: &Expr, size: usize) -> Expr {
    let turn = |datum: f64| {
        let root = Matrix::new(size, size, x.slice(3..3 + size * size) + datum);
        let extra = |row, column| match (row, column) {
            (1, 0) => x.at(1),
            _ => x.at(2) * f64::from(row == column),
        };
        let covariance = root.tcrossprod() + Matrix::from_fn(size, size, extra);
        let factor = covariance.cholesky();
        covariance.log_determinant_spd()
            + covariance.solve_spd(&root).at(0, 1)
            + factor
                .solve_lower(x.slice(20..20 + size))
                .entries()
                .square()
                .sum()
            + root.divide_by_lower(&factor).at(1, 0)
    };
    spread(STEPS).into_iter().map(turn).sum()
}

#[test]
fn small_factorisations_in_a_loop_keep_theirs_and_still_reject() {
    for size in 2..=3 {
        let function = |x: &Expr| factorised(x, size);
        let at =
            |asymmetry: f64, ridge: f64| [&[0.0, asymmetry, ridge], &spread(STEPS)[..]].concat();
        let [mut fast, mut plain] = [batched, compiled].map(|run| run(&function, &at(0.0, 0.5)));
        // There is no slope out of the symmetric matrices.
        (fast[2], plain[2]) = (0.0, 0.0);
        assert_close(&fast, &plain, 1e-12);
        assert!(batched(&function, &at(1e-3, 0.5))[0].is_nan());
        assert!(batched(&function, &at(0.0, -0.5))[0].is_nan());
    }
}

#[test]
fn a_failed_factorisation_shows_even_above_the_diagonal() {
    let function = |x: &Expr| {
        let turn = |datum: f64| {
            let entry = |row, column| x.at(row + column) + datum * datum * f64::from(row == column);
            Matrix::from_fn(2, 2, entry).cholesky().at(0, 1)
        };
        spread(3 * STEPS).into_iter().map(turn).sum::<Expr>()
    };
    assert_eq!(batched(&function, &[1.0, 0.5, 1.0]), [0.0; 4]);
    assert!(batched(&function, &[-1.0, 0.5, 1.0])[0].is_nan());
}

#[test]
fn a_column_of_hyperbolic_tangents_equals_its_entries() {
    let point = [
        0.0,
        1e-200,
        -1e-9,
        0.3,
        -2.0,
        19.0,
        -40.0,
        800.0,
        f64::INFINITY,
    ];
    for (row, &x) in point.iter().enumerate() {
        let whole = compiled(&|x| x.tanh().at(row), &point);
        let alone = compiled(&|x| x.tanh(), &[x]);
        for (got, want) in [(whole[0], alone[0]), (whole[row + 1], alone[1])] {
            assert!(
                (got - want).abs() <= 1e-14 * want.abs(),
                "{x}: {got}, not {want}"
            );
        }
    }
}

//! Linear recurrences become one operation, which changes nothing but rounding.

use std::sync::Arc;

use drawmill_model::{Domain, Executor, Expr, Program, evaluate, gradient, optimize};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{assert_close, compiled, spread};

const STEPS: usize = 120;

/// The next state, from the one before, the unknowns and the turn.
type Step = fn(&Expr, &Expr, usize) -> Expr;

fn datum(turn: usize) -> f64 {
    libm::sin(turn as f64)
}

/// The states from `start`, with no more than one turn for each unknown.
fn series(start: Expr, x: &Expr, step: impl Fn(&Expr, &Expr, usize) -> Expr) -> Vec<Expr> {
    let mut states = vec![start];
    for turn in 1..x.len() {
        states.push(step(&states[turn - 1], x, turn));
    }
    states
}

fn total(states: Vec<Expr>) -> Expr {
    Expr::concat(states).square().sum()
}

fn assert_agrees(function: &dyn Fn(&Expr) -> Expr) {
    let point = spread(STEPS);
    let optimized = compiled(&|x| optimize(&function(x)), &point);
    assert_close(&optimized, &compiled(function, &point), 1e-12);
}

/// Whether the optimised graph has no long path left.
fn is_rolled(function: &dyn Fn(&Expr) -> Expr) -> bool {
    let x = [Expr::variable(STEPS)];
    let wiring = drawmill_model::Wiring::new(&x, &[optimize(&function(&x[0]))]);
    let mut depths: Vec<usize> = Vec::new();
    for node in 0..wiring.nodes() {
        let inputs = wiring.inputs(node).iter();
        depths.push(inputs.map(|&it| depths[it] + 1).max().unwrap_or(0));
    }
    depths.iter().all(|&depth| depth < STEPS / 4)
}

const SPELLINGS: &[(&str, Step)] = &[
    ("autoregression", |h, x, t| x.at(t) + x.at(0) * h),
    ("about a mean", |h, x, t| {
        x.at(1) + x.at(0) * (h - x.at(1)) + x.at(2) * x.at(t)
    }),
    ("random walk", |h, x, t| h + x.at(0) * x.at(t)),
    ("moving-average errors", |h, x, t| {
        datum(t) - (x.at(1) * datum(t - 1) + x.at(0) * h)
    }),
    ("smoothing", |h, x, t| h + x.at(0) * (datum(t) - h)),
    ("carry-over with gaps", |h, x, t| {
        datum(t * t).max(0.0) + x.at(0) * h
    }),
    ("varying slopes", |h, x, t| -h / (1.0 + x.at(t)) + datum(t)),
    ("a variance by its root", |h, x, t| {
        (x.at(1) * (datum(t) - x.at(2)).square() + x.at(0) * h.square()).sqrt()
    }),
];

#[test]
fn each_spelling_leaves_no_chain_and_keeps_its_value_and_gradient() {
    for (name, step) in SPELLINGS {
        println!("{name}");
        let whole = |x: &Expr| total(series(x.at(3).exp(), x, step));
        let by_turn = |x: &Expr| {
            let states = series(0.5.into(), x, step);
            states.iter().map(Expr::inv_logit).sum()
        };
        for function in [&whole as &dyn Fn(&Expr) -> Expr, &by_turn] {
            assert!(is_rolled(function));
            assert_agrees(function);
        }
    }
}

#[test]
fn a_chain_of_which_only_the_end_is_read_is_rolled() {
    let function = |x: &Expr| series(x.at(1), x, SPELLINGS[0].1).remove(STEPS - 1);
    assert!(is_rolled(&function));
    assert_agrees(&function);
}

#[test]
fn one_recurrence_may_feed_another() {
    let function = |x: &Expr| {
        let trend = series(x.at(1), x, SPELLINGS[0].1);
        let level = series(x.at(2), x, |h, _, t| h + &trend[t - 1]);
        let variance = series(x.at(3), x, |h, x, t| x.at(4) * h + level[t].square());
        Expr::concat(variance).ln().sum()
    };
    assert!(is_rolled(&function));
    assert_agrees(&function);
}

#[test]
fn chains_that_are_not_first_order_and_linear_are_left() {
    let nonlinear = |x: &Expr| total(series(x.at(1), x, |h, x, t| h * (1.0 - h) * x.at(t)));
    let reciprocal = |x: &Expr| total(series(x.at(1), x, |h, x, t| x.at(t) / h + 1.0));
    let second_order = |x: &Expr| {
        let mut states = vec![x.at(0), x.at(1)];
        for t in 2..STEPS {
            states.push(x.at(0) * &states[t - 1] - x.at(1) * &states[t - 2] + x.at(t));
        }
        total(states)
    };
    for function in [nonlinear, reciprocal, second_order] {
        assert!(!is_rolled(&function));
        assert_agrees(&function);
    }
}

/// Series end to end, each of whose turns takes one of two random bodies. A few are not affine.
fn random_panel(x: &Expr, seed: u64) -> Expr {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let bodies: [Vec<[usize; 3]>; 2] = std::array::from_fn(|_| {
        (0..rng.random_range(1..6))
            .map(|line| [17, line + 1, 4].map(|bound| rng.random_range(0..bound)))
            .collect()
    });
    let [restarts, switches, reads] =
        [[0.0, 0.1], [0.0, 0.3], [1.0, 0.2]].map(|chances| chances[rng.random_range(0..2)]);
    let (mut state, mut kept) = (x.at(2), Vec::new());
    for turn in 0..STEPS {
        let coefficients = [
            x.at(0),
            x.at(turn),
            x.at(1) * x.at(turn),
            datum(turn).into(),
        ];
        let mut values = vec![match rng.random_bool(restarts) {
            true => x.at(turn).exp(),
            false => state,
        }];
        for &[operation, other, coefficient] in &bodies[usize::from(rng.random_bool(switches))] {
            let (a, b) = (&values[values.len() - 1], &values[other]);
            let coefficient = &coefficients[coefficient];
            values.push(match operation / 2 {
                0 => a + coefficient,
                1 => coefficient - a,
                2 => coefficient * a,
                3 => a / (2.0 + coefficient),
                4 => 0.5 * (a + b),
                5 => a * coefficient - 0.1 * b,
                6 => b + 0.3 * (a - b),
                7 => -a,
                _ => (a * b).inv_logit(),
            });
        }
        if rng.random_bool(reads) {
            kept.push(values[bodies[0][0][2] % values.len()].clone());
        }
        state = values.remove(values.len() - 1);
    }
    total(kept) + state
}

#[test]
fn random_chains_keep_their_value_and_gradient() {
    let mut rolled = 0;
    for seed in 0..400 {
        println!("seed {seed}");
        let function = |x: &Expr| random_panel(x, seed);
        assert_agrees(&function);
        rolled += usize::from(is_rolled(&function));
    }
    assert!(rolled > 200, "{rolled}");
}

/// Which entries of `function` are NaN at `point`, which must not depend on the optimiser.
fn nans(function: &dyn Fn(&Expr) -> Expr, point: &[f64]) -> Vec<usize> {
    assert!(is_rolled(function));
    let x = Expr::variable(point.len());
    let forms = [function(&x), optimize(&function(&x))];
    let values = evaluate(&forms, &[(&x, point)]).unwrap();
    let rows = |form: &[f64]| (0..form.len()).filter(|&row| form[row].is_nan()).collect();
    let [plain, optimized]: [Vec<usize>; 2] = [rows(&values[0]), rows(&values[1])];
    assert_eq!(optimized, plain);
    plain
}

#[test]
fn a_failure_spoils_the_rest_of_its_series_and_no_other() {
    let checked: Step = |h, x, t| x.at(0) * h + x.at(t).require(Domain::NON_NEGATIVE, "x");
    let rooted: Step = |h, x, t| (x.at(0) * h.square() + x.at(t)).sqrt();
    for step in [checked, rooted] {
        let function = |x: &Expr| {
            let restarting = |h: &Expr, x: &Expr, t: usize| match t % 40 {
                0 => x.at(t),
                _ => step(h, x, t),
            };
            Expr::concat(series(x.at(1), x, restarting))
        };
        let mut point = spread(STEPS);
        assert!(nans(&function, &point).is_empty());
        point[60] = -3.0;
        assert_eq!(nans(&function, &point), Vec::from_iter(60..80));
    }
}

#[test]
fn a_long_chain_needs_no_deep_stack() {
    let x = [Expr::variable(100_000)];
    let states = series(x[0].at(0), &x[0], |h, x, t| 0.5 * h + x.at(t));
    let value = optimize(&Expr::concat(states).sum());
    let outputs = [value.clone(), gradient(&value, &x).remove(0)];
    let mut executor = Executor::new(Arc::new(Program::compile(&x, &outputs).unwrap()));
    // The states are 1, 1.5, 1.75 and so on, which fall short of 2 by 2 in all.
    let result = executor.run(&vec![1.0; 100_000]);
    assert_eq!(
        [result[0], result[1], result[100_000]],
        [199_998.0, 2.0, 1.0]
    );
}

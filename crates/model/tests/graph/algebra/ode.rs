use drawmill_model::{Ode, explain};

use super::*;

fn both_methods(ode: Ode) -> [Ode; 2] {
    [ode.clone(), ode.stiff()].map(|ode| ode.tolerances(1e-10, 1e-10))
}

/// Checks the value and the gradient of each method's solution against those of a closed form.
fn check_exact(
    point: &[f64],
    solve: impl Fn(&Expr, usize) -> Matrix,
    exact: impl Fn(&Expr) -> Expr,
) {
    let expected = compiled(&|x| fingerprint(&exact(x)), point);
    for method in 0..2 {
        assert_close(
            &compiled(&|x| fingerprint(solve(x, method).entries()), point),
            &expected,
            3e-9,
        );
        assert_close(
            &numbers(solve(&point.into(), method).entries()),
            &numbers(&exact(&point.into())),
            3e-9,
        );
    }
}

#[test]
fn logistic_growth_has_right_derivatives_in_parameters_state_start_and_times() {
    // The rate, the capacity, the initial size, the start and then the times.
    let point = [0.8, 5.0, 0.3, -1.0, -1.0, 0.5, 0.5, 0.51, 7.0];
    let solve = |x: &Expr, method: usize| {
        let growth = Ode::new(1, |_, size| x.at(0) * size * (1.0 - size / x.at(1)));
        both_methods(growth)[method].solve(x.at(2), x.at(3), x.slice(4..9))
    };
    let exact = |x: &Expr| {
        x.at(1) / (1.0 + (x.at(1) / x.at(2) - 1.0) * (x.at(0) * (x.at(3) - x.slice(4..9))).exp())
    };
    check_exact(&point, solve, exact);
}

#[test]
fn a_linear_system_follows_the_matrix_exponential_between_steps_too() {
    let times: Vec<f64> = (1..=60).map(|step| 0.05 * f64::from(step)).collect();
    let matrix = |x: &Expr| Matrix::new(3, 3, x.slice(0..9));
    let initial = |x: &Expr| Expr::concat([1.0.into(), x.at(9), 0.0.into()]);
    let solve = |x: &Expr, method: usize| {
        both_methods(Ode::new(3, |_, state| matrix(x) * state))[method].solve(
            initial(x),
            0.0,
            &times,
        )
    };
    let exact = |x: &Expr| {
        Expr::concat(
            times
                .iter()
                .map(|&time| (time * matrix(x)).exponential() * initial(x)),
        )
    };
    check_exact(&ragged(10), solve, exact);
}

#[test]
fn the_right_hand_side_may_use_time_and_jump() {
    let solve = |x: &Expr, method: usize| {
        let forced = Ode::new(2, |time, state| {
            Expr::concat([
                time.gt(0.0)
                    .select(x.exp() * time - 2.0 * time * state.at(0), 9.0),
                x.clone(),
            ])
        });
        both_methods(forced)[method].solve([0, 0], 0.0, 1.5)
    };
    check_exact(&[0.3], solve, |x| {
        Expr::concat([0.5 * x.exp() * -(-2.25f64).exp_m1(), 1.5 * x])
    });
}

fn robertson(rates: &Expr) -> Ode {
    Ode::new(3, |_, y| {
        let flows = rates * y.gather(&[0, 1, 1]) * Expr::concat([1.0.into(), y.slice(1..3)]);
        Matrix::from_rows([[-1, 0, 1], [1, -1, -1], [0, 1, 0]]) * flows
    })
}

const RATES: [f64; 3] = [0.04, 3e7, 1e4];

/// The references are from Hairer and Wanner's test set and the Bari test set for IVP solvers.
#[test]
fn the_stiff_solver_takes_robertsons_problem_to_1e11_in_few_steps() {
    let ode = robertson(&RATES.into())
        .stiff()
        .tolerances(1e-10, 1e-18)
        .max_steps(2000);
    let expected = [
        0.7158270687193,
        9.185534764557e-6,
        0.2841637457458,
        2.083340149701255e-8,
        8.333360770334713e-14,
        0.9999999791665050,
    ];
    let ratios = ode.solve([1, 0, 0], 0.0, [40.0, 1e11]).entries() / expected;
    assert_close(&numbers(&ratios), &[1.0; 6], 1e-8);
}

#[test]
fn stiff_sensitivities_match_differences() {
    let solve = |x: &Expr| {
        let ode = robertson(&(x.exp() * RATES))
            .stiff()
            .tolerances(1e-13, 1e-15)
            .max_steps(5000);
        fingerprint(ode.solve([1, 0, 0], 0.0, [0.4, 400.0]).entries())
    };
    check(&solve, &[0.1, -0.2, 0.3]);
}

#[test]
fn failure_is_an_error_for_data_and_rejects_the_point_otherwise() {
    let too_stiff = robertson(&RATES.into())
        .max_steps(500)
        .solve([1, 0, 0], 0.0, 40.0);
    assert!(
        message(too_stiff.entries())
            .ends_with("limit of steps; raise that, or use the stiff solver")
    );
    let x = Expr::variable(1);
    for ode in both_methods(Ode::new(1, |_, y| &x * y.square())) {
        let solution = ode.solve(1.0, 0.0, 2.0).into_entries();
        assert_eq!(explain(&solution, &[(&x, &[0.4])]), None);
        let cause = explain(&solution, &[(&x, &[1.0])]).unwrap();
        assert!(
            cause.starts_with("the ODE solver failed: its steps shrank to nothing"),
            "{cause}"
        );
    }
}

#[test]
fn bad_arguments_are_named() {
    let ode = Ode::new(1, |_, y| y.ln());
    let cases = [
        (
            ode.solve(1.0, 0.0, [2.0, 1.0]),
            "the ODE solver failed: the times must not decrease or come before the initial time",
        ),
        (
            ode.solve(1.0, 0.0, [1.0, f64::INFINITY]),
            "a time of an ODE is inf in row 2, but must be finite",
        ),
        (
            ode.solve([1, 2], 0.0, 1.0),
            "the initial state of an ODE has 2 entries, but its state has 1",
        ),
        (
            ode.solve(-1.0, 0.0, 1.0),
            "the ODE solver failed: the state, the right-hand side or its derivative is not finite at the start",
        ),
        (
            ode.clone().tolerances(0.0, 1.0).solve(1.0, 0.0, 1.0),
            "the relative tolerance of an ODE is 0, but must be positive and finite",
        ),
        (
            Ode::new(2, |_, y| y.sum()).solve([1, 2], 0.0, 1.0),
            "the right-hand side of an ODE has 1 entries, but its state has 2",
        ),
    ];
    for (solution, expected) in cases {
        assert_eq!(message(solution.entries()), expected);
    }
}

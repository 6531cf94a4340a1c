//! Each operation, at lengths on both sides of a vector and of a tile.

use drawmill_model::{Domain, Expr, Matrix};

use crate::{assert_close, check, compiled, spread};

type Case = (&'static str, fn(&Expr) -> Expr);

fn data(x: &Expr) -> Expr {
    spread(x.len() + 3)[3..].into()
}

fn reversed(x: &Expr) -> Expr {
    x.gather(&(0..x.len()).rev().collect::<Vec<_>>())
}

const CASES: &[Case] = &[
    ("arithmetic", |x| {
        (x * data(x) - x / (1.0 + reversed(x))) * x.at(0) + -x
    }),
    ("powers", |x| {
        x.sqrt() + x.pow(3) + x.pow(-2) + x.pow(1.7) + data(x).pow(x)
    }),
    ("exponentials", |x| x.exp() * x.exp_m1() + (x - 0.5).abs()),
    ("logarithms", |x| {
        x.ln() * x.ln_1p() + x.ln_1m() + x.logit() + (-2.0 * x).ln_1m_exp()
    }),
    ("logistic", |x| {
        (x - 0.5).inv_logit() * (3.0 * x - 1.0).ln_1p_exp() + x.ln_inv_logit()
    }),
    ("simplified logarithms", |x| {
        let share = reversed(&x.inv_logit());
        share.ln() * share.ln_1m() + (1.0 - &share).ln() + x.exp().at(0).ln() + x.exp().ln_1p()
    }),
    ("log sums", |x| {
        x.ln_add_exp(1.0 - data(x)) + x.ln_add_exp(x) + (x + 1.0).ln_sub_exp(-x)
    }),
    ("choices", |x| {
        x.lt(0.5).select(x.square(), x.exp()) + x.min(0.3) * x.max(data(x))
    }),
    ("checks", |x| {
        (x - 0.05).require(Domain::PROBABILITY, "x").square()
    }),
    ("a sum used by rows", |x| {
        (x - x.mean()).square() / x.exp().sum()
    }),
    ("overlapping slices", |x| {
        x.slice(1..x.len()) * x.slice(0..x.len() - 1).exp()
    }),
    ("single entries", |x| {
        (0..x.len()).fold(x.at(0), |state, index| state.inv_logit() * x.at(index))
    }),
    ("joins", |x| {
        Expr::concat([x.exp(), x.at(0).ln(), [1.0, 2.0].into(), x.sum(), x.sum()]).square()
    }),
    ("repeats", |x| {
        Expr::concat([x.at(0).broadcast(5), x.clone()]).exp() + x.sum().broadcast(x.len() + 5)
    }),
    ("groups", |x| {
        let group: Vec<usize> = (0..x.len()).map(|row| row * row % 3).collect();
        x.square().sum_by(&group, 4).ln_1p().gather(&group) * x
    }),
    ("sorted groups", |x| {
        let group: Vec<usize> = (0..x.len()).map(|row| row.isqrt() / 2).collect();
        let totals = x.square().sum_by(&group, 9).ln_1p().gather(&group);
        &totals * x.exp() + totals.at(0) - x * data(x).weight(x)
    }),
    ("a gather whose sum is linear", |x| {
        x.gather(&[0, 0, x.len() - 1, 0]).sum().exp()
    }),
];

#[test]
fn each_operation_has_the_right_value_and_gradient_at_every_length() {
    for (name, function) in CASES {
        for len in [1, 2, 7, 8, 9, 33, 128, 129, 300] {
            println!("{name}, {len}");
            check(function, &spread(len));
        }
    }
}

#[test]
fn a_product_with_a_data_matrix_is_right_at_every_shape() {
    for rows in [1, 2, 8, 31, 32, 128, 161, 400] {
        for columns in 1..=9 {
            let matrix = Matrix::new(rows, columns, spread(rows * columns));
            let function = |x: &Expr| {
                let slopes = x.slice(0..columns);
                (&matrix * &slopes + x.at(columns)).ln_1p_exp() + (&matrix * slopes.exp()).square()
            };
            check(&function, &spread(columns + 1));
        }
    }
}

#[test]
fn a_branch_not_taken_cannot_spoil_the_gradient() {
    let function = |x: &Expr| x.gt(0.0).select(x.sqrt() * x.ln(), 3.0 * x);
    assert_eq!(compiled(&function, &[-2.0]), [-6.0, 3.0]);
    assert_eq!(
        compiled(&function, &[-2.0, 0.0, 1.0]),
        [-6.0, 3.0, 3.0, 1.0]
    );
}

#[test]
fn zero_times_the_logarithm_of_zero_is_zero() {
    let function = |x: &Expr| Expr::from([0.0, 2.0]).weight(x.ln());
    assert_eq!(compiled(&function, &[0.0, 1.0]), [0.0, 0.0, 2.0]);
}

#[test]
fn powers_are_right_at_a_zero_and_at_a_negative_base() {
    let of_data = |x: &Expr| Expr::from([0.0, 1.0]).pow(x);
    assert_eq!(compiled(&of_data, &[2.0]), [1.0, 0.0]);
    let whole = |x: &Expr| x.pow([0.0, 5.0]);
    assert_eq!(compiled(&whole, &[-2.0]), [-31.0, 80.0]);
}

#[test]
fn a_log_sum_takes_negative_infinity() {
    let function = |x: &Expr| {
        let nothing = x.gt(5.0).ln();
        nothing.ln_add_exp(&nothing).ln_add_exp(x)
    };
    assert_eq!(compiled(&function, &[2.0]), [2.0, 1.0]);
}

#[test]
fn logarithms_of_a_share_stay_finite_where_it_rounds_to_a_bound() {
    let function = |x: &Expr| x.inv_logit().ln() + x.inv_logit().ln_1m();
    assert_close(
        &compiled(&function, &[800.0, -800.0]),
        &[-1600.0, -1.0, 1.0],
        0.0,
    );
}

#[test]
fn a_share_less_one_keeps_its_digits_where_the_share_rounds_to_one() {
    let tiny = libm::exp(-50.0);
    let spellings: [fn(&Expr) -> Expr; 2] = [|x| x.inv_logit() - 1.0, |x| -1.0 + x.inv_logit()];
    for spelling in spellings {
        let in_units = |x: &Expr| spelling(x) / tiny;
        assert_close(&compiled(&in_units, &[50.0]), &[-1.0, 1.0], 1e-14);
    }
}

use super::*;

const INFINITY: f64 = f64::INFINITY;

#[test]
fn column_functions_have_their_textbook_values() {
    let x = Expr::from([3.0, -1.0, 2.0, 4.0, 2.0]);
    assert_eq!(numbers(&x.cumulative_sum()), [3.0, 2.0, 4.0, 8.0, 10.0]);
    assert_eq!(numbers(&x.sort().reverse()), [4.0, 3.0, 2.0, 2.0, -1.0]);
    let scalars = [x.prod(), x.minimum(), x.maximum(), x.variance()];
    assert_eq!(numbers(&Expr::concat(scalars)), [-48.0, -1.0, 4.0, 3.5]);
    assert_close(
        &numbers(&Expr::from([1.0, 3.0]).ln().softmax()),
        &[0.25, 0.75],
        1e-15,
    );
}

#[test]
fn an_empty_column_gives_each_identity() {
    let none = Expr::empty();
    let scalars = [
        none.prod(),
        none.minimum(),
        none.maximum(),
        none.log_sum_exp(),
    ];
    assert_eq!(
        numbers(&Expr::concat(scalars)),
        [1.0, INFINITY, -INFINITY, -INFINITY]
    );
    assert!(
        none.softmax().is_empty() && none.sort().is_empty() && none.cumulative_sum().is_empty()
    );
}

#[test]
fn log_sum_exp_neither_overflows_nor_minds_impossible_terms() {
    for len in [2, 9] {
        let with = |first: f64, rest: f64| {
            Expr::concat([first.into(), Expr::from(rest).broadcast(len - 1)])
        };
        assert_close(
            &numbers(&with(1e3, 1e3).log_sum_exp()),
            &[1e3 + (len as f64).ln()],
            1e-15,
        );
        assert_eq!(with(-1e3, -INFINITY).log_sum_exp().value(), Some(-1e3));
        assert_eq!(
            with(-INFINITY, -INFINITY).log_sum_exp().value(),
            Some(-INFINITY)
        );
        assert_eq!(with(INFINITY, 0.0).log_sum_exp().value(), Some(INFINITY));
        assert_close(
            &numbers(&with(1e17, 1e17).softmax()),
            &vec![1.0 / len as f64; len],
            1e-15,
        );
    }
    assert_eq!(
        compiled(&|x| x.softmax().at(0).ln(), &[-2000.0, 0.0]),
        [-2000.0, 1.0, -1.0]
    );
}

#[test]
fn column_functions_have_right_gradients() {
    let functions = [
        Expr::cumulative_sum,
        Expr::prod,
        Expr::minimum,
        Expr::maximum,
        Expr::log_sum_exp,
        Expr::softmax,
        Expr::log_softmax,
        Expr::variance,
        Expr::sort,
        Expr::reverse,
    ];
    for function in functions {
        for len in [1, 2, 7, 40] {
            check(&|x| fingerprint(&function(x)), &spread(len));
        }
    }
}

#[test]
fn a_product_with_a_zero_factor_keeps_its_gradient() {
    assert_eq!(
        compiled(&Expr::prod, &[2.0, 0.0, 5.0]),
        [0.0, 0.0, 10.0, 0.0]
    );
}

#[test]
fn nan_is_not_lost_in_an_extreme_or_a_sort() {
    let x = Expr::from([1.0, f64::NAN, 2.0]);
    assert!(x.maximum().value().unwrap().is_nan() && x.minimum().value().unwrap().is_nan());
    assert_eq!(message(&x.sort()), "sort: an entry is NaN");
}

//! A value outside its domain rejects the point, even where no formula would notice.

use drawmill_model::distributions::{Beta, Binomial, Exponential};
use drawmill_model::{Constraint, Distribution, Expr, evaluate};

use crate::compiled;

fn value_at(function: &dyn Fn(&Expr) -> Expr, point: &[f64]) -> f64 {
    let x = Expr::variable(point.len());
    evaluate(&[function(&x).sum()], &[(&x, point)]).unwrap()[0][0]
}

#[test]
fn a_density_that_ignores_a_value_still_holds_it_to_its_domain() {
    let cases: [fn(&Expr) -> Expr; 4] = [
        |x| Beta::new(1, 1).log_density(x),
        |p| Binomial::new(0, p).log_density(&0.0.into()),
        |rate| Exponential::new(rate).log_ccdf(&0.0.into()),
        |rate| Exponential::new(rate).log_cdf(&f64::INFINITY.into()),
    ];
    for function in cases {
        assert!(value_at(&function, &[-1.0]).is_nan());
        assert!(value_at(&function, &[0.5, -1.0]).is_nan());
        let inside = compiled(&function, &[0.25, 0.5]);
        assert!(inside[0].abs() < 1e-14);
        assert_eq!(inside[1..], [0.0, 0.0]);
    }
    assert!(value_at(&cases[0], &[2.0]).is_nan());
}

#[test]
fn nan_is_not_within_any_bounds() {
    let bounded = |value: Expr| Constraint::at_least(0).check(&value, &[], "`s`");
    let cases: [fn(&Expr) -> Expr; 3] = [|x| x.sqrt(), |x| (2.0 * x.ln()).exp(), |x| x.ln().abs()];
    for function in cases {
        assert!(value_at(&|x| bounded(function(x)), &[-1.0]).is_nan());
        assert_eq!(value_at(&|x| bounded(function(x)), &[4.0]), 0.0);
    }
    assert_eq!(bounded(Expr::variable(1).exp().sqrt()).value(), Some(0.0));
}

#[test]
fn the_range_of_one_entry_does_not_read_a_long_column() {
    let column = Expr::from([2.0, 3.0].repeat(5000)) + Expr::variable(1).exp();
    assert_eq!(column.range(), (2.0, f64::INFINITY));
    assert_eq!(column.at(7).range(), (f64::NEG_INFINITY, f64::INFINITY));
}

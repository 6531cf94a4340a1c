//! Mistakes give messages that name the value at fault.

use drawmill_model::{Domain, Expr, ExprError, Program, explain};

fn message(expr: Expr) -> String {
    expr.error().unwrap().to_string()
}

#[test]
fn the_first_mistake_passes_through_later_arithmetic() {
    let x = Expr::variable(3);
    let late = |expr: Expr| message((expr.exp().at(2) * &x).sum());
    assert_eq!(
        late(&x + [1.0, 2.0]),
        "a column of 3 values cannot be combined with one of 2"
    );
    assert_eq!(
        late(x.gather(&[0, 3])),
        "index 3 is out of range for 3 values, which are counted from 0"
    );
    assert_eq!(
        late(Expr::from([2.0, 2.5]).require(Domain::COUNT, "the count")),
        "the count is 2.5 in row 2, but must be a whole number, at least 0"
    );
}

#[test]
fn a_variable_that_is_no_input_is_refused() {
    let (x, y) = (Expr::variable(1), Expr::variable(1));
    assert_eq!(
        Program::compile(std::slice::from_ref(&x), &[&x + y]).err(),
        Some(ExprError::Unbound)
    );
}

#[test]
fn a_value_that_is_not_finite_is_traced_to_its_origin() {
    let x = Expr::variable(3);
    let why = |expr: Expr| explain(&(expr * 2.0).sum(), &[(&x, &[1.0, -2.0, 0.0])]);
    assert_eq!(why(x.exp()), None);
    assert_eq!(why(x.sqrt() + &x).unwrap(), "sqrt(-2) is NaN in row 2");
    assert_eq!(
        why(x.ge(0.0).select(1.0 / &x, x.exp())).unwrap(),
        "divide(1, 0) is inf in row 3"
    );
    assert_eq!(
        why(x.require(Domain::POSITIVE, "the scale").ln()).unwrap(),
        "the scale is -2 in row 2, but must be positive and finite"
    );
}

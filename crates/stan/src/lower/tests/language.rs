//! What statements and expressions mean, with values worked out by hand.

use super::*;

const MATRIX: &str = "matrix[2, 3] m = [[1, 2, 3], [4, 5, 6]];";

/// The entries of `result`, with the first index fastest, after `statements` on local variables.
fn value_of(declaration: &str, statements: &str) -> Vec<f64> {
    generated(
        "",
        &format!("{declaration} result; {{ {MATRIX} {statements} }}"),
    )
}

#[test]
fn indices_pick_entries_rows_columns_and_blocks() {
    assert_eq!(value_of("real", "result = m[2, 1];"), [4.0]);
    assert_eq!(value_of("row_vector[3]", "result = m[2];"), [4.0, 5.0, 6.0]);
    assert_eq!(value_of("vector[2]", "result = m[:, 3];"), [3.0, 6.0]);
    assert_eq!(
        value_of("matrix[2, 2]", "result = m[{2, 1}, 2:];"),
        [5.0, 2.0, 6.0, 3.0]
    );
    assert_eq!(value_of("int", "result = num_elements(m[1, 5:2]);"), [0.0]);
    assert_eq!(
        value_of("array[2] real", "result = {m, 10 * m}[:, 1, 2];"),
        [2.0, 20.0]
    );
    assert_eq!(
        value_of("real", "result = {{m, 10 * m}, {100 * m, -m}}[2, 1, 2, 3];"),
        [600.0]
    );
}

#[test]
fn an_assignment_reads_all_of_its_right_side_first() {
    assert_eq!(
        value_of("row_vector[3]", "result = m[1]; result[2:3] = result[1:2];"),
        [1.0, 1.0, 2.0]
    );
    assert_eq!(
        value_of(
            "row_vector[3]",
            "result = m[1]; result[{3, 3}] += [10, 20];"
        ),
        [1.0, 2.0, 23.0]
    );
}

#[test]
fn a_copy_does_not_follow_its_original() {
    assert_eq!(
        value_of("matrix[2, 3]", "result = m; m[1, 1] = 9; result[2] = m[1];"),
        [1.0, 9.0, 2.0, 2.0, 3.0, 3.0]
    );
}

#[test]
fn a_loop_over_a_matrix_goes_column_by_column() {
    assert_eq!(
        value_of(
            "real",
            "result = 0; for (entry in m) result = 10 * result + entry;"
        ),
        [142_536.0]
    );
}

#[test]
fn integer_division_rounds_towards_zero_in_lanes_too() {
    let quotients = value_of(
        "array[9] int",
        "for (n in 1:9) result[n] = 10 * ((n - 5) %/% 2) + (n - 5) % 2;",
    );
    assert_eq!(
        quotients,
        [-20.0, -11.0, -10.0, -1.0, 0.0, 1.0, 10.0, 11.0, 20.0]
    );
}

#[test]
fn the_right_side_of_a_logical_operator_runs_only_if_needed() {
    assert_eq!(
        value_of(
            "int",
            "result = (0 && m[9, 9] > 0) + 2 * (3 || m[9, 9] > 0) + 4 * (1 && 7);"
        ),
        [6.0]
    );
}

#[test]
fn arrays_of_tuples_can_be_read_and_written() {
    let statements = "array[2] tuple(int, vector[2]) t = {(1, [2, 3]'), (4, [5, 6]')};
        t[1].2[2] = 7; t[2] = (8, t[1].2); result = {t[1].1, t[2].1, t[2].2[1], t[2].2[2], size(t)};";
    assert_eq!(
        value_of("array[5] real", statements),
        [1.0, 8.0, 2.0, 7.0, 2.0]
    );
}

#[test]
fn unassigned_variables_hold_nan_and_the_least_integer() {
    let values = generated("", "real r; int i;");
    assert!(values[0].is_nan());
    assert_eq!(values[1], f64::from(i32::MIN));
}

#[test]
fn recursion_goes_two_thousand_calls_deep() {
    let functions = "int count(int n) { if (n == 0) return 0; return 1 + count(n - 1); }";
    assert_eq!(generated(functions, "int total = count(2000);"), [2000.0]);
}

#[test]
fn print_shows_containers_and_marks_what_is_not_known() {
    let text = format!(
        "parameters {{ real a; }} model {{ {MATRIX} print(\"m=\", m, \" \", {{(1, [0.5, a])}}, 1e-9); if (a > 0) print(a); }}"
    );
    let source = crate::syntax::load_text("test.stan".as_ref(), &text, &[]).unwrap();
    let unit = super::super::Unit::new(source.clone(), crate::check::check(&source).unwrap());
    let mut evaluator = super::super::Evaluator::new(&unit, Default::default());
    evaluator.define(
        0,
        super::super::Item::Uniform(crate::value::Value::Real(drawmill_model::Expr::variable(1))),
    );
    evaluator.printed = Some(String::new());
    evaluator.run_block(&unit.tree.model).unwrap();
    assert_eq!(
        evaluator.printed.unwrap(),
        "m=[[1,2,3],[4,5,6]] [(1,[0.5,?])]1e-9\n"
    );
}

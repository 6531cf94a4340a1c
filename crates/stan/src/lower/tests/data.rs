//! Reading data.

use super::*;
use crate::ErrorKind;

#[track_caller]
fn refusal(declarations: &str, data: &str) -> String {
    let error = try_model(&format!("data {{ {declarations} }}"), &json(data), true).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Data);
    error.message().into()
}

#[test]
fn nested_lists_run_over_the_first_index_outermost() {
    let text =
        "data { array[2] matrix[2, 3] m; } generated quantities { row_vector[3] r = m[2, 1]; }";
    let data = json(r#"{"m": [[[1, 2, 3], [4, 5, 6]], [[7, 8, 9], [10, 11, 12]]]}"#);
    assert_eq!(
        try_draw(&try_model(text, &data, true).unwrap(), &[], 1).unwrap(),
        [7.0, 8.0, 9.0]
    );
}

#[test]
fn a_transposed_matrix_is_refused_with_both_shapes() {
    let message = refusal("matrix[2, 3] m;", r#"{"m": [[1, 2], [3, 4], [5, 6]]}"#);
    assert!(
        message.contains("2 x 3") && message.contains("3 x 2"),
        "{message}"
    );
}

#[test]
fn an_empty_list_fills_only_an_empty_matrix() {
    assert!(try_model("data { matrix[0, 3] m; }", &json(r#"{"m": []}"#), true).is_ok());
    assert!(refusal("matrix[2, 3] m;", r#"{"m": []}"#).contains("2 x 3"));
}

#[test]
fn a_value_outside_its_bounds_is_named() {
    let message = refusal(
        "real top; matrix<lower=0, upper=top>[2, 2] m;",
        r#"{"top": 3, "m": [[1, 4], [2, 3]]}"#,
    );
    assert!(
        message.contains("m[1,2]") && message.ends_with("is 4, but must be from 0 to 3"),
        "{message}"
    );
    let message = refusal(
        "array[2] vector<lower=[0, 5]'>[2] v;",
        r#"{"v": [[1, 6], [2, 4]]}"#,
    );
    assert!(
        message.contains("v[2,2]") && message.ends_with("is 4, but must be at least 5"),
        "{message}"
    );
    assert!(
        refusal("real<upper=1> p;", r#"{"p": "NaN"}"#).ends_with("is NaN, but must be at most 1")
    );
}

#[test]
fn structured_data_are_checked() {
    assert!(refusal("simplex[2] s;", r#"{"s": [0.5, 0.6]}"#).contains("simplex"));
    assert!(refusal("cov_matrix[2] c;", r#"{"c": [[1, 2], [2, 1]]}"#).contains("`c`"));
}

#[test]
fn impossible_counts_are_refused_with_their_row() {
    assert!(refusal("array[2] int y;", r#"{"y": [2, 2.5]}"#).contains("y[2]"));
    for (statement, row) in [
        ("y ~ poisson(a);", "row 9"),
        ("for (n in 1:9) y[n] ~ poisson(a);", "`n` is 9"),
    ] {
        let text = format!(
            "data {{ array[9] int y; }} parameters {{ real<lower=0> a; }} model {{ {statement} }}"
        );
        let error = try_model(
            &text,
            &json(r#"{"y": [2.0, 2, 2, 2, 2, 2, 2, 2, -1]}"#),
            true,
        )
        .unwrap_err()
        .to_string();
        assert!(error.contains("-1") && error.contains(row), "{error}");
    }
}

#[test]
fn the_levels_of_a_text_column_label_what_has_their_size() {
    let text = "data { int N; int J; array[N] int<lower=1, upper=J> town; }
        parameters { vector[J] effect; } generated quantities { int<lower=0, upper=N> count = N; }";
    let mut data = Data::new();
    data.read_bytes("towns.csv", b"town\nYork\nBath\nYork\n".as_slice())
        .unwrap();
    let posterior = program(text).posterior(&data, 0).unwrap();
    let layouts: Vec<_> = posterior.model().layouts().collect();
    assert_eq!(layouts[0].labels[0].as_deref().unwrap(), ["Bath", "York"]);
    assert_eq!(
        (layouts[1].lower, layouts[1].upper, layouts[1].integer),
        (Some(0.0), Some(3.0), true)
    );
}

#[test]
fn the_transformed_data_draw_from_the_seed() {
    let program = program("transformed data { real z = normal_rng(0, 1); } model { target += z; }");
    let [first, again, other] = [1, 1, 2]
        .map(|seed| density(program.posterior(&Data::new(), seed).unwrap().model(), &[]).0);
    assert_eq!(first, again);
    assert_ne!(first, other);
}

#[test]
fn an_index_of_zero_is_told_that_stan_counts_from_one() {
    let data = json(r#"{"g": [1, 0, 2], "n": 0}"#);
    for (text, is_hinted) in [
        ("data { array[3] int<lower=1, upper=2> g; }", true),
        (
            "transformed data { array[2] int<lower=1> h = {1, 0}; }",
            true,
        ),
        (
            "data { array[3] int g; } transformed data { int k = g[g[2]]; }",
            true,
        ),
        ("data { array[3] int<lower=0, upper=1> g; }", false),
        ("data { vector<lower=1>[3] g; }", false),
        ("data { int<lower=1> n; }", false),
    ] {
        let error = try_model(text, &data, true).unwrap_err();
        let help = error.suggestion().unwrap();
        assert_eq!(help.contains("counts from 1"), is_hinted, "{error}");
    }
}

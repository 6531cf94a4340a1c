use drawmill_formats::{Block, Chain, DrawTable, Variable};

use super::*;

/// Four draws: `x` is 1, 2, 3, 4, and the element `m[i,j]` is always `10 i + j`.
fn table() -> DrawTable<'static> {
    let matrix = Variable {
        labelled_by: vec![Some("J".to_owned()), Some("K".to_owned())],
        ..Variable::new("m", [2, 3], Block::Parameter)
    };
    let labels = |texts: &[&str]| texts.iter().map(|&text| text.to_owned()).collect();
    let mut columns = vec![vec![1.0, 2.0, 3.0, 4.0].into()];
    columns.extend([11.0, 21.0, 12.0, 22.0, 13.0, 23.0, 7.0].map(|value| vec![value; 4].into()));
    DrawTable {
        variables: vec![
            Variable::new("x", [], Block::Parameter),
            matrix,
            Variable::new("order[5]", [], Block::Unknown),
        ],
        labels: [
            ("J".to_owned(), labels(&["Lund", "New York"])),
            ("K".to_owned(), labels(&["2", "2020", "a, b"])),
        ]
        .into(),
        chains: vec![Chain {
            columns,
            ..Chain::default()
        }],
    }
}

fn probability(text: &str) -> Result<f64, EventError> {
    let table = table();
    Ok(Event::parse(text, &table)?.probability(&table)?.estimate)
}

#[test]
fn events_hold_in_the_expected_share_of_draws() {
    for (text, expected) in [
        ("x < 2", 0.25),
        ("x<=2", 0.5),
        ("x != 2", 0.75),
        ("x>-1e-3", 1.0),
        ("1 < x < 4", 0.5),
        ("4 >= x > 1 > 0", 0.75),
        ("x == 1 or x == 2 and x == 3", 0.25),
        ("(x == 1 || x == 2) && x > 1", 0.25),
        ("not x > 3 AND !(x = 1)", 0.5),
        ("1 + 2 * x - 1 - 1 == 5", 0.25),
        ("12 / x / 2 == 3", 0.25),
        ("-x^2 == -4", 0.25),
        ("2^x**2 == 16", 0.25),
        ("2^-x < .2", 0.5),
        ("abs(log(x / 2)) < 0.5", 0.5),
        ("inv_logit(x - 2) > 0.5", 0.5),
        ("pow(x, 2) > 8", 0.5),
        ("min(x, 3) == 3", 0.5),
        ("max(m, 6 * x) == m[2,3]", 0.75),
        ("sum(m) == 102 and mean(m) == 17", 1.0),
        ("x > 2 and log(x - 2.5) < 0", 0.25),
    ] {
        assert_eq!(probability(text), Ok(expected), "{text}");
    }
}

#[test]
fn elements_are_found_by_position_and_by_label() {
    for text in [
        "m[2, 1] == 21",
        "m[1][3] == 13",
        "m[Lund,3] == 13",
        "m[ New York , 2020] == 22",
        "m['New York', \"a, b\"] == 23",
        "m[1, \"2\"] == 11",
        "order[5] == 7",
    ] {
        assert_eq!(probability(text), Ok(1.0), "{text}");
    }
}

#[test]
fn faults_point_at_their_cause() {
    for (text, part, cause) in [
        ("x + 1", "x + 1", "compare it"),
        ("x > 1 and x", "x", "not a condition"),
        ("(x > 1) + 1 > 0", "(x > 1)", "a number is needed"),
        ("X > 1", "X", "did you mean `x`?"),
        ("tau > 1", "tau", "there are `x`, `m` and"),
        ("m > 1", "m", "whole array"),
        ("m[1] > 1", "m[1]", "takes 2 indices"),
        ("x[1] > 1", "x[1]", "takes no index"),
        ("m[0,1] > 1", "0", "from 1 to 2"),
        ("m[1,4] > 1", "4", "from 1 to 3"),
        ("m[lund,1] > 1", "lund", "did you mean `Lund`?"),
        ("m[1,2] > 1", "2", "both a label and a position"),
        ("m['a,1] > 1", "'", "never closed"),
        ("sqr(x) > 1", "sqr", "did you mean `sqrt`?"),
        ("x > 0,5", ",", "expected an operator"),
        ("x > é§", "é", "no variable"),
        ("(x > 1", "", "expected `)`, but the event ends"),
        ("", "", "expected a number"),
        (
            "log(x - 2) < 0",
            "log(x - 2) < 0",
            "undefined in 1 of 4 draws",
        ),
    ] {
        let error = probability(text).unwrap_err();
        assert_eq!(&text[error.span.clone()], part, "{text}");
        assert!(error.cause.contains(cause), "{text}: {error}");
    }
}

#[test]
fn an_error_shows_a_caret_under_the_fault() {
    let shown = probability("1 < m[9,1]").unwrap_err().to_string();
    assert!(shown.ends_with("\n  1 < m[9,1]\n        ^"), "{shown}");
}

#[test]
fn deep_nesting_is_refused_but_a_long_sum_is_not() {
    for opening in ["(", "-", "!", "abs(", "2^"] {
        let error = probability(&opening.repeat(100_000)).unwrap_err();
        assert_eq!(error.cause, "nested more than 100 deep");
    }
    assert_eq!(
        probability(&format!("{}0 > 25000", "x+".repeat(10_000))),
        Ok(0.5)
    );
}

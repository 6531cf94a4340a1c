use drawmill_formats::{BoundData, DataError, Missing};

use crate::support::*;

fn groups(text: &str) -> Result<BoundData, DataError> {
    bind(
        "g.csv",
        text,
        &[int("N", &[]), int("J", &[]), bounded("g", "1", "J")],
    )
}

#[test]
fn text_is_coded_from_one_in_sorted_order() {
    let bound = groups("g\nsouth\nnorth\n007\nsouth\n12\nwest\n").unwrap();
    assert_eq!(values(&bound, "N", &[]), [6.0]);
    assert_eq!(values(&bound, "J", &[]), [5.0]);
    assert_eq!(values(&bound, "g", &[6]), [4.0, 3.0, 1.0, 4.0, 2.0, 5.0]);
    assert_eq!(
        bound.labels("J").unwrap(),
        ["007", "12", "north", "south", "west"]
    );
    let place = bound.place("g", 1).to_string();
    assert_eq!(place, "g.csv, line 3, column `g` (the code of \"north\")");
}

#[test]
fn labels_that_differ_by_case_or_spaces_are_refused_with_both_rows() {
    for variant in [
        "new york",
        "New York ",
        "New  York",
        "NewYork",
        "New York.",
        "Ｎew York",
    ] {
        let text = format!("g\nNew York\nOhio\n{variant}\n");
        assert_says(
            groups(&text),
            &["line 4", "line 2", "differ only by case or spaces"],
        );
    }
}

#[test]
fn an_accent_is_the_same_however_it_is_encoded() {
    let bound = groups("g\nB\u{e9}arn\nBe\u{301}arn\n").unwrap();
    assert_eq!(bound.labels("J").unwrap(), ["Béarn"]);
}

#[test]
fn columns_with_one_upper_bound_share_their_codes() {
    let teams = [
        int("J", &[]),
        bounded("home", "1", "J"),
        bounded("away", "1", "J"),
    ];
    let bound = bind("g.csv", "home, away\nb, c\nc, a\n", &teams).unwrap();
    assert_eq!(values(&bound, "J", &[]), [3.0]);
    assert_eq!(values(&bound, "home", &[2]), [2.0, 3.0]);
    assert_eq!(values(&bound, "away", &[2]), [3.0, 1.0]);
}

#[test]
fn a_label_that_only_dropped_rows_have_is_no_level() {
    let mut data = data(&[("g.csv", "g,y\na,NA\nb,1\n")]);
    let declarations = [int("J", &[]), bounded("g", "1", "J"), real("y", &["N"])];
    let bound = data.on_missing(Missing::Drop).bind(&declarations).unwrap();
    assert_eq!(bound.labels("J").unwrap(), ["b"]);
}

#[test]
fn text_is_not_coded_into_a_zero_one_outcome() {
    let outcome = [bounded("y", "0", "1")];
    assert_says(
        bind("g.csv", "y\nyes\nyes\n", &outcome),
        &["line 2", "coded from 1"],
    );
    let bound = bind("g.csv", "y\nTRUE\nFALSE\n", &outcome).unwrap();
    assert_eq!(values(&bound, "y", &[2]), [1.0, 0.0]);
    assert_eq!(
        values(&groups("g\nTRUE\nFALSE\n").unwrap(), "g", &[2]),
        [2.0, 1.0]
    );
}

#[test]
fn numbered_groups_give_their_count_only_without_gaps() {
    assert_eq!(values(&groups("g\n2\n1\n3\n2\n").unwrap(), "J", &[]), [3.0]);
    for text in ["g\n1\n3\n3\n", "g\n0\n1\n2\n"] {
        assert_says(
            groups(text).unwrap().get("J", &[]),
            &["number the groups from 1"],
        );
    }
    let trials = bind(
        "g.csv",
        "y\n1\n2\n",
        &[int("n", &[]), bounded("y", "0", "n")],
    );
    assert!(!trials.unwrap().contains("n"));
}

#[test]
fn labels_that_are_not_utf8_are_refused() {
    let bound = bind("g.csv", *b"g\nB\xe9arn\n", &[bounded("g", "1", "J")]);
    assert_says(bound, &["line 2, column `g`", "UTF-8"]);
}

#[test]
fn data_for_each_label_is_told_the_order_it_must_have() {
    let data = data(&[("g.csv", "g\nb\na\nb\n"), ("u.json", r#"{"u": [1, 2]}"#)]);
    let bound = data
        .bind(&[int("J", &[]), bounded("g", "1", "J"), real("u", &["J"])])
        .unwrap();
    assert_eq!(
        bound.notes(),
        ["`u` must follow the sorted order of the labels: a, b"]
    );
}

#[test]
fn a_stated_level_count_must_agree_with_the_labels() {
    let (mut data, declarations) = (
        data(&[("g.csv", "g\nb\na\n")]),
        [int("J", &[]), bounded("g", "1", "J")],
    );
    assert!(data.insert("J", 2).bind(&declarations).is_ok());
    let bound = data.insert("J", 5).bind(&declarations);
    assert_says(
        bound,
        &["`J`: the value is 5", "labels in g.csv, column `g` is 2"],
    );
}

use drawmill_formats::{Array, Data};
use proptest::prelude::*;

use crate::support::*;

#[test]
fn matrices_are_read_by_rows() {
    let bound = bind(
        "d.json",
        r#"{"X": [[1, 2, 3], [4, 5, 6]]}"#,
        &[real("X", &["2", "3"])],
    )
    .unwrap();
    assert_eq!(values(&bound, "X", &[2, 3]), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    assert_eq!(bound.place("X", 3).to_string(), "d.json, `X[2,1]`");
}

#[test]
fn a_transposed_matrix_is_refused_with_both_shapes() {
    let bound = bind(
        "d.json",
        r#"{"X": [[1, 2, 3], [4, 5, 6]]}"#,
        &[real("X", &["3", "2"])],
    )
    .unwrap();
    assert_says(
        bound.get("X", &[3, 2]),
        &["d.json", "`X`", "3 x 2", "2 x 3", "transposed"],
    );
    assert_says(bound.get("X", &[6]), &["a list of 6", "2 x 3"]);
}

#[test]
fn sizes_are_not_guessed_from_json() {
    let declarations = [int("N", &[]), real("y", &["N"])];
    let bound = bind("d.json", r#"{"n": 2, "y": [1, 2]}"#, &declarations).unwrap();
    assert_says(
        bound.get("N", &[]),
        &["no value for `N`", "should `n` be named `N`?"],
    );
}

#[test]
fn large_whole_numbers_are_reals_but_not_ints() {
    let text = r#"{"y": [3000000000, 1.5], "k": [2.0, 3000000000], "h": [2, 2.5]}"#;
    let declarations = [real("y", &["2"]), int("k", &["2"]), int("h", &["2"])];
    let bound = bind("d.json", text, &declarations).unwrap();
    assert_eq!(values(&bound, "y", &[2]), [3e9, 1.5]);
    assert_says(bound.get("k", &[2]), &["`k[2]`", "range of an int"]);
    assert_says(
        bound.get("h", &[2]),
        &["`h[2]`", "2.5 is not a whole number"],
    );
}

#[test]
fn an_empty_list_is_any_container_with_a_zero_dimension() {
    let declarations = [
        real("X", &["N", "K"]),
        real("Y", &["N", "K"]),
        real("Z", &["N"]),
    ];
    let bound = bind("d.json", r#"{"X": [], "Y": [[], []]}"#, &declarations).unwrap();
    for (name, shape) in [("X", [0, 3]), ("X", [3, 0]), ("Y", [2, 0]), ("Z", [0, 1])] {
        assert_eq!(values(&bound, name, &shape), [0.0; 0]);
    }
    assert_says(bound.get("X", &[2, 3]), &["2 x 3", "a list of 0"]);
    assert_says(bound.get("Y", &[3, 0]), &["3 x 0", "2 x 0"]);
}

#[test]
fn every_spelling_of_a_non_finite_number_is_read() {
    let text = r#"{"y": ["Inf", "Infinity", Infinity, Inf, "-Inf", "-Infinity", -Infinity, -Inf ,
                         "NaN", NaN], "Inf": 1}"#;
    let bound = bind("d.json", text, &[real("y", &["10"]), real("Inf", &[])]).unwrap();
    let y = values(&bound, "y", &[10]);
    assert_eq!(y[..4], [f64::INFINITY; 4]);
    assert_eq!(y[4..8], [f64::NEG_INFINITY; 4]);
    assert!(y[8].is_nan() && y[9].is_nan());
    assert_eq!(values(&bound, "Inf", &[]), [1.0]);
}

#[test]
fn flaws_name_their_element() {
    for (value, parts) in [
        ("[[1, 2], [3]]", ["`y[2]`", "not rectangular"]),
        ("[1, [2]]", ["`y[2]`", "not rectangular"]),
        ("[[1], 2]", ["`y[2]`", "not rectangular"]),
        ("[[], 2]", ["`y[2]`", "not rectangular"]),
        ("[1, null]", ["`y[2]`", "`null` is not a number"]),
        (r#"[1, "2"]"#, ["`y[2]`", "without quotes"]),
        (r#"{"1": 2}"#, ["`y`", "not a number"]),
        (r#"1, "y": 2"#, ["`y`", "also given in the same file"]),
        ("[1 2]", ["not valid JSON", "line 1"]),
    ] {
        assert_says(
            bind(
                "d.json",
                format!(r#"{{"y": {value}}}"#),
                &[real("y", &["2"])],
            ),
            &parts,
        );
    }
}

#[test]
fn flaws_in_unused_variables_are_ignored() {
    let text = r#"{"note": "pilot", "ragged": [[1], []], "more": {"a": [null]}, "y": 2}"#;
    let bound = bind("d.json", text, &[real("y", &[])]).unwrap();
    assert_eq!(values(&bound, "y", &[]), [2.0]);
}

#[test]
fn deep_nesting_is_refused_before_the_stack_overflows() {
    for opening in ["[", r#"{"a":"#] {
        let text = format!(r#"{{"y": {}"#, opening.repeat(100_000));
        assert_says(bind("d.json", text, &[]), &["nested more than 64 deep"]);
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn written_data_reads_back_with_the_same_bits(bits in prop::collection::vec(any::<u64>(), 3)) {
        let mut numbers: Vec<f64> = bits.into_iter().map(f64::from_bits).collect();
        numbers.retain(|number| !number.is_nan());
        numbers.extend([-0.0, 5e-324, 1e300, 1e21, 0.1 + 0.2, f64::NEG_INFINITY]);
        let shape = [numbers.len(), 1];
        let declarations = [real("X", &["N", "K"])];
        let array = Array::new(shape.to_vec(), numbers.clone()).unwrap();
        let mut text = Vec::new();
        Data::new().insert("X", array).bind(&declarations).unwrap().write_json(&mut text).unwrap();
        let read = values(&bind("d.json", text, &declarations).unwrap(), "X", &shape);
        prop_assert!(read.iter().map(|x| x.to_bits()).eq(numbers.iter().map(|x| x.to_bits())));
    }
}

//! Several files and single values together.

use drawmill_formats::Data;

use crate::support::*;

#[test]
fn files_and_values_merge_and_values_take_precedence() {
    let mut data = data(&[("y.csv", "y\n1\n2\n"), ("p.json", r#"{"a": 1, "b": 2}"#)]);
    data.assign("b = .5")
        .unwrap()
        .assign("w=[3, 4, 5]")
        .unwrap()
        .insert("c", 7);
    let scalars = ["N", "K", "a", "c"].map(|name| int(name, &[]));
    let others = [real("b", &[]), real("y", &["N"]), real("w", &["K"])];
    let bound = data.bind(&[&scalars[..], &others].concat()).unwrap();
    let read = ["N", "K", "a", "b", "c"].map(|name| values(&bound, name, &[])[0]);
    assert_eq!(read, [2.0, 3.0, 1.0, 0.5, 7.0]);
}

#[test]
fn files_may_repeat_a_value_but_not_contradict_it() {
    let (first, declarations) = (("a.json", r#"{"y": [2]}"#), [real("y", &["1"])]);
    assert!(
        data(&[first, ("b.json", r#"{"y": [2]}"#)])
            .bind(&declarations)
            .is_ok()
    );
    for second in [("b.json", r#"{"y": [3]}"#), ("b.csv", "y\n3\n")] {
        let bound = data(&[first, second]).bind(&declarations);
        assert_says(bound, &[second.0, "`y` is also given in a.json"]);
    }
}

#[test]
fn a_stated_size_must_agree_with_the_table() {
    let data = data(&[("y.csv", "y\n1\n2\n"), ("n.json", r#"{"N": 3}"#)]);
    let bound = data.bind(&[int("N", &[]), real("y", &["N"])]).unwrap();
    assert_eq!(values(&bound, "N", &[]), [3.0]);
    assert_says(
        bound.get("y", &[3]),
        &["y.csv, column `y`", "a list of 3", "a list of 2"],
    );
}

#[test]
fn a_mistyped_assignment_is_refused() {
    let bound = Data::new()
        .assign("sigam=2")
        .unwrap()
        .bind(&[real("sigma", &[])]);
    assert_says(bound, &["--set", "no `sigam`", "did you mean `sigma`?"]);
    for text in ["N", "=2", "N=two", "N=1,5", "N=[1,[2]]"] {
        assert_says(Data::new().assign(text), &[text, "NAME=VALUE"]);
    }
}

#[test]
fn columns_come_from_a_file_on_disk_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("data.TXT");
    std::fs::write(&path, "x\ty\n1\t2\n3\t4\n").unwrap();
    let data = Data::from_file(&path).unwrap();
    assert_eq!(data.columns(["y", "x"]).unwrap(), [[2.0, 4.0], [1.0, 3.0]]);
    assert_says(data.columns(["x", "z"]), &["no value for `z`"]);
    assert_says(
        Data::from_file(folder.path().join("no.csv")),
        &["no.csv: cannot be read"],
    );
}

#[test]
fn data_that_were_pasted_with_their_code_fence_are_refused_by_name() {
    for (name, text) in [("a.csv", "x,y\n1,2"), ("a.json", "{\"x\": 1}")] {
        let fenced = format!("\n```\n{text}\n```\n");
        assert_says(bind(name, fenced, &[]), &[name, "Markdown code block"]);
    }
}

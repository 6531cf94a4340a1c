use drawmill_formats::{BoundData, DataError, Declaration, Missing};
use proptest::prelude::*;

use crate::support::*;

const CLEAN: &str = "name,wage,educ\nAda,3.1,11\nEmmy,-0.25,12\nSofia,1200.5,8\n";

fn declarations() -> [Declaration; 3] {
    [int("N", &[]), real("wage", &["N"]), int("educ", &["N"])]
}

fn read(bytes: impl Into<Vec<u8>>) -> Result<BoundData, DataError> {
    bind("w.csv", bytes, &declarations())
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(to_bytes)
        .collect()
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    let semicolons = CLEAN.replace(',', ";");
    let texts = [
        CLEAN.to_owned(),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "\t").replace('.', ","),
        CLEAN.replace(',', " , "),
        CLEAN.replace(',', ",\u{a0}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n\n , ,\n"),
        CLEAN.replace('-', "\u{2212}"),
        CLEAN.replace(",12\n", ",12.0\n"),
        CLEAN.replace("Ada", "\"Lovelace,\nAda\""),
        CLEAN.replace("wage", " \"wage\""),
        CLEAN.to_uppercase(),
        semicolons.replace('.', ","),
        format!("sep=;\n{semicolons}"),
        format!("\u{feff}{CLEAN}"),
        format!("Wages, 1976; a sample,,\nN,3,\n# by wage\n,,\n{CLEAN}"),
    ];
    let encoded = [
        utf16(CLEAN, u16::to_le_bytes),
        utf16(CLEAN, u16::to_be_bytes),
    ];
    let latin = [CLEAN
        .bytes()
        .map(|b| if b == b'A' { 0xc5 } else { b })
        .collect()];
    for bytes in (texts.map(String::into_bytes).into_iter())
        .chain(encoded)
        .chain(latin)
    {
        let shown = String::from_utf8_lossy(&bytes).into_owned();
        let bound = read(bytes).unwrap_or_else(|error| panic!("{shown:?}: {error}"));
        assert_eq!(values(&bound, "N", &[]), [3.0], "{shown:?}");
        assert_eq!(
            values(&bound, "wage", &[3]),
            [3.1, -0.25, 1200.5],
            "{shown:?}"
        );
        assert_eq!(values(&bound, "educ", &[3]), [11.0, 12.0, 8.0], "{shown:?}");
    }
}

#[test]
fn doubtful_tables_are_refused_with_the_line_and_the_cause() {
    for (text, parts) in [
        (
            "wage,educ\n\"1,234\",8\n",
            ["line 2", "thousands separator"],
        ),
        (
            "wage;educ\n12;8\n1.234;8\n",
            ["line 3", "thousands separator"],
        ),
        (
            "wage;educ\n1,5;8\n2;1.234\n",
            ["`1.234` on line 3", "one decimal mark"],
        ),
        (
            "wage,educ\n\"1,234.5\",8\n",
            ["line 2, column `wage`", "thousands"],
        ),
        (
            "wage,educ\n3,1,11\n",
            ["line 2", "2 cells, but this row has 3"],
        ),
        (
            "wage,educ\n3,11\n4\n",
            ["line 3", "2 cells, but this row has 1"],
        ),
        (
            "wage,educ\nUSD,years\n3,1\n",
            ["line 2, column `wage`", "`USD`"],
        ),
        (
            "wage,educ\n1e999,1\n",
            ["line 2", "`1e999` is not a number"],
        ),
        (
            "wage,educ\n1,1\n2,2\n3,ca. 9\n",
            ["line 4, column `educ`", "`ca. 9`"],
        ),
        (
            "wage,educ\n1,8 yr\n2,9 yr\n",
            ["line 2, column `educ`", "units"],
        ),
        (
            "id,wage,educ\na,1,2\nTotal,1,2\n",
            ["line 3", "looks like a total"],
        ),
        ("wage,educ,id\n1,2,\"a\n3,4,b\n", ["line 2", "never closes"]),
        ("wage,educ,wage\n1,2,3\n", ["`wage`", "another column"]),
        ("wage,educ\n", ["w.csv", "no rows"]),
        (" \n", ["w.csv", "empty"]),
        ("PK\u{3}\u{4}\0\0", ["w.csv", "CSV UTF-8"]),
    ] {
        assert_says(read(text), &parts);
    }
}

#[test]
fn a_group_may_be_called_total() {
    let bound = read("id,wage,educ\ntotal,1,2\nfree,3,4\ntotal,5,6\n").unwrap();
    assert_eq!(values(&bound, "wage", &[3]), [1.0, 3.0, 5.0]);
}

#[test]
fn places_count_lines_as_an_editor_does() {
    let text = "Title\r\n\r\nid,wage,educ\r\n\"a\r\nb\",1,2\r\n\r\nc,3,4.5";
    let bound = read(text).unwrap();
    assert_eq!(
        bound.place("wage", 0).to_string(),
        "w.csv, line 4, column `wage`"
    );
    assert_says(
        bound.get("educ", &[2]),
        &["line 7, column `educ`", "4.5 is not a whole"],
    );
}

const GAPS: &str = "note,wage,educ\n,1,2\nx,NA,3\nx,4,\nNA,5,6\n";

#[test]
fn missing_cells_in_used_columns_are_refused_by_row() {
    assert_says(
        read(GAPS),
        &["line 3 (`wage`), line 4 (`educ`);", "--missing drop"],
    );
    let lone = bind("y.csv", "y\n1\n\"\"\n2\n", &[real("y", &["N"])]);
    assert_says(lone, &["line 3 (`y`)"]);
}

#[test]
fn dropped_rows_are_counted_and_shrink_the_size() {
    let mut data = data(&[("w.csv", GAPS)]);
    let bound = data
        .on_missing(Missing::Drop)
        .bind(&declarations())
        .unwrap();
    assert_eq!(values(&bound, "N", &[]), [2.0]);
    assert_eq!(values(&bound, "educ", &[2]), [2.0, 6.0]);
    assert_eq!(bound.place("educ", 1).line, Some(5));
    assert_eq!(
        bound.notes(),
        ["w.csv: dropped 2 of 4 rows for missing values (lines 3, 4)"]
    );
}

#[test]
fn rows_are_not_dropped_from_under_another_file() {
    let mut data = data(&[("a.csv", "wage\n1\nNA\n3\n"), ("b.csv", "educ\nNA\n2\n3\n")]);
    let bound = data.on_missing(Missing::Drop).bind(&declarations());
    assert_says(bound, &["a.csv", "misalign `educ`"]);
}

#[test]
fn an_exact_name_wins_over_another_case() {
    let declarations = [int("N", &[]), int("n", &["N"]), real("y", &["N"])];
    for header in ["Y,y,n", "Y,y,N"] {
        let bound = bind("d.csv", format!("{header}\n1,2,7\n3,4,7\n"), &declarations).unwrap();
        assert_eq!(values(&bound, "N", &[]), [2.0]);
        assert_eq!(values(&bound, "n", &[2]), [7.0, 7.0]);
        assert_eq!(values(&bound, "y", &[2]), [2.0, 4.0]);
    }
    let bound = bind("d.csv", "Y\n1\n", &[real("y", &["N"]), real("Y", &["N"])]).unwrap();
    assert!(bound.contains("Y") && !bound.contains("y"));
}

#[test]
fn a_constant_column_fills_a_scalar() {
    let declarations = [int("births", &[]), real("sigma", &[])];
    let bound = bind("d.csv", "births,sigma\n980,2\n980,2\n", &declarations).unwrap();
    assert_eq!(values(&bound, "births", &[]), [980.0]);
    let varying = bind("d.csv", "births,sigma\n980,2\n980,3\n", &declarations);
    assert_says(varying, &["line 3, column `sigma`", "one number"]);
}

#[test]
fn numbered_columns_fill_a_matrix_and_its_sizes() {
    let declarations = [int("N", &[]), int("K", &[]), real("X", &["N", "K"])];
    for header in ["x2,y,x1", "X.2,y,X.1", "X[2],y,X[1]", "X_1,y,X_0"] {
        let bound = bind(
            "d.csv",
            format!("{header}\n2,0,1\n4,0,3\n6,0,5\n"),
            &declarations,
        )
        .unwrap();
        assert_eq!(values(&bound, "K", &[]), [2.0]);
        assert_eq!(values(&bound, "X", &[3, 2]), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
        assert_eq!(bound.place("X", 5).line, Some(4));
    }
    assert_says(
        bind("d.csv", "X1,X3\n1,2\n", &declarations),
        &["no gaps", "X1, X3"],
    );
}

#[test]
fn an_absent_column_is_reported_with_the_columns_that_exist() {
    let bound = read("wages,years\n1,2\n").unwrap();
    assert_says(
        bound.get("N", &[]),
        &["nor for `wage`, `educ`", "w.csv has `wages`, `years`"],
    );
    assert_says(
        bound.get("wage", &[1]),
        &["should `wages` be named `wage`?"],
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_body_gives_columns_of_the_inferred_length_or_an_error(
        body in "([0-9]{1,4}|[,,,;\n\n\r\". aé-]|NA){0,30}",
    ) {
        let mut data = data(&[("w.csv", &format!("wage,educ\n{body}"))]);
        if let Ok(bound) = data.on_missing(Missing::Drop).bind(&declarations()) {
            let rows = values(&bound, "N", &[])[0] as usize;
            for name in ["wage", "educ"] {
                prop_assert_eq!(bound.array(name).unwrap().shape(), [rows]);
            }
        }
    }
}

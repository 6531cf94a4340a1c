//! The table, the JSON and the text of an estimate.

use drawmill_diagnostics::{Estimate, Role, Variable, summarize};
use serde_json::{Value, json};

use crate::simulate::{autoregressive, chains, mapped, random};

#[test]
fn digits_follow_each_variables_spread() {
    let normal = autoregressive(&mut random(), 1000, 0.0);
    let rate = mapped(&normal, |value| 0.446 + 0.0159 * value);
    let huge = mapped(&normal, |value| 1e8 + 2e6 * value);
    let tiny = mapped(&normal, |value| 1e-9 * value);
    let count = mapped(&normal, |value| (20.0 + 4.0 * value).round());
    let one = chains(1000, || 1.0);
    let variables = [
        Variable::parameter("θ", &rate),
        Variable::parameter("huge", &huge),
        Variable::parameter("tiny", &tiny),
        Variable::new("count", Role::Derived, &count),
        Variable::new("one\u{1b}", Role::Constant, &one),
    ];
    let text = summarize(&variables, &[], 0.9).unwrap().to_string();
    assert_eq!(
        text,
        include_str!("../fixtures/table.txt").trim_end(),
        "\n{text}\n"
    );
}

#[test]
fn a_long_table_is_short_and_keeps_its_worst_row() {
    let mut random = random();
    let good = autoregressive(&mut random, 250, -0.2);
    let slow = autoregressive(&mut random, 250, 0.99);
    for spelling in [
        |index| format!("beta[{index}]"),
        |index| format!("beta_{index}"),
    ] {
        let variable = |index: usize| {
            Variable::parameter(spelling(index), if index == 777 { &slow } else { &good })
        };
        let summary = summarize(&(1..=1000).map(variable).collect::<Vec<_>>(), &[], 0.95).unwrap();
        let table = summary.table().to_string();
        let marked: Vec<&str> = table.lines().filter(|line| line.ends_with('!')).collect();
        assert!(
            marked.len() == 1 && marked[0].starts_with(&spelling(777)),
            "{table}"
        );
        assert!(table.lines().count() <= 64, "{table}");
        assert!(table.ends_with(&format!(
            "223 more, {} to {}",
            spelling(778),
            spelling(1000)
        )));
        assert_eq!(format!("{:#}", summary.table()).lines().count(), 1001);
    }
}

#[test]
fn labels_line_up_on_a_terminal_and_name_the_omitted_rows() {
    let draws = autoregressive(&mut random(), 1000, 0.0);
    let variable = |index: usize| Variable::parameter(format!("a[{index}]"), &draws);
    let mut summary = summarize(&(1..=50).map(variable).collect::<Vec<_>>(), &[], 0.95).unwrap();
    // Each of the two characters in the second label takes two columns.
    for (at, label) in [(0, "Oslo"), (1, "東京"), (3, "Bern"), (49, "Rome")] {
        summary.variables[at].label = Some(format!("a[{label}]"));
    }
    let table = summary.table().to_string();
    let lines: Vec<&str> = table.lines().collect();
    assert_eq!(lines[2], lines[1].replace("Oslo", "東京"));
    assert_eq!(lines[4], "  ... 47 more, a[Bern] to a[Rome]");
}

#[test]
fn a_small_error_is_not_shown_as_zero() {
    let draws = autoregressive(&mut random(), 1000, 0.0);
    let mut summary = summarize(&[Variable::parameter("a", &draws)], &[], 0.95).unwrap();
    summary.variables[0].mcse_mean = 0.000_042;
    let table = summary.table().to_string();
    let row = table.lines().nth(1).unwrap();
    assert_eq!(row.split_whitespace().nth(2), Some("0.00004"), "{table}");
}

#[test]
fn json_has_the_published_names_and_null_for_undefined() {
    let constant = chains(10, || 2.5);
    let summary = summarize(&[Variable::parameter("a", &constant)], &[], 0.95).unwrap();
    let text = serde_json::to_string(&summary).unwrap();
    let expected = json!({
        "verdict": "fail", "problems": [summary.verdict.problems[0].to_string()], "notes": [],
        "chains": 4, "draws": 10, "level": 0.95,
        "variables": [{
            "name": "a", "mean": 2.5, "sd": 0.0, "median": 2.5, "interval": [2.5, 2.5],
            "hdi": [[2.5, 2.5]], "mcse_mean": null, "mcse_sd": null,
            "ess_bulk": null, "ess_tail": null, "rhat": null
        }]
    });
    assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), expected);
}

#[test]
fn an_estimate_shows_two_digits_of_its_error() {
    let estimate = |estimate, mcse| Estimate { estimate, mcse };
    assert_eq!(estimate(0.992826, 0.001432).to_string(), "0.9928 ± 0.0014");
    assert_eq!(estimate(-0.00001, 0.2).to_string(), "0.00 ± 0.20");
    assert_eq!(
        estimate(1.23456e-9, 2.5e-12).to_string(),
        "1.2346e-9 ± 2.5e-12"
    );
    assert_eq!(format!("{:.2}", estimate(0.126, 0.011)), "0.13 ± 0.01");
}

#[test]
fn columns_align_by_the_width_on_screen_and_lists_stay_short() {
    use drawmill_diagnostics::text::{columns, list, sentence, significant};

    let rows =
        [["", "mean"], ["東京", "1.5"], ["a\u{1b}", ""]].map(|row| row.map(Into::into).to_vec());
    assert_eq!(columns(&rows), "      mean\n東京   1.5\na\u{fffd}");
    let short = [-2.9999999999, 1200.0, 0.12346, 1.5e-12].map(|value| significant(value, 4));
    assert_eq!(short, ["-3", "1200", "0.1235", "1.5e-12"]);
    assert_eq!(list(&["a"]), "`a`");
    assert_eq!(list(&["a", "b", "c"]), "`a`, `b` and `c`");
    assert_eq!(list(&[1, 2, 3, 4, 5, 6]), "`1`, `2`, `3`, `4` and 2 more");
    assert_eq!(sentence("there is no `x`"), "There is no `x`.");
}

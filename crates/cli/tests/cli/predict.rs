//! `drawmill predict`.

use crate::support::{Desk, assert_holds, assert_within_error};

const TEN_OF_TEN: &str =
    "proportion.stan --set trials=10 --set successes=10 --set a=2 --set b=2 --seed 1";

#[test]
fn the_next_success_is_predicted_from_the_posterior_or_the_prior() {
    for (source, exact) in [("", 12.0 / 14.0), ("--prior", 0.5)] {
        let line = format!("predict {TEN_OF_TEN} {source} --new trials=1 --prob successes==1");
        let answer = Desk::new().json(&line);
        let (event, mean) = (&answer["probabilities"][0], &answer["entries"][0]["mean"]);
        assert_within_error(&event["estimate"], &event["mcse"], exact);
        assert_within_error(&mean["estimate"], &mean["mcse"], exact);
    }
}

#[test]
fn a_saved_run_is_checked_predicts_new_rows_and_exports_its_replicates() {
    let desk = Desk::new();
    desk.run("sample wages.stan --data wages.csv --seed 1 --draws 300 --output run")
        .exits(0);
    let parts = [
        "wage[12]",
        "... 514 more",
        "Check of wage",
        "lean more to the right",
    ];
    assert_holds(&desk.run("predict run").exits(0).stdout, &parts);

    desk.write("new.csv", "educ\n12\n16\n");
    let answer = desk.json("predict run --new new.csv --output draws.csv");
    let mean = &answer["entries"][1]["mean"];
    assert_within_error(
        &mean["estimate"],
        &mean["mcse"],
        -0.904851665458 + 16.0 * 0.541359257874,
    );
    assert!(
        desk.read("draws.csv")
            .starts_with(".chain,.iteration,.draw,wage[1],wage[2]\n")
    );
    let one_row = desk.json("predict run --new educ=16");
    assert_eq!(one_row["entries"].as_array().unwrap().len(), 1);
    desk.run("predict run --new educ=high")
        .refuses(&["--new educ=high"]);
    desk.run("predict run --prior").refuses(&["proper"]);

    desk.run("export run --zarr fit.zarr").exits(0);
    assert!(desk.path("fit.zarr/posterior_predictive/wage").is_dir());
}

#[test]
fn draws_that_failed_their_verdict_make_the_prediction_untrustworthy() {
    let desk = Desk::new();
    desk.run(&format!("sample {TEN_OF_TEN} --draws 10 --output run"))
        .exits(3);
    assert_holds(&desk.run("predict run").exits(3).stdout, &["FAIL"]);
}

#[test]
fn new_rows_may_have_typed_labels_and_blank_outcomes() {
    let desk = Desk::new();
    desk.write(
        "towns.stan",
        "data { int N, J; array[N] int<lower=1, upper=J> town; vector[N] x, y; }
        parameters { vector[J] level; } model { y ~ normal(level[town] + x, 1); }",
    );
    desk.write("towns.csv", "town,x,y\nOslo,0,10\nBergen,0,20\n");
    desk.write("blank.csv", "town,x,y\nOslo,1,NA\nBergen,2,\n");
    desk.write("gap.csv", "town,x\nOslo,NA\nBergen,2\n");
    desk.run("sample towns.stan --data towns.csv --seed 1 --output run")
        .exits(0);
    for (new, exact) in [
        ("town=Oslo --new x=1", &[11.0][..]),
        ("town=[Bergen,Oslo] --new x=[1,2]", &[21.0, 12.0]),
        ("blank.csv", &[11.0, 22.0]),
        ("gap.csv --missing drop", &[22.0]),
    ] {
        let answer = desk.json(&format!("predict run --new {new}"));
        let entries = answer["entries"].as_array().unwrap();
        assert_eq!(entries.len(), exact.len(), "{new}");
        for (entry, &exact) in entries.iter().zip(exact) {
            assert_within_error(&entry["mean"]["estimate"], &entry["mean"]["mcse"], exact);
        }
    }
    desk.run("predict run --new town=Rome --new x=1")
        .refuses(&["no label", "Oslo"]);
    desk.run("predict run --new towns=Oslo --new x=1")
        .refuses(&["did you mean `town`?"]);
    desk.run("predict run --new gap.csv")
        .refuses(&["line 2", "--missing drop"]);
    desk.write("spaced.txt", "town x y\nOslo 0 10\n");
    desk.run("sample towns.stan --data spaced.txt")
        .refuses(&["not spaces"]);
}

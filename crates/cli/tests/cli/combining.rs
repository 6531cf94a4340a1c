//! `summary` of several runs.

use crate::support::{Desk, assert_holds, variable};

const NORMAL: &str = "data { real y; } parameters { real x; } model { y ~ normal(x, 1); }";

fn desk_with_run() -> Desk {
    let desk = Desk::new();
    desk.write("m.stan", NORMAL)
        .json("sample m.stan --set y=1 --seed 1 --output a");
    desk
}

#[test]
fn runs_with_different_seeds_are_the_chains_of_one() {
    let desk = desk_with_run();
    desk.json("sample m.stan --set y=1 --seed 2 --chains 2 --output b");
    let mean = |paths: &str| {
        let answer = desk.json(&format!("summary {paths}"));
        variable(&answer, "x")["mean"].as_f64().unwrap()
    };
    assert_eq!(desk.json("summary a b")["chains"], 6);
    assert!((mean("a b") - (2.0 * mean("a") + mean("b")) / 3.0).abs() < 1e-12);
}

#[test]
fn longer_runs_are_cut_with_a_note() {
    let desk = desk_with_run();
    desk.json("sample m.stan --set y=1 --seed 2 --draws 1500 --output b");
    let outcome = desk.run("summary b a --json").exits(0);
    assert_eq!(outcome.json()["draws"], 1000);
    assert_holds(&outcome.stderr, &["only the first 1000 draws"]);
}

#[test]
fn a_repeated_seed_and_another_posterior_are_refused() {
    let desk = desk_with_run();
    desk.write("wide.stan", &NORMAL.replace("x, 1", "x, 2"));
    for (name, options, cause) in [
        (
            "again",
            "m.stan --set y=1 --seed 1 --chains 2",
            "it has the seed 1, as a has",
        ),
        (
            "moved",
            "m.stan --set y=2 --seed 2",
            "its data differ from a",
        ),
        (
            "wide",
            "wide.stan --set y=1 --seed 2",
            "its program differs from a",
        ),
    ] {
        desk.json(&format!("sample {options} --output {name}"));
        desk.run(&format!("summary a {name}"))
            .refuses(&[name, cause]);
    }
    desk.run("summary a m.stan")
        .refuses(&["m.stan", "not a run folder"]);
}

#[test]
fn runs_that_drew_their_own_data_are_refused() {
    let desk = Desk::new();
    let random = "transformed data { real y = normal_rng(0, 1); }";
    desk.write("m.stan", &NORMAL.replace("data { real y; }", random));
    desk.json("sample m.stan --seed 1 --output a");
    desk.json("sample m.stan --seed 2 --output b");
    desk.run("summary a b").refuses(&["drawn at random"]);
}

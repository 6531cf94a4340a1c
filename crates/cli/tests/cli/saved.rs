//! `summary` and `export`.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

const SCHOOLS: &str = "sample eight_schools.stan --data eight_schools.csv --seed 1 --output a";
const CHAINS: &str = "a/chain_1.csv a/chain_2.csv a/chain_3.csv a/chain_4.csv";

#[test]
fn a_summary_of_the_folder_repeats_the_runs_own() {
    let desk = Desk::new();
    let questions = "--level 0.8 --prob 'effect[A] == max(effect)' --prob '-mu > 0'";
    let mut answers = [SCHOOLS, "summary a"].map(|line| desk.json(&format!("{line} {questions}")));
    for answer in &mut answers {
        answer
            .as_object_mut()
            .unwrap()
            .retain(|key, _| key != "seconds" && key != "output");
    }
    assert_eq!(answers[0], answers[1]);
}

#[test]
fn a_summary_of_csv_files_leaves_out_what_they_do_not_hold() {
    let desk = Desk::new();
    let (run, files) = (desk.json(SCHOOLS), desk.json(&format!("summary {CHAINS}")));
    for statistic in ["mean", "sd", "interval", "ess_bulk", "rhat"] {
        assert_eq!(
            variable(&files, "effect[8]")[statistic],
            variable(&run, "effect[8]")[statistic]
        );
    }
    assert_eq!((files.get("gradients"), files.get("seconds")), (None, None));
    assert_eq!(files["seed"], 1);
}

#[test]
fn a_truncated_chain_fails_the_verdict_and_its_folder_is_refused() {
    let desk = Desk::new();
    desk.json(SCHOOLS);
    let text = desk.read("a/chain_3.csv");
    desk.write("a/chain_3.csv", &text[..text.len() * 9 / 10]);
    let outcome = desk.run(&format!("summary {CHAINS}")).exits(3);
    assert_holds(&outcome.stderr, &["chain_3.csv ends after"]);
    assert_holds(&outcome.stdout, &["The files are incomplete"]);
    desk.run("summary a")
        .refuses(&["chain_3.csv: the file is damaged (it is cut short)"]);
}

/// Runs `check` while one digit, or one low bit, in the second half of a file is another.
fn with_changed(desk: &Desk, name: &str, check: impl FnOnce()) {
    let (path, whole) = (desk.path(name), fs::read(desk.path(name)).unwrap());
    let mut changed = whole.clone();
    let mut half = changed[whole.len() / 2..].iter_mut();
    *half.find(|byte| byte.is_ascii_digit()).unwrap() ^= 1;
    fs::write(&path, changed).unwrap();
    check();
    fs::write(path, whole).unwrap();
}

#[test]
fn no_command_answers_from_a_file_that_has_changed() {
    let desk = Desk::new();
    desk.json(SCHOOLS);
    let of_model = [
        "export a --zarr z",
        "report a",
        "evidence a",
        "loo a",
        "predict a",
        "sensitivity a",
    ];
    for (name, cause) in [
        ("chain_2.csv", "chain_2.csv: the file is damaged"),
        (
            "chain_4_unconstrained.bin",
            "chain_4_unconstrained.bin: the file is damaged",
        ),
        ("model.stan", "model.stan: the file has been edited"),
        ("data.json", "data.json: the file has been edited"),
    ] {
        let of_draws = ["summary a", "export a --table t.csv"].into_iter();
        let lines = of_draws.filter(|_| name.ends_with(".csv")).chain(of_model);
        with_changed(&desk, &format!("a/{name}"), || {
            lines.for_each(|line| desk.run(line).refuses(&[cause]));
        });
    }
}

#[test]
fn damaged_values_are_refused_until_resume_makes_them_again() {
    let desk = Desk::new();
    let run = desk.json(&format!("{SCHOOLS} --variables mu"));
    with_changed(&desk, "a/chain_2_values.bin", || {
        desk.run("summary a")
            .refuses(&["chain_2_values.bin: the file is damaged", "drawmill resume"]);
        desk.json("resume a");
        assert_eq!(desk.json("summary a")["variables"], run["variables"]);
    });
}

#[test]
fn a_store_has_the_replicates_of_predict_and_what_it_lacks_is_said() {
    let desk = Desk::new();
    desk.json(SCHOOLS);
    assert_eq!(desk.run("export a --zarr all").exits(0).stderr, "");
    desk.json("predict a --output p.csv");
    let chunk = fs::read(desk.path("all/posterior_predictive/estimate/3.0.0")).unwrap();
    let last = f64::from_le_bytes(*chunk.last_chunk().unwrap());
    assert_eq!(
        desk.read("p.csv")
            .trim()
            .rsplit(',')
            .next()
            .unwrap()
            .parse(),
        Ok(last)
    );

    desk.json("export a --zarr few --draws-only");
    assert!(desk.path("few/posterior").exists() && !desk.path("few/log_likelihood").exists());
    let outcome = desk.run(&format!("export {CHAINS} --zarr loose")).exits(0);
    assert_holds(
        &outcome.stderr,
        &["no log likelihoods or replicates were added"],
    );
}

#[test]
fn an_export_says_that_its_replicates_of_censored_data_are_not_censored() {
    let desk = Desk::new();
    desk.write(
        "m.stan",
        "data { vector[2] y; } parameters { real m; }
         model { m ~ normal(0, 1); y[1] ~ normal(m, 1); target += normal_lccdf(y[2] | m, 1); }",
    );
    desk.json("sample m.stan --set y=[0,1] --seed 1 --output a");
    let outcome = desk.run("export a --zarr z").exits(0);
    assert_holds(&outcome.stderr, &["as if none were censored"]);
}

#[test]
fn a_folder_of_cmdstan_files_is_summarised_without_its_warm_up() {
    let desk = Desk::new();
    let head = "# method = sample (Default)\n#   num_samples = 2\n#   num_warmup = 1\n\
                #   save_warmup = true\nlp__,divergent__,x\n0,1,99\n# Adaptation terminated\n";
    desk.write("out/fit_1.csv", &format!("{head}0,0,1\n0,0,2\n"));
    desk.write("out/fit_2.csv", &format!("{head}0,1,3\n0,0,6\n"));
    let answer = desk
        .run("summary out --prob log(x-2)>0 --json")
        .exits(3)
        .json();
    assert_eq!(
        (&answer["draws"], &answer["divergences"]),
        (&json!(2), &json!(1))
    );
    assert_eq!(variable(&answer, "x")["mean"], 3.0);
    assert_eq!(variable(&answer, "x")["ess_bulk"], Value::Null);
    assert_eq!(answer["probabilities"][0]["estimate"], Value::Null);
}

#[test]
fn exports_hold_every_draw_and_the_data() {
    let desk = Desk::new();
    let draws = desk.json(SCHOOLS)["draws"].as_u64().unwrap();
    assert_eq!(
        desk.json("export a --zarr a.zarr --table a.csv")["draws"],
        draws
    );
    assert_eq!(desk.read("a.csv").lines().count() as u64, 1 + 4 * draws);
    let array = |path: &str| -> Value {
        serde_json::from_str(&desk.read(&format!("a.zarr/{path}/.zarray"))).unwrap()
    };
    assert_eq!(array("posterior/effect")["shape"], json!([4, draws, 8]));
    assert_eq!(array("posterior/effect_dim_0")["dtype"], "<U1");
    assert_eq!(array("observed_data/school")["dtype"], "<i8");
    assert_eq!(array("observed_data/estimate")["dtype"], "<f8");
    desk.run("export a --table a/all.csv")
        .refuses(&["write the table elsewhere"]);
    desk.run("export a --table a.csv")
        .refuses(&["never overwritten"]);
}

#[test]
fn what_is_not_a_run_refuses() {
    let desk = Desk::new();
    desk.write("notes/todo.txt", "");
    desk.run("summary absent").refuses(&["absent"]);
    desk.run("summary notes")
        .refuses(&["neither a run nor Stan CSV files"]);
    desk.run("summary wages.csv")
        .refuses(&["not a Stan CSV file"]);
    desk.run("export notes").refuses(&["--zarr"]);
}

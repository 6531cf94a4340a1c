use std::fs;

use serde_json::json;

use crate::support::*;

const WAGES: &str = "sample wages.stan --data wages.csv";

/// A chain's file without its comments, which hold timings.
fn rows(desk: &Desk, path: &str) -> Vec<String> {
    let text = desk.read(path);
    text.lines()
        .filter(|line| !line.starts_with('#'))
        .map(String::from)
        .collect()
}

#[test]
fn the_json_has_every_documented_key() {
    let answer = Desk::new().json(&format!(
        "{WAGES} --seed 7 --chains 3 --draws 900 --prob b1>0.5"
    ));
    for (key, expected) in [
        ("verdict", json!("pass")),
        ("problems", json!([])),
        ("seed", json!(7)),
        ("chains", json!(3)),
        ("draws", json!(900)),
        ("divergences", json!(0)),
        ("complete", json!(true)),
    ] {
        assert_eq!(answer[key], expected, "{key}");
    }
    assert!(answer["gradients"].as_u64().unwrap() > 2700);
    for phase in ["prepare", "warmup", "sampling", "finish"] {
        assert!(answer["seconds"][phase].as_f64().unwrap() >= 0.0);
    }
    let keys: Vec<&str> = variable(&answer, "b1")
        .as_object()
        .unwrap()
        .keys()
        .map(|k| &**k)
        .collect();
    let expected = "ess_bulk ess_tail hdi interval mcse_mean mcse_sd mean median name rhat sd";
    assert_eq!(keys.join(" "), expected);
    assert_eq!(answer["probabilities"][0]["event"], "b1>0.5");
}

#[test]
fn runs_get_numbered_folders_and_are_never_overwritten() {
    let desk = Desk::new();
    for number in [1, 2] {
        let outcome = desk.run(&format!("{WAGES} --seed {number}")).exits(0);
        assert_holds(
            &outcome.stdout,
            &["Verdict: pass", &format!("wages-{number}")],
        );
        assert_eq!(outcome.stderr, "");
    }
    let before = desk.read("runs/wages-1/chain_1.csv");
    desk.run(&format!("{WAGES} --output runs/wages-1"))
        .refuses(&["never overwritten"]);
    assert_eq!(desk.read("runs/wages-1/chain_1.csv"), before);
}

#[test]
fn the_printed_seed_repeats_the_run_from_its_folder_at_any_thread_count() {
    let desk = Desk::new();
    desk.write("parts/prior.stan", "mu ~ normal(0, 1);\n");
    let program = "data { int N; vector[N] wage; } parameters { real mu; }
                   model {\n#include prior.stan\nwage ~ normal(mu, 3); }";
    desk.write("m.stan", program);
    let first = "sample m.stan --include-path parts --data wages.csv --threads 1 --output a --json";
    let seed = &desk.run(first).json()["seed"];
    fs::remove_dir_all(desk.path("parts")).unwrap();
    desk.run(&format!(
        "sample a/model.stan --data a/data.json --threads 3 --seed {seed} --output b"
    ));
    assert_eq!(rows(&desk, "a/chain_4.csv"), rows(&desk, "b/chain_4.csv"));
}

#[test]
fn a_failed_verdict_exits_3_and_still_saves_the_draws() {
    let desk = Desk::new();
    let answer = desk
        .run(&format!("{WAGES} --draws 20 --seed 1 --output a --json"))
        .exits(3)
        .json();
    assert_eq!(answer["verdict"], "fail");
    assert_eq!(rows(&desk, "a/chain_1.csv").len(), 21);
}

#[test]
fn a_target_ess_extends_the_run_and_its_files_say_so() {
    let desk = Desk::new();
    let answer = desk.json(&format!("{WAGES} --target-ess 12000 --seed 1 --output a"));
    assert!(variable(&answer, "b1")["ess_tail"].as_f64().unwrap() >= 12000.0);
    let draws = rows(&desk, "a/chain_2.csv").len() - 1;
    assert_eq!(answer["draws"], draws);
    assert_holds(
        &desk.read("a/chain_2.csv"),
        &[&format!("# num_samples = {draws}\n")],
    );
}

#[test]
fn metropolis_fills_all_seven_sampler_columns() {
    let desk = Desk::new();
    desk.json(
        "sample proportion.stan --data ten_of_ten.json --sampler metropolis --seed 1 --output a",
    );
    let first: Vec<String> = rows(&desk, "a/chain_1.csv")[1]
        .split(',')
        .map(String::from)
        .collect();
    assert_eq!((first.len(), &*first[4]), (9, "0"));
}

#[test]
fn the_acceptance_and_the_depth_are_used_and_recorded_under_either_name() {
    let desk = Desk::new();
    let line = format!("{WAGES} --sampler nuts --seed 1 --warmup 100 --draws 50");
    for (folder, options) in [
        ("a", "--target-acceptance 0.99 --max-depth 2"),
        ("b", "--adapt-delta 0.99 --max-treedepth 2"),
    ] {
        desk.run(&format!("{line} {options} --output {folder}"));
        let manifest = desk.read(&format!("{folder}/run.json"));
        let manifest: serde_json::Value = serde_json::from_str(&manifest).unwrap();
        assert_eq!(manifest["run"]["settings"]["target_acceptance"], 0.99);
        assert_eq!(manifest["run"]["settings"]["max_depth"], 2);
        let depth = |row: &String| row.split(',').nth(3).unwrap().parse::<u32>().unwrap();
        let rows = rows(&desk, &format!("{folder}/chain_1.csv"));
        assert_eq!(rows[1..].iter().map(depth).max(), Some(2));
    }
}

#[test]
fn labels_appear_in_the_table_the_json_and_events() {
    let desk = Desk::new();
    let line = "sample eight_schools.stan --data eight_schools.csv --seed 1";
    let answer = desk.json(&format!("{line} --prob 'effect[G] == effect[7]'"));
    assert_eq!(variable(&answer, "effect[7]")["label"], "effect[G]");
    assert_eq!(answer["probabilities"][0]["estimate"], 1.0);
    assert_holds(&desk.run(line).stdout, &["\neffect[G] "]);
}

#[test]
fn missing_cells_are_refused_or_dropped_on_request() {
    let desk = Desk::new();
    desk.write("gaps.csv", &(desk.read("wages.csv") + "NA,12,1,1,0\n"));
    let line = "sample wages.stan --data gaps.csv --seed 1";
    desk.run(line)
        .refuses(&["gaps.csv", "line 528", "--missing drop"]);
    let dropped = desk.run(&format!("{line} --missing drop --json")).exits(0);
    assert_holds(&dropped.stderr, &["dropped 1 of 527 rows"]);
    assert_eq!(dropped.json()["dropped_rows"], 1);
    assert_eq!(desk.json("summary runs/wages-1")["dropped_rows"], 1);
    desk.run("summary runs")
        .refuses(&["name one, such as", "wages-1"]);
    assert_eq!(
        dropped.json()["variables"],
        desk.json(&format!("{WAGES} --seed 1"))["variables"]
    );
}

#[test]
fn a_given_start_is_used() {
    let desk = Desk::new();
    desk.write(
        "far.stan",
        "parameters { real x; real y; } model { x ~ normal(500, 1e-4) T[499.999, 500.001]; y ~ normal(0, 1); }",
    );
    desk.write("init.json", r#"{"x": 500}"#);
    let line = "sample far.stan --seed 1 --json";
    assert_holds(&desk.run(line).exits(2).stderr, &["no start"]);
    let started = desk.run(&format!("{line} --init init.json"));
    assert_holds(&started.stderr, &["no value for `y`"]);
    assert!(variable(&started.json(), "x")["mean"].as_f64().unwrap() > 499.999);
}

#[test]
fn a_program_is_refused_unless_its_draws_hold_a_number() {
    let desk = Desk::new();
    let line = "sample m.stan --seed 1 --output a";
    for program in [
        "",
        "parameters { vector[0] v; }",
        "generated quantities { array[2, 0] real r; }",
    ] {
        desk.write("m.stan", program);
        desk.run(line).refuses(&["nothing to sample or report"]);
        assert!(!desk.path("a").exists(), "{program}");
    }
    desk.write("m.stan", "generated quantities { real r = 2; }");
    assert_eq!(variable(&desk.json(line), "r")["mean"], 2.0);
}

#[test]
fn bad_input_exits_2_names_its_cause_and_leaves_no_run() {
    let desk = Desk::new();
    desk.write(
        "typo.stan",
        "parameters { real x; }\nmodel { x ~ normall(0, 1); }",
    );
    desk.write("wide.csv", "beauty,percent_girls\n1,50\n2,50\n3,150\n");
    desk.write("outside.json", r#"{"theta": -1}"#)
        .write("other.json", r#"{"thta": 0.5}"#);
    let ten = "proportion.stan --data ten_of_ten.json";
    for (arguments, parts) in [
        ("absent.stan", &["absent.stan"][..]),
        ("typo.stan", &["typo.stan:2", "normall", "^^^"]),
        ("wages.stan", &["no value for `N`"]),
        ("wages.stan --data absent.csv", &["absent.csv"]),
        ("beauty.stan --data wide.csv", &["wide.csv, line 4", "150"]),
        (
            &format!("{ten} --set trails=3"),
            &["did you mean `trials`?"],
        ),
        (&format!("{ten} --init outside.json"), &["`theta`"]),
        (
            &format!("{ten} --init other.json"),
            &["should `thta` be named `theta`?"],
        ),
        (&format!("{ten} --prob thta>0"), &["did you mean `theta`?"]),
        (&format!("{ten} --level 95"), &["between 0 and 1"]),
        (&format!("{ten} --adapt-delta 1"), &["between 0 and 1"]),
        (&format!("{ten} --max-depth 0"), &["maximum tree depth"]),
        (&format!("{ten} --chains 0"), &["at least 1"]),
        (&format!("{ten} --chains 1000000"), &["number of chains"]),
        (
            &format!("{ten} --draws 9 --target-ess 9"),
            &["cannot be used with"],
        ),
    ] {
        desk.run(&format!("sample {arguments} --output a"))
            .refuses(parts);
        assert!(!desk.path("a").exists(), "{arguments}");
    }
}

/// Starts `line`, and sends Ctrl-C's signal `delay` after it has claimed the folder `a`.
#[cfg(unix)]
fn interrupted(desk: &Desk, line: &str, delay: std::time::Duration) -> Outcome {
    use std::process::{Command, Stdio};

    _ = fs::remove_dir_all(desk.path("a"));
    let mut command = desk.command(&format!("{line} --output a"));
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    while !desk.path("a/run.json").exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(delay / 10);
    }
    std::thread::sleep(delay);
    let signal = format!("kill -INT {}", child.id());
    assert!(
        Command::new("sh")
            .args(["-c", &signal])
            .status()
            .unwrap()
            .success()
    );
    child.wait_with_output().unwrap().into()
}

#[cfg(unix)]
#[test]
fn ctrl_c_exits_130_and_keeps_an_exact_prefix_marked_incomplete() {
    let desk = Desk::new();
    let line = "sample normal_mean.stan --data normal_mean.json --seed 1 --chains 1 --json";
    // However slow the machine, some delay is long enough to get past warm-up.
    let delays = (2..14).map(|power| std::time::Duration::from_millis(1 << power));
    let stop = |delay| interrupted(&desk, &format!("{line} --draws 100000000"), delay);
    let mut answers = delays.map(|delay| stop(delay).exits(130).json());
    let answer = answers.find(|answer| answer["draws"] != 0).unwrap();

    assert_eq!(
        (&answer["complete"], &answer["verdict"]),
        (&json!(false), &json!("fail"))
    );
    let kept = rows(&desk, "a/chain_1.csv");
    assert_eq!(answer["draws"], kept.len() - 1);
    desk.run(&format!("{line} --draws {} --output b", kept.len() + 50));
    assert!(rows(&desk, "b/chain_1.csv").starts_with(&kept));
    assert_eq!(
        desk.run("summary a --json").exits(3).json()["problems"],
        answer["problems"]
    );
}

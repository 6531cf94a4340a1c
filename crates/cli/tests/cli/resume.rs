//! `resume`, after kills, signals and full disks.
#![cfg(unix)]

use std::fs;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::support::*;

/// A hierarchy that is mapped, with random generated quantities that fail now and then.
const SAMPLE: &str = "sample m.stan --data eight_schools.csv --chains 3";
const GENERATED: &str = "generated quantities { real fresh = normal_rng(mu, tau - 0.1); }";

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("m.stan", &(desk.read("eight_schools.stan") + GENERATED));
    desk
}

fn spawn(mut command: Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

/// The command, run by a shell after `preamble`.
fn after(preamble: &str, desk: &Desk, line: &str) -> Command {
    let (command, mut shell) = (desk.command(line), Command::new("sh"));
    shell.args(["-c", &format!("{preamble}; exec \"$0\" \"$@\"")]);
    shell.arg(command.get_program()).args(command.get_args());
    shell.current_dir(desk.path(""));
    shell
}

fn signal(child: &Child, name: &str) {
    let line = format!("kill -{name} {}", child.id());
    assert!(
        Command::new("sh")
            .args(["-c", &line])
            .status()
            .unwrap()
            .success()
    );
}

/// Null while there is none.
fn manifest(desk: &Desk, folder: &str) -> Value {
    let bytes = fs::read(desk.path(folder).join("run.json")).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

/// Waits until a checkpoint has more than `draws`, and returns how many it has.
fn wait_past(draws: u64, desk: &Desk, child: &mut Child) -> u64 {
    loop {
        assert!(child.try_wait().unwrap().is_none(), "the run has ended");
        match manifest(desk, "a")["draws"].as_u64() {
            Some(found) if found > draws => return found,
            _ => sleep(Duration::from_millis(2)),
        }
    }
}

/// Every file of draws, less its timing. Files of values are cut into a block for each checkpoint, so
/// `assert_unbroken` compares what they hold.
fn draw_files(desk: &Desk, folder: &str) -> Vec<(String, Vec<u8>)> {
    let entries = fs::read_dir(desk.path(folder)).unwrap().map(Result::unwrap);
    let mut files: Vec<_> = entries
        .map(|entry| {
            (
                entry.file_name().into_string().unwrap(),
                fs::read(entry.path()).unwrap(),
            )
        })
        .filter(|(name, _)| name.starts_with("chain_") && !name.ends_with("_values.bin"))
        .collect();
    for (_, bytes) in files.iter_mut().filter(|(name, _)| name.ends_with(".csv")) {
        bytes.truncate(str::from_utf8(bytes).unwrap().find("#  Elapsed").unwrap());
    }
    files.sort();
    files
}

/// The folder `a` and the answer about it are those of an unbroken run of `line`.
#[track_caller]
fn assert_unbroken(desk: &Desk, line: &str, answer: Value) {
    _ = fs::remove_dir_all(desk.path("b"));
    let mut answers = [
        answer,
        desk.run(&format!("{line} --output b --json")).json(),
    ];
    for answer in &mut answers {
        let fields = answer.as_object_mut().unwrap();
        fields.retain(|key, _| key != "seconds" && key != "output");
    }
    assert_eq!(answers[0], answers[1]);
    assert_eq!(answers[0]["complete"], true);
    assert!(draw_files(desk, "a") == draw_files(desk, "b"), "{line}");
    let [resumed, unbroken] = ["a", "b"].map(|folder| {
        _ = fs::remove_file(desk.path("all.csv"));
        desk.run(&format!("export {folder} --table all.csv"))
            .exits(0);
        desk.read("all.csv")
    });
    assert!(resumed == unbroken, "{line}");
}

#[test]
fn two_hundred_kills_at_random_moments_change_no_bit() {
    let (desk, mut random) = (desk(), Xoshiro256PlusPlus::seed_from_u64(1));
    // Checkpoints this close take most of the time, so that most kills fall in the middle of a write.
    let often = "--checkpoint-every 0.0002 --json";
    let (mut kills, mut in_warmup, mut in_sampling, mut patience) = (0, 0, 0, 0.01);
    for seed in 1.. {
        let length = [
            "--draws 400",
            "--target-ess 2500",
            "--draws 300 --variables mu",
        ][seed % 3];
        let line = format!("{SAMPLE} {length} --seed {seed}");
        let answer = loop {
            let before = manifest(&desk, "a");
            let mut child = spawn(desk.command(&match desk.path("a").exists() {
                true => format!("resume a {often} --threads {}", 1 + kills % 3),
                false => format!("{line} --output a {often}"),
            }));
            if kills < 200 {
                sleep(Duration::from_secs_f64(patience * random.random::<f64>()));
                child.kill().unwrap();
            }
            let outcome = Outcome::from(child.wait_with_output().unwrap());
            if outcome.code.is_some() {
                assert!(matches!(outcome.code, Some(0 | 3)), "{}", outcome.stderr);
                break outcome.json();
            }
            // However slow the machine, about half of the kills come after some progress.
            let now = manifest(&desk, "a");
            let has_moved = now["run"]["gradients"] != before["run"]["gradients"];
            patience *= if has_moved { 0.85 } else { 1.15 };
            kills += 1;
            in_warmup += usize::from(now["draws"] == 0 && now["run"]["gradients"] != 0);
            in_sampling += usize::from(now["draws"].as_u64() > Some(0) && now["complete"] == false);
            if kills % 10 == 0 && now["complete"] == false {
                assert_eq!(
                    desk.run("summary a --json").exits(3).json()["draws"],
                    now["draws"]
                );
            }
        };
        assert_unbroken(&desk, &line, answer);
        fs::remove_dir_all(desk.path("a")).unwrap();
        if kills == 200 {
            break;
        }
    }
    assert!(
        in_warmup > 0 && in_sampling > 0,
        "{in_warmup}, {in_sampling}"
    );
}

#[test]
fn each_signal_leaves_whole_files_marked_incomplete_that_resume() {
    let desk = desk();
    // With more chains, one might have drawn past the length that is asked for afterwards.
    let line = "sample m.stan --data eight_schools.csv --chains 1 --seed 1";
    for name in ["INT", "TERM", "HUP"] {
        _ = fs::remove_dir_all(desk.path("a"));
        let endless =
            format!("{line} --draws 100000000 --checkpoint-every 0.001 --output a --json");
        let mut child = spawn(desk.command(&endless));
        wait_past(0, &desk, &mut child);
        signal(&child, name);
        let outcome = Outcome::from(child.wait_with_output().unwrap()).exits(130);
        assert_holds(&outcome.stderr, &["drawmill resume a"]);
        let draws = outcome.json()["draws"].as_u64().unwrap();
        let counted = format!("# num_samples = {draws}\n");
        assert_holds(
            &desk.read("a/chain_1.csv"),
            &[&counted, "# complete = 0\n", "(Total)\n# \n"],
        );
        assert_eq!(
            desk.run("summary a/chain_1.csv --json").json()["draws"],
            draws
        );

        let length = format!("--draws {}", draws + 10);
        let answer = desk.run(&format!("resume a {length} --json")).json();
        assert_unbroken(&desk, &format!("{line} {length}"), answer);
    }
}

#[test]
fn a_running_folder_can_be_read_but_not_written_and_outlives_a_hangup_under_nohup() {
    let desk = desk();
    let line = format!("{SAMPLE} --draws 100000000 --checkpoint-every 0.001 --output a");
    let mut child = spawn(after("trap '' HUP", &desk, &line));
    let draws = wait_past(0, &desk, &mut child);
    signal(&child, "HUP");
    let draws = wait_past(wait_past(draws, &desk, &mut child), &desk, &mut child);
    signal(&child, "STOP");
    let outcomes = ["summary a --json", "resume a", &line].map(|line| desk.run(line));
    child.kill().unwrap();
    child.wait().unwrap();

    let [summary, resume, sample] = outcomes;
    let summary = summary.exits(3).json();
    assert!(summary["draws"].as_u64() >= Some(draws) && summary["complete"] == false);
    assert_holds(&summary["problems"].to_string(), &["still going"]);
    resume.refuses(&["a is being written by another process"]);
    sample.refuses(&["in use"]);
}

#[test]
fn a_full_disk_stops_the_run_with_an_error_and_leaves_it_resumable() {
    let desk = desk();
    let line = format!("{SAMPLE} --seed 1 --draws 600");
    for often in ["", "--checkpoint-every 0.0005"] {
        _ = fs::remove_dir_all(desk.path("a"));
        // In blocks of 512 or 1024 bytes, depending on the shell. A chain's CSV file takes 150 kB.
        let mut limited = after("ulimit -f 64", &desk, &format!("{line} --output a {often}"));
        let outcome = Outcome::from(limited.output().unwrap()).exits(1);
        assert_holds(&outcome.stderr, &["cannot be written", "drawmill resume a"]);
        assert_unbroken(&desk, &line, desk.run("resume a --json").json());
    }
    let mut full = after("ulimit -f 0", &desk, &format!("{line} --output c"));
    Outcome::from(full.output().unwrap()).exits(1);
    assert!(!desk.path("c").exists() && !desk.path(".c.starting").exists());
}

#[test]
fn a_run_that_has_ended_is_only_summarised_unless_more_is_asked_for() {
    let desk = desk();
    let line = format!("{SAMPLE} --seed 1");
    desk.run(&format!("{line} --draws 20 --output a"));
    let before = desk.read("a/run.json");
    assert_holds(
        &desk.run("resume a").exits(3).stderr,
        &["has ended already"],
    );
    assert_eq!(desk.read("a/run.json"), before);
    desk.run("resume a --draws 19")
        .refuses(&["20 draws a chain already"]);
    desk.run("resume a --draws 30 --prob taux>0")
        .refuses(&["did you mean `tau`?"]);
    desk.run("resume absent").refuses(&["absent"]);
    desk.run("resume .").refuses(&["not a run folder"]);
    let asked = "--draws 30 --level 0.5 --prob effect[A]>0";
    let answer = desk.run(&format!("resume a {asked} --json")).json();
    assert_unbroken(&desk, &format!("{line} {asked}"), answer);
}

/// Copies to `a` a folder that is kept as a killed run left it, so that a change of format shows.
fn kept(name: &str) -> Desk {
    let desk = Desk::new();
    fs::create_dir(desk.path("a")).unwrap();
    let folder = format!("{}/tests/{name}", env!("CARGO_MANIFEST_DIR"));
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), desk.path("a").join(entry.file_name())).unwrap();
    }
    desk
}

/// The rows of a chain, as numbers.
fn rows(desk: &Desk, id: usize) -> Vec<Vec<f64>> {
    let text = desk.read(&format!("a/chain_{id}.csv"));
    let lines = text.lines().filter(|line| !line.starts_with('#')).skip(1);
    let row = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
    lines.map(row).collect()
}

/// The kept folders are of one model, in which `mu` has a normal prior of scale 5 and the data are
/// symmetric about 0, and `noise` is a standard normal draw that no parameter enters.
#[track_caller]
fn assert_right(answer: &Value, draws: u64) {
    assert_eq!(
        (&answer["draws"], &answer["complete"]),
        (&json!(draws), &json!(true))
    );
    let mu = variable(answer, "mu");
    assert_within_error(&mu["mean"], &mu["mcse_mean"], 0.0);
}

#[test]
fn mapped_hierarchies_that_were_killed_in_warm_up_and_in_sampling_open_and_resume() {
    for (name, has_draws) in [("killed_in_warmup", false), ("killed_in_sampling", true)] {
        let desk = kept(name);
        let summary = desk.run("summary a --json").exits(3).json();
        let draws = summary["draws"].as_u64().unwrap() as usize;
        assert_eq!(
            (draws > 0, &summary["complete"]),
            (has_draws, &json!(false))
        );
        let before = rows(&desk, 2);
        let checkpoint = fs::read(desk.path("a/checkpoint.bin")).unwrap();
        assert_holds(&String::from_utf8_lossy(&checkpoint), &["curvatures"]);
        assert_right(&desk.run("resume a --json").json(), 1000);
        assert_eq!(rows(&desk, 2)[..draws], before[..draws]);
    }
}

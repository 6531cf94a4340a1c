//! What goes to which stream, whatever the command.

use std::io;

use crate::support::*;

#[test]
fn help_has_examples() {
    for command in ["", "sample", "summary", "log-density", "export", "validate"] {
        let outcome = Desk::new().run(&format!("{command} --help")).exits(0);
        assert_holds(
            &outcome.stdout,
            &["Example", &format!("  drawmill {command}")],
        );
    }
}

#[test]
fn a_failure_is_one_json_object_too() {
    for (line, cause) in [
        ("sample absent.stan", "absent.stan"),
        ("sample --sed 1", "--sed"),
    ] {
        let outcome = Desk::new().run(&format!("{line} --json")).exits(2);
        assert_holds(outcome.json()["error"].as_str().unwrap(), &[cause]);
        assert_holds(&outcome.stderr, &[cause]);
    }
}

#[test]
fn a_programs_own_printing_stays_out_of_the_json() {
    let desk = Desk::new();
    let program = r#"transformed data { print("hello"); } parameters { real x; } model { x ~ std_normal(); }"#;
    let outcome = desk
        .write("m.stan", program)
        .run("sample m.stan --seed 1 --json")
        .exits(0);
    assert_eq!(outcome.json()["verdict"], "pass");
    assert_eq!(outcome.stderr, "hello\n");
}

#[test]
fn a_closed_pipe_changes_neither_the_exit_code_nor_the_saving() {
    let desk = Desk::new();
    for (line, code) in [
        ("sample wages.stan --data wages.csv --seed 1 --output a", 0),
        ("summary a --prob log(b0)>0", 0),
        ("summary absent", 2),
        ("--help", 0),
    ] {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let mut command = desk.command(line);
        let status = command
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .status();
        assert_eq!(status.unwrap().code(), Some(code), "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_a_failure_of_its_own_kind() {
    let desk = Desk::new();
    let full = std::fs::OpenOptions::new()
        .write(true)
        .open("/dev/full")
        .unwrap();
    let mut command = desk.command("sample wages.stan --data wages.csv --seed 1");
    let outcome = Outcome::from(command.stdout(full).output().unwrap()).exits(1);
    assert_holds(&outcome.stderr, &["cannot write"]);
}

#[test]
fn a_long_table_is_shortened_unless_all_is_asked_for() {
    let desk = Desk::new();
    desk.write(
        "m.stan",
        "parameters { vector[300] x; } model { x ~ std_normal(); }",
    );
    let short = desk
        .run("sample m.stan --seed 1 --draws 100 --output a")
        .stdout;
    let rows = |text: &str| text.lines().filter(|line| line.starts_with("x[")).count();
    assert!((3..30).contains(&rows(&short)), "{short}");
    assert_eq!(rows(&desk.run("summary a --all").stdout), 300);
}

#[test]
fn validate_refuses_a_bad_folder_before_it_starts() {
    let outcome = Desk::new()
        .run("validate --output wages.csv/report")
        .exits(1);
    assert_holds(&outcome.stderr, &["wages.csv/report: cannot be written"]);
}

#[test]
fn validate_never_overwrites_a_report() {
    for name in ["report/validation.json", "report/validation.html"] {
        let desk = Desk::new();
        let outcome = desk
            .write(name, "kept")
            .run("validate --output report")
            .exits(2);
        assert_holds(&outcome.stderr, &["never overwritten"]);
        assert_eq!(desk.read(name), "kept");
        assert_eq!(desk.path("report").read_dir().unwrap().count(), 1);
    }
}

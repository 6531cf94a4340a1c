//! Runs the built command in a scratch folder.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// A right estimate is this many standard errors off less than once in a million runs.
const TOLERANCE: f64 = 5.0;

/// A scratch folder that starts with a copy of the examples.
pub struct Desk(TempDir);

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Desk {
    pub fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");
        for entry in fs::read_dir(examples).unwrap().map(Result::unwrap) {
            if entry.path().is_file() {
                fs::copy(entry.path(), desk.0.path().join(entry.file_name())).unwrap();
            }
        }
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `line` is split at spaces, except between single quotes.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_drawmill"));
        for (position, part) in line.split('\'').enumerate() {
            match position % 2 {
                0 => command.args(part.split_whitespace()),
                _ => command.arg(part),
            };
        }
        command.current_dir(self.0.path());
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        self.command(line).output().unwrap().into()
    }

    /// The JSON of a command that must succeed.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} --json")).exits(0).json()
    }
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Fails unless standard output is one JSON value and nothing else.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// The command refused its input with a message that holds all of `parts`, and no result.
    #[track_caller]
    pub fn refuses(self, parts: &[&str]) {
        let outcome = self.exits(2);
        assert_eq!(outcome.stdout, "");
        assert_holds(&outcome.stderr, parts);
    }
}

#[track_caller]
pub fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[track_caller]
pub fn variable<'a>(answer: &'a Value, name: &str) -> &'a Value {
    let mut variables = answer["variables"].as_array().unwrap().iter();
    variables.find(|variable| variable["name"] == name).unwrap()
}

#[track_caller]
pub fn assert_within_error(estimate: &Value, error: &Value, exact: f64) {
    let (estimate, error) = (estimate.as_f64().unwrap(), error.as_f64().unwrap());
    assert!(
        (estimate - exact).abs() < TOLERANCE * error,
        "{estimate} ± {error} is not {exact}"
    );
}

/// For a figure that has no Monte Carlo error.
#[track_caller]
pub fn assert_close(found: &Value, exact: f64) {
    let error = found.as_f64().unwrap() - exact;
    assert!(error.abs() < 1e-8 * exact.abs(), "{found}, not {exact}");
}

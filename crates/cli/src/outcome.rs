//! How a command ends: what goes to which stream, and the exit code.

use std::env;
use std::fmt::{self, Display};
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use serde::Serialize;
use serde_json::json;

use crate::interrupt;

const OTHER_FAILURE: u8 = 1;
pub const BAD_INPUT: u8 = 2;
pub const UNTRUSTWORTHY: u8 = 3;

/// The result of a command that ran.
pub struct Report {
    /// All of standard output.
    pub text: String,
    /// Whether the result can be trusted.
    pub passed: bool,
}

impl Report {
    /// A report that is `value` in words, or as JSON.
    pub fn of(value: &(impl Display + Serialize), passed: bool, json: bool) -> Self {
        if json {
            return Self::json(value, passed);
        }
        let text = value.to_string();
        Self { text, passed }
    }

    /// The same, with no row of a table left out if `all` is set.
    pub fn of_all(value: &(impl Display + Serialize), all: bool, passed: bool, json: bool) -> Self {
        if json || !all {
            return Self::of(value, passed, json);
        }
        let text = format!("{value:#}");
        Self { text, passed }
    }

    /// A report that is `value` as one line of JSON, in which NaN and infinities are `null`.
    pub fn json(value: &impl Serialize, passed: bool) -> Self {
        let text = serde_json::to_string(value).expect("reports have only strings as keys");
        Self { text, passed }
    }
}

/// Why a command gave no result.
pub struct Failure(Box<drawmill::Error>);

impl<E: Into<drawmill::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(Box::new(error.into()))
    }
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Failure {
    fn render(&self, colour: bool) -> String {
        match &*self.0 {
            drawmill::Error::Stan(error) => error.render(colour),
            error => format!("error: {error}"),
        }
    }
}

/// Tells the user something that is not the result. Unlike `eprintln`, it survives a closed pipe.
pub fn note(text: impl Display) {
    _ = writeln!(io::stderr(), "note: {text}");
}

pub fn finish(outcome: Result<Report, Failure>, json: bool) -> ExitCode {
    let (text, code) = match outcome {
        Ok(Report { text, passed }) => (text, if passed { 0 } else { UNTRUSTWORTHY }),
        Err(failure) => {
            let is_declined = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
            let colour = io::stderr().is_terminal() && !is_declined;
            _ = writeln!(io::stderr(), "{}", failure.render(colour));
            let code = if failure.0.is_bad_input() {
                BAD_INPUT
            } else {
                OTHER_FAILURE
            };
            (error_output(&failure.render(false), json), code)
        }
    };
    print(
        &text,
        if interrupt::has_happened() {
            interrupt::EXIT_CODE
        } else {
            code
        },
    )
}

/// Ends with help, the version, or a fault in the arguments.
pub fn finish_with_usage(usage: &clap::Error) -> ExitCode {
    _ = usage.print();
    if !usage.use_stderr() {
        return ExitCode::SUCCESS;
    }
    print(
        &error_output(&usage.to_string(), is_json_wanted()),
        BAD_INPUT,
    )
}

/// For failures that come before the arguments are understood.
pub fn is_json_wanted() -> bool {
    env::args_os().any(|argument| argument == "--json")
}

/// A script that asked for JSON gets one object even from a failure.
fn error_output(message: &str, json: bool) -> String {
    let message = message.trim_start_matches("error: ").trim_end();
    match json {
        true => json!({"error": message}).to_string(),
        false => String::new(),
    }
}

fn print(text: &str, code: u8) -> ExitCode {
    let (mut stdout, text) = (io::stdout().lock(), text.trim_end());
    let ending = if text.is_empty() { "" } else { "\n" };
    match write!(stdout, "{text}{ending}").and_then(|()| stdout.flush()) {
        // A reader that has seen enough, such as `head`, changes nothing about the result.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            _ = writeln!(io::stderr(), "error: cannot write the result: {error}");
            OTHER_FAILURE.into()
        }
        _ => code.into(),
    }
}

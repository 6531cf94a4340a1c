//! The `validate` command.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use drawmill::formats::FileError;
use drawmill_validation as validation;

use crate::arguments::Seed;
use crate::outcome::{Failure, Report, note};

const JSON_FILE: &str = "validation.json";
const PAGE_FILE: &str = "validation.html";

const EXAMPLES: &str = "\
Examples:
  drawmill validate
  drawmill validate --output report
  drawmill validate --depth full --seed 7 --json";

#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// How small an error to look for; full takes minutes
    #[arg(long, default_value = "quick")]
    depth: Depth,
    /// A folder in which to save validation.json and validation.html, a page of plots
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    seed: Seed,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Depth {
    Quick,
    Full,
}

pub fn run(arguments: &Arguments, json: bool) -> Result<Report, Failure> {
    let depth = match arguments.depth {
        Depth::Quick => validation::Depth::Quick,
        Depth::Full => validation::Depth::Full,
    };
    if let Some(folder) = &arguments.output {
        try_folder(folder)?;
    }
    let checks = validation::run(depth, arguments.seed.or_random());
    let mut report = Report::json(&checks, checks.passed);
    if let Some(folder) = &arguments.output {
        let page = folder.join(PAGE_FILE);
        write_new(&folder.join(JSON_FILE), &format!("{}\n", report.text))?;
        write_new(&page, &checks.to_html())?;
        note(format_args!("the report with plots is {}", page.display()));
    }
    if !json {
        report.text = checks.to_string();
    }
    Ok(report)
}

/// A bad path should show before the checks have taken their minutes. The trial files are removed at
/// once, so that an interrupted run leaves nothing in the way of the next.
fn try_folder(folder: &Path) -> Result<(), FileError> {
    fs::create_dir_all(folder).map_err(unwritable(folder))?;
    for name in [JSON_FILE, PAGE_FILE] {
        let path = folder.join(name);
        write_new(&path, "")?;
        fs::remove_file(&path).map_err(unwritable(&path))?;
    }
    Ok(())
}

fn write_new(path: &Path, text: &str) -> Result<(), FileError> {
    let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|cause| match cause.kind() {
        io::ErrorKind::AlreadyExists => FileError::Exists(path.to_owned()),
        _ => unwritable(path)(cause),
    })
}

fn unwritable(path: &Path) -> impl FnOnce(io::Error) -> FileError {
    let path = path.to_owned();
    |cause| FileError::Write { path, cause }
}

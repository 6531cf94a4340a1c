//! The `validate` command.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use drawmill::formats::FileError;
use drawmill_validation as validation;

use crate::arguments::{Depth, Validate};
use crate::outcome::{Failure, Report};

const REPORT_FILE: &str = "validation.json";

pub fn validate(arguments: &Validate, json: bool) -> Result<Report, Failure> {
    let depth = match arguments.depth {
        Depth::Quick => validation::Depth::Quick,
        Depth::Full => validation::Depth::Full,
    };
    // A bad path should show before the checks have taken their minutes.
    if let Some(folder) = &arguments.output {
        fs::create_dir_all(folder).map_err(unwritable(folder))?;
    }
    let checks = validation::run(depth, arguments.seed.or_random());
    let mut report = Report::json(&checks, checks.passed);
    if let Some(folder) = &arguments.output {
        let path = folder.join(REPORT_FILE);
        let written = File::create(&path).and_then(|mut file| writeln!(file, "{}", report.text));
        written.map_err(unwritable(&path))?;
    }
    if !json {
        report.text = checks.to_string();
    }
    Ok(report)
}

fn unwritable(path: &Path) -> impl FnOnce(std::io::Error) -> FileError {
    let path = path.to_owned();
    |cause| FileError::Write { path, cause }
}

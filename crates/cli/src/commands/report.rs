//! The `report` command.

use std::path::{Path, PathBuf};

use clap::Args;
use drawmill::Posterior;
use serde_json::json;

use super::subject::{Subjects, open};
use crate::arguments::share;
use crate::outcome::{Failure, Report};

const EXAMPLES: &str = "\
Examples:
  drawmill report runs/model-1
  drawmill report model.stan --data data.csv --output fit.html --title 'Returns to education'
  drawmill report output_1.csv output_2.csv output_3.csv output_4.csv";

#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    subjects: Subjects,
    /// A new file, or an earlier report to replace [default: NAME.html in the current folder]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What the page is called [default: the name of the program or the run]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// The share of the posterior in each credible set
    #[arg(long, value_name = "SHARE", default_value = "0.95", value_parser = share)]
    level: f64,
}

pub fn run(arguments: &Arguments, json: bool) -> Result<Report, Failure> {
    let paths = &arguments.subjects.paths;
    let is_csv =
        |path: &PathBuf| (path.extension()).is_some_and(|end| end.eq_ignore_ascii_case("csv"));
    if paths.iter().all(is_csv) {
        let name = paths[0].file_stem().unwrap_or_default().to_string_lossy();
        return arguments.write(&*open(paths)?, &name, json);
    }
    let subject = arguments.subjects.one()?;
    arguments.write(subject.posterior()?, &subject.name, json)
}

impl Arguments {
    fn write(&self, posterior: &Posterior, name: &str, json: bool) -> Result<Report, Failure> {
        // A folder such as `.` has no name of its own.
        let name = Path::new(name)
            .file_name()
            .map_or("report".into(), |name| name.to_string_lossy());
        let path = self
            .output
            .clone()
            .unwrap_or_else(|| format!("{name}.html").into());
        let title = self.title.as_deref().unwrap_or(&name);
        posterior
            .report()
            .title(title)
            .level(self.level)
            .save(&path)?;
        let (verdict, output) = (posterior.verdict(), path.display().to_string());
        let mut answer = json!(verdict);
        answer["output"] = output.as_str().into();
        let mut report = Report::json(&answer, verdict.passed());
        if !json {
            report.text = format!("{verdict}\n\nWrote {output}");
        }
        Ok(report)
    }
}

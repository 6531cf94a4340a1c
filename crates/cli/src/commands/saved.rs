//! The commands that read saved draws: `summary` and `export`.

use std::path::PathBuf;

use drawmill::{Event, SavedFit};
use serde_json::json;

use super::questions::probabilities;
use crate::arguments::{Export, Summary};
use crate::outcome::{Failure, Report, note};

pub fn summary(arguments: &Summary, json: bool) -> Result<Report, Failure> {
    let (fit, questions) = (open(&arguments.paths)?, &arguments.questions);
    let events = questions.events(|text| Event::parse(text, fit.table()))?;
    let mut overview = fit.overview(questions.level)?;
    overview.probabilities = probabilities(&events, &fit);
    Ok(questions.report(&overview, None, json))
}

pub fn export(arguments: &Export, json: bool) -> Result<Report, Failure> {
    let fit = open(&arguments.paths)?;
    if !fit.is_complete() {
        note("the run is incomplete, so the export holds only the draws that it made");
    }
    if let Some(path) = &arguments.zarr {
        fit.export_zarr(path)?;
    }
    if let Some(path) = &arguments.table {
        fit.export_table(path)?;
    }
    let shown = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
    let (zarr, table) = (shown(&arguments.zarr), shown(&arguments.table));
    let (chains, draws) = (fit.table().chains.len(), fit.table().draws());
    if json {
        let written = json!({"zarr": zarr, "table": table, "chains": chains, "draws": draws});
        return Ok(Report::json(&written, true));
    }
    let line = |path| format!("Wrote {chains} x {draws} draws to {path}\n");
    let text = zarr.into_iter().chain(table).map(line).collect();
    Ok(Report { text, passed: true })
}

fn open(paths: &[PathBuf]) -> Result<SavedFit, Failure> {
    let fit = match paths {
        [path] => SavedFit::open(path)?,
        paths => SavedFit::from_chains(paths)?,
    };
    fit.notes().iter().for_each(note);
    Ok(fit)
}

//! The `export` command.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use serde_json::json;

use super::subject::open;
use crate::outcome::{Failure, Report, note};

const EXAMPLES: &str = "\
Examples:
  drawmill export runs/model-1 --zarr fit.zarr    Python: arviz.from_zarr(\"fit.zarr\")
  drawmill export runs/model-1 --table fit.csv    R: read.csv(\"fit.csv\", check.names = FALSE)";

#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
#[command(group = ArgGroup::new("format").required(true).multiple(true))]
pub struct Arguments {
    /// A run folder, or one Stan CSV file for each chain
    #[arg(value_name = "DIR | CHAIN.csv", required = true)]
    paths: Vec<PathBuf>,
    /// A new Zarr store, for ArviZ
    #[arg(long, value_name = "PATH", group = "format")]
    zarr: Option<PathBuf>,
    /// Add no log likelihoods or replicates to the store, which take 16 bytes for each draw and observation
    #[arg(long, requires = "zarr")]
    draws_only: bool,
    /// A new CSV file with all chains, for R's posterior package
    #[arg(long, value_name = "PATH.csv", group = "format")]
    table: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, json: bool) -> Result<Report, Failure> {
    let fit = open(&arguments.paths)?;
    if !fit.is_complete() {
        note("the run is incomplete, so the export holds only the draws that it made");
    }
    if let Some(path) = &arguments.zarr {
        match arguments.draws_only {
            true => fit.export_zarr_draws(path)?,
            false => fit.export_zarr(path)?.iter().for_each(note),
        }
    }
    if let Some(path) = &arguments.table {
        fit.export_table(path)?;
    }
    let shown = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
    let (zarr, table) = (shown(&arguments.zarr), shown(&arguments.table));
    let (chains, draws) = (fit.outline().chains.len(), fit.outline().draws());
    if json {
        let written = json!({"zarr": zarr, "table": table, "chains": chains, "draws": draws});
        return Ok(Report::json(&written, true));
    }
    let line = |path| format!("Wrote {chains} x {draws} draws to {path}\n");
    let text = zarr.into_iter().chain(table).map(line).collect();
    Ok(Report { text, passed: true })
}

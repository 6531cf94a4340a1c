//! Run folders: everything about one run, in files that other tools read.
//!
//! `docs/files.md` describes the layout. Readers ignore files and keys that they do not know, so
//! adding either keeps the format's version.

mod open;
mod save;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use open::SavedRun;
pub use save::{RunContents, RunFolder};

use crate::{Kind, Variable};

/// Raised only by a change that would make an older release misread a folder.
const FORMAT: u64 = 1;

const MANIFEST: &str = "run.json";
const PROGRAM: &str = "model.stan";
const DATA: &str = "data.json";
const STATE: &str = "state.json";

/// The name of the file of draws of the chain numbered `id`, from 1.
fn chain_file(id: usize) -> String {
    format!("chain_{id}.csv")
}

fn unconstrained_file(id: usize) -> String {
    format!("chain_{id}_unconstrained.bin")
}

/// The contents of `run.json`. `R` is the caller's record of the settings and results.
#[derive(Serialize, Deserialize)]
struct Manifest<R> {
    format: u64,
    drawmill_version: String,
    complete: bool,
    model: String,
    seed: u64,
    chains: usize,
    draws: usize,
    /// The number of unconstrained coordinates.
    dimension: usize,
    /// The kind of each variable in `data.json`, which its digits do not show.
    data: BTreeMap<String, Kind>,
    /// The labels of the data that were coded from text, by the name of their count.
    #[serde(default)]
    data_labels: BTreeMap<String, Vec<String>>,
    labels: BTreeMap<String, Vec<String>>,
    variables: Vec<Variable>,
    run: R,
}

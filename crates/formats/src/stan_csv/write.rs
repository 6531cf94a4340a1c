//! Writes a chain so that CmdStan's readers take it for one of their own.

use std::io::{self, Write};

use serde_json::json;

use crate::number::{self, push_number};
use crate::output::Pieces;
use crate::{Chain, FileError, STATISTICS, Variable};

/// The release of Stan whose format this is. Readers use it only to tell formats apart.
const STAN_VERSION: [&str; 3] = ["2", "39", "0"];

/// The longest number, with its comma.
const MAX_CELL_BYTES: usize = 25;

/// Room for the longest number of draws beside a release's version.
const DRAWS_AND_VERSION_BYTES: usize = 32;

/// What the comments of a chain's file say about the run.
#[derive(Clone, Debug, Default)]
pub struct ChainInfo<'a> {
    /// The model's name.
    pub model: &'a str,
    /// The run's seed.
    pub seed: u64,
    /// The number of warm-up iterations, none of which is in the file.
    pub warmup: usize,
    /// The limit on the tree depth.
    pub max_depth: usize,
    /// The step size that warm-up chose.
    pub step_size: f64,
    /// The diagonal of the inverse metric that warm-up chose.
    pub inverse_metric: &'a [f64],
    /// The time that warm-up took.
    pub warmup_seconds: f64,
    /// The time that the kept draws took.
    pub sampling_seconds: f64,
    /// Whether the run reached its end.
    pub complete: bool,
}

impl ChainInfo<'_> {
    /// Readers split comments at `=` and at line ends, so the name may hold neither.
    fn model_name(&self) -> String {
        (self.model).replace(|c: char| !c.is_alphanumeric() && c != '-', "_")
    }
}

/// Readers take dots for indices, commas for columns and `__` for the sampler's own columns.
pub(crate) fn check_name(variable: &Variable) -> Result<(), FileError> {
    let name = &variable.name;
    // A tuple's field is named like `pair:2`.
    let is_part =
        |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || c == '_');
    match name.split(':').all(is_part) && !name.ends_with("__") {
        true => Ok(()),
        false => Err(FileError::Name(name.clone())),
    }
}

/// Writes `head`, and then rows of the chain's statistics, 0 where it lacks them, and these `columns`.
pub(crate) fn write_rows<'a>(
    writer: impl Write,
    head: Vec<u8>,
    chain: &Chain,
    columns: impl Iterator<Item = &'a [f64]>,
) -> io::Result<()> {
    let draws = chain.draws();
    let zeros = vec![0.0; draws];
    let statistics = (chain.statistics.iter()).map(|column| column.as_deref().unwrap_or(&zeros));
    let mut all: Vec<&[f64]> = statistics.collect();
    columns.for_each(|column| all.push(column));

    let mut pieces = Pieces::new(writer);
    pieces.bytes = head;
    pieces.expect(draws * all.len() * MAX_CELL_BYTES);
    for draw in 0..draws {
        number::push_row(&mut pieces.bytes, all.iter().map(|column| column[draw]));
        pieces.pass_on()?;
    }
    pieces.finish()
}

/// The comments above the header. Their length depends neither on the number of draws nor on the
/// version, so that a run that goes on can rewrite them in place.
pub(crate) fn settings(info: &ChainInfo, id: usize, draws: usize) -> String {
    let room = DRAWS_AND_VERSION_BYTES - draws.to_string().len();
    let [major, minor, patch] = STAN_VERSION;
    format!(
        "# stan_version_major = {major}\n\
         # stan_version_minor = {minor}\n\
         # stan_version_patch = {patch}\n\
         # model = {model}\n\
         # method = sample\n\
         # num_samples = {draws}\n\
         # num_warmup = {warmup}\n\
         # save_warmup = 0\n\
         # thin = 1\n\
         # algorithm = hmc\n\
         # engine = nuts\n\
         # metric = diag_e\n\
         # max_depth = {max_depth}\n\
         # id = {id}\n\
         # seed = {seed}\n\
         # drawmill_version = {version:room$}\n\
         # complete = {complete}\n",
        model = info.model_name(),
        warmup = info.warmup,
        max_depth = info.max_depth,
        seed = info.seed,
        version = env!("CARGO_PKG_VERSION"),
        complete = u8::from(info.complete),
    )
}

/// The header row, and the comments on what warm-up chose.
pub(crate) fn head<'a>(variables: impl Iterator<Item = &'a Variable>, info: &ChainInfo) -> Vec<u8> {
    let mut text = STATISTICS.join(",").into_bytes();
    for name in variables.flat_map(|variable| variable.names_with([".", ".", ""], |_| None)) {
        text.push(b',');
        text.extend_from_slice(name.as_bytes());
    }
    text.extend_from_slice(b"\n# Adaptation terminated\n# Step size = ");
    push_number(&mut text, info.step_size, &number::CSV);
    text.extend_from_slice(b"\n# Diagonal elements of inverse mass matrix:\n#");
    for (position, &variance) in info.inverse_metric.iter().enumerate() {
        text.extend_from_slice(if position == 0 { b" " } else { b", " });
        push_number(&mut text, variance, &number::CSV);
    }
    text.push(b'\n');
    text
}

/// The comments below the last row.
pub(crate) fn timing(info: &ChainInfo) -> String {
    let (warmup, sampling) = (info.warmup_seconds, info.sampling_seconds);
    format!(
        "# \n\
         #  Elapsed Time: {warmup:.6} seconds (Warm-up)\n\
         #                {sampling:.6} seconds (Sampling)\n\
         #                {total:.6} seconds (Total)\n\
         # \n",
        total = warmup + sampling
    )
}

/// The settings again, as the file that cmdstanpy looks for beside the one called `csv_name`.
pub(crate) fn config_json(info: &ChainInfo, id: usize, draws: usize, csv_name: &str) -> String {
    let [major, minor, patch] = STAN_VERSION;
    let config = json!({
        "stan_major_version": major,
        "stan_minor_version": minor,
        "stan_patch_version": patch,
        "model_name": info.model_name(),
        "id": id,
        "random": {"seed": info.seed},
        "output": {"file": csv_name, "sig_figs": 17},
        "method": {
            "value": "sample",
            "sample": {
                "num_samples": draws,
                "num_warmup": info.warmup,
                "save_warmup": false,
                "thin": 1,
                "algorithm": "hmc",
                "max_depth": info.max_depth,
            },
        },
    });
    format!("{config:#}\n")
}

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

/// Writes the chain numbered `id`, from 1. Statistics that the chain lacks are written as 0.
pub fn write_chain(
    writer: impl Write,
    info: &ChainInfo,
    id: usize,
    variables: &[Variable],
    chain: &Chain,
) -> io::Result<()> {
    let draws = chain.draws();
    let zeros = vec![0.0; draws];
    let statistics = (chain.statistics.iter()).map(|column| column.as_deref().unwrap_or(&zeros));
    let columns: Vec<&[f64]> = statistics
        .chain(chain.columns.iter().map(|c| &**c))
        .collect();

    let mut pieces = Pieces::new(writer);
    pieces.expect((draws + 1) * columns.len() * MAX_CELL_BYTES);
    write_settings(&mut pieces.bytes, info, id, draws)?;
    write_header(&mut pieces.bytes, variables)?;
    write_adaptation(&mut pieces.bytes, info)?;
    for draw in 0..draws {
        number::push_row(&mut pieces.bytes, columns.iter().map(|column| column[draw]));
        pieces.pass_on()?;
    }
    write_timing(&mut pieces.bytes, info)?;
    pieces.finish()
}

fn write_settings(text: &mut Vec<u8>, info: &ChainInfo, id: usize, draws: usize) -> io::Result<()> {
    let [major, minor, patch] = STAN_VERSION;
    write!(
        text,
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
         # drawmill_version = {version}\n\
         # complete = {complete}\n",
        model = info.model_name(),
        warmup = info.warmup,
        max_depth = info.max_depth,
        seed = info.seed,
        version = env!("CARGO_PKG_VERSION"),
        complete = u8::from(info.complete),
    )
}

fn write_header(text: &mut Vec<u8>, variables: &[Variable]) -> io::Result<()> {
    text.extend_from_slice(STATISTICS.join(",").as_bytes());
    for name in variables
        .iter()
        .flat_map(|v| v.names_with([".", ".", ""], |_| None))
    {
        write!(text, ",{name}")?;
    }
    writeln!(text)
}

fn write_adaptation(text: &mut Vec<u8>, info: &ChainInfo) -> io::Result<()> {
    write!(text, "# Adaptation terminated\n# Step size = ")?;
    push_number(text, info.step_size, &number::CSV);
    write!(text, "\n# Diagonal elements of inverse mass matrix:\n#")?;
    for (position, &variance) in info.inverse_metric.iter().enumerate() {
        text.extend_from_slice(if position == 0 { b" " } else { b", " });
        push_number(text, variance, &number::CSV);
    }
    writeln!(text)
}

fn write_timing(text: &mut Vec<u8>, info: &ChainInfo) -> io::Result<()> {
    let (warmup, sampling) = (info.warmup_seconds, info.sampling_seconds);
    writeln!(text, "# ")?;
    writeln!(text, "#  Elapsed Time: {warmup:.6} seconds (Warm-up)")?;
    writeln!(text, "#                {sampling:.6} seconds (Sampling)")?;
    let total = warmup + sampling;
    writeln!(text, "#                {total:.6} seconds (Total)")?;
    writeln!(text, "# ")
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

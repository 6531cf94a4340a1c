//! The race on posteriordb.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use drawmill_benches::figure;

use crate::database::{Posterior, Selection};
use crate::entrant::{Entrant, Job};
use crate::report::Results;
use crate::score::Answer;
use crate::standing::{Record, Rules, Standing, Truth};
use crate::{CHAINS, install};

const RIVALS: [Entrant; 4] = [
    Entrant::NutsDiagonal,
    Entrant::NutsLowRank,
    Entrant::StanliDiagonal,
    Entrant::StanliDense,
];

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    rules: Rules,
    /// Run drawmill alone, and take the rivals' figures from this earlier result
    #[arg(long, value_name = "JSON")]
    only_ours: Option<PathBuf>,
    /// Where to write the results [default: the first free target/race/race-N.json]
    #[arg(long, value_name = "JSON")]
    json: Option<PathBuf>,
}

/// Prints the report, and writes the JSON again after each posterior so that little can be lost.
pub fn run(options: &Options, stanli: &Path) -> Result<()> {
    let posteriors = options.selection.posteriors()?;
    let earlier = options.only_ours.as_deref();
    let reused = earlier.map(|path| reuse(path, &posteriors)).transpose()?;
    let json = options.json.clone().map_or_else(free_path, Ok)?;
    let mut results = Results::new(options.rules, reused.is_some());
    let save = |results: &Results| {
        fs::write(&json, serde_json::to_string(results)? + "\n")
            .with_context(|| format!("cannot write {}", json.display()))
    };
    for (index, posterior) in posteriors.iter().enumerate() {
        let mut standing = match &reused {
            Some(standings) => standings[index].clone(),
            None => Standing::new(&posterior.name, &RIVALS, reference(posterior)?),
        };
        race(&mut standing, posterior, options, stanli)?;
        eprintln!(
            "{}/{} {}: {} ESS/s against {}",
            index + 1,
            posteriors.len(),
            posterior.name,
            figure(standing.ours.score()),
            figure(standing.best_rival().map_or(f64::NAN, Record::score)),
        );
        results.standings.push(standing);
        save(&results)?;
    }
    print!("{}", results.markdown());
    eprintln!("Every run is in {}", json.display());
    Ok(())
}

fn race(
    standing: &mut Standing,
    posterior: &Posterior,
    options: &Options,
    stanli: &Path,
) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let files = posterior.files(folder.path())?;
    let compared = standing.truth.as_ref().map(|truth| truth.answer.names());
    standing.race(
        options.rules,
        options.only_ours.is_some(),
        |entrant, seed, limit| {
            let output = tempfile::tempdir_in(&folder)?;
            let job = Job {
                entrant,
                files: files.clone(),
                stanli: stanli.into(),
                output: output.path().into(),
                seed,
                limit,
                compared: compared.clone().unwrap_or_default(),
                chains: 0..CHAINS,
            };
            job.run()
        },
    );
    Ok(())
}

fn reference(posterior: &Posterior) -> Result<Option<Truth>> {
    Ok(posterior.reference()?.map(|columns| Truth {
        source: "reference draws".into(),
        answer: Answer::of(&columns),
    }))
}

/// The standings of these posteriors in an earlier result.
fn reuse(path: &Path, posteriors: &[Posterior]) -> Result<Vec<Standing>> {
    let name = path.display();
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {name}"))?;
    let earlier: Results = serde_json::from_str(&text)
        .with_context(|| format!("{name} is not a result of the race"))?;
    let find = |posterior: &Posterior| {
        let mut standings = earlier.standings.iter();
        let standing = standings.find(|standing| standing.name == posterior.name);
        (standing.cloned()).with_context(|| format!("{name} has no figures for {}", posterior.name))
    };
    posteriors.iter().map(find).collect()
}

fn free_path() -> Result<PathBuf> {
    let folder = install::workplace();
    fs::create_dir_all(&folder)?;
    let mut paths = (1..u32::MAX).map(|number| folder.join(format!("race-{number}.json")));
    paths.find(|path| !path.exists()).context("no name is free")
}

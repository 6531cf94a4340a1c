//! The race on posteriordb.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use drawmill_benches::figure;

use crate::database::{Posterior, Selection};
use crate::entrant::{Entrant, Job};
use crate::report::Results;
use crate::score::Answer;
use crate::standing::{Record, Rules, Standing, Truth, WRONG};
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
        race(
            &mut standing,
            posterior,
            options.rules,
            reused.is_some(),
            stanli,
        )?;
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

#[derive(clap::Args)]
#[command(mut_arg("seeds", |seeds| seeds.default_value("20")))]
#[command(mut_arg("limit", |limit| limit.default_value("120")))]
pub struct Reliability {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    rules: Rules,
}

/// Runs drawmill alone. Fails if under 19 runs in 20 pass, or if any passes with a wrong answer.
pub fn reliability(options: &Reliability) -> Result<()> {
    let (mut tried, mut unreliable) = (0, Vec::new());
    for posterior in options.selection.posteriors()? {
        let Some(truth) = reference(&posterior)? else {
            continue;
        };
        let mut standing = Standing::new(&posterior.name, &[], Some(truth));
        race(
            &mut standing,
            &posterior,
            options.rules,
            true,
            Path::new(""),
        )?;
        let runs = (1..).zip(&standing.ours.runs);
        let faults: Vec<(u32, String)> =
            (runs.filter_map(|(seed, run)| Some((seed, run.complaint()?)))).collect();
        let (name, seeds) = (posterior.name, options.rules.seeds as usize);
        println!("{name}: {} of {seeds} right", seeds - faults.len());
        for (seed, fault) in &faults {
            println!("  seed {seed}: {fault}");
        }
        tried += 1;
        if 20 * faults.len() > seeds || faults.iter().any(|(_, fault)| fault.starts_with(WRONG)) {
            unreliable.push(name);
        }
    }
    ensure!(tried > 0, "none of these posteriors has reference draws");
    println!("{} of {tried} are reliable", tried - unreliable.len());
    ensure!(
        unreliable.is_empty(),
        "unreliable: {}",
        unreliable.join(", ")
    );
    Ok(())
}

fn race(
    standing: &mut Standing,
    posterior: &Posterior,
    rules: Rules,
    only_ours: bool,
    stanli: &Path,
) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let files = posterior.files(folder.path())?;
    let compared = standing.truth.as_ref().map(|truth| truth.answer.names());
    standing.race(rules, only_ours, |entrant, seed, limit| {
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
    });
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
    let (name, earlier) = (path.display(), Results::read(path)?);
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

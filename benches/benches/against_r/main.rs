//! The same questions about the same draws, put to drawmill and to R's packages on one thread each.

mod evidence;
mod loo;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use drawmill::{Estimate, Fit, Model};
use drawmill_benches::{
    Family, Regression, SCHOOL_EFFECTS, SCHOOL_ERRORS, Table, duration, eight_schools, figure,
    geometric_mean, is_selected, median,
};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// Every question. Each has a module, and a script beside it.
const QUESTIONS: &[Question] = &[evidence::QUESTION, loo::QUESTION];

const ROWS: usize = 3000;
/// Each time is the median of this many, here and in the scripts.
const REPEATS: usize = 5;

struct Question {
    name: &'static str,
    /// R code that reads the folder in its first argument, for the case named in its second, and
    /// prints an estimate, its error and the seconds that those took.
    script: &'static str,
    /// The cases that it cannot be asked of.
    skipped: &'static [&'static str],
    /// Writes what the script needs beside `data.json`.
    export: fn(&Fit, &Path) -> Outcome<()>,
    answer: fn(&Fit) -> Outcome<Estimate>,
    /// How far apart the two estimates may be, given their errors.
    tolerance: fn(f64, f64) -> f64,
}

/// A model, by the name that the scripts know it by, and its data as JSON.
type Case = (&'static str, Model, String);

fn main() -> Outcome<()> {
    let Some(rscript) = env::var_os("RSCRIPT").map(PathBuf::from) else {
        println!("against_r: skipped; set RSCRIPT to the path of Rscript to run it\n");
        return Ok(());
    };
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build_global()?;
    for question in QUESTIONS.iter().filter(|it| is_selected(it.name)) {
        let rows = cases()?
            .into_iter()
            .filter(|(name, ..)| !question.skipped.contains(name))
            .map(|case| race(question, &case, &rscript));
        let (rows, ratios): (Vec<_>, Vec<f64>) = rows.collect::<Outcome<_>>()?;
        let head = [
            "Model",
            "Parameters",
            "drawmill",
            "R",
            "Time",
            "R's time",
            "Ratio",
        ];
        println!("## {}\n\n{}\n", question.name, Table::whole(&head, rows));
        println!(
            "Geometric mean of the ratios: {}\n",
            figure(geometric_mean(&ratios))
        );
    }
    Ok(())
}

fn cases() -> Outcome<Vec<Case>> {
    let births = Model::build(|m| {
        use drawmill::distributions::{Beta, Binomial};
        let theta = m.param("theta", Beta::new(1, 1));
        m.observe("y", Binomial::new(980, theta), 437);
    })?;
    let schools = format!(r#"{{"y": {SCHOOL_EFFECTS:?}, "s": {SCHOOL_ERRORS:?}}}"#);
    let mut cases = vec![
        ("placenta previa", births, r#"{"n": 980, "y": 437}"#.into()),
        ("eight schools", eight_schools()?, schools),
    ];
    for family in Family::ALL {
        let regression = Regression::simulate(family, ROWS);
        cases.push((family.name(), regression.built()?, regression.json()));
    }
    Ok(cases)
}

/// A row of the table, and the ratio of the times.
fn race(
    question: &Question,
    (name, model, data): &Case,
    rscript: &Path,
) -> Outcome<([String; 7], f64)> {
    let (fit, folder) = (drawmill::sample(model).seed(1).run()?, tempfile::tempdir()?);
    let ours = (question.answer)(&fit)?;
    let timed = |_| {
        let began = Instant::now();
        (question.answer)(&fit).map(|_| began.elapsed().as_secs_f64())
    };
    let time = median((0..REPEATS).map(timed).collect::<Outcome<_>>()?);

    fs::write(folder.path().join("data.json"), data)?;
    (question.export)(&fit, folder.path())?;
    let [estimate, mcse, their_time] = ask_r(rscript, question.script, folder.path(), name)?;
    let theirs = Estimate { estimate, mcse };
    if !((ours.estimate - estimate).abs() <= (question.tolerance)(ours.mcse, mcse)) {
        return Err(format!("{name}: drawmill gives {ours}, and R {theirs}").into());
    }
    let row = [
        name.to_string(),
        model.dimension().to_string(),
        ours.to_string(),
        theirs.to_string(),
        duration(time),
        duration(their_time),
        figure(their_time / time),
    ];
    Ok((row, their_time / time))
}

fn ask_r(rscript: &Path, script: &str, folder: &Path, case: &str) -> Outcome<[f64; 3]> {
    let path = folder.join("script.R");
    fs::write(&path, script)?;
    let mut command = Command::new(rscript);
    command
        .arg(path)
        .arg(folder)
        .args([case, &REPEATS.to_string()]);
    let output = command
        .env("OMP_NUM_THREADS", "1")
        .env("OPENBLAS_NUM_THREADS", "1")
        .output();
    let output = output.map_err(|error| format!("cannot run {}: {error}", rscript.display()))?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let numbers: Vec<f64> = printed
        .split_whitespace()
        .filter_map(|word| word.parse().ok())
        .collect();
    (numbers.try_into())
        .map_err(|_| format!("R failed: {}", String::from_utf8_lossy(&output.stderr)).into())
}

/// Writes numbers as R's `readBin` reads them.
fn write_numbers<'a>(path: &Path, numbers: impl IntoIterator<Item = &'a f64>) -> Outcome<()> {
    let bytes: Vec<u8> = numbers
        .into_iter()
        .flat_map(|number| number.to_ne_bytes())
        .collect();
    Ok(fs::write(path, bytes)?)
}

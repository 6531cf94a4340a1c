//! Independent runs of one model, as the chains of one.

use std::path::Path;

use drawmill_diagnostics::{Problem, ProblemKind};
use drawmill_formats::{FileError, SavedRun, ValueFiles};

use super::{Record, SavedFit, saved_stan};
use crate::{Error, Posterior};

/// A folder that has been opened.
struct Run<'a> {
    path: &'a Path,
    fit: SavedFit,
}

impl SavedFit {
    /// Opens run folders of one program and one data set, made with different seeds, and takes all
    /// their chains together. Each chain is cut to the length of the shortest.
    ///
    /// # Errors
    ///
    /// A path is not a run folder, two runs have one seed, or they differ in their program, their
    /// data or their variables. Of models built in Rust only the variables can be compared.
    pub fn from_runs(paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        let mut runs: Vec<Run> = Vec::new();
        for path in paths {
            let run = Run::open(path.as_ref())?;
            runs.iter()
                .try_for_each(|earlier| run.check_beside(earlier))?;
            runs.push(run);
        }
        let Some((first, others)) = runs.split_first() else {
            return Err(Error::Setting("there is no run to open".into()));
        };
        first.check_random_data(others)?;

        let lengths = || runs.iter().map(|run| run.fit.outline().draws());
        let shortest = lengths().min().unwrap_or(0);
        let mut posterior = pooled(&runs, shortest)?;
        let (remarks, mut notes) = (&mut posterior.provenance.remarks, Vec::new());
        for run in &runs {
            let (problems, own_notes) = (run.problems(shortest), &run.fit.provenance.remarks.notes);
            (remarks.problems).extend(problems.map(|problem| run.placed(problem)));
            (remarks.notes).extend(own_notes.iter().map(|note| run.placed(note)));
        }
        if lengths().any(|length| length > shortest) {
            notes.push(format!(
                "the runs differ in length, so only the first {shortest} draws of each chain are used"
            ));
        }
        Ok(Self {
            posterior,
            complete: runs.iter().all(|run| run.fit.is_complete()),
            notes,
        })
    }
}

/// The first `draws` of all chains. They stay on disk if those of every run are there.
fn pooled(runs: &[Run], draws: usize) -> Result<Posterior, Error> {
    let (mut table, supports) = (runs[0].folder().outline(), runs[0].fit.supports.clone());
    let files = runs.iter().map(|run| Some(&run.fit.stored.as_ref()?.files));
    if let Some(files) = files.collect::<Option<Vec<_>>>() {
        let dimension = runs[0].folder().dimension();
        return Posterior::from_files(table, supports, ValueFiles::joined(&files), dimension);
    }
    for run in runs {
        table.chains.extend_from_slice(&run.fit.load()?.chains);
    }
    (table.chains.iter_mut()).for_each(|chain| chain.truncate(draws));
    Ok(Posterior::new(table, supports))
}

impl<'a> Run<'a> {
    fn open(path: &'a Path) -> Result<Self, Error> {
        if !SavedFit::is_run(path) {
            let cause = "this is not a run folder; give run folders alone, or CSV files alone";
            return Err(FileError::malformed(path, cause).into());
        }
        let fit = SavedFit::open(path)?;
        Ok(Self { path, fit })
    }

    fn folder(&self) -> &SavedRun<Record> {
        let folder = self.fit.provenance.folder.as_deref();
        folder.expect("`open` takes only run folders")
    }

    fn check_beside(&self, other: &Self) -> Result<(), Error> {
        let (mine, theirs, name) = (self.folder(), other.folder(), other.path.display());
        let differs = |what| format!("{what} from {name}; combine only runs of one posterior");
        let cause = if mine.program()? != theirs.program()? {
            differs("its program differs")
        } else if !mine.has_data_of(theirs) {
            differs("its data differ")
        } else if self.fit.outline().variables != other.fit.outline().variables {
            differs("its variables differ")
        } else if mine.seed() == theirs.seed() {
            // Chains that agree with themselves would make R-hat and ESS look better than they are.
            let seed = mine.seed();
            format!("it has the seed {seed}, as {name} has; give each run a seed of its own")
        } else {
            return Ok(());
        };
        Err(FileError::malformed(self.path, cause).into())
    }

    /// Transformed data may be drawn from the seed, which gives each run a posterior of its own.
    fn check_random_data(&self, others: &[Self]) -> Result<(), Error> {
        let text = self.folder().program()?.unwrap_or_default();
        if !(text.contains("transformed") && text.contains("_rng")) {
            return Ok(());
        }
        let Some(stan) = saved_stan(self.folder())? else {
            return Ok(());
        };
        others.iter().try_for_each(|run| match run.fit.check_model(stan.model()) {
            Err(Error::OtherModel(_)) => {
                let cause = format!(
                    "its transformed data were drawn at random, and differ from those of {}; move \
                     them to a data file",
                    self.path.display()
                );
                Err(FileError::malformed(run.path, cause).into())
            }
            checked => checked,
        })
    }

    /// What the first `kept` draws of all runs may not show. Cutting must not hide a divergence.
    fn problems(&self, kept: usize) -> impl Iterator<Item = &Problem> {
        let is_cut = self.fit.outline().draws() > kept;
        let verdict = match is_cut {
            true => self.fit.verdict(),
            false => &self.fit.provenance.remarks,
        };
        let is_of_all = |kind| matches!(kind, ProblemKind::HighRhat | ProblemKind::LowEss);
        verdict
            .problems
            .iter()
            .filter(move |problem| !is_of_all(problem.kind))
    }

    fn placed(&self, problem: &Problem) -> Problem {
        Problem {
            finding: format!("{}: {}", self.path.display(), problem.finding),
            ..problem.clone()
        }
    }
}

//! What a question is put to: a saved run, or a Stan program that is fitted on the spot.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use clap::Args;
use drawmill::model::ModelDensity;
use drawmill::stan::Program;
use drawmill::{Data, Error, Fit, Model, Posterior, Sampling, SavedFit, stan};

use super::inputs::{InputOptions, bind};
use crate::arguments::Seed;
use crate::outcome::{Failure, note};

#[derive(Debug, Args)]
pub struct Subjects {
    /// A Stan program to fit, or the folder of a saved run
    #[arg(value_name = "MODEL.stan | DIR", required = true)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub options: InputOptions,
    #[command(flatten)]
    pub seed: Seed,
}

pub struct Subject {
    /// The file's or the folder's name, or its whole path if another subject shares that.
    pub name: String,
    source: Source,
}

enum Source {
    Saved(Box<SavedFit>),
    Program {
        stan: stan::Posterior,
        fit: OnceCell<Box<Fit>>,
    },
}

impl Subjects {
    /// Opens the runs, and prepares the programs with the same data and seed.
    pub fn load(&self) -> Result<Vec<Subject>, Failure> {
        let has_data = !(self.options.data.is_empty() && self.options.set.is_empty());
        if has_data && self.paths.iter().all(|path| path.is_dir()) {
            let cause = "a saved run has its own data, so `--data` and `--set` go with a program";
            return Err(Error::Setting(cause.into()).into());
        }
        let read = |path: &PathBuf| {
            (!path.is_dir())
                .then(|| self.options.program(path))
                .transpose()
        };
        let programs = self.paths.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        let is_declared = |name: &str| programs.iter().flatten().any(|it| it.declares_data(name));
        let files = std::iter::repeat_n(self.options.files()?, programs.len());
        let seed = self.seed.or_random();
        let load = |((path, program), files): ((&PathBuf, &Option<Program>), Data)| {
            let source = match program {
                None => Source::Saved(Box::new(open(std::slice::from_ref(path))?)),
                Some(program) => {
                    // A name that no program declares is a slip, which binding reports.
                    let wanted = |name: &str| program.declares_data(name) || !is_declared(name);
                    Source::Program {
                        stan: bind(program, &self.options.assign(files, wanted)?, seed)?,
                        fit: OnceCell::new(),
                    }
                }
            };
            let name = self.name(path);
            Ok(Subject { name, source })
        };
        self.paths
            .iter()
            .zip(&programs)
            .zip(files)
            .map(load)
            .collect()
    }

    /// The subject of a command that takes just one.
    pub fn one(&self) -> Result<Subject, Failure> {
        if let [_, second, ..] = &self.paths[..] {
            let second = second.display();
            let cause =
                format!("this command takes one program or run, and `{second}` is a second");
            return Err(Error::Setting(cause).into());
        }
        Ok(self.load()?.remove(0))
    }

    fn name(&self, path: &Path) -> String {
        fn short(path: &Path) -> Option<&std::ffi::OsStr> {
            if path.is_dir() {
                path.file_name()
            } else {
                path.file_stem()
            }
        }
        let mut others = self.paths.iter().filter(|other| *other != path);
        let name = short(path).filter(|&name| others.all(|other| short(other) != Some(name)));
        name.unwrap_or(path.as_os_str()).to_string_lossy().into()
    }
}

impl Subject {
    /// The draws of a saved run.
    pub fn saved(&self) -> Option<&Posterior> {
        match &self.source {
            Source::Saved(saved) => Some(saved),
            Source::Program { .. } => None,
        }
    }

    pub fn stan(&self) -> Result<&stan::Posterior, Failure> {
        match &self.source {
            Source::Saved(saved) => Ok(saved.stan()?),
            Source::Program { stan, .. } => Ok(stan),
        }
    }

    pub fn model(&self) -> Result<&Model, Failure> {
        Ok(self.stan()?.model())
    }

    /// The saved draws, or those of a default fit that is made on first use.
    pub fn posterior(&self) -> Result<&Posterior, Failure> {
        self.posterior_with(|sampling| sampling)
    }

    /// The same, with a say in the settings if a fit has yet to be made.
    pub fn posterior_with<'a>(
        &self,
        settle: impl FnOnce(Sampling<'a, ModelDensity>) -> Sampling<'a, ModelDensity>,
    ) -> Result<&Posterior, Failure> {
        match &self.source {
            Source::Saved(saved) => Ok(saved),
            Source::Program { stan, fit } => match fit.get() {
                Some(fit) => Ok(fit),
                None => {
                    let made = settle(drawmill::sample_stan(stan).seed(stan.seed())).run()?;
                    Ok(fit.get_or_init(|| Box::new(made)))
                }
            },
        }
    }
}

/// Opens a run folder, or one CSV file for each chain.
pub fn open(paths: &[PathBuf]) -> Result<SavedFit, Failure> {
    let fit = match paths {
        [path] => SavedFit::open(path)?,
        paths if paths.iter().any(SavedFit::is_run) => SavedFit::from_runs(paths)?,
        paths => SavedFit::from_chains(paths)?,
    };
    fit.notes().iter().for_each(note);
    Ok(fit)
}

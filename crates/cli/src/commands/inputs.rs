//! Reading a Stan program and its data, as the options say.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use drawmill::Data;
use drawmill::stan::{self, Program};

use crate::outcome::{Failure, note};

#[derive(Debug, Args)]
pub struct Inputs {
    /// The Stan program
    #[arg(value_name = "MODEL.stan")]
    pub model: PathBuf,
    #[command(flatten)]
    pub options: InputOptions,
}

#[derive(Debug, Args)]
pub struct InputOptions {
    /// A Stan JSON, CSV or TSV file; repeat for several
    #[arg(long, value_name = "FILE", help_heading = "Data")]
    pub data: Vec<PathBuf>,
    /// One value, in place of any in the files, such as N=10 or 'y=[1,2]'; repeat for several
    #[arg(long, value_name = "NAME=VALUE", help_heading = "Data")]
    pub set: Vec<String>,
    /// What to do with a table's rows that have an empty or NA cell in a column in use
    #[arg(
        long,
        value_name = "ACTION",
        default_value = "refuse",
        help_heading = "Data"
    )]
    pub missing: Missing,
    /// A folder to search for #include files, after the program's own; repeat for several
    #[arg(long, value_name = "DIR")]
    pub include_path: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Missing {
    Refuse,
    Drop,
}

impl Inputs {
    /// `seed` serves any random numbers in the transformed data.
    pub fn load(&self, seed: u64) -> Result<stan::Posterior, Failure> {
        let program = self.options.program(&self.model)?;
        bind(&program, &self.options.data()?, seed)
    }
}

impl InputOptions {
    pub fn program(&self, path: &Path) -> Result<Program, Failure> {
        Ok(Program::from_file_with_includes(path, &self.include_path)?)
    }

    pub fn data(&self) -> Result<Data, Failure> {
        self.assign(self.files()?, |_| true)
    }

    /// Adds the values of `--set` whose names are `wanted`.
    pub fn assign(&self, mut data: Data, wanted: impl Fn(&str) -> bool) -> Result<Data, Failure> {
        for assignment in &self.set {
            if wanted(assignment.split('=').next().unwrap_or_default().trim()) {
                data.assign(assignment)?;
            }
        }
        Ok(data)
    }

    /// The data of `--data` alone.
    pub fn files(&self) -> Result<Data, Failure> {
        let mut data = self.empty();
        for path in &self.data {
            data.read(path)?;
        }
        Ok(data)
    }

    /// No data yet, but the rule of `--missing`.
    pub fn empty(&self) -> Data {
        let mut data = Data::new();
        data.on_missing(match self.missing {
            Missing::Refuse => drawmill::Missing::Refuse,
            Missing::Drop => drawmill::Missing::Drop,
        });
        data
    }
}

/// Gives the program its data, and tells the user how they were read.
pub fn bind(program: &Program, data: &Data, seed: u64) -> Result<stan::Posterior, Failure> {
    let stan = program.posterior(data, seed)?;
    (stan.warnings().iter().chain(stan.data().notes())).for_each(note);
    Ok(stan)
}

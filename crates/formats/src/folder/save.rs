//! Claims a run folder and fills it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;

use super::{DATA, FORMAT, MANIFEST, Manifest, PROGRAM, STATE, chain_file, unconstrained_file};
use crate::output::{self, create, create_with};
use crate::stan_csv::{check_name, config_json};
use crate::{BoundData, ChainInfo, DrawTable, FileError, write_chain};

/// What a run folder holds.
#[derive(Clone, Debug)]
pub struct RunContents<'a, R, S> {
    /// The model's name, the seed, and the rest of what each chain's file says about the run.
    pub info: ChainInfo<'a>,
    /// The draws.
    pub table: &'a DrawTable<'a>,
    /// Each chain's unconstrained draws, one draw after another.
    pub unconstrained: Vec<&'a [f64]>,
    /// The Stan program with its includes in place, if the model has one.
    pub program: Option<&'a str>,
    /// The data, if it is apart from the model.
    pub data: Option<&'a BoundData>,
    /// The caller's record of the settings and results, which is saved as JSON.
    pub run: R,
    /// Where the sampler stopped. It is saved as JSON apart from the record, so that opening the
    /// folder does not read it.
    pub state: S,
}

/// A folder that has been claimed for a run.
///
/// Claim it before sampling, so that a bad path costs no work. It is marked incomplete until
/// [`RunFolder::save`] has written all of it, and dropping it unsaved takes the claim back.
#[derive(Debug)]
pub struct RunFolder {
    path: PathBuf,
    is_new: bool,
    is_unused: bool,
}

impl RunFolder {
    /// Claims `path`, which must be an empty folder or not exist.
    pub fn create(path: impl Into<PathBuf>) -> Result<Self, FileError> {
        let path = path.into();
        let is_new = output::create_empty_folder(&path)?;
        // Of two processes that found the folder empty, only one can create this file.
        let claim = format!("{{\"format\": {FORMAT}, \"complete\": false}}\n");
        create_with(&path.join(MANIFEST), claim.as_bytes())?;
        Ok(Self {
            path,
            is_new,
            is_unused: true,
        })
    }

    /// Claims `parent/name-1`, or the number after the highest that is there.
    pub fn numbered(parent: impl AsRef<Path>, name: &str) -> Result<Self, FileError> {
        let parent = parent.as_ref();
        fs::create_dir_all(parent).map_err(FileError::writing(parent))?;
        let entries = fs::read_dir(parent).map_err(FileError::writing(parent))?;
        let number = |entry: fs::DirEntry| -> Option<u32> {
            let file_name = entry.file_name();
            let suffix = file_name.to_str()?.strip_prefix(name)?;
            suffix.strip_prefix('-')?.parse().ok()
        };
        let mut last = u64::from(entries.flatten().filter_map(number).max().unwrap_or(0));
        loop {
            last += 1;
            match Self::create(parent.join(format!("{name}-{last}"))) {
                Err(FileError::Exists(_)) => continue,
                claimed => return claimed,
            }
        }
    }

    /// Where the folder is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes the run, its chains in parallel, and returns the folder's path.
    pub fn save(
        mut self,
        run: &RunContents<impl Serialize + Sync, impl Serialize + Sync>,
    ) -> Result<PathBuf, FileError> {
        run.table.variables.iter().try_for_each(check_name)?;
        self.is_unused = false;
        let chains = (0..run.table.chains.len()).into_par_iter();
        let (chains, inputs) = rayon::join(
            || chains.try_for_each(|chain| self.save_chain(run, chain)),
            || {
                self.save_inputs(run)
                    .and_then(|()| self.save_state(&run.state))
            },
        );
        chains.and(inputs)?;
        self.save_manifest(run)?;
        Ok(self.path.clone())
    }

    fn save_chain<R, S>(&self, run: &RunContents<R, S>, position: usize) -> Result<(), FileError> {
        let (id, chain) = (position + 1, &run.table.chains[position]);
        let name = chain_file(id);
        create(&self.path.join(&name), |file| {
            write_chain(file, &run.info, id, &run.table.variables, chain)
        })?;
        let config = config_json(&run.info, id, chain.draws(), &name);
        let config_name = name.replace(".csv", "_config.json");
        create_with(&self.path.join(config_name), config.as_bytes())?;
        create(&self.path.join(unconstrained_file(id)), |file| {
            let draws = run.unconstrained.get(position).copied();
            output::write_binary(file, draws, |value, bytes| {
                bytes.extend(value.to_le_bytes())
            })
        })
    }

    fn save_inputs<R, S>(&self, run: &RunContents<R, S>) -> Result<(), FileError> {
        if let Some(program) = run.program {
            create_with(&self.path.join(PROGRAM), program.as_bytes())?;
        }
        match run.data {
            Some(data) => create(&self.path.join(DATA), |file| data.write_json(file)),
            None => Ok(()),
        }
    }

    fn save_state(&self, state: &impl Serialize) -> Result<(), FileError> {
        create(&self.path.join(STATE), |file| {
            file.write_all((serde_json::to_string(state)? + "\n").as_bytes())
        })
    }

    /// Written last and under another name, so that a manifest is whole and vouches for the rest.
    fn save_manifest<R: Serialize, S>(&self, run: &RunContents<R, S>) -> Result<(), FileError> {
        let draws = run.table.draws();
        let coordinates = run.unconstrained.first().map_or(0, |chain| chain.len());
        let manifest = Manifest {
            format: FORMAT,
            drawmill_version: env!("CARGO_PKG_VERSION").to_owned(),
            complete: run.info.complete,
            model: run.info.model.to_owned(),
            seed: run.info.seed,
            chains: run.table.chains.len(),
            draws,
            dimension: coordinates.checked_div(draws).unwrap_or(0),
            data: run.data.map(|data| data.kinds.clone()).unwrap_or_default(),
            data_labels: run.data.map(|data| data.labels.clone()).unwrap_or_default(),
            labels: run.table.labels.clone(),
            variables: run.table.variables.clone(),
            run: &run.run,
        };
        let (draft, path) = (self.path.join("run.json.new"), self.path.join(MANIFEST));
        create(&draft, |file| {
            file.write_all((serde_json::to_string_pretty(&manifest)? + "\n").as_bytes())
        })?;
        // Renaming over a file makes ext4 flush the new one, which would take longer than the fit.
        let replaced = fs::remove_file(&path).and_then(|()| fs::rename(&draft, &path));
        replaced.map_err(FileError::writing(&path))
    }
}

impl Drop for RunFolder {
    fn drop(&mut self) {
        // A claim that cannot be taken back is only an empty, incomplete run.
        if self.is_unused && fs::remove_file(self.path.join(MANIFEST)).is_ok() && self.is_new {
            fs::remove_dir(&self.path).ok();
        }
    }
}

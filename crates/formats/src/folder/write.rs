//! Fills a run folder as the run goes.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;

use super::chain::{self, ChainFiles, Marks};
use super::checkpoint::{Draft, Extent};
use super::checksum::Summed;
use super::claim::FIRST_MANIFEST;
use super::manifest::{FORMAT, Manifest};
use super::{DATA, PROGRAM, RunFolder, ValueFiles};
use crate::stan_csv::check_name;
use crate::{BoundData, Chain, ChainInfo, DrawTable, FileError, output};

/// What is known of a run before its first draw.
#[derive(Clone, Debug)]
pub struct RunPlan<'a> {
    /// The model's name.
    pub model: &'a str,
    /// The run's seed.
    pub seed: u64,
    /// The number of unconstrained coordinates.
    pub dimension: usize,
    /// The variables, their labels and the number of chains. Any draws in it are ignored.
    pub table: &'a DrawTable<'a>,
    /// The variables to write as CSV, unless all are.
    pub csv_variables: Option<&'a [String]>,
    /// The Stan program with its includes in place, if the model has one.
    pub program: Option<&'a str>,
    /// The data, if it is apart from the model.
    pub data: Option<&'a BoundData>,
}

/// The draws that follow those in a folder, the same number for each chain.
#[derive(Clone, Debug)]
pub struct NewDraws<'a> {
    /// What each chain's file says about the run as it now stands.
    pub info: ChainInfo<'a>,
    /// The columns of each chain.
    pub chains: &'a [Chain<'a>],
    /// Each chain's unconstrained draws, one draw after another.
    pub unconstrained: &'a [Vec<f64>],
}

/// What makes draws final: a resumed run goes on from the last of these.
#[derive(Clone, Debug)]
pub struct Commit<R, S> {
    /// The caller's record of the settings and results, which is saved in the manifest as JSON.
    pub run: R,
    /// Where the sampler stands. Opening the folder does not read it.
    pub state: S,
    /// Whether to wait until all would outlast a loss of power.
    pub is_synced: bool,
    /// Whether the [`ValueFiles`] are still wanted. They are kept in any case if the CSV files lack a
    /// variable. Without them no more can be added until the folder is opened again.
    pub keeps_values: bool,
}

/// A run folder that this process alone may add to. After an error, drop it.
#[derive(Debug)]
pub struct RunWriter {
    pub(super) folder: RunFolder,
    pub(super) manifest: Manifest,
    pub(super) extent: Extent,
    pub(super) has_values: bool,
    pub(super) are_inputs_synced: bool,
}

impl RunFolder {
    /// Writes all that the run needs in order to start again, and makes the folder appear. `run` is
    /// the caller's record of the settings.
    pub fn begin(mut self, plan: &RunPlan, run: &impl Serialize) -> Result<RunWriter, FileError> {
        plan.table.variables.iter().try_for_each(check_name)?;
        let first = self.place.join(FIRST_MANIFEST);
        let mut file = File::create_new(&first).map_err(FileError::writing(&first))?;
        let mut checksums = BTreeMap::new();
        if let Some(program) = plan.program {
            let checksum = self.write_input(PROGRAM, |file| file.write_all(program.as_bytes()))?;
            checksums.insert(PROGRAM.to_owned(), checksum);
        }
        if let Some(data) = plan.data {
            let checksum = self.write_input(DATA, |file| data.write_json(file))?;
            checksums.insert(DATA.to_owned(), checksum);
        }
        let manifest = Manifest {
            format: FORMAT,
            drawmill_version: env!("CARGO_PKG_VERSION").to_owned(),
            complete: false,
            model: plan.model.to_owned(),
            seed: plan.seed,
            chains: plan.table.chains.len(),
            draws: 0,
            dimension: plan.dimension,
            data: plan.data.map(|data| data.kinds.clone()).unwrap_or_default(),
            data_labels: plan
                .data
                .map(|data| data.labels.clone())
                .unwrap_or_default(),
            checksums,
            chain_files: vec![Marks::default(); plan.table.chains.len()],
            labels: plan.table.labels.clone(),
            variables: plan.table.variables.clone(),
            csv_variables: plan.csv_variables.map(<[String]>::to_vec),
        };
        (manifest.write_to(&mut file, run)).map_err(FileError::writing(&first))?;
        drop(file);
        self.publish()?;
        Ok(RunWriter::new(self, manifest))
    }

    /// Returns the file's checksum.
    fn write_input(
        &self,
        name: &str,
        fill: impl FnOnce(&mut Summed<&mut File>) -> io::Result<()>,
    ) -> Result<u32, FileError> {
        let mut checksum = 0;
        output::create(&self.place.join(name), |file| {
            let mut summed = Summed::after(0, file);
            fill(&mut summed).map(|()| checksum = summed.checksum())
        })?;
        Ok(checksum)
    }
}

impl RunWriter {
    pub(super) fn new(folder: RunFolder, manifest: Manifest) -> Self {
        Self {
            extent: Extent {
                draws: 0,
                chains: vec![Marks::default(); manifest.chains],
            },
            folder,
            manifest,
            has_values: false,
            are_inputs_synced: false,
        }
    }

    /// Where the folder is.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The number of draws in each chain's files.
    pub fn draws(&self) -> usize {
        self.extent.draws
    }

    /// All the draws in the files, to read.
    pub fn values(&self) -> Result<ValueFiles, FileError> {
        let fault = || FileError::malformed(self.path(), "its files of values were changed");
        ValueFiles::open(self.path(), &self.manifest, self.draws()).ok_or_else(fault)
    }

    /// Adds draws to the files, the chains in parallel. Until they are committed, a resumed run
    /// would draw them again.
    pub fn append(&mut self, draws: &NewDraws) -> Result<(), FileError> {
        self.append_with(draws, true)
    }

    /// Adds draws to the files, and makes them and all before them final.
    pub fn commit(
        &mut self,
        draws: &NewDraws,
        commit: &Commit<impl Serialize + Sync, impl Serialize + Sync>,
    ) -> Result<(), FileError> {
        let keeps_values = commit.keeps_values || self.manifest.csv_variables.is_some();
        let folder = self.path().to_owned();
        let (appended, draft) = rayon::join(
            || self.append_with(draws, keeps_values),
            || Draft::new(&folder, &commit.state),
        );
        appended?;
        if commit.is_synced {
            self.sync_files()?;
        }
        draft?.commit(&self.extent, commit.is_synced)?;
        self.replace_manifest(draws.info.complete, &commit.run, commit.is_synced)?;
        if self.has_values && !keeps_values {
            for chain in 0..self.manifest.chains {
                // One that stays is right as far as it goes, and only takes room.
                _ = fs::remove_file(ChainFiles::new(&folder, chain).values());
            }
        }
        if commit.is_synced {
            // This makes the new names last. Some systems cannot sync a folder, and have no need to.
            _ = File::open(&folder).and_then(|folder| folder.sync_all());
        }
        Ok(())
    }

    /// Removes a folder to which nothing has been added, as if it had never been claimed.
    pub fn discard(mut self) {
        self.folder.is_unused = !self.has_values && self.draws() == 0;
    }

    /// Lets readers have all the draws in the files.
    pub(super) fn replace_manifest(
        &mut self,
        complete: bool,
        run: &impl Serialize,
        is_synced: bool,
    ) -> Result<(), FileError> {
        (self.manifest.draws, self.manifest.complete) = (self.draws(), complete);
        self.manifest.chain_files.clone_from(&self.extent.chains);
        self.manifest.replace(self.path(), run, is_synced)
    }

    fn append_with(&mut self, new: &NewDraws, with_values: bool) -> Result<(), FileError> {
        let (folder, manifest, before) = (self.folder.path(), &self.manifest, self.extent.draws);
        self.has_values |= with_values;
        let chains = new.chains.par_iter().zip(new.unconstrained);
        (chains.zip(&mut self.extent.chains).enumerate()).try_for_each(
            |(index, ((chain, positions), marks))| {
                let files = ChainFiles::new(folder, index);
                files.append_csv(manifest, &new.info, (before, chain), marks)?;
                files.append_positions((before, positions), marks)?;
                match with_values {
                    true => files.append_values((before, chain)),
                    false => Ok(()),
                }
            },
        )?;
        self.extent.draws += new.chains.first().map_or(0, Chain::draws);
        Ok(())
    }

    fn sync_files(&mut self) -> Result<(), FileError> {
        let folder = self.folder.path();
        let mut paths = Vec::new();
        if !std::mem::replace(&mut self.are_inputs_synced, true) {
            let inputs = [PROGRAM, DATA].map(|name| folder.join(name));
            paths.extend(inputs.into_iter().filter(|path| path.exists()));
        }
        for files in (0..self.manifest.chains).map(|chain| ChainFiles::new(folder, chain)) {
            paths.extend([files.csv(), files.positions()]);
            paths.extend(self.has_values.then(|| files.values()));
        }
        paths.par_iter().try_for_each(|path| chain::sync(path))
    }
}

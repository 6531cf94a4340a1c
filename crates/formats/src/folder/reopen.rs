//! Takes a run folder back to its last checkpoint, so that a run can go on from there.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::chain::{self, ChainFiles, Marks};
use super::checkpoint::{self, CHECKPOINT};
use super::manifest::{MANIFEST, Manifest};
use super::open::{check_inputs, read_doubles};
use super::values::ValueFile;
use super::{RunFolder, RunWriter, checksum};
use crate::{Chain, ChainInfo, FileError, read_chains, stan_csv};

/// Where the first release kept the sampler's state, as JSON and with no checksums.
const FIRST_STATE: &str = "state.json";

/// Values are made again about this many at a time, which bounds the memory that it takes.
const TILE_NUMBERS: usize = 1 << 21;

/// Gives the variables' columns for a chain's next draws, from their number and their
/// unconstrained coordinates.
type Recompute<'a> = dyn FnMut(usize, usize, &[f64]) -> Vec<Cow<'static, [f64]>> + 'a;

impl RunWriter {
    /// Claims a folder that holds a run, and sees that its program and data are as they were.
    ///
    /// Call [`read_checkpoint`](Self::read_checkpoint) and [`rewind`](Self::rewind) before adding to it.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self, FileError> {
        let path = path.into();
        fs::metadata(&path).map_err(FileError::reading(&path))?;
        if !Manifest::is_in(&path) {
            let cause = format!("this is not a run folder: it has no {MANIFEST}");
            return Err(FileError::malformed(&path, None, cause));
        }
        let folder = RunFolder::reclaim(path)?;
        Manifest::settle(folder.path())?;
        let (manifest, IgnoredAny) = Manifest::read(folder.path())?;
        check_inputs(folder.path(), &manifest)?;
        Ok(Self::new(folder, manifest))
    }

    /// The state of the last commit, or `None` if the run is to start from its beginning.
    pub fn read_checkpoint<S: DeserializeOwned>(&mut self) -> Result<Option<S>, FileError> {
        let folder = self.folder.path();
        if let Some((state, extent)) = checkpoint::read(folder)? {
            if extent.chains.len() != self.manifest.chains {
                let cause = format!("its chains are not those of {MANIFEST}");
                return Err(FileError::damaged(&folder.join(CHECKPOINT), cause));
            }
            self.extent = extent;
            return Ok(Some(state));
        }
        let path = folder.join(FIRST_STATE);
        if path.exists() {
            let bytes = fs::read(&path).map_err(FileError::reading(&path))?;
            self.extent.draws = self.manifest.draws;
            return serde_json::from_slice(&bytes)
                .map_err(|error| FileError::damaged(&path, error));
        }
        match self.manifest.draws {
            0 => Ok(None),
            _ => Err(FileError::malformed(
                folder,
                None,
                format!(
                    "it has no {CHECKPOINT}, so its draws can be read but the run cannot go on; \
                     sample again"
                ),
            )),
        }
    }

    /// Cuts each file back to the checkpoint, makes again what is missing, and marks the run as
    /// going, with `run` as its record. `csv_variables` is as in a [`RunPlan`](crate::RunPlan).
    ///
    /// `recompute` is called only if some variable's values are in no file. It is given a chain,
    /// and the number and the unconstrained coordinates of its next draws, and returns their columns.
    pub fn rewind(
        &mut self,
        info: &ChainInfo,
        (dimension, csv_variables): (usize, Option<&[String]>),
        run: &impl Serialize,
        recompute: &mut Recompute,
    ) -> Result<(), FileError> {
        self.manifest.dimension = dimension;
        self.manifest.csv_variables = csv_variables.map(<[String]>::to_vec);
        let mut values = Vec::new();
        for chain in 0..self.manifest.chains {
            if self.draws() == 0 {
                // The other files are written anew, but this one may not be.
                _ = fs::remove_file(self.files(chain).values());
                continue;
            }
            self.extent.chains[chain].positions_checksum = self.rewind_positions(chain)?;
            values.push(self.rewind_values(chain, recompute)?);
            self.has_values = true;
        }
        (self.manifest.draws, self.manifest.complete) = (self.draws(), false);
        self.manifest.replace(self.path(), run, true)?;
        for (chain, values) in values.iter().enumerate() {
            self.rewind_csv(chain, info, values)?;
        }
        Ok(())
    }

    /// Returns their checksum.
    fn rewind_positions(&self, chain: usize) -> Result<u32, FileError> {
        let (path, marks) = (self.files(chain).positions(), &self.extent.chains[chain]);
        let numbers = (self.draws() as u64).saturating_mul(self.manifest.dimension as u64);
        let length = numbers.saturating_mul(size_of::<f64>() as u64);
        let found = File::open(&path).and_then(|file| checksum::of_next(file, length));
        match found.map_err(FileError::reading(&path))? {
            None => Err(FileError::damaged(&path, "it is cut short")),
            Some(found) if is_known(marks) && found != marks.positions_checksum => {
                Err(FileError::damaged(&path, "its checksum is wrong"))
            }
            Some(found) => chain::truncate(&path, length).map(|()| found),
        }
    }

    fn rewind_values(
        &self,
        chain: usize,
        recompute: &mut Recompute,
    ) -> Result<ValueFile, FileError> {
        let path = self.files(chain).values();
        let open = || ValueFile::open(path.clone(), self.manifest.width(), self.draws());
        match open().and_then(|values| values.sound_length()) {
            Some(length) => chain::truncate(&path, length)?,
            None => self.remake_values(chain, recompute)?,
        }
        // They are now all that stands behind a CSV file that is being written again.
        chain::sync(&path)?;
        open().ok_or_else(|| FileError::damaged(&path, "it changed while it was being read"))
    }

    /// From the CSV file, and from the positions if that lacks some variable.
    fn remake_values(&self, index: usize, recompute: &mut Recompute) -> Result<(), FileError> {
        let (files, width) = (self.files(index), self.manifest.width());
        let csv = self.read_csv(index)?;
        let path = files.positions();
        let mut positions = File::open(&path).map_err(FileError::reading(&path))?;
        let length = (TILE_NUMBERS / width.max(1)).max(1);
        for before in (0..self.draws()).step_by(length) {
            let count = length.min(self.draws() - before);
            let mut tile = csv.rows(before..before + count);
            if tile.columns.len() != width {
                let next = read_doubles(&mut positions, count * self.manifest.dimension);
                tile.columns = recompute(index, count, &next.map_err(FileError::reading(&path))?);
            }
            files.append_values((before, &tile))?;
        }
        Ok(())
    }

    fn read_csv(&self, chain: usize) -> Result<Chain<'static>, FileError> {
        let (path, marks) = (self.files(chain).csv(), &self.extent.chains[chain]);
        if is_known(marks)
            && !self
                .is_csv_sound(chain, &[])
                .map_err(FileError::reading(&path))?
        {
            return Err(FileError::damaged(&path, "its checksum is wrong"));
        }
        let read = read_chains(&[&path])?.table.chains.pop();
        read.filter(|chain| chain.draws() >= self.draws())
            .ok_or_else(|| FileError::damaged(&path, "it is cut short"))
    }

    /// A sound file stays as it is, since the next rows are written over any that do not count.
    fn rewind_csv(
        &mut self,
        chain: usize,
        info: &ChainInfo,
        values: &ValueFile,
    ) -> Result<(), FileError> {
        let files = ChainFiles::new(self.folder.path(), chain);
        let start = stan_csv::settings(info, files.id, self.draws()).len() as u64;
        let head = chain::csv_head(&self.manifest, info);
        if self.extent.chains[chain].csv.start == start
            && self.is_csv_sound(chain, &head).unwrap_or(false)
        {
            return Ok(());
        }
        let (mut before, marks) = (0, &mut self.extent.chains[chain]);
        for tile in values.tiles() {
            let tile = tile?;
            files.append_csv(&self.manifest, info, (before, &tile), marks)?;
            before += tile.draws();
        }
        Ok(())
    }

    /// Whether the part of the file that the checkpoint vouches for is intact, and starts with `head`.
    fn is_csv_sound(&self, chain: usize, head: &[u8]) -> io::Result<bool> {
        let Marks {
            csv, csv_checksum, ..
        } = &self.extent.chains[chain];
        let (mut file, mut found) = (File::open(self.files(chain).csv())?, vec![0; head.len()]);
        file.seek(SeekFrom::Start(csv.start))?;
        file.read_exact(&mut found)?;
        let length = csv.end.saturating_sub(csv.start);
        Ok(found == head
            && length > 0
            && checksum::of_next(head.chain(file), length)? == Some(*csv_checksum))
    }

    fn files(&self, chain: usize) -> ChainFiles<'_> {
        ChainFiles::new(self.path(), chain)
    }
}

/// Whether the marks came from a checkpoint. The first release made none.
fn is_known(marks: &Marks) -> bool {
    marks.csv.end > 0
}

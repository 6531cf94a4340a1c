//! Takes a run folder back to its last checkpoint, so that a run can go on from there.

use std::borrow::Cow;
use std::fs;
use std::io::Read;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::chain::{self, ChainFiles};
use super::checkpoint::{self, CHECKPOINT};
use super::manifest::{MANIFEST, Manifest};
use super::values::ValueFile;
use super::{PositionFile, RunFolder, RunWriter, checksum};
use crate::{ChainInfo, FileError, stan_csv};

/// Values are made again about this many at a time, which bounds the memory that it takes.
const TILE_NUMBERS: usize = 1 << 21;

/// Gives the variables' columns for a chain's next draws, from their number and their
/// unconstrained coordinates.
pub type Recompute<'a> = dyn FnMut(usize, usize, &[f64]) -> Vec<Cow<'static, [f64]>> + 'a;

impl RunWriter {
    /// Claims a folder that holds a run, and sees that its program and data are as they were.
    ///
    /// Call [`read_checkpoint`](Self::read_checkpoint) and [`rewind`](Self::rewind) before adding to it.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self, FileError> {
        let path = path.into();
        fs::metadata(&path).map_err(FileError::reading(&path))?;
        if !Manifest::is_in(&path) {
            let cause = format!("this is not a run folder: it has no {MANIFEST}");
            return Err(FileError::malformed(&path, cause));
        }
        let folder = RunFolder::reclaim(path)?;
        Manifest::settle(folder.path())?;
        let (manifest, IgnoredAny) = Manifest::read(folder.path())?;
        manifest.check_inputs(folder.path())?;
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
        match self.manifest.draws {
            0 => Ok(None),
            _ => Err(FileError::malformed(
                folder,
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
        csv_variables: Option<&[String]>,
        run: &impl Serialize,
        recompute: &mut Recompute,
    ) -> Result<(), FileError> {
        self.manifest.csv_variables = csv_variables.map(<[String]>::to_vec);
        let mut values = Vec::new();
        for chain in 0..self.manifest.chains {
            if self.draws() == 0 {
                // The other files are written anew, but this one may not be.
                _ = fs::remove_file(self.files(chain).values());
                continue;
            }
            let (files, marks) = (self.files(chain), &self.extent.chains[chain]);
            let positions = files.open_positions(&self.manifest, self.draws(), marks)?;
            chain::truncate(&files.positions(), positions.length)?;
            values.push(self.rewind_values(chain, &positions, recompute)?);
            self.has_values = true;
        }
        self.replace_manifest(false, run, true)?;
        for (chain, values) in values.iter().enumerate() {
            self.rewind_csv(chain, info, values)?;
        }
        Ok(())
    }

    fn rewind_values(
        &self,
        chain: usize,
        positions: &PositionFile,
        recompute: &mut Recompute,
    ) -> Result<ValueFile, FileError> {
        let path = self.files(chain).values();
        let open = || ValueFile::open(path.clone(), self.manifest.width(), self.draws());
        match open().and_then(|values| values.sound_length()) {
            Some(length) => chain::truncate(&path, length)?,
            None => self.remake_values(chain, positions, recompute)?,
        }
        // They are now all that stands behind a CSV file that is being written again.
        chain::sync(&path)?;
        open().ok_or_else(|| FileError::damaged(&path, "it changed while it was being read"))
    }

    /// From the CSV file, and from the positions if that lacks some variable.
    fn remake_values(
        &self,
        index: usize,
        positions: &PositionFile,
        recompute: &mut Recompute,
    ) -> Result<(), FileError> {
        let (files, width) = (self.files(index), self.manifest.width());
        let csv = files.read_csv(&self.manifest, self.draws(), &self.extent.chains[index])?;
        let length = (TILE_NUMBERS / width.max(1)).max(1);
        for before in (0..self.draws()).step_by(length) {
            let count = length.min(self.draws() - before);
            let mut tile = csv.rows(before..before + count);
            if tile.columns.len() != width {
                tile.columns = recompute(index, count, &positions.read(before..before + count)?);
            }
            files.append_values((before, &tile))?;
        }
        Ok(())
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
        if self.extent.chains[chain].csv.start == start && self.is_csv_sound(chain, &head) {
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
    fn is_csv_sound(&self, chain: usize, head: &[u8]) -> bool {
        let (path, marks) = (self.files(chain).csv(), &self.extent.chains[chain]);
        let mut found = vec![0; head.len()];
        checksum::verify(&path, marks.csv.clone(), marks.csv_checksum).is_ok()
            && checksum::part(&path, marks.csv.clone())
                .is_ok_and(|mut file| file.read_exact(&mut found).is_ok())
            && found == head
    }

    fn files(&self, chain: usize) -> ChainFiles<'_> {
        ChainFiles::new(self.path(), chain)
    }
}

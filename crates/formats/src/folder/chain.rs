//! The files of one chain, and how draws are added to them and read back.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::checksum::{self, Summed};
use super::manifest::{MANIFEST, Manifest};
use super::{PositionFile, values};
use crate::{Chain, ChainInfo, FileError, Variable, output, stan_csv};

/// How far a chain's files go, with their checksums up to there.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Marks {
    /// The part of the CSV file between the settings and the timing, which only ever grows.
    pub csv: Range<u64>,
    pub csv_checksum: u32,
    pub positions_checksum: u32,
}

/// No file stays open, since a run may have more chains than a process may have files.
#[derive(Clone, Copy)]
pub(super) struct ChainFiles<'a> {
    folder: &'a Path,
    /// Counted from 1.
    pub id: usize,
}

impl<'a> ChainFiles<'a> {
    /// The files of the chain numbered `chain` from 0.
    pub fn new(folder: &'a Path, chain: usize) -> Self {
        let id = chain + 1;
        Self { folder, id }
    }

    pub fn csv(self) -> PathBuf {
        self.folder.join(self.name(".csv"))
    }

    pub fn positions(self) -> PathBuf {
        self.folder.join(self.name("_unconstrained.bin"))
    }

    pub fn values(self) -> PathBuf {
        self.folder.join(self.name("_values.bin"))
    }

    fn name(self, ending: &str) -> String {
        format!("chain_{}{ending}", self.id)
    }

    /// The `draws` that the `marks` vouch for, with the variables that the CSV files hold.
    pub fn read_csv(
        self,
        manifest: &Manifest,
        draws: usize,
        marks: &Marks,
    ) -> Result<Chain<'static>, FileError> {
        let path = self.csv();
        checksum::verify(&path, marks.csv.clone(), marks.csv_checksum)?;
        let (found, chain) = stan_csv::read_rows(&path, checksum::part(&path, marks.csv.clone())?)?;
        // The columns are some of the manifest's, in its order.
        let mut listed = manifest.variables.iter();
        let is_listed = |variable: &Variable| {
            listed.any(|own| (&own.name, &own.shape) == (&variable.name, &variable.shape))
        };
        if chain.draws() != draws || !found.iter().all(is_listed) {
            let cause = format!("it does not hold the draws that {MANIFEST} lists");
            return Err(FileError::damaged(&path, cause));
        }
        Ok(chain)
    }

    pub fn open_positions(
        self,
        manifest: &Manifest,
        draws: usize,
        marks: &Marks,
    ) -> Result<PositionFile, FileError> {
        let size = [draws, manifest.dimension];
        PositionFile::open(self.positions(), size, marks.positions_checksum)
    }

    /// Adds rows after the first `before`, and leaves the file whole for Stan's readers.
    pub fn append_csv(
        self,
        manifest: &Manifest,
        info: &ChainInfo,
        (before, chain): (usize, &Chain),
        marks: &mut Marks,
    ) -> Result<(), FileError> {
        let draws = before + chain.draws();
        let settings = stan_csv::settings(info, self.id, draws);
        change(&self.csv(), before == 0, |file| {
            file.write_all(settings.as_bytes())?;
            let mut head = Vec::new();
            if before == 0 {
                head = csv_head(manifest, info);
                let start = settings.len() as u64;
                (marks.csv, marks.csv_checksum) = (start..start, 0);
            } else {
                file.seek(SeekFrom::Start(marks.csv.end))?;
            }
            let mut summed = Summed::after(marks.csv_checksum, &mut *file);
            stan_csv::write_rows(&mut summed, head, chain, csv_columns(manifest, chain))?;
            (marks.csv.end, marks.csv_checksum) =
                (marks.csv.end + summed.length, summed.checksum());
            let timing = stan_csv::timing(info);
            file.write_all(timing.as_bytes())?;
            match before {
                0 => Ok(()),
                _ => file.set_len(marks.csv.end + timing.len() as u64),
            }
        })?;
        let config = stan_csv::config_json(info, self.id, draws, &self.name(".csv"));
        let path = self.folder.join(self.name("_config.json"));
        fs::write(&path, config).map_err(FileError::writing(&path))
    }

    pub fn append_positions(
        self,
        (before, positions): (usize, &[f64]),
        marks: &mut Marks,
    ) -> Result<(), FileError> {
        append(&self.positions(), before, |file| {
            let mut summed = Summed::after(marks.positions_checksum, file);
            output::write_doubles(&mut summed, [positions])?;
            marks.positions_checksum = summed.checksum();
            Ok(())
        })
    }

    pub fn append_values(self, (before, chain): (usize, &Chain)) -> Result<(), FileError> {
        append(&self.values(), before, |file| {
            values::write_tile(file, chain)
        })
    }
}

/// The header row and the adaptation comments.
pub(super) fn csv_head(manifest: &Manifest, info: &ChainInfo) -> Vec<u8> {
    let variables = manifest.variables.iter();
    stan_csv::head(
        variables.filter(|variable| manifest.is_in_csv(variable)),
        info,
    )
}

fn csv_columns<'a>(manifest: &Manifest, chain: &'a Chain) -> impl Iterator<Item = &'a [f64]> {
    let is_written = (manifest.variables.iter())
        .flat_map(|variable| std::iter::repeat_n(manifest.is_in_csv(variable), variable.width()));
    (chain.columns.iter().zip(is_written))
        .filter_map(|(column, is_written)| is_written.then_some(&**column))
}

/// Waits until a file's contents would outlast a loss of power.
pub(super) fn sync(path: &Path) -> Result<(), FileError> {
    change(path, false, |file| file.sync_data())
}

pub(super) fn truncate(path: &Path, length: u64) -> Result<(), FileError> {
    change(path, false, |file| file.set_len(length))
}

/// With no draws `before`, whatever a killed run left in the file goes.
fn append(
    path: &Path,
    before: usize,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<(), FileError> {
    change(path, before == 0, |file| {
        file.seek(SeekFrom::End(0))?;
        fill(file)
    })
}

fn change(
    path: &Path,
    is_anew: bool,
    work: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<(), FileError> {
    let mut options = File::options();
    let file = options
        .write(true)
        .create(is_anew)
        .truncate(is_anew)
        .open(path);
    file.and_then(|mut file| work(&mut file))
        .map_err(FileError::writing(path))
}

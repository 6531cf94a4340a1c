//! The values of all columns in binary, laid out so that a few columns can be read without the rest.
//!
//! A chain's file is a series of tiles. Each holds its number of draws, then the sampler's columns
//! and the variables' one after another, and then the checksum of those columns.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::chain::ChainFiles;
use super::checksum::{self, Summed};
use super::manifest::Manifest;
use crate::{Chain, FileError, STATISTICS, output};

const NUMBER_BYTES: u64 = size_of::<f64>() as u64;
const COUNT_BYTES: u64 = size_of::<u64>() as u64;
const CHECKSUM_BYTES: u64 = size_of::<u32>() as u64;

/// The draws of a run folder, left on disk to be read a range of columns at a time.
#[derive(Clone, Debug)]
pub struct ValueFiles {
    chains: Vec<ValueFile>,
}

#[derive(Clone, Debug)]
pub(super) struct ValueFile {
    path: PathBuf,
    /// The columns of the variables.
    width: usize,
    /// The draws that count. The last tile may hold more.
    draws: usize,
    tiles: Vec<Tile>,
}

#[derive(Clone, Copy, Debug)]
struct Tile {
    /// Where its columns start in the file, and where they end.
    start: u64,
    end: u64,
    draws: usize,
}

impl ValueFiles {
    /// The first `draws` of every chain, if the folder has the files and they hold that many.
    pub(super) fn open(folder: &Path, manifest: &Manifest, draws: usize) -> Option<Self> {
        let width = manifest.width();
        let open = |chain| ValueFile::open(ChainFiles::new(folder, chain).values(), width, draws);
        let chains = (0..manifest.chains).map(open).collect::<Option<_>>()?;
        Some(Self { chains })
    }

    /// The number of chains.
    pub fn chains(&self) -> usize {
        self.chains.len()
    }

    /// The number of draws in each chain.
    pub fn draws(&self) -> usize {
        self.chains.first().map_or(0, |chain| chain.draws)
    }

    /// Each chain with these of the variables' columns, and with the sampler's if they start at 0.
    ///
    /// # Panics
    ///
    /// If there are no such columns.
    pub fn read(&self, columns: Range<usize>) -> Result<Vec<Chain<'static>>, FileError> {
        let read = |file: &ValueFile| file.read(columns.clone(), &file.tiles, file.draws);
        self.chains.par_iter().map(read).collect()
    }
}

impl ValueFile {
    pub fn open(path: PathBuf, width: usize, draws: usize) -> Option<Self> {
        let mut file = File::open(&path).ok()?;
        let length = file.metadata().ok()?.len();
        let row_bytes = (STATISTICS.len() + width) as u64 * NUMBER_BYTES;
        let (mut tiles, mut found, mut next) = (Vec::new(), 0, 0);
        while found < draws {
            let count = u64::from_le_bytes(read_at(&mut file, next).ok()?);
            let start = next + COUNT_BYTES;
            let end = count.checked_mul(row_bytes)?.checked_add(start)?;
            next = end.saturating_add(CHECKSUM_BYTES);
            if count == 0 || next > length {
                return None;
            }
            let draws = count as usize;
            tiles.push(Tile { start, end, draws });
            found += draws;
        }
        Some(Self {
            path,
            width,
            draws,
            tiles,
        })
    }

    /// The length of the file up to its last draw that counts, if a tile ends there and all are sound.
    pub fn sound_length(&self) -> Option<u64> {
        let mut file = File::open(&self.path).ok()?;
        let mut is_sound = |tile: &Tile| -> io::Result<bool> {
            let saved = u32::from_le_bytes(read_at(&mut file, tile.end)?);
            file.seek(SeekFrom::Start(tile.start))?;
            Ok(checksum::of_next(&file, tile.end - tile.start)? == Some(saved))
        };
        let found: usize = self.tiles.iter().map(|tile| tile.draws).sum();
        let end = self.tiles.last()?.end + CHECKSUM_BYTES;
        (found == self.draws
            && self
                .tiles
                .iter()
                .all(|tile| is_sound(tile).unwrap_or(false)))
        .then_some(end)
    }

    /// All the columns, a tile at a time.
    pub fn tiles(&self) -> impl Iterator<Item = Result<Chain<'static>, FileError>> {
        (self.tiles.iter()).map(|&tile| self.read(0..self.width, &[tile], tile.draws))
    }

    fn read(
        &self,
        wanted: Range<usize>,
        tiles: &[Tile],
        draws: usize,
    ) -> Result<Chain<'static>, FileError> {
        assert!(wanted.end <= self.width, "there are {} columns", self.width);
        let statistics = if wanted.start == 0 {
            STATISTICS.len()
        } else {
            0
        };
        let first = STATISTICS.len() + wanted.start - statistics;
        let mut columns: Vec<Vec<f64>> = Vec::new();
        columns.resize_with(statistics + wanted.len(), || Vec::with_capacity(draws));
        let mut fill = || -> io::Result<()> {
            let (mut file, mut bytes) = (File::open(&self.path)?, Vec::new());
            for tile in tiles {
                let column_bytes = tile.draws * NUMBER_BYTES as usize;
                bytes.resize(columns.len() * column_bytes, 0);
                file.seek(SeekFrom::Start(tile.start + (first * column_bytes) as u64))?;
                file.read_exact(&mut bytes)?;
                for (column, bytes) in columns.iter_mut().zip(bytes.chunks_exact(column_bytes)) {
                    let numbers = bytes.as_chunks().0.iter().take(draws - column.len());
                    column.extend(numbers.copied().map(f64::from_le_bytes));
                }
            }
            Ok(())
        };
        fill().map_err(FileError::reading(&self.path))?;
        let mut columns = columns.into_iter().map(Cow::Owned);
        let mut own = columns.by_ref().take(statistics);
        Ok(Chain {
            statistics: std::array::from_fn(|_| own.next()),
            columns: columns.collect(),
        })
    }
}

/// Appends the draws of `chain`, unless it has none. Statistics that it lacks are written as 0.
pub(super) fn write_tile(file: &mut File, chain: &Chain) -> io::Result<()> {
    let zeros = vec![0.0; chain.draws()];
    if zeros.is_empty() {
        return Ok(());
    }
    file.write_all(&(zeros.len() as u64).to_le_bytes())?;
    let statistics = (chain.statistics.iter()).map(|column| column.as_deref().unwrap_or(&zeros));
    let mut summed = Summed::after(0, &mut *file);
    output::write_doubles(
        &mut summed,
        statistics.chain(chain.columns.iter().map(|c| &**c)),
    )?;
    let checksum = summed.checksum();
    file.write_all(&checksum.to_le_bytes())
}

fn read_at<const N: usize>(file: &mut File, place: u64) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.seek(SeekFrom::Start(place))?;
    file.read_exact(&mut bytes).map(|()| bytes)
}

//! The values of all columns in binary, laid out so that a few columns can be read without the rest.
//!
//! A chain's file is a series of tiles. Each holds its number of draws, then the sampler's columns
//! and the variables' one after another. Those are cut into pages, each with a checksum after it, so
//! that whatever is read can be verified.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::chain::ChainFiles;
use super::manifest::Manifest;
use crate::output::Pieces;
use crate::{Chain, FileError, STATISTICS};

const NUMBER_BYTES: usize = size_of::<f64>();
const COUNT_BYTES: u64 = size_of::<u64>() as u64;
const CHECKSUM_BYTES: usize = size_of::<u32>();
/// No less is ever read from a disk, and the checksums add a thousandth.
const PAGE_BYTES: usize = 4096;

/// The draws of a run folder, left on disk to be read a few columns or a few draws at a time.
#[derive(Clone, Debug)]
pub struct ValueFiles {
    chains: Vec<ValueFile>,
}

#[derive(Clone, Debug)]
pub(super) struct ValueFile {
    path: PathBuf,
    /// The columns of the variables.
    width: usize,
    /// The draws that count. The tiles may hold more.
    draws: usize,
    tiles: Vec<Tile>,
}

#[derive(Clone, Debug)]
struct Tile {
    /// Where its pages are in the file.
    bytes: Range<u64>,
    draws: Range<usize>,
}

impl ValueFiles {
    /// The first `draws` of every chain, if the folder has the files and they hold that many.
    pub(super) fn open(folder: &Path, manifest: &Manifest, draws: usize) -> Option<Self> {
        let width = manifest.width();
        let open = |chain| ValueFile::open(ChainFiles::new(folder, chain).values(), width, draws);
        let chains = (0..manifest.chains).map(open).collect::<Option<_>>()?;
        Some(Self { chains })
    }

    /// The chains of several runs with the same columns, each cut to the length of the shortest.
    pub fn joined(runs: &[&Self]) -> Self {
        let draws = runs.iter().map(|run| run.draws()).min().unwrap_or(0);
        let chains = runs.iter().flat_map(|run| &run.chains).cloned();
        let chains = chains.map(|chain| ValueFile { draws, ..chain }).collect();
        Self { chains }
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
    pub fn columns(&self, columns: Range<usize>) -> Result<Vec<Chain<'static>>, FileError> {
        let read = |file: &ValueFile| file.read(columns.clone(), 0..file.draws);
        self.chains.par_iter().map(read).collect()
    }

    /// These `draws` of one chain, with all its columns.
    pub fn rows(&self, chain: usize, draws: Range<usize>) -> Result<Chain<'static>, FileError> {
        let file = &self.chains[chain];
        file.read(0..file.width, draws)
    }
}

impl ValueFile {
    pub fn open(path: PathBuf, width: usize, draws: usize) -> Option<Self> {
        let mut file = File::open(&path).ok()?;
        let length = file.metadata().ok()?.len();
        let row_bytes = ((STATISTICS.len() + width) * NUMBER_BYTES) as u64;
        let (mut tiles, mut found, mut next) = (Vec::new(), 0, 0);
        while found < draws {
            let mut count = [0; COUNT_BYTES as usize];
            read_at(&mut file, next, &mut count).ok()?;
            let (count, start) = (u64::from_le_bytes(count), next + COUNT_BYTES);
            let numbers = count.checked_mul(row_bytes).filter(|&all| all <= length)?;
            next = start + numbers + numbers.div_ceil(PAGE_BYTES as u64) * CHECKSUM_BYTES as u64;
            if count == 0 || next > length {
                return None;
            }
            let (bytes, draws) = (start..next, found..found + count as usize);
            found = draws.end;
            tiles.push(Tile { bytes, draws });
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
        let (mut file, mut buffer) = (File::open(&self.path).ok()?, Vec::new());
        let all = 0..STATISTICS.len() + self.width;
        for tile in &self.tiles {
            self.verified(&mut file, tile, all.clone(), &mut buffer)
                .ok()?;
        }
        let last = self.tiles.last()?;
        (last.draws.end == self.draws).then_some(last.bytes.end)
    }

    /// All the columns, a tile at a time.
    pub fn tiles(&self) -> impl Iterator<Item = Result<Chain<'static>, FileError>> {
        (self.tiles.iter()).map(|tile| self.read(0..self.width, tile.draws.clone()))
    }

    fn read(&self, wanted: Range<usize>, draws: Range<usize>) -> Result<Chain<'static>, FileError> {
        assert!(wanted.end <= self.width, "there are {} columns", self.width);
        let statistics = if wanted.start == 0 {
            STATISTICS.len()
        } else {
            0
        };
        let places = STATISTICS.len() + wanted.start - statistics..STATISTICS.len() + wanted.end;
        let mut columns: Vec<Vec<f64>> = Vec::new();
        columns.resize_with(places.len(), || Vec::with_capacity(draws.len()));
        let mut file = File::open(&self.path).map_err(FileError::reading(&self.path))?;
        let mut buffer = Vec::new();
        let overlaps = |tile: &&Tile| tile.draws.start < draws.end && draws.start < tile.draws.end;
        for tile in self.tiles.iter().filter(overlaps) {
            let numbers = self.verified(&mut file, tile, places.clone(), &mut buffer)?;
            let own = draws.start.saturating_sub(tile.draws.start)
                ..draws.end.min(tile.draws.end) - tile.draws.start;
            for (column, numbers) in columns.iter_mut().zip(numbers.chunks(tile.draws.len())) {
                column.extend(numbers[own.clone()].iter().copied().map(f64::from_le_bytes));
            }
        }
        let mut columns = columns.into_iter().map(Cow::Owned);
        let mut own = columns.by_ref().take(statistics);
        Ok(Chain {
            statistics: std::array::from_fn(|_| own.next()),
            columns: columns.collect(),
        })
    }

    /// The numbers of some `columns` of a tile, where the sampler's come first.
    fn verified<'a>(
        &self,
        file: &mut File,
        tile: &Tile,
        columns: Range<usize>,
        buffer: &'a mut Vec<u8>,
    ) -> Result<&'a [[u8; NUMBER_BYTES]], FileError> {
        const STRIDE: usize = PAGE_BYTES + CHECKSUM_BYTES;
        let draws = tile.draws.len();
        let [from, to] = [columns.start, columns.end].map(|column| column * draws * NUMBER_BYTES);
        let place = |page: usize| (tile.bytes.start + (page * STRIDE) as u64).min(tile.bytes.end);
        let (start, end) = (place(from / PAGE_BYTES), place(to.div_ceil(PAGE_BYTES)));
        buffer.resize((end - start) as usize, 0);
        read_at(file, start, buffer).map_err(FileError::reading(&self.path))?;
        for (page, first) in (0..buffer.len()).step_by(STRIDE).enumerate() {
            let last = buffer.len().min(first + STRIDE) - CHECKSUM_BYTES;
            if checksum(&buffer[first..last], draws) != buffer[last..][..CHECKSUM_BYTES] {
                let cause = "the file is damaged (a checksum is wrong); `drawmill resume` makes it \
                             again from the other files";
                return Err(FileError::malformed(&self.path, cause));
            }
            buffer.copy_within(first..last, page * PAGE_BYTES);
        }
        Ok(buffer[from % PAGE_BYTES..][..to - from].as_chunks().0)
    }
}

/// Appends the draws of `chain`, unless it has none. Statistics that it lacks are written as 0.
pub(super) fn write_tile(file: &mut File, chain: &Chain) -> io::Result<()> {
    let (draws, mut pieces) = (chain.draws(), Pieces::new(file));
    if draws == 0 {
        return Ok(());
    }
    pieces.bytes.extend((draws as u64).to_le_bytes());
    let zeros = vec![0.0; draws];
    let statistics = (chain.statistics.iter()).map(|column| column.as_deref().unwrap_or(&zeros));
    let mut numbers = (statistics.chain(chain.columns.iter().map(|column| &**column))).flatten();
    loop {
        let start = pieces.bytes.len();
        for number in numbers.by_ref().take(PAGE_BYTES / NUMBER_BYTES) {
            pieces.bytes.extend(number.to_le_bytes());
        }
        if pieces.bytes.len() == start {
            return pieces.finish();
        }
        let checksum = checksum(&pieces.bytes[start..], draws);
        pieces.bytes.extend(checksum);
        pieces.pass_on()?;
    }
}

/// It starts from the tile's number of `draws`, and so vouches for that too.
fn checksum(page: &[u8], draws: usize) -> [u8; CHECKSUM_BYTES] {
    let mut hasher = crc32fast::Hasher::new_with_initial(draws as u32);
    hasher.update(page);
    hasher.finalize().to_le_bytes()
}

fn read_at(file: &mut File, place: u64, bytes: &mut [u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(place))?;
    file.read_exact(bytes)
}

//! The draws of a run that are too many to hold, read from its folder a block of columns at a time.

use std::ops::Range;
use std::sync::OnceLock;

use drawmill_formats::{Chain, DrawTable, STATISTICS, ValueFiles};

use crate::Error;

/// A run with a folder holds at most 64 MB of draws, more than most runs make.
const HELD_NUMBERS: usize = 1 << 23;

/// A block is 32 MB, so that it is read in pieces of a useful size even from a long run.
const BLOCK_NUMBERS: usize = 1 << 22;

/// The numbers in one draw of all chains, with `width` columns and `dimension` free coordinates.
pub(crate) fn numbers_per_draw(chains: usize, width: usize, dimension: usize) -> usize {
    (dimension.saturating_add(width + STATISTICS.len())).saturating_mul(chains.max(1))
}

/// The draws a chain that a run with a folder keeps in memory.
pub(crate) fn most_held(numbers_per_draw: usize) -> usize {
    (HELD_NUMBERS / numbers_per_draw).max(1)
}

#[derive(Debug)]
pub(crate) struct Stored {
    pub files: ValueFiles,
    width: usize,
    block_width: usize,
    /// The blocks that a question has needed.
    blocks: Vec<OnceLock<Vec<Chain<'static>>>>,
    whole: OnceLock<DrawTable<'static>>,
}

impl Stored {
    pub fn new(files: ValueFiles, width: usize) -> Self {
        let block_width = (BLOCK_NUMBERS / (files.chains() * files.draws()).max(1)).max(1);
        Self {
            files,
            width,
            block_width,
            blocks: vec![OnceLock::new(); width.div_ceil(block_width)],
            whole: OnceLock::new(),
        }
    }

    /// The columns of each block.
    pub fn blocks(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.blocks.len()).map(|index| self.block(index))
    }

    /// One column of one chain. Its block stays in memory.
    pub fn column(&self, chain: usize, column: usize) -> Result<&[f64], Error> {
        if let Some(whole) = self.whole.get() {
            return Ok(&whole.chains[chain].columns[column]);
        }
        let index = column / self.block_width;
        let read = || Ok(self.files.read(self.block(index))?);
        let block = get_or_try(&self.blocks[index], read)?;
        Ok(&block[chain].columns[column % self.block_width])
    }

    /// All the draws, with the variables of `outline`. They stay in memory.
    pub fn whole(&self, outline: &DrawTable) -> Result<&DrawTable<'static>, Error> {
        get_or_try(&self.whole, || {
            Ok(DrawTable {
                variables: outline.variables.clone(),
                labels: outline.labels.clone(),
                chains: self.files.read(0..self.width)?,
            })
        })
    }

    fn block(&self, index: usize) -> Range<usize> {
        index * self.block_width..self.width.min((index + 1) * self.block_width)
    }
}

pub(crate) fn get_or_try<T>(
    cell: &OnceLock<T>,
    make: impl FnOnce() -> Result<T, Error>,
) -> Result<&T, Error> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

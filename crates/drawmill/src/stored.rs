//! The draws of a run that are too many to hold, read from its folder a block at a time.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use drawmill_formats::{Chain, DrawTable, FileError, STATISTICS, ValueFiles};

use crate::{Error, Posterior};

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

/// How many columns or draws of so many `numbers` make a block.
pub(crate) fn per_block(numbers: usize) -> usize {
    (BLOCK_NUMBERS / numbers.max(1)).max(1)
}

impl Posterior {
    /// Each chain with only these of the variables' columns. What is read does not stay in memory.
    pub(crate) fn columns(&self, columns: Range<usize>) -> Result<Vec<Chain<'_>>, Error> {
        if let Some(stored) = &self.stored {
            return Ok(stored.files.columns(columns)?);
        }
        let chains = self.outline().chains.iter().map(|chain| Chain {
            columns: (chain.columns[columns.clone()]
                .iter()
                .map(|it| Cow::from(&**it)))
            .collect(),
            ..Chain::default()
        });
        Ok(chains.collect())
    }

    /// These `columns`, cut into ranges that are fit to be read at once.
    pub(crate) fn blocks(&self, columns: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let width = (self.stored.as_ref()).map_or(columns.len().max(1), |it| it.block_width);
        let (end, starts) = (columns.end, columns.step_by(width));
        starts.map(move |start| start..end.min(start + width))
    }

    /// Some draws of a chain, with all the columns.
    pub(crate) fn rows(&self, chain: usize, draws: Range<usize>) -> Result<Chain<'_>, FileError> {
        match &self.stored {
            Some(stored) => stored.files.rows(chain, draws),
            None => Ok(self.outline().chains[chain].rows(draws)),
        }
    }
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
        let block_width = per_block(files.chains() * files.draws());
        Self {
            files,
            width,
            block_width,
            blocks: vec![OnceLock::new(); width.div_ceil(block_width)],
            whole: OnceLock::new(),
        }
    }

    /// One column of one chain. Its block stays in memory.
    pub fn column(&self, chain: usize, column: usize) -> Result<&[f64], Error> {
        if let Some(whole) = self.whole.get() {
            return Ok(&whole.chains[chain].columns[column]);
        }
        let index = column / self.block_width;
        let start = index * self.block_width;
        let read = || Ok((self.files).columns(start..self.width.min(start + self.block_width))?);
        let block = get_or_try(&self.blocks[index], read)?;
        Ok(&block[chain].columns[column % self.block_width])
    }

    /// All the draws, with the variables of `outline`. They stay in memory.
    pub fn whole(&self, outline: &DrawTable) -> Result<&DrawTable<'static>, Error> {
        get_or_try(&self.whole, || {
            Ok(DrawTable {
                variables: outline.variables.clone(),
                labels: outline.labels.clone(),
                chains: self.files.columns(0..self.width)?,
            })
        })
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

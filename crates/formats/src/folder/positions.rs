//! A chain's unconstrained draws: little-endian doubles, one draw after another.

use std::io::Read;
use std::ops::Range;
use std::path::PathBuf;

use super::checksum;
use crate::FileError;

const NUMBER_BYTES: usize = size_of::<f64>();
/// Numbers are read this many at a time: few system calls, and little memory beside the result.
const PIECE: usize = 1 << 15;

/// A file of unconstrained draws whose checksum has been found right.
#[derive(Clone, Debug)]
pub struct PositionFile {
    path: PathBuf,
    dimension: usize,
    /// The bytes that count.
    pub(super) length: u64,
}

impl PositionFile {
    pub(super) fn open(
        path: PathBuf,
        [draws, dimension]: [usize; 2],
        checksum: u32,
    ) -> Result<Self, FileError> {
        let numbers = (draws as u64).saturating_mul(dimension as u64);
        let length = numbers.saturating_mul(NUMBER_BYTES as u64);
        if length > 0 {
            checksum::verify(&path, 0..length, checksum)?;
        }
        Ok(Self {
            path,
            dimension,
            length,
        })
    }

    /// The coordinates of these `draws`, end to end.
    pub fn read(&self, draws: Range<usize>) -> Result<Vec<f64>, FileError> {
        let count = draws.len() * self.dimension;
        if count == 0 {
            return Ok(Vec::new());
        }
        let start = (draws.start * self.dimension * NUMBER_BYTES) as u64;
        let mut file = checksum::part(&self.path, start..self.length)?;
        let (mut numbers, mut bytes) = (Vec::with_capacity(count), Vec::new());
        while numbers.len() < count {
            bytes.resize(PIECE.min(count - numbers.len()) * NUMBER_BYTES, 0);
            (file.read_exact(&mut bytes)).map_err(FileError::reading(&self.path))?;
            numbers.extend(bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes));
        }
        Ok(numbers)
    }
}

//! CRC-32 checksums, which show whether a file is as it was written.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use crc32fast::Hasher;

use crate::FileError;

/// Large enough that system calls do not show in a profile.
const READ_BUFFER: usize = 1 << 18;

/// A writer that counts and sums the bytes that pass through it.
pub(super) struct Summed<W> {
    pub writer: W,
    hasher: Hasher,
    pub length: u64,
}

impl<W: Write> Summed<W> {
    /// Goes on from the `checksum` of earlier bytes, which is 0 for none.
    pub fn after(checksum: u32, writer: W) -> Self {
        Self {
            writer,
            hasher: Hasher::new_with_initial(checksum),
            length: 0,
        }
    }

    pub fn checksum(&self) -> u32 {
        self.hasher.clone().finalize()
    }
}

impl<W: Write> Write for Summed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.writer.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        self.length += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// Some `bytes` of a file, or as many of them as it has.
pub(super) fn part(path: &Path, bytes: Range<u64>) -> Result<io::Take<File>, FileError> {
    let mut file = File::open(path).map_err(FileError::reading(path))?;
    (file.seek(SeekFrom::Start(bytes.start))).map_err(FileError::reading(path))?;
    Ok(file.take(bytes.end.saturating_sub(bytes.start)))
}

/// The checksum of some `bytes` of a file, and how many of them it has.
pub(super) fn of(path: &Path, bytes: Range<u64>) -> Result<(u32, u64), FileError> {
    let mut summed = Summed::after(0, io::sink());
    let mut reader = BufReader::with_capacity(READ_BUFFER, part(path, bytes)?);
    io::copy(&mut reader, &mut summed).map_err(FileError::reading(path))?;
    Ok((summed.checksum(), summed.length))
}

/// Sees that a file has these `bytes`, and that they have the `saved` checksum.
pub(super) fn verify(path: &Path, bytes: Range<u64>, saved: u32) -> Result<(), FileError> {
    match of(path, bytes.clone())? {
        (_, length) if length < bytes.end.saturating_sub(bytes.start) => {
            Err(FileError::damaged(path, "it is cut short"))
        }
        (found, _) if found != saved => Err(FileError::damaged(path, "its checksum is wrong")),
        _ => Ok(()),
    }
}

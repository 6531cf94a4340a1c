//! CRC-32 checksums, which show whether a file is as it was written.

use std::io::{self, BufReader, Read, Write};

use crc32fast::Hasher;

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

/// The checksum of the next `length` bytes, if there are that many.
pub(super) fn of_next(reader: impl Read, length: u64) -> io::Result<Option<u32>> {
    let mut summed = Summed::after(0, io::sink());
    let mut reader = BufReader::with_capacity(READ_BUFFER, reader.take(length));
    io::copy(&mut reader, &mut summed)?;
    Ok((summed.length == length).then(|| summed.checksum()))
}

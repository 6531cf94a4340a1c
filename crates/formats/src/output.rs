//! Creates files without ever replacing one, and fills them in large pieces.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::FileError;

/// A typical chain fits in one piece, and a huge one takes no more memory than this.
const PIECE_BYTES: usize = 1 << 18;

/// Creates the file at `path`, which must not exist, and lets `fill` write it.
pub(crate) fn create(
    path: &Path,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<(), FileError> {
    let written = File::create_new(path).and_then(|mut file| fill(&mut file));
    written.map_err(FileError::writing(path))
}

pub(crate) fn create_with(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    create(path, |file| file.write_all(bytes))
}

/// Makes the folders above `path`.
pub(crate) fn create_parent(path: &Path) -> Result<(), FileError> {
    let parent = path.parent().unwrap_or(Path::new(""));
    fs::create_dir_all(parent).map_err(FileError::writing(parent))
}

/// Makes a folder, or accepts an empty one.
pub(crate) fn create_empty_folder(path: &Path) -> Result<(), FileError> {
    let is_empty = || fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
    create_parent(path)?;
    match fs::create_dir(path) {
        Err(error) if !is_empty() => Err(FileError::writing(path)(error)),
        _ => Ok(()),
    }
}

/// Bytes on their way to a writer. Appending to `bytes` cannot fail, which keeps loops tight.
pub(crate) struct Pieces<W> {
    pub bytes: Vec<u8>,
    writer: W,
}

impl<W: Write> Pieces<W> {
    pub fn new(writer: W) -> Self {
        let bytes = Vec::new();
        Self { bytes, writer }
    }

    /// Makes room for about `bytes` in all, so that the buffer does not grow step by step.
    pub fn expect(&mut self, bytes: usize) {
        self.bytes.reserve(bytes.min(2 * PIECE_BYTES));
    }

    /// Writes what has gathered, if that is enough to be worth a system call.
    pub fn pass_on(&mut self) -> io::Result<()> {
        if self.bytes.len() >= PIECE_BYTES {
            self.writer.write_all(&self.bytes)?;
            self.bytes.clear();
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.writer.write_all(&self.bytes)?;
        self.writer.flush()
    }
}

/// Writes the numbers of `slices` end to end, as little-endian doubles.
pub(crate) fn write_doubles<'a>(
    writer: impl Write,
    slices: impl IntoIterator<Item = &'a [f64]>,
) -> io::Result<()> {
    let encode = |value: f64, bytes: &mut Vec<u8>| bytes.extend(value.to_le_bytes());
    write_binary(writer, slices, encode)
}

/// Writes the numbers of `slices` end to end, each as the bytes that `encode` appends.
pub(crate) fn write_binary<'a>(
    writer: impl Write,
    slices: impl IntoIterator<Item = &'a [f64]>,
    encode: impl Fn(f64, &mut Vec<u8>),
) -> io::Result<()> {
    let mut pieces = Pieces::new(writer);
    for slice in slices {
        for piece in slice.chunks(PIECE_BYTES / size_of::<f64>()) {
            pieces.bytes.reserve(size_of_val(piece));
            (piece.iter()).for_each(|&value| encode(value, &mut pieces.bytes));
            pieces.pass_on()?;
        }
    }
    pieces.finish()
}

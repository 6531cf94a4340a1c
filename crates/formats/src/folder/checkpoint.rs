//! `checkpoint.bin`: where the sampler stood, and how much of each file of draws it vouches for.
//!
//! After a magic word and a version come two CBOR values, the caller's state and an [`Extent`], and
//! last the checksum of all before it. CBOR keeps every bit of a number, and names its fields, so
//! that a later release can add some.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::chain::Marks;
use super::checksum::Summed;
use crate::FileError;

pub(super) const CHECKPOINT: &str = "checkpoint.bin";
const DRAFT: &str = "checkpoint.new";

const MAGIC: &[u8; 8] = b"drawmill";
/// Raised only by a change that would make an older release go on wrongly.
const VERSION: u32 = 1;

/// Most checkpoints fit, and take one system call.
const WRITE_BUFFER: usize = 1 << 16;

/// What the files of draws hold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Extent {
    pub draws: usize,
    pub chains: Vec<Marks>,
}

/// A checkpoint that holds the state, and waits for the draws to be written.
pub(super) struct Draft {
    folder: PathBuf,
    writer: BufWriter<Summed<File>>,
}

impl Draft {
    pub fn new(folder: &Path, state: &impl Serialize) -> Result<Self, FileError> {
        let begin = || {
            let file = Summed::after(0, File::create(folder.join(DRAFT))?);
            let mut writer = BufWriter::with_capacity(WRITE_BUFFER, file);
            writer.write_all(MAGIC)?;
            writer.write_all(&VERSION.to_le_bytes())?;
            encode(state, &mut writer).map(|()| writer)
        };
        let writer = begin().map_err(FileError::writing(&folder.join(CHECKPOINT)))?;
        let folder = folder.to_owned();
        Ok(Self { folder, writer })
    }

    /// Takes the place of the last checkpoint, in one step.
    pub fn commit(mut self, extent: &Extent, is_synced: bool) -> Result<(), FileError> {
        let path = self.folder.join(CHECKPOINT);
        let commit = || {
            encode(extent, &mut self.writer)?;
            let summed = self.writer.into_inner()?;
            let (checksum, mut file) = (summed.checksum(), summed.writer);
            file.write_all(&checksum.to_le_bytes())?;
            if is_synced {
                file.sync_data()?;
            }
            drop(file);
            fs::rename(self.folder.join(DRAFT), &path)
        };
        commit().map_err(FileError::writing(&path))
    }
}

fn encode(value: &impl Serialize, writer: impl Write) -> io::Result<()> {
    ciborium::into_writer(value, writer).map_err(|error| match error {
        ciborium::ser::Error::Io(error) => error,
        ciborium::ser::Error::Value(cause) => io::Error::other(cause),
    })
}

/// The folder's checkpoint, if it has one.
pub(super) fn read<S: DeserializeOwned>(folder: &Path) -> Result<Option<(S, Extent)>, FileError> {
    let path = folder.join(CHECKPOINT);
    let bytes = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        bytes => bytes.map_err(FileError::reading(&path))?,
    };
    let Some((version, mut values)) = unwrap(&bytes) else {
        return Err(FileError::damaged(&path, "its checksum is wrong"));
    };
    if version > VERSION {
        let format = version.into();
        return Err(FileError::NewerFormat { path, format });
    }
    let mut decode = || {
        let state = ciborium::from_reader(&mut values).ok()?;
        Some((state, ciborium::from_reader(&mut values).ok()?))
    };
    let fault = || FileError::damaged(&path, "it does not hold a sampler's state");
    decode().map(Some).ok_or_else(fault)
}

/// The version and the values, if the checksum is right.
fn unwrap(bytes: &[u8]) -> Option<(u32, &[u8])> {
    let (summed, checksum) = bytes.split_last_chunk()?;
    let (version, values) = summed.strip_prefix(MAGIC)?.split_first_chunk()?;
    (crc32fast::hash(summed) == u32::from_le_bytes(*checksum))
        .then_some((u32::from_le_bytes(*version), values))
}

//! What can go wrong with files of draws.

use std::io;
use std::path::{Path, PathBuf};

use thiserror::Error;

use crate::DataError;

/// A run folder, a file of draws or an export that cannot be read or written.
#[derive(Debug, Error)]
#[non_exhaustive]
pub enum FileError {
    /// The system refused to read.
    #[error("{}: cannot be read: {cause}", path.display())]
    Read {
        /// The file or folder.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// The system refused to write, as on a full disk.
    #[error("{}: cannot be written: {cause}", path.display())]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// Writing would have destroyed something.
    #[error("{} is in use and is never overwritten; choose a new path", .0.display())]
    Exists(PathBuf),
    /// Another process is writing the run folder.
    #[error("{} is being written by another process; wait for that to end, or stop it", .0.display())]
    Busy(PathBuf),
    /// The contents are not what the format requires.
    #[error("{}{}: {cause}", path.display(), line.map_or(String::new(), |n| format!(", line {n}")))]
    Malformed {
        /// The file or folder.
        path: PathBuf,
        /// The line at fault, counted from 1.
        line: Option<usize>,
        /// What is wrong, and the way out.
        cause: String,
    },
    /// A later release wrote the run folder in a layout that this one does not know.
    #[error("{}: the run has format {format}, which needs a newer drawmill", path.display())]
    NewerFormat {
        /// The run's manifest.
        path: PathBuf,
        /// Its format version.
        format: u64,
    },
    /// A variable's name would not survive in the file.
    #[error(
        "the variable {0:?} cannot be saved; use a name of letters, digits and underscores \
         that does not end in `__`"
    )]
    Name(String),
    /// The data in a run folder is damaged.
    #[error(transparent)]
    Data(#[from] DataError),
}

impl FileError {
    /// Whether the fault lies with what was asked, rather than with the machine.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, Self::Write { .. })
    }

    pub(crate) fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Read {
            path: path.to_owned(),
            cause,
        }
    }

    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| match cause.kind() {
            io::ErrorKind::AlreadyExists => Self::Exists(path.to_owned()),
            _ => Self::Write {
                path: path.to_owned(),
                cause,
            },
        }
    }

    /// A file of a run folder is not as the run left it.
    pub(crate) fn damaged(path: &Path, cause: impl std::fmt::Display) -> Self {
        let cause = format!(
            "the file is damaged ({cause}); restore it from a copy, or sample again with the same seed"
        );
        Self::malformed(path, cause)
    }

    /// The file or folder at `path` is not what it should be, at no line in particular.
    pub fn malformed(path: &Path, cause: impl Into<String>) -> Self {
        let (path, line, cause) = (path.to_owned(), None, cause.into());
        Self::Malformed { path, line, cause }
    }
}

//! Claims a folder for one writer.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::manifest::MANIFEST;
use super::{DATA, PROGRAM};
use crate::{FileError, output};

const LOCK: &str = "run.lock";
/// The first manifest while it is being made. It marks the files beside it as a run's own.
pub(super) const FIRST_MANIFEST: &str = "run.json.first";
/// All that is written before any draw, in an order in which it is safe to remove.
const FIRST_FILES: [&str; 4] = [MANIFEST, PROGRAM, DATA, FIRST_MANIFEST];

/// A folder that has been claimed for a run.
///
/// Claim it before sampling, so that a bad path costs no work. A new folder appears only once it
/// holds all that the run needs in order to start again, and dropping the claim before then takes
/// it back. The claim ends with its process, however that ends.
#[derive(Debug)]
pub struct RunFolder {
    path: PathBuf,
    /// Where the files are: beside `path`, under a hidden name, until a new folder is published.
    pub(super) place: PathBuf,
    lock: Option<File>,
    is_new: bool,
    pub(super) is_unused: bool,
}

impl RunFolder {
    /// Claims `path`, which must be an empty folder or not exist.
    pub fn create(path: impl Into<PathBuf>) -> Result<Self, FileError> {
        let path = path.into();
        output::create_parent(&path)?;
        let is_new = fs::symlink_metadata(&path).is_err();
        let place = (hidden(&path).filter(|_| is_new)).unwrap_or_else(|| path.clone());
        let is_hidden = place != path;
        let is_reused = match fs::create_dir(&place) {
            Ok(()) => false,
            Err(_) if holds_nothing(&place, is_hidden) => true,
            Err(error) => return Err(FileError::writing(&path)(error)),
        };
        let lock = open_lock(&place).map_err(FileError::writing(&path))?;
        // A file system with no locks may still take a new run, whose files then keep others out.
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock))
            || is_reused && !holds_nothing(&place, is_hidden)
        {
            return Err(FileError::Exists(path));
        }
        let folder = Self {
            path,
            place,
            lock: Some(lock),
            is_new,
            is_unused: true,
        };
        if is_reused {
            folder.clear();
        }
        match is_hidden && folder.path.exists() {
            true => Err(FileError::Exists(folder.path.clone())),
            false => Ok(folder),
        }
    }

    /// Claims `parent/name-1`, or the number after the highest that is there.
    pub fn numbered(parent: impl AsRef<Path>, name: &str) -> Result<Self, FileError> {
        let parent = parent.as_ref();
        fs::create_dir_all(parent).map_err(FileError::writing(parent))?;
        let entries = fs::read_dir(parent).map_err(FileError::writing(parent))?;
        let number = |entry: fs::DirEntry| -> Option<u32> {
            let file_name = entry.file_name();
            let suffix = file_name.to_str()?.strip_prefix(name)?;
            suffix.strip_prefix('-')?.parse().ok()
        };
        let mut last = u64::from(entries.flatten().filter_map(number).max().unwrap_or(0));
        loop {
            last += 1;
            match Self::create(parent.join(format!("{name}-{last}"))) {
                Err(FileError::Exists(_)) => continue,
                claimed => return claimed,
            }
        }
    }

    /// Where the folder is, or will be.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Claims a folder that holds a run already.
    pub(super) fn reclaim(path: PathBuf) -> Result<Self, FileError> {
        let lock = open_lock(&path).map_err(FileError::writing(&path))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self {
                place: path.clone(),
                path,
                lock: Some(lock),
                is_new: false,
                is_unused: false,
            }),
            Err(TryLockError::WouldBlock) => Err(FileError::Busy(path)),
            Err(TryLockError::Error(cause)) => Err(FileError::writing(&path.join(LOCK))(cause)),
        }
    }

    /// Gives the first manifest and the folder their names.
    pub(super) fn publish(&mut self) -> Result<(), FileError> {
        fs::rename(self.place.join(FIRST_MANIFEST), self.place.join(MANIFEST))
            .map_err(FileError::writing(&self.path))?;
        if self.place != self.path {
            fs::rename(&self.place, &self.path).map_err(FileError::writing(&self.path))?;
            self.place.clone_from(&self.path);
        }
        self.is_unused = false;
        Ok(())
    }

    fn clear(&self) {
        for name in FIRST_FILES {
            // A file that stays is reported when it is next created.
            _ = fs::remove_file(self.place.join(name));
        }
    }
}

impl Drop for RunFolder {
    fn drop(&mut self) {
        if self.is_unused {
            self.clear();
            _ = fs::remove_file(self.place.join(LOCK));
        }
        // A child process that has just been forked would keep the lock of a file merely closed.
        _ = self.lock.take().map(|lock| lock.unlock());
        if self.is_unused && self.is_new {
            _ = fs::remove_dir(&self.place);
        }
    }
}

/// The name under which a new folder is filled. Only Unix renames a folder with a file open in it.
fn hidden(path: &Path) -> Option<PathBuf> {
    let mut name = OsString::from(".");
    name.push(path.file_name().filter(|_| cfg!(unix))?);
    name.push(".starting");
    Some(path.with_file_name(name))
}

/// Whether a folder is empty but for what a run left that died before it was published.
fn holds_nothing(folder: &Path, is_hidden: bool) -> bool {
    let is_marked = is_hidden || folder.join(FIRST_MANIFEST).exists();
    let is_left = |name: OsString| {
        name == LOCK || is_marked && FIRST_FILES.iter().any(|first| name == *first)
    };
    fs::read_dir(folder)
        .is_ok_and(|mut entries| entries.all(|entry| entry.is_ok_and(|e| is_left(e.file_name()))))
}

fn open_lock(folder: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.write(true).create(true).truncate(false);
    options.open(folder.join(LOCK))
}

//! Writes uncompressed arrays in version 2 of the Zarr format, with xarray's dimension names.
//!
//! Such a store is a few JSON files and raw bytes, so a Zarr library's codecs and storage layers
//! would add much to the build and nothing to the output. Zarr 2 and Zarr 3 both read it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::{Map, Value, json};

use crate::FileError;
use crate::output::{self, create, create_with};

/// How an array's numbers are stored.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Element {
    Real,
    Integer,
    Boolean,
}

impl Element {
    fn code(self) -> &'static str {
        match self {
            Self::Real => "<f8",
            Self::Integer => "<i8",
            Self::Boolean => "|b1",
        }
    }

    fn encode(self, value: f64, bytes: &mut Vec<u8>) {
        match self {
            Self::Real => bytes.extend(value.to_le_bytes()),
            Self::Integer => bytes.extend((value as i64).to_le_bytes()),
            Self::Boolean => bytes.push(u8::from(value != 0.0)),
        }
    }
}

/// Which index runs fastest within a chunk.
#[derive(Clone, Copy)]
pub(super) enum Order {
    FirstFastest,
    LastFastest,
}

pub(super) struct Dimension {
    pub name: String,
    pub size: usize,
    /// The size of a chunk along it.
    pub chunk: usize,
}

/// An array whose chunks are being written.
pub(super) struct Array {
    pub path: String,
    pub dimensions: Vec<Dimension>,
    pub element: Element,
    pub order: Order,
}

/// A folder of groups and arrays. Dropping it unfinished empties it, since readers would take a
/// missing chunk for zeros.
pub(super) struct Store {
    root: PathBuf,
    /// Every metadata file by its path, to be repeated at the root for quick opening.
    metadata: Map<String, Value>,
    /// What is to be removed unless the store is finished.
    groups: Vec<PathBuf>,
    is_finished: bool,
}

impl Store {
    pub fn create(root: &Path) -> Result<Self, FileError> {
        output::create_empty_folder(root)?;
        let mut store = Self {
            root: root.to_owned(),
            metadata: Map::new(),
            groups: Vec::new(),
            is_finished: false,
        };
        store.write_metadata(".zgroup".to_owned(), json!({"zarr_format": 2}))?;
        Ok(store)
    }

    pub fn add_group(&mut self, name: &str, attributes: Value) -> Result<(), FileError> {
        self.add_folder(name)?;
        self.groups.push(self.root.join(name));
        self.write_metadata(format!("{name}/.zgroup"), json!({"zarr_format": 2}))?;
        self.write_metadata(format!("{name}/.zattrs"), attributes)
    }

    /// Makes room for a group or an array.
    pub fn add_folder(&self, path: &str) -> Result<(), FileError> {
        let folder = self.root.join(path);
        fs::create_dir(&folder).map_err(FileError::writing(&folder))
    }

    /// Writes the chunk at `place` along the first dimensions, which is these `slices` end to end.
    ///
    /// Integers become reals once a draw has failed and left NaN, which no integer can stand for.
    pub fn write_chunk<'a>(
        &self,
        array: &mut Array,
        place: &[usize],
        slices: impl Iterator<Item = &'a [f64]> + Clone,
    ) -> Result<(), FileError> {
        if array.dimensions.iter().any(|dimension| dimension.size == 0) {
            return Ok(());
        }
        let folder = self.root.join(&array.path);
        let is_whole = |value: &f64| *value == (*value as i64) as f64;
        if array.element == Element::Integer && !slices.clone().flatten().all(is_whole) {
            array.element = Element::Real;
            make_real(&folder).map_err(FileError::writing(&folder))?;
        }
        let index = |axis| place.get(axis).map_or("0".into(), usize::to_string);
        let indices: Vec<String> = (0..array.dimensions.len().max(1)).map(index).collect();
        create(&folder.join(indices.join(".")), |file| {
            output::write_binary(file, slices, |value, bytes| {
                array.element.encode(value, bytes)
            })
        })
    }

    /// Ends an array, all of whose chunks have been written.
    pub fn close(&mut self, array: &Array) -> Result<(), FileError> {
        self.describe(
            &array.path,
            &array.dimensions,
            array.element.code(),
            array.order,
        )
    }

    /// Fills the folder at `path` with a list of texts, as NumPy's fixed-width UTF-32.
    pub fn write_texts(
        &mut self,
        path: &str,
        axis: &Dimension,
        texts: &[String],
    ) -> Result<(), FileError> {
        let lengths = texts.iter().map(|text| text.chars().count());
        let width = lengths.max().unwrap_or(0).max(1);
        let (dimensions, element) = (std::slice::from_ref(axis), format!("<U{width}"));
        self.describe(path, dimensions, &element, Order::LastFastest)?;
        let padded =
            (texts.iter()).flat_map(|text| text.chars().chain(std::iter::repeat('\0')).take(width));
        let bytes: Vec<u8> = padded.flat_map(|c| u32::from(c).to_le_bytes()).collect();
        create_with(&self.root.join(format!("{path}/0")), &bytes)
    }

    pub fn finish(mut self) -> Result<(), FileError> {
        let all = json!({"zarr_consolidated_format": 1, "metadata": self.metadata});
        create_with(&self.root.join(".zmetadata"), all.to_string().as_bytes())?;
        self.is_finished = true;
        Ok(())
    }

    fn describe(
        &mut self,
        path: &str,
        dimensions: &[Dimension],
        element: &str,
        order: Order,
    ) -> Result<(), FileError> {
        let each = |part: fn(&Dimension) -> Value| dimensions.iter().map(part).collect::<Value>();
        let array = json!({
            "zarr_format": 2,
            "shape": each(|dimension| dimension.size.into()),
            "chunks": each(|dimension| dimension.chunk.max(1).into()),
            "dtype": element,
            "order": match order {
                Order::FirstFastest => "F",
                Order::LastFastest => "C",
            },
            "compressor": null,
            "filters": null,
            // xarray would read any fill value as "missing".
            "fill_value": null,
        });
        self.write_metadata(format!("{path}/.zarray"), array)?;
        let attributes = json!({"_ARRAY_DIMENSIONS": each(|dimension| (*dimension.name).into())});
        self.write_metadata(format!("{path}/.zattrs"), attributes)
    }

    fn write_metadata(&mut self, path: String, value: Value) -> Result<(), FileError> {
        create_with(&self.root.join(&path), value.to_string().as_bytes())?;
        self.metadata.insert(path, value);
        Ok(())
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if !self.is_finished {
            // What cannot be removed is reported as being in the way of the next export.
            (self.groups.iter()).for_each(|group| _ = fs::remove_dir_all(group));
            for name in [".zgroup", ".zmetadata"] {
                _ = fs::remove_file(self.root.join(name));
            }
        }
    }
}

/// Turns the integers in each chunk of a `folder` into reals.
fn make_real(folder: &Path) -> io::Result<()> {
    fs::read_dir(folder)?.try_for_each(|entry| {
        let path = entry?.path();
        let mut bytes = fs::read(&path)?;
        for number in bytes.as_chunks_mut().0 {
            *number = (i64::from_le_bytes(*number) as f64).to_le_bytes();
        }
        fs::write(path, bytes)
    })
}

//! Writes uncompressed arrays in version 2 of the Zarr format, with xarray's dimension names.
//!
//! Such a store is a few JSON files and raw bytes, so a Zarr library's codecs and storage layers
//! would add much to the build and nothing to the output. Zarr 2 and Zarr 3 both read it.

use std::fs;
use std::path::{Path, PathBuf};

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

/// A dimension's name and size.
pub(super) type Dimension = (String, usize);

/// An array of numbers, cut into equal chunks along its first dimension.
pub(super) struct Numbers<'a> {
    pub dimensions: Vec<Dimension>,
    pub element: Element,
    pub order: Order,
    /// Each chunk is its slices end to end.
    pub chunks: Vec<Vec<&'a [f64]>>,
}

/// A folder of groups and arrays.
pub(super) struct Store {
    root: PathBuf,
    /// Every metadata file by its path, to be repeated at the root for quick opening.
    metadata: Map<String, Value>,
}

impl Store {
    pub fn create(root: &Path) -> Result<Self, FileError> {
        output::create_empty_folder(root)?;
        let mut store = Self {
            root: root.to_owned(),
            metadata: Map::new(),
        };
        store.write_metadata(".zgroup".to_owned(), json!({"zarr_format": 2}))?;
        Ok(store)
    }

    pub fn add_group(&mut self, name: &str, attributes: Value) -> Result<(), FileError> {
        self.create_folder(name)?;
        self.write_metadata(format!("{name}/.zgroup"), json!({"zarr_format": 2}))?;
        self.write_metadata(format!("{name}/.zattrs"), attributes)
    }

    pub fn add_numbers(&mut self, path: &str, array: &Numbers) -> Result<(), FileError> {
        let (element, count) = (array.element, array.chunks.len());
        self.describe(path, &array.dimensions, count, element.code(), array.order)?;
        if array.dimensions.iter().any(|&(_, size)| size == 0) {
            return Ok(());
        }
        let other_axes = ".0".repeat(array.dimensions.len().saturating_sub(1));
        for (index, slices) in array.chunks.iter().enumerate() {
            let chunk = self.root.join(format!("{path}/{index}{other_axes}"));
            let encode = |value, bytes: &mut _| element.encode(value, bytes);
            create(&chunk, |file| {
                output::write_binary(file, slices.iter().copied(), encode)
            })?;
        }
        Ok(())
    }

    /// Adds a list of texts, as NumPy's fixed-width UTF-32.
    pub fn add_texts(&mut self, path: &str, axis: &str, texts: &[String]) -> Result<(), FileError> {
        let lengths = texts.iter().map(|text| text.chars().count());
        let width = lengths.max().unwrap_or(0).max(1);
        let dimensions = [(axis.to_owned(), texts.len())];
        self.describe(
            path,
            &dimensions,
            1,
            &format!("<U{width}"),
            Order::LastFastest,
        )?;
        let padded =
            (texts.iter()).flat_map(|text| text.chars().chain(std::iter::repeat('\0')).take(width));
        let bytes: Vec<u8> = padded.flat_map(|c| u32::from(c).to_le_bytes()).collect();
        create_with(&self.root.join(format!("{path}/0")), &bytes)
    }

    pub fn finish(self) -> Result<(), FileError> {
        let all = json!({"zarr_consolidated_format": 1, "metadata": self.metadata});
        create_with(&self.root.join(".zmetadata"), all.to_string().as_bytes())
    }

    fn describe(
        &mut self,
        path: &str,
        dimensions: &[Dimension],
        chunk_count: usize,
        element: &str,
        order: Order,
    ) -> Result<(), FileError> {
        let (names, shape): (Vec<String>, Vec<usize>) = dimensions.iter().cloned().unzip();
        let divisors = std::iter::once(chunk_count.max(1)).chain(std::iter::repeat(1));
        let chunk_shape = shape
            .iter()
            .zip(divisors)
            .map(|(size, n)| (size / n).max(1));
        let array = json!({
            "zarr_format": 2,
            "shape": shape,
            "chunks": chunk_shape.collect::<Vec<_>>(),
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
        self.create_folder(path)?;
        self.write_metadata(format!("{path}/.zarray"), array)?;
        let attributes = json!({"_ARRAY_DIMENSIONS": names});
        self.write_metadata(format!("{path}/.zattrs"), attributes)
    }

    fn create_folder(&self, path: &str) -> Result<(), FileError> {
        let folder = self.root.join(path);
        fs::create_dir(&folder).map_err(FileError::writing(&folder))
    }

    fn write_metadata(&mut self, path: String, value: Value) -> Result<(), FileError> {
        create_with(&self.root.join(&path), value.to_string().as_bytes())?;
        self.metadata.insert(path, value);
        Ok(())
    }
}

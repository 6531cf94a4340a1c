//! How a named value appears in draws and summaries.

use std::fmt::Display;
use std::sync::Arc;

/// The name and the shape of a parameter or another quantity.
///
/// A model stores an array's elements one after another, the last index fastest, and each vector or
/// matrix column by column. Draws list all entries with the first index fastest, as Stan's files do.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// The name, without indices.
    pub name: String,
    /// The sizes of the array dimensions, and then of the vector or the matrix. Empty for a scalar.
    pub shape: Vec<usize>,
    /// How many of the dimensions are an array's.
    pub array_rank: usize,
    /// Whether the entries are whole numbers by declaration.
    pub integer: bool,
    /// A constant that no entry is below, where a credible set may end.
    pub lower: Option<f64>,
    /// A constant that no entry is above.
    pub upper: Option<f64>,
    /// For each leading dimension, the names of its levels if it has any.
    pub labels: Vec<Option<Arc<[String]>>>,
}

impl Layout {
    /// An array of sizes `array`, whose elements are scalars, vectors or matrices of sizes `element`.
    pub fn new(name: impl Into<String>, array: &[usize], element: &[usize]) -> Self {
        let shape = [array, element].concat();
        Self {
            name: name.into(),
            shape,
            array_rank: array.len(),
            ..Self::default()
        }
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.shape
            .iter()
            .fold(1, |len, &size| len.saturating_mul(size))
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The shape of each element of the array.
    pub fn element_shape(&self) -> &[usize] {
        &self.shape[self.array_rank..]
    }

    /// For each entry in the order of a draw, its place in storage.
    pub fn storage_order(&self) -> Vec<usize> {
        let strides = self.strides();
        let place = |entry| {
            self.indices(entry)
                .zip(&strides)
                .map(|(index, stride)| index * stride)
                .sum()
        };
        (0..self.len()).map(place).collect()
    }

    /// The number in a draw of the entry at `place` in storage.
    pub fn entry_at(&self, place: usize) -> usize {
        let axes = self.strides().into_iter().zip(&self.shape);
        axes.rfold(0, |entry, (stride, size)| {
            entry * size + place / stride % size
        })
    }

    /// The place of the entry that is number `entry` in a draw, if the last index runs fastest as it
    /// does in data files.
    pub fn place_in_file(&self, entry: usize) -> usize {
        let axes = self.indices(entry).zip(&self.shape);
        axes.fold(0, |place, (index, size)| place * size + index)
    }

    /// The zero-based indices of the entry that is number `entry` in a draw.
    pub fn indices(&self, mut entry: usize) -> impl Iterator<Item = usize> {
        self.shape.iter().map(move |&size| {
            let index = entry % size;
            entry /= size;
            index
        })
    }

    /// The name of the entry that is number `entry` in a draw, such as `m[2,1]`.
    pub fn entry_name(&self, entry: usize) -> String {
        indexed(&self.name, self.indices(entry).map(|index| index + 1))
    }

    /// The name of the entry at `place` in storage.
    pub fn stored_name(&self, place: usize) -> String {
        self.entry_name(self.entry_at(place))
    }

    /// How far apart in storage the neighbours along each dimension are.
    fn strides(&self) -> Vec<usize> {
        let mut strides = vec![0; self.shape.len()];
        let mut stride = 1;
        for dimension in (self.array_rank..self.shape.len()).chain((0..self.array_rank).rev()) {
            strides[dimension] = stride;
            stride *= self.shape[dimension];
        }
        strides
    }
}

/// `name[a,b]`, or just `name` if there are no `indices`.
pub fn indexed(name: &str, indices: impl IntoIterator<Item: Display>) -> String {
    let indices: Vec<String> = indices.into_iter().map(|it| it.to_string()).collect();
    match indices.is_empty() {
        true => name.into(),
        false => format!("{name}[{}]", indices.join(",")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draw_lists_an_array_of_vectors_with_the_first_index_fastest() {
        let layout = Layout::new("v", &[2], &[3]);
        assert_eq!(layout.storage_order(), [0, 3, 1, 4, 2, 5]);
        assert_eq!(
            [0, 1, 2].map(|entry| layout.entry_name(entry)),
            ["v[1,1]", "v[2,1]", "v[1,2]"]
        );
    }

    #[test]
    fn an_entry_is_found_from_its_place_in_storage_and_in_a_file() {
        let layout = Layout::new("m", &[2, 3], &[4, 5]);
        for (entry, place) in layout.storage_order().into_iter().enumerate() {
            assert_eq!(layout.entry_at(place), entry);
        }
        // Four matrices of 20 entries come first, then two columns of 4, then one entry.
        assert_eq!(layout.stored_name(89), "m[2,2,2,3]");
        assert_eq!(layout.place_in_file(layout.entry_at(89)), 4 * 20 + 5 + 2);
    }

    #[test]
    fn a_matrix_is_stored_as_it_is_drawn() {
        assert_eq!(
            Layout::new("m", &[], &[2, 3]).storage_order(),
            [0, 1, 2, 3, 4, 5]
        );
        assert_eq!(Layout::new("a", &[2, 2], &[]).storage_order(), [0, 2, 1, 3]);
    }
}

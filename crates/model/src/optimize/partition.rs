//! Rows in classes of those that agree in every column seen so far.

use rustc_hash::FxHashMap;

pub(super) struct Partition {
    /// Each row's class. Classes are numbered in order of their first rows.
    pub class: Vec<u32>,
    /// Each class's first row.
    pub first: Vec<usize>,
    limit: usize,
}

impl Partition {
    /// One class of `rows` rows, to be split into `limit` at most.
    pub fn new(rows: usize, limit: usize) -> Self {
        Self {
            class: vec![0; rows],
            first: vec![0],
            limit,
        }
    }

    pub fn split_by_index(&mut self, indices: &[u32]) -> Option<()> {
        self.split(|row| indices[row].into())
    }

    pub fn split_by_value(&mut self, values: &[f64]) -> Option<()> {
        // The rotation brings a round number's varying bits to where the hash keeps them.
        self.split(|row| values[row].to_bits().rotate_left(24))
    }

    /// `None` as soon as there are too many classes, which leaves the partition unusable.
    fn split(&mut self, key: impl Fn(usize) -> u64) -> Option<()> {
        let mut rows = self.class.iter().enumerate();
        if rows.all(|(row, &class)| key(row) == key(self.first[class as usize])) {
            return Some(());
        }
        let mut classes: FxHashMap<(u32, u64), u32> = FxHashMap::default();
        self.first.clear();
        for (row, class) in self.class.iter_mut().enumerate() {
            *class = *classes.entry((*class, key(row))).or_insert_with(|| {
                self.first.push(row);
                self.first.len() as u32 - 1
            });
            if self.first.len() > self.limit {
                return None;
            }
        }
        Some(())
    }

    /// The index of each class's first row.
    pub fn first_indices(&self, indices: &[u32]) -> crate::expr::Indices {
        self.first.iter().map(|&row| indices[row]).collect()
    }
}

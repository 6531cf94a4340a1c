//! The layout of a program's constants and of its executors' workspaces.
//!
//! Tiles read and write whole vectors. So each column starts on a vector and owns the rest of its
//! last one, and each space ends in a spare vector for reads from the end of a slice.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use drawmill_math::lanes::WIDTH;
use rustc_hash::FxHashMap;

use super::instruction::{TILE, Tiles};
use crate::{Expr, ExprError};

/// A matrix of this many entries, 32 MB, comes from main memory however it is laid out. A copy in
/// tiles would take as much again, and be hardly faster.
const MIN_IN_PLACE: usize = 1 << 22;

/// Each column of a matrix that is read in place is a stream, and processors fetch few of them ahead.
const MAX_COLUMNS_IN_PLACE: usize = 64;

/// One vector's worth of numbers, on one cache line.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct Line(pub [f64; WIDTH]);

// SAFETY: a `Line` is `WIDTH` numbers and no padding.
unsafe impl Zeroable for Line {}
// SAFETY: as above.
unsafe impl Pod for Line {}

#[derive(Default)]
pub(super) struct Memory {
    pub pool: Vec<Line>,
    workspace_len: usize,
    /// The entries of a new workspace that are not zero.
    initial: Vec<(u32, f64)>,
}

impl Memory {
    pub fn workspace_lines(&self) -> usize {
        self.workspace_len.div_ceil(WIDTH) + 1
    }

    pub fn new_workspace(&self) -> Vec<Line> {
        let mut workspace = vec![Line::default(); self.workspace_lines()];
        for &(offset, value) in &self.initial {
            workspace[offset as usize / WIDTH].0[offset as usize % WIDTH] = value;
        }
        workspace
    }
}

#[derive(Default)]
pub(super) struct Allocator {
    memory: Memory,
    /// Released registers, by their length in vectors.
    registers: [Vec<u32>; TILE / WIDTH + 1],
    matrices: FxHashMap<(*const f64, usize), Tiles>,
}

impl Allocator {
    /// Room in the workspace for `len` entries.
    pub fn reserve(&mut self, len: usize) -> u32 {
        let unit = if len == 1 { 1 } else { WIDTH };
        let start = self.memory.workspace_len.next_multiple_of(unit);
        self.memory.workspace_len = start + len.next_multiple_of(unit);
        start as u32
    }

    /// Gives every new workspace `values` from `offset` on.
    pub fn preset(&mut self, offset: u32, values: &[f64]) {
        let entries = values
            .iter()
            .enumerate()
            .filter(|(_, value)| value.to_bits() != 0);
        let entries = entries.map(|(index, &value)| (offset.wrapping_add(index as u32), value));
        self.memory.initial.extend(entries);
    }

    /// Room for one tile of a column of `rows` rows, until it is released.
    pub fn register(&mut self, rows: usize) -> u32 {
        let vectors = rows.min(TILE).div_ceil(WIDTH);
        self.registers[vectors]
            .pop()
            .unwrap_or_else(|| self.reserve(vectors * WIDTH))
    }

    pub fn release(&mut self, register: u32, rows: usize) {
        self.registers[rows.min(TILE).div_ceil(WIDTH)].push(register);
    }

    /// Copies `values` to the pool.
    pub fn share(&mut self, values: &[f64]) -> u32 {
        let start = self.memory.pool.len() * WIDTH;
        self.memory.pool.extend(values.chunks(WIDTH).map(|chunk| {
            let mut line = Line::default();
            line.0[..chunk.len()].copy_from_slice(chunk);
            line
        }));
        start as u32
    }

    /// Copies a column-major matrix to the pool, once, in the order that tiles read it.
    pub fn share_matrix(&mut self, matrix: &Expr, rows: usize) -> Tiles {
        let entries = matrix.values().unwrap_or_default();
        if let Some(tiles) = self.matrices.get(&(entries.as_ptr(), rows)) {
            return tiles.clone();
        }
        let columns = entries.len() / rows;
        let stays = entries.len() >= MIN_IN_PLACE && columns <= MAX_COLUMNS_IN_PLACE;
        let first = if stays { rows - rows % TILE } else { 0 };
        let tiles = Tiles {
            offset: self.share_tiles(entries, columns, first..rows),
            columns,
            in_place: stays.then(|| matrix.clone()),
        };
        self.matrices
            .insert((entries.as_ptr(), rows), tiles.clone());
        tiles
    }

    /// Copies some `rows` of a column-major matrix to the pool, as [`Tiles`].
    pub fn share_tiles(&mut self, matrix: &[f64], columns: usize, rows: Range<usize>) -> u32 {
        let offset = self.memory.pool.len() * WIDTH;
        (self.memory.pool).reserve(columns * rows.len().div_ceil(WIDTH));
        for start in rows.clone().step_by(TILE) {
            for column in matrix.chunks_exact(matrix.len() / columns) {
                self.share(&column[start..rows.end.min(start + TILE)]);
            }
        }
        offset as u32
    }

    /// The layout, unless an offset has wrapped.
    pub fn finish(mut self) -> Result<Memory, ExprError> {
        self.memory.pool.push(Line::default());
        if self
            .memory
            .workspace_len
            .max(self.memory.pool.len() * WIDTH)
            > u32::MAX as usize
        {
            return Err(ExprError::Other(
                "its values need more than the limit of 32 GB".into(),
            ));
        }
        Ok(self.memory)
    }
}

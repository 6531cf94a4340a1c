//! The layout of a program's constants and of its executors' workspaces.
//!
//! Tiles read and write whole vectors. So each column starts on a vector and owns the rest of its
//! last one, and each space ends in a spare vector for reads from the end of a slice.

use drawmill_math::lanes::WIDTH;
use rustc_hash::FxHashMap;

use super::instruction::{TILE, Tiles};
use crate::ExprError;

/// One vector's worth of numbers, on one cache line.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct Line(pub [f64; WIDTH]);

#[derive(Default)]
pub(super) struct Memory {
    pub pool: Vec<Line>,
    workspace_len: usize,
    /// The entries of a new workspace that are not zero.
    initial: Vec<(u32, f64)>,
}

impl Memory {
    pub fn new_workspace(&self) -> Vec<Line> {
        let mut workspace = vec![Line::default(); self.workspace_len.div_ceil(WIDTH) + 1];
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
    pub fn share_matrix(&mut self, matrix: &[f64], rows: usize) -> Tiles {
        if let Some(&tiles) = self.matrices.get(&(matrix.as_ptr(), rows)) {
            return tiles;
        }
        let tiles = Tiles {
            offset: (self.memory.pool.len() * WIDTH) as u32,
            columns: matrix.len() / rows,
        };
        self.memory
            .pool
            .reserve(tiles.columns * rows.div_ceil(WIDTH));
        for start in (0..rows).step_by(TILE) {
            for column in matrix.chunks_exact(rows) {
                self.share(&column[start..rows.min(start + TILE)]);
            }
        }
        self.matrices.insert((matrix.as_ptr(), rows), tiles);
        tiles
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

//! What a compiled program is made of.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::cluster::wire;
use super::divided::Divided;
use crate::expr::{Expr, Indices, Op, Operation};

/// Rows in a tile: enough to hide the cost of decoding an instruction, and few enough that some
/// twenty columns stay in a first-level cache of 32 KB.
pub(super) const TILE: usize = 128;

/// The memory that an address counts from.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Space {
    /// The executor's.
    Workspace,
    /// The constants that all executors share.
    Pool,
    /// Where tiles keep their registers and sums: the running thread's own memory in a divided
    /// block, and otherwise the workspace.
    Own,
}

/// Where a value starts, in `f64`s.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Address {
    pub space: Space,
    pub offset: u32,
}

/// What a tile reads or writes.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Operand {
    pub address: Address,
    /// Whether each tile has rows of its own, as in a stored column but not in a register.
    pub moves: bool,
    /// The distance between successive vectors: zero for a scalar that fills one vector.
    pub stride: u8,
}

/// Bare `u32`s here and below are offsets in [`Space::Own`].
pub(super) enum Step {
    Scalars(Vec<Scalar>),
    Copy {
        from: Address,
        to: u32,
        len: usize,
    },
    Fill {
        from: u32,
        to: u32,
        len: usize,
    },
    Operation {
        operation: Arc<dyn Operation>,
        inputs: Vec<(Address, usize)>,
        to: u32,
        len: usize,
        scratch: usize,
    },
    Block(Block),
    Divided {
        block: Arc<Divided>,
        scratch: usize,
    },
}

pub(super) struct Scalar {
    pub op: Op,
    pub from: [u32; 3],
    /// Which arguments, a bit each, are the result of the instruction before. They are taken from a
    /// register, because a trip through memory takes three times as long as most operations.
    pub chained: u8,
    pub to: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Block {
    pub rows: usize,
    /// Scalars to repeat across a vector before the first tile, and where to put them.
    pub splats: Vec<(u32, u32)>,
    pub instructions: Vec<Tiled>,
}

/// A constant matrix in the pool: tile after tile, each column by column, with the last tile's
/// columns padded with zeros to whole vectors.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Tiles {
    pub offset: u32,
    pub columns: usize,
    /// A large matrix is read where it is, column-major. The pool then holds only its last tile, if
    /// that is short.
    #[serde(skip)]
    pub in_place: Option<Expr>,
}

/// Sums that are under way: one vector each in `partial` between tiles, and one number each in
/// `to` after the last.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Totals {
    pub partial: u32,
    pub to: u32,
}

/// Each row's group.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Groups {
    Rows(#[serde(with = "wire::indices")] Indices),
    /// For each tile, its runs of rows in one group. A run is filled or summed a vector at a time.
    Runs(Vec<Vec<Run>>),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Run {
    pub index: u32,
    /// Counted from the tile's first row.
    pub start: u16,
    pub len: u16,
}

impl Groups {
    pub fn new(indices: &Indices) -> Self {
        /// Shorter runs, on average, cost more than their rows do one by one.
        const MIN_RUN: usize = 4;
        if indices.chunk_by(u32::eq).count() * MIN_RUN > indices.len() {
            return Self::Rows(indices.clone());
        }
        let runs = |tile: &[u32]| {
            let run = |end: &mut u16, rows: &[u32]| {
                let (start, len) = (*end, rows.len() as u16);
                *end += len;
                Some(Run {
                    index: rows[0],
                    start,
                    len,
                })
            };
            tile.chunk_by(u32::eq).scan(0, run).collect()
        };
        Self::Runs(indices.chunks(TILE).map(runs).collect())
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Tiled {
    Map {
        op: Op,
        from: [Operand; 3],
        to: Operand,
    },
    Gather {
        from: Address,
        groups: Groups,
        to: Operand,
    },
    Product {
        matrix: Tiles,
        vector: Address,
        addend: Operand,
        to: Operand,
    },
    Sum {
        from: Operand,
        totals: Totals,
    },
    Dot {
        weighted: bool,
        from: [Operand; 2],
        totals: Totals,
    },
    Scatter {
        from: Operand,
        groups: Groups,
        to: u32,
        /// How many sums the first tile sets to zero. A part clears its own.
        clear: usize,
    },
    TransposedProduct {
        matrix: Tiles,
        from: Operand,
        totals: Totals,
    },
}

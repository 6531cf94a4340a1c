//! What a compiled program is made of.

use std::sync::Arc;

use crate::expr::{Indices, Op, Operation};

/// Rows in a tile: enough to hide the cost of decoding an instruction, and few enough that some
/// twenty columns stay in a first-level cache of 32 KB.
pub(super) const TILE: usize = 128;

/// The memory that an address counts from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    /// The executor's own.
    Workspace,
    /// The constants that all executors share.
    Pool,
}

/// Where a value starts, in `f64`s.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub space: Space,
    pub offset: u32,
}

/// What a tile reads or writes.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub address: Address,
    /// Whether each tile has rows of its own, as in a stored column but not in a register.
    pub moves: bool,
    /// The distance between successive vectors: zero for a scalar that fills one vector.
    pub stride: u8,
}

/// Bare `u32`s here and below are offsets in the workspace.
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
}

pub(super) struct Scalar {
    pub op: Op,
    pub from: [u32; 3],
    pub to: u32,
}

pub(super) struct Block {
    pub rows: usize,
    /// Scalars to repeat across a vector before the first tile, and where to put them.
    pub splats: Vec<(u32, u32)>,
    pub instructions: Vec<Tiled>,
}

/// A constant matrix in the pool: tile after tile, each column by column, with the last tile's
/// columns padded with zeros to whole vectors.
#[derive(Clone, Copy)]
pub(super) struct Tiles {
    pub offset: u32,
    pub columns: usize,
}

/// Sums that are under way: one vector each in `partial` between tiles, and one number each in
/// `to` after the last.
#[derive(Clone, Copy)]
pub(super) struct Totals {
    pub partial: u32,
    pub to: u32,
}

pub(super) enum Tiled {
    Map {
        op: Op,
        from: [Operand; 3],
        to: Operand,
    },
    Gather {
        from: Address,
        indices: Indices,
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
        indices: Indices,
        to: u32,
        len: usize,
    },
    TransposedProduct {
        matrix: Tiles,
        from: Operand,
        totals: Totals,
    },
}

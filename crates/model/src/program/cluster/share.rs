//! Some of a divided block's parts, as a block of their own that another process can run.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use drawmill_math::lanes::WIDTH;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Link;
use super::wire::Order;
use crate::program::divided::Divided;
use crate::program::instruction::{Address, Block, Groups, Operand, Space, TILE, Tiled, Tiles};
use crate::program::memory::{Allocator, Line};
use crate::program::parts::{Part, touched};

/// Its rows and its cells count from zero, and its workspace is just what the block reads there.
#[derive(Serialize, Deserialize)]
pub(super) struct Share {
    pub block: Block,
    pub parts: Vec<Part>,
    pub own_lines: usize,
    /// The pieces of the leader's workspace that, end to end, are the share's.
    pub inputs: Vec<Range<usize>>,
    pool_lines: usize,
    #[serde(skip)]
    pub pool: Vec<Line>,
}

impl Share {
    /// The share of a block that has `parts`. There is none if the block reads or writes a column of
    /// the workspace, since sending that would take longer than the work.
    pub fn cut(divided: &Divided, parts: &[Part], pool: &[Line]) -> Option<Self> {
        let (first, last) = (parts.first()?, parts.last()?);
        let mut cutter = Cutter {
            rows: first.rows.start..last.rows.end,
            pool: cast_slice(pool),
            allocator: Allocator::default(),
            constants: FxHashMap::default(),
            inputs: Vec::new(),
        };
        let instructions = divided.block().instructions.iter().cloned();
        let instructions = instructions.map(|instruction| cutter.instruction(instruction));
        let instructions = instructions.collect::<Option<_>>()?;
        let shift = |range: &Range<usize>, by: usize| range.start - by..range.end - by;
        let part = |part: &Part| Part {
            rows: shift(&part.rows, first.rows.start),
            spans: part.spans.clone(),
            cells: shift(&part.cells, first.cells.start),
        };
        let pool = cutter.allocator.finish().ok()?.pool;
        Some(Self {
            block: Block {
                rows: cutter.rows.len(),
                splats: Vec::new(),
                instructions,
            },
            parts: parts.iter().map(part).collect(),
            own_lines: divided.own_lines,
            inputs: cutter.inputs,
            pool_lines: pool.len(),
            pool,
        })
    }

    /// Sends a description, and then the data as they are in memory.
    pub fn send(&self, link: &mut dyn Link, to: usize, share: usize) {
        let description = serde_json::to_vec(self).expect("a share holds no map");
        let bytes = description.len();
        Order::Keep { share, bytes }.send(link, to);
        link.send(to, &description);
        link.send(to, cast_slice(&self.pool));
    }

    /// Receives what follows an [`Order::Keep`].
    pub fn receive(link: &mut dyn Link, bytes: usize) -> Self {
        let mut description = vec![0; bytes];
        link.receive(0, &mut description);
        let mut share: Self = serde_json::from_slice(&description).expect("the leader wrote it");
        share.pool = vec![Line::default(); share.pool_lines];
        link.receive(0, cast_slice_mut(&mut share.pool));
        share
    }
}

/// Points instructions at a share's memory, which it lays out as it goes.
struct Cutter<'a> {
    rows: Range<usize>,
    pool: &'a [f64],
    allocator: Allocator,
    /// The offset of each constant that has been copied.
    constants: FxHashMap<Range<*const f64>, u32>,
    inputs: Vec<Range<usize>>,
}

impl Cutter<'_> {
    fn instruction(&mut self, mut instruction: Tiled) -> Option<Tiled> {
        let operands: Vec<&mut Operand> = match &mut instruction {
            Tiled::Map { from, to, .. } => from.iter_mut().chain([to]).collect(),
            Tiled::Gather { from, groups, to } => {
                let len = self.groups(groups);
                self.input(from, len)?;
                vec![to]
            }
            Tiled::Product {
                matrix,
                vector,
                addend,
                to,
            } => {
                self.matrix(matrix);
                self.input(vector, matrix.columns)?;
                vec![addend, to]
            }
            Tiled::Sum { from, .. } => vec![from],
            Tiled::Dot { from, .. } => from.iter_mut().collect(),
            Tiled::Scatter { from, groups, .. } => {
                self.groups(groups);
                vec![from]
            }
            Tiled::TransposedProduct { matrix, from, .. } => {
                self.matrix(matrix);
                vec![from]
            }
        };
        for Operand { address, moves, .. } in operands {
            match (address.space, *moves) {
                (Space::Own, _) => {}
                (Space::Pool, _) => self.constant(&mut address.offset, self.rows.clone()),
                (Space::Workspace, false) => self.input(address, WIDTH)?,
                (Space::Workspace, true) => return None,
            }
        }
        Some(instruction)
    }

    /// Keeps the share's rows, and returns how many groups there are up to the last among them.
    fn groups(&self, groups: &mut Groups) -> usize {
        match groups {
            Groups::Rows(indices) => {
                *indices = indices[self.rows.clone()].into();
                touched(indices).end as usize
            }
            Groups::Runs(tiles) => {
                *tiles = tiles[self.rows.start / TILE..self.rows.end.div_ceil(TILE)].to_vec();
                let ends = tiles.iter().flatten().map(|run| run.index as usize + 1);
                ends.max().unwrap_or(0)
            }
        }
    }

    /// A share's matrices are all in its pool.
    fn matrix(&mut self, matrix: &mut Tiles) {
        let (rows, columns) = (self.rows.clone(), matrix.columns);
        let Some(source) = matrix.in_place.take() else {
            let entries = rows.start * columns..rows.end.next_multiple_of(WIDTH) * columns;
            return self.constant(&mut matrix.offset, entries);
        };
        let entries = source.values().unwrap_or_default();
        let copy = || self.allocator.share_tiles(entries, columns, rows);
        matrix.offset = *self
            .constants
            .entry(entries.as_ptr_range())
            .or_insert_with(copy);
    }

    /// Copies some `entries` of the constant at `offset`.
    fn constant(&mut self, offset: &mut u32, entries: Range<usize>) {
        let piece = &self.pool[*offset as usize..][entries];
        let copy = || self.allocator.share(piece);
        *offset = *self
            .constants
            .entry(piece.as_ptr_range())
            .or_insert_with(copy);
    }

    /// Has `len` entries from `address` sent for each run.
    fn input(&mut self, address: &mut Address, len: usize) -> Option<()> {
        if address.space != Space::Workspace {
            return None;
        }
        let piece = address.offset as usize..address.offset as usize + len;
        if !self.inputs.contains(&piece) {
            self.inputs.push(piece.clone());
        }
        let before = self.inputs.iter().take_while(|&other| *other != piece);
        address.offset = before
            .map(|piece| piece.len())
            .sum::<usize>()
            .try_into()
            .ok()?;
        Some(())
    }
}

//! Matrix products.

use std::ops::Range;

use crate::lanes::{Instructions, Kernel, Vector, WIDTH};
use crate::vector::{add_rows, axpy, dot_rows};

/// The columns of the result that are held in registers together.
const TILE_COLUMNS: usize = 4;
/// The terms added to a tile at a time. Their left factors, 4 KB, stay in the nearest cache.
const TILE_DEPTH: usize = 64;
/// The columns of the result that are finished together, so that they stay in cache.
const BAND_COLUMNS: usize = 64;
/// Below this many multiplications, filling tiles costs more than it saves.
const TILED_WORK: usize = 200;

/// A matrix that is read in place, perhaps transposed.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    entries: &'a [f64],
    row_step: usize,
    column_step: usize,
}

impl<'a> View<'a> {
    /// The column-major matrix of `rows` rows.
    pub fn new(entries: &'a [f64], rows: usize) -> Self {
        Self {
            entries,
            row_step: 1,
            column_step: rows,
        }
    }

    /// Its transpose.
    pub fn transposed(self) -> Self {
        Self {
            row_step: self.column_step,
            column_step: self.row_step,
            ..self
        }
    }

    #[inline(always)]
    fn at(&self, row: usize, column: usize) -> f64 {
        self.entries[row * self.row_step + column * self.column_step]
    }

    /// Copies some `rows` of a column to the start of `lanes`, and anything to the rest.
    #[inline(always)]
    fn read_column(&self, rows: Range<usize>, column: usize, lanes: &mut [f64; WIDTH]) {
        let entries = &self.entries[rows.start * self.row_step + column * self.column_step..];
        match entries.first_chunk() {
            Some(adjacent) if self.row_step == 1 => *lanes = *adjacent,
            _ => {
                for (offset, lane) in lanes.iter_mut().take(rows.len()).enumerate() {
                    *lane = entries[offset * self.row_step];
                }
            }
        }
    }
}

/// The sizes of a product of a `rows` by `depth` matrix and a `depth` by `columns` one.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    /// The rows of the result.
    pub rows: usize,
    /// The number of terms in each entry.
    pub depth: usize,
    /// The columns of the result.
    pub columns: usize,
}

impl Sizes {
    /// The sizes of a product of square matrices.
    pub fn square(size: usize) -> Self {
        Self {
            rows: size,
            depth: size,
            columns: size,
        }
    }
}

/// Overwrites `result` with `left * right`.
pub fn multiply(sizes: Sizes, left: View<'_>, right: View<'_>, result: &mut [f64]) {
    result.fill(0.0);
    // A single row is stored as a single column is, so it can be computed as one.
    let (matrix, vector) = match (sizes.rows, sizes.columns) {
        (_, 1) => (left, right),
        (1, _) => (right.transposed(), left.transposed()),
        (stride, _) => {
            return Update {
                sizes,
                sign: 1.0,
                left,
                right,
                target: result,
                stride,
            }
            .apply();
        }
    };
    if matrix.row_step == 1 && matrix.column_step == result.len() {
        add_rows(matrix.entries, vector.entries, result);
    } else {
        dot_rows(matrix.entries, vector.entries, result);
    }
}

/// `target += sign * left * right`, where the columns of `target` start `stride` apart.
pub(super) struct Update<'a> {
    pub sizes: Sizes,
    pub sign: f64,
    pub left: View<'a>,
    pub right: View<'a>,
    pub target: &'a mut [f64],
    pub stride: usize,
}

impl Update<'_> {
    pub fn apply(self) {
        let Sizes {
            rows,
            depth,
            columns,
        } = self.sizes;
        if rows * depth * columns >= TILED_WORK {
            return Instructions::best().run(self);
        }
        for column in 0..columns {
            for row in 0..rows {
                let term = |inner| self.left.at(row, inner) * self.right.at(inner, column);
                let total = (0..depth).fold(0.0, |total, inner| total + term(inner));
                self.target[row + column * self.stride] += self.sign * total;
            }
        }
    }

    /// Adds the product of `panel`, a copy of `rows` of the left factor from the column `inner`, to
    /// those rows in the few `columns`.
    #[inline(always)]
    fn add_tile<V: Vector>(
        &mut self,
        zero: V,
        panel: &[[f64; WIDTH]],
        inner: usize,
        rows: Range<usize>,
        columns: Range<usize>,
    ) {
        let View {
            entries,
            row_step,
            column_step,
        } = self.right;
        // Slices of one length share a bounds check. A narrow tile repeats its last column.
        let mut factors = [entries; TILE_COLUMNS];
        for (place, factors) in factors.iter_mut().enumerate() {
            let column = (columns.start + place).min(columns.end - 1);
            *factors = &entries[inner * row_step + column * column_step..]
                [..=(panel.len() - 1) * row_step];
        }
        let mut totals = [zero; TILE_COLUMNS];
        for (offset, left) in panel.iter().enumerate() {
            let left = zero.load(left);
            for place in 0..TILE_COLUMNS {
                totals[place] =
                    totals[place] + left * zero.splat(factors[place][offset * row_step]);
            }
        }
        for (column, total) in columns.zip(totals) {
            let target = &mut self.target[column * self.stride..][rows.clone()];
            match <&mut [f64; WIDTH]>::try_from(&mut *target) {
                Ok(full) => *full = (zero.load(full) + zero.splat(self.sign) * total).to_array(),
                Err(_) => axpy(self.sign, &total.to_array()[..target.len()], target),
            }
        }
    }
}

impl Kernel for Update<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(mut self, zero: V) {
        let mut buffer = [[0.0; WIDTH]; TILE_DEPTH];
        for band in pieces(0..self.sizes.columns, BAND_COLUMNS) {
            for terms in pieces(0..self.sizes.depth, TILE_DEPTH) {
                for rows in pieces(0..self.sizes.rows, WIDTH) {
                    let panel = &mut buffer[..terms.len()];
                    for (lanes, inner) in panel.iter_mut().zip(terms.clone()) {
                        self.left.read_column(rows.clone(), inner, lanes);
                    }
                    for columns in pieces(band.clone(), TILE_COLUMNS) {
                        self.add_tile(zero, panel, terms.start, rows.clone(), columns);
                    }
                }
            }
        }
    }
}

/// `range` in consecutive pieces of at most `len`.
#[inline(always)]
pub(super) fn pieces(
    range: Range<usize>,
    len: usize,
) -> impl DoubleEndedIterator<Item = Range<usize>> {
    let end = range.end;
    range
        .step_by(len)
        .map(move |start| start..end.min(start + len))
}

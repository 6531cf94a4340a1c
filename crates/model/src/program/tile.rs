//! The instructions on one tile of rows.
//!
//! Lanes past the last row hold anything. Maps carry them along, and sums leave them out. Every sum
//! adds in an order that depends on the number of rows alone.
//!
//! Each function here needs what the executor guarantees: that the operands are those of a block
//! which has the tile's rows.

use std::ops::Range;

use drawmill_math::lanes::{Lanes, Vector, WIDTH};

use super::executor::Spaces;
use super::instruction::{Address, Groups, Operand, Run, Space, TILE, Tiled, Tiles, Totals};
use crate::expr::formula::{Formula, MulAdd, WeightAdd, specialise};
use crate::expr::{Expr, Special};

/// Vectors that a matrix product keeps in registers, to hide the latency of its additions.
const AT_ONCE: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Tile<'a, V> {
    spaces: Spaces<'a>,
    zero: V,
    start: usize,
    rows: usize,
    vectors: usize,
    first: bool,
    last: bool,
}

/// A tile's part of an operand.
#[derive(Clone, Copy)]
struct Column<V> {
    start: *mut f64,
    stride: usize,
    zero: V,
}

impl<V: Vector> Column<V> {
    #[inline(always)]
    unsafe fn get(self, vector: usize) -> V {
        // SAFETY: the caller keeps to the operand's vectors.
        self.zero
            .load(unsafe { &*self.start.add(vector * self.stride).cast() })
    }

    /// The vector that holds the last of `rows` rows, with zeros after it.
    #[inline(always)]
    unsafe fn tail(self, rows: usize) -> V {
        const LANES: [f64; WIDTH] = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0];
        let last = self.zero.splat(LANES[(rows - 1) % WIDTH]);
        // SAFETY: the caller keeps to the operand's rows.
        let values = unsafe { self.get((rows - 1) / WIDTH) };
        V::select(self.zero.load(&LANES).at_most(last), values, self.zero)
    }

    #[inline(always)]
    unsafe fn set(self, vector: usize, value: V) {
        // SAFETY: the caller keeps to the operand's vectors.
        unsafe { *self.start.add(vector * WIDTH).cast() = value.to_array() };
    }
}

/// A tile's part of a matrix.
#[derive(Clone, Copy)]
struct Entries<V> {
    first: Column<V>,
    columns: usize,
    /// The distance from one column to the next.
    spacing: usize,
}

impl<V: Vector> Entries<V> {
    #[inline(always)]
    unsafe fn get(self, column: usize, vector: usize) -> V {
        let start = self.first.start.wrapping_add(column * self.spacing);
        // SAFETY: the caller keeps to the matrix's columns and the tile's vectors.
        unsafe {
            Column {
                start,
                ..self.first
            }
            .get(vector)
        }
    }
}

/// The step of a plain sum.
struct Accumulate;

impl Formula for Accumulate {
    #[inline(always)]
    fn apply<L: Lanes>(value: L, _: L, sum: L) -> L {
        value + sum
    }
}

impl<'a, V: Vector> Tile<'a, V> {
    /// The tile at `start`, among the `summed` rows.
    #[inline(always)]
    pub fn new(spaces: Spaces<'a>, zero: V, start: usize, summed: &Range<usize>) -> Self {
        let rows = TILE.min(summed.end - start);
        Self {
            spaces,
            zero,
            start,
            rows,
            vectors: rows.div_ceil(WIDTH),
            first: start == summed.start,
            last: start + rows == summed.end,
        }
    }

    #[inline(always)]
    pub unsafe fn run(self, instruction: &Tiled) {
        // SAFETY: passed on from the caller.
        unsafe {
            match *instruction {
                Tiled::Map { op, ref from, to } => specialise!(
                    op,
                    function => self.special(function, from, to),
                    Fixed => self.zero.apart(#[inline(always)] || self.map::<Fixed>(from, to))
                ),
                Tiled::Gather {
                    from,
                    ref groups,
                    to,
                } => self.gather(from, groups, to),
                Tiled::Product {
                    ref matrix,
                    vector,
                    addend,
                    to,
                } => self.product(self.matrix(matrix), vector, addend, to),
                Tiled::Sum { from, totals } => self.sum::<Accumulate>([from, from], totals),
                Tiled::Dot {
                    weighted: false,
                    from,
                    totals,
                } => self.sum::<MulAdd>(from, totals),
                Tiled::Dot {
                    weighted: true,
                    from,
                    totals,
                } => self.sum::<WeightAdd>(from, totals),
                Tiled::Scatter {
                    from,
                    ref groups,
                    to,
                    clear,
                } => self.scatter(from, groups, to, clear),
                Tiled::TransposedProduct {
                    ref matrix,
                    from,
                    totals,
                } => self.transposed_product(self.matrix(matrix), from, totals),
            }
        }
    }

    #[inline(always)]
    fn column(self, operand: Operand) -> Column<V> {
        let skipped = if operand.moves { self.start } else { 0 };
        let start = self.spaces.at(operand.address).wrapping_add(skipped);
        Column {
            start,
            stride: operand.stride.into(),
            zero: self.zero,
        }
    }

    #[inline(always)]
    fn vectors_at(self, start: *mut f64) -> Column<V> {
        Column {
            start,
            stride: WIDTH,
            zero: self.zero,
        }
    }

    /// The tile's rows of `matrix`.
    #[inline(always)]
    fn matrix(self, matrix: &Tiles) -> Entries<V> {
        let pool = self.spaces.at(Address {
            space: Space::Pool,
            offset: matrix.offset,
        });
        let (start, spacing) = match matrix.in_place.as_ref().and_then(Expr::values) {
            None => (
                pool.wrapping_add(self.start * matrix.columns),
                self.vectors * WIDTH,
            ),
            Some(_) if self.rows < TILE => (pool, self.vectors * WIDTH),
            Some(entries) => (
                entries[self.start..].as_ptr().cast_mut(),
                entries.len() / matrix.columns,
            ),
        };
        Entries {
            first: self.vectors_at(start),
            columns: matrix.columns,
            spacing,
        }
    }

    #[inline(always)]
    unsafe fn map<F: Formula>(self, from: &[Operand; 3], to: Operand) {
        let (a, b, c) = (
            self.column(from[0]),
            self.column(from[1]),
            self.column(from[2]),
        );
        let to = self.column(to);
        for vector in 0..self.vectors {
            // SAFETY: within the tile.
            unsafe {
                to.set(
                    vector,
                    F::apply(a.get(vector), b.get(vector), c.get(vector)),
                )
            };
        }
    }

    #[inline(always)]
    unsafe fn special(self, function: &Special, from: &[Operand; 3], to: Operand) {
        let (a, b, c) = (
            self.column(from[0]),
            self.column(from[1]),
            self.column(from[2]),
        );
        let to = self.column(to);
        for row in 0..self.rows {
            // SAFETY: within the tile.
            unsafe {
                let at = |column: Column<V>| *column.start.add(row * (column.stride / WIDTH));
                *to.start.add(row) = (function.evaluate)(at(a), at(b), at(c));
            }
        }
    }

    #[inline(always)]
    unsafe fn gather(self, from: Address, groups: &Groups, to: Operand) {
        let (from, to) = (self.spaces.at(from), self.column(to).start);
        // SAFETY: the expression checked its indices against the source's length. A run may write
        // part of a vector past its end, which the next run overwrites or `emit` has left spare.
        unsafe {
            match groups {
                Groups::Rows(indices) => {
                    for (row, &index) in indices[self.start..][..self.rows].iter().enumerate() {
                        *to.add(row) = *from.add(index as usize);
                    }
                }
                Groups::Runs(tiles) => {
                    for &Run { index, start, len } in &tiles[self.start / TILE] {
                        let value = self.zero.splat(*from.add(index as usize));
                        let run = self.vectors_at(to.add(start.into()));
                        for vector in 0..usize::from(len).div_ceil(WIDTH) {
                            run.set(vector, value);
                        }
                    }
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn scatter(self, from: Operand, groups: &Groups, to: u32, clear: usize) {
        let (from, to) = (self.column(from).start, self.spaces.own(to));
        // SAFETY: the expression checked its indices against the length of the result.
        unsafe {
            if self.first {
                to.write_bytes(0, clear);
            }
            match groups {
                Groups::Rows(indices) => {
                    for (row, &index) in indices[self.start..][..self.rows].iter().enumerate() {
                        *to.add(index as usize) += *from.add(row);
                    }
                }
                Groups::Runs(tiles) => {
                    for &Run { index, start, len } in &tiles[self.start / TILE] {
                        let run = self.vectors_at(from.add(start.into()));
                        let mut sum = run.tail(len.into());
                        for vector in 0..(usize::from(len) - 1) / WIDTH {
                            sum = sum + run.get(vector);
                        }
                        *to.add(index as usize) += sum.total();
                    }
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn resume(self, totals: Totals, index: usize) -> V {
        match self.first {
            true => self.zero,
            // SAFETY: there is one partial vector for each total.
            false => unsafe { self.vectors_at(self.spaces.own(totals.partial)).get(index) },
        }
    }

    #[inline(always)]
    unsafe fn suspend(self, totals: Totals, index: usize, sum: V) {
        // SAFETY: there is one partial vector and one number for each total.
        unsafe {
            match self.last {
                true => *self.spaces.own(totals.to).add(index) = sum.total(),
                false => self
                    .vectors_at(self.spaces.own(totals.partial))
                    .set(index, sum),
            }
        }
    }

    /// Folds two columns with `F`, whose third argument is the sum so far.
    #[inline(always)]
    unsafe fn sum<F: Formula>(self, from: [Operand; 2], totals: Totals) {
        let (a, b) = (self.column(from[0]), self.column(from[1]));
        // SAFETY: within the tile.
        unsafe {
            // Each tile starts afresh, so that its additions overlap with the last tile's and
            // rounding errors grow more slowly.
            let mut sum = F::apply(a.tail(self.rows), b.tail(self.rows), self.zero);
            for vector in 0..self.vectors - 1 {
                sum = F::apply(a.get(vector), b.get(vector), sum);
            }
            self.suspend(totals, 0, self.resume(totals, 0) + sum);
        }
    }

    #[inline(always)]
    unsafe fn product(self, matrix: Entries<V>, weights: Address, addend: Operand, to: Operand) {
        let (weights, addend, to) = (
            self.spaces.at(weights),
            self.column(addend),
            self.column(to),
        );
        let grouped = self.vectors - self.vectors % AT_ONCE;
        // SAFETY: within the tile, and there is a weight for each column.
        unsafe {
            for group in 0..grouped / AT_ONCE {
                self.product_rows::<AT_ONCE>(matrix, weights, addend, to, group * AT_ONCE);
            }
            for first in grouped..self.vectors {
                self.product_rows::<1>(matrix, weights, addend, to, first);
            }
        }
    }

    #[inline(always)]
    unsafe fn product_rows<const N: usize>(
        self,
        matrix: Entries<V>,
        weights: *const f64,
        addend: Column<V>,
        to: Column<V>,
        first: usize,
    ) {
        let mut sums = [self.zero; N];
        // SAFETY: passed on from `product`.
        unsafe {
            for (index, sum) in sums.iter_mut().enumerate() {
                *sum = addend.get(first + index);
            }
            for column in 0..matrix.columns {
                let weight = self.zero.splat(*weights.add(column));
                for (index, sum) in sums.iter_mut().enumerate() {
                    *sum = matrix.get(column, first + index).mul_add(weight, *sum);
                }
            }
            for (index, &sum) in sums.iter().enumerate() {
                to.set(first + index, sum);
            }
        }
    }

    #[inline(always)]
    unsafe fn transposed_product(self, matrix: Entries<V>, from: Operand, totals: Totals) {
        let from = self.column(from);
        let mut first = 0;
        while first < matrix.columns {
            // SAFETY: within the matrix's columns, and there is a total for each.
            first += unsafe {
                match matrix.columns - first {
                    1 => self.dot_columns::<1>(matrix, from, totals, first),
                    2 => self.dot_columns::<2>(matrix, from, totals, first),
                    3 => self.dot_columns::<3>(matrix, from, totals, first),
                    _ => self.dot_columns::<AT_ONCE>(matrix, from, totals, first),
                }
            };
        }
    }

    /// Returns `N`, the number of columns done.
    #[inline(always)]
    unsafe fn dot_columns<const N: usize>(
        self,
        matrix: Entries<V>,
        from: Column<V>,
        totals: Totals,
        first: usize,
    ) -> usize {
        let mut sums = [self.zero; N];
        // SAFETY: passed on from `transposed_product`.
        unsafe {
            let tail = from.tail(self.rows);
            for (index, sum) in sums.iter_mut().enumerate() {
                *sum = matrix.get(first + index, self.vectors - 1) * tail;
            }
            for vector in 0..self.vectors - 1 {
                let factor = from.get(vector);
                for (index, sum) in sums.iter_mut().enumerate() {
                    *sum = matrix.get(first + index, vector).mul_add(factor, *sum);
                }
            }
            for (index, &sum) in sums.iter().enumerate() {
                self.suspend(
                    totals,
                    first + index,
                    self.resume(totals, first + index) + sum,
                );
            }
        }
        N
    }
}

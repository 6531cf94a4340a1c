//! From draws that are computed one at a time, to columns.

use std::borrow::Cow;

use drawmill_formats::Chain;

/// The numbers in a cache line.
pub(crate) const LINE: usize = 8;

/// A chain of `count` draws of `width` entries, each written by `fill`, which is told its number.
pub(crate) fn chain_of(
    count: usize,
    width: usize,
    fill: impl FnMut(usize, &mut [f64]),
) -> Chain<'static> {
    let mut columns = vec![Cow::default(); width];
    append_draws::<LINE>(&mut columns, count, fill);
    Chain {
        columns,
        ..Chain::default()
    }
}

/// Adds such draws to `columns`. They are computed `BATCH` at a time, so that each column then takes
/// whole cache lines.
pub(crate) fn append_draws<const BATCH: usize>(
    columns: &mut [Cow<[f64]>],
    count: usize,
    mut fill: impl FnMut(usize, &mut [f64]),
) {
    let width = columns.len();
    (columns.iter_mut()).for_each(|column| column.to_mut().reserve_exact(count));
    let mut batch = vec![f64::NAN; BATCH.min(count) * width];
    for first in (0..count).step_by(BATCH) {
        let rows = BATCH.min(count - first);
        (0..rows).for_each(|row| fill(first + row, &mut batch[row * width..][..width]));
        for (index, column) in columns.iter_mut().enumerate() {
            (column.to_mut()).extend((0..rows).map(|row| batch[row * width + index]));
        }
    }
}

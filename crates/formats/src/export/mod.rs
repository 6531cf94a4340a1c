//! Writes draws for other tools, a few at a time.

mod arviz;
mod table;
mod zarr;

use std::ops::Range;

pub use arviz::ZarrExport;
pub use table::export_table;

/// Each chain in turn, with `length` of its draws at a time.
fn pieces(
    chains: usize,
    draws: usize,
    length: usize,
) -> impl Iterator<Item = (usize, Range<usize>)> {
    let (length, all) = (length.max(1), 0..draws);
    (0..chains).flat_map(move |chain| {
        let starts = all.clone().step_by(length);
        starts.map(move |start| (chain, start..draws.min(start + length)))
    })
}

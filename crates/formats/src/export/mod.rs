//! Writes draws for other tools.

mod arviz;
mod table;
mod zarr;

pub use arviz::export_zarr;
pub use table::export_table;

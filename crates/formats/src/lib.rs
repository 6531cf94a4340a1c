//! Data files, run folders and exports for drawmill. This crate knows plain data only.
//!
//! [`Data`] gathers Stan JSON files, tables and single values. Matched against a model's
//! [`Declaration`]s, it gives the numbers of each variable:
//!
//! ```
//! use drawmill_formats::{Data, Declaration, Extent, Kind};
//!
//! let mut data = Data::new();
//! data.read_bytes("heights.csv", "Name;Height\nAda;1,63\nEmmy;1,7\n")?;
//! let bound = data.bind(&[
//!     Declaration::new("N", Kind::Int, []),
//!     Declaration::new("height", Kind::Real, [Extent::variable("N")]),
//! ])?;
//! assert_eq!(*bound.get("N", &[])?, [2.0]);
//! assert_eq!(*bound.get("height", &[2])?, [1.63, 1.7]);
//! # Ok::<(), drawmill_formats::DataError>(())
//! ```
//!
//! Draws travel as a [`DrawTable`]. A [`RunWriter`] saves them as they come, [`SavedRun`] opens them,
//! [`read_chains`] reads CmdStan's files, and [`ZarrExport`] and [`export_table`] write them for
//! ArviZ and R.

mod array;
mod data;
mod draws;
mod error;
mod export;
mod folder;
mod number;
mod output;
mod stan_csv;
mod text;

pub use array::Array;
pub use data::{
    Arrangement, BoundData, Data, DataError, DataFault, Declaration, Extent, Kind, Missing,
    NewRows, Place,
};
pub use draws::{Block, Chain, DrawTable, STATISTICS, Variable};
pub use error::FileError;
pub use export::{ZarrExport, export_table};
pub use folder::{
    Commit, NewDraws, PositionFile, Recompute, RunFolder, RunPlan, RunWriter, SavedRun, ValueFiles,
};
pub use stan_csv::{ChainInfo, StanCsv, read_chains};

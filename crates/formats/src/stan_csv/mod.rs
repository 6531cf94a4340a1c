//! Stan's CSV format for the draws of one chain.

mod columns;
mod read;
mod write;

pub(crate) use read::read_rows;
pub use read::{StanCsv, read_chains};
pub use write::ChainInfo;
pub(crate) use write::{check_name, config_json, head, settings, timing, write_rows};

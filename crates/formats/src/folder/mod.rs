//! Run folders: everything about one run, in files that other tools read.
//!
//! `docs/files.md` describes the layout. Readers ignore files and keys that they do not know, so
//! adding either keeps the format's version.
//!
//! A folder can be resumed whenever its writer dies, because files change in one order: draws are
//! appended, then the checkpoint that counts them is replaced, and then the manifest.

mod chain;
mod checkpoint;
mod checksum;
mod claim;
mod manifest;
mod open;
mod positions;
mod reopen;
mod values;
mod write;

pub use claim::RunFolder;
pub use open::SavedRun;
pub use positions::PositionFile;
pub use reopen::Recompute;
pub use values::ValueFiles;
pub use write::{Commit, NewDraws, RunPlan, RunWriter};

const PROGRAM: &str = "model.stan";
const DATA: &str = "data.json";

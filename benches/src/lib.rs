//! The models, data and tables that drawmill's benchmarks share. `README.md` describes them.

mod figures;
mod regression;
mod schools;
mod table;

pub use figures::{bytes, duration, figure, geometric_mean, median};
pub use regression::{Family, Regression, Spelling};
pub use schools::{SCHOOL_EFFECTS, SCHOOL_ERRORS, eight_schools};
pub use table::Table;

/// Whether the command line asks for the benchmark called `name`, as criterion would decide it:
/// by giving no filter, or one that is part of the name.
pub fn is_selected(name: &str) -> bool {
    let filter = std::env::args().skip(1).find(|word| !word.starts_with('-'));
    filter.is_none_or(|filter| name.contains(&filter))
}

/// The repository's pages, whose examples run as tests. They lie outside every published package.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/tutorial.md")]
#[doc = include_str!("../../docs/models.md")]
#[doc = include_str!("../../docs/files.md")]
#[doc = include_str!("../../docs/evidence.md")]
#[doc = include_str!("../../docs/long-runs.md")]
#[doc = include_str!("../../docs/scale.md")]
#[doc = include_str!("../../docs/clusters.md")]
#[doc = include_str!("../../docs/calibration.md")]
#[doc = include_str!("../../docs/prediction.md")]
#[doc = include_str!("../../docs/loo.md")]
#[doc = include_str!("../../docs/stan-evaluation.md")]
#[doc = include_str!("../../docs/mode.md")]
#[doc = include_str!("../../docs/sensitivity.md")]
#[doc = include_str!("../../docs/exact.md")]
#[doc = include_str!("../../docs/report.md")]
struct Pages;

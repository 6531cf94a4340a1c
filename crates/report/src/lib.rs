//! Plots and pages: plain data in, SVG and HTML out.
//!
//! A [`page`] is one file that needs no script and no network. Text enters only through
//! [`Html::text`] or a plot's fields, and is always escaped. Colours are from the palette of Okabe and
//! Ito, and never carry a meaning alone: a failure is also a cross or a word.
//!
//! ```
//! use drawmill_report::{Html, page};
//!
//! let file = page("Results", Html::text("a < b").inside("p"));
//! assert!(file.contains("<p>a &lt; b</p>"));
//! ```

mod axis;
mod band;
mod chains;
mod density;
mod estimates;
mod forest;
mod frame;
mod histogram;
mod html;
mod panel;
mod scatter;

pub use band::{BandPoint, ErrorBand};
pub use chains::{MAX_CHAINS, Ranks, Trace};
pub use density::{Curve, Density, Replicates};
pub use estimates::{Estimate, estimates_table};
pub use forest::{Forest, Interval, MAX_LABELLED};
pub use histogram::Histogram;
pub use html::{Html, page, table};
pub use panel::{Key, legend};
pub use scatter::Pairs;

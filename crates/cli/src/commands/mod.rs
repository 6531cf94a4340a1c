//! One module for each command, and what they share.

pub mod calibrate;
pub mod evidence;
pub mod exact;
pub mod export;
mod inputs;
pub mod log_density;
pub mod loo;
pub mod mode;
pub mod predict;
mod questions;
pub mod report;
pub mod resume;
mod running;
pub mod sample;
pub mod sensitivity;
mod subject;
pub mod summary;
pub mod validate;

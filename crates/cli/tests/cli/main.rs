//! The `drawmill` command from end to end.

mod calibrate;
mod cluster;
mod combining;
mod evidence;
mod examples;
mod limits;
mod log_density;
mod loo;
mod mode;
mod predict;
mod report;
mod resume;
mod sample;
mod saved;
mod streams;
mod support;
mod tutorial;

//! The `drawmill` command from end to end.

mod calibrate;
mod examples;
mod log_density;
mod sample;
mod saved;
mod streams;
mod support;

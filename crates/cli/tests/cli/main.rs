//! The `drawmill` command from end to end.

mod examples;
mod log_density;
mod sample;
mod saved;
mod streams;
mod support;

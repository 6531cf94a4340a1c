//! The samplers as a caller sees them.

mod allocation;
mod kernels;
mod runs;
mod sample;
mod stability;
mod starts;
mod targets;
mod warmup;

//! The samplers as a caller sees them.

mod allocation;
mod kernels;
mod metrics;
mod orbits;
mod runs;
mod sample;
mod stability;
mod starts;
mod steps;
mod targets;
mod warmup;

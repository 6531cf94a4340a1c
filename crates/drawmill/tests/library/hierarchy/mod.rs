//! The change of variables for hierarchies.

mod identities;
mod joint;
pub mod joint_models;
mod map;
pub mod models;
mod pitfalls;
mod runs;

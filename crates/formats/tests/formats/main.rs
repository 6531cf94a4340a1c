//! Tests of the file formats through the crate's public interface.

mod exports;
mod folders;
mod json;
mod labels;
mod sources;
mod stan_csv;
mod support;
mod tables;

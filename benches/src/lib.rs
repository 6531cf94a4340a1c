//! Benchmarks of drawmill.

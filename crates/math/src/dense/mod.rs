//! Small dense matrix kernels on column-major slices.

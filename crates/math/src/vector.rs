//! Kernels on slices that add in a fixed order.

//! Data files, run folders and exports for drawmill.

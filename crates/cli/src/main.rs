//! The drawmill command.

fn main() {}

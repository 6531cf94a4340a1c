//! The library, used as its callers use it.

mod hierarchy;

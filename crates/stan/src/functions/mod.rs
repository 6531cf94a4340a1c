//! Stan's built-in functions, operators and distributions.

/// A built-in function.
#[derive(Debug)]
pub struct Builtin {
    pub name: &'static str,
}

/// A built-in distribution.
#[derive(Clone, Copy, Debug)]
pub struct Distribution {
    pub name: &'static str,
}

/// Which of a distribution's functions is called. Constants are always kept, so `_lupdf` is `_lpdf`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    LogDensity,
    Cdf,
    LogCdf,
    LogCcdf,
    Rng,
}

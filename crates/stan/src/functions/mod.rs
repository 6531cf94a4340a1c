//! Stan's built-in functions, operators and distributions.

/// A built-in function.
#[derive(Debug)]
pub struct Builtin {
    pub name: &'static str,
    pub kind: Kind,
}

/// How a built-in function is typed.
#[derive(Debug)]
pub enum Kind {
    Elementwise { arity: usize },
    General { signatures: &'static [&'static str] },
}

pub fn builtins() -> impl Iterator<Item = &'static Builtin> {
    [].iter()
}

pub fn is_left_out(_name: &str) -> bool {
    false
}

/// A built-in distribution.
#[derive(Clone, Copy, Debug)]
pub struct Distribution {
    pub name: &'static str,
}

impl Distribution {
    pub fn all() -> impl Iterator<Item = Self> {
        std::iter::empty()
    }

    pub fn find_function(_name: &str) -> Option<(Self, Form)> {
        None
    }

    pub fn function_names(self) -> Vec<String> {
        Vec::new()
    }

    pub fn signatures(self, _form: Form) -> Vec<String> {
        Vec::new()
    }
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

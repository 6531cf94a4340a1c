//! What a model says about a variable before any data is read.

use serde::{Deserialize, Serialize};

/// Whether a variable holds whole numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Whole numbers that fit 32 bits.
    Int,
    /// Any double.
    Real,
}

/// A size or a bound as the model wrote it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Extent {
    /// A whole number.
    Literal(i64),
    /// The bare name of another variable.
    Variable(String),
    /// Any other expression.
    Other,
}

impl Extent {
    /// The extent that is the bare name of a variable.
    pub fn variable(name: impl Into<String>) -> Self {
        Self::Variable(name.into())
    }

    pub(crate) fn name(&self) -> Option<&str> {
        match self {
            Self::Variable(name) => Some(name),
            _ => None,
        }
    }
}

/// One variable that a model asks for.
///
/// The sizes and bounds tell how to read a table and which values it implies. Checking values
/// against the bounds is the model's work, since only it can evaluate them.
#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    /// The variable's name.
    pub name: String,
    /// Whether it holds whole numbers.
    pub kind: Kind,
    /// The size of each dimension, outermost first; empty for a scalar.
    pub sizes: Vec<Extent>,
    /// The lower bound, if it has one.
    pub lower: Option<Extent>,
    /// The upper bound, if it has one.
    pub upper: Option<Extent>,
}

impl Declaration {
    /// A variable with no bounds.
    pub fn new(name: impl Into<String>, kind: Kind, sizes: impl Into<Vec<Extent>>) -> Self {
        Self {
            name: name.into(),
            kind,
            sizes: sizes.into(),
            lower: None,
            upper: None,
        }
    }

    pub(crate) fn upper_name(&self) -> Option<&str> {
        self.upper.as_ref().and_then(Extent::name)
    }

    /// The name under which its labels are kept, if it has any.
    pub(crate) fn key(&self) -> &str {
        self.upper_name().unwrap_or(&self.name)
    }

    /// Whether it is one integer.
    pub(crate) fn is_count(&self) -> bool {
        self.kind == Kind::Int && self.sizes.is_empty()
    }

    pub(crate) fn has_size(&self, name: &str) -> bool {
        self.sizes.iter().any(|size| size.name() == Some(name))
    }

    pub(crate) fn starts_at_one(&self) -> bool {
        self.lower == Some(Extent::Literal(1))
    }

    /// Whether `name` is one of the sizes, or the number of groups that this variable indexes.
    pub(crate) fn implies(&self, name: &str) -> bool {
        self.has_size(name) || (self.starts_at_one() && self.upper_name() == Some(name))
    }

    /// Whether the bounds are those of a group index rather than of a count or a 0/1 outcome.
    pub(crate) fn is_index(&self) -> bool {
        self.upper_name().is_some() || (self.starts_at_one() && self.upper.is_some())
    }
}

//! Stan's built-in functions, operators and distributions.
//!
//! A function is one entry in one of the tables here, with its name, its signatures and its implementation. The
//! checker has already matched the types and promoted integers, so an implementation checks only sizes and domains.

mod arguments;
mod construction;
mod conversion;
mod decomposition;
mod distribution;
mod gaussian_process;
mod hidden_markov;
mod left_out;
mod multivariate;
pub mod operators;
mod ordering;
mod product;
mod reduction;
mod regression;
mod scalar;
mod slicing;
mod sparse;
mod stream;
#[cfg(test)]
mod tests;
pub mod univariate;

use drawmill_model::Expr;
use smallvec::SmallVec;

pub use distribution::{Distribution, Form};
pub use left_out::is_left_out;
pub use stream::{STATE_LEN, Stream, generator_in, state_of};

use crate::error::Result;
use crate::value::{Element, Shape, Value};

/// All built-in functions but those of distributions. Overloads may have separate entries.
pub fn builtins() -> impl Iterator<Item = &'static Builtin> {
    static TABLES: [&[Builtin]; 11] = [
        scalar::FUNCTIONS,
        reduction::FUNCTIONS,
        construction::FUNCTIONS,
        conversion::FUNCTIONS,
        slicing::FUNCTIONS,
        ordering::FUNCTIONS,
        product::FUNCTIONS,
        decomposition::FUNCTIONS,
        gaussian_process::FUNCTIONS,
        hidden_markov::FUNCTIONS,
        sparse::FUNCTIONS,
    ];
    TABLES.iter().copied().flatten()
}

/// A built-in function.
#[derive(Debug)]
pub struct Builtin {
    pub name: &'static str,
    pub typing: Typing,
    pub kind: Kind,
    pub rejects: Rejects,
}

/// Which results show that Stan refuses the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rejects {
    /// None do. `log(-1)` is NaN, and the program goes on.
    Never,
    Nan,
    /// A NaN where no argument is. Only an elementwise function can have this.
    NewNan,
}

/// Which arguments a function takes.
#[derive(Debug)]
pub enum Typing {
    /// So many reals, any of which may be a container.
    Broadcast(usize),
    /// Signatures in the notation of the checker's `signature` module, such as `(V, int) -> V`.
    Listed(&'static [&'static str]),
}

/// How a function is computed.
#[derive(Debug)]
pub enum Kind {
    /// Row by row on columns, so that many calls can be made as one.
    Elementwise(fn(&[Expr]) -> Expr),
    /// As `Elementwise`, with a result of integers.
    ElementwiseInt(fn(&[Expr]) -> Expr),
    General(fn(&[Value]) -> Result<Value>),
}

impl Builtin {
    /// This function, with a domain that Stan enforces.
    const fn checked(self) -> Self {
        Self {
            rejects: Rejects::Nan,
            ..self
        }
    }

    /// The same, but that NaN is in the domain.
    const fn checked_but_for_nan(self) -> Self {
        Self {
            rejects: Rejects::NewNan,
            ..self
        }
    }

    /// Whether its work grows with the cube of a matrix's size.
    pub fn is_cubic(&self) -> bool {
        let products = ["crossprod", "self_transpose", "quad_form", "quad_form_sym"];
        products.iter().any(|ending| self.name.ends_with(ending))
            || (decomposition::FUNCTIONS.iter()).any(|other| other.name == self.name)
    }

    /// The function's value, for arguments of the types that the checker gave them.
    pub fn call(&self, arguments: &[Value]) -> Result<Value> {
        let (apply, integer) = match self.kind {
            Kind::General(apply) => return apply(arguments),
            Kind::Elementwise(apply) => (apply, false),
            Kind::ElementwiseInt(apply) => (apply, true),
        };
        let columns: SmallVec<Expr, 3> = arguments.iter().map(Value::column).collect();
        let shape = arguments::common_shape(self.name, arguments)?;
        Value::new(
            if integer {
                Shape::new(Element::Int, &shape.sizes)
            } else {
                shape
            },
            apply(&columns),
        )
    }
}

const fn elementwise(name: &'static str, arity: usize, apply: fn(&[Expr]) -> Expr) -> Builtin {
    Builtin {
        name,
        typing: Typing::Broadcast(arity),
        kind: Kind::Elementwise(apply),
        rejects: Rejects::Never,
    }
}

const fn elementwise_int(
    name: &'static str,
    signatures: &'static [&'static str],
    apply: fn(&[Expr]) -> Expr,
) -> Builtin {
    Builtin {
        name,
        typing: Typing::Listed(signatures),
        kind: Kind::ElementwiseInt(apply),
        rejects: Rejects::Nan,
    }
}

const fn general(
    name: &'static str,
    signatures: &'static [&'static str],
    apply: fn(&[Value]) -> Result<Value>,
) -> Builtin {
    Builtin {
        name,
        typing: Typing::Listed(signatures),
        kind: Kind::General(apply),
        rejects: Rejects::Never,
    }
}

//! Stan's types, without sizes and with them.

use std::fmt;
use std::sync::Arc;

/// What an array holds, or the whole of a type that is no array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Int,
    Real,
    Vector,
    RowVector,
    Matrix,
    Tuple(Arc<[Type]>),
}

/// A type without sizes or constraints.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub base: Base,
    /// The number of array dimensions: 2 for `array[,] vector`.
    pub dimensions: usize,
}

impl Type {
    pub const INT: Type = Type::of(Base::Int);
    pub const REAL: Type = Type::of(Base::Real);
    pub const VECTOR: Type = Type::of(Base::Vector);
    pub const ROW_VECTOR: Type = Type::of(Base::RowVector);
    pub const MATRIX: Type = Type::of(Base::Matrix);

    /// The type that is no array.
    pub const fn of(base: Base) -> Type {
        Type {
            base,
            dimensions: 0,
        }
    }

    /// An array of this type with `dimensions` more dimensions.
    pub fn array(mut self, dimensions: usize) -> Type {
        self.dimensions += dimensions;
        self
    }

    /// Whether this is `int` or `real`.
    pub fn is_scalar(&self) -> bool {
        self.dimensions == 0 && matches!(self.base, Base::Int | Base::Real)
    }

    /// Whether an integer is anywhere inside.
    pub fn holds_ints(&self) -> bool {
        match &self.base {
            Base::Tuple(fields) => fields.iter().any(Type::holds_ints),
            base => *base == Base::Int,
        }
    }

    /// Whether a real is anywhere inside.
    pub fn holds_reals(&self) -> bool {
        match &self.base {
            Base::Tuple(fields) => fields.iter().any(Type::holds_reals),
            base => *base != Base::Int,
        }
    }

    /// The same type with reals in place of integers, outside tuples.
    pub fn promoted(&self) -> Type {
        match self.base {
            Base::Int => Type::REAL.array(self.dimensions),
            _ => self.clone(),
        }
    }

    /// How many promotions of `int` to `real` turn this type into `target`, if any number does.
    pub fn promotions_to(&self, target: &Type) -> Option<usize> {
        match (&self.base, &target.base) {
            _ if self.dimensions != target.dimensions => None,
            (Base::Int, Base::Real) => Some(1),
            (Base::Tuple(from), Base::Tuple(to)) if from.len() == to.len() => from
                .iter()
                .zip(to.iter())
                .map(|(from, to)| from.promotions_to(to))
                .sum(),
            (from, to) => (from == to).then_some(0),
        }
    }

    /// The narrowest type to which both promote.
    pub fn join(&self, other: &Type) -> Option<Type> {
        let base = match (&self.base, &other.base) {
            _ if self.dimensions != other.dimensions => return None,
            (Base::Int, Base::Real) | (Base::Real, Base::Int) => Base::Real,
            (Base::Tuple(left), Base::Tuple(right)) if left.len() == right.len() => Base::Tuple(
                left.iter()
                    .zip(right.iter())
                    .map(|(a, b)| a.join(b))
                    .collect::<Option<_>>()?,
            ),
            (left, right) => (left == right).then(|| left.clone())?,
        };
        Some(Type::of(base).array(self.dimensions))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.dimensions > 0 {
            write!(formatter, "array[{}] ", ",".repeat(self.dimensions - 1))?;
        }
        match &self.base {
            Base::Int => formatter.write_str("int"),
            Base::Real => formatter.write_str("real"),
            Base::Vector => formatter.write_str("vector"),
            Base::RowVector => formatter.write_str("row_vector"),
            Base::Matrix => formatter.write_str("matrix"),
            Base::Tuple(fields) => write!(formatter, "tuple({})", list(fields.iter())),
        }
    }
}

/// Items separated by commas.
pub fn list(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

/// The type in a declaration. `E` is the kind of expression: parsed or checked.
#[derive(Clone, Debug)]
pub struct SizedType<E> {
    /// The array's sizes, outermost first. Empty for a type that is no array.
    pub array_sizes: Vec<E>,
    pub element: Element<E>,
    pub constraint: Constraint<E>,
}

/// A [`Base`] with its sizes. Square types such as `cov_matrix[K]` have their size twice.
#[derive(Clone, Debug)]
pub enum Element<E> {
    Int,
    Real,
    Vector(E),
    RowVector(E),
    Matrix(E, E),
    Tuple(Vec<SizedType<E>>),
}

/// What a declaration demands of its values.
///
/// Once checked, each expression is a scalar, or has the type of the variable or of its array's element.
/// It holds integers for an `int` variable and reals otherwise.
#[derive(Clone, Debug)]
pub enum Constraint<E> {
    None,
    Bounds {
        lower: Option<E>,
        upper: Option<E>,
    },
    Affine {
        offset: Option<E>,
        multiplier: Option<E>,
    },
    Structure(Structure),
}

/// The constraints that tie a vector's or a matrix's entries together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Structure {
    Ordered,
    PositiveOrdered,
    Simplex,
    UnitVector,
    SumToZeroVector,
    SumToZeroMatrix,
    CholeskyFactorCorr,
    CholeskyFactorCov,
    CorrMatrix,
    CovMatrix,
    ColumnStochasticMatrix,
    RowStochasticMatrix,
}

impl<E> SizedType<E> {
    /// The type without its sizes and constraint.
    pub fn unsized_type(&self) -> Type {
        let base = match &self.element {
            Element::Int => Base::Int,
            Element::Real => Base::Real,
            Element::Vector(_) => Base::Vector,
            Element::RowVector(_) => Base::RowVector,
            Element::Matrix(..) => Base::Matrix,
            Element::Tuple(fields) => Base::Tuple(fields.iter().map(Self::unsized_type).collect()),
        };
        Type::of(base).array(self.array_sizes.len())
    }
}

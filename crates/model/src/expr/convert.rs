//! Numbers and collections as expressions.

use super::{Expr, Repr};

/// A primitive that can be an entry of an [`Expr`].
pub trait Number: Copy {
    /// The nearest `f64`.
    fn to_f64(self) -> f64;
}

macro_rules! number {
    ($($primitive:ty),*) => {$(
        impl Number for $primitive {
            #[inline]
            fn to_f64(self) -> f64 {
                self as f64
            }
        }
    )*};
}

number!(f64, f32, i64, i32, u64, u32, u8, usize);

impl Number for bool {
    #[inline]
    fn to_f64(self) -> f64 {
        f64::from(self)
    }
}

impl<T: Number> From<T> for Expr {
    #[inline]
    fn from(value: T) -> Self {
        Self(Repr::Scalar(value.to_f64()))
    }
}

impl From<&Expr> for Expr {
    #[inline]
    fn from(expr: &Expr) -> Self {
        expr.clone()
    }
}

impl<T: Number> FromIterator<T> for Expr {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self::constant(values.into_iter().map(T::to_f64).collect())
    }
}

impl<T: Number> From<Vec<T>> for Expr {
    fn from(values: Vec<T>) -> Self {
        values.into_iter().collect()
    }
}

impl<T: Number> From<&[T]> for Expr {
    fn from(values: &[T]) -> Self {
        values.iter().copied().collect()
    }
}

impl<T: Number> From<&Vec<T>> for Expr {
    fn from(values: &Vec<T>) -> Self {
        values.as_slice().into()
    }
}

impl<T: Number, const N: usize> From<[T; N]> for Expr {
    fn from(values: [T; N]) -> Self {
        values.into_iter().collect()
    }
}

impl<T: Number, const N: usize> From<&[T; N]> for Expr {
    fn from(values: &[T; N]) -> Self {
        values.as_slice().into()
    }
}

//! `+`, `-`, `*` and `/` on expressions.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::{Expr, Op};

macro_rules! operator {
    ($name:ident, $method:ident, $assign:ident, $assign_method:ident) => {
        impl<T: Into<Expr>> $name<T> for Expr {
            type Output = Expr;

            #[inline]
            fn $method(self, other: T) -> Expr {
                let other = other.into();
                match (self.value(), other.value()) {
                    (Some(left), Some(right)) => left.$method(right).into(),
                    _ => Expr::map(Op::$name, [self, other]),
                }
            }
        }

        impl<T: Into<Expr>> $name<T> for &Expr {
            type Output = Expr;

            #[inline]
            fn $method(self, other: T) -> Expr {
                self.clone().$method(other)
            }
        }

        impl $name<Expr> for f64 {
            type Output = Expr;

            #[inline]
            fn $method(self, other: Expr) -> Expr {
                Expr::from(self).$method(other)
            }
        }

        impl $name<&Expr> for f64 {
            type Output = Expr;

            #[inline]
            fn $method(self, other: &Expr) -> Expr {
                Expr::from(self).$method(other)
            }
        }

        impl<T: Into<Expr>> $assign<T> for Expr {
            #[inline]
            fn $assign_method(&mut self, other: T) {
                *self = std::mem::take(self).$method(other);
            }
        }
    };
}

operator!(Add, add, AddAssign, add_assign);
operator!(Sub, sub, SubAssign, sub_assign);
operator!(Mul, mul, MulAssign, mul_assign);
operator!(Div, div, DivAssign, div_assign);

impl Neg for Expr {
    type Output = Expr;

    fn neg(self) -> Expr {
        Expr::map(Op::Neg, [self])
    }
}

impl Neg for &Expr {
    type Output = Expr;

    fn neg(self) -> Expr {
        -self.clone()
    }
}

impl std::iter::Sum for Expr {
    fn sum<I: Iterator<Item = Expr>>(terms: I) -> Expr {
        terms.fold(Expr::default(), Add::add)
    }
}

//! Matrix products, each in the form that runs fastest for its shapes.

use std::ops::Mul;

use drawmill_math::dense::{self, Sizes, View};

use super::{Matrix, places, unless_constant};
use crate::expr::Kind;
use crate::{Expr, Operation, Scratch};

/// From this many rows, a few operations on whole columns beat a call to a dense kernel.
pub(super) const TALL: usize = 16;
/// The most entries of the small factor for which that holds.
pub(super) const SMALL: usize = 36;
/// The most vectors that a data matrix multiplies one at a time, fused with their uses.
const FEW_VECTORS: usize = 8;

impl Matrix {
    /// diag(`factors`) A.
    pub fn scale_rows(&self, factors: impl Into<Expr>) -> Self {
        self.map(|entries| entries * self.per_row(&factors.into()).entries)
    }

    /// A diag(`factors`).
    pub fn scale_columns(&self, factors: impl Into<Expr>) -> Self {
        self.map(|entries| entries * self.per_column(&factors.into()).entries)
    }

    /// Aᵀ A.
    pub fn crossprod(&self) -> Self {
        self.transpose_times(self)
    }

    /// A Aᵀ.
    pub fn tcrossprod(&self) -> Self {
        self.times_transpose(self)
    }

    /// Bᵀ A B, where B is `outer`.
    pub fn quadratic_form(&self, outer: impl Into<Self>) -> Self {
        let outer = outer.into();
        self.if_square("a quadratic form", |_| {
            outer.transpose_times(&(self * &outer))
        })
    }

    /// This matrix multiplied by itself `exponent` times.
    pub fn power(&self, exponent: u32) -> Self {
        self.if_square("a matrix power", |size| match exponent {
            0 => Self::identity(size),
            1 => self.clone(),
            _ if exponent % 2 == 1 => self * self.power(exponent - 1),
            _ => (self * self).power(exponent / 2),
        })
    }

    /// Aᵀ B.
    pub(crate) fn transpose_times(&self, other: &Self) -> Self {
        if self.rows != other.rows {
            return self.transpose().times(other);
        }
        let sizes = [self.columns, self.rows, other.columns];
        Product(sizes, [true, false]).of(&self.entries, &other.entries)
    }

    /// A Bᵀ.
    pub(crate) fn times_transpose(&self, other: &Self) -> Self {
        if self.columns != other.columns {
            return self.times(&other.transpose());
        }
        let sizes = [self.rows, self.columns, other.rows];
        Product(sizes, [false, true]).of(&self.entries, &other.entries)
    }

    /// Aᵢ Aᵢᵀ for each square matrix of `size` rows in `factors`, end to end.
    pub(crate) fn tcrossprod_each(factors: &Expr, size: usize) -> Expr {
        let product = Product([size; 3], [false, true]);
        Expr::apply(product, &[factors.clone(), factors.clone()], factors.len())
    }

    fn times(&self, other: &Self) -> Self {
        if self.columns != other.rows || self.error().or(other.error()).is_some() {
            return self.mismatch("multiply", other);
        }
        let (rows, depth, columns) = (self.rows, self.columns, other.columns);
        let (left, right) = (&self.entries, &other.entries);
        let symbolic = depth > 0 && !(left.is_constant() && right.is_constant());
        if symbolic && rows >= TALL && left.is_constant() && (1..=FEW_VECTORS).contains(&columns) {
            Self::from_columns(
                (0..columns).map(|column| other.column(column).premultiply(left, rows)),
            )
        } else if symbolic && rows >= TALL && rows > depth && (1..=SMALL).contains(&right.len()) {
            self.combine_columns(other)
        } else if symbolic && columns >= TALL && rows > 1 && left.len() <= SMALL {
            other
                .transpose()
                .combine_columns(&self.transpose())
                .transpose()
        } else {
            Product([rows, depth, columns], [false; 2]).of(left, right)
        }
    }

    /// A B as weighted sums of the columns of A, leaving out the weights that are known to be zero.
    fn combine_columns(&self, weights: &Self) -> Self {
        let sources: Vec<Expr> = (0..self.columns)
            .map(|column| self.column(column))
            .collect();
        Self::from_columns((0..weights.columns).map(|column| {
            let terms = sources
                .iter()
                .enumerate()
                .map(|(inner, source)| (source, weights.at(inner, column)));
            let terms = terms.filter(|(_, weight)| weight.value() != Some(0.0));
            terms
                .map(|(source, weight)| source * weight)
                .sum::<Expr>()
                .broadcast(self.rows)
        }))
    }
}

const PRODUCT: &str = "matrix product";

/// The sizes of `expr`, if it is the product of its two arguments as they are stored.
pub(crate) fn product_sizes(expr: &Expr) -> Option<Sizes> {
    let Kind::Operation(operation) = expr.kind()? else {
        return None;
    };
    let [rows, depth, columns, transposed] = operation.key()?;
    (operation.name() == PRODUCT && transposed == 0 && expr.len() == rows * columns).then_some(
        Sizes {
            rows,
            depth,
            columns,
        },
    )
}

/// The entries of a product of these rows, depth and columns, each as a sum of scalars. Either
/// factor may be stored as its transpose.
pub(crate) fn unrolled_product(
    [rows, depth, columns]: [usize; 3],
    transposed: [bool; 2],
    [left, right]: [&Expr; 2],
) -> Expr {
    let entry = |(row, column): (usize, usize)| {
        let term = |inner: usize| {
            let of_left = if transposed[0] {
                inner + row * depth
            } else {
                row + inner * rows
            };
            let of_right = if transposed[1] {
                column + inner * columns
            } else {
                inner + column * depth
            };
            left.at(of_left) * right.at(of_right)
        };
        (0..depth).map(term).sum()
    };
    Expr::concat(places(rows, columns).map(entry))
}

/// The products of as many pairs of matrices as its inputs hold. It has their rows, depth and columns,
/// and whether each factor is stored as its transpose.
#[derive(Clone, Copy)]
struct Product([usize; 3], [bool; 2]);

impl Product {
    /// The product of one pair.
    fn of(self, left: &Expr, right: &Expr) -> Matrix {
        let Self([rows, depth, columns], transposed) = self;
        let by_vector = |matrix: &Expr, flipped: bool, vector: &Expr, len: usize| match flipped {
            true => vector.premultiply_transposed(matrix, len),
            false => vector.premultiply(matrix, len),
        };
        Matrix::build(rows, columns, || match (rows, depth, columns) {
            (1, _, 1) => left.dot(right),
            (_, 0, _) => (left.sum() + right.sum()).broadcast(rows * columns),
            (_, _, 1) if left.is_constant() => by_vector(left, transposed[0], right, rows),
            (1, _, _) if right.is_constant() => by_vector(right, !transposed[1], left, columns),
            _ => Expr::apply(self, &[left.clone(), right.clone()], rows * columns),
        })
    }
}

impl Operation for Product {
    fn keeps_nan(&self) -> bool {
        true
    }

    fn name(&self) -> &str {
        PRODUCT
    }

    fn key(&self) -> Option<[usize; 4]> {
        let Self([rows, depth, columns], [left, right]) = *self;
        Some([
            rows,
            depth,
            columns,
            2 * usize::from(left) + usize::from(right),
        ])
    }

    fn unrolled(&self, inputs: &[Expr]) -> Option<Expr> {
        let Self(sizes @ [rows, depth, _], transposed) = *self;
        let is_one_pair = inputs[0].len() == rows * depth;
        is_one_pair.then(|| unrolled_product(sizes, transposed, [&inputs[0], &inputs[1]]))
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        _: &mut Scratch,
    ) -> Result<(), &'static str> {
        let Self([rows, depth, columns], transposed) = *self;
        let sizes = Sizes {
            rows,
            depth,
            columns,
        };
        for (pair, result) in output.chunks_exact_mut(rows * columns).enumerate() {
            let factor = |side: usize, rows: usize, columns: usize| {
                let entries = &inputs[side][pair * rows * columns..][..rows * columns];
                match transposed[side] {
                    true => View::new(entries, columns).transposed(),
                    false => View::new(entries, rows),
                }
            };
            dense::multiply(
                sizes,
                factor(0, rows, depth),
                factor(1, depth, columns),
                result,
            );
        }
        Ok(())
    }

    /// With G the adjoint of A B, that of A is G Bᵀ and that of B is Aᵀ G.
    fn pull_back(&self, inputs: &[Expr], _: &Expr, adjoint: &Expr) -> Vec<Expr> {
        let Self([rows, depth, columns], [left_flipped, right_flipped]) = *self;
        let (left, right) = (&inputs[0], &inputs[1]);
        let slope = |input: &Expr, (product, factors): (Self, [&Expr; 2])| {
            unless_constant(input, || {
                Expr::apply(product, &factors.map(Expr::clone), input.len()).into()
            })
        };
        let of_left = match left_flipped {
            false => (
                Self([rows, columns, depth], [false, !right_flipped]),
                [adjoint, right],
            ),
            true => (
                Self([depth, columns, rows], [right_flipped, true]),
                [right, adjoint],
            ),
        };
        let of_right = match right_flipped {
            false => (
                Self([depth, rows, columns], [!left_flipped, false]),
                [left, adjoint],
            ),
            true => (
                Self([columns, rows, depth], [true, left_flipped]),
                [adjoint, left],
            ),
        };
        vec![slope(left, of_left), slope(right, of_right)]
    }
}

macro_rules! products {
    ($($left:ty),*) => {$(
        impl Mul<&Matrix> for $left {
            type Output = Matrix;

            fn mul(self, other: &Matrix) -> Matrix {
                self.times(other)
            }
        }

        impl Mul<Matrix> for $left {
            type Output = Matrix;

            fn mul(self, other: Matrix) -> Matrix {
                self.times(&other)
            }
        }

        /// The product of a matrix and a vector. To multiply each entry, use [`Matrix::map`].
        impl Mul<&Expr> for $left {
            type Output = Expr;

            fn mul(self, vector: &Expr) -> Expr {
                self.times(&vector.into()).entries
            }
        }

        impl Mul<Expr> for $left {
            type Output = Expr;

            fn mul(self, vector: Expr) -> Expr {
                self.times(&vector.into()).entries
            }
        }

        impl Mul<$left> for f64 {
            type Output = Matrix;

            fn mul(self, matrix: $left) -> Matrix {
                matrix.map(|entries| self * entries)
            }
        }
    )*};
}

products!(Matrix, &Matrix);

//! The sizes of a value, and the order in which its entries are stored.

use std::fmt;

use drawmill_model::Layout;
use smallvec::SmallVec;

use crate::error::{Error, ErrorKind, Result};

/// The most entries that one value may have. They take 2 GiB.
pub const MAX_ENTRIES: usize = (1 << 28) / crate::LIMIT_DIVISOR;

/// One number for each dimension.
pub type Sizes = SmallVec<usize, 4>;

/// What an array holds, or the whole of a value that is no array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Int,
    Real,
    Vector,
    RowVector,
    Matrix,
}

impl Element {
    /// How many dimensions it has of its own.
    pub fn rank(self) -> usize {
        match self {
            Self::Int | Self::Real => 0,
            Self::Vector | Self::RowVector => 1,
            Self::Matrix => 2,
        }
    }
}

/// A type with its sizes.
///
/// An array's elements are stored one after another, the last index fastest, and each matrix column by column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    pub element: Element,
    /// The array's sizes, outermost first, and then the element's.
    pub sizes: Sizes,
}

pub(super) static INT: Shape = Shape::scalar(Element::Int);
pub(super) static REAL: Shape = Shape::scalar(Element::Real);

impl Shape {
    const fn scalar(element: Element) -> Self {
        Self {
            element,
            sizes: Sizes::new(),
        }
    }

    /// `sizes` lists the array's sizes and then the element's.
    pub fn new(element: Element, sizes: &[usize]) -> Self {
        debug_assert!(sizes.len() >= element.rank());
        Self {
            element,
            sizes: Sizes::from(sizes),
        }
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.sizes
            .iter()
            .fold(1, |len, &size| len.saturating_mul(size))
    }

    /// The number of entries, or if there are none then of the empty parts, which take time to visit all the same.
    pub fn extent(&self) -> usize {
        let leading = self.sizes.iter().take_while(|&&size| size > 0);
        leading.fold(1, |len, &size| len.saturating_mul(size))
    }

    /// The number of entries, if it is within [`MAX_ENTRIES`]. Ask before allocating for sizes that a user chose.
    pub fn checked_len(&self) -> Result<usize> {
        match self.extent() {
            ..=MAX_ENTRIES => Ok(self.len()),
            _ => {
                let message =
                    format!("`{self}` is past the limit of {MAX_ENTRIES} entries in one value");
                Err(Error::new(ErrorKind::Limit, message).help("check the sizes"))
            }
        }
    }

    /// Whether this is `int` or `real`.
    pub fn is_scalar(&self) -> bool {
        self.sizes.is_empty()
    }

    /// The number of array dimensions.
    pub fn array_rank(&self) -> usize {
        self.sizes.len() - self.element.rank()
    }

    /// The sizes of the array dimensions.
    pub fn array_sizes(&self) -> &[usize] {
        &self.sizes[..self.array_rank()]
    }

    /// The length of the vector, or the rows and columns of the matrix.
    pub fn element_sizes(&self) -> &[usize] {
        &self.sizes[self.array_rank()..]
    }

    /// The rows and columns of an element, with a vector as one column and a row vector as one row.
    pub fn rows_and_columns(&self) -> (usize, usize) {
        match (self.element, self.element_sizes()) {
            (Element::RowVector, &[columns]) => (1, columns),
            (_, &[rows]) => (rows, 1),
            (_, &[rows, columns]) => (rows, columns),
            _ => (1, 1),
        }
    }

    /// An array of `size` values of this shape.
    pub fn array(&self, size: usize) -> Self {
        let mut array = self.clone();
        array.sizes.insert(0, size);
        array
    }

    /// The same sizes with reals in place of integers.
    pub fn promoted(&self) -> Self {
        match self.element {
            Element::Int => Self::new(Element::Real, &self.sizes),
            _ => self.clone(),
        }
    }

    /// The layout of a variable of this shape.
    pub fn layout(&self, name: &str) -> Layout {
        Layout::new(name, self.array_sizes(), self.element_sizes())
    }

    /// How far apart in storage the neighbours along each dimension are.
    pub fn strides(&self) -> Sizes {
        let mut strides = self.sizes.clone();
        let (rank, mut stride) = (self.array_rank(), 1usize);
        for dimension in (rank..self.sizes.len()).chain((0..rank).rev()) {
            strides[dimension] = stride;
            stride = stride.saturating_mul(self.sizes[dimension]);
        }
        strides
    }
}

/// As in a declaration: `array[2] vector[3]`.
impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.array_rank() > 0 {
            write!(formatter, "array{:?} ", self.array_sizes())?;
        }
        match self.element {
            Element::Int => formatter.write_str("int"),
            Element::Real => formatter.write_str("real"),
            Element::Vector => write!(formatter, "vector{:?}", self.element_sizes()),
            Element::RowVector => write!(formatter, "row_vector{:?}", self.element_sizes()),
            Element::Matrix => write!(formatter, "matrix{:?}", self.element_sizes()),
        }
    }
}

//! The values that a running program holds.

mod shape;
mod storage;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use drawmill_model::{Expr, ExprError};

pub use shape::{Element, Shape, Sizes};
pub use storage::{Storage, interleave};

use crate::error::{Error, ErrorKind, Result};

/// Up to this many entries, separate scalars cost less than the nodes that would join and part them.
pub const FEW_ENTRIES: usize = 64;

/// A value of any Stan type. A clone shares the original.
///
/// Reals are [`Expr`]s, so they may be known or depend on parameters. The entries of an integer array are held as
/// reals too, which is exact.
#[derive(Clone, Debug)]
pub enum Value {
    Int(i32),
    /// A column of length one. An integer that depends on parameters, such as `theta > 0`, is held here too.
    Real(Expr),
    /// An array, a vector or a matrix.
    Container(Arc<Container>),
    /// A tuple. An array of tuples is held as a tuple of arrays.
    Tuple(Arc<[Value]>),
}

/// The entries of an array, a vector or a matrix.
#[derive(Clone, Debug)]
pub struct Container {
    shape: Shape,
    storage: Storage,
    /// The entries as one column, kept until the next write.
    column: OnceLock<Expr>,
}

impl Value {
    /// The value of `shape` whose entries are `column`, or all equal to its only entry.
    ///
    /// Fails if the column holds an error or the shape is past the limit.
    pub fn new(shape: Shape, column: Expr) -> Result<Self> {
        let (column, len) = (valid(column)?, shape.checked_len()?);
        if column.len() != len && column.len() != 1 {
            return Err(ExprError::Lengths {
                left: len,
                right: column.len(),
            }
            .into());
        }
        Ok(Self::stored(shape, Storage::filled(column, len)))
    }

    /// The value of `shape` from one scalar for each entry.
    pub fn from_entries(shape: Shape, entries: Vec<Expr>) -> Result<Self> {
        debug_assert_eq!(shape.len(), entries.len());
        match entries.iter().find_map(Expr::error) {
            Some(error) => Err(error.clone().into()),
            None => Ok(Self::stored(shape, Storage::from_entries(entries))),
        }
    }

    fn stored(shape: Shape, storage: Storage) -> Self {
        match shape.is_scalar() {
            true => Self::scalar(shape.element, storage.at(0)),
            false => Self::Container(Arc::new(Container {
                shape,
                storage,
                column: OnceLock::new(),
            })),
        }
    }

    /// An `int` if `element` says so, and else a `real`.
    #[inline]
    pub fn scalar(element: Element, entry: Expr) -> Self {
        match (element, entry.value()) {
            (Element::Int, Some(number)) => Self::Int(number as i32),
            _ => Self::Real(entry),
        }
    }

    /// A `real`, unless the expression holds an error.
    #[inline]
    pub fn real(entry: impl Into<Expr>) -> Result<Self> {
        valid(entry.into()).map(Self::Real)
    }

    /// A `vector`.
    pub fn vector(column: Expr) -> Result<Self> {
        Self::new(Shape::new(Element::Vector, &[column.len()]), column)
    }

    /// A `row_vector`.
    pub fn row_vector(column: Expr) -> Result<Self> {
        Self::new(Shape::new(Element::RowVector, &[column.len()]), column)
    }

    /// A `matrix`, from its entries column by column.
    pub fn matrix(rows: usize, columns: usize, entries: Expr) -> Result<Self> {
        Self::new(Shape::new(Element::Matrix, &[rows, columns]), entries)
    }

    /// An `array[] real`.
    pub fn real_array(column: Expr) -> Result<Self> {
        Self::new(Shape::new(Element::Real, &[column.len()]), column)
    }

    /// An `array[] int`, from whole numbers.
    pub fn int_array(column: Expr) -> Result<Self> {
        Self::new(Shape::new(Element::Int, &[column.len()]), column)
    }

    /// The type and sizes. For a tuple they are its first field's, which start with the sizes of an array of tuples.
    #[inline]
    pub fn shape(&self) -> &Shape {
        match self {
            Self::Int(_) => &shape::INT,
            Self::Real(_) => &shape::REAL,
            Self::Container(container) => &container.shape,
            Self::Tuple(fields) => fields[0].shape(),
        }
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.shape().len()
    }

    /// The same, with those of all fields of a tuple.
    pub fn total_len(&self) -> usize {
        match self {
            Self::Tuple(fields) => fields.iter().map(Self::total_len).sum(),
            leaf => leaf.len(),
        }
    }

    /// All entries in storage order. To read a few, [`at`](Self::at), [`slice`](Self::slice) and
    /// [`pick`](Self::pick) are cheaper: their cost does not depend on the rest.
    #[inline]
    pub fn column(&self) -> Expr {
        match self {
            Self::Int(number) => (*number).into(),
            Self::Real(entry) => entry.clone(),
            Self::Container(container) => match &container.storage {
                Storage::Column(column) => column.clone(),
                storage => container.column.get_or_init(|| storage.column()).clone(),
            },
            Self::Tuple(fields) => Expr::concat(fields.iter().map(Self::column)),
        }
    }

    /// The entry at `place` in storage, which is in range.
    #[inline]
    pub fn at(&self, place: usize) -> Expr {
        match self {
            Self::Container(container) => container.storage.at(place),
            _ => self.column().at(place),
        }
    }

    /// The entries in a `range` of storage.
    pub fn slice(&self, range: Range<usize>) -> Expr {
        match self {
            Self::Container(container) => container.storage.slice(range),
            _ => self.column().slice(range),
        }
    }

    /// The entries at `places` in storage, which are in range.
    pub fn pick(&self, places: &[usize]) -> Expr {
        match self {
            Self::Container(container) => container.storage.pick(places),
            _ => self.column().gather(places),
        }
    }

    /// The number that an `int` holds. Pass a failure on with `?`: the statement then runs at each evaluation.
    #[inline]
    pub fn int(&self) -> Result<i32> {
        match self {
            Self::Int(number) => Ok(*number),
            _ => self
                .column()
                .value()
                .map(|number| number as i32)
                .ok_or_else(Error::not_known),
        }
    }

    /// The numbers that an integer array holds. It fails as [`int`](Self::int) does.
    pub fn ints(&self) -> Result<Vec<i32>> {
        let column = self.column();
        let numbers = column.values().ok_or_else(Error::not_known)?;
        Ok(numbers.iter().map(|&number| number as i32).collect())
    }

    /// Whether it is plain at a glance that no entry depends on parameters.
    #[inline]
    pub fn is_known(&self) -> bool {
        match self {
            Self::Int(_) => true,
            Self::Real(entry) => entry.is_constant(),
            Self::Container(container) => match &container.storage {
                Storage::Repeated(entries, _) | Storage::Column(entries) => entries.is_constant(),
                Storage::Numbers(_) => true,
                Storage::Patches(_) => false,
            },
            Self::Tuple(fields) => fields.iter().all(Self::is_known),
        }
    }

    /// Whether this is a few scalars that were computed one by one, and are best copied so.
    pub fn is_patched(&self) -> bool {
        matches!(self, Self::Container(container) if matches!(container.storage, Storage::Patches(_)))
            && self.len() <= FEW_ENTRIES
    }

    /// The same tuple, or else the one value, with `replace` applied to each field that is no tuple.
    pub fn map_leaves(&self, replace: &mut impl FnMut(&Self) -> Result<Self>) -> Result<Self> {
        match self {
            Self::Tuple(fields) => fields
                .iter()
                .map(|field| field.map_leaves(replace))
                .collect::<Result<_>>()
                .map(Self::Tuple),
            leaf => replace(leaf),
        }
    }

    /// Visits those fields in order.
    pub fn try_for_each_leaf(&self, visit: &mut impl FnMut(&Self) -> Result<()>) -> Result<()> {
        match self {
            Self::Tuple(fields) => fields
                .iter()
                .try_for_each(|field| field.try_for_each_leaf(visit)),
            leaf => visit(leaf),
        }
    }

    /// Those fields in order.
    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Tuple(fields) => fields.iter().flat_map(Self::leaves).collect(),
            leaf => vec![leaf],
        }
    }

    /// The entries, to be written. They are copied first if another value shares them.
    #[inline]
    pub fn storage_mut(&mut self) -> Option<&mut Storage> {
        let Self::Container(container) = self else {
            return None;
        };
        let container = Arc::make_mut(container);
        container.column.take();
        Some(&mut container.storage)
    }
}

/// The expression, unless it holds an error.
#[inline]
pub fn valid(expr: Expr) -> Result<Expr> {
    match expr.error() {
        Some(error) => Err(error.clone().into()),
        None => Ok(expr),
    }
}

const NOT_KNOWN: &str = "this must not depend on parameters";

impl Error {
    /// A number is needed now, but depends on parameters.
    pub(crate) fn not_known() -> Self {
        Self::new(ErrorKind::Unsupported, NOT_KNOWN)
    }

    pub(crate) fn is_not_known(&self) -> bool {
        self.message() == NOT_KNOWN
    }
}

impl From<ExprError> for Error {
    fn from(error: ExprError) -> Self {
        let kind = match error {
            ExprError::Lengths { .. } | ExprError::Index { .. } => ErrorKind::Size,
            ExprError::TooLong { .. } => ErrorKind::Limit,
            _ => ErrorKind::Domain,
        };
        Self::new(kind, error.to_string())
    }
}

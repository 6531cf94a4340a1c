//! A value in every lane at once.

use drawmill_model::Expr;

use crate::error::{Error, ErrorKind, Result};
use crate::value::{Element, Shape, Storage, Value, valid};

/// The value of an expression or a variable in each lane.
#[derive(Clone, Debug)]
pub enum Item {
    /// The same in all of them. Outside lanes every item is uniform.
    Uniform(Value),
    Varying(Box<Varying>),
}

/// A value of one shape in every lane. It is never a tuple.
#[derive(Clone, Debug)]
pub struct Varying {
    pub shape: Shape,
    /// For each entry of the shape, its value in each lane.
    pub entries: Vec<Storage>,
}

impl Item {
    /// A scalar from a column with one entry for each lane, or one for all.
    #[inline]
    pub fn scalar(element: Element, column: Expr) -> Result<Self> {
        match column.len() {
            1 => Ok(Self::Uniform(Value::scalar(element, valid(column)?))),
            _ => Self::from_columns(Shape::new(element, &[]), vec![column]),
        }
    }

    /// A value of `shape` from one such column for each entry.
    pub fn from_columns(shape: Shape, columns: Vec<Expr>) -> Result<Self> {
        let Some(lanes) = columns.iter().map(Expr::len).find(|&len| len > 1) else {
            return Value::from_entries(shape, columns).map(Self::Uniform);
        };
        let entries = columns
            .into_iter()
            .map(|column| Ok(Storage::filled(valid(column)?, lanes)));
        Ok(Self::Varying(Box::new(Varying {
            shape,
            entries: entries.collect::<Result<_>>()?,
        })))
    }

    #[inline]
    pub fn shape(&self) -> &Shape {
        match self {
            Self::Uniform(value) => value.shape(),
            Self::Varying(varying) => &varying.shape,
        }
    }

    pub fn len(&self) -> usize {
        self.shape().len()
    }

    /// The entry at `place` in each lane, or once for all. A scalar stands for every entry.
    #[inline]
    pub fn entry(&self, place: usize) -> Expr {
        let place = if self.shape().is_scalar() { 0 } else { place };
        match self {
            Self::Uniform(value) => value.at(place),
            Self::Varying(varying) => in_lanes(&varying.entries[place], None),
        }
    }

    pub fn entries(&self) -> impl DoubleEndedIterator<Item = Expr> + ExactSizeIterator {
        (0..self.len()).map(|place| self.entry(place))
    }

    #[inline]
    pub fn as_uniform(&self) -> Option<&Value> {
        match self {
            Self::Uniform(value) => Some(value),
            Self::Varying(_) => None,
        }
    }

    /// The value, for a use that has no form in lanes.
    #[inline]
    pub fn into_uniform(self) -> Result<Value> {
        match self {
            Self::Uniform(value) => Ok(value),
            Self::Varying(_) => Err(no_lane_form()),
        }
    }

    pub fn is_tuple(&self) -> bool {
        matches!(self, Self::Uniform(Value::Tuple(_)))
    }

    /// The number that an `int` holds, which must be the same in all lanes.
    #[inline]
    pub fn int(&self) -> Result<i32> {
        match self {
            Self::Uniform(value) => value.int(),
            Self::Varying(_) => common(known(&self.entry(0))?)
                .map(|number| number as i32)
                .ok_or_else(no_lane_form),
        }
    }

    /// The item as the lanes with these numbers see it, or as all of them do.
    pub fn in_lanes(&self, lanes: Option<&[usize]>) -> Result<Self> {
        match self {
            Self::Uniform(_) => Ok(self.clone()),
            Self::Varying(varying) => {
                let columns = varying.entries.iter().map(|entry| in_lanes(entry, lanes));
                Self::from_columns(varying.shape.clone(), columns.collect())
            }
        }
    }

    /// The value in one lane.
    pub fn lane(&self, lane: usize) -> Result<Value> {
        match self {
            Self::Uniform(value) => Ok(value.clone()),
            Self::Varying(varying) => {
                let entries = varying.entries.iter().map(|entry| entry.at(lane));
                Value::from_entries(varying.shape.clone(), entries.collect())
            }
        }
    }
}

/// What `entry` holds in the lanes with these numbers, or in all. A value that they share is given once.
pub fn in_lanes(entry: &Storage, lanes: Option<&[usize]>) -> Expr {
    match (entry, lanes) {
        (Storage::Repeated(value, _), _) => value.clone(),
        (_, Some(lanes)) => entry.pick(lanes),
        (_, None) => entry.column(),
    }
}

/// The same of a column with one entry for each lane, or one for all.
pub fn narrowed(column: &Expr, lanes: Option<&[usize]>) -> Expr {
    match lanes {
        Some(lanes) if column.len() > 1 => column.gather(lanes),
        _ => column.clone(),
    }
}

/// The numbers in a column that must not depend on parameters.
pub fn known(column: &Expr) -> Result<&[f64]> {
    column.values().ok_or_else(Error::not_known)
}

/// The one number that all of `numbers` equal, if there is one.
pub fn common(numbers: &[f64]) -> Option<f64> {
    let (&first, rest) = numbers.split_first()?;
    rest.iter().all(|&number| number == first).then_some(first)
}

/// The failure that makes the enclosing loop run one iteration at a time. No user sees it.
pub fn no_lane_form() -> Error {
    Error::new(
        ErrorKind::Unsupported,
        "this cannot run for all iterations at once",
    )
}

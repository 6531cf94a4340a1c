//! From indices to places in storage.

use std::ops::Range;

use drawmill_model::Expr;
use smallvec::SmallVec;

use super::Evaluator;
use super::item::{Item, common, known, no_lane_form};
use crate::check::tree::{Expression, Index};
use crate::error::{Error, ErrorKind, Result};
use crate::source::Span;
use crate::value::{Element, Shape, Sizes, Value};

/// An index with its value, counted from 1.
pub struct Subscript {
    pub kind: SubscriptKind,
    pub span: Span,
}

pub enum SubscriptKind {
    /// A column with one index for each lane, or one for all.
    Single(Expr),
    Multiple(Expr),
    /// Columns as for a single index.
    Range(Option<Expr>, Option<Expr>),
}

pub type Subscripts = SmallVec<Subscript, 3>;

/// The entries of a container that some indices name.
pub struct Selection {
    /// The shape of the part.
    pub shape: Shape,
    /// For each of the part's entries, its place in the container.
    pub places: Places,
    /// What to add to the places in each lane, if that varies.
    pub shifts: Option<Vec<usize>>,
}

pub enum Places {
    Run(Range<usize>),
    List(Vec<usize>),
}

impl Places {
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        let (run, list) = match self {
            Self::Run(run) => (run.clone(), &[][..]),
            Self::List(list) => (0..0, &list[..]),
        };
        run.chain(list.iter().copied())
    }

    pub fn of(&self, value: &Value) -> Expr {
        match self {
            Self::Run(run) => value.slice(run.clone()),
            Self::List(list) => value.pick(list),
        }
    }

    /// These places repeated at each of the `positions` of a dimension whose neighbours are `stride` apart.
    fn repeated(self, positions: &Self, stride: usize) -> Self {
        match (&self, positions) {
            (Self::Run(run), Self::Run(along)) if run.len() == stride || along.len() == 1 => {
                let start = run.start + along.start * stride;
                Self::Run(start..start + run.len() * along.len())
            }
            _ => {
                let copy =
                    |position: usize| self.iter().map(move |place| place + position * stride);
                Self::List(positions.iter().flat_map(copy).collect())
            }
        }
    }
}

/// What one subscript takes from its dimension, counted from 0.
struct Axis {
    positions: Places,
    /// The size of the part in this dimension, unless the dimension is dropped.
    size: Option<usize>,
    /// Where the positions start in each lane, if that varies.
    starts: Option<Vec<usize>>,
}

impl Selection {
    pub fn all(shape: &Shape) -> Self {
        Self {
            shape: shape.clone(),
            places: Places::Run(0..shape.len()),
            shifts: None,
        }
    }

    /// The one entry at `place`.
    pub fn entry(place: usize) -> Self {
        Self {
            shape: Shape::new(Element::Real, &[]),
            places: Places::Run(place..place + 1),
            shifts: None,
        }
    }

    pub fn new(whole: &Shape, subscripts: &[Subscript]) -> Result<Self> {
        let axis = |(dimension, &size): (usize, &usize)| match subscripts.get(dimension) {
            Some(subscript) => subscript
                .axis(size)
                .map_err(|error| error.at(subscript.span)),
            None => Ok(Axis {
                positions: Places::Run(0..size),
                size: Some(size),
                starts: None,
            }),
        };
        let axes: SmallVec<Axis, 3> = whole
            .sizes
            .iter()
            .enumerate()
            .map(axis)
            .collect::<Result<_>>()?;
        let (rank, strides) = (whole.array_rank(), whole.strides());
        let element = match (whole.element, &axes[rank..]) {
            (Element::Vector | Element::RowVector, [Axis { size: None, .. }]) => Element::Real,
            (_, [Axis { size: None, .. }, Axis { size: None, .. }]) => Element::Real,
            (_, [Axis { size: None, .. }, _]) => Element::RowVector,
            (_, [_, Axis { size: None, .. }]) => Element::Vector,
            (element, _) => element,
        };
        let shape = Shape {
            element,
            sizes: axes.iter().filter_map(|axis| axis.size).collect::<Sizes>(),
        };
        let mut selection = Self {
            places: Places::Run(0..shape.checked_len()?.min(1)),
            shape,
            shifts: None,
        };
        if selection.shape.len() == 0 {
            return Ok(selection);
        }
        for dimension in (rank..axes.len()).chain((0..rank).rev()) {
            let (axis, stride) = (&axes[dimension], strides[dimension]);
            selection.places = selection.places.repeated(&axis.positions, stride);
            if let Some(starts) = &axis.starts {
                let shifts = selection
                    .shifts
                    .get_or_insert_with(|| vec![0; starts.len()]);
                shifts
                    .iter_mut()
                    .zip(starts)
                    .for_each(|(shift, start)| *shift += start * stride);
            }
        }
        Ok(selection)
    }

    /// Where the entry whose place is `place` lies in each of `lanes` lanes.
    pub fn in_each_lane(&self, place: usize, lanes: usize) -> Vec<usize> {
        match &self.shifts {
            Some(shifts) => shifts.iter().map(|shift| place + shift).collect(),
            None => vec![place; lanes],
        }
    }
}

impl Subscript {
    fn axis(&self, size: usize) -> Result<Axis> {
        match &self.kind {
            SubscriptKind::Single(index) => Ok(Axis {
                size: None,
                ..window(known(index)?, 1, size)?
            }),
            SubscriptKind::Multiple(indices) => {
                let positions = known(indices)?
                    .iter()
                    .map(|&index| position(index as i64, size));
                let positions = Places::List(positions.collect::<Result<_>>()?);
                Ok(Axis {
                    positions,
                    size: Some(indices.len()),
                    starts: None,
                })
            }
            SubscriptKind::Range(lower, upper) => {
                let lower = lower.clone().unwrap_or(1.0.into());
                let lengths = (upper.clone().unwrap_or(size.into()) - &lower + 1.0).max(0.0);
                let length = common(known(&lengths)?).ok_or_else(no_lane_form)?;
                window(known(&lower)?, length as usize, size)
            }
        }
    }
}

/// The `length` positions from each of `firsts`.
fn window(firsts: &[f64], length: usize, size: usize) -> Result<Axis> {
    let start = |first: f64| {
        let start = position(first as i64, size)?;
        position((start + length) as i64, size).map(|_| start)
    };
    let (offset, starts) = match common(firsts) {
        _ if length == 0 => (0, None),
        Some(first) => (start(first)?, None),
        None => (
            0,
            Some(
                firsts
                    .iter()
                    .map(|&first| start(first))
                    .collect::<Result<_>>()?,
            ),
        ),
    };
    Ok(Axis {
        positions: Places::Run(offset..offset + length),
        size: Some(length),
        starts,
    })
}

/// A Stan index, counted from 0.
#[inline]
pub fn position(index: i64, size: usize) -> Result<usize> {
    match usize::try_from(index - 1) {
        Ok(position) if position < size => Ok(position),
        _ => Err(out_of_range(index, size)),
    }
}

#[cold]
fn out_of_range(index: i64, size: usize) -> Error {
    let help = match index {
        _ if index == i64::from(i32::MIN) => "this integer was never assigned".into(),
        _ if size == 0 => "the dimension is empty; check the declared sizes".into(),
        0 => format!("Stan counts from 1, so indices here run from 1 to {size}"),
        _ => format!("indices here run from 1 to {size}"),
    };
    Error::new(
        ErrorKind::Size,
        format!("index {index} is out of range for a size of {size}"),
    )
    .help(help)
}

/// The place of the one entry that `subscripts` name, if they are all single, known and in range.
#[inline]
pub fn single_place(shape: &Shape, subscripts: &[Subscript]) -> Option<usize> {
    if subscripts.len() != shape.sizes.len() {
        return None;
    }
    let mut positions = Sizes::new();
    for (subscript, &size) in subscripts.iter().zip(&shape.sizes) {
        let SubscriptKind::Single(index) = &subscript.kind else {
            return None;
        };
        positions.push(
            (index.value()? as usize)
                .checked_sub(1)
                .filter(|&position| position < size)?,
        );
    }
    Some(place_of(shape, &positions))
}

/// The place of the entry with one of `positions` in each dimension.
#[inline]
pub fn place_of(shape: &Shape, positions: &[usize]) -> usize {
    let last_fastest = |positions: &[usize]| {
        positions
            .iter()
            .zip(&shape.sizes)
            .fold(0, |place, (position, size)| place * size + position)
    };
    match (shape.element, positions, &shape.sizes[..]) {
        (Element::Matrix, [array @ .., row, column], [.., rows, columns]) => {
            (last_fastest(array) * columns + column) * rows + row
        }
        _ => last_fastest(positions),
    }
}

impl<'p> Evaluator<'p> {
    pub(super) fn subscripts(&mut self, indices: &'p [Index]) -> Result<Subscripts> {
        let mut subscripts = Subscripts::new();
        for index in indices {
            let kind = match index {
                Index::Single(index) => SubscriptKind::Single(self.column(index)?),
                Index::Multiple(list) => {
                    SubscriptKind::Multiple(self.evaluate(list)?.into_uniform()?.column())
                }
                Index::Range(lower, upper) => {
                    SubscriptKind::Range(self.optional(lower)?, self.optional(upper)?)
                }
            };
            if let SubscriptKind::Range(lower, Some(upper)) = &kind
                && self.in_lanes()
            {
                self.require_common(&(upper + 1.0 - lower.clone().unwrap_or(1.0.into())).max(0.0))?;
            }
            let span = index
                .expressions()
                .map(|index| index.span)
                .reduce(Span::to)
                .unwrap_or_default();
            subscripts.push(Subscript { kind, span });
        }
        Ok(subscripts)
    }

    /// The value of a scalar in each lane, or once for all.
    #[inline]
    pub(super) fn column(&mut self, scalar: &'p Expression) -> Result<Expr> {
        if self.is_numeric() {
            return self.number(scalar).map(Expr::from);
        }
        Ok(match self.evaluate(scalar)? {
            Item::Uniform(Value::Int(number)) => number.into(),
            Item::Uniform(Value::Real(entry)) => entry,
            item => item.entry(0),
        })
    }

    pub(super) fn optional(&mut self, scalar: &'p Option<Expression>) -> Result<Option<Expr>> {
        scalar
            .as_ref()
            .map(|scalar| self.column(scalar))
            .transpose()
    }
}

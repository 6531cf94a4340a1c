//! Conditions: on data they split the lanes, and on parameters they run both sides under masks.

use std::sync::Arc;

use drawmill_model::Expr;

use super::Evaluator;
use super::item::{Item, common, no_lane_form};
use crate::check::tree::Statement;
use crate::error::{Error, ErrorKind, Result};
use crate::value::{Value, interleave};

/// How a statement ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Next,
    Continue,
    Break,
    Return,
}

/// How a statement ended in each lane.
#[derive(Clone, Debug)]
pub enum Flow {
    All(Exit),
    /// The number of an [`Exit`] for each lane or for all. It may depend on parameters.
    Mixed(Expr),
}

impl Exit {
    pub fn code(self) -> f64 {
        f64::from(self as u8)
    }
}

impl Flow {
    pub const NEXT: Self = Self::All(Exit::Next);

    pub fn new(codes: Expr) -> Self {
        match codes.values().and_then(common) {
            Some(code) => {
                Self::All([Exit::Next, Exit::Continue, Exit::Break, Exit::Return][code as usize])
            }
            None => Self::Mixed(codes),
        }
    }

    /// The same, but that lanes which ended by `exit` go on.
    pub fn catching(self, exit: Exit) -> Self {
        match self {
            Self::All(own) if own == exit => Self::NEXT,
            Self::Mixed(codes) => {
                Self::new(codes.eq(exit.code()).select(Exit::Next.code(), &codes))
            }
            flow => flow,
        }
    }

    fn codes(self) -> Expr {
        match self {
            Self::All(exit) => exit.code().into(),
            Self::Mixed(codes) => codes,
        }
    }
}

/// How the two sides of a condition share the lanes.
pub enum Split<'a> {
    /// For each lane, 0 if it took the first side and 1 if the second, and how many took each.
    Lanes(&'a [usize], [usize; 2]),
    Mask(&'a Expr),
}

impl Split<'_> {
    fn join(&self, yes: Expr, no: Expr) -> Expr {
        match *self {
            Self::Mask(condition) => condition.select(yes, no),
            Self::Lanes(..) if yes.len() == 1 && yes.is_same(&no) => yes,
            Self::Lanes(sides, counts) => interleave(
                vec![yes.broadcast(counts[0]), no.broadcast(counts[1])],
                sides.to_vec(),
            ),
        }
    }
}

/// The result of one side of a condition.
pub trait Outcome: Sized {
    fn join(evaluator: &Evaluator, split: &Split, yes: Self, no: Self) -> Result<Self>;
}

impl Outcome for Flow {
    fn join(_: &Evaluator, split: &Split, yes: Self, no: Self) -> Result<Self> {
        Ok(Self::new(split.join(yes.codes(), no.codes())))
    }
}

impl Outcome for Item {
    fn join(evaluator: &Evaluator, split: &Split, yes: Self, no: Self) -> Result<Self> {
        evaluator.join_items(split, &yes, &no)
    }
}

impl<'p> Evaluator<'p> {
    /// Runs `side` for each truth value that `condition` can have, and joins the results.
    #[inline]
    pub(super) fn branch<T: Outcome>(
        &mut self,
        condition: &Expr,
        mut side: impl FnMut(&mut Self, bool) -> Result<T>,
    ) -> Result<T> {
        match condition.values() {
            Some(&[truth]) => side(self, truth != 0.0),
            Some(truths) => self.split_lanes(truths, &mut side),
            None => self.split_mask(condition, &mut side),
        }
    }

    fn split_lanes<T: Outcome>(
        &mut self,
        truths: &[f64],
        side: &mut dyn FnMut(&mut Self, bool) -> Result<T>,
    ) -> Result<T> {
        let (yes, no): (Vec<usize>, Vec<usize>) =
            (0..truths.len()).partition(|&lane| truths[lane] != 0.0);
        let counts = [yes.len(), no.len()];
        if counts.contains(&0) {
            return side(self, no.is_empty());
        }
        let yes = self.within(self.subset(Arc::new(yes)), |this| side(this, true))?;
        let no = self.within(self.subset(Arc::new(no)), |this| side(this, false))?;
        let sides: Vec<usize> = truths
            .iter()
            .map(|&truth| usize::from(truth == 0.0))
            .collect();
        T::join(self, &Split::Lanes(&sides, counts), yes, no)
    }

    fn split_mask<T: Outcome>(
        &mut self,
        condition: &Expr,
        side: &mut dyn FnMut(&mut Self, bool) -> Result<T>,
    ) -> Result<T> {
        let mut run = |truth: bool| {
            self.within(self.masked(condition, truth), |this| {
                match side(this, truth) {
                    // The side cannot be finished, so the density is zero wherever it is taken.
                    Err(error) if error.rejects() && !this.in_lanes() => {
                        this.reject_masked(error.message().into());
                        Ok(Err(error))
                    }
                    result => result.map(Ok),
                }
            })
        };
        match (run(true)?, run(false)?) {
            (Ok(yes), Ok(no)) => T::join(self, &Split::Mask(condition), yes, no),
            (Ok(only), Err(_)) | (Err(_), Ok(only)) => Ok(only),
            (Err(error), Err(_)) => Err(error),
        }
    }

    /// Runs `statements` in turn, each in the lanes that have not left.
    pub(super) fn execute_all(&mut self, statements: &'p [Statement]) -> Result<Flow> {
        for (index, statement) in statements.iter().enumerate() {
            match self.execute(statement)? {
                Flow::All(Exit::Next) => {}
                Flow::Mixed(codes) if index + 1 < statements.len() => {
                    let rest = &statements[index + 1..];
                    return self.deeper(|this| this.resume(&codes, |this| this.execute_all(rest)));
                }
                flow => return Ok(flow),
            }
        }
        Ok(Flow::NEXT)
    }

    /// Runs `rest` in the lanes whose code is [`Exit::Next`].
    pub(super) fn resume(
        &mut self,
        codes: &Expr,
        mut rest: impl FnMut(&mut Self) -> Result<Flow>,
    ) -> Result<Flow> {
        let depth = self.depth();
        self.branch(codes, |this, has_left| match has_left {
            true => Ok(Flow::new(this.inherit(codes, depth))),
            false => rest(this),
        })
    }

    /// `yes` where `condition` is not zero, and `no` elsewhere.
    pub(super) fn select(&self, condition: &Expr, yes: &Item, no: &Item) -> Result<Item> {
        self.join_items(&Split::Mask(condition), yes, no)
    }

    fn join_items(&self, split: &Split, yes: &Item, no: &Item) -> Result<Item> {
        match (split, yes, no) {
            (Split::Mask(condition), Item::Uniform(yes), Item::Uniform(no))
                if condition.len() == 1 =>
            {
                select_values(condition, yes, no).map(Item::Uniform)
            }
            _ if yes.is_tuple() || yes.shape().sizes != no.shape().sizes => Err(no_lane_form()),
            _ => {
                self.allow_width(yes.len())?;
                let columns = yes
                    .entries()
                    .zip(no.entries())
                    .map(|(yes, no)| split.join(yes, no));
                Item::from_columns(yes.shape().clone(), columns.collect())
            }
        }
    }
}

pub fn select_values(condition: &Expr, yes: &Value, no: &Value) -> Result<Value> {
    match (yes, no) {
        _ if condition.len() > 1 => Err(no_lane_form()),
        (Value::Tuple(yes), Value::Tuple(no)) => {
            let fields = yes
                .iter()
                .zip(&**no)
                .map(|(yes, no)| select_values(condition, yes, no));
            fields.collect::<Result<_>>().map(Value::Tuple)
        }
        _ if yes.shape().sizes != no.shape().sizes => Err(Error::not_known()),
        _ => Value::new(
            yes.shape().clone(),
            condition.select(yes.column(), no.column()),
        ),
    }
}

impl Error {
    /// Whether Stan answers this failure by rejecting the values of the parameters.
    pub(crate) fn rejects(&self) -> bool {
        matches!(
            self.kind(),
            ErrorKind::Domain | ErrorKind::Size | ErrorKind::Fatal
        )
    }
}

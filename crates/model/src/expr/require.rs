//! Checks on values.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use super::{Expr, ExprError, Kind, Op, number};

/// A set of numbers that a value must lie in. No domain holds NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Domain {
    /// The least value allowed.
    pub lower: f64,
    /// The greatest value allowed.
    pub upper: f64,
    /// Whether only whole numbers are allowed.
    pub whole: bool,
}

const LEAST_POSITIVE: f64 = 5e-324;

impl Domain {
    /// Anything but NaN.
    pub const NUMBER: Self = Self::between(f64::NEG_INFINITY, f64::INFINITY);
    /// Any finite number.
    pub const FINITE: Self = Self::between(f64::MIN, f64::MAX);
    /// Finite and above zero.
    pub const POSITIVE: Self = Self::between(LEAST_POSITIVE, f64::MAX);
    /// Zero or more.
    pub const NON_NEGATIVE: Self = Self::between(0.0, f64::INFINITY);
    /// From zero to one.
    pub const PROBABILITY: Self = Self::between(0.0, 1.0);
    /// A whole number, zero or more.
    pub const COUNT: Self = Self::between(0.0, f64::MAX).whole_numbers();

    /// Any whole number.
    pub const WHOLE: Self = Self::FINITE.whole_numbers();

    /// From `lower` to `upper`, both included.
    pub const fn between(lower: f64, upper: f64) -> Self {
        Self {
            lower,
            upper,
            whole: false,
        }
    }

    /// The whole numbers in this domain.
    pub const fn whole_numbers(self) -> Self {
        Self {
            whole: true,
            ..self
        }
    }

    /// Whether `value` is allowed.
    #[inline]
    pub fn contains(self, value: f64) -> bool {
        self.lower <= value && value <= self.upper && (!self.whole || value.fract() == 0.0)
    }

    /// Whether all of an interval is allowed, but for underflow to zero and overflow. Those need no
    /// check, because they make a density infinite or NaN by themselves.
    fn covers(self, (lower, upper): (f64, f64)) -> bool {
        let below = self.lower <= f64::MIN || self.lower <= lower + LEAST_POSITIVE;
        below && (self.upper >= f64::MAX || upper <= self.upper)
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.whole { "a whole number " } else { "" };
        let (lower, upper) = (number(self.lower), number(self.upper));
        match (self.lower > f64::MIN, self.upper < f64::MAX) {
            _ if *self == Self::POSITIVE => write!(formatter, "positive and finite"),
            _ if *self == Self::NUMBER => write!(formatter, "a number"),
            (true, true) => write!(formatter, "{kind}from {lower} to {upper}"),
            (true, false) if self.whole => write!(formatter, "a whole number, at least {lower}"),
            (true, false) => write!(formatter, "at least {lower}"),
            (false, true) => write!(formatter, "{kind}no greater than {upper}"),
            (false, false) if self.whole => write!(formatter, "a whole number"),
            (false, false) => write!(formatter, "finite"),
        }
    }
}

pub(crate) struct Requirement {
    what: Cow<'static, str>,
    domain: Domain,
}

impl Requirement {
    pub fn apply(&self, value: &Expr) -> Expr {
        value.require(self.domain, self.what.clone())
    }

    /// The error for the entry of `values` at `row`.
    pub fn violation(&self, values: &[f64], row: usize) -> ExprError {
        ExprError::Domain {
            what: self.what.to_string(),
            value: values[row],
            row: (values.len() > 1).then_some(row),
            domain: self.domain,
        }
    }
}

/// How far up the graph to look for a proof that a check cannot fail.
const PROOF_DEPTH: usize = 6;
/// A proof reads a column of data only if it is at most this many times as long as the value in
/// question. Otherwise checking a long column's entries one by one would take quadratic time.
const PROOF_REACH: usize = 64;
/// How many nodes a proof that a value is not NaN may visit.
const PROOF_VISITS: usize = 200;

const ANY: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);

impl Expr {
    /// This expression, checked to lie in `domain`. `what` names it in messages, such as "the
    /// scale of normal".
    ///
    /// A constant outside the domain gives an [`error`](Self::error) that names the row. An entry
    /// that depends on parameters becomes NaN while it is outside, which rejects the point. It is
    /// not checked to be whole, and a check that cannot fail costs nothing.
    pub fn require(&self, domain: Domain, what: impl Into<Cow<'static, str>>) -> Self {
        let requirement = Requirement {
            what: what.into(),
            domain,
        };
        if let Some(values) = self.values() {
            return match values.iter().position(|&value| !domain.contains(value)) {
                Some(row) => Self::invalid(requirement.violation(values, row)),
                None => self.clone(),
            };
        }
        match self.kind() {
            _ if domain.covers(ANY) || domain.covers(self.range()) => self.clone(),
            Some(Kind::Broadcast) => self.arguments()[0]
                .require(domain, requirement.what)
                .broadcast(self.len()),
            _ => {
                let arguments = [self.clone(), domain.lower.into(), domain.upper.into()];
                Self::folded(Kind::Require(Box::new(requirement)), &arguments, self.len())
            }
        }
    }

    /// If this is a check that [`require`](Self::require) made: the value, its domain and its name.
    pub fn requirement(&self) -> Option<(&Self, Domain, &str)> {
        match (self.kind()?, self.arguments()) {
            (Kind::Broadcast, [value]) => value.requirement(),
            (Kind::Require(it), [value, ..]) => Some((value, it.domain, &it.what)),
            _ => None,
        }
    }

    /// This expression, but NaN in each row where `value` fails the check that it comes from. A
    /// formula alone may drop that NaN, with a weight of zero or in a branch not taken.
    pub(crate) fn upholding(self, value: &Self) -> Self {
        match (value.kind(), value.arguments()) {
            (Some(Kind::Broadcast), [value]) => self.upholding(value),
            (Some(Kind::Require(_)), _) => {
                self + Self::map(Op::Gap, [value.clone(), value.clone()])
            }
            _ => self,
        }
    }

    /// Whether the graph shows that no entry is NaN, but by overflow or a division by zero.
    pub fn is_never_nan(&self) -> bool {
        let mut pending = vec![self];
        for _ in 0..PROOF_VISITS {
            let Some(expr) = pending.pop() else {
                return true;
            };
            if expr.can_make_nan() {
                return false;
            }
            pending.extend(&expr.arguments()[expr.nan_sources()]);
        }
        false
    }

    /// Whether an entry can be NaN where no argument is, but by overflow or a division by zero.
    pub(crate) fn can_make_nan(&self) -> bool {
        let can_be_below = |least: f64| self.arguments()[0].range().0 < least;
        match (self.values(), self.kind()) {
            (Some(values), _) => values.iter().any(|value| value.is_nan()),
            (_, Some(Kind::Map(Op::Sqrt | Op::Ln))) => can_be_below(0.0),
            (_, Some(Kind::Map(Op::Ln1p))) => can_be_below(-1.0),
            (_, Some(Kind::Map(Op::Special(_) | Op::Within))) => true,
            (_, Some(Kind::Require(_) | Kind::Operation(_) | Kind::Invalid(_))) => true,
            _ => false,
        }
    }

    /// The arguments from which a NaN may come.
    pub(crate) fn nan_sources(&self) -> Range<usize> {
        match self.as_map() {
            Some((Op::Less | Op::AtMost | Op::Equal, _)) => 0..0,
            // The last argument of these is a function of the first.
            Some((Op::Logistic | Op::Softplus, _)) => 0..1,
            Some((Op::Select, _)) => 1..3,
            _ => 0..self.arguments().len(),
        }
    }

    /// Bounds that no entry can pass, as far as the nearest operations show. An entry may still be
    /// NaN.
    pub fn range(&self) -> (f64, f64) {
        self.range_within(PROOF_DEPTH, self.len().saturating_mul(PROOF_REACH))
    }

    fn range_within(&self, depth: usize, longest: usize) -> (f64, f64) {
        const NON_NEGATIVE: (f64, f64) = (0.0, f64::INFINITY);
        match self.values() {
            Some(values) if values.len() > longest => return ANY,
            Some(values) => return hull(values.iter().map(|&value| (value, value))),
            None => {}
        }
        let Some(depth) = depth.checked_sub(1) else {
            return ANY;
        };
        let arguments = self.arguments();
        let of = |index: usize| arguments[index].range_within(depth, longest);
        let (lower, upper) = match self.kind() {
            Some(Kind::Broadcast | Kind::Slice(_) | Kind::Gather(_)) => of(0),
            Some(Kind::Concat) if arguments.len() <= 4 => hull((0..arguments.len()).map(of)),
            Some(Kind::Require(requirement)) => {
                (requirement.domain.lower, requirement.domain.upper)
            }
            Some(Kind::Map(op)) => match op {
                Op::Exp | Op::Sqrt | Op::Abs | Op::Softplus => NON_NEGATIVE,
                Op::Logistic | Op::NormalCdf | Op::Less | Op::AtMost | Op::Equal => (0.0, 1.0),
                Op::Mul if arguments[0].is_same(&arguments[1]) => NON_NEGATIVE,
                Op::Neg => combine(Op::Sub, (0.0, 0.0), of(0)).unwrap_or(ANY),
                Op::Select => hull([of(1), of(2)]),
                Op::Add | Op::Sub | Op::Mul | Op::Div => combine(*op, of(0), of(1)).unwrap_or(ANY),
                _ => ANY,
            },
            _ => ANY,
        };
        if lower <= upper { (lower, upper) } else { ANY }
    }
}

fn hull(ranges: impl IntoIterator<Item = (f64, f64)>) -> (f64, f64) {
    let widen = |all: (f64, f64), one: (f64, f64)| (all.0.min(one.0), all.1.max(one.1));
    ranges
        .into_iter()
        .fold((f64::INFINITY, f64::NEG_INFINITY), widen)
}

fn combine(op: Op, a: (f64, f64), b: (f64, f64)) -> Option<(f64, f64)> {
    let non_negative = a.0 >= 0.0 && b.0 >= 0.0;
    match op {
        Op::Add => Some((a.0 + b.0, a.1 + b.1)),
        Op::Sub => Some((a.0 - b.1, a.1 - b.0)),
        Op::Mul if non_negative => Some((a.0 * b.0, a.1 * b.1)),
        Op::Div if non_negative => Some((0.0, f64::INFINITY)),
        _ => None,
    }
}

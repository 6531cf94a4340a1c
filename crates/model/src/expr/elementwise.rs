//! Functions that work entry by entry.

use super::fold::{first_invalid, map_into};
use super::simplify::{by_group, simplify};
use super::{Expr, ExprError, Kind, Op, Special};

static POWER: Special = Special {
    name: "pow",
    evaluate: |base, exponent, _| libm::pow(base, exponent),
    partial: |arguments, value, index| {
        let (base, exponent) = (&arguments[0], &arguments[1]);
        match index {
            // As for the square root, an infinite slope at 0 counts as none.
            0 => (exponent.lt(1.0).weight(base.eq(0.0)))
                .select(0.0, exponent.weight(base.pow(exponent - 1.0))),
            _ => value.weight(base.ln()),
        }
    },
};

impl Expr {
    pub(crate) fn map<const N: usize>(op: Op, mut arguments: [Self; N]) -> Self {
        if arguments.iter().all(|argument| argument.value().is_some()) {
            let mut output = [0.0];
            map_into(
                op,
                &arguments.each_ref().map(|a| a.values().unwrap_or_default()),
                &mut output,
            );
            return output[0].into();
        }
        if let Some(invalid) = first_invalid(&arguments) {
            return invalid;
        }
        let len = match Self::common_len(&arguments) {
            Ok(0) => return Self::empty(),
            Ok(len) => len,
            Err(error) => return Self::invalid(error),
        };
        if arguments.iter().all(Self::is_constant) {
            return Self::folded(Kind::Map(op), &arguments, len);
        }
        // What is the same in every row is computed once, and repeated at the end.
        for argument in &mut arguments {
            if let Some(repeated) = argument.repeated() {
                *argument = repeated;
            }
        }
        let varying = arguments.iter().map(Self::len).max().unwrap_or(1);
        simplify(op, &arguments)
            .or_else(|| by_group(op, &arguments))
            .unwrap_or_else(|| Self::folded(Kind::Map(op), &arguments, varying))
            .broadcast(len)
    }

    /// The length that `columns` share, where length one stands for any.
    ///
    /// # Errors
    ///
    /// [`ExprError::Lengths`] if there is none.
    pub fn common_len(columns: &[Self]) -> Result<usize, ExprError> {
        columns
            .iter()
            .try_fold(1, |left, column| match column.len() {
                1 => Ok(left),
                right if left == 1 || left == right => Ok(right),
                right => Err(ExprError::Lengths { left, right }),
            })
    }

    /// The one value that a longer column is known to repeat.
    pub(crate) fn repeated(&self) -> Option<Self> {
        match self.kind()? {
            Kind::Broadcast => Some(self.arguments()[0].clone()),
            Kind::Constant(values) => {
                let first = *values.first()?;
                values
                    .iter()
                    .all(|value| value.to_bits() == first.to_bits())
                    .then(|| first.into())
            }
            _ => None,
        }
    }

    fn unary(&self, op: Op) -> Self {
        Self::map(op, [self.clone()])
    }

    fn binary(&self, op: Op, other: impl Into<Self>) -> Self {
        Self::map(op, [self.clone(), other.into()])
    }

    /// `self * value`, but zero where `self` is zero even if `value` is infinite or NaN. So
    /// `count.weight(p.ln())` takes 0 ln 0 to be 0, in the value and in the gradient.
    pub fn weight(&self, value: impl Into<Self>) -> Self {
        self.binary(Op::Weight, value)
    }

    /// x².
    pub fn square(&self) -> Self {
        self * self
    }

    /// The square root.
    pub fn sqrt(&self) -> Self {
        self.unary(Op::Sqrt)
    }

    /// x to the power `exponent`.
    pub fn pow(&self, exponent: impl Into<Self>) -> Self {
        let exponent = exponent.into();
        let cheap = match exponent
            .repeated()
            .unwrap_or_else(|| exponent.clone())
            .value()
        {
            _ if exponent.len() > 1 && exponent.len() != self.len() => {
                self.pow_by_logarithm(&exponent)
            }
            Some(1.0) => Some(self.clone()),
            Some(2.0) => Some(self.square()),
            Some(3.0) => Some(self.square() * self),
            Some(4.0) => Some(self.square().square()),
            Some(0.5) => Some(self.sqrt()),
            Some(-0.5) => Some(1.0 / self.sqrt()),
            Some(-1.0) => Some(1.0 / self),
            Some(-2.0) => Some(1.0 / self.square()),
            _ => self.pow_by_logarithm(&exponent),
        };
        cheap.unwrap_or_else(|| POWER.apply([self.clone(), exponent]))
    }

    /// A power by operations that have vector forms, where no negative base can have a whole exponent.
    fn pow_by_logarithm(&self, exponent: &Self) -> Option<Self> {
        let unknown = !(self.is_constant() && exponent.is_constant());
        let fractions = |values: &[f64]| values.iter().all(|value| value.fract().abs() > 0.0);
        (unknown && (self.range().0 >= 0.0 || exponent.values().is_some_and(fractions)))
            .then(|| exponent.weight(self.ln()).exp())
    }

    /// The absolute value.
    pub fn abs(&self) -> Self {
        self.unary(Op::Abs)
    }

    /// -1, 0 or 1.
    pub fn sign(&self) -> Self {
        self.gt(0.0) - self.lt(0.0)
    }

    /// eˣ.
    pub fn exp(&self) -> Self {
        self.unary(Op::Exp)
    }

    /// eˣ - 1, accurate near zero.
    pub fn exp_m1(&self) -> Self {
        self.unary(Op::ExpM1)
    }

    /// The natural logarithm. Of an [`exp`](Self::exp) or an [`inv_logit`](Self::inv_logit) it is
    /// right even where they round to a bound.
    pub fn ln(&self) -> Self {
        self.unary(Op::Ln)
    }

    /// ln(1 + x), accurate near zero.
    pub fn ln_1p(&self) -> Self {
        self.unary(Op::Ln1p)
    }

    /// ln(1 + x²), without overflow.
    pub fn ln_1p_square(&self) -> Self {
        self.unary(Op::Ln1pSquare)
    }

    /// ln(1 - x), accurate near zero, and for an [`inv_logit`](Self::inv_logit) that rounds to one.
    pub fn ln_1m(&self) -> Self {
        (-self).ln_1p()
    }

    /// ln(1 + eˣ), without overflow.
    pub fn ln_1p_exp(&self) -> Self {
        self.binary(Op::Softplus, self.unary(Op::Decay))
    }

    /// ln(1 - eˣ) for x ≤ 0, accurate at both ends (Mächler 2012).
    pub fn ln_1m_exp(&self) -> Self {
        self.gt(-std::f64::consts::LN_2)
            .select((-self.exp_m1()).ln(), self.exp().ln_1m())
    }

    /// 1 / (1 + e⁻ˣ).
    pub fn inv_logit(&self) -> Self {
        self.binary(Op::Logistic, self.unary(Op::Decay))
    }

    /// The logarithm of [`inv_logit`](Self::inv_logit).
    pub fn ln_inv_logit(&self) -> Self {
        -(-self).ln_1p_exp()
    }

    /// ln(x / (1 - x)).
    pub fn logit(&self) -> Self {
        self.ln() - self.ln_1m()
    }

    /// ln(eˣ + eʸ), without overflow. Either may be negative infinity.
    pub fn ln_add_exp(&self, other: impl Into<Self>) -> Self {
        let other = other.into();
        let decay = self.binary(Op::Gap, &other).unary(Op::Decay);
        Self::map(Op::LnAddExp, [self.clone(), other, decay])
    }

    /// ln(eˣ - eʸ) for x ≥ y.
    pub fn ln_sub_exp(&self, other: impl Into<Self>) -> Self {
        let other = other.into();
        other
            .eq(f64::NEG_INFINITY)
            .select(self, self + (&other - self).ln_1m_exp())
    }

    /// The smaller of the two, or NaN if either is.
    pub fn min(&self, other: impl Into<Self>) -> Self {
        let other = other.into();
        self.le(&other)
            .select(self, other.lt(self).select(&other, f64::NAN))
    }

    /// The larger of the two, or NaN if either is.
    pub fn max(&self, other: impl Into<Self>) -> Self {
        let other = other.into();
        self.ge(&other)
            .select(self, other.gt(self).select(&other, f64::NAN))
    }

    /// 1 where x < `other`, and 0 elsewhere.
    pub fn lt(&self, other: impl Into<Self>) -> Self {
        self.binary(Op::Less, other)
    }

    /// 1 where x ≤ `other`, and 0 elsewhere.
    pub fn le(&self, other: impl Into<Self>) -> Self {
        self.binary(Op::AtMost, other)
    }

    /// 1 where x > `other`, and 0 elsewhere.
    pub fn gt(&self, other: impl Into<Self>) -> Self {
        other.into().lt(self)
    }

    /// 1 where x ≥ `other`, and 0 elsewhere.
    pub fn ge(&self, other: impl Into<Self>) -> Self {
        other.into().le(self)
    }

    /// 1 where x = `other`, and 0 elsewhere.
    pub fn eq(&self, other: impl Into<Self>) -> Self {
        self.binary(Op::Equal, other)
    }

    /// 1 where x ≠ `other`, and 0 elsewhere.
    pub fn ne(&self, other: impl Into<Self>) -> Self {
        1.0 - self.eq(other)
    }

    /// `yes` where this is not zero, and `no` elsewhere. The side not taken may be NaN or infinite
    /// without harm to the value or the gradient.
    pub fn select(&self, yes: impl Into<Self>, no: impl Into<Self>) -> Self {
        Self::map(Op::Select, [self.clone(), yes.into(), no.into()])
    }
}

//! The elementwise operations: their meanings and their derivatives.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::Expr;
use super::formula::{Formula, specialise};

/// A scalar function of up to three arguments, applied entry by entry.
///
/// ```
/// use drawmill_model::{Expr, Special, evaluate, gradient};
///
/// static CUBE_ROOT: Special = Special {
///     name: "cbrt",
///     evaluate: |x, _, _| x.cbrt(),
///     partial: |_, value, _| 1.0 / (3.0 * value.square()),
/// };
///
/// let x = Expr::variable(1);
/// let root = CUBE_ROOT.apply([x.clone()]);
/// let slope = gradient(&root, std::slice::from_ref(&x));
/// assert_eq!(evaluate(&slope, &[(&x, &[8.0])])?, [[1.0 / 12.0]]);
/// # Ok::<(), drawmill_model::ExprError>(())
/// ```
#[derive(Debug)]
pub struct Special {
    /// What messages call it.
    pub name: &'static str,
    /// The value. Arguments past those given hold any number. It must return, and not panic, for
    /// all arguments, NaN included.
    pub evaluate: fn(f64, f64, f64) -> f64,
    /// The derivative in the argument at `index`, from the arguments and the value. It is asked
    /// for only where that argument depends on a parameter.
    pub partial: fn(arguments: &[Expr], value: &Expr, index: usize) -> Expr,
}

impl Special {
    /// The function of one, two or three arguments.
    pub fn apply<const N: usize>(&'static self, arguments: [Expr; N]) -> Expr {
        const {
            assert!(
                1 <= N && N <= 3,
                "a special function takes one to three arguments"
            )
        };
        Expr::map(Op::Special(self), arguments)
    }
}

impl PartialEq for Special {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Special {}

impl Hash for Special {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

/// An operation on arguments `a`, `b` and `c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Neg,
    /// `a * b`, but zero where `a` is zero even if `b` is infinite or NaN. The chain rule uses it,
    /// so that a branch not taken cannot spoil a gradient.
    Weight,
    Abs,
    Sqrt,
    Exp,
    ExpM1,
    Ln,
    Ln1p,
    /// `ln(1 + a * a)`, also where the square overflows.
    Ln1pSquare,
    /// `exp(-|a|)`, only ever the last argument of the next three, which share it and take all of
    /// the derivative.
    Decay,
    Softplus,
    Logistic,
    /// `ln(exp(a) + exp(b))`, where `c` is the decay of their gap.
    LnAddExp,
    /// These four take no negative argument, and their error is absolute.
    LnGamma,
    Digamma,
    /// `ln Γ(a + b) - ln Γ(a)` for a constant `b`, and its derivative.
    LnRising,
    LnRisingSlope,
    /// Mills's ratio at `|a|` and the normal density at `a`. They are only ever `b` and `c` of the
    /// next three, which share them and take all of the derivative.
    Mills,
    Bell,
    NormalCdf,
    LnNormalCdf,
    LnNormalCdfSlope,
    /// `a - b`, but zero for equal infinities.
    Gap,
    Less,
    AtMost,
    Equal,
    /// `b` where `a` is not zero, and `c` elsewhere.
    Select,
    /// `a` where `b <= a <= c`, and NaN elsewhere.
    Within,
    /// `a * b + c`. Only the compiler makes this and the next three.
    MulAdd,
    /// `Weight(a, b) + c`.
    WeightAdd,
    /// `c - a * b`.
    MulSub,
    /// `c - Weight(a, b)`.
    WeightSub,
    Special(#[serde(with = "crate::program::cluster::wire::special")] &'static Special),
}

impl Op {
    #[inline(always)]
    pub fn apply(self, a: f64, b: f64, c: f64) -> f64 {
        specialise!(self, function => (function.evaluate)(a, b, c), Fixed => Fixed::apply(a, b, c))
    }

    /// Whether the value has a derivative in the argument at `index` that can differ from zero.
    pub fn varies_with(self, index: usize) -> bool {
        match self {
            Self::Decay | Self::Less | Self::AtMost | Self::Equal => false,
            Self::Mills | Self::Bell => false,
            Self::Softplus | Self::Logistic | Self::Within => index == 0,
            Self::NormalCdf | Self::LnNormalCdf | Self::LnNormalCdfSlope => index == 0,
            Self::LnAddExp => index != 2,
            Self::Select => index != 0,
            _ => true,
        }
    }

    /// `adjoint` times the derivative of `value` in the argument at `index`.
    pub fn pull_back(self, arguments: &[Expr], value: &Expr, adjoint: &Expr, index: usize) -> Expr {
        let a = &arguments[0];
        let partial = match (self, index) {
            (Self::Add | Self::Within, _) | (Self::Sub | Self::Gap, 0) => {
                return adjoint.clone();
            }
            (Self::Neg | Self::Sub | Self::Gap, _) => return -adjoint,
            (Self::Select, 1) => return a.select(adjoint, 0.0),
            (Self::Select, _) => return a.select(0.0, adjoint),
            (Self::Mul | Self::Weight, _) => arguments[1 - index].clone(),
            (Self::Div, 0) => 1.0 / &arguments[1],
            (Self::Div, _) => return -adjoint.weight(value).weight(1.0 / &arguments[1]),
            (Self::Abs, _) => a.sign(),
            // A root that stays at 0, such as a point's distance from itself, must add no NaN.
            (Self::Sqrt, _) => value.select(0.5 / value, 0.0),
            (Self::Exp, _) => value.clone(),
            (Self::ExpM1, _) => a.exp(),
            (Self::Ln, _) => 1.0 / a,
            (Self::Ln1p, _) => 1.0 / (1.0 + a),
            (Self::Ln1pSquare, _) => 2.0 / (a + 1.0 / a),
            (Self::Softplus, _) => Expr::map(Self::Logistic, [a.clone(), arguments[1].clone()]),
            (Self::Logistic, _) => value * (1.0 - value),
            (Self::LnAddExp, _) => {
                let gap = Expr::map(
                    Self::Gap,
                    [arguments[index].clone(), arguments[1 - index].clone()],
                );
                Expr::map(Self::Logistic, [gap, arguments[2].clone()])
            }
            (Self::LnGamma, _) => Expr::map(Self::Digamma, [a.clone()]),
            (Self::Digamma, _) => a.trigamma(),
            (Self::LnRising, _) => {
                Expr::map(Self::LnRisingSlope, [a.clone(), arguments[1].clone()])
            }
            (Self::LnRisingSlope, _) => (a + &arguments[1]).trigamma() - a.trigamma(),
            (Self::NormalCdf, _) => a.ln_normal_density().exp(),
            (Self::LnNormalCdf, _) => a.of_normal(Self::LnNormalCdfSlope),
            (Self::LnNormalCdfSlope, _) => -value * (-a).normal_hazard_excess(),
            (Self::Decay | Self::Less | Self::AtMost | Self::Equal, _) => return 0.0.into(),
            (Self::Mills | Self::Bell, _) => return 0.0.into(),
            (Self::MulAdd | Self::WeightAdd | Self::MulSub | Self::WeightSub, _) => {
                unreachable!("no expression is fused")
            }
            (Self::Special(function), _) => (function.partial)(arguments, value, index),
        };
        adjoint.weight(partial)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Add | Self::MulAdd | Self::WeightAdd => "add",
            Self::Sub | Self::Gap | Self::MulSub | Self::WeightSub => "subtract",
            Self::Mul | Self::Weight => "multiply",
            Self::Div => "divide",
            Self::Neg => "negate",
            Self::Abs => "abs",
            Self::Sqrt => "sqrt",
            Self::Exp | Self::Decay => "exp",
            Self::ExpM1 => "expm1",
            Self::Ln => "log",
            Self::Ln1p | Self::Ln1pSquare => "log1p",
            Self::Softplus => "log1p_exp",
            Self::Logistic => "inv_logit",
            Self::LnAddExp => "log_sum_exp",
            Self::LnGamma | Self::LnRising => "lgamma",
            Self::Digamma | Self::LnRisingSlope => "digamma",
            Self::Mills | Self::Bell | Self::NormalCdf => "Phi",
            Self::LnNormalCdf | Self::LnNormalCdfSlope => "std_normal_lcdf",
            Self::Less | Self::AtMost | Self::Equal => "compare",
            Self::Select => "select",
            Self::Within => "check",
            Self::Special(function) => function.name,
        }
    }
}

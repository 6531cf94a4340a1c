//! The value of each elementwise operation, on a scalar or on a vector.
//!
//! Each is a type of its own, so that a loop over one of them holds no code of the others. With one
//! function for all, the compiler would copy every formula into every loop before pruning.

use drawmill_math::lanes::{self, Lanes};

pub(crate) trait Formula {
    fn apply<L: Lanes>(a: L, b: L, c: L) -> L;
}

macro_rules! formulas {
    ($($name:ident($a:pat, $b:pat, $c:pat) => $value:expr,)*) => {$(
        pub(crate) struct $name;

        impl Formula for $name {
            #[inline(always)]
            fn apply<L: Lanes>($a: L, $b: L, $c: L) -> L {
                $value
            }
        }
    )*};
}

formulas! {
    Add(a, b, _) => a + b,
    Sub(a, b, _) => a - b,
    Mul(a, b, _) => a * b,
    Div(a, b, _) => a / b,
    Neg(a, _, _) => -a,
    Weight(a, b, _) => unless_zero(a, a * b),
    Abs(a, _, _) => a.abs(),
    Sqrt(a, _, _) => a.sqrt(),
    Exp(a, _, _) => lanes::exp(a),
    ExpM1(a, _, _) => lanes::exp_m1(a),
    Ln(a, _, _) => lanes::ln(a),
    Ln1p(a, _, _) => lanes::ln_1p(a),
    Ln1pSquare(a, _, _) => {
        let huge = a.splat(1e150).less(a.abs());
        lanes::ln_1p(L::select(huge, a.abs(), a * a)) * L::select(huge, a.splat(2.0), a.splat(1.0))
    },
    Decay(a, _, _) => lanes::decay(a),
    Softplus(a, b, _) => lanes::softplus(a, b),
    Logistic(a, b, _) => lanes::logistic(a, b),
    LnAddExp(a, b, c) => L::select(a.less(b), b, a) + lanes::softplus(a.splat(0.0), c),
    LnGamma(a, _, _) => lanes::ln_gamma(a),
    Digamma(a, _, _) => lanes::digamma(a),
    LnRising(a, b, _) => lanes::ln_rising(a, b),
    LnRisingSlope(a, b, _) => lanes::ln_rising_slope(a, b),
    Mills(a, _, _) => lanes::mills(a),
    Bell(a, _, _) => lanes::bell(a),
    NormalCdf(a, b, c) => lanes::normal_cdf(a, b, c),
    LnNormalCdf(a, b, c) => lanes::ln_normal_cdf(a, b, c),
    LnNormalCdfSlope(a, b, c) => lanes::ln_normal_cdf_slope(a, b, c),
    Gap(a, b, _) => L::select(a.equals(b), a.splat(0.0), a - b),
    Less(a, b, _) => L::select(a.less(b), a.splat(1.0), a.splat(0.0)),
    AtMost(a, b, _) => L::select(a.at_most(b), a.splat(1.0), a.splat(0.0)),
    Equal(a, b, _) => L::select(a.equals(b), a.splat(1.0), a.splat(0.0)),
    Select(a, b, c) => L::select(a.equals(a.splat(0.0)), c, b),
    Within(a, b, c) => L::select(b.at_most(a) & a.at_most(c), a, a.splat(f64::NAN)),
    MulAdd(a, b, c) => a.mul_add(b, c),
    WeightAdd(a, b, c) => a.mul_add(unless_zero(a, b), c),
    MulSub(a, b, c) => (-a).mul_add(b, c),
    WeightSub(a, b, c) => (-a).mul_add(unless_zero(a, b), c),
}

/// `value`, or zero where `weight` is.
#[inline(always)]
fn unless_zero<L: Lanes>(weight: L, value: L) -> L {
    L::select(weight.equals(weight.splat(0.0)), weight.splat(0.0), value)
}

/// Evaluates `$plain` with the type `$fixed` as the operation's [`Formula`], or `$scalar` if it is a
/// special function.
macro_rules! specialise {
    ($op:expr, $special:pat => $scalar:expr, $fixed:ident => $plain:expr) => {
        specialise!(@arms $op, $special => $scalar, $fixed => $plain, Add, Sub, Mul, Div, Neg, Weight,
            Abs, Sqrt, Exp, ExpM1, Ln, Ln1p, Ln1pSquare, Decay, Softplus, Logistic, LnAddExp, LnGamma,
            Digamma, LnRising, LnRisingSlope, Mills, Bell, NormalCdf, LnNormalCdf, LnNormalCdfSlope,
            Gap, Less, AtMost, Equal, Select, Within, MulAdd, WeightAdd, MulSub, WeightSub)
    };
    (@arms $op:expr, $special:pat => $scalar:expr, $fixed:ident => $plain:expr, $($name:ident),*) => {
        match $op {
            $crate::expr::Op::Special($special) => $scalar,
            $($crate::expr::Op::$name => {
                type $fixed = $crate::expr::formula::$name;
                $plain
            })*
        }
    };
}

pub(crate) use specialise;

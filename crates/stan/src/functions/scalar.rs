//! Functions of scalars. Nearly all apply to containers entry by entry.

use std::f64::consts::{E, LN_2, LN_10, PI, SQRT_2};

use drawmill_model::{Domain, Expr, Special};

use super::arguments::{INT_RANGE, check_room, size};
use super::{Builtin, elementwise, elementwise_int, general};
use crate::error::Result;
use crate::value::Value;

const INT_PAIR: &[&str] = &["(int, int) -> int"];
const REAL_TEST: &[&str] = &["(real) -> int"];
const AT_LEAST_MINUS_ONE: Domain = Domain::between(-1.0, f64::INFINITY);

#[rustfmt::skip]
pub const FUNCTIONS: &[Builtin] = &[
    // Constants
    elementwise("pi", 0, |_| PI.into()),
    elementwise("e", 0, |_| E.into()),
    elementwise("sqrt2", 0, |_| SQRT_2.into()),
    elementwise("log2", 0, |_| LN_2.into()),
    elementwise("log10", 0, |_| LN_10.into()),
    elementwise("not_a_number", 0, |_| f64::NAN.into()),
    elementwise("positive_infinity", 0, |_| f64::INFINITY.into()),
    elementwise("negative_infinity", 0, |_| f64::NEG_INFINITY.into()),
    elementwise("machine_precision", 0, |_| f64::EPSILON.into()),

    // Integers
    elementwise_int("abs", &["(int) -> int", "(array[] int) -> array[] int", "(array[,] int) -> array[,] int"],
        |x| x[0].abs().require(INT_RANGE, "this integer")),
    elementwise_int("to_int", &["(real) -> int", "(array[] real) -> array[] int", "(array[,] real) -> array[,] int"],
        |x| x[0].trunc().require(INT_RANGE, "the argument of to_int")),
    elementwise_int("choose", &["(int, int) -> int", "(ints, ints) -> array[] int"], |x| choose(&x[0], &x[1])),
    elementwise_int("min", INT_PAIR, |x| x[0].min(&x[1])),
    elementwise_int("max", INT_PAIR, |x| x[0].max(&x[1])),
    elementwise_int("int_step", REAL_TEST, |x| x[0].gt(0.0)),
    elementwise_int("is_nan", REAL_TEST, |x| x[0].ne(&x[0])),
    elementwise_int("is_inf", REAL_TEST, |x| x[0].abs().eq(f64::INFINITY)),

    // Steps and rounding
    elementwise("abs", 1, |x| x[0].abs()),
    elementwise("fabs", 1, |x| x[0].abs()),
    elementwise("step", 1, |x| 1.0 - x[0].lt(0.0)),
    elementwise("floor", 1, |x| x[0].floor()),
    elementwise("ceil", 1, |x| x[0].ceil()),
    elementwise("round", 1, |x| x[0].round()),
    elementwise("trunc", 1, |x| x[0].trunc()),
    elementwise("fmod", 2, |x| x[0].fmod(&x[1])),
    elementwise("fdim", 2, |x| x[0].le(&x[1]).select(0.0, &x[0] - &x[1])),
    elementwise("min", 2, |x| x[0].min(&x[1])),
    elementwise("max", 2, |x| x[0].max(&x[1])),
    elementwise("fmin", 2, |x| first_if(x[0].le(&x[1]), &x[0], &x[1])),
    elementwise("fmax", 2, |x| first_if(x[0].ge(&x[1]), &x[0], &x[1])),

    // Powers and logarithms
    elementwise("exp", 1, |x| x[0].exp()),
    elementwise("log", 1, |x| x[0].ln()),
    elementwise("sqrt", 1, |x| x[0].sqrt()),
    elementwise("square", 1, |x| x[0].square()),
    elementwise("cbrt", 1, |x| x[0].cbrt()),
    elementwise("pow", 2, |x| x[0].pow(&x[1])),
    elementwise("inv", 1, |x| 1.0 / &x[0]),
    elementwise("inv_sqrt", 1, |x| 1.0 / x[0].sqrt()),
    elementwise("inv_square", 1, |x| 1.0 / x[0].square()),
    elementwise("exp2", 1, |x| Expr::from(2.0).pow(&x[0])),
    elementwise("log2", 1, |x| LOG2.apply([x[0].clone()])),
    elementwise("log10", 1, |x| LOG10.apply([x[0].clone()])),
    elementwise("ldexp", 2, |x| &x[0] * Expr::from(2.0).pow(whole(&x[1], "the exponent of ldexp"))),
    elementwise("fma", 3, |x| &x[0] * &x[1] + &x[2]),
    elementwise("hypot", 2, |x| x[0].hypot(&x[1])),
    elementwise("expm1", 1, |x| x[0].exp_m1()),
    elementwise("log1p", 1, |x| within(&x[0], AT_LEAST_MINUS_ONE, "the argument of log1p").ln_1p()).checked_but_for_nan(),
    elementwise("log1m", 1, |x| within(&x[0], Domain::between(f64::NEG_INFINITY, 1.0), "the argument of log1m").ln_1m()).checked_but_for_nan(),
    elementwise("log1p_exp", 1, |x| x[0].ln_1p_exp()),
    elementwise("log1m_exp", 1, |x| x[0].ln_1m_exp()),
    elementwise("log_sum_exp", 2, |x| x[0].ln_add_exp(&x[1])),
    elementwise("log_diff_exp", 2, |x| x[0].ln_sub_exp(&x[1])),
    elementwise("log_mix", 3, |x| log_mix(&probability(&x[0], "the weight of log_mix"), &x[1], &x[2])).checked(),
    elementwise("lmultiply", 2, |x| x[0].weight(x[1].ln())),
    elementwise("lambert_w0", 1, |x| x[0].lambert_w0()).checked_but_for_nan(),
    elementwise("lambert_wm1", 1, |x| x[0].lambert_wm1()).checked_but_for_nan(),

    // Trigonometry
    elementwise("sin", 1, |x| x[0].sin()),
    elementwise("cos", 1, |x| x[0].cos()),
    elementwise("tan", 1, |x| x[0].tan()),
    elementwise("asin", 1, |x| x[0].asin()),
    elementwise("acos", 1, |x| x[0].acos()),
    elementwise("atan", 1, |x| x[0].atan()),
    elementwise("atan2", 2, |x| x[0].atan2(&x[1])),
    elementwise("sinh", 1, |x| x[0].sinh()),
    elementwise("cosh", 1, |x| x[0].cosh()),
    elementwise("tanh", 1, |x| x[0].tanh()),
    elementwise("asinh", 1, |x| x[0].asinh()),
    elementwise("acosh", 1, |x| within(&x[0], Domain::between(1.0, f64::INFINITY), "the argument of acosh").acosh()).checked_but_for_nan(),
    elementwise("atanh", 1, |x| within(&x[0], Domain::between(-1.0, 1.0), "the argument of atanh").atanh()).checked_but_for_nan(),

    // Links
    elementwise("logit", 1, |x| x[0].logit()),
    elementwise("inv_logit", 1, |x| x[0].inv_logit()),
    elementwise("log_inv_logit", 1, |x| x[0].ln_inv_logit()),
    elementwise("log1m_inv_logit", 1, |x| (-&x[0]).ln_inv_logit()),
    elementwise("log_inv_logit_diff", 2,
        |x| x[0].ln_inv_logit() + (-&x[1]).ln_inv_logit() + (&x[1] - &x[0]).ln_1m_exp()),
    elementwise("inv_cloglog", 1, |x| -(-x[0].exp()).exp_m1()),
    elementwise("binary_log_loss", 2, |x| -x[0].select(x[1].ln(), x[1].ln_1m())).checked_but_for_nan(),

    // The normal distribution
    elementwise("erf", 1, |x| x[0].erf()),
    elementwise("erfc", 1, |x| x[0].erfc()),
    elementwise("inv_erfc", 1, |x| x[0].inv_erfc()),
    elementwise("Phi", 1, |x| x[0].normal_cdf()).checked(),
    elementwise("Phi_approx", 1, |x| (0.07056 * x[0].pow(3.0) + 1.5976 * &x[0]).inv_logit()),
    elementwise("inv_Phi", 1, |x| probability(&x[0], "the argument of inv_Phi").normal_quantile()).checked(),
    elementwise("std_normal_qf", 1, |x| probability(&x[0], "the argument of std_normal_qf").normal_quantile()).checked(),
    elementwise("std_normal_log_qf", 1, |x| x[0].normal_quantile_from_ln()).checked(),
    elementwise("owens_t", 2, |x| x[0].owens_t(&x[1])),

    // Gamma, beta and Bessel functions
    elementwise("tgamma", 1, |x| x[0].gamma()),
    elementwise("lgamma", 1, |x| x[0].ln_gamma()),
    elementwise("digamma", 1, |x| x[0].digamma()),
    elementwise("trigamma", 1, |x| x[0].trigamma()),
    elementwise("gamma_p", 2, |x| x[0].gamma_p(&x[1])).checked_but_for_nan(),
    elementwise("gamma_q", 2, |x| x[0].gamma_q(&x[1])).checked_but_for_nan(),
    elementwise("beta", 2, |x| x[0].ln_beta(&x[1]).exp()),
    elementwise("lbeta", 2, |x| x[0].ln_beta(&x[1])).checked_but_for_nan(),
    elementwise("inc_beta", 3, |x| x[0].inc_beta(&x[1], probability(&x[2], "the last argument of inc_beta"))).checked(),
    elementwise("inv_inc_beta", 3,
        |x| x[0].inv_inc_beta(&x[1], probability(&x[2], "the last argument of inv_inc_beta"))).checked(),
    elementwise("lchoose", 2, |x| x[0].ln_choose(&x[1])).checked_but_for_nan(),
    elementwise("log_rising_factorial", 2, |x| x[0].ln_rising(&x[1])).checked_but_for_nan(),
    elementwise("log_falling_factorial", 2, |x| (&x[0] - &x[1] + 1.0).ln_rising(&x[1])).checked_but_for_nan(),
    general("rising_factorial", &["(real, int) -> real"], |x| Value::real((x[0].column() + counting(&x[1])?).prod())),
    general("falling_factorial", &["(real, int) -> real"], |x| Value::real((x[0].column() - counting(&x[1])?).prod())),
    general("lmgamma", &["(int, real) -> real"], multivariate_log_gamma),
    elementwise("bessel_first_kind", 2, |x| x[1].bessel_j(whole(&x[0], BESSEL_ORDER))),
    elementwise("bessel_second_kind", 2, |x| x[1].bessel_y(whole(&x[0], BESSEL_ORDER))).checked_but_for_nan(),
    elementwise("modified_bessel_first_kind", 2, |x| x[1].bessel_i(whole(&x[0], BESSEL_ORDER))),
    elementwise("modified_bessel_second_kind", 2, |x| x[1].bessel_k(whole(&x[0], BESSEL_ORDER))).checked_but_for_nan(),
    elementwise("log_modified_bessel_first_kind", 2, |x| x[1].ln_bessel_i(&x[0])).checked(),
];

const BESSEL_ORDER: &str = "the order of a Bessel function";

// Dividing a natural logarithm would miss exact powers, which programs round to get sizes.
static LOG2: Special = Special {
    name: "log2",
    evaluate: |x, _, _| libm::log2(x),
    partial: |x, _, _| 1.0 / (LN_2 * &x[0]),
};
static LOG10: Special = Special {
    name: "log10",
    evaluate: |x, _, _| libm::log10(x),
    partial: |x, _, _| 1.0 / (LN_10 * &x[0]),
};

/// Names a known number that is outside the domain. A function of parameters is checked by its result, which is NaN
/// there.
fn within(x: &Expr, domain: Domain, what: &'static str) -> Expr {
    match x.values() {
        Some(values)
            if values
                .iter()
                .any(|&value| !domain.contains(value) && !value.is_nan()) =>
        {
            x.require(domain, what)
        }
        _ => x.clone(),
    }
}

fn probability(x: &Expr, what: &'static str) -> Expr {
    within(x, Domain::PROBABILITY, what)
}

fn whole(x: &Expr, what: &'static str) -> Expr {
    x.require(INT_RANGE.whole_numbers(), what)
}

/// `first` where `condition` holds or `second` is NaN, and `second` elsewhere.
fn first_if(condition: Expr, first: &Expr, second: &Expr) -> Expr {
    (condition + second.ne(second)).select(first, second)
}

fn log_mix(weight: &Expr, first: &Expr, second: &Expr) -> Expr {
    (weight.ln() + first).ln_add_exp(weight.ln_1m() + second)
}

/// Rounding is exact, because the result must fit 31 bits and its logarithm is good to 50.
fn choose(n: &Expr, k: &Expr) -> Expr {
    let [n, k] = [n, k].map(|count| count.require(Domain::COUNT, "an argument of choose"));
    k.gt(&n)
        .select(0.0, n.ln_choose(k.min(&n)).exp().round())
        .require(INT_RANGE, "the result of choose")
}

/// 0, 1, 2 and so on, `count` in all.
fn counting(count: &Value) -> Result<Expr> {
    let count = size(count)?;
    check_room(count, 1)?;
    Ok((0..count).collect())
}

fn multivariate_log_gamma(arguments: &[Value]) -> Result<Value> {
    let steps = counting(&arguments[0])?;
    Value::real(
        0.5 * libm::log(PI) * steps.sum() + (arguments[1].column() - 0.5 * &steps).ln_gamma().sum(),
    )
}
